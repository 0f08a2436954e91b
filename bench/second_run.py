"""ridge_search on a CSV, run again with the cache folder that its first run filled."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bench.measure import RunError, Timing, agree, repeat, time_process
from bench.plan import Plan
from bench.report import Row
from bench.workloads import script

CSV_BYTES = 500 * 10**6
COLUMNS = 500
BYTES_A_CELL = 19.7  # of a random double, written in full

WRITE_TABLE = """
X = rand(rows=$rows, cols=$cols, min=-1, max=1, seed=1);
y = X %*% rand(rows=$cols, cols=1, seed=2) + rand(rows=$rows, cols=1, min=-1, max=1, seed=3);
write(cbind(X, y), "table.csv", format="csv", header=TRUE);
"""


def change_a_digit(path: Path) -> None:
    """Changes the first decimal of the last label, and keeps the file's size and dates."""
    before = path.stat()
    with path.open("r+b") as file:
        start = file.seek(-64, os.SEEK_END)
        tail = file.read()
        at = tail.rindex(b".") + 1
        file.seek(start + at)
        file.write(b"1" if tail[at : at + 1] != b"1" else b"2")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def compare(plan: Plan, folder: Path) -> Iterator[Row]:
    program, table = str(plan.build / "lineal"), folder / "table.csv"
    count = max(round(plan.scale * CSV_BYTES / BYTES_A_CELL / (COLUMNS + 1)), COLUMNS)
    make = [program, "-s", WRITE_TABLE, "-nvargs", f"rows={count}", f"cols={COLUMNS}"]
    time_process(make, folder=folder)
    size = {"MB": round(table.stat().st_size / 10**6)}

    def run(*flags: str) -> Timing:
        command = [program, str(script("ridge_search")), "--device", "cpu", *flags]
        return time_process([*command, "-nvargs", "data=table.csv"], folder=folder)

    cached = partial(run, "--cache-dir", "cache")

    def first() -> Timing:
        shutil.rmtree(folder / "cache", ignore_errors=True)
        return cached()

    plain, filling = repeat(run, plan.repeats), repeat(first, plan.repeats)
    again = repeat(cached, plan.repeats)
    for name, peer in (("its first run", filling), ("Lineal without --cache-dir", plain)):
        row = Row("ridge_search again", size, name, again, peer)
        if not agree(again.printed, peer.printed):
            row.failures.append("the second run printed another answer")
        yield row

    change_a_digit(table)
    changed, fresh = cached(), run()
    row = Row("after an edit of one digit", size, "Lineal without --cache-dir", changed, fresh)
    if not agree(changed.printed, fresh.printed) or agree(changed.printed, again.printed):
        row.failures.append("the edit went unnoticed")
    yield row


def rows(plan: Plan) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        try:
            yield from compare(plan, Path(folder))
        except RunError as error:
            yield Row("ridge_search again", {}, failures=[f"Lineal: {error}"])
