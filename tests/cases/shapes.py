from tests.cases import Case, Rounding, Sparse


def moving(name, drawn, call, arguments="", sparse=Sparse.IF_ALL, at_scale=None):
    """A function that only moves elements. One call serves the gradient and the test at scale."""
    return Case(
        name, drawn, sparse=sparse, gradient=call, at_scale=at_scale or call, arguments=arguments
    )


PAD_MODES = ["edge", "wrap", "reflect", "symmetric", "maximum", "minimum"]

CASES = [
    *(
        moving(name, f"np.{name}({{x}})", f"{name}(x[0], x)[1]")
        for name in ["atleast_1d", "atleast_2d", "atleast_3d"]
    ),
    Case(
        "broadcast_shapes",
        "np.array(np.broadcast_shapes({x}.shape, np.shape({y})), dtype=int64)",
        at_scale=None,
    ),
    moving(
        "broadcast_arrays",
        "np.broadcast_arrays({x}, {y})[{flag}]",
        "broadcast_arrays(x, x[:, :1])[1]",
        sparse=Sparse.EITHER,
    ),
    moving("fliplr", "np.fliplr({x})", "fliplr(x)"),
    moving("flipud", "np.flipud({x})", "flipud(x)"),
    moving("rot90", "np.rot90({x}, {offset}, ({axis}, {axis}))", "rot90(x)"),
    moving("rollaxis", "np.rollaxis({x}, {axis}, {offset})", "rollaxis(x, 1)", "m, 1"),
    moving(
        "roll",
        "np.roll({x}, {offset}, {any_axis}); np.roll({x}, ({offset}, 7), ({axis}, {axis}))",
        "roll(x, (1, -2), (0, 1))",
        "m, 1",
    ),
    moving("resize", "np.resize({x}, {larger})", "resize(x, (len(x) + 2, len(x) + 1))", "m, 7"),
    moving("trim_zeros", "np.trim_zeros({x}, axis={axes})", "trim_zeros(x)"),
    moving("column_stack", "np.column_stack([{x}, {alike}])", "column_stack([x, x[:, 0]])"),
    moving("dstack", "np.dstack([{x}, {alike}])", "dstack([x, x * x])"),
    moving("block", "np.block([[{x}, {alike}], [{alike}, {x}]])", "block([[x[:2]], [x]])"),
    moving("array_split", "np.array_split({x}, 3, {axis})[{count}]", "array_split(x, 3, 1)[0]"),
    moving("hsplit", "np.hsplit({x}, [1, 3])[{count}]", "hsplit(x, 2)[1]", "m, 2"),
    moving("vsplit", "np.vsplit({x}, [1, 3])[{count}]", "vsplit(x, [1])[1]", "m, 2"),
    moving("dsplit", "np.dsplit({x}, [1])[{flag}]", "dsplit(x[None], 2)[1]", "m[None], 2"),
    moving("unstack", "np.unstack({x}, axis={axis})[-1]", "unstack(stack([x, x * x]))[1]"),
    moving(
        "delete",
        "np.delete({x}, {offset}, {any_axis}); np.delete({x}, {positions}, {axis})",
        "delete(x, [0, 2], 1)",
        "m, 2",
    ),
    moving(
        "insert",
        "np.insert({x}, {offset}, 1, {any_axis}); np.insert({x}, {positions}, 1, {axis})",
        "insert(x, [2, 0], x[:2], 0)",
        "m, 1, 7",
    ),
    moving(
        "pad",
        "np.pad({x}, ({count}, 3)); np.pad({x}, {count}, constant_values=(1, 2));"
        + ";".join(f"np.pad({{x}}, (5, {{count}}), '{mode}')" for mode in PAD_MODES),
        "pad(x, (2, 9), 'reflect', reflect_type='odd') + pad(x, (2, 9), 'mean')",
        "m, 2",
        Sparse.EITHER,
    ),
    Case("packbits", "np.packbits({x}, {any_axis})", at_scale="packbits(x > 0.5, 1)"),
    Case(
        "unpackbits",
        "np.unpackbits(({x} != 0).astype(uint8) * 77, {any_axis}, {offset}, 'little')",
        at_scale="unpackbits((x[::8] * 256).astype(uint8), 1)",
        arguments="np.array([5, 200], np.uint8)",
    ),
    # Diagonals and triangles.
    Case("tri", "np.tri({count}, 5, {offset}, {dtype})", at_scale="tri(len(x))", arguments="3"),
    moving("tril", "np.tril({x}, {offset})", "tril(x, 1)"),
    moving("triu", "np.triu({x}, {offset})", "triu(x)"),
    moving("diag", "np.diag({x}, {offset})", "diag(diag(x), -1)"),
    moving("diagflat", "np.diagflat({x}[:2], {offset})", "diagflat(x[:, :1], 1)"),
    Case("diag_indices", "np.array(np.diag_indices({count}, 3))", at_scale=None, arguments="2"),
    Case("diag_indices_from", "np.array(np.diag_indices_from({x}))", at_scale=None),
    *(
        case
        for name in ["tril_indices", "triu_indices"]
        for case in [
            Case(
                name,
                f"np.array(np.{name}(4, {{offset}}, {{count}}))",
                at_scale=f"{name}(len(x))[1]",
                arguments="3",
            ),
            Case(f"{name}_from", f"np.array(np.{name}_from({{x}}, {{offset}}))", at_scale=None),
        ]
    ),
    Case(
        "mask_indices",
        "np.array(np.mask_indices(4, np.triu, {offset}))",
        at_scale=None,
        arguments="3, np.tril",
    ),
    # Constructors.
    *(
        moving(name, f"np.{name}({{x}})", f"{name}(x)", sparse=Sparse.NEVER)
        for name in ["ascontiguousarray", "require", "asarray_chkfinite"]
    ),
    Case(
        "fromiter",
        "np.fromiter(range({count}), {dtype})",
        at_scale="fromiter(x[0], float)",
        arguments="v, int",
    ),
    Case(
        "logspace",
        "np.logspace({offset}, 1, 5, {flag}, 2)",
        Rounding.SUM,
        at_scale="logspace(0, 1, x.size)",
        arguments="0, 2",
    ),
    Case(
        "geomspace",
        "np.geomspace(0.5, 2, {count} * 3, {flag})",
        Rounding.SUM,
        at_scale="geomspace(1, 9, x.size)",
        arguments="1, 8, 4",
    ),
    moving(
        "meshgrid",
        "np.meshgrid({x}, [1, 2], sparse={flag})[0]",
        "meshgrid(x[0], x[:, 1])[1]",
        "v, m",
    ),
    Case("indices", "np.indices({x}.shape)", at_scale="indices(x.shape)", arguments="(2, 3)"),
    # Indexing.
    Case(
        "unravel_index",
        "np.array(np.unravel_index(np.abs({positions}), {x}.shape))",
        at_scale="unravel_index((x * 99).astype(int), (10, 20))[1]",
        arguments="i, (2, 2)",
    ),
    Case(
        "ravel_multi_index",
        "np.ravel_multi_index(({x}, {alike}), (3, 5), ('wrap', 'clip'))",
        at_scale="ravel_multi_index((x > 0.5, x.T > 0.5), (2, 2))",
        arguments="i, (2, 2)",
    ),
    moving(
        "compress",
        "np.compress([{flag}, {flag}], {x}, {any_axis})",
        "compress(x[0] > 0.3, x, 1)",
        "[0, 1], m",
    ),
    moving(
        "extract", "np.extract({alike}, {x})", "extract(x > 0.7, x)", "i, m", sparse=Sparse.EITHER
    ),
    moving(
        "choose",
        # NumPy wraps a Python integer that does not fit the other choices, and eindb refuses it.
        "np.choose({x}, [{alike}, 1, {alike}], mode='wrap');"
        "np.choose({x}, [{y}, 0.5, {y}], mode='wrap')",
        "choose(x > 0.5, [x, x[0] * x])",
        "i, m",
        Sparse.EITHER,
    ),
    moving(
        "select",
        "np.select([{x} == 0, {alike} != 0], [{y}, {x}], 1)",
        "select([x > 0.7, x > 0.3], [x, x * x])",
        "[m > 2], [m]",
        Sparse.EITHER,
    ),
    # Writing in place. Without a prefix, the oracle's give the changed copy, as ours do.
    *(
        moving(call.partition("(")[0], drawn, call, None, Sparse.EITHER)
        for drawn, call in [
            ("fill({x}, {count})", "fill(x, x[0, 1])"),
            ("copyto({x}, {y}, where={alike} != 0)", "copyto(x, x[0], where=x > 0.5)"),
            ("putmask({x}, {alike}, [1, 0, 3])", "putmask(x, x > 0.5, x[0, :3])"),
            ("place({x}, {alike}, [1, 0, 3])", "place(x, x > 0.8, x[0, :3])"),
            ("put({x}, {positions}, [1, 0], 'wrap')", "put(x, [0, 5, -1], x[1, :2])"),
            (
                "put_along_axis({x}, np.argmax({alike}, 0, keepdims=True), 1, {axis})",
                "put_along_axis(x, argmax(x, 1, keepdims=True), x[:, :1] ** 2, 1)",
            ),
            (
                "fill_diagonal({x}, {count}); fill_diagonal({x}, [1, 0, 2], {flag})",
                "fill_diagonal(x, x[0, 1])",
            ),
        ]
    ),
]
