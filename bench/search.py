"""A grid search of 18 candidates in 5 folds, by scikit-learn and by Lineal, beside XGBoost."""

import time
from collections.abc import Callable, Iterator
from importlib import import_module, util
from typing import Any

from sklearn.model_selection import GridSearchCV

import lineal
from bench.measure import Timing
from bench.plan import Plan
from bench.report import Figure, Row
from bench.workloads import tables

GRID: dict[str, list[float]] = {
    "max_depth": [4, 6, 8],
    "learning_rate": [0.05, 0.1],
    "n_estimators": [100, 200, 400],
}
FOLDS, GPU_ROWS, CPU_ROWS, WARM_ROWS = 5, 1_000_000, 20_000, 70_000
RECORDED = "XGBoost 3.4.1, recorded on an H100", Timing([211], ""), 0.7839


def timed(search: Callable[[], Any]) -> tuple[Timing, float]:
    """The time, the refit included, and the best R²."""
    start = time.perf_counter()
    best = search().best_score_
    return Timing([time.perf_counter() - start], ""), best


def xgboost_runs_on(device: str) -> bool:
    if not util.find_spec("xgboost"):
        return False
    return device == "cpu" or bool(import_module("xgboost").build_info()["USE_CUDA"])


def compare(plan: Plan, device: str, full_rows: int) -> Iterator[Row | Figure]:
    size = plan.scaled({"rows": full_rows})
    x, y = tables.make("small", rows=int(size["rows"]))
    grid = GRID | {"n_estimators": [min(n, plan.rounds or n) for n in GRID["n_estimators"]]}

    def warm(kind: Any, where: str) -> Any:
        """Each side has started its GPU, and has nothing cached."""
        kind(device=where, n_estimators=2).fit(x[:WARM_ROWS], y[:WARM_ROWS]).predict(x[:100])
        lineal.clear_cache()
        return kind(device=where)

    def by_scikit_learn(estimator: Any) -> tuple[Timing, float]:
        return timed(lambda: GridSearchCV(estimator, grid, cv=FOLDS, error_score="raise").fit(x, y))

    regressor = warm(lineal.Regressor, device)
    ours = {"lineal.search": timed(lambda: lineal.search(regressor, grid, x, y, cv=FOLDS))}
    ours["GridSearchCV"] = by_scikit_learn(warm(lineal.Regressor, device))

    theirs = "cpu" if device == "cpu" else "cuda"
    as_recorded = (theirs, len(y), grid) == ("cuda", GPU_ROWS, GRID)
    peer, timing, score = RECORDED if as_recorded else ("", None, None)
    if plan.peers and xgboost_runs_on(theirs):
        xgboost = import_module("xgboost")
        peer = f"GridSearchCV, XGBoost {xgboost.__version__}"
        timing, score = by_scikit_learn(warm(xgboost.XGBRegressor, theirs))
    for name, (our_timing, our_score) in ours.items():
        yield Row(name, size, peer, our_timing, timing)
        yield Figure(f"{name}: best R²", our_score, peer, score)


def gpu(plan: Plan) -> Iterator[Row | Figure]:
    return compare(plan, plan.device, GPU_ROWS)


def cpu(plan: Plan) -> Iterator[Row | Figure]:
    return compare(plan, "cpu", CPU_ROWS)
