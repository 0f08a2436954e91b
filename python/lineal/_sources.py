"""Rows that come a batch at a time, from any of the things that Python has for that."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from lineal._arrays import is_instance, to_host

Batch = dict[str, Any]  # the arguments of a Dataset

REREAD_ADVICE = "Give a list of batches, or an object whose __iter__ starts again each time."

_TUPLE_KEYS = ("data", "label", "weight")
_KEYS = (*_TUPLE_KEYS, "base_margin", "group", "qid", "missing", "feature_names", "feature_types")
_MARKS_OF_A_TABLE = ("shape", "__array__", "__dlpack__", "__arrow_c_stream__")
# Arrow's own defaults hold some sixty batches at once.
_READ_AHEAD = {"batch_readahead": 2, "fragment_readahead": 1}


class Source:
    single_pass = False

    def __init__(
        self, begin: Callable[[], Iterable[Any]], count_rows: Callable[[], int] | None = None
    ) -> None:
        self._begin = begin
        self.count_rows = count_rows  # where that needs no pass
        self.columns: dict[str, str | list[str]] = {}  # that hold the label, the weight and so on

    def read(self) -> Iterator[Batch]:
        return self._unpack(self._begin())

    def peek(self) -> Iterator[Batch]:
        """Like `read`, but what it gives is not used up."""
        return self.read()

    def _unpack(self, items: Iterable[Any]) -> Iterator[Batch]:
        for number, item in enumerate(items, 1):
            with blaming(number):
                batch = _take_columns(_as_batch(item), self.columns)
            yield batch


class _SinglePass(Source):
    single_pass = True

    def __init__(self, items: Iterator[Any]) -> None:
        super().__init__(self._read_once)
        self._items: Iterator[Any] | None = items
        self._peeked: list[Any] = []

    def peek(self) -> Iterator[Batch]:
        return self._unpack(self._read_and_keep())

    def _read_and_keep(self) -> Iterator[Any]:
        for item in self._items or ():
            self._peeked.append(item)
            yield item

    def _read_once(self) -> Iterator[Any]:
        yield from self._peeked
        if self._items is None:
            raise ValueError(f"the iterator of batches has been read already. {REREAD_ADVICE}")
        items, self._items, self._peeked = self._items, None, []
        yield from items


@contextmanager
def blaming(number: int) -> Iterator[None]:
    """Puts the batch's number, counted from 1, before the message of a refusal."""
    try:
        yield
    except (TypeError, ValueError) as refusal:
        kind = TypeError if isinstance(refusal, TypeError) else ValueError
        raise kind(f"batch {number}: {refusal}") from None


# ---- Telling sources from tables ----


def find_source(data: Any) -> Source | None:
    """None if `data` is a whole table. Nothing is read yet."""
    if is_instance(data, "pyarrow.dataset", "Dataset"):
        return Source(partial(data.to_batches, **_READ_AHEAD), data.count_rows)
    if is_instance(data, "pyarrow.dataset", "Scanner"):
        return Source(data.to_batches)
    if is_instance(data, "pyarrow.parquet", "ParquetFile"):
        return Source(data.iter_batches, lambda: int(data.metadata.num_rows))
    if is_instance(data, "pyarrow.parquet", "ParquetDataset"):
        raise TypeError("a ParquetDataset has no batches: open it with pyarrow.dataset.dataset")
    if inspect.isroutine(getattr(data, "next", 0)) and inspect.isroutine(getattr(data, "reset", 0)):
        return Source(partial(_read_data_iter, data))
    if isinstance(data, Iterator):
        return _SinglePass(data)
    if not isinstance(data, Iterable) or isinstance(data, Mapping | Set):
        return None
    if any(hasattr(data, mark) for mark in _MARKS_OF_A_TABLE):
        return None
    if isinstance(data, Sequence) and not (data and _is_batch(data[0])):
        return None
    return Source(data.__iter__)


def names_columns(value: Any) -> bool:
    return isinstance(value, str) or (
        isinstance(value, list) and bool(value) and all(isinstance(name, str) for name in value)
    )


def _is_table(item: Any) -> bool:
    return len(getattr(item, "shape", ())) == 2


def _is_batch(item: Any) -> bool:
    if isinstance(item, tuple | list):
        return bool(item) and _is_table(item[0])
    if isinstance(item, Mapping):
        return "data" in item
    return is_instance(item, "lineal._dataset", "Dataset") or _is_table(item)


# ---- Reading ----


def _read_data_iter(iterator: Any) -> Iterator[Batch]:
    """XGBoost's protocol: `next` hands a batch to the function that it gets, or returns false."""
    given: list[Batch] = []
    iterator.reset()
    while iterator.next(lambda data, **rest: given.append({"data": data, **rest})):
        if len(given) != 1:
            raise ValueError(f"next() must call input_data once, but called it {len(given)} times")
        yield given.pop()
    if given:
        raise ValueError("next() gave a batch to input_data, so it must return True")


def _as_batch(item: Any) -> Batch:
    if is_instance(item, "lineal._dataset", "Dataset"):
        item = item._as_batch()
    elif isinstance(item, tuple) or (isinstance(item, list) and _is_batch(item)):
        if not 1 <= len(item) <= len(_TUPLE_KEYS):
            raise ValueError(f"it has {len(item)} parts, but must be (X, y) or (X, y, weight)")
        item = dict(zip(_TUPLE_KEYS, item, strict=False))
    elif not isinstance(item, Mapping):
        item = {"data": item}
    batch = {key: value for key, value in item.items() if value is not None}
    for key in batch:
        if key not in _KEYS:
            raise ValueError(f"it has '{key}', which is none of {', '.join(_KEYS)}")
    if "data" not in batch:
        raise ValueError("it has no features, which go under the key 'data'")
    return batch


def _take_columns(batch: Batch, columns: Mapping[str, str | list[str]]) -> Batch:
    if not columns:
        return batch
    table = batch["data"]
    is_arrow = hasattr(type(table), "column_names")
    known = list(table.column_names if is_arrow else getattr(table, "columns", ()))
    taken = []
    for key, wanted in columns.items():
        names = [wanted] if isinstance(wanted, str) else wanted
        for name in names:
            if name not in known:
                choices = ", ".join(map(str, known)) or "none that have names"
                raise ValueError(
                    f"there is no column '{name}' for the {key}; it has {choices:.300}"
                )
        values = [to_host(table[name]) for name in names]
        batch[key] = values[0] if len(values) == 1 else np.column_stack(values)
        taken += names
    features = [name for name in known if name not in taken]
    return {**batch, "data": table.select(features) if is_arrow else table[features]}
