"""Drives the web site in Chromium, as a user would. `./run web test` builds what it needs and runs it."""

import gzip
import io
import json
import os
import re
import subprocess
from pathlib import Path
from urllib.parse import parse_qs, quote, urlparse

import pytest
from chromium import chromium, serving
from PIL import Image, ImageChops, ImageStat
from playwright.sync_api import expect

ROOT = Path(__file__).resolve().parents[2]
WEB = ROOT / "build" / "web"
DESKTOP = {"viewport": {"width": 800, "height": 450}}
PHONE = {"viewport": {"width": 300, "height": 520}, "device_scale_factor": 2, "has_touch": True, "is_mobile": True}
PATIENCE = 300_000  # Milliseconds. SwiftShader takes long to compile.
expect.set_options(timeout=PATIENCE)


class Visit:
    def __init__(self, page, address):
        self.page, self.address, self.console = page, address, []
        page.set_default_timeout(PATIENCE)
        page.on("console", lambda message: self.console.append(message.text))
        page.on("pageerror", lambda error: self.console.append(str(error)))
        self.message = page.locator("#message")

    def open(self, path):
        self.page.goto(f"{self.address}/{path}")
        return self

    def demo(self, query):
        return self.open(f"site/demo.html?{query}").frames(3)

    def frames(self, count):
        """Waits for that many more."""
        state = "gimbal.dataset"
        goal = self.page.evaluate(f"Number({state}.frames ?? 0)") + count
        self.page.wait_for_function(f"{state}.frames >= {goal} || {state}.status", polling=20)
        assert self.page.evaluate(f"{state}.status") is None, self.message.text_content()
        return self

    def status(self):
        return self.page.wait_for_function("gimbal.dataset.status", polling=100).json_value()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.frames(3)

    def picture(self):
        return Image.open(io.BytesIO(self.page.screenshot())).convert("RGB")

    def first_picture(self):
        """Of the demo after its first step, with no panels. It leaves the demo paused."""
        self.press("o", "r", "o", "Tab")
        picture = self.picture()
        self.press("Tab")
        return picture

    def choose(self, demo):
        self.page.mouse.click(40, 20)
        self.frames(5)
        self.page.keyboard.type(demo)
        self.frames(3)
        self.press("Enter")
        assert self.page.title() == f"{demo} - Gimbal"

    def drop(self, files):
        self.page.evaluate(
            """(files) => {
              const dataTransfer = new DataTransfer();
              for (const [name, bytes] of Object.entries(files))
                dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
              gimbal.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
            }""",
            {name: list(data) for name, data in files.items()},
        )
        self.frames(6)

    def touch(self, *moves):
        """Each move is the places of the fingers. They stay down until the next call with none."""
        self.touches = getattr(self, "touches", None) or self.page.context.new_cdp_session(self.page)
        for i, fingers in enumerate(moves or [[]]):
            kind = "touchEnd" if not fingers else "touchMove" if i > 0 else "touchStart"
            points = [{"x": x, "y": y, "id": finger} for finger, (x, y) in enumerate(fingers)]
            self.touches.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
            self.frames(3)


@pytest.fixture(scope="module")
def browser():
    with chromium() as running, serving(WEB) as address:
        yield running, address


@pytest.fixture
def visit(browser):
    running, address = browser
    contexts = []

    def start(screen=DESKTOP):
        contexts.append(running.new_context(**screen))
        return Visit(contexts[-1].new_page(), address)

    yield start
    for context in contexts:
        context.close()


@pytest.fixture
def native(tmp_path):
    """The first picture of a demo, from the desktop program."""

    def shoot(*arguments):
        file = tmp_path / "native.png"
        flags = "--headless --no-ui --frames 1 --size 800x450 --render vulkan --compute cpu --screenshot".split()
        # The browser's own driver, so that a difference is Gimbal's.
        driver = os.environ | {"VK_ICD_FILENAMES": "/usr/lib/chromium/vk_swiftshader_icd.json"}
        command = [ROOT / "build/bin/gimbal", "demo", *arguments, *flags, file]
        subprocess.run(command, check=True, capture_output=True, env=driver)
        return Image.open(file).convert("RGB")

    return shoot


