"""Reading the viewer as a radiologist does: from the pixels on screen."""

from dataclasses import dataclass

import imagecodecs
import numpy as np
from playwright.sync_api import expect

from app.imaging.volume import Volume


def volume_of(geometry, density):
    """A series whose HU are `density(points)`, for LPS points (slices, rows, columns, 3)."""
    points = geometry.to_patient(np.moveaxis(np.indices(geometry.shape), 0, -1))
    return Volume(np.rint(density(points)).astype(np.int16), geometry)


def wait_for_case(page, case=None):
    named = f"[data-case='{case.name}']" if case else ""
    expect(page.locator(f"#reading[data-phase=reading]{named}")).to_be_visible()
    wait_until_drawn(page)


def wait_until_drawn(page):
    """Wait until every view is drawn in full."""
    page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
    page.wait_for_function("() => !document.querySelector('.pane:not([hidden])[data-waiting]')")


@dataclass
class Shot:
    """One view's pixels (rows, columns, RGB), and the place of its corner on the page."""

    pixels: np.ndarray
    corner: np.ndarray

    def where(self, grey, tolerance=4):
        """The (x, y) of every pixel of this grey. Text and lines are never grey."""
        red, green, blue = np.moveaxis(self.pixels, -1, 0)
        return np.argwhere((red == green) & (red == blue) & (abs(red - grey) <= tolerance))[:, ::-1]

    @property
    def centre(self):
        return np.array(self.pixels.shape[1::-1]) / 2

    @property
    def crosshair(self):
        inner = self.pixels[3:-3, 3:-3]
        tint = np.clip(inner[..., 2] - inner[..., 0], 0, None)
        return np.array([tint.sum(axis=0).argmax(), tint.sum(axis=1).argmax()]) + 3


def shoot(page):
    """The views on screen, in order, as (plane, shot)."""
    wait_until_drawn(page)
    pixels = imagecodecs.png_decode(page.screenshot())[..., :3].astype(np.int16)
    boxes = page.locator(".pane:not([hidden])").evaluate_all(
        "(panes) => panes.map((p) => [p.dataset.plane, p.getBoundingClientRect().toJSON()])"
    )
    shots = []
    for plane, box in boxes:
        left, top, right, bottom = (round(box[side]) for side in ("left", "top", "right", "bottom"))
        shots.append((plane, Shot(pixels[top:bottom, left:right], np.array([left, top]))))
    return shots


def submit_twice(page, phase=None):
    """Submit, and press the key again the moment that the next case, or `phase`, is ready."""
    watch = """(root, wanted) => {
      const { case: first, phase } = root.dataset;
      const watcher = new MutationObserver(() => {
        if (root.dataset.phase !== (wanted ?? phase)) return;
        if (!wanted && root.dataset.case === first) return;
        watcher.disconnect();
        const press = new KeyboardEvent("keydown", { key: "Enter", ctrlKey: true });
        setTimeout(() => {
          document.dispatchEvent(press);
          root.dataset.afterSecondPress = root.dataset.phase;
        }, 200);
      });
      watcher.observe(root, { attributes: true });
    }"""
    page.locator(".workbench").evaluate(watch, phase)
    page.keyboard.press("Control+Enter")


def drag(page, start, end, **options):
    page.mouse.move(*map(float, start))
    page.mouse.down(**options)
    page.mouse.move(*map(float, end))
    page.mouse.up(**options)
