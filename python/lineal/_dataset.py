"""Rows for boosted trees: their features, and what goes with them."""

import copy
import dataclasses
import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from ctypes import c_float, c_int, c_int64, c_void_p
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from lineal import _context, _feed, _sources, _tables, _targets
from lineal._call import Call
from lineal._library import Handle, Text, fallible, function
from lineal._sources import Batch, Source
from lineal._targets import Counts
from lineal._targets import Floats as Floats

Self = TypeVar("Self", bound="Dataset")

_set_missing = function("lin_dataset_set_missing", None, c_void_p, c_float)
_set_absent_missing = function("lin_dataset_set_absent_missing", None, c_void_p, c_int)
_set_name = fallible("lin_dataset_set_name", c_void_p, c_int64, Text)

_NUMERIC_TYPES = ("q", "float", "int", "i")
_FEATURE_KEYS = ("data", "base_margin", "missing", "feature_names", "feature_types")
# A table is cut into batches if it has more cells than this, and would crowd the host's budget.
_FEW_CELLS = 1 << 18
_BUDGET_BYTES_PER_CELL = 16
_MOST_BATCH_CELLS = 1 << 23


class Dataset:
    """Features, with labels, weights, base margins and query groups.

    It refers to the arrays that it is given, so each fit sees them as they are at that moment.

    Args:
        data: A NumPy array, a pandas, Polars or Arrow table, a SciPy sparse matrix, or a tensor
            on the host or a GPU. Or a source of batches: an iterable of `(X, y)`,
            `(X, y, weight)`, tables, Datasets or dicts of these arguments; a pyarrow data set or
            ParquetFile; or an object with XGBoost's `next(input_data)` and `reset()`.
        label: A number for each row, or a column of them for each target. With a source, this
            and `weight`, `base_margin` and `qid` may name columns of its batches instead.
        weight: One for each row or, in ranking, for each query.
        base_margin: Replaces the base score, with a column for each output.
        missing: A value that is read as missing, as NaN is.
        feature_names: They replace a table's own.
        feature_types: "c" for each column that holds categories as whole numbers, and "q" for
            the others. A table's text and categories need no mark.
        group: The number of consecutive rows in each query.
        qid: In place of `group`, each row's query. The rows of a query must be adjacent.
    """

    __module__ = "lineal"  # for pickles, which must outlive this file's name
    _absent_missing = False  # how a sparse matrix's absent entries are read
    _n_jobs: int | None = None  # for work on these rows, unless its parameters name a number
    _wanted: list[str] | None = None  # the columns to take from each batch, if not all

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
        targets = {"label": label, "weight": weight, "base_margin": base_margin, "qid": qid}
        self._data = data
        self._columns = {key: name for key, name in targets.items() if _sources.names_columns(name)}
        first = self._describe()
        self.missing = math.nan if missing is None else float(missing)
        self._given: dict[str, Any] = {}
        self._arrays: _targets.Arrays = {}  # converted from those
        self._relabel: Callable[[Any], Any] | None = None  # for the labels that batches bring
        self._categorical = self._table.categorical
        self._names: list[str] | None = None
        self._revision = 0  # a fit in progress watches it
        self.set_info(
            **{key: value for key, value in targets.items() if key not in self._columns},
            group=group,
            feature_names=_first_given(
                feature_names, first.get("feature_names"), self._table.names
            ),
            feature_types=_first_given(feature_types, first.get("feature_types")),
        )

    def _describe(self) -> Batch:
        """Learns the columns. A source's are those of its first batch with rows, which it gives."""
        self._source = _sources.find_source(self._data)
        self._batch_keys: frozenset[str] = frozenset()
        if self._source is None:
            self._table, self._columns = _tables.as_table(self._data), {}
            return {}
        self._source.columns = self._columns
        for number, batch in enumerate(self._source.peek(), 1):
            with _sources.blaming(number):
                table = _tables.as_table(batch["data"])
            if table.shape[0] > 0:
                self._table = dataclasses.replace(table, open=_refuse_batches, cut=None)
                self._batch_keys = frozenset(batch)
                return batch
        raise ValueError("the source of batches has no rows")

    def __repr__(self) -> str:
        rows = "batches" if self._source else f"{self.num_row()} rows"
        return f"<{type(self).__name__} of {rows} and {self.num_col()} features>"

    def __copy__(self: Self) -> Self:
        other = type(self).__new__(type(self))
        vars(other).update(vars(self))
        return other

    def __getstate__(self) -> dict[str, Any]:
        derived = ("_table", "_source", "_arrays")
        return {key: value for key, value in vars(self).items() if key not in derived}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._describe()
        self._refresh()

    def num_row(self) -> int:
        """For batches this may take a pass, as the getters do."""
        if self._source is None:
            return self._table.shape[0]
        if self._source.count_rows:
            return self._source.count_rows()
        return sum(_tables.as_table(batch["data"]).shape[0] for batch in self._spare_pass().read())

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
        targets = {"group": group, "qid": qid, "label": label, "weight": weight}
        for key, values in {**targets, "base_margin": base_margin}.items():
            if values is not None:
                self._keep(key, values)
        if feature_names is not None:
            self.feature_names = feature_names
        if feature_types is not None:
            self.feature_types = feature_types

    def set_label(self, label: Any) -> None:
        self._keep("label", label)

    def set_weight(self, weight: Any) -> None:
        self._keep("weight", weight)

    def set_base_margin(self, margin: Any) -> None:
        self._keep("base_margin", margin)

    def set_group(self, group: Any) -> None:
        self._keep("group", group)

    def _keep(self, key: str, values: Any) -> None:
        array = _targets.convert(key, values, self._known_rows, self._arrays.get("group"))
        if not hasattr(values, "shape"):  # a list is too slow to convert for each fit
            values = np.asarray(values) if key in ("qid", "label") else array
        rival = {"group": "qid", "qid": "group"}.get(key)
        self._given = {name: old for name, old in self._given.items() if name != rival}
        self._given[key] = values
        self._arrays = {**self._arrays, "group" if key == "qid" else key: array}
        self._revision += 1

    def _refresh(self) -> _targets.Arrays:
        """Converts them again, since the originals may have changed in place."""
        arrays: dict[str, NDArray[Any]] = {}
        for key, values in sorted(self._given.items()):  # so queries come before their weights
            array = _targets.convert(key, values, self._known_rows, arrays.get("group"))
            arrays["group" if key == "qid" else key] = array
        self._arrays = arrays
        return arrays

    def get_label(self) -> Floats:
        return self._get("label", np.float32)

    def get_weight(self) -> Floats:
        return self._get("weight", np.float32)

    def get_base_margin(self) -> Floats:
        return self._get("base_margin", np.float32)

    def get_group(self) -> Counts:
        if self._comes_in_batches("qid"):
            return _targets.sizes_of_queries(self._get("qid", np.int64))
        return self._get("group", np.int64)

    def _get(self, key: str, dtype: type) -> NDArray[Any]:
        if not self._comes_in_batches(key):
            name = "qid" if key == "group" and "qid" in self._given else key
            if name not in self._given:
                return np.empty(0, dtype)
            groups = self._arrays.get("group")
            return _targets.convert(name, self._given[name], self._known_rows, groups)
        parts = self._parts(self._spare_pass())
        return np.concatenate([arrays[key] for part, arrays in parts if part.num_row()])

    def _exact_labels(self) -> NDArray[Any]:
        """In their own type, since float32 would merge classes such as 20240101 and 20240100."""
        if "label" not in self._given:
            return self.get_label()
        return _targets.as_columns(self._given["label"], "labels")

    def _with_columns(self: Self, names: list[str] | None) -> Self:
        """Those columns in that order. Without names on both sides, they go by position."""
        if not names or not self._names or names == self._names:
            return self
        other = copy.copy(self)
        if self._source:
            other._wanted = names
            return other
        places = {name: place for place, name in enumerate(self._names)}
        order = [places[name] for name in names]
        other._data = _tables.take_columns(self._data, order)
        other._table, other._names = _tables.as_table(other._data), names
        other._categorical = frozenset(j for j, old in enumerate(order) if old in self._categorical)
        return other

    def slice(self: Self, rows: Any) -> Self:
        """A copy with the rows at those indices, or where that mask is true."""
        if self._source:
            raise ValueError("batches cannot be sliced or dealt into folds: make a source of each")
        indices = np.arange(self.num_row())[np.asarray(rows) if len(rows) else []]
        arrays = _targets.cut(self._refresh(), 0, self.num_row())
        part = copy.copy(self)
        part._data = _tables.take_rows(self._data, indices)
        part._table = _tables.as_table(part._data)
        if "label" in arrays:
            arrays["label"] = self._exact_labels()
        part._given = {key: array[indices] for key, array in arrays.items()}
        part._refresh()
        return part

    # ---- Batches ----

    @property
    def _known_rows(self) -> int | None:
        return None if self._source else self._table.shape[0]

    def _comes_in_batches(self, key: str) -> bool:
        return key in self._batch_keys and ("group" if key == "qid" else key) not in self._arrays

    def _spare_pass(self) -> Source:
        if self._source is None or self._source.single_pass:
            raise ValueError(
                "this needs a pass of its own over the batches, but an iterator gives just one. "
                + _sources.REREAD_ADVICE
            )
        return self._source

    def _stream(self, call: Call) -> Source | None:
        """The batches to read, unless the table is best taken whole."""
        (rows, cols), cut = self._table.shape, self._table.cut
        if cut is None or rows * cols <= _FEW_CELLS:
            return self._source
        room = _context.stats_of(call.context)["cpu"]["budget_bytes"] // _BUDGET_BYTES_PER_CELL
        if rows * cols <= room:
            return None
        step = max(min(room // 8, _MOST_BATCH_CELLS) // cols, 1)
        return Source(lambda: (cut(slice(row, row + step)) for row in range(0, rows, step)))

    def _as_batch(self) -> Batch:
        missing = None if math.isnan(self.missing) else self.missing
        columns = {"feature_names": self._names, "feature_types": self.feature_types}
        return {"data": self._data, "missing": missing, **columns, **self._given}

    def _parts(
        self, source: Source, to_predict: bool = False
    ) -> Iterator[tuple["Dataset", _targets.Arrays]]:
        """One pass: each batch, and all that goes with its rows."""
        whole, row = self._refresh(), 0
        queries: dict[Any, int] = {}
        for number, given in enumerate(source.read(), 1):
            batch = {key: given[key] for key in given if not to_predict or key in _FEATURE_KEYS}
            with _sources.blaming(number):
                part = self._make_part(batch)
                arrays = dict(part._arrays)
                if "qid" in batch:
                    arrays["qid"] = _targets.number_queries(batch["qid"], queries)
                if "qid" in batch or "group" in whole:
                    arrays.pop("group", None)
                arrays |= _targets.cut(whole, row, row + part.num_row())
            row += part.num_row()
            yield part, arrays
        _targets.check_rows(whole, row)

    def _make_part(self, batch: Batch) -> "Dataset":
        if self._relabel and "label" in batch:
            batch["label"] = self._relabel(batch["label"])
        if not math.isnan(self.missing):
            batch["missing"] = self.missing
        part = Dataset(**batch)
        part._absent_missing = self._absent_missing
        if part._source:
            raise ValueError("it is itself made of batches")
        if part.num_row() == 0:  # whose columns may have no types, or be absent
            return Dataset(np.empty((0, len(self._wanted) if self._wanted else self.num_col())))
        if part.num_col() != self.num_col():
            raise ValueError(
                f"its width is {part.num_col()}, but that of the first is {self.num_col()}"
            )
        if part._table.names != self._table.names:
            raise ValueError(
                f"its columns are {part._table.names!s:.200}, "
                f"but those of the first are {self._table.names!s:.200}"
            )
        if late := part._categorical - self._categorical:
            name = (self._names or range(1, self.num_col() + 1))[min(late)]
            raise ValueError(
                f"its column {name!r} is categorical, unlike that of the first. If it is only "
                "empty there, mark it with 'c' in feature_types."
            )
        part._names, part._categorical = self._names, self._categorical
        return part._with_columns(self._wanted)

    # ---- For the rest of the package ----

    @property
    def _gpu(self) -> int | None:
        return self._table.gpu

    def _open(self, call: Call, may_cut: bool = False) -> Handle:
        """A lin_dataset for one call, which later changes to this object do not disturb.

        With `may_cut`, a table that would crowd the host's memory is given in batches.
        """
        if "label" in self._given and _targets.lose_detail(self._exact_labels()):
            call.warn(
                "the labels differ by too little for their size, since trees hold them as "
                "float32; subtract an offset, such as their mean"
            )
        source = self._stream(call) if may_cut else self._source
        if source is None:
            return self._open_with(call, self._refresh())
        fixed = copy.copy(self)

        def begin() -> Iterator[Handle]:
            for number, (part, arrays) in enumerate(fixed._parts(source), 1):
                with _sources.blaming(number):
                    handle = part._open_with(call, arrays)
                yield handle

        return _feed.open_batches(call, begin, source.single_pass)

    def _open_with(self, call: Call, arrays: _targets.Arrays) -> Handle:
        handle = self._table.open(call)
        if _tables.shape_of(handle) != self._table.shape:
            raise ValueError("the features have changed their shape since their Dataset was made")
        _set_missing(handle, self.missing)
        _set_absent_missing(handle, self._absent_missing)
        for column, name in enumerate(self._names or ()):
            _set_name(handle, column, name)
        for column in self._categorical - self._table.categorical:
            _tables.set_categories(handle, column, None, 0)
        _targets.attach(arrays, handle)
        return handle


def _refuse_batches(_: Call) -> Handle:
    raise ValueError("batches cannot be taken whole")


def _first_given(*values: Any) -> Any:
    return next((value for value in values if value is not None), None)


def check_names(names: Sequence[str], features: int) -> list[str]:
    texts = [str(name) for name in names]
    if len(texts) != features:
        raise ValueError(f"there are {len(texts)} feature names for {features} features")
    if len(set(texts)) < features:
        raise ValueError(f"several features are named '{Counter(texts).most_common(1)[0][0]}'")
    return texts
