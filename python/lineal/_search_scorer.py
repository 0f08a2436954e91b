"""scikit-learn's scorers, called by the library with each fold's model."""

import ctypes
import inspect
from collections.abc import Callable
from ctypes import POINTER, c_char_p, c_double, c_int, c_int32, c_int64, c_size_t, c_void_p
from functools import partial
from importlib import import_module, util
from typing import Any

import numpy as np

from lineal._arrays import to_host
from lineal._call import Call
from lineal._dataset import Dataset
from lineal._library import Handle, function
from lineal._model import Model
from lineal._tables import take_rows

Scorer = Callable[..., float]


class _FoldFit(ctypes.Structure):
    _fields_ = (
        ("key_count", c_size_t),
        ("keys", POINTER(c_char_p)),
        ("values", POINTER(c_char_p)),
        ("fold", c_int),
        ("held_out", POINTER(c_int32)),
        ("held_out_count", c_int64),
    )


_ScorerFunction = ctypes.CFUNCTYPE(c_int, c_void_p, POINTER(_FoldFit), c_void_p, POINTER(c_double))
_set_scorer = function("lin_search_set_scorer", None, c_void_p, _ScorerFunction, c_void_p)
_free_booster = function("lin_booster_free", None, c_void_p)


def find_scorer(scoring: str | Scorer) -> Scorer | None:
    """None for a name that is left to the library, which has r2 and accuracy too."""
    if callable(scoring):
        return scoring
    if not isinstance(scoring, str):
        raise TypeError(f"scoring must be one name or one function, not {scoring!r}")
    if scoring in ("r2", "accuracy") or not util.find_spec("sklearn"):
        return None
    metrics = import_module("sklearn.metrics")
    return metrics.get_scorer(scoring) if scoring in metrics.get_scorer_names() else None


class FoldScorer:
    """`fitted(fit, model)` makes the estimator that the scorer judges."""

    def __init__(
        self, scorer: Scorer, fitted: Callable[[Any, Model], Any], X: Any, y: Any, rows: Dataset
    ) -> None:
        self._scorer, self._fitted = scorer, fitted
        self._features = rows if len(rows.get_base_margin()) else X
        self._labels = X._exact_labels() if y is None else to_host(y)
        weighs = "sample_weight" in inspect.signature(scorer).parameters
        self._weights = rows.get_weight() if weighs else np.empty(0)

    def attach(self, search: Handle, call: Call) -> None:
        def relay(_: int, fit: Any, booster: int, score: Any) -> bool:
            model = Model(Handle(c_void_p(booster), _free_booster))
            return not call.relay(partial(self._score, fit.contents, model, score))

        search.attachments.append(_ScorerFunction(relay))
        _set_scorer(search, search.attachments[-1], None)

    def _score(self, fit: _FoldFit, model: Model, out: Any) -> None:
        rows = np.ctypeslib.as_array(fit.held_out, (fit.held_out_count,)).astype(np.int64)
        whole = self._features
        features = whole.slice(rows) if isinstance(whole, Dataset) else take_rows(whole, rows)
        weighting = {"sample_weight": self._weights[rows]} if len(self._weights) else {}
        score = self._scorer(self._fitted(fit, model), features, self._labels[rows], **weighting)
        out[0] = float(score)
