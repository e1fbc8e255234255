"""The HTML report, in a real browser."""

import itertools
import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.support import blobs, cli, write_table

HOSTILE = [
    "<script>alert(1)</script>",
    "</svg><img src=x onerror=alert(1)>",
    "$x^2$ \x07&",
    "垃圾邮件",
]


@pytest.fixture(scope="module")
def browser():
    path = (
        shutil.which("chromium")
        or shutil.which("chromium-browser")
        or shutil.which("google-chrome")
    )
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "NOT TESTED IN A BROWSER: no Chromium on PATH"
        )
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=path, args=["--disable-background-networking"]
        )


def opened(browser, tmp_path, names, *options):
    X, y = blobs(3000, 3, len(names))
    rows = [[*x, names[k]] for x, k in zip(X.round(2).tolist(), y, strict=True)]
    path = write_table(tmp_path / "<b>.csv", ["<i>x</i>", "含糖率", "z", "label"], rows)
    cli("replay", path, "--report", tmp_path / "report.html", *options)
    page = browser.new_context(offline=True).new_page()
    page.troubles = []
    for event in ("dialog", "pageerror", "console", "requestfailed"):
        page.on(event, lambda trouble: page.troubles.append(trouble))
    page.goto((tmp_path / "report.html").as_uri())
    return page


def test_the_page_works_offline_and_text_stays_text(browser, tmp_path):
    page = opened(browser, tmp_path, HOSTILE, "--model", "adaptive", "--model", "gaussian")
    for chart in ("timeline", "confusion", "calibration"):
        assert page.locator(f"#{chart} svg").bounding_box()["height"] > 200
    assert page.locator("script, img, b, i").count() == 0 and not page.troubles
    assert all(text in page.inner_text("#telling") for text in (HOSTILE[0], "<i>x</i>", "含糖率"))
    assert {"垃圾邮件", "$x^2$ \\x07&"} <= set(page.locator("#confusion text").all_text_contents())
    assert {"gaussian", "majority", "previous label"} <= set(
        page.locator("#timeline text").all_text_contents()
    )


def test_forty_classes_stay_legible(browser, tmp_path):
    page = opened(browser, tmp_path, [f"类别{k:02}" for k in range(40)])
    boxes = [text.bounding_box() for text in page.locator("#confusion text", has_text="类别").all()]
    rows = sorted(box["y"] for box in boxes if box["width"] > box["height"])
    assert len(rows) == 40 and min(b - a for a, b in itertools.pairwise(rows)) > 13
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert (tmp_path / "report.html").stat().st_size < 400_000
