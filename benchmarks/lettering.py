"""The search for burned-in text: its share of reading a series, its misses and its false alarms.

Lines are drawn on the slices of the real head, in the margin and on the anatomy.
"""

from itertools import product
from pathlib import Path

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from app.imaging.lettering import shows_text
from benchmarks.importing import PHANTOM
from benchmarks.timing import REFERENCE_DATA, Row, print_table, time_call
from tests.app.imaging.reading import read

FONTS = Path(matplotlib.get_data_path(), "fonts", "ttf")
# None of these fonts or lines was in view while the search was designed.
FACES = ("cmss10", "cmr10", "STIXGeneralBol", "DejaVuSerif-Italic", "DejaVuSansMono")
LINES = ("NAKAMURA^KEN", "Petrov, Olga F 61Y", "ACC 20938841", "1962-11-05", "St Brigid Hospital")


def share_found(slices: np.ndarray, at: tuple[int, int], smooth: bool) -> float:
    rng, found = np.random.default_rng(1), []
    for face, line, size in product(FACES, LINES, (10, 13, 18, 28)):
        draw = ImageDraw.Draw(image := Image.new("L", slices.shape[:0:-1]))
        draw.fontmode = "L" if smooth else "1"
        place = at + rng.integers(0, 30, 2)
        draw.text(place.tolist(), line, 255, ImageFont.truetype(FONTS / f"{face}.ttf", size))
        ink, pixels = np.array(image) / 255, slices[rng.integers(len(slices))]
        drawn = pixels * (1 - ink) + rng.choice([500, 1500, 3071]) * ink
        found.append(shows_text(drawn.astype(np.int16)))
    return 100 * float(np.mean(found))


def main() -> None:
    images = REFERENCE_DATA / "images"
    volumes = read(images).volumes
    held = sum(any(map(shows_text, volume.pixels)) for volume in volumes)
    (phantom,), (head,) = read(PHANTOM).volumes, read(images / "ge_head_tilt_unequal").volumes
    whole = time_call(lambda: read(PHANTOM), repeats=3).cpu
    search = time_call(lambda: list(map(shows_text, phantom.pixels)), repeats=3).cpu
    added = 100 * search / (whole - search)
    rows = [
        Row("CPU added to reading the phantom", added, "%", None, "a tenth", added <= 10),
        Row("CPU for a slice", 1000 * search / len(phantom.pixels), "ms"),
        Row(f"Held, of {len(volumes)} real series", held, "", None, "none", not held),
    ]
    places = {"in the margin": (4, 4), "on the head": (130, 240)}
    for (where, at), smooth in product(places.items(), (False, True)):
        kind = "Smoothed" if smooth else "Plain"
        rows.append(Row(f"{kind} lines found {where}", share_found(head.pixels, at, smooth), "%"))
    print_table("Burned-in text", rows)


if __name__ == "__main__":
    main()
