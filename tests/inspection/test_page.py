"""The report, in Chromium."""

import json
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.generated import load, write

NAME = "a &lt; b' onload='x.png"
WELD = "</script><img src=x onerror=alert(1)>"
pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on the PATH")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update"]
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)


@pytest.fixture
def inspect(cli, exported, films, tmp_path):
    (tmp_path / "in").mkdir()
    shutil.copy(films / "test" / "test0.png", tmp_path / "in" / NAME)
    shutil.copy(films / "test" / "test1.png", tmp_path / "in" / "other.png")
    write(tmp_path / "in" / "films.csv", f'file,weld\n"{NAME}",{WELD}\n')
    write(tmp_path / "rules.toml", '[[rule]]\nclasses = ["any"]\nmax_length = 50')
    options = ["--model", exported, "--rules", tmp_path / "rules.toml"]
    return lambda *more: cli("inspect", tmp_path / "in", "--out", tmp_path / "out", *options, *more)


@pytest.fixture
def page(browser, inspect, tmp_path):
    inspect()
    faults, page = [], browser.new_page(viewport={"width": 1400, "height": 800})
    page.on("pageerror", faults.append)
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: request.url.startswith(("file:", "blob:")) or faults.append(request.url))
    page.goto((tmp_path / "out" / "report.html").as_uri())
    page.locator("#films button", has_text=NAME).click()
    yield page
    page.close()
    assert not faults


def on_screen(page, point):
    area = page.locator("#view").bounding_box()
    x, y = page.evaluate("toScreen", list(point))
    return area["x"] + x, area["y"] + y


def drag(page, start, end):
    start, end = on_screen(page, start), on_screen(page, end)
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=3)
    page.mouse.up()


def test_a_review_outlives_a_reload_and_is_trained_on_and_graded(page, inspect, cli, tiny_config, tmp_path):
    found = page.evaluate("view.marks")
    expect(page.locator("#reviewed")).to_be_disabled()
    for key in ("ArrowRight", "a", "r"):
        page.keyboard.press(key)
    page.keyboard.press("f")
    drag(page, found[2]["box"][2:], (found[2]["box"][2] + 4, found[2]["box"][3] + 3))
    page.keyboard.press("n")
    drag(page, (150, 22), (170, 32))
    page.once("dialog", lambda dialog: dialog.accept("夹渣"))
    page.locator("#indications select").last.select_option("other…")
    page.click("#tool-scale")
    page.once("dialog", lambda dialog: dialog.accept("10,0 mm"))
    drag(page, (20, 5), (120, 5))
    page.click("#tool-line")
    for point in ((190, 30), (2, 30)):
        page.mouse.click(*on_screen(page, point))
    page.keyboard.press("Enter")
    if page.locator("#accept-rest").is_visible():
        page.click("#accept-rest")
    page.check("#reviewed")
    page.select_option("#decision", "accept")

    page.reload()
    expect(page.locator("#reviewed")).to_be_checked()
    expect(page.locator("#stale")).to_be_visible()
    assert page.locator("#indications tr").last.locator("td").all_inner_texts()[3:6] == ["3.0", "2.0", "1.0"]
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as(saved := tmp_path / "downloads" / download.value.suggested_filename)

    (sample,) = load(saved).samples
    assert sample.source.path.name == NAME and len(sample.defects) == len(found) and sample.defects[-1].name == "夹渣"
    assert sample.defects[1].box[2] == pytest.approx(found[2]["box"][2] + 4, abs=0.5)
    assert sample.defects[-1].box == pytest.approx((150, 22, 170, 32), abs=0.5)
    cli("train", tiny_config, "--data", saved, "--work-dir", tmp_path / "w", "--epochs", 1)
    shutil.copy(saved, tmp_path / "in")
    assert len(load(tmp_path / "in").samples) == 1

    inspect("--review", saved)
    page.reload()
    page.locator("#films button", has_text=NAME).click()
    expect(page.locator("#stale")).to_be_hidden()
    expect(page.locator("#decision")).to_have_value("accept")
    content = json.loads((tmp_path / "out" / "indications.coco.json").read_text("utf-8"))
    verdicts = {image["file_name"]: (image["verdict"], image["reviewed"], image["unit"]) for image in content["images"]}
    assert verdicts == {NAME: ("within limits", True, "mm"), "other.png": ("review", False, "px")}
    assert content["annotations"][-1]["position"] == pytest.approx(3, abs=0.4)


def test_names_stay_text_and_the_print_view_can_be_signed(page, exported):
    expect(page.locator("#facts")).to_contain_text(WELD)
    expect(page.locator("#validation")).to_contain_text("false calls")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    expect(page.locator("#screen")).to_be_hidden()
    for text in (NAME, WELD, exported.name, "Signature", "A qualified person decides", "NOT CHECKED"):
        expect(page.locator("#paper")).to_contain_text(text)


def test_pan_zoom_and_window_change_the_picture(page):
    def picture():
        page.wait_for_timeout(150)
        return page.locator("#view").screenshot()

    page.keyboard.press("h")
    seen = [picture()]
    drag(page, (50, 30), (80, 30))
    seen.append(picture())
    page.mouse.wheel(0, -300)
    seen.append(picture())
    page.locator("#window").fill("0.3")
    assert len({*seen, picture()}) == 4
