"""A page, or a trace for Perfetto, of the work done in a `with` block."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import c_int, c_void_p
from pathlib import Path

from lineal import _context
from lineal._call import warn
from lineal._library import Handle, Text, fallible, function

_start = fallible("lin_context_start_recording", c_void_p, Text)
_stop = function("lin_context_stop_recording", None, c_void_p, c_int, Text)
_save = fallible("lin_context_save_report", c_void_p, c_int, Text)

_PAGE, _TIMELINE = 4, 6
_OK, _STOPPED, _CANCELLED = 0, 10, 11


def _save_all(context: Handle, paths: dict[int, Path]) -> None:
    for kind, path in paths.items():
        _save(context, kind, path)


def _as_c_text(text: str) -> bytes:
    return text.encode(errors="replace").replace(b"\0", b"?")


@contextmanager
def report(
    path: str | os.PathLike[str] | None = None,
    *,
    trace: str | os.PathLike[str] | None = None,
    title: str | None = None,
    device: str | None = None,
) -> Iterator[None]:
    """Record the fits, searches and scripts of a `with` block, as `--report` and `--trace` do.

    The page goes to `path`, and the timeline for Perfetto to `trace`. They are written when the
    block ends, also if it ends in an exception. `device` has the meaning that it has in `stats`.
    """
    wanted = {_PAGE: path, _TIMELINE: trace}
    paths = {kind: Path(name).absolute() for kind, name in wanted.items() if name is not None}
    if not paths:
        raise ValueError("give the path of a page, of a trace, or both")
    if len({path.resolve() for path in paths.values()}) < len(paths):
        raise ValueError("the page and the trace need a file each")
    gpus = _context.gpus_of(device)
    context = _context.trunk(gpus)
    _start(context, _as_c_text(title or f"python {' '.join(sys.argv)}".strip()))
    try:
        yield
    except BaseException as failure:
        outcome = _CANCELLED if isinstance(failure, KeyboardInterrupt) else _STOPPED
        _stop(context, outcome, _as_c_text(f"{type(failure).__name__}: {failure}"))
        try:
            _save_all(context, paths)
        except (OSError, MemoryError) as second:
            warn(str(second))
        raise
    _stop(context, _OK, None)
    _save_all(context, paths)
    if _context.trunk(gpus) is not context:
        warn("lineal.configure started a new context, so the report lacks the work after that call")
