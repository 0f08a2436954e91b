"""As much of lineal.h as the benchmarks need, through ctypes."""

import ctypes
from collections.abc import Mapping
from ctypes import byref, c_char, c_int, c_size_t, c_uint32, c_void_p
from pathlib import Path

from bench.measure import RunError

CHANNEL_PRINT = 0
OutputFunction = ctypes.CFUNCTYPE(None, c_void_p, c_int, c_void_p, c_size_t)


class Error(ctypes.Structure):
    _fields_ = (
        ("status", c_int),
        ("line", c_uint32),
        ("column", c_uint32),
        ("message", c_char * 2048),
    )


class Context:
    def __init__(self, build: Path, settings: Mapping[str, str]) -> None:
        self._library = ctypes.CDLL(str(build / "liblineal.so"))
        self._printed: list[bytes] = []
        self._receiver = OutputFunction(self._receive)  # must outlive the context
        self._context = c_void_p()

        options = c_void_p()
        self._call("lin_options_new", byref(options))
        try:
            for key, value in settings.items():
                self._call("lin_options_set", options, key.encode(), value.encode())
            self._library.lin_options_set_output(options, self._receiver, None)
            self._call("lin_context_new", options, byref(self._context))
        finally:
            self._library.lin_options_free(options)

    def close(self) -> None:
        self._library.lin_context_free(self._context)

    def clear_cache(self) -> None:
        self._library.lin_context_clear_cache(self._context)

    def run(self, path: Path, arguments: Mapping[str, int]) -> str:
        """Parses and runs a script, and returns what it printed."""
        self._printed.clear()
        script = c_void_p()
        self._call("lin_script_from_file", self._context, bytes(path), byref(script))
        try:
            for name, value in arguments.items():
                self._call("lin_script_set_argument", script, name.encode(), str(value).encode())
            self._call("lin_script_run", script)
        finally:
            self._library.lin_script_free(script)
        return b"".join(self._printed).decode()

    def _call(self, function: str, *arguments: object) -> None:
        error = Error()
        if self._library[function](*arguments, byref(error)) != 0:
            raise RunError(error.message.decode(errors="replace"))

    def _receive(self, _user: int | None, channel: int, text: int, length: int) -> None:
        if channel == CHANNEL_PRINT:
            self._printed.append(ctypes.string_at(text, length))
