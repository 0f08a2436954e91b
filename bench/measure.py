"""Times whole processes."""

import math
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

# Noise is a small part of a run this long, so it is not repeated.
LONG_RUN_SECONDS = 30


class RunError(Exception):
    """A program failed, so it has no time."""


class OverLimitError(RunError):
    """A program was stopped at its time limit."""


@dataclass
class Timing:
    runs: list[float]  # seconds
    printed: str
    peak_bytes: int | None = None

    @property
    def seconds(self) -> float:
        return statistics.median(self.runs)


def repeat(run: Callable[[], Timing], repeats: int, first: Timing | None = None) -> Timing:
    timing = first or run()
    while len(timing.runs) < repeats and timing.seconds < LONG_RUN_SECONDS:
        timing.runs += run().runs
    return timing


def agree(first: str, second: str) -> bool:
    """Whether two programs printed the same, but for the rounding of numbers."""

    def same(a: str, b: str) -> bool:
        try:
            return a == b or math.isclose(float(a), float(b), rel_tol=1e-9)
        except ValueError:
            return False

    words, others = first.split(), second.split()
    return len(words) == len(others) and all(map(same, words, others))


def resident_peak(pid: int) -> int:
    for line in Path(f"/proc/{pid}/status").read_text().splitlines():
        if line.startswith("VmHWM:"):
            return int(line.split()[1]) * 1024
    return 0  # it has just ended


def time_process(
    command: Sequence[str],
    *,
    folder: Path | None = None,
    watch_memory: bool = False,
    limit: float | None = None,
) -> Timing:
    """One run, from exec to exit."""
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
        peak = 0
        start = time.perf_counter()
        with subprocess.Popen(command, cwd=folder, stdout=out, stderr=errors) as process:
            # Waiting with a timeout would poll, and blur the time.
            alarm = threading.Timer(limit or 0, process.kill)
            if limit:
                alarm.start()
            # A child's ru_maxrss starts from its parent's, which would hide a small program.
            while watch_memory and process.poll() is None:
                peak = max(peak, resident_peak(process.pid))
                time.sleep(0.005)
        seconds = time.perf_counter() - start
        alarm.cancel()
        if limit and seconds >= limit:
            raise OverLimitError(f"it ran for over {limit:.2f} s")

        out.seek(0)
        errors.seek(0)
        if process.returncode != 0:
            raise RunError(f"exit status {process.returncode}: {errors.read()[-2000:].strip()}")
        return Timing([seconds], out.read(), peak or None)
