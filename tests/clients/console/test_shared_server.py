"""Tags, the log, differences and running requests; named tokens; and a proxy in front."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.clients.console.steps import (
    HOSTILE,
    button,
    cells,
    chosen,
    drop_file,
    give_token,
    run,
    settle,
    statistic,
    visit,
)
from tests.harness import Client, tensor_path, wait_until
from tests.proxy import DECODING, SILENT, nginx

pytestmark = pytest.mark.full

ENDLESS = "while True: pass"


def test_a_prefix_has_tags_a_log_and_differences(page, expect, serve):
    db = serve()
    db.put("m/w", np.zeros((20, 20)), message="first")
    db.put("m/old", [1])
    db.put("elsewhere", [1], message="unrelated")
    visit(page, db, "prefix", prefix="m/")
    page.get_by_label("New tag").fill("v1")
    button(page, "Tag this state").click()
    expect(page.get_by_role("link", name="v1", exact=True)).to_be_visible()

    db.query('db["m/w"][3, 4] = 2.5; drop("m/old"); save("m/new", [1])', message=HOSTILE).ok()
    page.reload()
    log = page.locator(".card", has=page.get_by_role("heading", name="Log"))
    expect(log).to_contain_text(HOSTILE)
    expect(log).to_contain_text("first")
    expect(log).not_to_contain_text("unrelated")

    page.get_by_role("link", name="changes since").click()
    rows = ["addedm/new", "removedm/old", "changedm/w12.500"]
    expect(page.locator("main tr:has(td)")).to_have_text(rows)
    page.get_by_role("main").get_by_role("link", name="m/w").click()
    expect(page.locator(".entries td")).to_have_text(["[3, 4]", "2.5"])
    expect(page.get_by_label("Picture of the tensor")).to_be_visible()
    settle(page, expect)
    page.get_by_role("link", name="tag v1").click()
    expect(statistic(page, "max")).to_have_text("0")
    settle(page, expect)


@pytest.mark.parametrize(
    ("before", "after", "differences"),
    [
        ([2**63 - 1, 5, 5], [2**63 - 2, 7, 5], ["-1.0", "2.0", "0.0"]),
        ([2**62 + 1, -1], np.uint64([2**62 + 2, 2**64 - 1]), ["1.0", repr(2.0**64)]),
        (np.uint8([1, 200]), np.uint8([200, 1]), ["199.0", "-199.0"]),
        ([np.nan, np.inf, 1], [np.nan, np.inf, np.nan], ["0.0", "0.0", "NaN"]),
        ([1, 2], [1, 3, 4], ["0.0", "1.0"]),
        (["a", "b"], ["a", "c"], ["false", "true"]),
        ([1j], [2], ["2.0-1.0j"]),
    ],
)
def test_the_change_between_two_versions(page, expect, db, before, after, differences):
    db.put("t", np.array(before), chain="block")
    db.put("t", np.array(after))
    visit(page, db, "tensor", name="t")
    page.get_by_role("link", name="changes").click()
    expect(cells(page)).to_have_text(differences)
    settle(page, expect)


def test_numbers_that_became_strings_are_not_compared(page, expect, db):
    db.put("t", [1], chain="block")
    db.put("t", np.array(["1"]))
    visit(page, db, "tensor", name="t")
    page.get_by_role("link", name="changes").click()
    expect(page.locator(".notice")).to_contain_text("The kind of value changed")


def test_a_running_request_is_listed_and_can_be_stopped(page, expect, serve):
    db = serve("--timeout", "60")
    visit(page, db, "requests")
    expect(page.get_by_text("Nothing is running")).to_be_visible()
    with ThreadPoolExecutor() as pool:
        reply = pool.submit(db.query, ENDLESS)
        row = page.get_by_role("row").filter(has_text=ENDLESS)
        expect(row.get_by_label("Progress")).to_be_visible()
        row.get_by_role("button", name="Stop").click()
        reply.result().fails("cancelled")
    expect(page.get_by_text("Nothing is running")).to_be_visible()


def test_the_editor_shows_progress_and_stops_its_program(page, expect, serve):
    db = serve("--timeout", "60")
    visit(page, db, "query")
    run(page, "sin(arange(10**11)).sum()")
    page.locator(".run progress[value]").wait_for()
    button(page, "Stop").click()
    listing = lambda: db.request("GET", "/v1/requests").json()["requests"]  # noqa: E731
    wait_until(lambda: all(each["path"] != "/v1/query" for each in listing()), 30)


def test_a_named_token_sees_its_own_prefixes(page, expect, serve):
    db = serve("--token", "root", token="root")
    db.query('save("team/x", [5.0, 6.0], dims=["d"]); save("secret/y", [1])').ok()
    db.query('save("team/m", array([[1, nan], [inf, 2]]), chain="block")').ok()
    db.query('db["team/m"][0, 0] = 4').ok()
    rights = {"name": "ann", "read": ["team/"], "write": ["team/ann/"]}
    token = db.request("POST", "/v1/tokens", rights).json()["token"]
    page.goto(db.url)
    expect(page.get_by_label("Token", exact=True)).to_be_visible()
    expect(page.locator("#count")).to_be_empty()
    give_token(page, token)
    expect(page.locator("#count")).to_have_text("2 tensors")
    for where, parameters in [
        ("tensor", {"name": "team/x"}),
        ("change", {"name": "team/m", "by": "version", "from": 1, "to": 2}),
        ("prefix", {}),
        ("requests", {}),
        ("tensor", {"name": "team/m"}),
    ]:
        visit(page, db, where, **parameters)
        settle(page, expect)
        expect(page.locator("body")).not_to_contain_text("secret")
    button(page, "Next NaN").click()
    expect(chosen(page)).to_have_text("NaN")

    page.keyboard.press("q")
    run(page, 'save("team/ann/z", ones(1)); db["team/x"] * 2')
    expect(cells(page)).to_have_text(["10.0", "12.0"])
    expect(page.locator("#count")).to_have_text("3 tensors")
    visit(page, db, "tensor", name="team/ann/z")
    expect(page.locator(".history")).to_contain_text("by ann")
    visit(page, db, "tensor", name="secret/y")
    expect(button(page, "Use another token")).to_be_visible()


@pytest.fixture(params=["$http_host", "$host"])
def proxy(db, tmp_path, request):
    with nginx(db, tmp_path, {"Host $http_host": f"Host {request.param}"}) as url:
        yield Client(url)


def test_it_works_under_a_path_prefix(page, expect, db, proxy):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    visit(page, proxy, "")
    drop_file(page, "t.csv", b"1,2\n3,4\n")
    page.get_by_label("Name", exact=True).fill("t/info")
    page.keyboard.press("Enter")
    expect(cells(page)).to_have_text(["1.0", "2.0", "3.0", "4.0"])
    settle(page, expect)
    with page.expect_download() as download:
        button(page, "Download").click()
    assert np.load(download.value.path()).shape == (2, 2)
    db.request("DELETE", tensor_path("t/info")).ok()
    expect(page.locator(".news")).to_contain_text("has gone")
    page.keyboard.press("q")
    run(page, "arange(2)")
    expect(cells(page)).to_have_text(["0", "1"])
    expect(page.get_by_label("The same with curl")).to_contain_text(f"{proxy.url}/v1/query")
    assert [url for url in asked if not url.startswith(f"{proxy.url}/")] == []


def test_a_proxy_that_decodes_slashes_is_named(page, expect, db, tmp_path):
    db.put("t", [1])
    db.put("t/info", [2])
    with nginx(db, tmp_path, DECODING | SILENT) as url:
        visit(page, Client(url), "tensor", name="t/info")
        expect(page.locator("main .error")).to_contain_text("a proxy has changed the path")
