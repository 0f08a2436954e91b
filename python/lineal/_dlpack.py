"""Tensors on a GPU, borrowed through DLPack."""

import ctypes
import functools
import sys
from ctypes import POINTER, c_int, c_int32, c_int64, c_void_p
from typing import Any

import numpy as np

from lineal._arrays import ELEMENTS, Cells, is_instance

_CUDA, _CUDA_MANAGED = 2, 13
_LEGACY_STREAM = 1  # the same number in DLPack and in CUDA
_KINDS = {0: "i", 1: "u", 2: "f", 4: "bfloat", 6: "b"}


class _Tensor(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("device", c_int32 * 2),
        ("ndim", c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", ctypes.c_uint64),
    )


open_capsule = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def gpu_of(value: Any) -> int | None:
    """The number of the GPU on which `value` lies, if it does."""
    if not hasattr(value, "__dlpack_device__") or hasattr(value, "__arrow_c_array__"):
        return None
    kind, number = value.__dlpack_device__()
    return int(number) if kind in (_CUDA, _CUDA_MANAGED) else None


def empty_like(tensor: Any, shape: tuple[int, ...]) -> Any:
    """A float32 tensor from the same library on the same GPU, or None if we do not know how."""
    if is_instance(tensor, "torch", "Tensor"):
        return tensor.new_empty(shape, dtype=sys.modules["torch"].float32)
    if is_instance(tensor, "cupy", "ndarray"):
        with tensor.device:
            return sys.modules["cupy"].empty(shape, np.float32)
    return None


def borrow(tensor: Any, gpu: int, what: str = "features") -> Cells:
    """Returns once the work queued on the producer's current stream has finished."""
    if is_instance(tensor, "torch", "Tensor"):
        with sys.modules["torch"].cuda.device(gpu):
            capsule = tensor.detach().__dlpack__(stream=_LEGACY_STREAM)
    else:
        capsule = tensor.__dlpack__(stream=_LEGACY_STREAM)
    wait_for_legacy_stream(gpu)

    # The capsule is left unconsumed, so it releases the tensor when it goes.
    found = _Tensor.from_address(open_capsule(capsule, b"dltensor"))
    size = found.bits // 8
    code = f"{_KINDS.get(found.code)}{size}"
    if code not in ELEMENTS or found.lanes != 1:
        raise ValueError(f"the {what} must be real numbers, not {tensor.dtype}")
    shape = tuple(found.shape[: found.ndim])
    steps = found.strides[: found.ndim] if found.strides else (*shape[1:], 1)
    strides = tuple(step * size for step in steps)
    return Cells(
        (found.data or 0) + found.byte_offset, ELEMENTS.index(code), shape, strides, capsule
    )


@functools.cache
def _driver() -> ctypes.CDLL:
    return ctypes.CDLL("libcuda.so.1")


def _ask_driver(name: str, *arguments: Any) -> None:
    if status := _driver()[name](*arguments):
        raise OSError(f"cannot wait for the tensor's stream: {name} gave CUDA error {status}")


def wait_for_legacy_stream(gpu: int) -> None:
    """Lineal reads on several streams of its own, so it is the host that waits."""
    device, context = c_int(), c_void_p()
    _ask_driver("cuDeviceGet", ctypes.byref(device), gpu)
    _ask_driver("cuDevicePrimaryCtxRetain", ctypes.byref(context), device)
    _ask_driver("cuCtxPushCurrent_v2", context)
    try:
        _ask_driver("cuStreamSynchronize", c_void_p(_LEGACY_STREAM))
    finally:
        _ask_driver("cuCtxPopCurrent_v2", ctypes.byref(context))
        _ask_driver("cuDevicePrimaryCtxRelease_v2", device)
