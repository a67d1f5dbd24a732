"""Sort the frames of one DICOM series into stacks, and find the slices that are missing.

Order comes from positions and orientation alone: file names and instance numbers can be in any
order, and vendors give the tilt tag opposite signs.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from itertools import combinations, pairwise
from statistics import median

import numpy as np

from app.imaging.dicom import Frame
from app.imaging.geometry import ALIKE_TILTS, Floats, normal_of

SAME_PLACE_MM = 0.02
# Some scanners round direction cosines and spacings to three places, and not always the same way.
SAME_PLANE = 1.5e-3

Stack = list[Frame]


def sort_into_stacks(frames: Iterable[Frame]) -> tuple[list[Stack], list[Frame]]:
    """Stacks with one frame at each place, in ascending order, and the repeats left over."""
    stacks: list[Stack] = []
    repeats: list[Frame] = []
    for alike in _by_plane(frames):
        for contrast in _grouped(alike, lambda frame: frame.contrast_key):
            for kind in _by_scan(contrast, lambda frame: frame.image_type, any):
                unique = _without_copies(kind, repeats)
                for acquisition in _by_scan(unique, lambda frame: frame.acquisition, all):
                    stacks += _layers(acquisition, repeats)
    return [piece for stack in stacks for piece in _cut_around(stack, stacks)], repeats


def _cut_around(stack: Stack, stacks: list[Stack]) -> list[Stack]:
    """Cut a stack where its slices go on for a while at another tilt or pixel spacing."""
    if len(stack) < 3 or len(stacks) == 1:
        return [stack]
    normal = normal_of(stack[0].orientation)
    along = _centres(stack) @ normal
    gaps, cuts = np.diff(along), {0, len(stack)}
    for other in stacks if gaps.max() > 1.5 * np.median(gaps) else ():
        if other is not stack and normal_of(other[0].orientation) @ normal > ALIKE_TILTS:
            at, *elsewhere = set(np.searchsorted(along, _centres(other) @ normal).tolist())
            if not elsewhere and 0 < at < len(stack) and gaps[at - 1] > 1.5 * np.median(gaps):
                cuts.add(at)
    return [stack[start:stop] for start, stop in pairwise(sorted(cuts))]


def _centres(stack: Stack) -> Floats:
    first = stack[0]
    down, across = (np.array(first.shape) - 1) * first.pixel_spacing / 2
    inwards = across * np.array(first.orientation[:3]) + down * np.array(first.orientation[3:])
    return np.array([frame.position for frame in stack]) + inwards


def _grouped(frames: Iterable[Frame], key: Callable[[Frame], Hashable]) -> list[Stack]:
    groups = defaultdict(list)
    for frame in frames:
        groups[key(frame)].append(frame)
    return list(groups.values())


def _by_plane(frames: Iterable[Frame]) -> list[Stack]:
    planes: list[tuple[Floats, Stack]] = []
    for exact in _grouped(frames, lambda f: (*f.shape, *f.pixel_spacing, *f.orientation)):
        plane = np.array([*exact[0].shape, *exact[0].pixel_spacing, *exact[0].orientation])
        near = (group for known, group in planes if np.abs(known - plane).max() < SAME_PLANE)
        if (group := next(near, None)) is None:
            planes.append((plane, exact))
        else:
            group += exact
    return [group for _, group in planes]


def heights(frames: Stack) -> Floats:
    return np.array([frame.position for frame in frames]) @ normal_of(frames[0].orientation)


def _by_place(frames: Stack) -> list[Stack]:
    """Frames that share a place, in ascending order of place. Sound frames come first in each."""
    along = heights(frames)
    order = np.argsort(along, kind="stable")
    places = np.split(order, np.flatnonzero(np.diff(along[order]) > SAME_PLACE_MM) + 1)
    return [
        sorted(
            (frames[index] for index in place),
            key=lambda f: (bool(f.fault), f.acquisition or 0, f.number or 0, f.instance[1]),
        )
        for place in places
    ]


def _without_copies(frames: Stack, repeats: Stack) -> Stack:
    """Drop a frame that has the instance UID or the pixels of another at its place."""
    kept: Stack = []
    for place in _by_place(frames):
        seen: set[Hashable] = set()
        for frame in place:
            marks: set[Hashable] = set()
            if frame.instance[0]:
                marks.add((frame.acquisition, frame.instance))
            if len(place) > 1 and frame.data:
                marks.add((frame.acquisition, frame.data))
            (repeats if marks & seen else kept).append(frame)
            seen |= marks
    return kept


def _by_scan(
    frames: Stack, key: Callable[[Frame], Hashable], enough: Callable[[list[bool]], bool]
) -> list[Stack]:
    """Split by `key` if `enough` pairs of the groups cover the same stretch.

    Groups that continue each other are one scan: a step-and-shoot scanner counts each turn as an
    acquisition, and can change the image type above the skull base.
    """
    groups = _grouped(frames, key)
    gaps = np.diff(np.sort(heights(frames)))
    if len(groups) == 1 or (gaps.min() > SAME_PLACE_MM and np.ptp(gaps) < 0.1 * gaps.min()):
        return [frames]
    spans = [(along.min(), along.max()) for along in map(heights, groups) if len(along) > 1]
    overlapping = [
        min(one[1], other[1]) - max(one[0], other[0]) > min(np.ptp(one), np.ptp(other)) / 2
        for one, other in combinations(spans, 2)
    ]
    return groups if overlapping and enough(overlapping) else [frames]


def _layers(frames: Stack, repeats: Stack) -> list[Stack]:
    """Deal frames that share places into stacks, the earliest at each place into the first."""
    places = _by_place(frames)
    layers = [
        [place[depth] for place in places if depth < len(place)]
        for depth in range(max(map(len, places)))
    ]
    # A few doubled places are slices that were scanned again, not a second scan.
    stacks = [layer for layer in layers if len(layer) > len(places) / 2]
    repeats += [frame for layer in layers[len(stacks) :] for frame in layer]
    if len(stacks[-1]) < len(places):
        for stack in stacks:
            stack[0].fault = "Two scans share this series, and one of them lacks slices."
    return stacks


def are_interleaved(stacks: list[Stack]) -> bool:
    """Whether stacks of one contrast, on different planes, take turns in one run of numbers."""
    long = [stack for stack in stacks if len(stack) > 1]
    for one, other in combinations(long, 2):
        if one[0].contrast_key == other[0].contrast_key and len(_by_plane([one[0], other[0]])) > 1:
            first, second = ({frame.number or 0 for frame in stack} for stack in (one, other))
            parallel = normal_of(one[0].orientation) @ normal_of(other[0].orientation) > ALIKE_TILTS
            mixed = min(first) < max(second) and min(second) < max(first)
            if parallel and mixed and first.isdisjoint(second):
                return True
    return False


def find_gap(stack: Stack) -> tuple[int, bool] | None:
    """The first frame after which a slice is missing, and whether the slices' numbers agree.

    Unequal gaps alone prove nothing: many protocols change their spacing above the skull base.
    """
    gaps = np.diff(heights(stack)).tolist()
    if not gaps or max(gaps) <= 1.1 * min(gaps):
        return None
    numbers = [frame.number for frame in stack if frame.number is not None]
    numbered = len(set(numbers)) == len(stack)
    unbroken = numbered and max(numbers) - min(numbers) == len(stack) - 1
    jumps = np.diff(numbers) if numbered else np.zeros(1)
    in_order = bool((jumps > 0).all() or (jumps < 0).all())
    counts = Counter(np.abs(jumps).tolist())
    usual_jump = min(counts, key=lambda jump: (-counts[jump], jump), default=1)
    suspected = None
    for index, gap in enumerate(gaps):
        sides = [side for side in (gaps[max(index - 3, 0) : index], gaps[index + 1 :][:3]) if side]
        if not sides:
            continue
        before, after = median(sides[0]), median(sides[-1])
        if unbroken or in_order:
            # An exporter may have renumbered what it kept, but a hole in an even run still shows.
            steps = gap / before
            around = [other for side in sides for other in side]
            even = len(around) > 1 and np.ptp(around) < 0.05 * before
            missing = even and steps > 1.5 and abs(steps - round(steps)) < 0.05
        else:
            missing = gap > 1.5 * max(before, after)
        skipped = abs(jumps[index]) / usual_jump if in_order else 1
        if skipped > 1 and (missing or gap > max(1.1, skipped / 2) * min(before, after)):
            return index, True
        if missing and suspected is None:
            suspected = index, False
    return suspected
