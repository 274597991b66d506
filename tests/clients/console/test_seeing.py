"""The console shows what is in a tensor."""

import io
import json
import re

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.clients.console.steps import (
    HOSTILE,
    button,
    cells,
    chosen,
    pixels,
    place,
    point,
    run,
    settle,
    visit,
    wait_for_address,
)

pytestmark = pytest.mark.full


@pytest.mark.parametrize("kind", ["channels last", "channels first", "fractions"])
def test_an_image_has_its_own_colours(page, expect, db, kind):
    image = np.random.default_rng(0).integers(20, 200, (12, 16, 3), np.uint8)
    forms = {"channels first": image.transpose(2, 0, 1).copy(), "fractions": image / 255}
    db.put("t", forms.get(kind, image))
    visit(page, db, "tensor", name="t")
    assert_array_equal(pixels(page), image)
    page.get_by_label(f"Role of axis {0 if kind == 'channels first' else 2}").select_option("fixed")
    expect(page.get_by_role("heading", name="Heat map")).to_be_visible()
    settle(page, expect)


def test_large_weights_with_an_outlier_are_not_one_colour(page, expect, serve):
    db = serve()
    db.query('save("w", (randn(3000, 3000, seed=0) / 50).astype(float32)); w[5, 5] = 900').ok()
    visit(page, db, "tensor", name="w")
    green = pixels(page)[..., 1]
    # Over the whole scale, green runs from 10 to 230.
    assert np.quantile(green, 0.9) - np.quantile(green, 0.1) > 80
    assert green[0, 0] == 230
    expect(page.locator(".picture")).to_contain_text("mean of 10 × 10 cells")


def test_zoom_and_pan(page, expect, db):
    db.put("t", np.arange(6400).reshape(80, 80))
    visit(page, db, "tensor", name="t")
    settle(page, expect)
    picture = page.locator(".picture .frame")
    ends = page.locator(".picture .caption span")
    page.mouse.move(*point(picture, 0.755, 0.755))
    page.keyboard.down("Control")
    page.mouse.wheel(0, -100)
    page.keyboard.up("Control")
    expect(ends).to_have_text(["30", "69", "30", "69"])
    assert pixels(page).shape == (40, 40, 3)

    page.mouse.move(*point(picture, 0.5, 0.5))
    page.mouse.down()
    page.mouse.move(*point(picture, 0.5, 0.76))
    page.mouse.up()
    expect(ends).to_have_text(["30", "69", "20", "59"])
    page.mouse.click(*point(picture, 0.51, 0.26))
    expect(chosen(page)).to_have_text(str(50 * 80 + 30))
    button(page, "Show the whole picture").click()
    expect(ends).to_have_text(["0", "79", "0", "79"])


def test_a_vector_is_a_line_that_keeps_a_lone_spike(page, expect, db):
    values = np.zeros(10_001)
    values[[2510, 10_000]] = 8, -2
    values[7510] = np.nan
    db.put("t", values)
    visit(page, db, "tensor", name="t")
    expect(page.locator(".chart .caption span")).to_have_text(["8", "-2", "0", "10000"])
    path = page.locator("path.line").get_attribute("d")
    x, _, top = np.array(re.findall(r"[ML](\S+) (\S+?)V([\d.]+)", path), float).T
    assert x[top.argmin()] == pytest.approx(25.1, abs=0.2)
    gap = page.locator("path.gaps").get_attribute("d")
    assert float(gap[1:].split()[0]) == pytest.approx(75.1, abs=0.2)


