"""Cross-validation, with all folds advancing a round at a time."""

import copy
import importlib.util
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lineal import _params
from lineal._booster import Booster
from lineal._dataset import Dataset
from lineal._fit import Fit, History, Metric, Objective, Task
from lineal._training import imply_objective, run_rounds, take_counts
from lineal.callback import EarlyStopping, EvaluationMonitor, TrainingCallback

Indices = NDArray[np.int64]
Preparation = Callable[[Dataset, Dataset, dict[str, Any]], tuple[Dataset, Dataset, _params.Params]]

_DEFAULT_FOLDS = 3


class FoldBoosters:
    """What callbacks get as the model."""

    def __init__(self, boosters: list[Booster]) -> None:
        self.boosters = boosters

    def __getitem__(self, rounds: slice) -> "FoldBoosters":
        return FoldBoosters([booster[rounds] for booster in self.boosters])

    def num_boosted_rounds(self) -> int:
        return self.boosters[0].num_boosted_rounds()

    def attr(self, key: str) -> str | None:
        return self.boosters[0].attr(key)

    def set_attr(self, **attributes: Any) -> None:
        for booster in self.boosters:
            booster.set_attr(**attributes)

    def set_param(self, params: _params.Params | str, value: Any = None) -> None:
        for booster in self.boosters:
            booster.set_param(params, value)


class _Lockstep:
    def __init__(self, fits: list[Fit]) -> None:
        self.fits = fits
        self.history: History = {}

    def step(self, rounds_left: int) -> None:
        for fit in self.fits:
            fit.step(rounds_left)
        for data, metrics in self.fits[0].history.items():
            for metric in metrics:
                scores = np.array([fit.history[data][metric][-1] for fit in self.fits])
                summary = float(scores.mean()), float(scores.std())
                self.history.setdefault(data, {}).setdefault(metric, []).append(summary)

    def finish(self) -> None:
        for fit in self.fits:
            fit.finish()


def _deal_folds(rows: Dataset, nfold: int, stratified: bool, seed: int | None) -> Indices:
    """Each row's fold. A query stays whole, and a `seed` of None keeps the order."""
    groups = rows.get_group()
    count = len(groups) or rows.num_row()
    if not 2 <= nfold <= count:
        raise ValueError(f"nfold must be from 2 to {count}, not {nfold}")
    order = np.arange(count) if seed is None else np.random.RandomState(seed).permutation(count)
    folds = np.empty(count, np.int64)
    if not stratified:
        for fold, members in enumerate(np.array_split(order, nfold)):
            folds[members] = fold
    elif len(groups) or rows.get_label().shape != (count,):
        raise ValueError("stratified folds need one column of labels, and no queries")
    else:
        folds[order[np.argsort(rows.get_label()[order], kind="stable")]] = np.arange(count) % nfold
    return np.repeat(folds, groups) if len(groups) else folds


def _split_by(splitter: Any, rows: Dataset, seed: int) -> list[tuple[Indices, Indices]]:
    if not hasattr(splitter, "split"):
        return list(splitter)
    if getattr(splitter, "random_state", seed) is None:
        splitter = copy.copy(splitter)
        splitter.random_state = seed
    sizes = rows.get_group()
    queries = np.repeat(np.arange(len(sizes)), sizes) if len(sizes) else None
    return list(splitter.split(np.empty((rows.num_row(), 0)), rows.get_label(), queries))


def _has_even_classes(labels: NDArray[Any], held_out: Indices) -> bool:
    """Rounding a class's share and the fold's size moves a count by under one row each."""
    classes = np.unique(labels, return_inverse=True)[1]
    totals, held = np.bincount(classes), classes[np.asarray(held_out)]
    excess = np.bincount(held, minlength=len(totals)) - totals * len(held) / len(classes)
    return bool(np.abs(excess).max() < 2)


