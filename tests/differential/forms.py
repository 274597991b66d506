"""The operations that random programs are made of, as text that NumPy and eindb both read.

A name in braces is filled in by the method of that name in `Blanks` (programs.py).
"""

from dataclasses import dataclass
from enum import Enum, auto


class Sparse(Enum):
    """When the result is sparse, unless it has rank 0."""

    NEVER = auto()
    ALWAYS = auto()
    IF_ALL = auto()
    IF_ANY = auto()
    IF_FIRST = auto()
    IF_ZEROS_STAY = auto()
    EITHER = auto()


class Rounding(Enum):
    """What the error of an inexact result is measured against."""

    NONE = auto()
    RESULT = auto()
    SUM = auto()
    SUM_OF_PRODUCTS = auto()


@dataclass(frozen=True)
class Form:
    text: str
    sparse: Sparse
    rounding: Rounding


def forms(sparse, rounding, texts):
    """One form for each part of `texts`, between semicolons or line ends."""
    parts = (part.strip() for part in texts.replace("\n", ";").split(";"))
    return [Form(part, sparse, rounding) for part in parts if part]


def calls(names, arguments):
    return ";".join(f"{name}({arguments})" for name in names.split())


def numpy_calls(names, arguments):
    return calls(" ".join(f"np.{name}" for name in names.split()), arguments)


UNARY = [
    *forms(
        Sparse.IF_ZEROS_STAY,
        Rounding.NONE,
        "-{x}; +{x}; ~{x}; {x}.real; {x}.imag; relu({x}); np.round({x}); {x}.astype({dtype});"
        + numpy_calls(
            "floor ceil trunc rint isnan isinf isfinite nan_to_num conj logical_not", "{x}"
        ),
    ),
    *forms(
        Sparse.IF_ZEROS_STAY,
        Rounding.RESULT,
        "sigmoid({x}); softplus({x}); {x} ** 0.5; {x} ** 2; {x} ** 3; np.round({x}, 1);"
        "np.reciprocal({x} * 1.0);"
        + numpy_calls(
            """abs sign sqrt square exp expm1 log log1p log2 log10 sin cos tan arcsin arccos arctan
            sinh cosh tanh arcsinh arccosh arctanh angle""",
            "{x}",
        ),
    ),
]

BINARY = [
    *forms(
        Sparse.IF_ZEROS_STAY,
        Rounding.NONE,
        """{x} + {y}; {x} - {y}; {y} - {x}; {x} // {divisor}; {x} % {divisor}; {x} | {y}; {x} ^ {y}
        {x} == {y}; {x} != {y}; {x} < {y}; {x} <= {y}; {y} > {x}; {y} >= {x}; {x} << {y}; {x} >> {y}
        np.where({x}, {y}, {y}); np.clip({x}, {y}, {y});"""
        + numpy_calls("minimum maximum logical_or logical_xor", "{x}, {y}"),
    ),
    *forms(
        Sparse.IF_ZEROS_STAY,
        Rounding.RESULT,
        "np.power({x}, {y}); np.arctan2({x}, {y}); np.hypot({x}, {y})",
    ),
    *forms(Sparse.IF_ZEROS_STAY, Rounding.SUM, "np.logaddexp({x}, {y})"),
    *forms(Sparse.IF_ANY, Rounding.NONE, "{x} & {y}; np.logical_and({x}, {y})"),
    *forms(Sparse.IF_ANY, Rounding.RESULT, "{x} * {y}; {y} * {x}; np.inner({x}, {number})"),
    *forms(Sparse.IF_FIRST, Rounding.RESULT, "{x} / {y}; {y} / {x}"),
]

OVER_AXES = "{x}, axis={axes}, keepdims={flag}"
REDUCTIONS = [
    *forms(Sparse.IF_ALL, Rounding.NONE, numpy_calls("min max any all count_nonzero", OVER_AXES)),
    *forms(
        Sparse.IF_ALL,
        Rounding.SUM,
        calls("sum mean std", OVER_AXES)
        + ";norm({x}, axis={axis}); np.linalg.norm({x}, 1, {axis})",
    ),
    *forms(Sparse.IF_ALL, Rounding.SUM_OF_PRODUCTS, calls("prod var", OVER_AXES)),
    *forms(
        Sparse.NEVER,
        Rounding.NONE,
        numpy_calls("nanmin nanmax", OVER_AXES)
        + ";"
        + numpy_calls("argmin argmax", "{x}, {any_axis}"),
    ),
    *forms(
        Sparse.NEVER,
        Rounding.SUM,
        calls("nansum nanmean nanstd logsumexp", OVER_AXES)
        + ";softmax({x}, axis={axis}); np.cumsum({x}, {any_axis})",
    ),
    *forms(Sparse.NEVER, Rounding.SUM_OF_PRODUCTS, calls("nanvar", OVER_AXES)),
]

