"""`search`: the library's grid and random search, for an estimator."""

import copy
import ctypes
import numbers
from collections.abc import Iterable, Sequence
from ctypes import POINTER, c_char_p, c_double, c_float, c_int, c_int64, c_size_t, c_void_p
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lineal import _params
from lineal._arrays import to_host
from lineal._booster import Booster
from lineal._call import Call, thread_count
from lineal._dataset import Dataset
from lineal._estimator import Estimator
from lineal._estimators import Classifier, Ranker
from lineal._library import Handle, Text, fallible, maker
from lineal._model import Model
from lineal._search_grid import Grid, Grids
from lineal._search_result import Candidate, SearchResult
from lineal._search_scorer import FoldScorer, Scorer, find_scorer


class _Row(ctypes.Structure):
    _fields_ = (
        ("key_count", c_size_t),
        ("keys", POINTER(c_char_p)),
        ("values", POINTER(c_char_p)),
        ("rank", c_size_t),
        ("mean", c_double),
        ("deviation", c_double),
        ("scores", POINTER(c_double)),
        ("rounds", POINTER(c_int)),
    )


class _Result(ctypes.Structure):
    _fields_ = (
        ("candidate_count", c_size_t),
        ("best", c_size_t),
        ("candidates", POINTER(POINTER(_Row))),
        ("fold_count", c_int),
        ("scoring", c_char_p),
        ("higher_is_better", c_int),
        ("rounds", c_int),
        ("outputs", c_int),
        ("out_of_fold", POINTER(c_float)),
    )


_new = maker("lin_search_new", "lin_search_free", c_void_p)
_set = fallible("lin_search_set", c_void_p, Text, Text)
_set_option = fallible("lin_search_set_option", c_void_p, Text, Text)
_set_groups = fallible("lin_search_set_groups", c_void_p, c_void_p, c_int64)
_add_fold = fallible("lin_search_add_fold", c_void_p, *[c_void_p, c_int64] * 2)
_RUN = c_void_p, c_void_p, POINTER(POINTER(_Result))
_run = fallible("lin_search_run", *_RUN, c_void_p)
_run_and_refit = maker("lin_search_run", "lin_booster_free", *_RUN)


def search(
    estimator: Estimator,
    grid: Grid | Sequence[Grid],
    X: Any,
    y: Any = None,
    *,
    cv: Any = 5,
    split: str = "auto",
    shuffle: bool = False,
    groups: Any = None,
    scoring: str | Scorer | None = None,
    n_iter: int | None = None,
    random_state: int = 0,
    refit: bool = True,
    n_jobs: int | None = None,
    sample_weight: Any = None,
    base_margin: Any = None,
    group: Any = None,
    qid: Any = None,
) -> SearchResult:
    """Cross-validate candidates, rank them, and fit the best to all rows.

    With the estimator's `early_stopping_rounds`, each fold stops on its held-out rows, and the
    refit grows the mean of the rounds that the folds kept.

    Args:
        estimator: A Regressor, Classifier or Ranker. It is not changed.
        grid: A list of values for each parameter, or several such dicts. With `n_iter`, also a
            range ("2..9", "0.01..1:log") or a SciPy distribution.
        X, y, sample_weight, base_margin, group, qid: As for the estimator's `fit`.
        cv: The number of folds, a scikit-learn splitter, or pairs of training and held-out rows.
        split: "plain", "stratified", "grouped" or "time". By default, folds are grouped if there
            are groups or queries, stratified for classes, and else plain.
        groups: An id for each row. No fold parts a group.
        scoring: "r2", "accuracy", any `eval_metric`, or a scikit-learn scorer or its name. By
            default it is what the estimator's `score` gives.
        n_iter: Try so many candidates at random, and not the whole grid.
        random_state: The seed of the shuffle and the draws.
        n_jobs: How many fits run at once. It changes no result.
    """
    _check_estimator(estimator)
    grids = Grids(grid, n_iter, random_state)
    prepared = copy.copy(estimator).set_params(**grids.unset)
    rows, params = prepared._prepare(
        X, y, weight=sample_weight, base_margin=base_margin, group=group, qid=qid
    )
    scoring = _usual_scoring(prepared) if scoring is None else scoring
    scorer = find_scorer(scoring)
    options = {
        "folds": cv if isinstance(cv, numbers.Number) else None,
        "split": split,
        "shuffle": "true" if shuffle else None,
        "seed": random_state,
        "draws": grids.draws,
        "scoring": None if scorer else scoring,
        "jobs": thread_count(n_jobs),
    }

    with Call(**_params.take_options(params, rows._n_jobs), data_gpu=rows._gpu) as call:
        handle = _new(call, borrowed=call.context)
        for setter, settings in ((_set, params), (_set_option, _params.as_dict(options))):
            for key, value in settings.items():
                setter(handle, key, _params.as_text(value))
        grids.describe(handle, estimator.get_params())
        _describe_folds(handle, cv, X, y, groups, rows)
        if scorer:
            fitted = partial(_fitted, prepared, grids)
            FoldScorer(scorer, fitted, X, y, rows).attach(handle, call)

        found, models, opened = POINTER(_Result)(), [], rows._open(call)
        if refit:
            call.run(lambda: models.append(Model(_run_and_refit(handle, opened, found))))
        else:
            call.run(partial(_run, handle, opened, found, None))

    name = scoring if isinstance(scoring, str) else getattr(scoring, "__name__", "score")
    result = _read_result(found.contents, grids, name, rows.num_row())
    if models:
        result._refit = _fitted(prepared, grids, found[0].candidates[found[0].best][0], models[0])
        _forget_stopping(result._refit, result.best_rounds_)
    return result


