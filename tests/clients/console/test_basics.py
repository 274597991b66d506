"""The console's files, and its everyday paths."""

import re
import subprocess

import numpy as np
import pytest
import safetensors.numpy
from numpy.testing import assert_array_equal

from tests.clients.console.steps import HOSTILE, cells, drop_file, run, settle, statistic
from tests.harness import ROOT, clean_environment, tensor_path, to_npy


def test_the_files_are_served_without_a_token_under_a_strict_policy(serve):
    server = serve("--token", "t")
    index = server.request("GET", "/").ok()
    assert index.headers["Content-Type"] == "text/html; charset=utf-8"
    policy = index.headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy

    for file in (ROOT / "server/console/static").iterdir():
        assert server.request("GET", f"/console/{file.name}").ok().body == file.read_bytes()
    server.request("GET", "/console/..%2Fconsole.cpp").fails("not_found")


@pytest.mark.full
def test_the_first_example(page, expect, db):
    page.goto(db.url)
    page.get_by_role("button", name="Create the example").click()
    expect(statistic(page, "NaN")).to_have_text("288")
    page.get_by_title("Go to the first NaN").click()
    expect(page.locator("td[aria-selected=true]")).to_have_text("NaN")
    expect(page.locator("main code").first).to_have_text("[0, 88, 30]")
    settle(page, expect)


@pytest.mark.full
def test_a_table_is_imported_by_column_and_shown_as_text(page, expect, db):
    page.goto(db.url)
    drop_file(page, "t.csv", f"day,who\n2024-02-29,{HOSTILE}\n,NaN\n".encode())
    page.locator("select[name=kind]").select_option("many")
    page.get_by_label("Name", exact=True).press("Enter")
    expect(cells(page)).to_have_text(["2024-02-29", "NaT"])
    settle(page, expect)

    page.get_by_role("main").get_by_role("link", name="Query").click()
    run(page, 'db["t/who"]')
    expect(cells(page)).to_have_text([HOSTILE, "NaN"])
    db.put("long", np.full((3000, 2), '", ' * 400))
    run(page, "long")
    expect(page.locator("main .notice")).to_contain_text("string[3000, 2]")
    settle(page, expect)


@pytest.mark.full
def test_upload_browse_query_and_history_with_a_hostile_name(page, expect, db):
    values = np.array([[2**63 - 1, 2, 3], [4, 5, 6]])
    page.goto(db.url)
    drop_file(page, f"{HOSTILE}.npy", to_npy(values))
    page.get_by_label("Keep every version").check()
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text(HOSTILE)
    expect(cells(page)).to_have_text([str(value) for value in values.flat])
    assert_array_equal(db.get(HOSTILE), values)

    page.get_by_role("main").get_by_role("link", name="Query").click()
    expect(page.get_by_label("Program")).to_have_value(f'db["{HOSTILE}"]')
    run(page, f'db["{HOSTILE}"][0, 0] = 1\n{{"{HOSTILE}": db["{HOSTILE}"].T, "s": "{HOSTILE}"}}')
    expect(cells(page)).to_have_text(["1", "4", "2", "5", "3", "6"])
    expect(page.locator(".answer")).to_have_text(HOSTILE)
    settle(page, expect)

    notes = {"attrs": {HOSTILE: HOSTILE}}
    db.request("PATCH", tensor_path(HOSTILE, "/info"), notes, message=HOSTILE).ok()
    page.get_by_role("navigation").get_by_role("link").click()
    expect(page.locator(".pairs > *")).to_have_text([HOSTILE, HOSTILE])
    expect(page.locator(".history .message")).to_have_text([HOSTILE, "", ""])
    page.get_by_role("link", name="version 1").click()
    expect(cells(page).first).to_have_text(str(2**63 - 1))
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    assert_array_equal(np.load(download.value.path()), values)
    settle(page, expect)
    expect(page.locator("img[src=x]")).to_have_count(0)


@pytest.mark.full
def test_an_upload_replaces_only_when_told_to(page, expect, db):
    db.put("table", [1])
    page.goto(db.url)
    drop_file(page, "table.csv", b"width,height\n1,2\n3,4\n")
    page.get_by_label("Options").fill("dtype=int8")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("taken")
    page.get_by_label("Replace").check()
    page.keyboard.press("Enter")
    expect(cells(page)).to_have_text(["1", "2", "3", "4"])
    expect(page.get_by_role("grid").locator("th[scope=col]")).to_have_text(["width", "height"])


@pytest.mark.full
def test_an_import_replaces_only_when_told_to(page, expect, db):
    db.put("model/w", [1])
    page.goto(db.url)
    drop_file(page, "model.safetensors", safetensors.numpy.save({"w": np.array([2, 3])}))
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("taken")
    assert db.get("model/w").tolist() == [1]
    page.get_by_label("Replace").check()
    page.keyboard.press("Enter")
    expect(cells(page)).to_have_text(["2", "3"])


