"""Time and memory. Each table is made once, and each side fits it once."""

import os
import statistics
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from importlib import util

import numpy as np

from bench.library import Context
from bench.measure import Timing, resident_peak
from bench.plan import Plan
from bench.report import Figure, Row
from bench.trees.learners import (
    Array,
    Data,
    Fit,
    ObjectiveFunction,
    Params,
    ProgressFunction,
    fit_lightgbm,
    fit_lineal,
    fit_xgboost,
    loss_of,
)
from bench.workloads import tables

WARM_ROWS = 70_000  # enough to take the kernels of a large table
BEST_FIRST = {"grow_policy": "lossguide", "max_leaves": 255, "max_depth": 0, "n_estimators": 50}


@dataclass
class Result:
    prepare: float | None = None
    per_round: float | None = None
    predict: float | None = None
    loss: float | None = None


RECORDED_PEER = "XGBoost 3.4.1, recorded on an H100"
RECORDED = {
    "tall": Result(0.30, 14.5e-3, 150e-3, 0.3062),
    "wide": Result(0.97, 28.8e-3, 10e-3, 0.4752),
    "multi": Result(0.03, 27.3e-3, 35e-3, 1.2334),
    "holes": Result(0.45, 9.5e-3, 23e-3, 1.0338),
    "small": Result(0.01, 1.52e-3, 4e-3, 1.1239),
    "best-first": Result(per_round=45.5e-3),
}


def cases(plan: Plan, names: list[str], share: float) -> Iterator[tuple[str, Data, Data, Params]]:
    """The training rows, test rows and parameters of each."""
    for table, (full_rows, _, classes, depth, rounds) in tables.SHAPES.items():
        wanted = [name for name in names if table == ("tall" if name == "best-first" else name)]
        if not wanted:
            continue
        rows = max(1, round(full_rows * share * plan.scale))
        train = Data(*tables.make(table, rows=rows))
        test = Data(*tables.make(table, tables.TEST_SEED, min(rows, tables.TEST_ROWS)))
        objective = {1: "reg:squarederror", 2: "binary:logistic"}.get(classes, "multi:softprob")
        for name in wanted:
            params: Params = {"objective": objective, "learning_rate": 0.1}
            params |= {"num_class": classes} if classes > 2 else {}
            params |= {"max_depth": depth, "n_estimators": rounds}
            params |= BEST_FIRST if name == "best-first" else {}
            params["n_estimators"] = min(params["n_estimators"], plan.rounds or rounds)
            yield name, train, test, params


def warm_up(data: Data, params: Params) -> tuple[Data, Params]:
    return Data(data.x[:WARM_ROWS], data.y[:WARM_ROWS]), {**params, "n_estimators": 2}


def time_row(name: str, ours: float | None, peer: str, theirs: float | None) -> Row:
    lineal, other = (Timing([seconds], "") if seconds else None for seconds in (ours, theirs))
    return Row(name, {}, peer if theirs else "", lineal, other)


def geometric_mean(rows: list[Row]) -> Iterator[Figure]:
    if ratios := [row.ratio for row in rows if row.ratio]:
        yield Figure(
            f"per round, geometric mean of {len(ratios)} ratios", statistics.geometric_mean(ratios)
        )


# ---- The GPU ----


def xgboost_has_cuda() -> bool:
    if not util.find_spec("xgboost"):
        return False
    import xgboost

    return bool(xgboost.build_info()["USE_CUDA"])


def finish_on_gpu(fit: Fit, train: Data, test: Data, params: Params) -> Result:
    import cupy

    x = cupy.asarray(train.x)
    fit.predict(x[:WARM_ROWS])
    cupy.cuda.runtime.deviceSynchronize()
    start = time.perf_counter()
    fit.predict(x)
    cupy.cuda.runtime.deviceSynchronize()
    seconds = time.perf_counter() - start
    del x
    cupy.get_default_memory_pool().free_all_blocks()
    return Result(fit.prepare, fit.per_round, seconds, loss_of(fit, test, params))


def lineal_on_gpu(plan: Plan, train: Data, test: Data, params: Params) -> tuple[Result, int, int]:
    """Also the memory manager's peak, and the bytes that the driver has given while boosting."""
    import cupy

    with closing(Context(plan.build, {"device": plan.device})) as context:
        fit_lineal(context, *warm_up(train, params))
        context.clear_cache()
        free = [cupy.cuda.runtime.memGetInfo()[0]]
        fit = fit_lineal(context, train, params)
        peak = context.stats()["gpu"]["peak_bytes"]

        def note_free(_user: int, _progress: int) -> int:
            free.append(cupy.cuda.runtime.memGetInfo()[0])
            return 0

        # A fit of its own, so that the callback slows nothing that is timed.
        context.clear_cache()
        fit_lineal(context, train, {**params, "n_estimators": 2}, ProgressFunction(note_free))
        return finish_on_gpu(fit, train, test, params), peak, free[0] - min(free)


def xgboost_on_gpu(train: Data, test: Data, params: Params) -> Result | None:
    import xgboost

    try:
        if "use_cuda_async_pool" in xgboost.get_config():
            xgboost.set_config(use_cuda_async_pool=True)
        fit_xgboost(*warm_up(train, params), "cuda")
        return finish_on_gpu(fit_xgboost(train, params, "cuda"), train, test, params)
    except xgboost.core.XGBoostError as error:
        print(f"  note: XGBoost fails: {str(error).splitlines()[0]}")
        return None


def recorded(plan: Plan, name: str) -> Result:
    """Only the figures that hold at the plan's size."""
    result = RECORDED[name] if plan.scale == 1 else Result()
    return Result(result.prepare, result.per_round) if plan.rounds else result