def difference(first, second, around=None):
    """The mean, in levels, over the picture or near a point."""
    box = around and (around[0] - 25, around[1] - 25, around[0] + 25, around[1] + 25)
    return sum(ImageStat.Stat(ImageChops.difference(first.crop(box), second.crop(box))).mean) / 3


def test_conformance(visit):
    suite = visit().open("conformance/index.html")
    assert suite.status() == "0", [line for line in suite.console if not line.startswith("passed")]
    passed, skipped = re.fullmatch(r"(\d+) passed, 0 failed, (\d+) skipped", suite.console[-1]).groups()
    assert int(passed) >= 90 and skipped == "0"


def test_a_body_is_dragged_and_demos_are_switched(visit, native):
    user = visit().open("site/index.html")
    user.page.get_by_text("pyramid", exact=True).click()
    user.page.wait_for_url("**/demo.html?demo=pyramid")
    start = user.frames(3).first_picture()
    assert difference(start, native("pyramid")) < 2

    sky, far_corner = (600, 90), (740, 400)
    user.press("Tab")
    user.page.mouse.move(400, 170)
    user.page.mouse.down()
    user.frames(3).press("p")
    user.page.mouse.move(*sky)
    held = user.frames(25).picture()
    user.page.mouse.up()
    assert difference(start, held, sky) > 15, "no body followed the pointer"
    assert difference(start, held, far_corner) < 3, "the camera turned"
    user.press("Tab")

    for demo in ["dam-break", "classify"]:
        user.choose(demo)
        assert difference(user.first_picture(), native(demo)) < 3, demo
        assert user.page.url.endswith(f"?demo={demo}")
    assert user.console == []


def test_every_demo_of_the_gallery_runs(visit):
    names = visit().open("site/index.html").page.locator("main b").all_text_contents()
    listing = visit().open("site/demo.html?list&json")
    assert listing.status() == "0"
    assert names == [json.loads(line)["name"] for line in listing.console]

    user = visit({"viewport": {"width": 320, "height": 180}}).demo(f"demo={names[0]}&no-ui")
    for name in names:
        assert user.page.title() == f"{name} - Gimbal"
        assert max(ImageStat.Stat(user.picture()).stddev) > 10, f"{name} is blank"
        user.press("F3")
    assert user.console == []


def test_kernels_run_on_the_browsers_gpu(visit, native):
    for demo in ["dam-break", "classify"]:
        user = visit().demo(f"demo={demo}&compute=webgpu")
        assert difference(user.first_picture(), native(demo)) < 3, demo
        assert user.console == []


def test_the_address_holds_the_settings(visit, native):
    user = visit().demo("demo=pyramid&set.rows=3")
    assert difference(user.first_picture(), native("pyramid", "--set", "rows=3")) < 2
    assert parse_qs(urlparse(user.page.url).query) == {"demo": ["pyramid"], "set.rows": ["3"]}


@pytest.mark.parametrize("key", ["demo", "set.rows", "quality"])
def test_text_from_the_address_stays_text(visit, key):
    text = "<img src=x> --list %s"
    user = visit().open(f"site/demo.html?{key}={quote(text)}")
    assert user.status() == "2"
    assert text in user.message.text_content()
    assert user.page.locator("img").count() == 0


def test_a_dropped_model_is_shown(visit, native):
    folder = Path(os.environ.get("GIMBAL_TEST_DATA", "")) / "models/gltf/Fox/glTF"
    if not folder.is_dir():
        pytest.skip("GIMBAL_TEST_DATA does not hold the Fox")
    user = visit().demo("demo=pyramid")
    user.drop({file.name: file.read_bytes() for file in folder.iterdir()})
    user.page.add_style_tag(content="#choose { display: none }")
    assert difference(user.first_picture(), native("model", "--model", folder / "Fox.gltf")) < 2
    assert user.console == []


