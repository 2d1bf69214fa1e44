"""The HTML page, in a real browser."""

import io
import os
import shutil

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_rgb
from matplotlib.image import imread
from selenium import webdriver
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from selenium.webdriver.support.wait import WebDriverWait

import graphzoom as gz
from graphzoom.tasks.plotting.colors import PALETTE

NAMES = [
    "<b>&",
    "</script>",
    "$x$",
    "$$y$$",
    "<img src=x onerror=hit=1>",
    "&amp; @x",
    "<!--<script>",
    "007",
    "Zürich",
]
TITLE = "</title><b>$$t$$ {{ 1 }}"
PLOT = "const plot = Bokeh.index.roots[0].child_views[1], corner = plot.el.getBoundingClientRect();"
# Every element, those in shadow trees included.
ELEMENTS = """
const below = root => [...(root?.querySelectorAll("*") ?? [])].flatMap(e => [e, ...below(e.shadowRoot)]);
const elements = below(document.body);
"""


@pytest.fixture(scope="module")
def browser():
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and driver):
        pytest.skip("chromium and chromedriver are not installed")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-sync"
    flags += " disable-component-update window-size=1000,800"
    flags += " no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    for flag in flags.split():
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        yield browser


@pytest.fixture(scope="module")
def picture(tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "map.html"
    embedding = gz.Embedding(NAMES, np.transpose(np.divmod(range(9), 3)))
    return gz.plot(embedding, path, labels={name: f"of {name}" for name in NAMES}, title=TITLE), path


@pytest.fixture
def page(browser, picture):
    browser.get(picture[1].as_uri())
    wait(browser, "return window.Bokeh?.documents[0]?.is_idle")
    return browser


def wait(browser, script, accept=bool):
    WebDriverWait(browser, 60, 0.05).until(lambda _: accept(browser.execute_script(script)))


def pixel(page, x, y):
    return page.execute_script(
        PLOT
        + f"return [corner.x + plot.frame.x_scale.compute({x}), corner.y + plot.frame.y_scale.compute({y})]"
        + ".map(Math.round)"
    )


def color_at(page, x, y):
    column, row = pixel(page, x, y)
    return imread(io.BytesIO(page.get_screenshot_as_png()))[row, column, :3]


def select(name, part):
    return ELEMENTS + f"return elements.filter(e => e.matches('{name}')).map(e => e{part})"


def test_names_and_classes_are_shown_as_text(page, picture):
    for name, position in zip(NAMES, picture[0].positions, strict=True):
        actions = webdriver.ActionChains(page, duration=0)
        actions.w3c_actions.pointer_action.move_to_location(*pixel(page, *position))
        actions.perform()
        wait(page, select(".bk-tooltip-row-value", ".textContent.trim()"), [name, f"of {name}"].__eq__)
        assert page.execute_script(select("b, img, mjx-container", ".tagName")) == []
    assert set(page.execute_script(select(".bk-label", ".textContent"))) == {f"of {name}" for name in NAMES}
    assert page.title == TITLE and page.execute_script("return window.hit") is None
    assert page.execute_script("return performance.getEntriesByType('resource')") == []
    assert not [entry for entry in page.get_log("browser") if entry["level"] == "SEVERE"]


def test_the_wheel_zooms_and_the_legend_hides_a_class(page, picture):
    color = np.array(to_rgb(PALETTE[picture[0].coloring.groups[4]]))
    assert color_at(page, 1, 1) == pytest.approx(0.8 * color + 0.2, abs=0.03)
    span = PLOT + "return plot.model.x_range.end - plot.model.x_range.start"
    before = page.execute_script(span)
    origin = ScrollOrigin.from_viewport(*pixel(page, 1, 1))
    webdriver.ActionChains(page).scroll_from_origin(origin, 0, -300).perform()
    wait(page, span, lambda after: after < 0.9 * before)
    page.execute_script(select(".bk-label", ""))[picture[0].coloring.groups[4]].click()
    WebDriverWait(page, 60, 0.05).until(lambda _: (color_at(page, 1, 1) == 1).all())


def test_small_dots_grow_with_the_zoom(browser, tmp_path):
    gz.plot(np.random.default_rng(0).normal(size=(20_000, 2)), tmp_path / "many.html")
    browser.get((tmp_path / "many.html").as_uri())
    wait(browser, "return window.Bokeh?.documents[0]?.is_idle")
    size = PLOT + "return plot.model.renderers[0].glyph.size.value"
    before = browser.execute_script(size)
    origin = ScrollOrigin.from_viewport(*pixel(browser, 0, 0))
    webdriver.ActionChains(browser).scroll_from_origin(origin, 0, -450).perform()
    wait(browser, size, lambda after: after > before)


def test_the_search_rings_what_matches_and_the_table_stays_text(browser, tmp_path):
    embedding = gz.Embedding(NAMES, np.transpose(np.divmod(range(9), 3)))
    table = pd.DataFrame(
        {"node": NAMES, "<b>$$h$$": [f"<b>note {at % 2}" for at in range(9)], "age": range(9)}
    )
    gz.plot(embedding, tmp_path / "map.html", table=table, color="<b>$$h$$")
    browser.get((tmp_path / "map.html").as_uri())
    wait(browser, "return window.Bokeh?.documents[0]?.is_idle")
    rings = PLOT + "const {x, y} = plot.model.renderers.at(-1).data_source.data; return [x, y]"
    (box,) = browser.execute_script(select("input", ""))
    for text, expected in [
        ("zÜr", [[2], [2]]),
        ("note 1", [[0, 1, 1, 2], [1, 0, 2, 1]]),
        ("<img", [[1], [1]]),
    ]:
        box.clear()
        box.send_keys(text)
        wait(browser, rings, expected.__eq__)
    actions = webdriver.ActionChains(browser, duration=0)
    actions.w3c_actions.pointer_action.move_to_location(*pixel(browser, 2, 1))
    actions.perform()
    wait(browser, select(".bk-tooltip-row-value", ".textContent.trim()"), ["007", "<b>note 1", "7"].__eq__)
    assert browser.execute_script(select("b, img, mjx-container", ".tagName")) == []
    assert browser.execute_script("return window.hit") is None
