"""One call's branch of the context, and the thread on which its long C function runs.

Python handles Ctrl-C only between its own instructions, and an exception cannot pass through C.
So C works on another thread while the caller's waits, free to be interrupted, and runs the Python
code that C asks for. An exception there cancels this branch and no other.
"""

import ctypes
import os
import sys
import threading
import warnings
from collections.abc import Callable
from ctypes import c_int, c_size_t, c_void_p
from functools import partial
from numbers import Integral
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from lineal import _context
from lineal._library import function, maker
from lineal._ranks import Ranks

_Output = ctypes.CFUNCTYPE(None, c_void_p, c_int, c_void_p, c_size_t)
_set_output = function("lin_options_set_output", None, c_void_p, _Output, c_void_p)
_branch = maker("lin_context_branch", "lin_context_free", c_void_p, c_void_p)
_cancel = function("lin_context_cancel", None, c_void_p)

_PRINT, _WARNING = 0, 1

_STACK_BYTES = 8 << 20
_starting = threading.Lock()
os.register_at_fork(
    before=_starting.acquire, after_in_parent=_starting.release, after_in_child=_starting.release
)
_PAUSED, _FINISHED = "paused", "finished"
_PACKAGE = str(Path(__file__).parent) + os.sep


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Blames the first caller outside this package."""
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_code.co_filename.startswith(_PACKAGE):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, category, stacklevel=level)


def thread_count(n_jobs: Any) -> Any:
    """joblib's meaning: -1 is all cores, and -2 all but one."""
    if n_jobs is None or str(n_jobs) in ("0", "-1"):
        return None
    if isinstance(n_jobs, Integral) and int(n_jobs) < 0:
        return max(len(os.sched_getaffinity(0)) + 1 + int(n_jobs), 1)
    return n_jobs


def _choose_device(device: str | None, data_gpu: int | None, insist: bool) -> tuple[str, str]:
    """The branch's device and its trunk's GPUs. Data on a GPU are used there."""
    device = str(device or _context.setting("device", "auto"))
    kind, _, named = ("cuda" + device[3:] if device.startswith("gpu") else device).partition(":")
    gpus = _context.gpus_of(device)
    if data_gpu is not None:
        first = gpus.split(",")[0] == str(data_gpu)
        if named and not first:
            raise ValueError(f"the data are on cuda:{data_gpu}, but the device is {device}")
        return "cuda", gpus if first else str(data_gpu)
    if kind not in ("cuda", "prefer-cuda"):
        return device, gpus
    return kind if insist else "prefer-cuda", gpus


def _start_with_full_stack(thread: threading.Thread) -> None:
    """The program may have given its threads less stack than C needs."""
    with _starting:
        chosen = threading.stack_size(_STACK_BYTES)
        try:
            thread.start()
        finally:
            threading.stack_size(chosen)


class Call:
    """Use it in a `with` statement, and pass it wherever C takes a lin_context.

    `data_gpu` is the GPU on which the input lies. Unless the call is to `insist`, a machine without
    the GPU that `device` names gives a warning and not an error.
    """

    def __init__(
        self,
        device: str | None = None,
        n_jobs: int | None = None,
        verbosity: int | None = None,
        *,
        data_gpu: int | None = None,
        insist: bool = True,
        ranks: Ranks | None = None,
    ) -> None:
        if verbosity is None:
            verbosity = _context.setting("verbosity", 1)
        self._verbosity = _context.check_verbosity(verbosity)
        self._warnings: list[str] = []
        self._requests: SimpleQueue[Callable[[], object] | str] = SimpleQueue()
        self._replies: SimpleQueue[bool] = SimpleQueue()
        self._worker: threading.Thread | None = None
        self._failure: BaseException | None = None
        self._paused = self._abandoned = False

        names_gpus = data_gpu is not None or ":" in f"{device}{_context.setting('device')}"
        device, gpus = _choose_device(device, data_gpu, insist)
        explain = self._verbosity > 1 or _context.setting("explain")
        options = _context.make_options(
            {"device": device, "threads": thread_count(n_jobs), "explain": explain}
        )
        self._output: Any = _Output(self._receive)
        _set_output(options, self._output, None)
        if ranks and (communicator := ranks.handle) is not None:
            ranks.meet("begin a fit")
            trunk = _context.trunk_of_ranks(communicator, gpus if names_gpus else None)
        else:
            trunk = _context.trunk(gpus)
        self.context = _branch(trunk, options, borrowed=trunk)
        self._as_parameter_ = self.context._as_parameter_

    def __enter__(self) -> "Call":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def is_in_library(self) -> bool:
        """Whether its work has begun, and has neither paused nor ended."""
        return bool(self._worker and self._worker.is_alive()) and not self._paused

    def close(self) -> None:
        self._abandoned = True
        while self._worker and self._worker.is_alive():
            # Again and again, since a cancellation misses work that has yet to begin.
            _cancel(self)
            self._replies.put(False)
            self._worker.join(0.02)
        self._output = None  # it refers to this object
        self._show_warnings()

    # ---- On the caller's thread ----

    def run(self, work: Callable[[], object]) -> None:
        """Does `work`, which calls C and does not pause, so that Ctrl-C can stop it."""
        self.start(work)
        self.wait()

    def start(self, work: Callable[[], object]) -> None:
        self._worker = threading.Thread(target=self._work, args=(work,), name="lineal")
        _start_with_full_stack(self._worker)

    def wait(self, go_on: bool = True) -> bool:
        """Serves the work until it pauses (True) or ends. A paused one is first told `go_on`."""
        if self._paused:
            self._paused = False
            self._replies.put(go_on)
        while callable(request := self._next_request()):
            request()
            self._replies.put(True)
        self._paused = request == _PAUSED
        self._show_warnings()
        if not self._paused and self._worker:
            self._worker.join()
            self._raise_failure()
        return self._paused

    def _next_request(self) -> Callable[[], object] | str:
        while True:
            try:
                # A signal that lands on another thread does not wake this one.
                return self._requests.get(timeout=0.1)
            except Empty:
                continue

    def _raise_failure(self) -> None:
        try:
            if self._failure:
                raise self._failure
        finally:
            self._failure = None

    def warn(self, message: str) -> None:
        """It is shown with the library's, on the caller's thread."""
        if self._verbosity > 0:
            self._warnings.append(message)

    def _show_warnings(self) -> None:
        while self._warnings:
            warn(self._warnings.pop(0))

    # ---- On the worker's, inside callbacks from C ----

    def relay(self, task: Callable[[], object]) -> bool:
        """Has the caller's thread do `task`. False means that the work should end."""
        return self._request(task)

    def pause(self) -> bool:
        """Makes `wait` return, and gives the next one's `go_on`."""
        return self._request(_PAUSED)

    def _request(self, request: Callable[[], object] | str) -> bool:
        if self._abandoned:
            return False
        self._requests.put(request)
        return self._replies.get()

    def _work(self, work: Callable[[], object]) -> None:
        try:
            work()
        except BaseException as failure:
            self._failure = failure
        self._requests.put(_FINISHED)

    def _receive(self, _: int, channel: int, address: int, length: int) -> None:
        text = ctypes.string_at(address, length).decode(errors="replace")
        if channel == _WARNING:
            self.warn(text.rstrip("\n"))
            return
        show = partial(print, text, end="", file=sys.stdout if channel == _PRINT else sys.stderr)
        if threading.current_thread() is self._worker:
            self.relay(show)
        else:
            show()
