"""How soon 3D has a picture of 200 slices, and the head is straight, with no graphics card.

Times are taken in the page, from the key press. A 3D picture counts once its pixels can be read.
"""

import numpy as np
from playwright.sync_api import Page

from app.imaging.phantom import NOISE_HU, head_geometry, make_phantom
from app.imaging.volume import Volume
from benchmarks.reading_site import READ, Site, serving
from benchmarks.timing import Row, print_table

SLICES, TILT, TARGET_MS = 200, 15, 2000

PRESS = """([press, selector]) => new Promise((done) => {
  const began = performance.now();
  document.body.dispatchEvent(new KeyboardEvent("keydown", { ...press, bubbles: true }));
  new MutationObserver((_, watcher) => {
    if (!document.querySelector(selector)) return;
    watcher.disconnect();
    const gl = document.querySelector(".solid-image canvas")?.getContext("webgl2");
    gl?.readPixels(0, 0, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, new Uint8Array(4));
    done(performance.now() - began);
  }).observe(document.body, { attributes: true, childList: true, subtree: true });
})"""
PICTURE = ".solid[data-drawn]"


def tilted_head() -> Volume:
    """512 × 512. The phantom is drawn at half of that, which takes a quarter of the memory."""
    coarse = make_phantom(1, geometry=head_geometry((SLICES, 256, 256), tilt_degrees=TILT))
    pixels = coarse.volume.pixels.repeat(2, axis=1).repeat(2, axis=2)
    pixels += np.random.default_rng(0).normal(0, NOISE_HU, pixels.shape[1:]).astype(np.int16)
    return Volume(pixels, head_geometry(pixels.shape, tilt_degrees=TILT))


def time_key(page: Page, key: str, selector: str, *, shift: bool = False) -> float:
    return page.evaluate(PRESS, [{"key": key, "altKey": True, "shiftKey": shift}, selector])


def open_case(site: Site, *, whole: bool) -> Page:
    page = site.page
    page.goto(READ)
    site.wait_until_reading()
    for plane in ("coronal", "sagittal", "axial") if whole else ():
        # A reformat says that it is waiting until every slice is in.
        page.keyboard.press("Alt+v")
        page.locator(".pane:not([data-waiting]) .pane-place", has_text=plane).wait_for()
    return page


def main() -> None:
    with serving(tilted_head(), 1) as site:
        first = time_key(open_case(site, whole=True), "b", PICTURE)
        site.page.locator(".solid[data-drawn=fully]").wait_for()
        fine = time_key(site.page, "B", ".solid[data-drawn=fully]", shift=True)
        at_once = time_key(open_case(site, whole=False), "b", PICTURE)
        site.page.keyboard.press("Alt+b")
        straight = time_key(site.page, "h", "[aria-label^=Straighten][aria-pressed=true]")
    target = f"under {TARGET_MS:,} ms"
    rows = [
        Row("First picture, in a new browser", first, "ms", target=target, met=first < TARGET_MS),
        Row("The same, asked for as soon as the first slice shows", at_once, "ms"),
        Row("The fine surface of the bone", fine, "ms"),
        Row("Straightening the head", straight, "ms"),
    ]
    print_table(f"3D of {SLICES} tilted slices, in software", rows)


if __name__ == "__main__":
    main()
