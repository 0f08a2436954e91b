"""DML scripts, with arrays and scalars going in and out."""

import ctypes
import os
from collections.abc import Iterable, Mapping
from ctypes import POINTER, c_char_p, c_double, c_int, c_int64, c_void_p
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lineal import _context, _dlpack
from lineal._arrays import as_numbers, is_sparse
from lineal._call import Call
from lineal._library import Handle, Text, decode, fallible, maker
from lineal._sparse import give_sparse, keep_sparse, take_sparse


class _Array(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("rows", c_int64),
        ("cols", c_int64),
        ("row_stride", c_int64),
        ("col_stride", c_int64),
    )


_from_file = maker("lin_script_from_file", "lin_script_free", c_void_p, Text)
_from_text = maker("lin_script_from_text", "lin_script_free", c_void_p, Text)
_set_argument = fallible("lin_script_set_argument", c_void_p, Text, Text)
_set_matrix = fallible("lin_script_set_matrix", c_void_p, Text, POINTER(_Array))
_set_gpu_matrix = fallible(
    "lin_script_set_gpu_matrix", c_void_p, Text, c_void_p, c_int, *[c_int64] * 4
)
_set_number = fallible("lin_script_set_number", c_void_p, Text, c_double)
_set_integer = fallible("lin_script_set_integer", c_void_p, Text, c_int64)
_set_boolean = fallible("lin_script_set_boolean", c_void_p, Text, c_int)
_set_text = fallible("lin_script_set_text", c_void_p, Text, Text)
_keep = fallible("lin_script_keep", c_void_p, Text)
_run = fallible("lin_script_run", c_void_p)
_get_type = fallible("lin_script_get_type", c_void_p, Text, POINTER(c_char_p))
_get_matrix = fallible("lin_script_get_matrix", c_void_p, Text, POINTER(_Array))
_get_number = fallible("lin_script_get_number", c_void_p, Text, POINTER(c_double))
_get_text = fallible("lin_script_get_text", c_void_p, Text, POINTER(c_char_p))

_CELL_BYTES = 8


def run(
    script: str | os.PathLike[str],
    inputs: Mapping[str, Any] | None = None,
    outputs: Iterable[str] | str = (),
    *,
    sparse_outputs: Iterable[str] | str = (),
    args: Mapping[str, Any] | Iterable[Any] = (),
    device: str | None = None,
    n_jobs: int | None = None,
    verbosity: int | None = None,
) -> dict[str, Any]:
    """Run a DML script, and return the variables that `outputs` names.

    Args:
        script: Its text, or the Path of its file.
        inputs: Variables to start with: a bool, int, float or str, or anything with one or two
            dimensions of numbers. One dimension makes a column. A tensor on a GPU stays there, and
            the script runs on that GPU, unless the device is "cpu".
        outputs: A matrix comes back as a float64 array of two dimensions, and a scalar as a
            bool, int, float or str.
        sparse_outputs: Further variables, which come back as SciPy's `csr_array`.
        args: The script's `$name` arguments, or a list for `$1`, `$2` and so on.
    """
    names = [outputs] if isinstance(outputs, str) else list(outputs)
    sparse_names = [sparse_outputs] if isinstance(sparse_outputs, str) else list(sparse_outputs)
    args = [args] if isinstance(args, str) else args
    arguments = args.items() if isinstance(args, Mapping) else enumerate(args, 1)
    inputs = inputs or {}
    tensors = _tensors_to_keep(inputs, device)
    gpu = next(iter(tensors.values()), None)
    with Call(device, n_jobs, verbosity, data_gpu=gpu) as call:
        handle = _load(call, script)
        for key, value in arguments:
            is_switch = isinstance(value, bool | np.bool_)
            _set_argument(handle, str(key), str(value).upper() if is_switch else str(value))
        for name, value in inputs.items():
            if name in tensors:
                _give_tensor(handle, name, value, tensors[name])
            else:
                _give(handle, name, value)
        for name in names:
            _keep(handle, name)
        for name in sparse_names:
            keep_sparse(handle, name)
        call.run(lambda: _run(handle))
        return {
            name: (take_sparse if name in sparse_names else _take)(handle, name)
            for name in names + sparse_names
        }


