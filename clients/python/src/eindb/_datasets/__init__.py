"""xarray's datasets as groups of tensors. Importing this package imports xarray."""

try:
    import xarray  # noqa: F401
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        'datasets need xarray; install it with pip install "eindb[xarray]"', name=error.name
    ) from error

from eindb._datasets.reading import open_dataset, read_dataset
from eindb._datasets.writing import put_dataset

__all__ = ["open_dataset", "put_dataset", "read_dataset"]