def gpu(plan: Plan) -> Iterator[Row | Figure]:
    live = plan.peers and xgboost_has_cuda()
    rounds = []
    for name, train, test, params in cases(plan, plan.tables, 1):
        ours, peak, boosting = lineal_on_gpu(plan, train, test, params)
        measured = xgboost_on_gpu(train, test, params) if live else None
        peer, theirs = ("XGBoost", measured) if measured else (RECORDED_PEER, recorded(plan, name))
        rounds.append(time_row(f"{name}: per round", ours.per_round, peer, theirs.per_round))
        yield time_row(f"{name}: prepare", ours.prepare, peer, theirs.prepare)
        yield rounds[-1]
        yield time_row(f"{name}: predict", ours.predict, peer, theirs.predict)
        yield Figure(f"{name}: test loss", ours.loss, peer, theirs.loss)
        yield Figure(f"{name}: GPU MB, peak", peak / 1e6)
        yield Figure(f"{name}: GPU MB, boosting", boosting / 1e6)
    yield from geometric_mean(rounds)


def pageable_upload_seconds(floats: int) -> float:
    import cupy

    source, target, runs = np.ones(floats, np.float32), cupy.empty(floats, np.float32), []
    for _ in range(5):
        start = time.perf_counter()
        target.set(source)
        cupy.cuda.runtime.deviceSynchronize()
        runs.append(time.perf_counter() - start)
    return statistics.median(runs)


def custom_objective(plan: Plan) -> Iterator[Row | Figure]:
    _, train, _, params = next(cases(plan, ["tall"], 1))
    rounds = min(params["n_estimators"], 20)
    params |= {"objective": "reg:squarederror", "n_estimators": rounds}
    inside: list[float] = []
    uploads: list[float] = []

    def squared_error(_user: int, *pointers: Array) -> int:
        start = time.perf_counter()
        margins, gradients, hessians = (np.ctypeslib.as_array(p, train.y.shape) for p in pointers)
        np.subtract(margins, train.y, out=gradients)
        hessians.fill(1)
        uploads.append(context.stats()["gpu"]["upload"]["seconds"])
        inside.append(time.perf_counter() - start)
        return 0

    with closing(Context(plan.build, {"device": plan.device})) as context:
        fit_lineal(context, *warm_up(train, params))
        fit = fit_lineal(context, train, params, objective=ObjectiveFunction(squared_error))
    upload = (uploads[-1] - uploads[0]) / max(rounds - 1, 1)
    pageable = pageable_upload_seconds(2 * len(train.y))
    yield time_row("tall: per round", fit.per_round, "", None)
    yield time_row("tall: of that, in the objective", statistics.mean(inside), "", None)
    yield time_row("tall: of that, uploading", upload, "a pageable copy by CuPy", pageable)


# ---- The CPU ----


def cpu(plan: Plan) -> Iterator[Row | Figure]:
    rounds = []
    names = [name for name in plan.tables if name in tables.SHAPES]
    for name, train, test, params in cases(plan, names, 0.1):
        threads = len(os.sched_getaffinity(0))
        with closing(Context(plan.build, {"device": "cpu", "threads": str(threads)})) as context:
            ours = fit_lineal(context, train, params)
            loss = loss_of(ours, test, params)
        learners = {
            "XGBoost": partial(fit_xgboost, train, {**params, "nthread": threads}),
            "LightGBM": partial(fit_lightgbm, train, params, threads),
        }
        peers = {
            p: fit() for p, fit in learners.items() if plan.peers and util.find_spec(p.lower())
        }
        rows = [
            time_row(f"{name}: per round", ours.per_round, p, f.per_round) for p, f in peers.items()
        ]
        yield from rows or [time_row(f"{name}: per round", ours.per_round, "", None)]
        for peer, fit in peers.items():
            yield time_row(f"{name}: prepare", ours.prepare, peer, fit.prepare)
            yield Figure(f"{name}: test loss", loss, peer, loss_of(fit, test, params))
        rounds += sorted(rows, key=lambda row: row.ratio or 0)[:1]  # against the faster peer
    yield from geometric_mean(rounds)


# ---- Sparse rows ----


@dataclass
class SparseRows:
    """As much of SciPy's CSR matrix as Lineal's side reads."""

    shape: tuple[int, int]
    data: Array
    indices: Array
    indptr: Array


def sparse(plan: Plan) -> Iterator[Row | Figure]:
    rows, cols, per_row = max(1, round(100_000 * plan.scale)), 1_000_000, 100
    rng = np.random.default_rng(tables.TRAIN_SEED)
    # One entry in each band of columns keeps a row's indices distinct and ascending.
    band = cols // per_row
    indices = rng.integers(band, size=(rows, per_row), dtype=np.int32)
    indices += np.arange(0, cols, band, dtype=np.int32)
    values = rng.standard_normal((rows, per_row), dtype=np.float32)
    y = (values * (indices % 100 == 0)).sum(1, dtype=np.float32)
    x = SparseRows((rows, cols), values, indices, np.arange(rows + 1) * per_row)

    with closing(Context(plan.build, {"device": plan.device})) as context:
        fit = fit_lineal(context, Data(x, y), {"n_estimators": plan.rounds or 10})
        stats = context.stats()
    yield time_row(f"--device {plan.device}: prepare", fit.prepare, "", None)
    yield time_row("per round", fit.per_round, "", None)
    yield Figure("GPU MB, peak", stats["gpu"]["peak_bytes"] / 1e6)
    yield Figure("host MB, peak of the memory manager", stats["cpu"]["peak_bytes"] / 1e6)
    yield Figure("host MB, peak of this process so far", resident_peak(os.getpid()) / 1e6)
