"""Rows for boosted trees: their features, and what goes with them."""

import copy
import math
from collections import Counter
from collections.abc import Sequence
from ctypes import c_float, c_int, c_int64, c_void_p
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lineal import _tables
from lineal._arrays import as_numbers, to_host
from lineal._call import Call
from lineal._library import Handle, Text, fallible, function

_set_missing = function("lin_dataset_set_missing", None, c_void_p, c_float)
_set_absent_missing = function("lin_dataset_set_absent_missing", None, c_void_p, c_int)
_set_name = fallible("lin_dataset_set_name", c_void_p, c_int64, Text)
_set_labels = fallible("lin_dataset_set_labels", c_void_p, c_void_p, c_int64, c_int)
_set_weights = fallible("lin_dataset_set_weights", c_void_p, c_void_p, c_int64)
_set_base_margins = fallible("lin_dataset_set_base_margins", c_void_p, c_void_p, c_int64, c_int)
_set_groups = fallible("lin_dataset_set_groups", c_void_p, c_void_p, c_int64)

Floats = NDArray[np.float32]
_NUMERIC_TYPES = ("q", "float", "int", "i")


class Dataset:
    """Features, with labels, weights, base margins and query groups.

    Args:
        data: A NumPy array, a pandas, Polars or Arrow table, a SciPy sparse matrix, or a tensor
            on the host or a GPU. It is borrowed where its layout allows.
        label: A number for each row, or a column of them for each target.
        weight: One for each row or, in ranking, for each query.
        base_margin: Replaces the base score, with a column for each output.
        missing: A value that is read as missing, as NaN is.
        feature_names: They replace a table's own.
        feature_types: "c" for each column that holds categories as whole numbers, and "q" for
            the others. A table's text and categories need no mark.
        group: The number of consecutive rows in each query.
        qid: In place of `group`, each row's query. The rows of a query must be adjacent.
    """

    _absent_missing = False  # how a sparse matrix's absent entries are read

    def __init__(
        self,
        data: Any,
        label: Any = None,
        *,
        weight: Any = None,
        base_margin: Any = None,
        missing: float | None = None,
        feature_names: Sequence[str] | None = None,
        feature_types: Sequence[str] | None = None,
        group: Any = None,
        qid: Any = None,
    ) -> None:
        self._data = data
        self._table = _tables.as_table(data)
        self.missing = math.nan if missing is None else float(missing)
        self._arrays: dict[str, NDArray[Any]] = {}
        self._categorical = self._table.categorical
        self._names: list[str] | None = None
        self._revision = 0  # a fit in progress watches it
        self.set_info(
            label=label,
            weight=weight,
            base_margin=base_margin,
            group=group,
            qid=qid,
            feature_names=self._table.names if feature_names is None else feature_names,
            feature_types=feature_types,
        )

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.num_row()} rows and {self.num_col()} features>"

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "_table"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _table=_tables.as_table(state["_data"]))

    def num_row(self) -> int:
        return self._table.shape[0]

    def num_col(self) -> int:
        return self._table.shape[1]

    # ---- Features ----

    @property
    def feature_names(self) -> list[str] | None:
        return None if self._names is None else list(self._names)

    @feature_names.setter
    def feature_names(self, names: Sequence[str] | None) -> None:
        self._names = None if names is None else check_names(names, self.num_col())
        self._revision += 1

    @property
    def feature_types(self) -> list[str]:
        return ["c" if j in self._categorical else "q" for j in range(self.num_col())]

    @feature_types.setter
    def feature_types(self, types: Sequence[str]) -> None:
        types = [types] * self.num_col() if isinstance(types, str) else list(types)
        if len(types) != self.num_col():
            raise ValueError(f"there are {len(types)} feature types for {self.num_col()} features")
        for column, kind in enumerate(types):
            if kind != "c" and kind not in _NUMERIC_TYPES:
                raise ValueError(f"the type of feature {column} must be 'c' or 'q', not {kind!r}")
            if kind != "c" and column in self._table.categorical:
                raise ValueError(f"feature {column} holds categories, so its type must be 'c'")
        self._categorical = frozenset(j for j, kind in enumerate(types) if kind == "c")
        self._revision += 1

    # ---- What goes with the rows. A getter gives an empty array for what is absent. ----

    def set_info(
        self,
        *,
        label: Any = None,
        weight: Any = None,
        base_margin: Any = None,
        group: Any = None,
        qid: Any = None,
        feature_names: Sequence[str] | None = None,
        feature_types: Sequence[str] | None = None,
    ) -> None:
        """Set all that are given."""
        if group is not None and qid is not None:
            raise ValueError("give either group or qid, not both")
        if qid is not None:
            group = _sizes_of_queries(to_host(qid).ravel())
        if group is not None:
            self.set_group(group)
        if label is not None:
            self.set_label(label)
        if weight is not None:
            self.set_weight(weight)
        if base_margin is not None:
            self.set_base_margin(base_margin)
        if feature_names is not None:
            self.feature_names = feature_names
        if feature_types is not None:
            self.feature_types = feature_types

    def set_label(self, label: Any) -> None:
        self._keep("labels", _as_floats(label, "labels"))

    def set_weight(self, weight: Any) -> None:
        weights, groups = _as_floats(weight, "weights"), self.get_group()
        if weights.ndim != 1:
            raise ValueError(f"the weights must be one column, but their shape is {weights.shape}")
        if self.num_row() != len(weights) == len(groups) > 0:
            weights = np.repeat(weights, groups)
        self._keep("weights", weights)

    def set_base_margin(self, margin: Any) -> None:
        margins, rows = _as_floats(margin, "base margins"), self.num_row()
        if margins.ndim == 1 and len(margins) > rows > 0 and len(margins) % rows == 0:
            margins = margins.reshape(rows, -1)
        self._keep("base margins", margins)

    def set_group(self, group: Any) -> None:
        given = as_numbers(group, "group sizes").ravel()
        if not np.all((given >= 1) & (given % 1 == 0)):
            raise ValueError("the group sizes must be whole numbers from 1")
        sizes = given.astype(np.int64)
        self._keep("groups", sizes, int(sizes.sum()))

    def _keep(self, what: str, array: NDArray[Any], rows: int | None = None) -> None:
        rows = len(array) if rows is None else rows
        if rows != self.num_row():
            raise ValueError(f"the {what} have {rows} rows, but the features have {self.num_row()}")
        self._arrays = {**self._arrays, what: array}
        self._revision += 1

    def get_label(self) -> Floats:
        return self._arrays.get("labels", np.empty(0, np.float32))

    def get_weight(self) -> Floats:
        return self._arrays.get("weights", np.empty(0, np.float32))

    def get_base_margin(self) -> Floats:
        return self._arrays.get("base margins", np.empty(0, np.float32))

    def get_group(self) -> NDArray[np.int64]:
        return self._arrays.get("groups", np.empty(0, np.int64))

    def slice(self, rows: Any) -> "Dataset":
        """A copy with the rows at those indices, or where that mask is true."""
        indices = np.arange(self.num_row())[np.asarray(rows) if len(rows) else []]
        part = copy.copy(self)
        part._data = _tables.take_rows(self._data, indices)
        part._table = _tables.as_table(part._data)
        part._arrays = {
            key: array[indices] for key, array in self._arrays.items() if key != "groups"
        }
        if len(groups := self.get_group()):
            part.set_info(qid=np.repeat(np.arange(len(groups)), groups)[indices])
        return part

    # ---- For the rest of the package ----

    @property
    def _gpu(self) -> int | None:
        return self._table.gpu

    def _open(self, call: Call) -> Handle:
        """A lin_dataset for one call, which later changes to this object do not disturb."""
        handle, arrays = self._table.open(call), self._arrays
        handle.attachments.append(arrays)
        _set_missing(handle, self.missing)
        _set_absent_missing(handle, self._absent_missing)
        for column, name in enumerate(self._names or ()):
            _set_name(handle, column, name)
        for column in self._categorical - self._table.categorical:
            _tables.set_categories(handle, column, None, 0)
        for what, attach in (("labels", _set_labels), ("base margins", _set_base_margins)):
            if (array := arrays.get(what)) is not None:
                attach(handle, array.ctypes.data, len(array), math.prod(array.shape[1:]))
        for what, attach in (("weights", _set_weights), ("groups", _set_groups)):
            if (array := arrays.get(what)) is not None:
                attach(handle, array.ctypes.data, len(array))
        return handle


def check_names(names: Sequence[str], features: int) -> list[str]:
    texts = [str(name) for name in names]
    if len(texts) != features:
        raise ValueError(f"there are {len(texts)} feature names for {features} features")
    if len(set(texts)) < features:
        raise ValueError(f"several features are named '{Counter(texts).most_common(1)[0][0]}'")
    return texts


def _as_floats(values: Any, what: str) -> Floats:
    array = as_numbers(values, what)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim not in (1, 2):
        raise ValueError(f"the {what} must be one column or several, not of shape {array.shape}")
    with np.errstate(over="ignore"):  # the library names the row
        return np.require(array, np.float32, "CAE")


def _sizes_of_queries(queries: NDArray[Any]) -> NDArray[np.int64]:
    starts = np.flatnonzero(np.append(True, queries[1:] != queries[:-1])[: len(queries)])
    _, firsts = np.unique(queries[starts], return_index=True)
    if len(firsts) < len(starts):
        row = np.delete(starts, firsts)[0]
        raise ValueError(
            f"query {queries[row]} of row {row + 1} has ended before. Sort the rows by query."
        )
    return np.diff(starts, append=len(queries)).astype(np.int64)
