"""Scripts on matrices past a budget, beside the same scripts with room."""

import json
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bench.measure import Timing, agree, time_process
from bench.plan import Plan
from bench.report import Figure, Row
from bench.workloads import FULL, script, script_flags

GIGABYTE = 10**9
GENERATED = "rand(rows=rows, cols=cols, min=-1, max=1, seed=1)"


def run(plan: Plan, *flags: str, watch_memory: bool = False) -> Timing:
    return time_process([str(plan.build / "lineal"), *flags], watch_memory=watch_memory)


def checked(row: Row) -> Row:
    if row.lineal and row.peer and not agree(row.lineal.printed, row.peer.printed):
        row.failures.append(f"it printed {row.lineal.printed!r}, not {row.peer.printed!r}")
    return row


@contextmanager
def folder_on_disk() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(dir=os.environ.get("TMPDIR") or "/var/tmp") as name:
        yield Path(name)


def logistic_text() -> str:
    """The accuracy would hide a small error in the weights, so they are printed too."""
    return script("logistic").read_text() + 'print("weights " + sum(w ^ 2));\n'


def past_memory(plan: Plan) -> Iterator[Row]:
    size = plan.scaled({"rows": 525_000, "penalties": 3})  # ten times the budget
    budget = round(200 * 2**20 * plan.scale)
    flags = ["--device", "cpu", *script_flags(script("ridge_search"), size)]
    row = Row("ridge_search", size, f"with room, not --memory {budget / 2**20:.0f}M")
    row.lineal = run(plan, "--memory", str(budget), *flags, watch_memory=True)
    row.peer = run(plan, *flags)
    yield checked(row)


def pinned_upload_rate() -> float:
    import cupy

    size, copies = 2**30, 8
    host, device = cupy.cuda.alloc_pinned_memory(size), cupy.cuda.alloc(size)
    device.copy_from_host(host.ptr, size)
    start = time.perf_counter()
    for _ in range(copies):
        device.copy_from_host(host.ptr, size)
    cupy.cuda.Device().synchronize()
    return size * copies / (time.perf_counter() - start)


def seconds_after_reading(stats: dict[str, Any]) -> float:
    """Of all that follows CUDA's start and the read: kernels, stalls and locking pages too."""
    reading = sum(row["seconds"] for row in stats["heavy_hitters"] if row["opcode"] == "read")
    return float(stats["execution_seconds"] - stats["gpu"]["start"]["seconds"] - reading)


def past_gpu(plan: Plan) -> Iterator[Row | Figure]:
    pinned = pinned_upload_rate()
    size = plan.scaled(FULL["logistic"])
    budget = round(2 * 2**30 * plan.scale)
    with folder_on_disk() as folder:
        matrix, path, figures = folder / "X.npy", folder / "logistic.dml", folder / "stats.json"
        run(plan, "-s", f'rows = {size["rows"]}; cols = 250; write({GENERATED}, "{matrix}")')
        path.write_text(logistic_text().replace(GENERATED, f'read("{matrix}")'))
        flags = ["--device", "cuda", *script_flags(path, size)]
        row = Row("logistic, from a file", size, f"with room, not --gpu-memory {budget >> 20}M")
        row.lineal = run(plan, "--gpu-memory", str(budget), "--stats-json", str(figures), *flags)
        row.peer = run(plan, *flags)
        stats = json.loads(figures.read_text())
    yield checked(row)

    streamed = stats["gpu"]["stream"]
    yield Figure("GB streamed", streamed["bytes"] / GIGABYTE)
    for name, seconds in [
        ("GB/s within the passes", streamed["seconds"]),
        ("GB/s from the read to the end", seconds_after_reading(stats)),
    ]:
        rate = streamed["bytes"] / seconds if seconds else 0
        yield Figure(name, rate / GIGABYTE, "a pinned copy by CuPy", pinned / GIGABYTE)


@contextmanager
def holding_all_but(spare_bytes: int) -> Iterator[None]:
    import cupy

    free_bytes, _ = cupy.cuda.runtime.memGetInfo()
    address = cupy.cuda.runtime.malloc(max(free_bytes - spare_bytes, 1))
    try:
        yield
    finally:
        cupy.cuda.runtime.free(address)


def crowded_gpu(plan: Plan) -> Iterator[Row]:
    jobs = {
        "logistic": (logistic_text(), {"rows": 2_000_000, "steps": 10}),
        "ridge_search": (script("ridge_search").read_text(), {"rows": 1_000_000, "penalties": 2}),
    }
    for name, (text, full) in jobs.items():
        size = plan.scaled(full)
        flags = ["-s", text, "--device", "cuda", "-nvargs", *(f"{k}={v}" for k, v in size.items())]
        alone = run(plan, *flags)
        for spare in (3, 1):
            row = Row(f"{name}, {spare} GB free", {"rows": size["rows"]}, "alone on the card")
            with holding_all_but(spare * GIGABYTE):
                row.lineal, row.peer = run(plan, *flags), alone
            yield checked(row)