@pytest.mark.full
def test_a_tensor_may_have_the_name_of_the_consoles_local(page, expect, db):
    db.put("x_", [1, 2])
    page.goto(f"{db.url}/#/tensor?name=x_")
    expect(cells(page)).to_have_text(["1", "2"])


@pytest.mark.full
def test_the_keyboard_is_enough(page, expect, db):
    db.put("other", [1])
    db.put("my cube", np.arange(3 * 25 * 30).reshape(3, 25, 30))
    page.goto(db.url)
    expect(page.locator("#count")).to_have_text("2 tensors")
    page.keyboard.press("t")
    expect(page.locator("html")).to_have_css("color-scheme", "dark")
    page.keyboard.type("/CUB\n")
    expect(page.locator("#count")).to_have_text("1 of 2 tensors")

    page.get_by_label("Slide axis 0").press("End")
    for key in ("PageDown", "ArrowDown", "End", "ArrowLeft"):
        page.get_by_role("grid").press(key)
    chosen = page.locator("td[aria-selected=true]")
    expect(chosen).to_have_text(str(2 * 750 + 11 * 30 + 28))
    page.get_by_label("Role of axis 0").select_option("columns")
    expect(cells(page).first).to_have_text(str(10 * 30 + 28))
    settle(page, expect)


@pytest.mark.full
@pytest.mark.parametrize(
    "expression",
    [
        "float32(2.5)",
        "zeros((0, 3))",
        "arange(300) % 7 > 2",
        "full((2, 2), nan)",
        "ones((3, 3), bfloat16)",
        "array([[1e308, -1e308], [inf, -inf]])",
        "exp(1j * arange(12.0)).reshape(3, 4) * arange(4)",
        "(rand(40, 50, 3) * 255).astype(uint8)",
        "Sparse.load([10**9] * 2, [((i * 10**7, i * i * 10**5), i - 30.5) for i in range(99)])",
        "Sparse.zeros([5, 5, 5])",
    ],
)
def test_any_tensor_can_be_shown(page, expect, db, expression):
    db.query(f'save("t", {expression})').ok()
    page.goto(f"{db.url}/#/tensor?name=t")
    settle(page, expect)
    page.keyboard.press("q")
    run(page, "t")
    expect(page.get_by_role("status").filter(has_text=" ms")).to_be_visible()
    settle(page, expect)


@pytest.mark.full
def test_little_of_a_huge_tensor_reaches_the_browser(page, expect, serve):
    db = serve()
    db.put("huge", shape="4096,2048", dtype="int8")
    db.query("huge[2000:2100] = 3").ok()
    page.goto(f"{db.url}/#/tensor?name=huge")
    expect(statistic(page, "max")).to_have_text("3")
    settle(page, expect)
    sizes = page.evaluate("performance.getEntriesByType('resource').map(r => r.encodedBodySize)")
    assert sum(sizes) < 500_000

    page.keyboard.press("q")
    run(page, "huge + 1")
    expect(page.locator(".notice")).to_contain_text("int8[4096, 2048]")
    expect(page.get_by_label("Picture of the tensor")).to_have_count(2)
    settle(page, expect)


@pytest.mark.full
def test_an_error_is_marked_and_the_curl_command_works(page, expect, db):
    page.goto(f"{db.url}/#/query")
    run(page, "'it\\'s $HOME `x`'  # 100%")
    expect(page.locator(".answer")).to_have_text("it's $HOME `x`")
    command = page.get_by_label("The same with curl").inner_text()
    reply = subprocess.check_output(["sh", "-c", command], env=clean_environment())
    assert reply == b'"it\'s $HOME `x`"\n'

    run(page, 'a = 1\n["😀", missing]')
    expect(page.locator("mark")).to_have_text("missing")
    expect(page.get_by_role("alert")).to_contain_text(re.compile("^Line 2, column 7: "))


@pytest.mark.full
def test_it_asks_for_a_token(page, expect, serve):
    server = serve("--token", "write", "--read-token", "read", token="write")
    server.put("a", [1.5, 2.5])
    page.goto(f"{server.url}/#/tensor?name=a")
    for token in ("wrong", "read"):
        page.get_by_label("Token", exact=True).fill(token)
        page.keyboard.press("Enter")
        if token == "wrong":
            expect(page.get_by_text("did not accept")).to_be_visible()
    expect(cells(page)).to_have_text(["1.5", "2.5"])
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    assert np.load(download.value.path()).tolist() == [1.5, 2.5]


@pytest.mark.full
def test_a_warning_is_shown_with_the_reply(page, expect, db):
    page.goto(f"{db.url}/#/query")
    run(page, "x = array([2, 1]); x.sort(); x[0]")
    expect(page.locator(".notice")).to_contain_text("sort gives a sorted copy, which is dropped")
    expect(page.locator(".answer")).to_have_text("2")
