"""The base of sources that give their rows a batch at a time."""

from abc import ABC, abstractmethod
from collections.abc import Callable

from lineal.xgboost._params import refuse


class DataIter(ABC):
    """A source of batches. Each fit and prediction reads it anew, and must get the same rows.

    `cache_prefix`, `release_data` and `on_host` leave nothing to choose: bins go to the host and
    then to the disk as the budgets demand, and a batch is let go when the next is asked for.
    """

    def __init__(
        self,
        cache_prefix: str | None = None,
        release_data: bool = True,
        *,
        on_host: bool = True,
        min_cache_page_bytes: int | None = None,
    ) -> None:
        refuse(min_cache_page_bytes=min_cache_page_bytes)
        self.cache_prefix = cache_prefix
        self.on_host = on_host

    @abstractmethod
    def reset(self) -> None:
        """Go back to the first batch."""

    @abstractmethod
    def next(self, input_data: Callable[..., None]) -> bool:
        """Call `input_data(data=..., label=...)`, with any of a DMatrix's other per-row arguments,
        and return True; or return False after the last batch."""
