"""The console keeps the user's place and work, and offers a way on from each failure."""

import os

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
    visit,
    wait_for_address,
)
from tests.samples import npz

pytestmark = pytest.mark.full


def test_reload_and_back_restore_the_view_and_the_search(page, expect, db):
    cube = np.arange(6 * 40 * 50).reshape(6, 40, 50)
    db.put("cube", cube)
    db.put("other", [1])
    visit(page, db, "tensor", name="cube")
    page.get_by_label("Role of axis 0").select_option("rows")
    page.get_by_label("Index of axis 1").fill("17")
    page.get_by_label("Row", exact=True).fill("4")
    page.get_by_label("Column", exact=True).fill("33")
    button(page, "Zoom into the picture").click()
    page.get_by_label("Find a tensor").fill("cu")
    wait_for_address(page, "find=cu")

    def is_as_it_was():
        expect(chosen(page)).to_have_text(str(cube[4, 17, 33]))
        expect(page.get_by_label("Role of axis 0")).to_have_value("down")
        expect(page.get_by_label("Picture of the tensor")).to_have_attribute("width", "25")
        expect(page.locator("#count")).to_have_text("1 of 2 tensors")

    page.reload()
    is_as_it_was()
    page.get_by_role("link", name="eindb").click()
    expect(page.locator(".welcome")).to_be_visible()
    expect(page.get_by_label("Find a tensor")).to_have_value("cu")
    page.get_by_label("Find a tensor").fill("")
    page.go_back()
    is_as_it_was()


def test_a_view_that_does_not_fit_is_ignored(page, expect, db):
    db.put("t", [[1, 2], [3, 4]])
    visit(page, db, "tensor", name="t", at="99,drop('t')", axes="7,7", zoom="5:1", series="9")
    expect(chosen(page)).to_have_text("3")
    settle(page, expect)


def test_a_program_begun_from_a_tensor_survives(page, expect, db):
    db.put("t", [1])
    visit(page, db, "tensor", name="t")
    page.get_by_role("main").get_by_role("link", name="Query").click()
    program = 'db["t"] + 1  # why? 100% & more'
    page.get_by_label("Program").fill(program)
    page.get_by_role("navigation").get_by_role("link").click()
    expect(cells(page)).to_have_text(["1"])
    page.go_back()
    expect(page.get_by_label("Program")).to_have_value(program)
    page.reload()
    expect(page.get_by_label("Program")).to_have_value(program)


def test_another_token_can_be_entered(page, expect, serve):
    db = serve("--token", "write", "--read-token", "read", token="write")
    visit(page, db, "query")
    give_token(page, "read")
    run(page, 'save("a", ones(1))')
    button(page, "Use another token").click()
    give_token(page, "write")
    expect(page.locator("main .error")).to_have_count(0)
    page.keyboard.press("Control+Enter")
    expect(page.locator(".run")).to_contain_text("Committed")

    button(page, "Token").click()
    give_token(page, "read")
    expect(page.locator(".run")).not_to_contain_text("Committed")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("alert")).to_contain_text("only read")


def test_a_jump_that_fails_says_so_and_can_be_retried(page, expect, serve):
    db = serve()
    db.put("t", np.array([1, np.nan]))
    visit(page, db, "tensor", name="t")
    settle(page, expect)
    db.stop()
    page.get_by_title("Go to the first NaN").click()
    problem = page.locator("main .card .error")
    expect(problem).to_contain_text("The server does not answer")
    db.start(port=db.port)
    problem.get_by_role("button", name="Try again").click()
    expect(chosen(page)).to_have_text("NaN")


def test_a_mended_file_can_be_chosen_again(page, expect, db, tmp_path):
    file = tmp_path / "t.csv"
    file.write_text("1,2\n3,4\n5\n")
    os.utime(file, (0, 1e9))
    page.goto(db.url)
    page.locator("#files").set_input_files(file)
    page.get_by_label("Name", exact=True).fill("mine")
    page.keyboard.press("Enter")
    expect(page.locator("#upload-dialog .error")).to_contain_text("line 3")

    file.write_text("1,2\n3,4\n")
    page.locator("#upload-send").click()
    expect(page.get_by_role("alert")).to_contain_text("t.csv has changed")
    with page.expect_file_chooser() as chooser:
        button(page, "Choose it again").click()
    chooser.value.set_files(file)
    expect(page.get_by_role("alert")).to_have_count(0)
    page.locator("#upload-send").click()
    expect(cells(page)).to_have_text(["1.0", "2.0", "3.0", "4.0"])
    assert db.names() == ["mine"]


def test_an_import_keeps_its_prefix_and_names_what_is_taken(page, expect, db):
    db.put("run/a", [1])
    db.put("run/c", [1])
    page.goto(db.url)
    drop_file(page, "t.npz", npz(a=[2], b=[2], c=[2]))
    name = page.get_by_label("Name", exact=True)
    name.fill("run/")
    page.get_by_label("Store").select_option("many")
    expect(name).to_have_value("run/")
    name.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("Already taken: 'run/a', 'run/c'.")


def test_an_upload_shows_the_servers_warnings(page, expect, db):
    page.goto(db.url)
    drop_file(page, "t.csv", b"name,count\na,1\nb,2\nTotal,3\n")
    page.get_by_label("Store").select_option("many")
    page.get_by_label("Name", exact=True).press("Enter")
    expect(page.locator("dialog .notice")).to_contain_text("line 4 of the table looks like totals")
    button(page, "Done").click()
    expect(cells(page)).to_have_count(3)
