"""Every operation of the registry is drawn by the differential test, or listed with a reason."""

import ast
import re

from tests.cases import all_cases
from tests.differential.forms import GROUPS

REASONS = {
    "Random values have no NumPy twin; test_constructors.py checks their distributions.": """
        rand randn random standard_normal uniform normal randint permutation seed
        Dense.random_uniform Dense.random_normal Dense.truncated_normal""",
    "These are TinyChain's spellings, which NumPy lacks; the query files check them.": """
        slice split Dense.zeros Dense.ones Dense.load Dense.arange Dense.concatenate
        Sparse.zeros Sparse.zeros_like Sparse.load Sparse.eye""",
    "These give no tensor for a later step to use; the query files check them.": """
        layout schema""",
    "NumPy has no gradients; test_gradients.py checks them by finite differences.": "grad",
    "NumPy has nothing like these, or needs finite values; see test_inspection.py.": """
        summary to_string check histogram""",
    "These act on the database; stored_names.test checks them.": """
        save append load names rechunk rename drop""",
}
NOT_DRAWN = {name for names in REASONS.values() for name in names.split()}
NOT_DRAWN |= {case.name for case in all_cases() if case.not_drawn}

OPERATORS = {
    **{"Add": "add", "Sub": "sub", "Mult": "mul", "Div": "div", "FloorDiv": "floor_divide"},
    **{"Mod": "mod", "Pow": "pow", "MatMult": "matmul", "USub": "negative", "UAdd": "positive"},
    **{"BitAnd": "bitwise_and", "BitOr": "bitwise_or", "BitXor": "bitwise_xor", "Invert": "invert"},
    **{"LShift": "left_shift", "RShift": "right_shift"},
    **{"Eq": "eq", "NotEq": "ne", "Lt": "lt", "LtE": "lte", "Gt": "gt", "GtE": "gte"},
}


def spellings(text):
    """The functions, attributes and operators that a form uses, as it spells them."""
    for node in ast.walk(ast.parse(re.sub(r"\{\w+\}", "x", text))):
        if isinstance(node, ast.Attribute):
            whole = ast.unparse(node)
            yield whole if whole.startswith("np.") else node.attr
        elif isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
            yield node.func.id
        elif type(node).__name__ in OPERATORS:
            yield OPERATORS[type(node).__name__]


def test_each_operation_is_drawn_or_has_a_reason(db):
    operations = db.request("GET", "/v1/operations").json()["operations"]
    main_name = {name: op["name"] for op in operations for name in [op["name"], *op["aliases"]]}
    drawn = {
        main_name.get(spelling) or main_name.get(spelling.rpartition(".")[2])
        for group in [*GROUPS, *(case.forms() for case in all_cases())]
        for form in group
        for spelling in spellings(form.text)
    }
    assert set(main_name.values()) - drawn == NOT_DRAWN
