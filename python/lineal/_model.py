"""The C library's booster."""

import ctypes
import itertools
import math
from collections.abc import Mapping, Sequence
from ctypes import POINTER, c_char_p, c_int, c_int64, c_size_t, c_void_p
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lineal import _dlpack
from lineal._call import Call
from lineal._dataset import Dataset
from lineal._library import Handle, Text, decode, fallible, free, function, maker
from lineal._targets import Arrays

_FREE = "lin_booster_free"
from_file = maker("lin_booster_from_file", _FREE, Text)
from_bytes = maker("lin_booster_from_bytes", _FREE, c_char_p, c_size_t)
_slice = maker("lin_booster_slice", _FREE, c_void_p, c_int, c_int, c_int)
_to_bytes = fallible(
    "lin_booster_to_bytes", c_void_p, c_void_p, Text, POINTER(c_void_p), POINTER(c_size_t)
)
_save = fallible("lin_booster_save", c_void_p, c_void_p, Text, Text)
_features = function("lin_booster_features", c_int64, c_void_p)
_outputs = function("lin_booster_outputs", c_int, c_void_p)
_rounds = function("lin_booster_rounds", c_int, c_void_p)
_trees = function("lin_booster_trees", c_int64, c_void_p, c_int)
_objective = function("lin_booster_objective", c_char_p, c_void_p)
_is_categorical = function("lin_booster_is_categorical", c_int, c_void_p, c_int64)
_category = function("lin_booster_category", c_char_p, c_void_p, c_int64, c_size_t)
_feature_name = function("lin_booster_feature_name", c_char_p, c_void_p, c_int64)
_attribute = function("lin_booster_attribute", c_char_p, c_void_p, Text)
_attribute_name = function("lin_booster_attribute_name", c_char_p, c_void_p, c_size_t)
_set_feature_name = fallible("lin_booster_set_feature_name", c_void_p, c_int64, Text)
_set_attribute = fallible("lin_booster_set_attribute", c_void_p, Text, Text)
_importance = fallible("lin_booster_importance", c_void_p, Text, c_void_p, c_size_t)
_predict = fallible(
    "lin_booster_predict", *[c_void_p] * 3, Text, c_int, c_int, c_void_p, c_size_t, c_int
)

# Of rows times trees. Less takes too little time to interrupt, or to start a thread for.
_BRIEF_WORK = 1_000_000


class Model:
    """It never changes, so threads may share it: each edit makes a copy."""

    def __init__(self, handle: Handle) -> None:
        self._handle = handle
        self._as_parameter_ = handle._as_parameter_
        self.features: int = _features(handle)
        self.outputs: int = _outputs(handle)
        self.rounds: int = _rounds(handle)
        self.objective: str = _objective(handle).decode()

    @cached_property
    def feature_names(self) -> tuple[str, ...] | None:
        names = _until_none(_feature_name, self)
        return tuple(names) if len(names) == self.features else None

    def is_categorical(self, feature: int) -> bool:
        return bool(_is_categorical(self, feature))

    def categories(self, feature: int) -> list[str]:
        return _until_none(_category, self, feature)

    @cached_property
    def attributes(self) -> Mapping[str, str]:
        names = _until_none(_attribute_name, self)
        return {name: decode(_attribute(self, name)) or "" for name in names}

    def importance(self, kind: str) -> NDArray[np.float64]:
        scores = np.empty(self.features)
        _importance(self, kind, scores.ctypes.data, scores.size)
        return scores

    def slice(self, first: int, end: int, step: int = 1) -> "Model":
        return Model(_slice(self, first, end, step))

    def with_attributes(self, changes: Mapping[str, str | None]) -> "Model":
        edited = self.slice(0, self.rounds)
        for name, value in changes.items():
            _set_attribute(edited, name, value)
        return edited

    def with_feature_names(self, names: Sequence[str | None]) -> "Model":
        edited = self.slice(0, self.rounds)
        for feature, name in enumerate(names):
            _set_feature_name(edited, feature, name)
        return edited

    def to_bytes(self, form: str, verbosity: int | None) -> bytes:
        address, size = c_void_p(), c_size_t()
        with Call("cpu", None, verbosity) as call:
            _to_bytes(call, self, form, address, size)
            try:
                return bytes((ctypes.c_char * size.value).from_address(address.value or 0))
            finally:
                free(address)

    def save(self, path: Any, form: str | None, verbosity: int | None) -> None:
        with Call("cpu", None, verbosity) as call:
            _save(call, self, path, form)

    def predict(
        self, call: Call, data: Dataset, kind: str, rounds: tuple[int, int], like: Any = None
    ) -> Any:
        """A NumPy array or, if it can be made, a tensor `like` that one on the GPU."""
        if source := data._stream(call):
            parts = (pair for pair in data._parts(source, to_predict=True) if pair[0].num_row())
            return np.concatenate([self._predict(call, *part, kind, rounds) for part in parts])
        return self._predict(call, data, data._refresh(), kind, rounds, like)

    def _predict(
        self,
        call: Call,
        data: Dataset,
        targets: Arrays,
        kind: str,
        rounds: tuple[int, int],
        like: Any = None,
    ) -> Any:
        trees = _trees(self, rounds[1] or self.rounds) - _trees(self, rounds[0])
        shape = (data.num_row(), *self._row_shape(kind, max(trees, 0)))
        out = None if like is None else _dlpack.empty_like(like, shape)
        if on_gpu := out is not None and data._gpu is not None:
            address = _dlpack.borrow(out, data._gpu).address
        else:
            out = np.empty(shape, np.float32)
            address = out.ctypes.data

        rows = data._open_with(call, targets)
        rows.attachments.append(out)
        work = partial(_predict, call, self, rows, kind, *rounds, address, math.prod(shape), on_gpu)
        if data.num_row() * trees < _BRIEF_WORK and kind != "shap":
            work()
        else:
            call.run(work)
        return out

    def _row_shape(self, kind: str, trees: int) -> tuple[int, ...]:
        outputs = (self.outputs,) if self.outputs > 1 else ()
        return {"leaf": (trees,), "shap": (*outputs, self.features + 1)}.get(kind, outputs)


def _until_none(ask: Any, *arguments: Any) -> list[str]:
    texts = []
    for index in itertools.count():
        if (text := decode(ask(*arguments, index))) is None:
            break
        texts.append(text)
    return texts
