"""As much of lineal.h as the benchmarks need, through ctypes."""

import ctypes
import json
from collections.abc import Mapping
from ctypes import byref, c_char, c_int, c_size_t, c_uint32, c_void_p
from pathlib import Path
from typing import Any

from bench.measure import RunError

CHANNEL_PRINT = 0
REPORT_STATS_JSON = 1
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
        self.library = ctypes.CDLL(str(build / "liblineal.so"))
        self._printed: list[bytes] = []
        self._receiver = OutputFunction(self._receive)  # must outlive the context
        self.handle = c_void_p()

        options = c_void_p()
        self.call("lin_options_new", byref(options))
        try:
            for key, value in settings.items():
                self.call("lin_options_set", options, key.encode(), value.encode())
            self.library.lin_options_set_output(options, self._receiver, None)
            self.call("lin_context_new", options, byref(self.handle))
        finally:
            self.library.lin_options_free(options)

    def close(self) -> None:
        self.library.lin_context_free(self.handle)

    def clear_cache(self) -> None:
        self.library.lin_context_clear_cache(self.handle)

    def stats(self) -> Any:
        text = c_void_p()
        self.call("lin_context_report", self.handle, REPORT_STATS_JSON, byref(text))
        try:
            return json.loads(ctypes.string_at(text))
        finally:
            ctypes.CDLL(None).free(text)

    def run(self, path: Path, arguments: Mapping[str, int]) -> str:
        """Parses and runs a script, and returns what it printed."""
        self._printed.clear()
        script = c_void_p()
        self.call("lin_script_from_file", self.handle, bytes(path), byref(script))
        try:
            for name, value in arguments.items():
                self.call("lin_script_set_argument", script, name.encode(), str(value).encode())
            self.call("lin_script_run", script)
        finally:
            self.library.lin_script_free(script)
        return b"".join(self._printed).decode()

    def call(self, function: str, *arguments: object) -> None:
        error = Error()
        if self.library[function](*arguments, byref(error)) != 0:
            raise RunError(error.message.decode(errors="replace"))

    def _receive(self, _user: int | None, channel: int, text: int, length: int) -> None:
        if channel == CHANNEL_PRINT:
            self._printed.append(ctypes.string_at(text, length))
