"""What goes with a data set's rows: labels, weights, base margins and queries."""

import math
from collections.abc import Mapping
from ctypes import c_int, c_int64, c_void_p
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lineal._arrays import as_numbers, to_host
from lineal._library import Handle, fallible

Floats = NDArray[np.float32]
Counts = NDArray[np.int64]
Arrays = Mapping[str, NDArray[Any]]  # by the names of a Dataset's arguments

_CROWDED_SHARE = 2.0**-16  # leaves 256 steps at most
_WORDS = {"label": "labels", "weight": "weights", "base_margin": "base margins", "group": "groups"}
_SET_COLUMNS = {
    "label": fallible("lin_dataset_set_labels", c_void_p, c_void_p, c_int64, c_int),
    "base_margin": fallible("lin_dataset_set_base_margins", c_void_p, c_void_p, c_int64, c_int),
}
_SET_COLUMN = {
    "weight": fallible("lin_dataset_set_weights", c_void_p, c_void_p, c_int64),
    "group": fallible("lin_dataset_set_groups", c_void_p, c_void_p, c_int64),
    "qid": fallible("lin_dataset_set_queries", c_void_p, c_void_p, c_int64),
}


def convert(key: str, values: Any, rows: int | None, groups: Counts | None = None) -> NDArray[Any]:
    """As the library takes it. `rows` is None for batches, which have yet to be counted."""
    refuse_name(key, values)
    if key == "qid":
        key, values = "group", sizes_of_queries(to_host(values).ravel())
    array: NDArray[Any] = _as_sizes(values) if key == "group" else _as_floats(values, _WORDS[key])
    if key == "weight" and array.ndim != 1:
        raise ValueError(f"the weights must be one column, but their shape is {array.shape}")
    if key == "weight" and groups is not None and len(groups) == len(array) != groups.sum():
        array = np.repeat(array, groups)
    if key == "base_margin" and rows and array.ndim == 1 and len(array) > rows:
        array = array.reshape(rows, -1) if len(array) % rows == 0 else array
    if rows is not None:
        check_rows({key: array}, rows)
    return array


def refuse_name(key: str, values: Any) -> None:
    if isinstance(values, str):
        raise ValueError(
            f"the {key} is '{values:.60}', but only a source of batches takes a column's name: "
            "pass the column itself"
        )


def check_rows(arrays: Arrays, rows: int) -> None:
    for key, array in arrays.items():
        if (found := array.sum() if key == "group" else len(array)) != rows:
            raise ValueError(f"the {_WORDS[key]} have {found} rows, but the features have {rows}")


def cut(arrays: Arrays, start: int, end: int) -> dict[str, NDArray[Any]]:
    """Those of a range of rows. Groups become ids, since a query may go on past its end."""
    part = {}
    for key, array in arrays.items():
        if key == "group":
            ends = np.cumsum(array)
            rows = np.arange(start, min(end, ends[-1] if len(ends) else 0))
            part["qid"] = np.searchsorted(ends, rows, "right").astype(np.int64)
        else:
            part[key] = array[start:end]
        if len(part["qid" if key == "group" else key]) < end - start:
            check_rows({key: array}, end)
    return part


def attach(arrays: Arrays, dataset: Handle) -> None:
    dataset.attachments.append(arrays)
    for key, array in arrays.items():
        if key in _SET_COLUMNS:
            _SET_COLUMNS[key](dataset, array.ctypes.data, len(array), math.prod(array.shape[1:]))
        else:
            _SET_COLUMN[key](dataset, array.ctypes.data, len(array))


def as_columns(values: Any, what: str) -> NDArray[Any]:
    array = as_numbers(values, what)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim not in (1, 2):
        raise ValueError(f"the {what} must be one column or several, not of shape {array.shape}")
    return array


def lose_detail(labels: NDArray[Any]) -> bool:
    """Whether float32 rounds them, and has only a few steps from the least to the greatest."""
    if labels.size == 0 or np.can_cast(labels.dtype, np.float32):
        return False
    least, most = float(labels.min()), float(labels.max())
    size = max(abs(least), abs(most))
    crowded = 0 < most - least < size * _CROWDED_SHARE and size < np.finfo(np.float32).max
    return bool(crowded and np.any(labels.astype(np.float32) != labels))


def _as_floats(values: Any, what: str) -> Floats:
    array = as_columns(values, what)
    with np.errstate(over="ignore"):  # the library names the row
        return np.require(array, np.float32, ["C", "A", "E"])


# ---- Queries ----


def _as_sizes(group: Any) -> Counts:
    given = as_numbers(group, "group sizes").ravel()
    if not np.all((given >= 1) & (given % 1 == 0)):
        raise ValueError("the group sizes must be whole numbers from 1")
    return given.astype(np.int64)


def sizes_of_queries(queries: NDArray[Any]) -> Counts:
    starts = np.flatnonzero(np.append(True, queries[1:] != queries[:-1])[: len(queries)])
    _, firsts = np.unique(queries[starts], return_index=True)
    if len(firsts) < len(starts):
        row = np.delete(starts, firsts)[0]
        raise ValueError(
            f"query {queries[row]} of row {row + 1} has ended before. Sort the rows by query."
        )
    return np.diff(starts, append=len(queries)).astype(np.int64)


def number_queries(qid: Any, known: dict[Any, int]) -> Counts:
    """Ids of any type as integers. `known` carries them from one batch to the next."""
    ids = to_host(qid).ravel()
    if ids.dtype.kind in "biu":
        return ids.astype(np.int64)
    distinct, places = np.unique(ids, return_inverse=True)
    numbers = [known.setdefault(each, len(known)) for each in distinct.tolist()]
    return np.array(numbers, np.int64)[places]
