"""Array-likes as NumPy arrays on the host."""

import sys
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

# In the order of lin_element.
ELEMENTS = ("f4", "f8", "f2", "bfloat2", "b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8")


class Cells(NamedTuple):
    """Numbers in someone else's memory."""

    address: int
    element: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # in bytes
    owner: Any


def is_instance(value: Any, module: str, name: str) -> bool:
    """Imports nothing, since no object comes from a module that was never imported."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def is_sparse(data: Any) -> bool:
    return "scipy.sparse" in sys.modules and bool(sys.modules["scipy.sparse"].issparse(data))


def cells_of(array: NDArray[Any]) -> Cells:
    """Copies only what C cannot read: long doubles, swapped bytes and unaligned cells."""
    code = array.dtype.str[1:] if array.dtype.str[1:] in ELEMENTS else "f8"
    array = np.require(array, code, "A")
    return Cells(array.ctypes.data, ELEMENTS.index(code), array.shape, array.strides, array)


def to_host(values: Any) -> NDArray[Any]:
    if is_instance(values, "torch", "Tensor"):
        values = values.detach().cpu()
        values = values.float() if "bfloat16" in str(values.dtype) else values
    elif is_instance(values, "cupy", "ndarray"):
        values = values.get()
    elif is_sparse(values):
        values = values.toarray()
    elif hasattr(values, "__dlpack__") and not hasattr(values, "__array__"):
        return np.from_dlpack(values)
    return np.asarray(values)


def as_numbers(values: Any, what: str) -> NDArray[Any]:
    """An array of any real type, which shares the memory of `values` where it can."""
    if isinstance(values, np.ma.MaskedArray):
        return np.where(values.mask, np.nan, as_numbers(values.data, what))
    array = to_host(values)
    if array.dtype.kind in "biuf":
        return array
    if array.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: the {what} must be real numbers")
    if array.dtype.kind not in "OUS":
        raise ValueError(f"the {what} must be numbers, not {array.dtype}")
    if array.dtype.kind == "O" and "pandas" in sys.modules:
        array = np.where(sys.modules["pandas"].isna(array), np.nan, array)
    # NumPy would count them in whatever unit each happens to have.
    if array.dtype.kind == "O" and {np.datetime64, np.timedelta64} & set(map(type, array.flat)):
        raise ValueError(f"the {what} must be numbers, not dates or durations")
    try:
        return array.astype(np.float64)
    except (TypeError, ValueError) as refusal:
        raise type(refusal)(f"the {what} must be numbers: {refusal}") from None
