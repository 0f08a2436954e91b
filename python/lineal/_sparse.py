"""SciPy's sparse matrices, as the inputs and outputs of scripts."""

import ctypes
from ctypes import POINTER, c_int64, c_void_p
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from lineal._arrays import as_numbers
from lineal._library import Handle, Text, fallible


class _SparseArray(ctypes.Structure):
    _fields_ = (
        ("values", c_void_p),
        ("row_starts", c_void_p),
        ("indices", c_void_p),
        ("rows", c_int64),
        ("cols", c_int64),
    )


_set_sparse = fallible("lin_script_set_sparse", c_void_p, Text, POINTER(_SparseArray))
_get_sparse = fallible("lin_script_get_sparse", c_void_p, Text, POINTER(_SparseArray))
keep_sparse = fallible("lin_script_keep_sparse", c_void_p, Text)


def give_sparse(script: Handle, name: str, given: Any) -> None:
    """Takes any of SciPy's formats. As there, entries for one cell add up."""
    matrix = (given.reshape((-1, 1)) if given.ndim == 1 else given).tocsr()
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    values = np.require(as_numbers(matrix.data, f"cells of the input {name}"), "f8", ["C", "A"])
    starts = np.require(matrix.indptr, np.int64, ["C", "A"])
    indices = np.require(matrix.indices, np.int32, ["C", "A"])
    if len(starts) != matrix.shape[0] + 1 or starts[-1] > min(len(values), len(indices)):
        raise ValueError(f"the indptr of the input {name} does not fit its shape and its entries")
    addresses = (array.ctypes.data for array in (values, starts, indices))
    _set_sparse(script, name, _SparseArray(*addresses, *matrix.shape))


def _copy(address: int, count: int, element: DTypeLike) -> NDArray[Any]:
    array = np.empty(count, element)
    ctypes.memmove(array.ctypes.data, address, array.nbytes)
    return array


def take_sparse(script: Handle, name: str) -> Any:
    found = _SparseArray()
    _get_sparse(script, name, found)
    starts = _copy(found.row_starts, found.rows + 1, np.int64)
    count = int(starts[-1])
    values, indices = _copy(found.values, count, np.float64), _copy(found.indices, count, np.int32)
    if count <= np.iinfo(np.int32).max:  # much of SciPy and scikit-learn takes no wider indices
        starts = starts.astype(np.int32)
    shape = found.rows, found.cols
    return import_module("scipy.sparse").csr_array((values, indices, starts), shape=shape)