def _given_folds(
    folds: Any, rows: Dataset, nfold: int | None, stratified: bool, shuffle: bool, seed: int
) -> list[tuple[Indices, Indices]]:
    """The other arguments may describe them, but not contradict them."""
    if not shuffle and getattr(folds, "shuffle", False):
        raise ValueError("shuffle is False, but the splitter given as folds shuffles")
    pairs = _split_by(folds, rows, seed)
    if nfold is not None and nfold != len(pairs):
        raise ValueError(f"nfold is {nfold}, but folds gives {len(pairs)}; leave nfold out")
    # StratifiedGroupKFold is only as even as its groups allow.
    if stratified and "Stratified" not in type(folds).__name__:
        if (labels := rows.get_label()).shape != (rows.num_row(),):
            raise ValueError("stratified folds need one column of labels")
        for number, (_, held_out) in enumerate(pairs, 1):
            if not _has_even_classes(labels, held_out):
                raise ValueError(
                    f"stratified is True, but fold {number} of folds does not hold out an equal "
                    "share of each class; leave stratified out"
                )
    return pairs


def _tabulate(history: History, rounds: int | None, as_pandas: bool) -> Any:
    columns = {
        f"{data}-{metric}-{figure}": [summary[place] for summary in summaries[:rounds]]
        for data, metrics in history.items()
        for metric, summaries in metrics.items()
        for place, figure in enumerate(("mean", "std"))
    }
    if as_pandas and importlib.util.find_spec("pandas"):
        return importlib.import_module("pandas").DataFrame(columns)
    return columns


def cv(
    params: _params.Params | None,
    dtrain: Dataset,
    num_boost_round: int | None = None,
    *,
    nfold: int | None = None,
    stratified: bool = False,
    shuffle: bool = True,
    seed: int = 0,
    folds: Any = None,
    metrics: str | Sequence[str] = (),
    obj: Objective | None = None,
    custom_metric: Metric | None = None,
    maximize: bool | None = None,
    early_stopping_rounds: int | None = None,
    fpreproc: Preparation | None = None,
    as_pandas: bool = True,
    verbose_eval: bool | int = False,
    show_stdv: bool = True,
    callbacks: Sequence[TrainingCallback] | None = None,
) -> Any:
    """Cross-validate each round, with the arguments of `train`.

    The result has a row for each round, and columns such as "test-rmse-mean" and "train-rmse-std".
    It is a DataFrame where pandas is installed, and else a dict of lists. Early stopping watches
    the mean over the folds, and the rows then end at the best round.

    Args:
        nfold: By default 3, or as many as `folds` gives.
        folds: A scikit-learn splitter, which gets `seed` if it has none, or pairs of training and
            test indices. `nfold`, `stratified` and `shuffle` must not contradict it.
        metrics: They replace `params["eval_metric"]`.
        fpreproc: `fpreproc(train, test, params)` returns the three to use for that fold.
    """
    if not isinstance(dtrain, Dataset):
        raise TypeError(f"dtrain must be a lineal.Dataset, not {type(dtrain).__name__}")
    shared = _params.as_dict(params)
    rounds, patience = take_counts(shared, num_boost_round, early_stopping_rounds)
    imply_objective(shared)
    if metrics:
        _params.replace(shared, {"eval_metric": metrics})
    if folds is None:
        count = _DEFAULT_FOLDS if nfold is None else nfold
        dealt = _deal_folds(dtrain, count, stratified, seed if shuffle else None)
        folds = [(dealt != fold, dealt == fold) for fold in range(count)]
    else:
        folds = _given_folds(folds, dtrain, nfold, stratified, shuffle, seed)
    listeners = list(callbacks or ())
    if verbose_eval:
        listeners.append(EvaluationMonitor(period=int(verbose_eval), show_stdv=show_stdv))
    if patience:
        listeners.append(EarlyStopping(patience, maximize=maximize))

    with ExitStack() as stack:
        fits = []
        for inside, outside in folds:
            fold = dtrain.slice(inside), dtrain.slice(outside), dict(shared)
            train, test, own = fpreproc(*fold) if fpreproc else fold
            task = Task(train, [(train, "train"), (test, "test")], obj, custom_metric)
            fits.append(stack.enter_context(Fit(Booster(params=own), task)))
        if not fits:
            raise ValueError("there are no folds")
        steps, model = _Lockstep(fits), FoldBoosters([fit.booster for fit in fits])
        run_rounds(steps, model, rounds, listeners)
    best = model.attr("best_iteration")
    return _tabulate(steps.history, None if best is None else int(best) + 1, as_pandas)
