"""XGBoost's global settings, of which Lineal has `verbosity`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from lineal import _context
from lineal.xgboost._params import refuse


def set_config(
    *, verbosity: int | None = None, use_rmm: bool = False, use_cuda_async_pool: bool = False
) -> None:
    refuse(use_rmm=use_rmm, use_cuda_async_pool=use_cuda_async_pool)
    if verbosity is not None:
        _context.configure(verbosity=verbosity)


def get_config() -> dict[str, Any]:
    return {"verbosity": _context.setting("verbosity", 1)}


@contextmanager
def config_context(**settings: Any) -> Iterator[None]:
    """They hold for the whole process until the block ends."""
    before = _context.setting("verbosity")
    set_config(**settings)
    try:
        yield
    finally:
        _context.configure(verbosity=before)
