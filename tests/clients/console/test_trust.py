"""The console shows what is true, and does only what it was asked to."""

import subprocess

import numpy as np
import pytest

from tests.clients.console.steps import (
    button,
    cells,
    chosen,
    drop_file,
    give_token,
    run,
    settle,
    statistic,
    visit,
    wait_for_address,
)
from tests.harness import clean_environment, tensor_path, wait_until

pytestmark = pytest.mark.full


@pytest.mark.parametrize("shape", [(30, 30), (20, 45)])
def test_a_page_shows_one_version_and_offers_the_next(page, expect, db, shape):
    db.put("t", np.ones((30, 30), np.int32))
    visit(page, db, "tensor", name="t")
    settle(page, expect)
    db.put("t", np.full(shape, 999))
    button(page, "Later rows").click()
    expect(page.locator("th[scope=row]").first).to_have_text("10")
    expect(cells(page)).to_have_text(["1"] * 80)
    expect(statistic(page, "max")).to_have_text("1")
    with page.expect_download() as download:
        button(page, "Download").click()
    assert (np.load(download.value.path()) == 1).all()

    expect(page.locator(".news")).to_contain_text("now at version 2")
    button(page, "Show the latest").click()
    expect(statistic(page, "max")).to_have_text("999")
    expect(chosen(page)).to_have_text("999")
    expect(page.get_by_label("Row", exact=True)).to_have_value("10")


def test_leaving_a_page_ends_its_snapshot_and_contexts(page, expect, serve):
    db = serve()
    db.put("t", [1, 2])
    visit(page, db, "tensor", name="t")
    settle(page, expect)
    assert db.metrics()["eindb_snapshots"] == 1
    page.keyboard.press("q")
    run(page, "t * 2")
    expect(cells(page)).to_have_text(["2", "4"])
    assert db.metrics()["eindb_contexts"] == 1
    page.get_by_role("link", name="eindb").click()
    wait_until(lambda: db.metrics()["eindb_snapshots"] + db.metrics()["eindb_contexts"] == 0)


def test_a_dry_run_stays_dry_and_says_so(page, expect, db):
    db.put("z", [1])
    visit(page, db, "query")
    page.get_by_label("Dry run").check()
    run(page, 'drop("z")')
    expect(page.locator(".run")).to_contain_text("Dry run: nothing was written")
    page.get_by_role("navigation").get_by_role("link").click()
    expect(cells(page)).to_have_text(["1"])
    page.go_back()
    expect(page.get_by_label("Dry run")).to_be_checked()
    page.keyboard.press("Control+Enter")
    expect(page.locator(".run")).to_contain_text("Dry run: nothing was written")
    assert db.names() == ["z"]

    page.get_by_label("Dry run").uncheck()
    page.keyboard.press("Control+Enter")
    expect(page.locator(".run")).to_contain_text("Committed as commit")
    assert db.names() == []


@pytest.mark.parametrize("is_slow", [False, True])
def test_a_double_click_on_run_commits_once(page, expect, db, is_slow):
    db.put("n", [0])
    visit(page, db, "query", program="n += 1")
    page.locator("button.primary", has_text="Run").hover()
    for count in (1, 2):
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        if is_slow:
            expect(page.locator(".run")).to_contain_text("Committed")
    expect(page.locator(".run")).to_contain_text("Committed")
    settle(page, expect)
    assert db.get("n").tolist() == [1]


def test_the_example_replaces_nothing(page, expect, db):
    page.goto(db.url)
    create = button(page, "Create the example")
    create.wait_for()
    db.put("waves", [7])
    create.click()
    expect(page.locator("h1")).to_have_text("more waves")
    assert db.get("waves").tolist() == [7]


def test_the_curl_command_is_the_request(page, expect, serve):
    db = serve("--token", "secret", token="secret")
    visit(page, db, "query", program="array([1, nan, 3])")
    give_token(page, "secret")
    command = page.get_by_label("The same with curl")
    expect(command).to_contain_text("Authorization")
    with page.expect_request(lambda sent: sent.post_data == "array([1, nan, 3])") as sent:
        page.keyboard.press("Control+Enter")
    assert f"curl '{sent.value.url}' " in command.inner_text()
    environment = clean_environment() | {"EINDB_TOKEN": "secret"}
    reply = subprocess.check_output(["sh", "-c", command.inner_text()], env=environment)
    assert b'"data":[1.0,"NaN",3.0]' in reply


# The first reply breaks off while it is read, and the second is longer than the console reads.
@pytest.mark.parametrize("length", [400_000, 2_000_000])
def test_a_result_that_fails_at_its_last_element_is_an_error(page, expect, db, length):
    visit(page, db, "query")
    run(page, f"n = {length}\n10**12 // (n - 1 - arange(n))")
    expect(page.get_by_role("alert")).to_contain_text("Line 2")
    expect(page.get_by_role("alert")).to_contain_text("by zero")
    expect(cells(page)).to_have_count(0)


def test_a_large_tensor_in_a_dict_is_shown_as_a_tensor(page, expect, db):
    visit(page, db, "query")
    run(page, '{"m": arange(62500.0).reshape(250, 250) / 7e5, "2": 2**63 - 1, "1": [1, "]"]}')
    expect(cells(page).nth(1)).to_have_text(repr(1 / 7e5))
    expect(statistic(page, "max")).to_have_attribute("title", repr(62499 / 7e5))
    expect(page.locator(".member > h2")).to_have_text(["2", "1"])
    expect(page.locator(".answer")).to_have_text([str(2**63 - 1), '[1,"]"]'])
    settle(page, expect)