def _check_estimator(estimator: Any) -> None:
    if not isinstance(estimator, Estimator):
        raise TypeError(
            f"search takes a lineal.Regressor, Classifier or Ranker, not {estimator!r:.60}. "
            "GridSearchCV takes any other, and its fits share Lineal's cache."
        )
    functions = [estimator.objective, *_params.as_list(estimator.eval_metric)]
    if estimator.callbacks or any(map(callable, functions)):
        raise ValueError("a search takes no callbacks, and no function as objective or eval_metric")


def _usual_scoring(estimator: Estimator) -> str:
    if isinstance(estimator, Ranker):
        return str(_params.as_list(estimator.eval_metric or "ndcg")[-1])
    return "accuracy" if isinstance(estimator, Classifier) else "r2"


def _describe_folds(handle: Handle, cv: Any, X: Any, y: Any, groups: Any, rows: Dataset) -> None:
    if hasattr(cv, "split") and not isinstance(cv, str):
        if groups is None and len(sizes := rows.get_group()):
            groups = np.repeat(np.arange(len(sizes)), sizes)
        features = np.empty((rows.num_row(), 0)) if isinstance(X, Dataset) else X
        cv, groups = cv.split(features, rows.get_label() if y is None else to_host(y), groups), None
    if groups is not None:
        ids = np.unique(to_host(groups), return_inverse=True)[1].astype(np.int64).ravel()
        _set_groups(handle, ids.ctypes.data, len(ids))
    if isinstance(cv, numbers.Number):
        return
    if isinstance(cv, str) or not isinstance(cv, Iterable):
        raise TypeError(f"cv must be a number of folds, a splitter or pairs of rows, not {cv!r}")
    folds = 0
    for pair in cv:
        training, held_out = map(_row_numbers, pair)
        _add_fold(handle, training.ctypes.data, len(training), held_out.ctypes.data, len(held_out))
        folds += 1
    if folds == 0:
        raise ValueError("cv gives no folds")


def _row_numbers(rows: Any) -> NDArray[np.int64]:
    given = to_host(rows)
    if given.ndim != 1 or (given.size and given.dtype.kind not in "biu"):
        raise ValueError(f"a fold's rows must be whole numbers or a mask, not {rows!r:.60}")
    return np.ascontiguousarray(np.flatnonzero(given) if given.dtype == bool else given, np.int64)


def _fitted(prepared: Estimator, grids: Grids, row: Any, model: Model) -> Estimator:
    estimator = copy.copy(prepared).set_params(**grids.params_of(row))
    estimator._adopt(Booster(params=estimator._library_params())._with_model(model))
    return estimator


def _forget_stopping(estimator: Estimator, rounds: int) -> None:
    """So that its parameters are those of the refit, and a clone's `fit` gives the same model."""
    own = estimator.get_params()
    if any(own.get(name) for name in _params.PATIENCE):
        estimator.set_params(**{name: None for name in _params.PATIENCE if name in own})
        estimator.set_params(**{name: rounds for name in _params.ROUNDS if name in own})


def _read_result(found: _Result, grids: Grids, scoring: str, rows: int) -> SearchResult:
    candidates = [
        Candidate(
            row.rank,
            row.mean,
            row.deviation,
            grids.params_of(row),
            tuple(row.scores[: found.fold_count]),
            tuple(row.rounds[: found.fold_count]),
        )
        for row in (found.candidates[place].contents for place in range(found.candidate_count))
    ]
    shape = (rows, found.outputs) if found.outputs > 1 else (rows,)
    out_of_fold = np.ctypeslib.as_array(found.out_of_fold, shape).copy()
    return SearchResult(
        candidates, found.best, found.rounds, scoring, bool(found.higher_is_better), out_of_fold
    )
