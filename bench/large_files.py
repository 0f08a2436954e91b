"""Peak resident memory on a CSV ten times the budget, against a run with no budget.

Usage: python -m bench.large_files [--build DIR] [--megabytes 200] [--scratch DIR]
"""

import argparse
import filecmp
import sys
import tempfile
from pathlib import Path

import numpy as np

from bench.measure import Timing, time_process
from bench.report import HEADER, Figure, Row

FEATURES = 28
DIGITS = 6
BLOCK_ROWS = 100_000
TIMES_THE_BUDGET = 10
ALLOWANCE_BYTES = 100 * 10**6


def write_table(path: Path, least_bytes: int) -> int:
    """Writes rows of a 0 or 1 and uniform features, and gives their number."""
    random = np.random.default_rng(1)
    rows = 0
    with path.open("wb") as file:
        file.write(",".join(["y", *(f"x{j}" for j in range(FEATURES))]).encode() + b"\n")
        while file.tell() < least_bytes:
            digits = random.integers(10, size=(BLOCK_ROWS, FEATURES, DIGITS), dtype=np.uint8)
            leading = digits[:, :, 0].astype(np.int32)
            score = leading[:, 0] * leading[:, 1] + 3 * leading[:, 2] - 2 * leading[:, 3]
            labels = score + random.normal(0, 10, BLOCK_ROWS) > 25
            fields = np.empty((BLOCK_ROWS, FEATURES, len(",0.") + DIGITS), np.uint8)
            fields[:, :, :-DIGITS] = list(b",0.")
            fields[:, :, -DIGITS:] = digits + ord("0")
            starts = labels.astype(np.uint8) + ord("0")
            ends = np.full(BLOCK_ROWS, ord("\n"), np.uint8)
            file.write(np.column_stack([starts, fields.reshape(BLOCK_ROWS, -1), ends]).tobytes())
            rows += BLOCK_ROWS
    return rows


def compare(command: list[str], folder: Path, megabytes: int, rows: int) -> list[Row | Figure]:
    """Runs a command with and without the budget. Its output is named after its subcommand."""
    name = command[1]

    def run(output: str, *flags: str) -> Timing:
        return time_process([*command, "-o", output, *flags], folder=folder, watch_memory=True)

    lean, ample = run(name, "--memory", f"{megabytes}M"), run("ample")
    row = Row(name, {"rows": rows}, "Lineal without --memory", lean, ample)
    if not filecmp.cmp(folder / name, folder / "ample", shallow=False):
        row.failures.append("the budget changed the output")
    peaks = [(timing.peak_bytes or 0) / 10**6 for timing in (lean, ample)]
    figure = Figure(f"{name}: peak resident MB", peaks[0], row.peer_name, peaks[1])
    if (lean.peak_bytes or 0) >= megabytes * 10**6 + ALLOWANCE_BYTES:
        figure.failures.append("the peak is over the budget and its allowance")
    return [row, figure]


def measure(build: Path, megabytes: int, scratch: Path | None = None) -> list[Row | Figure]:
    program = str(build.resolve() / "lineal")
    with tempfile.TemporaryDirectory(dir=scratch) as name:
        folder = Path(name)
        rows = write_table(folder / "table.csv", TIMES_THE_BUDGET * megabytes << 20)
        train = [program, "train", "table.csv", "--label", "y", "n_estimators=5", "--device", "cpu"]
        predict = [program, "predict", "train", "table.csv", "--device", "cpu"]
        return compare(train, folder, megabytes, rows) + compare(predict, folder, megabytes, rows)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build/release"))
    parser.add_argument("--megabytes", type=int, default=200, help="the budget")
    parser.add_argument("--scratch", type=Path, help="a folder with room for the table")
    arguments = parser.parse_args()
    results = measure(arguments.build, arguments.megabytes, arguments.scratch)
    print(HEADER, *(result.as_text() for result in results), sep="\n")
    return int(any(result.failures for result in results))


if __name__ == "__main__":
    sys.exit(main())
