"""Drives a test server with TinyChain's own Python client."""

import json
import os

import numpy as np
import tinychain as tc

TENSOR = "/state/collection/tensor"
NUMBER = "/state/scalar/value/number"

CLASSES = {
    "bool": tc.Bool,
    "uint8": tc.U8,
    "uint16": tc.U16,
    "uint32": tc.U32,
    "uint64": tc.U64,
    "int16": tc.I16,
    "int32": tc.I32,
    "int64": tc.I64,
    "float32": tc.F32,
    "float64": tc.F64,
    "complex64": tc.C32,
    "complex128": tc.C64,
}
DTYPES = {str(tc.URI(cls)): np.dtype(name) for name, cls in CLASSES.items()}

# The client obeys the proxy variables, and the server is on this machine.
os.environ["no_proxy"] = ",".join(filter(None, ["127.0.0.1", os.environ.get("no_proxy")]))


def connect(server):
    return tc.host.Host(f"http://127.0.0.1:{server.port}")


def load(x, layout="dense"):
    x = np.asarray(x)
    shape, cls = list(x.shape), CLASSES[x.dtype.name]
    if layout == "dense":
        return tc.tensor.Dense.load(shape, x.ravel().tolist(), cls)
    entries = [(at.tolist(), x[tuple(at)].item()) for at in np.argwhere(x)[::-1]]
    return tc.tensor.Sparse.load(shape, entries, cls)


def decode(reply):
    """(layout, array) for a tensor, and ("number", array) for a number."""
    if not isinstance(reply, dict):
        return "number", np.asarray(reply)
    ((path, contents),) = reply.items()
    if path in DTYPES:
        return "number", np.asarray(complex(*contents))
    (dtype, shape), data = contents
    dtype = DTYPES[dtype]
    if path == f"{TENSOR}/dense":
        parts = np.array(data, np.zeros(0, dtype).real.dtype)
        return "dense", parts.view(dtype).reshape(shape)
    assert path == f"{TENSOR}/sparse"
    coordinates = [at for at, _ in data]
    assert coordinates == sorted(coordinates)
    x = np.zeros(shape, dtype)
    for at, value in data:
        x[tuple(at)] = complex(*value) if dtype.kind == "c" else value
    assert np.count_nonzero(x) == len(data)
    return "sparse", x


def graph_of(build, **inputs):
    """The graph of `build(**inputs)`, with each input under its own id."""
    context = tc.Context()
    for name, state in inputs.items():
        setattr(context, name, state)
    context.result = build(*(getattr(context, name) for name in inputs))
    return context


def run(server, build, **inputs):
    return connect(server).hypothetical(graph_of(build, **inputs))


def sample_graphs():
    """Request bodies that between them use most forms, for a fuzzer to start from."""
    builds = [
        lambda d, s: (d @ s, d / 2, s**d, (d > 1).cond(d, 0), d.norm(0, True), d.argsort()),
        lambda d, s: (tc.tensor.einsum("ij,jk->ik", [d, s]), tc.tensor.tile(s, [2, 1]), d.std()),
        lambda d, s: tc.after([d[0, 1:].write(7), s[1].write(s[0])], {"d": d.reshape([4]), "s": s}),
        lambda d, s: tc.cond(s.any(), (d * 1j).exp().sum(0), tc.error.BadRequest("no")),
        lambda d, s: (tc.tensor.Dense.truncated_normal([3]), tc.tensor.Sparse.eye(d.size)),
    ]
    graphs = [
        graph_of(build, d=load(np.eye(2)), s=load([[0, 2], [3, 0]], "sparse")) for build in builds
    ]
    graphs.append([("x", {"/service/s/1/set": [[0], 2]}), ("y", {"/service/s/1/x": [None]})])
    return [json.dumps({"op": tc.to_json(graph)}).encode() for graph in graphs]


def assert_reply(reply, layout, expected):
    found, values = decode(reply)
    expected = np.asarray(expected)
    assert (found, values.shape) == ("number" if expected.ndim == 0 else layout, expected.shape)
    assert expected.ndim == 0 or values.dtype == expected.dtype
    if expected.dtype.kind in "fc":
        tolerance = 100 * np.finfo(expected.dtype).eps
        np.testing.assert_allclose(values, expected, rtol=tolerance, atol=tolerance)
    else:
        assert values.tolist() == expected.tolist()
