"""The JavaScript client, packed and installed as a user would, against NumPy and the docs."""

import functools
import http.server
import re
import shutil
import subprocess
import threading

import ml_dtypes
import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal

from tests.examples import code_blocks, run_script
from tests.harness import PATIENCE, ROOT, clean_environment

PACKAGE = ROOT / "clients/javascript"
PAGE = ROOT / "docs/javascript.md"
NODE = ["node", "--input-type=module", "-e"]
CONNECT = 'import { connect } from "eindb"; const db = connect(process.env.EINDB_URL);\n'


def run(*command, cwd, env=None):
    environment = clean_environment() | (env or {})
    result = subprocess.run(
        command, cwd=cwd, env=environment, capture_output=True, text=True, timeout=PATIENCE
    )
    assert result.returncode == 0, result.stdout[-6000:] + result.stderr[-2000:]
    return result.stdout


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A folder that was empty until the packed client was installed in it."""
    # Parallel workers would write one dist/ at once, so each packs a copy.
    source, folder = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("project")
    shutil.copytree(PACKAGE, source, dirs_exist_ok=True, ignore=shutil.ignore_patterns("dist"))
    (source / "node_modules").symlink_to(ROOT / "node_modules")
    archive = source / run("npm", "pack", "--silent", cwd=source).strip()
    run("npm", "install", "--offline", "--prefix", folder, archive, cwd=folder)
    return folder


@pytest.fixture
def node(project, db):
    return lambda script: run_script(NODE, CONNECT + script, db, project)


def test_the_package_holds_the_licence(project):
    assert (project / "node_modules/eindb/LICENSE").read_text() == (ROOT / "LICENSE").read_text()


def test_no_name_may_end_as_a_format_does_in_a_url(db, node):
    formats = db.request("GET", "/v1/formats").json()["formats"]
    names = [f"a.{each['name']}" for each in formats]
    printed = node(f"""for (const name of {names}) {{
        await db.info(name).catch((error) => console.log(error instanceof TypeError));
    }}""")
    assert printed.split() == [str(each["url_ending"]).lower() for each in formats]


def test_its_own_tests(project, serve):
    shutil.copytree(PACKAGE / "test", project / "test")
    (project / "test/package.json").write_text('{"type": "module"}')
    files = sorted((project / "test").glob("*.test.js"))
    env = {"EINDB_URL": serve().url}
    if run("node", "--version", cwd=project).startswith("v18."):  # That of Debian 12.
        env["NODE_OPTIONS"] = "--experimental-global-webcrypto"
    run("node", "--test", "--test-reporter=dot", *files, cwd=project, env=env)


def test_every_dtype_arrives_and_returns_whole(db, node):
    names = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64"
    arrays = {name: np.array([[0, 1, 100], [7, 0, 3]]).astype(name) for name in names.split()}
    arrays["int64"][0, 0], arrays["uint64"][0, 0] = -(2**63) + 1, 2**64 - 1
    arrays["float64"][0] = np.nan, -np.inf, 0.1
    arrays |= {
        "complex64": np.array([1 + 2j, -3j], "complex64"),
        "complex128": np.array(0.5 - 1j),
        "days": np.array(["1970-01-03", "NaT"], "datetime64[D]"),
        "durations": np.array([-5], "timedelta64[ms]"),
        "strings": np.array([["", "é😀"], ["a\0b", '"']]),
        "empty": np.zeros((2, 0), "int8"),
    }
    for name, array in arrays.items():
        db.put(name, array)
    printed = node("""for (const { name } of await db.list()) {
        const x = await db.get(name);
        await db.put(`copy/${name}`, x, { dtype: x.dtype });
        console.log(name, JSON.stringify([...x.data].map(String)));
    }""")
    for name, array in arrays.items():
        assert_array_equal(db.get(f"copy/{name}"), array, strict=True)
    for line in [
        'int64 ["-9223372036854775807","1","100","7","0","3"]',
        'uint64 ["18446744073709551615","1","100","7","0","3"]',
        'float64 ["NaN","-Infinity","0.1","7","0","3"]',
        'complex64 ["1","2","0","-3"]',
        'days ["2","-9223372036854775808"]',
        'strings ["","é😀","a\\u0000b","\\""]',
    ]:
        assert line in printed.splitlines()


@pytest.mark.filterwarnings("ignore:invalid value")
@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_floats_of_16_bits_widen_and_round_as_numpys_do(db, node, dtype):
    name = np.dtype(dtype).name
    every = np.arange(2**16, dtype="u2").view(dtype).astype("f4")
    db.put("every", every, dtype=name)
    finite = np.sort(every[np.isfinite(every)]).astype("f8")
    ties = ((finite[1:] + finite[:-1]) / 2).astype("f4")
    between = np.concatenate([ties, np.nextafter(ties, np.inf), np.nextafter(ties, -np.inf), every])
    db.put("between", between)
    node(f"""await db.put("wide", (await db.get("every")).data);
        await db.put("narrow", {{ ...(await db.get("between")), dtype: "{name}" }});""")
    assert_array_equal(db.get("wide"), every, strict=True)
    assert db.info("narrow")["dtype"] == name
    narrow, expected = db.get("narrow").astype("f4"), between.astype(dtype).astype("f4")
    assert_array_equal(narrow, expected)
    assert_array_equal(np.signbit(narrow[expected == 0]), np.signbit(expected[expected == 0]))


def test_sparse_tensors_travel_as_their_entries(db, node):
    printed = node("""await db.put("s", { layout: "sparse", dtype: "float64", shape: [3, 2 ** 40],
            coords: BigInt64Array.of(2n, 0n, 1n, 2n ** 40n - 1n), data: Float64Array.of(5, 7) });
        const { shape, coords, data } = await db.query("s.T * 2");
        console.log([shape, coords, data].join(" "));""")
    assert printed == f"{2**40},3 1,{2**40 - 1},2,0 10,14\n"
    expected = scipy.sparse.coo_array(([5.0], ([2], [1])), shape=(3, 2))
    assert_array_equal(db.get("s", slice=":,:2"), expected.toarray())


@pytest.fixture
def examples():
    """The page's examples as one module, and the lines that it is to print."""
    script = "".join(code_blocks(PAGE, "js"))
    return script, re.findall(r"^ *// → (.*)$", script, re.MULTILINE)


def test_the_pages_examples_under_node(project, serve, examples):
    script, shown = examples
    assert shown and run_script(NODE, script, serve(), project).splitlines() == shown


def test_the_pages_types_check(project):
    (script,) = code_blocks(PAGE, "ts")
    (project / "typed.mts").write_text(script)
    options = ["--strict", "--noEmit", "--skipLibCheck", "--module", "nodenext"]
    run(ROOT / "node_modules/.bin/tsc", *options, "typed.mts", cwd=project)


@pytest.mark.full
def test_the_pages_examples_in_chromium(project, serve, examples, browser):
    script, shown = examples
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=project)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        origin = f"http://127.0.0.1:{site.server_port}"
        script = script.replace("http://localhost:8702", serve("--allow-origin", origin).url)
        (project / "examples.js").write_text(script)
        (project / "index.html").write_text(code_blocks(PAGE, "html")[0])
        page, printed = browser.new_page(), []
        page.on("console", lambda line: line.type == "log" and printed.append(line.text))
        page.goto(origin)
        page.evaluate("import('./examples.js').then(() => {})")
        site.shutdown()
    assert printed == shown
