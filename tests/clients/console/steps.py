"""What tests do to the console, and read from it."""

import re
from urllib.parse import urlencode

import numpy as np

HOSTILE = "<img src=x onerror=alert(1)>"


def visit(page, server, where, **parameters):
    page.goto(f"{server.url}/#/{where}?{urlencode(parameters)}")


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def chosen(page):
    return page.locator("td[aria-selected=true]")


def place(page):
    return page.locator("h2 code")


def pixels(page):
    """The picture's canvas, as [height, width, 3]."""
    script = """(canvas) => {
        const {width, height} = canvas;
        const {data} = canvas.getContext("2d").getImageData(0, 0, width, height);
        return [height, width, data.join()];
    }"""
    height, width, data = page.get_by_label("Picture of the tensor").evaluate(script)
    return np.array(data.split(","), int).reshape(height, width, 4)[..., :3]


def point(element, down, across):
    """A place on the screen, at these fractions of an element."""
    box = element.bounding_box()
    return box["x"] + across * box["width"], box["y"] + down * box["height"]


def wait_for_address(page, text):
    page.wait_for_url(re.compile(re.escape(text)))


def give_token(page, token):
    page.get_by_label("Token", exact=True).fill(token)
    page.keyboard.press("Enter")


def cells(page):
    return page.get_by_role("grid").locator("td")


def statistic(page, label):
    return page.locator(".statistic", has_text=label).locator("b")


def settle(page, expect):
    expect(page.locator("main .stack").first).to_be_visible()
    expect(page.locator("[aria-busy=true]")).to_have_count(0)
    assert page.locator("main .error").all_inner_texts() == []
    assert page.evaluate("page.scrollWidth <= page.clientWidth")


def drop_file(page, name, content):
    script = """([name, bytes]) => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([new Uint8Array(bytes)], name));
        return transfer;
    }"""
    transfer = page.evaluate_handle(script, [name, list(content)])
    page.dispatch_event("main", "drop", {"dataTransfer": transfer})
    # It opens only once the server has listed its formats.
    page.locator("#upload-dialog").wait_for()


def run(page, program):
    page.get_by_label("Program").fill(program)
    page.keyboard.press("Control+Enter")