def test_a_broken_model_is_named_and_the_demo_stays(visit):
    user = visit().demo("demo=pyramid")
    user.drop({"<b>half.glb": b"glTF\2\0\0\0\xff\xff"})
    assert len(user.console) == 1 and re.match(r"error: .*<b>half\.glb", user.console[0])
    assert user.page.title() == "pyramid - Gimbal"
    error_red = (0xFF, 0x6B, 0x62)
    corner = user.picture().crop((300, 350, 800, 450))
    colors = [color for _, color in corner.getcolors(1 << 20)]
    assert any(max(abs(a - b) for a, b in zip(color, error_red, strict=True)) < 30 for color in colors)


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("delete Navigator.prototype.gpu", "needs WebGPU"),
        ("GPU.prototype.requestAdapter = async () => null", "offers no GPU"),
        ("delete WebAssembly.Suspending", "JSPI"),
    ],
)
def test_a_browser_that_cannot_run_it_is_told_why(visit, script, words):
    user = visit()
    user.page.add_init_script(script)
    expect(user.open("site/demo.html").message).to_contain_text(words)


def test_a_missing_download_is_named(visit):
    user = visit()
    user.page.route("**/files/*", lambda request: request.fulfill(status=404))
    expect(user.open("site/demo.html?demo=classify").message).to_contain_text(re.compile("cannot download .*404"))


def test_a_lost_device_is_reported_and_opened_again(visit):
    user = visit()
    user.page.add_init_script("""
      const request = GPUAdapter.prototype.requestDevice;
      GPUAdapter.prototype.requestDevice = async function (wanted) {
        if (window.refuse) throw new Error("it is being reset");
        return (window.device = await request.call(this, wanted));
      };""")
    before = user.demo("demo=pyramid").first_picture()
    user.page.evaluate("window.refuse = true, device.destroy()")
    expect(user.message).to_contain_text("Trying to open it again")

    user.page.evaluate("window.refuse = false")
    expect(user.message).to_be_empty()
    user.press("Tab")
    assert difference(before, user.picture(), (400, 170)) < 2


def test_the_picture_follows_the_window(visit):
    user = visit({**DESKTOP, "device_scale_factor": 1.5}).demo("demo=pyramid")
    assert user.page.evaluate("[gimbal.width, gimbal.height]") == [1200, 675]
    user.page.set_viewport_size({"width": 400, "height": 300})
    assert user.frames(3).page.evaluate("[gimbal.width, gimbal.height]") == [600, 450]
    assert user.console == []


def test_a_screenshot_is_downloaded(visit):
    user = visit().demo("demo=pyramid")
    with user.page.expect_download() as download:
        user.page.mouse.click(742, 20)
    assert Image.open(download.value.path()).size == (800, 450)


def test_fingers_drag_turn_pinch_and_open_the_card(visit):
    user = visit(PHONE).demo("demo=pyramid")
    user.press("p", "r")
    start = user.picture()

    user.touch([(150, 240)], [(230, 120)])
    user.press("p")
    assert difference(start, user.frames(25).picture(), (460, 240)) > 15, "no body followed the finger"
    user.touch()
    user.press("p", "r")
    assert difference(start, user.picture()) < 1

    for gesture in ([[(40, 450)], [(160, 450)]], [[(130, 440), (170, 440)], [(100, 440), (200, 440)]]):
        user.touch(*gesture)
        user.touch()
        assert difference(start, user.picture()) > 3, "the camera stayed"
        user.press("f")
        assert difference(start, user.picture()) < 1

    user.touch([(275, 20)])
    user.touch()
    assert difference(start, user.picture(), (300, 950)) > 30, "the card did not open"
    assert user.console == []


def test_the_example_is_a_page(visit):
    user = visit().open("example/site/index.html?set.levels=5").frames(3)
    assert user.page.title() == "tower - Gimbal"
    assert max(ImageStat.Stat(user.picture()).stddev) > 10
    assert user.console == []


def test_the_whole_site_is_small():
    files = [file for file in (WEB / "site").rglob("*") if file.is_file()]
    assert sum(len(gzip.compress(file.read_bytes())) for file in files) <= 5_000_000
