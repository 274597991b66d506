from tests.cases import Case

NO_TWIN = "NumPy has no labels; test_labels.py and test_selection.py check it against xarray."

CASES = [
    Case(name, not_drawn=NO_TWIN, at_scale=None, arguments=None)
    for name in ["dims", "attrs", "coords", "sel", "isel"]
]
