"""Frames per second of the review screen while zooming on 2,000 boxes. Needs Chromium.

python benchmarks/reviewing.py
"""

import shutil
import tempfile

from breadth import card_with
from playwright.sync_api import expect, sync_playwright
from serving import served, upload

from trapcount.core.photos import as_jpeg

QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]
SCREENS = {"Phone": (390, 780, 2), "Desktop": (1440, 900, 1)}
ZOOMING = """async () => {
  const canvas = document.querySelector("canvas"), started = performance.now(), frames = 240;
  for (let frame = 0; frame < frames; frame++) {
    const deltaY = frame % 40 < 20 ? -10 : 10;
    canvas.dispatchEvent(new WheelEvent("wheel", { deltaY, clientX: 200, clientY: 400 }));
    await new Promise(requestAnimationFrame);
  }
  return 1000 * frames / (performance.now() - started);
}"""


def main() -> None:
    with tempfile.TemporaryDirectory() as store, served(store) as client, sync_playwright() as run:
        photo = upload(client, as_jpeg(card_with(2000)), "crowded", 0)[1]
        browser = run.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        for name, (width, height, density) in SCREENS.items():
            viewport = {"width": width, "height": height}
            page = browser.new_page(viewport=viewport, device_scale_factor=density)
            page.goto(str(client.base_url.join(f"/review/{photo}")))
            expect(tally := page.locator("#tally b")).to_contain_text("insects")
            print(f"{name}, {tally.inner_text()}: {page.evaluate(ZOOMING):.0f} frames a second")


if __name__ == "__main__":
    main()
