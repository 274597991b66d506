"""Recognises the objects of other libraries without importing those."""

import sys


def is_from(module: str, class_name: str, value: object) -> bool:
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], class_name))


def is_dask(value: object) -> bool:
    return is_from("dask.array", "Array", value)


def is_pandas(value: object) -> bool:
    return any(is_from("pandas", name, value) for name in ("DataFrame", "Index", "Series"))
