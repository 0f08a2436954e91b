"""The tables that the tree benchmarks train on: seeded, in the shapes of well-known public sets."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

# name: rows, columns, classes (1 is regression), depth, rounds
SHAPES = {
    "tall": (10_000_000, 28, 2, 8, 500),  # the shape of HIGGS
    "wide": (400_000, 2000, 2, 8, 100),  # the shape of Epsilon
    "multi": (580_000, 54, 7, 8, 200),  # the shape of Covertype: 44 columns are 0/1
    "holes": (1_000_000, 500, 1, 8, 100),  # the shape of Bosch: 80 % missing
    "small": (100_000, 50, 1, 6, 1000),
}
TRAIN_SEED, TEST_SEED, TEST_ROWS = 1, 2, 100_000
CHUNK_ROWS = 50_000


def make(
    name: str, seed: int = TRAIN_SEED, rows: int | None = None
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Return float32 features and labels. Every seed draws from the same distribution."""
    full_rows, columns, classes, _, _ = SHAPES[name]
    rows = rows or full_rows
    outputs = classes if classes > 2 else 1
    truth = np.random.default_rng(0)
    terms = [(truth.integers(columns, size=2), truth.normal(size=outputs)) for _ in range(40)]
    x = np.empty((rows, columns), np.float32)
    y = np.empty(rows, np.float32)

    def fill(start: int) -> None:
        rng = np.random.default_rng([seed, start])
        part = x[start : start + CHUNK_ROWS]
        rng.standard_normal(dtype=np.float32, out=part)
        if name == "multi":
            part[:, 10:] = part[:, 10:] > 1.2
        if name == "holes":
            part[rng.random(part.shape, np.float32) < 0.8] = np.nan
        score = rng.normal(size=(len(part), outputs))
        for k, ((i, j), weight) in enumerate(terms):
            a, b = np.nan_to_num(part[:, i]), np.nan_to_num(part[:, j])
            term = a if k % 3 == 0 else np.sin(2 * a) * b if k % 3 == 1 else (a > 0.3) * b
            score += 0.5 * term[:, None] * weight
        label = (
            score[:, 0] if classes == 1 else score[:, 0] > 0 if classes == 2 else score.argmax(1)
        )
        y[start : start + CHUNK_ROWS] = label

    with ThreadPoolExecutor() as pool:
        list(pool.map(fill, range(0, rows, CHUNK_ROWS)))
    return x, y
