"""Trees on rows that come in batches, and that exceed the GPU's budget or the host's."""

import ctypes
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from ctypes import POINTER, byref, c_int, c_int64, c_size_t, c_void_p
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from bench import large_files
from bench.large_matrices import GIGABYTE, pinned_upload_rate
from bench.library import Context
from bench.measure import RunError, Timing
from bench.plan import ROOT, Plan
from bench.report import Figure, Row
from bench.trees.learners import Booster, Data, Params, ProgressFunction, dataset
from bench.trees.speed import time_row, warm_up
from bench.workloads import tables

BATCHES, BATCH_ROWS, ROUNDS = 8, 5_000_000, 20
PARAMS: Params = {"objective": "binary:logistic", "learning_rate": 0.1, "max_depth": 8}
PEER, PEER_PREPARE, PEER_ROUND = "XGBoost 3.4.1, recorded on an H100", 3.2, 0.249
BatchFunction = ctypes.CFUNCTYPE(c_int, c_void_p, c_int64, POINTER(c_void_p))

# Bytes of the GPU's budget for each row: its bins, and its state with the slots and work space.
PAGE_BYTES, OTHER_BYTES = 32, 40.4
# One page in 38 lingers in work space that is not in use, whatever the budget.
RESIDENT_SHARES = {"no page resident": 0, "half the pages resident": 0.47}


@dataclass
class Run:
    prepare: float  # until the first round ends, less a round
    per_round: float
    passes: int  # over the source
    model: bytes
    stats: Any


def model_bytes(booster: Booster) -> bytes:
    context, address, size = booster.context, c_void_p(), c_size_t()
    context.call(
        "lin_booster_to_bytes",
        context.handle,
        booster.handle,
        b"ubjson",
        byref(address),
        byref(size),
    )
    try:
        return ctypes.string_at(address, size.value)
    finally:
        ctypes.CDLL(None).free(address)


def fit_batches(context: Context, batches: list[Data], params: Params) -> Run:
    times: list[float] = []
    starts: list[int] = []

    def note_round(_user: int, _progress: int) -> int:
        times.append(time.perf_counter())
        return 0

    def give(_user: int, index: int, out: Any) -> int:
        starts.append(index == 0)
        out[0] = handles[index] if index < len(handles) else None
        return 0

    rows, trainer, booster = c_void_p(), c_void_p(), Booster(context)
    fetch, progress = BatchFunction(give), ProgressFunction(note_round)
    with ExitStack() as stack:
        handles = [stack.enter_context(dataset(context, batch)) for batch in batches]
        context.call("lin_dataset_from_batches", fetch, None, 0, byref(rows))
        stack.callback(context.library.lin_dataset_free, rows)
        context.call("lin_trainer_new", context.handle, byref(trainer))
        stack.callback(context.library.lin_trainer_free, trainer)
        for key, value in params.items():
            context.call("lin_trainer_set", trainer, key.encode(), str(value).encode())
        context.library.lin_trainer_set_progress(trainer, progress, None)
        starts.clear()
        start = time.perf_counter()
        context.call("lin_trainer_fit", trainer, rows, byref(booster.handle))
    per_round = statistics.mean(later - earlier for earlier, later in pairwise(times))
    prepare = times[0] - start - per_round
    return Run(prepare, per_round, sum(starts), model_bytes(booster), context.stats())


def run(plan: Plan, batches: list[Data], settings: dict[str, str]) -> Run:
    """In a context that has loaded its kernels."""
    params = {**PARAMS, "n_estimators": max(plan.rounds or ROUNDS, 2)}
    with closing(Context(plan.build, {"device": plan.device, **settings})) as context:
        few, brief = warm_up(batches[0], params)
        fit_batches(context, [few], brief)
        context.clear_cache()
        return fit_batches(context, batches, params)


def make_batches(plan: Plan, count: int) -> list[Data]:
    rows = max(1, round(BATCH_ROWS * plan.scale))
    return [Data(*tables.make("tall", tables.TRAIN_SEED + 10 * i, rows)) for i in range(count)]


def checked(row: Row, got: Run, wanted: Run) -> Row:
    if got.model != wanted.model:
        row.failures.append("the model differs from the one made with room")
    return row


def past_gpu(plan: Plan) -> Iterator[Row | Figure]:
    pinned = pinned_upload_rate()
    batches = make_batches(plan, BATCHES)
    rows, full = sum(len(batch.y) for batch in batches), plan.scale == 1
    roomy = run(plan, batches, {})
    yield time_row("with room: prepare", roomy.prepare, "", None)
    yield time_row("with room: per round", roomy.per_round, "", None)
    for name, share in RESIDENT_SHARES.items():
        budget = round(rows * (OTHER_BYTES + share * PAGE_BYTES))
        paged = run(plan, batches, {"gpu-memory": str(budget)})
        yield time_row(f"{name}: prepare", paged.prepare, PEER, PEER_PREPARE if full else None)
        row = time_row(f"{name}: per round", paged.per_round, PEER, PEER_ROUND if full else None)
        yield checked(row, paged, roomy)

        streamed = paged.stats["gpu"]["stream"]
        per_round = streamed["bytes"] / max(plan.rounds or ROUNDS, 2)
        yield Figure("  passes over the source", paged.passes)
        yield Figure("  GB of the budget", budget / GIGABYTE)
        locked = paged.stats["cpu"]["lock"]["bytes"]
        yield Figure("  % of the pages on the host", 100 * locked / (rows * PAGE_BYTES))
        yield Figure("  GB streamed in a round", per_round / GIGABYTE)
        yield Figure("  times all the pages", per_round / (rows * PAGE_BYTES))
        rate = streamed["bytes"] / streamed["seconds"] if streamed["seconds"] else 0
        yield Figure("  GB/s", rate / GIGABYTE, "a pinned copy by CuPy", pinned / GIGABYTE)
    shared = run(plan, batches, {"device": "cuda:0,0"})
    row = time_row("two shards on one card: per round", shared.per_round, "one", roomy.per_round)
    yield checked(row, shared, roomy)


@contextmanager
def another_process_holding_all_but(spare_bytes: int) -> Iterator[None]:
    program = (
        "import sys; from bench.large_matrices import holding_all_but\n"
        f"with holding_all_but({spare_bytes}): print(flush=True); sys.stdin.read()"
    )
    with subprocess.Popen(
        [sys.executable, "-c", program], cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as holder:
        if not (holder.stdout and holder.stdout.readline()):
            raise RunError("no other process could take the GPU's memory")
        yield


def crowded_gpu(plan: Plan) -> Iterator[Row]:
    batches = make_batches(plan, 2)
    alone = run(plan, batches, {})
    for megabytes in (1000, 300):
        with another_process_holding_all_but(megabytes * 10**6):
            crowded = run(plan, batches, {})
        row = Row(f"{megabytes} MB free: per round", {}, "alone on the card")
        row.lineal, row.peer = Timing([crowded.per_round], ""), Timing([alone.per_round], "")
        yield checked(row, crowded, alone)


def past_memory(plan: Plan) -> Iterator[Row | Figure]:
    yield from large_files.measure(plan.build, max(1, round(200 * plan.scale)))
