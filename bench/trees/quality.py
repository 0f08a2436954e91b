"""Test loss beside XGBoost's, on public data and where fixed-point gradients are strained."""

import os
import statistics
from collections.abc import Callable, Iterator
from contextlib import closing
from importlib import util
from itertools import product
from pathlib import Path

import numpy as np

from bench.library import Context
from bench.plan import ROOT, Plan
from bench.report import Figure
from bench.trees.learners import Data, Fit, Params, fit_lineal, fit_xgboost, loss_of

Loss = Callable[[Fit, Data, Params], float]
SQUARED: Params = {"objective": "reg:squarederror"}
LOGISTIC: Params = {"objective": "binary:logistic"}
COLUMNS, TEST_ROWS = 10, 30_000
SIZES = (30_000, 100_000)  # either side of the size from which gradients may take 16 bits


def median_error(fit: Fit, test: Data, _params: Params) -> float:
    return float(np.median(np.abs(fit.predict(test.x) - test.y)))


def ndcg_shortfall(fit: Fit, test: Data, _params: Params) -> float:
    """1 - NDCG@10."""
    ends, scores = np.cumsum(test.groups)[:-1], []
    queries = zip(np.split(2**test.y - 1, ends), np.split(fit.predict(test.x), ends), strict=True)
    for gains, predicted in queries:
        discounts = 1 / np.log2(np.arange(min(10, len(gains))) + 2)
        ideal = np.sort(gains)[::-1][:10] @ discounts
        found = gains[np.argsort(-predicted, kind="stable")][:10] @ discounts
        scores.append(found / ideal if ideal else 1)
    return 1 - float(np.mean(scores))


HARD_CASES: dict[str, tuple[Params, Loss]] = {
    "regression": (SQUARED, loss_of),
    "logistic": (LOGISTIC, loss_of),
    "log-normal labels": (SQUARED, loss_of),
    "1 positive in 10,000": (LOGISTIC, loss_of),
    "one label of 1e6": (SQUARED, median_error),
    "1 % weigh 1e6": (LOGISTIC, loss_of),
    "1 % weigh 1e8": (LOGISTIC, loss_of),
    # Such weights leave the cuts to chance. With a bin for each value, only gradients differ.
    "few values, 1 % weigh 1e8": (LOGISTIC, loss_of),
}


def hard_case(name: str, rows: int, seed: int) -> tuple[Data, Data]:
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((rows + TEST_ROWS, COLUMNS), dtype=np.float32)
    y = x[:, 0] + np.sin(2 * x[:, 1]) * x[:, 2] + (x[:, 3] > 0.3) * x[:, 4]
    y += rng.standard_normal(len(y), dtype=np.float32)
    weights = None
    if HARD_CASES[name][0] is LOGISTIC:
        y = y > (np.quantile(y, 0.9999) if name == "1 positive in 10,000" else 0)
    if name == "log-normal labels":
        y = np.exp(y)
    if name == "one label of 1e6":
        y[0] = 1e6
    if "1 % weigh" in name:
        region = x[:rows, 5] > np.quantile(x[:, 5], 0.99)
        weights = np.where(region, float(name.split()[-1]), 1).astype(np.float32)
    if name.startswith("few values"):
        x[:] = np.round(x * 16) / 16
    y = y.astype(np.float32)
    return Data(x[:rows], y[:rows], weights), Data(x[rows:], y[rows:])


def read_libsvm(path: Path, columns: int) -> Data:
    """As dense rows, in which both sides read an absent entry as 0."""
    lines = [line.split() for line in path.read_text().splitlines()]
    x = np.zeros((len(lines), columns), np.float32)
    for row, (_, *entries) in enumerate(lines):
        for index, value in (entry.split(":") for entry in entries):
            x[row, int(index)] = float(value)
    queries = path.with_name(path.name + ".query")
    groups = np.loadtxt(queries, np.int64) if queries.exists() else None
    return Data(x, np.array([line[0] for line in lines], np.float32), groups=groups)


def public_data(folder: Path) -> Iterator[tuple[str, Data, Data, Params, Loss]]:
    parts = ("train", "test")
    wine = np.loadtxt(folder / "wine.csv", np.float32, delimiter=",", skiprows=1)
    train, test = (Data(part[:, :-1].copy(), part[:, -1].copy()) for part in np.split(wine, [4000]))
    yield "wine, RMSE", train, test, SQUARED, loss_of
    higgs = (np.loadtxt(folder / f"higgs.{part}.tsv", np.float32) for part in parts)
    train, test = (Data(part[:, 1:].copy(), part[:, 0].copy()) for part in higgs)
    yield "higgs, log loss", train, test, LOGISTIC, loss_of
    train, test = (read_libsvm(folder / f"mushroom.{part}.libsvm", 127) for part in parts)
    yield "mushroom, log loss", train, test, LOGISTIC, loss_of
    train, test = (read_libsvm(folder / f"rank.{part}.libsvm", 301) for part in parts)
    yield "rank, 1 - NDCG@10", train, test, {"objective": "rank:ndcg"}, ndcg_shortfall


def compare(plan: Plan) -> Iterator[Figure]:
    common = {"learning_rate": 0.1, "max_depth": 6, "n_estimators": plan.rounds or 100}
    has_peer = plan.peers and util.find_spec("xgboost")

    def figure(name: str, splits: list[tuple[Data, Data]], params: Params, loss: Loss) -> Figure:
        params = {**common, **params}
        # The model is the same on every device.
        with closing(Context(plan.build, {"device": "cpu"})) as context:
            ours = [loss(fit_lineal(context, a, params), b, params) for a, b in splits]
        theirs = [loss(fit_xgboost(a, params), b, params) for a, b in splits if has_peer]
        return Figure(
            name, statistics.mean(ours), "XGBoost", statistics.mean(theirs) if theirs else None
        )

    folder = Path(os.environ.get("LINEAL_SHARED", ROOT.parent / "shared")) / "data"
    if folder.is_dir():
        for name, train, test, params, loss in public_data(folder):
            yield figure(name, [(train, test)], params, loss)
    else:
        print(f"  public data skipped: there is no folder {folder}")
    for size, name in product(SIZES, HARD_CASES):
        rows = max(1, round(size * plan.scale))
        splits = [hard_case(name, rows, seed) for seed in range(plan.repeats)]
        yield figure(f"{name} rows={rows}", splits, *HARD_CASES[name])
