"""Times `--device auto` beside the better of `cpu` and `cuda`, whole process."""

import time
from collections.abc import Iterator

from bench.measure import OverLimitError, RunError, Timing, agree, time_process
from bench.plan import Plan
from bench.report import Row, duration
from bench.workloads import FULL, script, script_flags

SHARES_OF_FULL_SIZE = (0.01, 0.1, 1)
# Short runs are noisy and cheap, so a case takes more rounds while it has time for them.
CASE_SECONDS = 5
MOST_ROUNDS = 15


class Race:
    """Rounds in which each device runs once. One that is far behind drops out."""

    def __init__(self, plan: Plan, row: Row) -> None:
        self.command = [str(plan.build / "lineal"), *script_flags(script(row.name), row.size)]
        self.timings: dict[str, Timing] = {}
        self.out: dict[str, str] = {}  # with what is known of its time

    def run(self, device: str, limit: float | None = None) -> None:
        timing = time_process([*self.command, "--device", device], limit=limit)
        if device in self.timings:
            self.timings[device].runs += timing.runs
        else:
            self.timings[device] = timing

    def run_round(self) -> None:
        self.run("auto")
        limit = 2 * self.timings["auto"].seconds + 0.5
        for device in ("cuda", "cpu"):
            if device in self.out:
                continue
            try:
                self.run(device, None if self.out or device in self.timings else limit)
            except OverLimitError:
                self.out[device] = f"over {limit:.2f} s"
        if not self.out:
            best, other = self.ranking()
            if min(self.timings[other].runs) > 2 * self.timings[best].seconds:
                self.out[other] = duration(self.timings[other])

    def ranking(self) -> list[str]:
        def seconds(device: str) -> float:
            return float("inf") if device in self.out else self.timings[device].seconds

        return sorted(("cpu", "cuda"), key=seconds)


def fill(plan: Plan, row: Row) -> None:
    race = Race(plan, row)
    deadline = time.perf_counter() + CASE_SECONDS
    rounds = 0
    while rounds < plan.repeats or (rounds < MOST_ROUNDS and time.perf_counter() < deadline):
        race.run_round()
        rounds += 1

    best, other = race.ranking()
    row.lineal, row.peer = race.timings["auto"], race.timings[best]
    row.peer_name = f"{best} ({other}: {race.out.get(other) or duration(race.timings[other])})"
    if not agree(row.lineal.printed, row.peer.printed):
        row.failures.append(f"auto printed {row.lineal.printed!r}, {best} {row.peer.printed!r}")


def compare(plan: Plan) -> Iterator[Row]:
    for name, full in plan.sizes(FULL):
        for share in SHARES_OF_FULL_SIZE:
            row = Row(name, {"rows": round(full["rows"] * share)})
            try:
                fill(plan, row)
            except RunError as error:
                row.failures.append(str(error))
            yield row
