"""Features in any of the forms that Python has for them, described to the C library."""

import ctypes
import os
import re
from collections.abc import Callable, Sequence
from ctypes import c_char_p, c_int, c_int64, c_size_t, c_void_p
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lineal import _dlpack, _pandas
from lineal._arrays import Cells, as_numbers, cells_of, is_instance, is_sparse
from lineal._call import Call
from lineal._library import Handle, decode, fallible, function, maker


class _ColumnCells(ctypes.Structure):
    _fields_ = (
        ("cells", c_void_p),
        ("element", c_int),
        ("row_bytes", c_int64),
        ("missing", c_void_p),
    )


_FREE = "lin_dataset_free"
_from_strided = maker(
    "lin_dataset_from_strided", _FREE, c_void_p, c_void_p, c_int, c_int, *[c_int64] * 4
)
_from_csr = maker(
    "lin_dataset_from_csr", _FREE, c_void_p, c_int, c_void_p, c_void_p, c_int64, c_int64
)
_from_columns = maker("lin_dataset_from_columns", _FREE, c_void_p, c_void_p, c_int64, c_int64)
_from_arrow = maker("lin_dataset_from_arrow", _FREE, c_void_p, c_void_p)
_rows = function("lin_dataset_rows", c_int64, c_void_p)
_cols = function("lin_dataset_cols", c_int64, c_void_p)
_name = function("lin_dataset_name", c_char_p, c_void_p, c_int64)
_is_categorical = function("lin_dataset_is_categorical", c_int, c_void_p, c_int64)
set_categories = fallible("lin_dataset_set_categories", c_void_p, c_int64, c_void_p, c_size_t)


@dataclass
class Table:
    shape: tuple[int, int]
    open: Callable[[Call], Handle]  # makes a lin_dataset of the cells, as they are at that moment
    names: list[str] | None = None
    categorical: frozenset[int] = frozenset()
    gpu: int | None = None
    # Gives a range of rows, where the whole table would have to be copied.
    cut: Callable[[slice], Any] | None = None


def as_table(data: Any) -> Table:
    if isinstance(data, str | os.PathLike):
        raise TypeError(
            f"the features must be a table, not the path {str(data)!r:.200}. "
            "pyarrow.dataset.dataset opens CSV and Parquet files."
        )
    if is_sparse(data):
        return _sparse_table(data)
    if is_instance(data, "pandas", "DataFrame"):
        return _pandas_table(data)
    if hasattr(data, "__arrow_c_stream__") and not _is_column(data):
        return _arrow_table(_without_index(data))
    if (gpu := _dlpack.gpu_of(data)) is not None:
        return Table(_matrix_shape(data.shape), partial(_open_tensor, data, gpu), gpu=gpu)
    if not (
        isinstance(data, Sequence)
        or hasattr(data, "__array__")
        or hasattr(data, "shape")
        or hasattr(data, "__dlpack__")
    ):
        kind = type(data).__name__
        raise TypeError(f"the features must be a table or a source of batches, not {kind}")
    array = as_numbers(data, "features")
    shape = _matrix_shape(array.shape)
    cut = None if _has_float_rows(array) else array.__getitem__
    return Table(shape, partial(_open_array, data if hasattr(data, "shape") else array), cut=cut)


def shape_of(handle: Handle) -> tuple[int, int]:
    return _rows(handle), _cols(handle)


def take_rows(data: Any, rows: NDArray[np.int64]) -> Any:
    if is_sparse(data):
        return data.tocsr()[rows]
    if is_instance(data, "pandas", "DataFrame") or hasattr(data, "column_names"):
        return data.take(rows)
    return data[rows] if hasattr(data, "shape") else np.asarray(data)[rows]


def take_columns(data: Any, columns: list[int]) -> Any:
    if is_sparse(data):
        return data.tocsr()[:, columns]
    if is_instance(data, "pandas", "DataFrame"):
        return data.iloc[:, columns]
    data = _without_index(data)
    if hasattr(data, "column_names"):
        return data.select(columns)
    if not hasattr(data, "shape") and not isinstance(data, Sequence):
        raise ValueError(f"the columns of a {type(data).__name__} cannot be put in another order")
    return (data if hasattr(data, "shape") else np.asarray(data))[:, columns]


def _is_column(data: Any) -> bool:
    return hasattr(data, "dtype") or hasattr(data, "type")


def _matrix_shape(shape: Sequence[int]) -> tuple[int, int]:
    if len(shape) != 2:
        raise ValueError(
            f"the features must be a 2D table, but their shape is {tuple(shape)}. Reshape your "
            "data: X.reshape(-1, 1) makes one feature, and X.reshape(1, -1) one row."
        )
    return int(shape[0]), int(shape[1])


# ---- Arrays and tensors ----


def _open_cells(call: Call, cells: Cells, on_gpu: bool = False) -> Handle:
    layout = cells.address, cells.element, on_gpu, *cells.shape, *cells.strides
    return _from_strided(call, *layout, borrowed=(call.context, cells.owner))