def test_a_reply_that_is_cut_says_so(page, expect, db):
    visit(page, db, "query")
    run(page, '{"first": 1, "long": full((1000, 1000), 1 / 3), "last": 2}')
    notices = ["Whatever follows is missing", "The result is float64[1000, 1000]"]
    expect(page.locator(".notice")).to_contain_text(notices)
    expect(cells(page).first).to_have_text(repr(1 / 3))


def test_a_deleted_tensor_stays_on_its_page(page, expect, db):
    db.put("t", np.array([1, np.nan]))
    visit(page, db, "tensor", name="t")
    settle(page, expect)
    db.request("DELETE", tensor_path("t")).ok()
    expect(page.locator(".news")).to_contain_text("has gone")
    expect(page.locator("#count")).to_have_text("0 tensors")
    button(page, "Next NaN").click()
    expect(chosen(page)).to_have_text("NaN")


def test_only_the_user_clears_the_dry_run_box(page, expect, db):
    visit(page, db, "query", program="1")
    wait_for_address(page, "dry=no")
    page.get_by_role("link", name="Query").click()
    wait_for_address(page, "dry=no")
    page.get_by_label("Program").fill("2")
    page.get_by_label("Dry run").check()
    page.go_back()
    expect(page.get_by_label("Program")).to_have_value("1")
    expect(page.get_by_label("Dry run")).to_be_checked()


def test_keys_that_are_meant_for_something_else_leave_the_program_alone(page, expect, db):
    db.put("n", [0])
    visit(page, db, "query", program="n += 1")
    expect(page.get_by_label("Program")).to_be_focused()
    page.get_by_role("navigation").get_by_role("link").press("Control+Enter")
    page.get_by_label("Find a tensor").fill("nothing")
    page.get_by_label("Find a tensor").press("Control+Enter")
    drop_file(page, "t.csv", b"1\n")
    page.get_by_label("Keep every version").press("Control+Enter")
    page.keyboard.press("Escape")
    expect(page.locator(".run [role=status]")).to_be_empty()
    assert db.get("n").tolist() == [0]

    visit(page, db, "query", program="n + 5")
    expect(page.get_by_label("Program")).to_have_value("n + 5")
    page.get_by_label("Program").press("Control+Enter")
    expect(cells(page)).to_have_text(["5"])
    page.keyboard.press("Escape")
    page.keyboard.press("q")
    expect(page.get_by_label("Program")).to_be_focused()
    expect(cells(page)).to_have_text(["5"])


def test_a_run_that_is_sent_again_commits_once(page, expect, db):
    def lose_the_first_reply(route):
        if route.request.post_data == "n += 1":
            route.fetch()
        route.continue_()

    db.put("n", [0])
    page.route("**/v1/query?*", lose_the_first_reply)
    visit(page, db, "query")
    run(page, "n += 1")
    expect(page.locator(".run")).to_contain_text("Committed")
    assert db.get("n").tolist() == [1]


def test_a_run_without_a_reply_may_have_written(page, expect, db):
    visit(page, db, "query")
    expect(page.locator("#count")).to_have_text("0 tensors")
    page.route("**/v1/query?*", lambda route: route.fulfill(status=504))
    run(page, 'save("n", [1])')
    expect(page.get_by_role("main").get_by_role("alert")).to_contain_text("may have run")


def test_history_links_to_its_own_tensor_after_the_name_was_used_again(page, expect, db):
    db.put("w", [1], chain="block")
    db.put("w", [4])
    db.request("PUT", "/v1/tags/old").ok()
    db.request("DELETE", tensor_path("w"), keep_history=True).ok()
    db.put("w", [70], chain="block")
    db.put("w", [90])
    for link, value in [("version 1", "1"), ("changes", "3.0")]:
        visit(page, db, "tensor", name="w", tag="old")
        expect(cells(page)).to_have_text(["4"])
        page.get_by_role("link", name=link).click()
        expect(cells(page)).to_have_text([value])


def test_history_links_reach_back_across_a_rename(page, expect, db):
    db.put("w", [70])
    db.put("next", [1], chain="block")
    db.put("next", [4])
    db.query('drop("w"); rename("next", "w")').ok()
    db.request("PUT", "/v1/tags/new").ok()
    visit(page, db, "tensor", name="w", tag="new")
    page.get_by_role("link", name="version 1").click()
    expect(cells(page)).to_have_text(["1"])


@pytest.mark.parametrize(
    ("values", "low", "high"),
    [
        ([0.5, 101325.25], "0.5000", "101,325"),
        ([101325.125, 101325.875], "101,325.13", "101,325.88"),
        ([-1.0002, -1.0001], "-1.000200", "-1.000100"),
        ([2**62 + 1, 2**62 + 3], str(2**62 + 1), str(2**62 + 3)),
        ([-1.7e308, 1.7e308], "-1.70e+308", "1.70e+308"),
    ],
)
def test_the_ends_of_a_range_can_be_told_apart(page, expect, db, values, low, high):
    db.put("t", np.array(values))
    visit(page, db, "tensor", name="t")
    expect(statistic(page, "min")).to_have_text(low)
    expect(statistic(page, "max")).to_have_text(high)
    expect(page.locator(".histogram .caption span")).to_have_text([low, high])
    settle(page, expect)
