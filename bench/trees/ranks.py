"""`lineal train` under mpirun, against one process on the same table."""

import json
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bench.large_files import DIGITS, FEATURES, write_table
from bench.measure import Timing, repeat, time_process
from bench.plan import Plan
from bench.report import Figure, Row

ROWS = 3_000_000
ROW_BYTES = 2 + FEATURES * (len(",0.") + DIGITS)
ROUNDS = 120
RANKS = (2, 4, 8)
FEW_ROUNDS = 3
TALL_DEPTH = "max_depth=8"  # as in the benchmark on one GPU, from which the docs project
MPIRUN = ("mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none")
# All ranks are on this machine, so Open MPI need not look for networks.
SHARED_MEMORY = ("env", "OMPI_MCA_pml=ob1", "OMPI_MCA_btl=self,vader")
# Runs a rank, and leaves its peak resident bytes in a file.
WATCHED = (
    sys.executable,
    "-Sc",
    "import os, sys\n"
    "child = os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:])\n"
    "_, status, usage = os.wait4(child, 0)\n"
    "with open(f'peak.{child}', 'w') as file: file.write(str(usage.ru_maxrss * 1024))\n"
    "sys.exit(os.waitstatus_to_exitcode(status))",
)


@dataclass
class Table:
    plan: Plan
    folder: Path
    rows: int

    def train(self, ranks: int, rounds: int, *flags: str, around: tuple[str, ...] = ()) -> Timing:
        launcher = (*SHARED_MEMORY, *MPIRUN, "-n", str(ranks)) if ranks > 1 else ()
        command = [str(self.plan.build / "lineal"), "train", "table.csv", "--label", "y"]
        command += ["--device", "cpu", "--threads", "1", "-o", f"{ranks}.json"]
        return time_process(
            [*launcher, *around, *command, f"n_estimators={rounds}", *flags], folder=self.folder
        )

    def differs_from_one(self, ranks: int) -> list[str]:
        own, alone = ((self.folder / f"{count}.json").read_bytes() for count in (ranks, 1))
        return [] if own == alone else ["the model is not that of one process"]

    def peak_megabytes(self, ranks: int) -> float:
        """Of the rank that took the most."""
        self.train(
            ranks, FEW_ROUNDS, TALL_DEPTH, "--stats-json", f"few{ranks}.json", around=WATCHED
        )
        peaks = []
        for file in self.folder.glob("peak.*"):
            peaks.append(int(file.read_text()))
            file.unlink()
        return max(peaks) / 1e6

    def collectives(self, file: str) -> dict[str, float]:
        tally: dict[str, float] = json.loads((self.folder / file).read_text())["cpu"]["collective"]
        return tally


@contextmanager
def new_table(plan: Plan) -> Iterator[Table]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        rows = write_table(folder / "table.csv", round(ROWS * plan.scale) * ROW_BYTES)
        yield Table(plan, folder, rows)


def has_mpi(plan: Plan) -> bool:
    found = bool(shutil.which("mpirun")) and (plan.build / "liblineal_mpi.so").is_file()
    if not found:
        print("  skipped: there is no mpirun, or the build has no MPI plug-in")
    return found


def scaling(plan: Plan) -> Iterator[Row]:
    if not has_mpi(plan):
        return
    rounds = min(plan.rounds or ROUNDS, ROUNDS)
    with new_table(plan) as table:
        alone = repeat(partial(table.train, 1, rounds), plan.repeats)
        for ranks in (RANKS[0], RANKS[-1]):
            if ranks > len(os.sched_getaffinity(0)):
                print(f"  skipped: {ranks} ranks, for want of cores")
                continue
            timing = repeat(partial(table.train, ranks, rounds), plan.repeats)
            size = {"rows": table.rows, "rounds": rounds}
            yield Row(
                f"{ranks} ranks", size, "one process", timing, alone, table.differs_from_one(ranks)
            )


def memory(plan: Plan) -> Iterator[Figure]:
    if not has_mpi(plan):
        return
    with new_table(plan) as table:
        alone = before = table.peak_megabytes(1)
        for ranks in RANKS:
            peak = table.peak_megabytes(ranks)
            failures = table.differs_from_one(ranks)
            if peak >= before:
                failures.append("the peak does not fall with the number of ranks")
            yield Figure(f"{ranks} ranks: peak resident MB", peak, "one process", alone, failures)
            before = peak

        table.train(2, 2 * FEW_ROUNDS, TALL_DEPTH, "--stats-json", "more.json")
        few, more = table.collectives("few2.json"), table.collectives("more.json")
        each = {key: (more[key] - few[key]) / FEW_ROUNDS for key in ("bytes", "count")}
        yield Figure("MB reduced in a round", each["bytes"] / 1e6)
        yield Figure("collectives in a round", each["count"])
        yield Figure(
            "MB reduced before the first", (few["bytes"] - FEW_ROUNDS * each["bytes"]) / 1e6
        )
