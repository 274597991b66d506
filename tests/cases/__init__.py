"""How the tests that read the registry call each operation. Every file here adds its `CASES`."""

import importlib
import pkgutil
from dataclasses import dataclass

from tests.differential.forms import Form, Rounding, Sparse, forms


@dataclass(frozen=True)
class Case:
    name: str
    # For the differential test, as in forms.py, with semicolons between several.
    drawn: str = ""
    rounding: Rounding = Rounding.NONE
    sparse: Sparse = Sparse.EITHER
    # Why there is nothing to draw, and what checks the operation instead.
    not_drawn: str = ""
    # On the x of test_gradients.py, with semicolons between several.
    gradient: str = ""
    # On the x of at_scale.py; None if it reads no elements.
    at_scale: str | None = ""
    # For test_numpy_names.py, if none of its usual ones suit; None if NumPy's result is no tensor.
    arguments: str | None = ""

    def forms(self) -> list[Form]:
        return forms(self.sparse, self.rounding, self.drawn)


def all_cases() -> list[Case]:
    names = [module.name for module in pkgutil.iter_modules(__path__)]
    return [case for name in names for case in importlib.import_module(f"{__name__}.{name}").CASES]
