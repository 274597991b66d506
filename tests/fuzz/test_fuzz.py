"""Runs each libFuzzer target under the sanitizers, starting from a few valid inputs.

EINDB_FUZZ_SECONDS sets the time for each. Corpora and findings stay in build/fuzz, and a target
replays a finding when given its file.
"""

import os
import re
import subprocess

import numpy as np
import pytest
import safetensors.numpy
import scipy.sparse

from tests.blackbox.test_pack_format import dense, pack
from tests.harness import ROOT, to_npy
from tests.samples import saved
from tests.tinychain_client import sample_graphs

BUILD = ROOT / "build" / "fuzz"
X = np.arange(6).reshape(2, 3)


def files(*contents):
    """A format's target takes a byte of options first."""
    return [b"\0" + (x.encode() if isinstance(x, str) else x) for x in contents]


def programs():
    """Those of the query files."""
    text = b"".join(path.read_bytes() for path in (ROOT / "tests/queries").glob("*.test"))
    steps = re.findall(rb"^(?:run|query) +(.*(?:\n {7}.*)*)", text, re.MULTILINE)
    found = [step.replace(b"\n" + b" " * 7, b"\n") for step in steps]
    slow_to_write = b'["a" * 10] * 10**6'
    return [
        *found,
        slow_to_write,
        b"for i in range(2):\n  w -= grad((s @ w).sum(), w)\n{'a': a[a > 1]}",
    ]


def blocks():
    """The codec's target takes a dtype, flags, a row length and a length to decode first."""
    steps = np.arange(96)
    elements = {
        0: steps % 5 == 0,
        4: steps * 3000,
        11: np.sqrt(steps % 7, dtype="f4"),
        12: steps / 10,
    }
    residuals = bytes([2, 0, 0, 1, 3, 0, 0, 0, 0, 1])
    zeros = bytes([0, 0, 0, 0, 0, 0])
    stored = [
        b"\1\1" + residuals,
        b"\2\1" + residuals,
        b"\3\1\1\0" + residuals + zeros,
        b"\4\4\2" + residuals + zeros + b"\0",
    ]
    return [
        *(bytes([dtype, 0, 8, 64]) + x.tobytes() for dtype, x in elements.items()),
        *(bytes([5, 0, 8, 64]) + block for block in stored),
    ]


SEEDS = {
    "codec": blocks(),
    "csv": files(
        'Title\n\nid,"x ""y"""\n1,-.5e3\nNA,"1,234.5"\n,\n',
        "sep=;\r\na;b\r\n1,5;1.234,5\r\n#N/A;true\r\n",
        "# a\tb\n(1+2j)\tinf\n",
        "1 2 3\n4 5 6\n".encode("utf-16"),
    ),
    "json": files(
        '[[1,-2.5e3,true],[null,NaN,"-Infinity"]]',
        '{"layout":"dense","dtype":"c64","shape":[2],"data":[[1,2],[3,4]],"halted":{}}',
        '{"data":[[[0,1],5],[[1,1],18446744073709551615]],"shape":[2,3],"layout":"sparse"}',
    ),
    "mtx": files(
        "%%MatrixMarket matrix coordinate complex hermitian\n%\n2 2 2\n1 1 1 0\n2 1 1D2 -1\n",
        "%%MatrixMarket matrix array integer skew-symmetric\n3 3\n1\n2\n3\n",
        "%%MatrixMarket matrix array real general\n1 2\n1\n2\n",
        "%%MatrixMarket matrix coordinate pattern symmetric\n2 2 1\n2 1\n",
    ),
    "pack": files(
        pack(dense("int64", 2, 3), X),
        pack(dense("string", 2, width=2), np.array(["é", "ab"])),
        pack(dense("int8", 9, 9, layout="sparse", nnz=3), X, b"abc"),
    ),
    "npy": files(to_npy(X), to_npy(X.astype(">c8", order="F")), to_npy(np.True_)),
    "npz": files(
        saved(np.savez, X),
        saved(scipy.sparse.save_npz, scipy.sparse.csr_array(X), False),
        saved(scipy.sparse.save_npz, scipy.sparse.coo_array(X)),
    ),
    "safetensors": files(
        safetensors.numpy.save({"x": X}, {"format": "pt"}),
        safetensors.numpy.save(
            {"s.sparse.shape": X[1, :2], "s.sparse.coords": X // 2, "s.sparse.data": X[0]}
        ),
    ),
    "tns": files("# remark\n1 2 3 4.5\n2 1 1.0e0 nan\n"),
    "envelope": [
        b'{"query":"x","params":{"x":[[1,2]],"y":{"data":[1],"dtype":"f16"},"z":["\\u00e9"]}}',
        b'{"a":[1.5e3,{"b":null}],"c":true}',
    ],
    "program": programs(),
    "request": [
        b"http://h/a%2Fb?shape=(2,+3)&skip=3&vmin=1e+3&force\n\r\n--b\r\nContent-Type: a/b\r\n"
        b'Content-Disposition: form-data; name="x"; filename="a;b"\r\n\r\n1\r\n--b--'
    ],
    "slice": [b"0:2,::-1,-1", b"[..., None, 1:]", b"(1, -9:9:3)"],
    "stream": [b"\0", b"\1", b"\0\5\4\1\7", b"\1\x09\0\0\0", b"\2" + bytes(21)],
    "tinychain": sample_graphs(),
}


@pytest.fixture(scope="module", autouse=True)
def fuzzers():
    subprocess.run(["cmake", "--preset", "fuzz"], cwd=ROOT, check=True)
    jobs = str(len(os.sched_getaffinity(0)))
    subprocess.run(["cmake", "--build", BUILD, "--target", "fuzzers", "-j", jobs], check=True)


@pytest.mark.full
@pytest.mark.fuzz
@pytest.mark.parametrize("target", SEEDS)
def test_no_input_crashes(target, tmp_path):
    corpus = BUILD / "corpus" / target
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(SEEDS[target]):
        (corpus / f"seed-{number}").write_bytes(seed)
    flags = {
        "max_total_time": os.environ.get("EINDB_FUZZ_SECONDS", "120"),
        "max_len": 4096,
        "timeout": 20,
        "rss_limit_mb": 2048,
        "artifact_prefix": f"{BUILD}/{target}-",
    }
    run = subprocess.run(
        [BUILD / f"fuzz_{target}", corpus, *(f"-{name}={value}" for name, value in flags.items())],
        env=os.environ | {"TMPDIR": str(tmp_path)},
        capture_output=True,
    )
    assert run.returncode == 0, run.stderr.decode(errors="replace")[-6000:]