def _has_float_rows(array: NDArray[Any]) -> bool:
    """The library reads those where they lie."""
    is_float = array.dtype in (np.float32, np.float64)
    return is_float and array.strides[0] >= array.strides[1] == array.itemsize


def _open_array(array: Any, call: Call) -> Handle:
    return _open_cells(call, cells_of(as_numbers(array, "features")))


def _open_tensor(tensor: Any, gpu: int, call: Call) -> Handle:
    return _open_cells(call, _dlpack.borrow(tensor, gpu), on_gpu=True)


def _sparse_table(matrix: Any) -> Table:
    as_numbers(np.empty(0, matrix.dtype), "features")
    return Table(_matrix_shape(matrix.shape), partial(_open_sparse, matrix))


def _open_sparse(given: Any, _: Call) -> Handle:
    if given.shape[1] > np.iinfo(np.int32).max:
        raise ValueError(f"the sparse matrix has {given.shape[1]} columns, which is over 2^31 - 1")
    matrix = given.tocsr()
    if not matrix.has_canonical_format:
        matrix = matrix.copy() if matrix is given else matrix
        matrix.sum_duplicates()
    real = np.float32 if np.can_cast(matrix.dtype, np.float32) else np.float64
    values = cells_of(np.require(matrix.data, real, ["C", "A"]))
    starts = cells_of(np.require(matrix.indptr, np.int64, ["C", "A"]))
    indices = cells_of(np.require(matrix.indices, np.int32, ["C", "A"]))
    if (
        starts.shape != (matrix.shape[0] + 1,)
        or starts.owner[-1] > min(values.shape, indices.shape)[0]
    ):
        raise ValueError("the sparse matrix's indptr does not fit its shape and its entries")
    layout = values.address, values.element, starts.address, indices.address, *matrix.shape
    return _from_csr(*layout, borrowed=(values, starts, indices))


# ---- pandas ----


def _pandas_table(frame: Any) -> Table:
    names, categorical = _pandas.names_of(frame), _pandas.find_categorical(frame)

    def open_it(call: Call) -> Handle:
        if _pandas.names_of(frame) != names:
            raise ValueError("the DataFrame's columns have changed since its Dataset was made")
        return _open_columns(_pandas.split(frame), len(frame), call)

    return Table(frame.shape, open_it, names, categorical, cut=frame.iloc.__getitem__)


def _as_one_matrix(columns: list[_pandas.Column]) -> Cells | None:
    """A frame that wraps a matrix has plain columns of one type at even distances."""
    if len(columns) < 2:
        return None
    first = columns[0].cells
    distance = columns[1].cells.address - first.address
    for place, (cells, missing, _) in enumerate(columns):
        expected = first.address + place * distance, first.element, first.strides
        if missing is not None or (cells.address, cells.element, cells.strides) != expected:
            return None
    shape, strides = (*first.shape, len(columns)), (*first.strides, distance)
    return Cells(first.address, first.element, shape, strides, columns)


def _open_columns(columns: list[_pandas.Column], rows: int, call: Call) -> Handle:
    if matrix := _as_one_matrix(columns):
        return _open_cells(call, matrix)
    described = (_ColumnCells * len(columns))()
    for place, (cells, missing, _) in enumerate(columns):
        mask = None if missing is None else missing.ctypes.data
        described[place] = _ColumnCells(cells.address, cells.element, cells.strides[0], mask)
    handle = _from_columns(call, described, rows, len(columns), borrowed=(call.context, columns))
    for place, (_, _, names) in enumerate(columns):
        if names is not None:
            texts = (c_char_p * (len(names) + 1))(*names)
            set_categories(handle, place, texts, len(names))
    return handle


# ---- Arrow ----


def _without_index(table: Any) -> Any:
    """pandas stores an unnamed index as columns, and those are no features."""
    names = getattr(table, "column_names", None) or getattr(table, "columns", ())
    kept = [name for name in names if not re.fullmatch(r"__index_level_\d+__", str(name))]
    return table if len(kept) == len(names) else table.select(kept)


def _read_stream(source: Any, call: Call) -> Handle:
    capsule = source.__arrow_c_stream__()
    stream = _dlpack.open_capsule(capsule, b"arrow_array_stream")
    return _from_arrow(call, stream, borrowed=call.context)


def _arrow_table(source: Any) -> Table:
    """A table's columns are learnt from none of its rows. Anything else must be read to know."""
    is_table = hasattr(source, "slice") and hasattr(source, "shape")
    with Call("cpu") as call:
        probe = _read_stream(source.slice(0, 0) if is_table else source, call)
    shape = len(source) if is_table else _rows(probe), _cols(probe)
    names = [decode(_name(probe, j)) or f"f{j}" for j in range(shape[1])]
    categorical = frozenset(j for j in range(shape[1]) if _is_categorical(probe, j))
    unused = [] if is_table else [probe]

    def open_it(call: Call) -> Handle:
        handle = unused.pop() if unused else _read_stream(source, call)
        if shape_of(handle) != shape:
            raise ValueError("the Arrow source has changed its shape, or can be read only once")
        return handle

    return Table(shape, open_it, names, categorical, cut=source.__getitem__ if is_table else None)
