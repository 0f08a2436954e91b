"""A grid search of 18 candidates in 5 folds, by scikit-learn and by Lineal, beside XGBoost.

python -m bench.search --device cuda               1,000,000 rows
python -m bench.search --device cpu --rows 20000
"""

import argparse
import time
from collections.abc import Callable, Iterator
from importlib import import_module, util
from typing import Any

from bench.measure import Timing
from bench.report import HEADER, Figure, Row
from bench.workloads import tables

GRID = {"max_depth": [4, 6, 8], "learning_rate": [0.05, 0.1], "n_estimators": [100, 200, 400]}
FOLDS, FULL_ROWS, WARM_ROWS = 5, 1_000_000, 70_000
RECORDED = "XGBoost 3.4.1, recorded on an H100", Timing([211], ""), 0.7839


def timed(search: Callable[[], Any]) -> tuple[Timing, float]:
    """The time, the refit included, and the best R²."""
    start = time.perf_counter()
    best = search().best_score_
    return Timing([time.perf_counter() - start], ""), best


def compare(device: str, rows: int, peers: bool = True) -> Iterator[Row | Figure]:
    lineal = import_module("lineal")
    grid_search = import_module("sklearn.model_selection").GridSearchCV
    x, y = tables.make("small", rows=rows)

    def warm(estimator: Any) -> Any:
        """Each side has started its GPU, and has nothing cached."""
        estimator(device=device, n_estimators=2).fit(x[:WARM_ROWS], y[:WARM_ROWS]).predict(x[:100])
        lineal.clear_cache()
        return estimator(device=device)

    def by_scikit_learn(estimator: Any) -> tuple[Timing, float]:
        return timed(lambda: grid_search(estimator, GRID, cv=FOLDS, error_score="raise").fit(x, y))

    regressor = warm(lineal.Regressor)
    ours = {"lineal.search": timed(lambda: lineal.search(regressor, GRID, x, y, cv=FOLDS))}
    ours["GridSearchCV"] = by_scikit_learn(warm(lineal.Regressor))

    peer, timing, score = RECORDED if (device, rows) == ("cuda", FULL_ROWS) else ("", None, None)
    if peers and util.find_spec("xgboost"):
        xgboost = import_module("xgboost")
        peer = f"GridSearchCV, XGBoost {xgboost.__version__}"
        timing, score = by_scikit_learn(warm(xgboost.XGBRegressor))
    for name, (our_timing, our_score) in ours.items():
        yield Row(name, {"rows": rows}, peer, our_timing, timing)
        yield Figure(f"{name}: best R²", our_score, peer, score)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cuda")
    parser.add_argument("--rows", type=int, default=FULL_ROWS)
    parser.add_argument("--no-peers", action="store_true")
    arguments = parser.parse_args()
    print(HEADER)
    for line in compare(arguments.device, arguments.rows, not arguments.no_peers):
        print(line.as_text(), flush=True)


if __name__ == "__main__":
    main()