@pytest.mark.parametrize("size", [10**6, 10**18])
def test_a_sparse_matrix_lists_its_entries_and_a_click_finds_one(page, expect, db, size):
    entries = [[[size // 20 * i + 1, size // 13 * i + 3], i + 0.5] for i in range(12)]
    db.put("s", {"layout": "sparse", "shape": [size, size], "data": entries})
    visit(page, db, "tensor", name="s")
    listed = [str(part) for entry in entries for part in entry]
    expect(page.locator(".entries td")).to_have_text(listed[:20])
    button(page, "Later entries").click()
    expect(page.locator(".entries td")).to_have_text(listed[20:])
    button(page, listed[22]).click()
    expect(chosen(page)).to_have_text("11.5")

    picture = page.locator(".picture .frame")
    page.mouse.click(*point(picture, 6 / 20, 6 / 13))
    expect(place(page)).to_have_text(listed[12])
    expect(chosen(page)).to_have_text("6.5")
    page.mouse.click(*point(picture, 0.2, 0.01))
    expect(chosen(page)).to_have_text("1.5")


def test_the_nan_jump_reaches_each_and_shows_it_in_the_middle(page, expect, db):
    values = np.zeros((2, 60, 60), np.float32)
    places = [[0, 20, 16], [0, 20, 40], [0, 49, 15], [1, 10, 8]]
    values[tuple(np.transpose(places))] = np.nan
    db.put("t", values)
    page.set_viewport_size({"width": 1280, "height": 600})
    visit(page, db, "tensor", name="t")
    settle(page, expect)
    page.get_by_title("Go to the first NaN").click()
    for at in [*places, places[0]]:
        expect(place(page)).to_have_text(str(at))
        expect(page.locator("th[scope=row]").nth(5)).to_have_text(str(at[1]))
        expect(page.locator("th[scope=col]").nth(4)).to_have_text(str(at[2]))
        expect(chosen(page)).to_have_text("NaN")
        expect(chosen(page)).to_be_in_viewport(ratio=1)
        button(page, "Next NaN").click()


def test_names_are_a_tree_in_natural_order_and_all_can_be_found(page, expect, serve):
    db = serve()
    stem = "checkpoints/a-rather-long-name-for-a-run/model.layer."
    file = io.BytesIO()
    parts = [f"{i}.{part}" for i in range(12) for part in ("bias", "weight")]
    np.savez(file, **{stem + part: [1] for part in parts}, **{f"n{i}": [1] for i in range(5100)})
    db.request("POST", "/v1/import", file.getvalue()).ok()
    page.goto(db.url)
    expect(page.locator("#count")).to_have_text("5,124 tensors")
    labels = page.locator("nav bdi")
    button(page, stem).click()
    expect(labels.nth(1)).to_have_text("0.")
    assert labels.all_inner_texts()[:15] == [stem, *(f"{i}." for i in range(12)), "n0", "n1"]
    assert labels.first.evaluate("(name) => name.scrollWidth <= name.clientWidth")
    for last in ("n186", "n386"):
        page.locator(f"nav a[title={last}]").scroll_into_view_if_needed()
    expect(page.locator("nav a[title=n400]")).to_contain_text("int64[1]")

    page.get_by_label("Find a tensor").fill("999")
    expect(labels).to_have_text(["n999", "n1999", "n2999", "n3999", "n4999"])
    page.get_by_label("Find a tensor").fill("")
    visit(page, db, "tensor", name="n5000")
    expect(page.locator("nav [aria-current=page]")).to_be_in_viewport()


def test_names_that_are_prefixes_of_others_are_listed(page, expect, db):
    for name in ("a", "a/", "a//", "a/b", "a.b"):
        db.put(name, [1])
    page.goto(db.url)
    expect(page.locator("nav small")).to_have_text(["int64[1]"] * 5)


def test_axes_have_their_names_and_coordinates(page, expect, db):
    db.put("sst/time", np.array(["2007-01-01", "2007-02-01", "2007-03-01T12"], "datetime64[ns]"))
    db.put("sst/station", np.array(["Oslo", HOSTILE]))
    db.put("sst/depth", np.arange(5) * 2.5)
    values = 'arange(30).reshape(3, 2, 5) ** 2, dims=("time", "station", "depth")'
    db.query(f'save("sst/t", {values})').ok()
    visit(page, db, "tensor", name="sst/t")
    expect(page.locator("th[scope=row]")).to_have_text(["Oslo", HOSTILE])
    expect(page.locator("th[scope=col]")).to_have_text(["0.0", "2.5", "5.0", "7.5", "10.0"])
    page.get_by_label("Index of time").fill("1")
    expect(page.get_by_label("Coordinate of time")).to_have_text("2007-02-01")

    cells(page).nth(7).click()
    series = page.locator(".chart .caption > *")
    expect(series).to_have_text([str(27**2), str(7**2), "2007-01-01", "time", "2007-03-01T12:00"])
    page.get_by_label("Axis of the series").select_option("depth")
    expect(series).to_have_text([str(19**2), str(15**2), "0.0", "depth", "10.0"])
    wait_for_address(page, "series=2")
    settle(page, expect)


def test_a_coordinate_of_another_length_is_not_used(page, expect, db):
    db.query('save("x", arange(5) + 10); save("t", arange(2), dims=["x"])').ok()
    visit(page, db, "tensor", name="t")
    expect(page.locator("th[scope=row]")).to_have_text(["0", "1"])
    settle(page, expect)


def test_tiles_and_compression_are_stated(page, expect, db):
    info = db.put("t", np.arange(128 * 128).reshape(128, 128), chunks="64,32")
    visit(page, db, "tensor", name="t")
    ratio = 128 * 128 * 8 / info["stored_bytes"]
    expect(page.locator(".heading")).to_contain_text(f"compressed {ratio:.1f}×tiles of 64 × 32")


def test_lines_are_numbered_as_they_wrap(page, expect, db):
    visit(page, db, "query")
    run(page, f"a = 1  # {'word ' * 60}\n\nmissing")
    expect(page.locator(".editor pre > div")).to_have_count(3)
    expect(page.locator(".editor pre > :nth-child(3) mark")).to_have_text("missing")
    assert page.get_by_label("Program").evaluate("(e) => e.scrollHeight <= e.clientHeight")


def test_names_of_columns_that_no_longer_fit_are_not_used(page, expect, db):
    db.query('save("t", ones((1, 2)), attrs={"columns": ["id", "age", "height"]})').ok()
    visit(page, db, "tensor", name="t")
    expect(page.locator("th[scope=col]")).to_have_text(["0", "1"])


@pytest.mark.parametrize("unit", ["m", "s", "ns"])
def test_times_keep_their_minutes_under_any_name(page, expect, db, unit):
    name = 'when"\u2028'
    times = ["2020-01-01T10:00", "2020-01-01T10:30", "2020-01-02T00:10", "2020-01-10"]
    db.put(name, np.array(times, f"datetime64[{unit}]"))
    db.query(f'save("t", ones(4), dims=[{json.dumps(name)}])').ok()
    visit(page, db, "tensor", name="t")
    expect(page.locator("th[scope=row]")).to_have_text(times)
