"""The ranks of an mpi4py communicator, kept in step so that a failure on one leaves none waiting.

The library does that while it fits. Around it, the ranks meet here, and one that fails comes to the
next meeting with its error.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


class Ranks:
    """Without a communicator it is one process, whose meetings do nothing."""

    def __init__(self, comm: Any = None) -> None:
        if comm is not None and not all(hasattr(comm, name) for name in ("py2f", "allgather")):
            raise TypeError(f"comm must be an mpi4py communicator, not {type(comm).__name__}")
        self._comm = comm if comm is not None and comm.Get_size() > 1 else None
        self._all_know_of_failure = False

    @staticmethod
    def of(comm: Any) -> "Ranks":
        return comm if isinstance(comm, Ranks) else Ranks(comm)

    @property
    def handle(self) -> int | None:
        """As the library takes the communicator."""
        return None if self._comm is None else int(self._comm.py2f())

    def meet(self, step: str, own: Any = None) -> list[Any]:
        """Gives what each rank has brought. All must have come to the same `step`."""
        if self._comm is None:
            return [own]
        steps, brought = zip(*self._comm.allgather((step, own)), strict=True)
        if set(steps) == {step}:
            return list(brought)
        self._all_know_of_failure = True
        if None in steps:
            rank = steps.index(None)
            raise RuntimeError(f"rank {rank}: {brought[rank]}")
        other = next(rank for rank, each in enumerate(steps) if each != steps[0])
        raise RuntimeError(
            f"rank 0 wants to {steps[0]}, but rank {other} to {steps[other]}. "
            "Callbacks and custom metrics must lead all ranks to the same decisions."
        )

    def report(self, failure: BaseException) -> None:
        """Has the other ranks raise an error too, unless they have."""
        if self._comm is not None and not self._all_know_of_failure:
            self._all_know_of_failure = True
            self._comm.allgather((None, f"{type(failure).__name__}: {failure}"))

    @contextmanager
    def together(self, next_step: str) -> Iterator[None]:
        try:
            yield
        except BaseException as failure:
            self.report(failure)
            raise
        self.meet(next_step)
