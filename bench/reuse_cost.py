"""What reuse costs in scripts where nothing repeats, in instructions that Valgrind counts.

A difference of a percent is lost in the noise of a clock, and a count is the same in every run.
"""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from bench.measure import RunError, time_process
from bench.plan import Plan
from bench.report import Figure
from bench.workloads import Size, script, script_flags

# Small, which is the hard case: the bookkeeping for an operator does not grow with its operands.
SIZES: list[tuple[str, Size]] = [
    ("logistic", {"rows": 1000, "steps": 20}),
    ("logistic", {"rows": 20, "cols": 4, "steps": 5000}),
    ("kmeans", {"rows": 500, "steps": 10}),
    ("minibatch", {"rows": 1024, "cols": 16, "epochs": 1}),
    ("small_steps", {"steps": 20_000}),
]


def count_instructions(plan: Plan, flags: list[str]) -> int:
    """Of the whole process, on one thread."""
    with tempfile.TemporaryDirectory() as folder:
        counts = Path(folder) / "counts"
        tool = [
            "valgrind",
            "--tool=cachegrind",
            "--cache-sim=no",
            f"--cachegrind-out-file={counts}",
        ]
        time_process(
            [*tool, str(plan.build / "lineal"), "--device", "cpu", "--threads", "1", *flags]
        )
        return int(counts.read_text().rpartition("summary:")[2].split()[0])


def rows(plan: Plan) -> Iterator[Figure]:
    if not shutil.which("valgrind"):
        print("  skipped: valgrind is not installed")
        return
    for name, size in SIZES:
        title = " ".join([name, *(f"{key}={value}" for key, value in size.items())])
        figure = Figure(title, None, "Lineal -lineage none")
        flags = script_flags(script(name), size)
        try:
            figure.lineal = count_instructions(plan, flags) / 1e6
            figure.peer = count_instructions(plan, ["-lineage", "none", *flags]) / 1e6
        except RunError as error:
            figure.failures.append(f"Lineal: {error}")
        yield figure