def _tensors_to_keep(inputs: Mapping[str, Any], device: str | None) -> dict[str, int]:
    """The GPU of each input that is a matrix there."""
    if (device or _context.setting("device")) == "cpu":
        return {}
    found = {name: _dlpack.gpu_of(value) for name, value in inputs.items()}
    gpus = {name: gpu for name, gpu in found.items() if gpu is not None and inputs[name].shape}
    if len(set(gpus.values())) > 1:
        raise ValueError(f"the inputs lie on different GPUs: {gpus}")
    return gpus


def _load(call: Call, script: str | os.PathLike[str]) -> Handle:
    if not isinstance(script, str):
        return _from_file(call, Path(script).expanduser(), borrowed=call.context)
    if script.endswith(".dml") and not set(script) & set("\n#("):
        raise ValueError(f"a str is a script's text; for a file, pass Path({script!r})")
    return _from_text(call, script, borrowed=call.context)


def _give(script: Handle, name: str, value: Any) -> None:
    if isinstance(value, bool | np.bool_):
        _set_boolean(script, name, bool(value))
    elif isinstance(value, np.timedelta64):  # which passes for an integer
        raise ValueError(f"the cells of the input {name} must be numbers, not {value.dtype}")
    elif isinstance(value, Integral):
        if not -(2**63) <= int(value) < 2**63:
            raise ValueError(f"the input {name} is {value}, which is beyond 64 bits")
        _set_integer(script, name, int(value))
    elif isinstance(value, Real):
        _set_number(script, name, float(value))
    elif isinstance(value, str):
        _set_text(script, name, value)
    elif is_sparse(value):
        _check_dimensions(name, value.ndim)
        give_sparse(script, name, value)
    elif value is None:
        raise ValueError(f"the input {name} is None")
    else:
        _give_array(script, name, as_numbers(value, f"cells of the input {name}"))


def _give_array(script: Handle, name: str, array: NDArray[Any]) -> None:
    if array.ndim == 0:
        _give(script, name, array[()])
        return
    _check_dimensions(name, array.ndim)
    matrix = np.require(array[:, None] if array.ndim == 1 else array, np.float64, "A")
    strides = (stride // _CELL_BYTES for stride in matrix.strides)
    _set_matrix(script, name, _Array(matrix.ctypes.data, *matrix.shape, *strides))


def _give_tensor(script: Handle, name: str, tensor: Any, gpu: int) -> None:
    _check_dimensions(name, len(tensor.shape))
    cells = _dlpack.borrow(tensor, gpu, f"cells of the input {name}")
    shape, strides = (*cells.shape, 1)[:2], (*cells.strides, 0)[:2]
    _set_gpu_matrix(script, name, cells.address, cells.element, *shape, *strides)


def _check_dimensions(name: str, count: int) -> None:
    if count > 2:
        raise ValueError(f"the input {name} has {count} dimensions, but a matrix has 2")


def _take(script: Handle, name: str) -> Any:
    kind, text = c_char_p(), c_char_p()
    _get_type(script, name, kind)
    if kind.value == b"matrix":
        return _take_matrix(script, name)
    if kind.value in (b"double", b"boolean"):
        number = c_double()
        _get_number(script, name, number)
        return number.value if kind.value == b"double" else bool(number.value)
    _get_text(script, name, text)
    return int(text.value or 0) if kind.value == b"integer" else decode(text.value)


def _take_matrix(script: Handle, name: str) -> NDArray[np.float64]:
    """A copy, since the cache may hold the original."""
    found = _Array()
    _get_matrix(script, name, found)
    shape = found.rows, found.cols
    if 0 in shape:
        return np.empty(shape)
    span = (found.rows - 1) * found.row_stride + (found.cols - 1) * found.col_stride + 1
    cells = (c_double * span).from_address(found.data)
    strides = found.row_stride * _CELL_BYTES, found.col_stride * _CELL_BYTES
    return np.ndarray(shape, np.float64, memoryview(cells), strides=strides).copy()
