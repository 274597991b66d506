"""Pages of the console. Set EINDB_SCREENSHOTS to a folder to keep pictures."""

import os

import pytest

from tests.harness import PATIENCE


@pytest.fixture
def expect():
    from playwright.sync_api import expect

    return expect


@pytest.fixture
def page(browser, request):
    """Any exception, alert or breach of the policy fails the test."""
    page = browser.new_page(viewport={"width": 1280, "height": 860})
    page.set_default_timeout(PATIENCE * 100)
    problems = []
    page.on("pageerror", problems.append)
    page.on("dialog", lambda dialog: problems.append(dialog) or dialog.dismiss())
    page.on("console", lambda line: "Policy" in line.text and problems.append(line.text))
    yield page
    if folder := os.environ.get("EINDB_SCREENSHOTS"):
        page.screenshot(path=f"{folder}/{request.node.name}.png")
    page.close()
    assert problems == []
