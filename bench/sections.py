"""What each section of the benchmarks compares."""

import json
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib import import_module, util

from bench import machine, reuse_cost, second_run, systemds
from bench.measure import RunError, Timing, repeat, time_process
from bench.plan import ROOT, Plan
from bench.report import Figure, Row
from bench.workloads import FULL, REDUCED, Size, script, script_flags

STARTUP_REPEATS = 30  # a run of milliseconds needs many for a steady median


def attempt(row: Row, who: str, measure: Callable[[], Timing]) -> Timing | None:
    try:
        return measure()
    except RunError as error:
        row.failures.append(f"{who}: {error}")
        return None


def time_command(plan: Plan, flags: list[str], repeats: int, watch_memory: bool = False) -> Timing:
    command = [str(plan.build / "lineal"), *flags]
    return repeat(partial(time_process, command, watch_memory=watch_memory), repeats)


def time_script(plan: Plan, row: Row, device: str, *flags: str) -> Timing:
    all_flags = ["--device", device, *flags, *script_flags(script(row.name), row.size)]
    return time_command(plan, all_flags, plan.repeats)


def run_worker(plan: Plan, row: Row, side: str, device: str, *flags: str) -> Timing:
    command = [sys.executable, "-m", "bench.worker", side, row.name, json.dumps(row.size)]
    return time_process(
        [*command, f"--build={plan.build}", "--device", device, *flags], folder=ROOT
    )


def time_warm(plan: Plan, row: Row, side: str, device: str) -> Timing:
    worker = run_worker(plan, row, side, device, "--warm-up", f"--repeats={plan.repeats}")
    return Timing(**json.loads(worker.printed))


def beside_twins(plan: Plan, table: dict[str, Size], ours: str, theirs: str) -> Iterator[Row]:
    for name, size in plan.sizes(table):
        row = Row(name, size, "PyTorch")
        row.lineal = attempt(row, "Lineal", partial(time_warm, plan, row, "lineal", ours))
        if not machine.why_no_pytorch():
            row.peer = attempt(row, "PyTorch", partial(time_warm, plan, row, "pytorch", theirs))
        yield row


def gpu_warm(plan: Plan) -> Iterator[Row]:
    return beside_twins(plan, FULL, plan.device, "cuda")


def cpu_warm(plan: Plan) -> Iterator[Row]:
    return beside_twins(plan, REDUCED, "cpu", "cpu")


def gpu_process(plan: Plan) -> Iterator[Row]:
    for name, size in plan.sizes(FULL):
        row = Row(name, size, "PyTorch")
        row.lineal = attempt(row, "Lineal", partial(time_script, plan, row, plan.device))
        if not machine.why_no_pytorch():
            once = partial(run_worker, plan, row, "pytorch", "cuda")
            row.peer = attempt(row, "PyTorch", partial(repeat, once, plan.repeats))
        yield row


def compiled_kernels(plan: Plan) -> Iterator[Row]:
    def run(row: Row, folder: str) -> Timing:
        # NVRTC has a cache of its own.
        empty = ["env", f"XDG_CACHE_HOME={folder}", "CUDA_CACHE_DISABLE=1"]
        flags = ["--device", plan.device, *script_flags(script(row.name), row.size)]
        return time_process([*empty, str(plan.build / "lineal"), *flags])

    def first_run(row: Row, parent: str) -> Timing:
        return run(row, tempfile.mkdtemp(dir=parent))

    for name, size in plan.sizes(FULL):
        row = Row(name, size, "itself, with no kernel on disk")
        with tempfile.TemporaryDirectory() as folder:
            if attempt(row, "Lineal", partial(run, row, folder)):
                row.lineal = repeat(partial(run, row, folder), plan.repeats)
                row.peer = repeat(partial(first_run, row, folder), plan.repeats)
        yield row


def time_best_systemds(plan: Plan, row: Row) -> Timing:
    """Tries each reuse mode once, repeats the fastest, and names it in the row."""
    flags = script_flags(script(row.name), row.size)
    trials: dict[tuple[str, ...], Timing] = {(): systemds.run(flags)}
    for mode in systemds.REUSE_MODES:
        try:
            trials["-lineage", mode] = systemds.run(["-lineage", mode, *flags])
        except RunError:
            print(f"  note: SystemDS fails on {row.name} under -lineage {mode}")
    best = min(trials, key=lambda extra: trials[extra].seconds)
    row.peer_name = " ".join(["SystemDS", *best])
    return repeat(partial(systemds.run, [*best, *flags]), plan.repeats, first=trials[best])


def beside_systemds(plan: Plan) -> Iterator[Row]:
    for name, size in plan.sizes(REDUCED):
        row = Row(name, size, "SystemDS")
        row.lineal = attempt(row, "Lineal", partial(time_script, plan, row, "cpu"))
        if not systemds.why_missing():
            row.peer = attempt(row, "SystemDS", partial(time_best_systemds, plan, row))
        yield row


def reuse(plan: Plan) -> Iterator[Row]:
    row = Row("ridge_search", plan.scaled({"rows": 200_000}), "Lineal -lineage none")
    row.lineal = attempt(row, "Lineal", partial(time_script, plan, row, "cpu"))
    row.peer = attempt(row, "Lineal", partial(time_script, plan, row, "cpu", "-lineage", "none"))
    yield row