SHAPES = [
    *forms(
        Sparse.IF_ALL,
        Rounding.NONE,
        """{x}.T; np.transpose({x}, {permutation}); np.swapaxes({x}, {axis}, {axis})
        np.moveaxis({x}, {axis}, {axis}); np.expand_dims({x}, {axis}); np.squeeze({x})
        {x}.reshape({same_size}); {x}.flatten(); np.broadcast_to({x}, {larger}); {x}.copy()
        np.flip({x}, {axes}); np.tile({x}, {multiples}); np.repeat({x}, {count}, {any_axis})
        np.concatenate([{x}, {alike}], {axis}); np.stack([{x}, {alike}], {axis})
        np.split({x}, [1, 3], {axis})[{count}]; np.diagonal({x}, {offset}, {axis}, {axis})
        {x}.mT; np.vstack([{x}, {alike}]); np.hstack([{x}, {alike}]); detach({x})
        np.linalg.diagonal({x})""",
    ),
    *forms(Sparse.IF_ALL, Rounding.SUM, "np.trace({x}, {offset}); np.linalg.trace({x})"),
    *forms(Sparse.NEVER, Rounding.NONE, "as_dense({x})"),
    *forms(Sparse.ALWAYS, Rounding.NONE, "as_sparse({x})"),
]

INDEXING = forms(
    Sparse.IF_ALL,
    Rounding.NONE,
    "{x}[{basic}]; {x}[{basic}]; {x}[{advanced}]; {x}[{mask}]; np.take({x}, {positions}, {axis});"
    "np.take_along_axis({x}, np.array({positions}), None)",
)

ORDER = [
    *forms(
        Sparse.NEVER,
        Rounding.NONE,
        """np.sort({x}, {any_axis}, kind="stable"); np.argsort({x}, {any_axis}, kind="stable")
        topk({x}, 1, {axis})[{flag}]; np.argwhere({x}); np.diff({x}, 1, {axis})
        np.diff({x}, 2); np.nonzero({x})[0]; np.flatnonzero({x})""",
    ),
    *forms(
        Sparse.NEVER,
        Rounding.SUM,
        "np.median({x}, axis={axes}); quantile({x}, {fraction}, axis={any_axis});"
        "np.percentile({x}, 35, axis={axes}, keepdims={flag})",
    ),
]

CONTRACTIONS = forms(
    Sparse.IF_ALL,
    Rounding.SUM_OF_PRODUCTS,
    """{x} @ {factor}; np.dot({x}, {factor}); np.tensordot({x}, {factor}, 1)
    np.outer({x}, {factor})
    np.einsum("...i,...i->...", {x}, {alike}); np.einsum("i...,i...", {x}, {alike})
    np.einsum("...j,jk->k...", {x}, {factor})
    np.einsum("ij->ji", {x}); np.einsum("ijk->j", {x})""",
)

OTHERS = [
    *forms(
        Sparse.NEVER,
        Rounding.NONE,
        """np.zeros_like({x}); np.ones_like({x}, dtype={dtype}); np.full({larger}, {number})
        np.zeros({larger}, {dtype}); np.ones({larger}, {dtype}); np.eye({count}, 5, {offset})
        np.arange({offset}, 40, 3); np.array_equal({x}, {alike}); np.allclose({x}, {alike})
        np.full_like({x}, 3); np.identity({count}, {dtype}); np.array({x}.shape, dtype=int64)
        np.array([{x}.size, {x}.ndim, len({x}), {x}.nbytes, nnz({x})])
        np.array({x}.item(0), {x}.dtype); np.isclose({x}, {alike}).sum()""",
    ),
    *forms(Sparse.NEVER, Rounding.SUM, "np.linspace({offset}, 7, 19)"),
    *forms(
        Sparse.NEVER,
        Rounding.SUM_OF_PRODUCTS,
        "np.linalg.solve({invertible}, {x}); np.linalg.inv({invertible});"
        "np.linalg.pinv({invertible})",
    ),
]

GROUPS = [UNARY, BINARY, BINARY, REDUCTIONS, SHAPES, SHAPES, INDEXING, ORDER, CONTRACTIONS, OTHERS]
