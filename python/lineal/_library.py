"""The C library: where it lies, how its failures become exceptions, and who frees its objects."""

import ctypes
import errno
import os
import weakref
from collections.abc import Callable
from typing import Any

from lineal._folder import LIBRARY, find_folder

_IO, _MEMORY, _DEVICE = 6, 8, 9

# ctypes releases the GIL for every call.
_library = ctypes.CDLL(str(find_folder() / LIBRARY))

free = ctypes.CDLL(None).free
free.argtypes = [ctypes.c_void_p]
free.restype = None


class _Error(ctypes.Structure):
    _fields_ = (
        ("status", ctypes.c_int),
        ("line", ctypes.c_uint32),
        ("column", ctypes.c_uint32),
        ("message", ctypes.c_char * 2048),
    )


def _exception(error: _Error) -> Exception:
    message = error.message.decode(errors="replace")
    if error.status == _MEMORY:
        return MemoryError(message)
    if error.status == _IO:
        for code in (errno.ENOENT, errno.EACCES, errno.EISDIR):
            if os.strerror(code) in message:
                return type(OSError(code, ""))(message)
    return OSError(message) if error.status in (_IO, _DEVICE) else ValueError(message)


class Text:
    """The argument type of `const char *`, which takes a str, a path, bytes or None."""

    @staticmethod
    def from_param(value: str | bytes | os.PathLike[str] | None) -> bytes | None:
        return None if value is None else encode(value)


def encode(text: str | bytes | os.PathLike[str]) -> bytes:
    encoded = text.encode(errors="surrogateescape") if isinstance(text, str) else os.fsencode(text)
    if b"\0" in encoded:
        raise ValueError(f"{encoded[:60]!r} holds a NUL character")
    return encoded


def decode(text: bytes | None) -> str | None:
    return None if text is None else text.decode(errors="surrogateescape")


def function(name: str, result: Any, *arguments: Any) -> Callable[..., Any]:
    """A function of lineal.h that cannot fail."""
    found = _library[name]
    found.restype, found.argtypes = result, arguments
    return found


def fallible(name: str, *arguments: Any) -> Callable[..., None]:
    """A function that returns a status and takes a lin_error last. This one raises instead."""
    found = function(name, ctypes.c_int, *arguments, ctypes.POINTER(_Error))

    def call(*values: Any) -> None:
        error = _Error()
        try:
            status = found(*values, error)
        except ctypes.ArgumentError as refusal:
            raise ValueError(str(refusal).split("Error: ")[-1]) from None
        if status != 0:
            raise _exception(error)

    return call


class Handle:
    """Owns a C object, and keeps alive what that borrows."""

    def __init__(self, pointer: ctypes.c_void_p, release: Callable[..., Any], borrowed: Any = ()):
        self._as_parameter_ = pointer
        self.attachments = [borrowed]
        # Unlike __del__, this frees an object before those it borrows, even within a cycle.
        finalizer = weakref.finalize(
            self, _release, pointer, release, self.attachments, os.getpid()
        )
        finalizer.atexit = False  # other threads may be using it still


def _release(pointer: ctypes.c_void_p, release: Callable[..., Any], _: Any, maker: int) -> None:
    # A forked child has neither its parent's threads nor its GPU.
    if os.getpid() == maker:
        release(pointer)


def maker(name: str, release: str, *arguments: Any) -> Callable[..., Handle]:
    """A fallible function whose last argument receives a new object."""
    make = fallible(name, *arguments, ctypes.POINTER(ctypes.c_void_p))
    free_it = function(release, None, ctypes.c_void_p)

    def call(*values: Any, borrowed: Any = ()) -> Handle:
        pointer = ctypes.c_void_p()
        make(*values, pointer)
        return Handle(pointer, free_it, borrowed)

    return call


__version__: str = function("lin_version", ctypes.c_char_p)().decode()