def startup(plan: Plan) -> Iterator[Row]:
    flags = ["-s", "print(1)"]
    row = Row("print(1)", {}, "SystemDS")
    row.lineal = attempt(row, "Lineal", partial(time_command, plan, flags, STARTUP_REPEATS))
    if not systemds.why_missing():
        once = partial(systemds.run, flags)
        row.peer = attempt(row, "SystemDS", partial(repeat, once, plan.repeats))
    yield row


def long_loop(plan: Plan) -> Iterator[Row]:
    for steps in (100_000, 1_000_000):
        row = Row("small_steps", {"steps": steps})
        flags = ["--device", "cpu", *script_flags(script(row.name), row.size)]
        measure = partial(time_command, plan, flags, plan.repeats, watch_memory=True)
        row.lineal = attempt(row, "Lineal", measure)
        yield row


def if_importable(module: str, function: str, plan: Plan) -> Iterator[Row | Figure]:
    try:
        yield from getattr(import_module(f"bench.{module}"), function)(plan)
    except ModuleNotFoundError as error:
        print(f"  skipped: {sys.executable} has no {error.name}")
    except RunError as error:
        yield Row(function, {}, failures=[f"Lineal: {error}"])


def trees(module: str, function: str, plan: Plan) -> Iterator[Row | Figure]:
    return if_importable(f"trees.{module}", function, plan)


def why_no_boosters(*packages: str) -> str | None:
    missing = [package for package in packages if not util.find_spec(package)]
    return (
        f"{sys.executable} has no {' or '.join(missing)}; see requirements-peers.txt"
        if missing
        else None
    )


@dataclass(frozen=True)
class Section:
    title: str
    rows: Callable[[Plan], Iterator[Row | Figure]]
    why_no_peer: Callable[[], str | None] = lambda: None
    needs_gpu: bool = False


SECTIONS = {
    "gpu": Section("GPU, start-up left out", gpu_warm, machine.why_no_pytorch, needs_gpu=True),
    "gpu-process": Section(
        "GPU, whole process", gpu_process, machine.why_no_pytorch, needs_gpu=True
    ),
    "gpu-kernels": Section(
        "GPU, whole process, with compiled kernels on disk", compiled_kernels, needs_gpu=True
    ),
    "cpu": Section("CPU, start-up left out", cpu_warm, machine.why_no_pytorch),
    "systemds": Section("CPU, whole process", beside_systemds, systemds.why_missing),
    "sparse": Section(
        "CPU, lmCG on 10M non-zeros, whole process",
        partial(if_importable, "sparse", "regression"),
        systemds.why_missing,
    ),
    "reuse": Section("CPU, with reuse and without, whole process", reuse),
    "second-run": Section("CPU, a second run with --cache-dir, whole process", second_run.rows),
    "reuse-cost": Section(
        "Millions of instructions where nothing repeats, with reuse and without", reuse_cost.rows
    ),
    "startup": Section("Start-up", startup, systemds.why_missing),
    "loop": Section("CPU, peak memory of a long loop, whole process", long_loop),
    "search-gpu": Section(
        "A grid search on the GPU", partial(if_importable, "search", "gpu"), needs_gpu=True
    ),
    "search-cpu": Section(
        "A grid search on the CPU",
        partial(if_importable, "search", "cpu"),
        partial(why_no_boosters, "xgboost"),
    ),
    "placement": Section(
        "--device auto beside the better of cpu and cuda, whole process",
        partial(if_importable, "placement", "compare"),
        needs_gpu=True,
    ),
    "past-memory": Section(
        "A matrix ten times the host's budget, whole process",
        partial(if_importable, "large_matrices", "past_memory"),
    ),
    "past-gpu": Section(
        "A matrix four times the GPU's budget, whole process",
        partial(if_importable, "large_matrices", "past_gpu"),
        needs_gpu=True,
    ),
    "crowded-gpu": Section(
        "Scripts while another process holds most of the GPU, whole process",
        partial(if_importable, "large_matrices", "crowded_gpu"),
        needs_gpu=True,
    ),
    "trees-gpu": Section("Trees on the GPU", partial(trees, "speed", "gpu"), needs_gpu=True),
    "trees-objective": Section(
        "A custom objective on the GPU", partial(trees, "speed", "custom_objective"), needs_gpu=True
    ),
    "trees-cpu": Section(
        "Trees on the CPU, a tenth of the rows",
        partial(trees, "speed", "cpu"),
        partial(why_no_boosters, "xgboost", "lightgbm"),
    ),
    "trees-sparse": Section("Trees on a million sparse columns", partial(trees, "speed", "sparse")),
    "trees-past-gpu": Section(
        "Trees on batches that exceed the GPU's budget",
        partial(trees, "external", "past_gpu"),
        needs_gpu=True,
    ),
    "trees-crowded": Section(
        "Trees while another process holds most of the GPU",
        partial(trees, "external", "crowded_gpu"),
        needs_gpu=True,
    ),
    "trees-past-memory": Section(
        "Trees on a CSV ten times the host's budget, whole process",
        partial(trees, "external", "past_memory"),
    ),
    "ranks-scaling": Section(
        "Trees on single-thread MPI ranks, whole job", partial(trees, "ranks", "scaling")
    ),
    "ranks-memory": Section(
        "Each rank's peak memory, and the bytes that ranks reduce",
        partial(trees, "ranks", "memory"),
    ),
    "trees-quality": Section(
        "Test loss of trees; below 0 %, Lineal's is the lower",
        partial(trees, "quality", "compare"),
        partial(why_no_boosters, "xgboost"),
    ),
}
