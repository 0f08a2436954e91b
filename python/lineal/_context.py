"""The process's context, which holds its cache, budgets, threads and GPU."""

import ctypes
import json
import os
import threading
from collections.abc import Mapping
from ctypes import POINTER, c_int, c_int64, c_void_p
from typing import Any

from lineal._library import Handle, Text, fallible, free, function, maker

_options_new = maker("lin_options_new", "lin_options_free")
_options_set = fallible("lin_options_set", c_void_p, Text, Text)
_set_communicator = function("lin_options_set_communicator", None, c_void_p, c_int64)
_context_new = maker("lin_context_new", "lin_context_free", c_void_p)
_clear_cache = function("lin_context_clear_cache", None, c_void_p)
_report = fallible("lin_context_report", c_void_p, c_int, POINTER(c_void_p))

_STATS_JSON = 1
# These apply to each call by itself, so changing them keeps the cache.
_CALL_KEYS = ("device", "verbosity", "explain")

_lock = threading.Lock()
_settings: dict[str, Any] = {}
_trunks: dict[str, Handle] = {}  # by their lists of GPUs


def _forget_contexts() -> None:
    """A forked child starts afresh, since other threads may have held its parent's locks."""
    global _lock  # noqa: PLW0603
    _lock = threading.Lock()
    _trunks.clear()


os.register_at_fork(after_in_child=_forget_contexts)


def make_options(settings: Mapping[str, Any]) -> Handle:
    options = _options_new()
    for key, value in settings.items():
        if value is not None:
            name = key if key.startswith("sysds.") else key.replace("_", "-")
            _options_set(options, name, str(value))
    return options


def check_verbosity(verbosity: Any) -> int:
    if str(verbosity) not in ("0", "1", "2", "3"):
        raise ValueError(f"verbosity must be 0, 1, 2 or 3, not {verbosity!r}")
    return int(verbosity)


def configure(**options: Any) -> dict[str, Any]:
    """Set options for the whole process, and return all those that are set.

    The options are `device`, `threads`, `memory`, `gpu_memory`, `cache_memory`, `cache_dir`,
    `reuse`, `verbosity` and the others of docs/python.md. None restores one's default. Changing
    any but `device`, `verbosity` and `explain` starts a new cache and new statistics.
    """
    if options.get("verbosity") is not None:
        check_verbosity(options["verbosity"])
    make_options({key: value for key, value in options.items() if key != "verbosity"})
    with _lock:
        if any(_settings.get(key) != options[key] for key in options if key not in _CALL_KEYS):
            _trunks.clear()
        for key, value in options.items():
            _settings[key] = value
            if value is None:
                del _settings[key]
        return dict(_settings)


def setting(key: str, default: Any = None) -> Any:
    return _settings.get(key, default)


def gpus_of(device: str | None) -> str:
    """The list that `device` has, as in cuda:0,1, or else the configured one."""
    return (device or "").partition(":")[2] or setting("device", "").partition(":")[2] or "0"


def _threads_of_environment() -> int | None:
    """joblib shares the cores among its workers through this variable."""
    text = os.environ.get("OMP_NUM_THREADS", "")
    return min(int(text), 1024) or None if text.isdecimal() else None


def _trunk_options(gpus: str | None) -> Handle:
    shared = {key: value for key, value in _settings.items() if key not in _CALL_KEYS}
    device = gpus and f"cuda:{gpus}"
    return make_options({"threads": _threads_of_environment(), **shared, "device": device})


def trunk(gpus: str) -> Handle:
    with _lock:
        if gpus not in _trunks:
            _trunks[gpus] = _context_new(_trunk_options(gpus))
        return _trunks[gpus]


def trunk_of_ranks(communicator: int, gpus: str | None) -> Handle:
    """A new one, which all ranks make at once. Without `gpus`, each takes its local one."""
    options = _trunk_options(gpus)
    _set_communicator(options, communicator)
    return _context_new(options)


def stats(device: str | None = None) -> dict[str, Any]:
    """What has run where, and what the cache holds and has saved, as `--stats-json` gives it.

    Work on GPUs other than the configured ones is counted apart: name them, as in "cuda:1".
    """
    return stats_of(trunk(gpus_of(device)))


def stats_of(context: Handle) -> dict[str, Any]:
    text = c_void_p()
    _report(context, _STATS_JSON, text)
    try:
        figures: dict[str, Any] = json.loads(ctypes.string_at(text))
    finally:
        free(text)
    return figures


def clear_cache() -> None:
    """Forget all cached results, and give their host and GPU memory back."""
    with _lock:
        contexts = list(_trunks.values())
    for context in contexts:
        _clear_cache(context)
