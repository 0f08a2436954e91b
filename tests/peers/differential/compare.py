"""Finds the first difference between two outcomes of a script."""

import math
import re
from itertools import zip_longest

import numpy as np

from . import written
from .systems import Outcome

TOLERANCE = 1e-9
DOUBLE = re.compile(r"(-?\d+\.\d+(?:E-?\d+)?)")
TYPES = {"#.#": r"-?(\d+\.\d+(E-?\d+)?|Infinity)|NaN", "#": r"-?\d+", "?": "TRUE|FALSE"}


def without_values(text: str) -> str:
    for mark, pattern in TYPES.items():
        text = re.sub(pattern, mark, text)
    return text


def same_line(ours: str, theirs: str, tolerance: float) -> bool:
    """Doubles may differ by rounding. All else must match, so 2 differs from 2.0."""
    a, b = DOUBLE.split(ours), DOUBLE.split(theirs)
    return a[::2] == b[::2] and all(
        math.isclose(float(x), float(y), rel_tol=tolerance)
        for x, y in zip(a[1::2], b[1::2], strict=True)
    )


def text_difference(ours: str, theirs: str, tolerance: float | None) -> str | None:
    if tolerance is None:
        ours, theirs = without_values(ours), without_values(theirs)
    lines = zip_longest(ours.splitlines(), theirs.splitlines(), fillvalue="(no line)")
    for number, (a, b) in enumerate(lines, 1):
        if not same_line(a, b, tolerance or 0):
            return f"line {number} is {a[:200]!r}, not {b[:200]!r}"
    return None


def cell_difference(ours: np.ndarray, theirs: np.ndarray, tolerance: float) -> str | None:
    """A cell that cancels to almost nothing is judged by the typical cell's size."""
    sizes = np.abs(theirs[np.isfinite(theirs) & (theirs != 0)])
    typical = float(np.median(sizes)) if sizes.size else 0.0
    close = np.isclose(ours, theirs, rtol=tolerance, atol=tolerance * typical, equal_nan=True)
    if close.all():
        return None
    i, j = np.argwhere(~close)[0]
    return f"cell {i + 1}, {j + 1} is {ours[i, j]}, not {theirs[i, j]} ({(~close).sum()} differ)"


def file_difference(
    ours: written.Written, theirs: written.Written, tolerance: float | None
) -> str | None:
    if ours.description != theirs.description:
        return f"it is {ours.description}, not {theirs.description}"
    if not ours.has_cells:
        return text_difference(ours.text(), theirs.text(), tolerance)
    return None if tolerance is None else cell_difference(ours.cells(), theirs.cells(), tolerance)


def difference(ours: Outcome, theirs: Outcome, tolerance: float | None = TOLERANCE) -> str | None:
    """Without a tolerance it compares shapes alone: sizes, types, and the words around numbers."""
    names, wanted = written.names_in(ours.files), written.names_in(theirs.files)
    if names != wanted:
        return f"wrote {names}, not {wanted}"
    for name in names:
        files = written.Written(ours.files / name), written.Written(theirs.files / name)
        if found := file_difference(*files, tolerance):
            return f"in {name}, {found}"
    return text_difference(ours.printed, theirs.printed, tolerance)
