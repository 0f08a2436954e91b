"""A lin_dataset whose batches Python fetches when the library asks."""

import ctypes
from collections.abc import Callable, Iterator
from ctypes import POINTER, c_int, c_int64, c_void_p
from functools import partial
from typing import Any

from lineal._call import Call
from lineal._library import Handle, maker

_Fetch = ctypes.CFUNCTYPE(c_int, c_void_p, c_int64, POINTER(c_void_p))
_from_batches = maker("lin_dataset_from_batches", "lin_dataset_free", _Fetch, c_void_p, c_int)


class _Feed:
    def __init__(self, call: Call, begin: Callable[[], Iterator[Handle]]) -> None:
        self._call = call
        self._begin = begin
        self._rest: Iterator[Handle] = iter(())
        self._batch: Handle | None = None  # C reads it until it asks for the next

    def fetch(self, _: int, index: int, out: Any) -> bool:
        return not self._call.relay(partial(self._advance, index, out))

    def _advance(self, index: int, out: Any) -> None:
        self._batch = None
        if index == 0:
            self._rest = self._begin()
        self._batch = next(self._rest, None)
        out[0] = None if self._batch is None else self._batch._as_parameter_.value


def open_batches(call: Call, begin: Callable[[], Iterator[Handle]], single_pass: bool) -> Handle:
    """`begin` starts a pass. It runs on the caller's thread, so its exceptions arrive whole."""
    fetch, made = _Fetch(_Feed(call, begin).fetch), []
    call.run(lambda: made.append(_from_batches(fetch, None, single_pass, borrowed=fetch)))
    return made.pop()
