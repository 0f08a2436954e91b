"""lmCG on a sparse matrix of a million rows and 100,000 columns, beside SystemDS."""

from collections.abc import Iterator
from functools import partial

from bench import systemds
from bench.measure import agree, repeat, time_process
from bench.plan import Plan
from bench.report import Row
from bench.workloads import script, script_flags


def regression(plan: Plan) -> Iterator[Row]:
    row = Row("sparse_regression", plan.scaled({"rows": 1_000_000}), "SystemDS")
    flags = script_flags(script(row.name), row.size)
    command = [str(plan.build / "lineal"), "--device", "cpu", *flags]
    row.lineal = repeat(partial(time_process, command, watch_memory=True), plan.repeats)
    if not systemds.why_missing():
        row.peer = repeat(partial(systemds.run, flags), plan.repeats)
        if not agree(row.lineal.printed, row.peer.printed):
            row.failures.append(f"it printed {row.lineal.printed!r}, not {row.peer.printed!r}")
    yield row
