"""Times one side of one workload, alone in this process, and prints the timing as JSON.

Both sides go through the same loop. A run includes making the data, and ends when the result
is on the host.
"""

import argparse
import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict
from pathlib import Path

from bench import workloads
from bench.library import Context
from bench.measure import RunError, Timing, repeat

# What to do before the clock starts, and the run itself, which returns its result.
Steps = tuple[Callable[[], None], Callable[[], str]]


@contextmanager
def lineal(args: argparse.Namespace) -> Iterator[Steps]:
    with closing(Context(args.build, {"device": args.device})) as context:
        yield context.clear_cache, lambda: context.run(workloads.script(args.workload), args.size)


@contextmanager
def pytorch(args: argparse.Namespace) -> Iterator[Steps]:
    import torch

    from bench.workloads import twins

    torch.set_default_dtype(torch.float64)
    torch.set_default_device(args.device)
    yield lambda: None, lambda: str(getattr(twins, args.workload)(**args.size))


def main() -> None:
    sides = {"lineal": lineal, "pytorch": pytorch}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("side", choices=sides)
    parser.add_argument("workload", choices=workloads.FULL)
    parser.add_argument("size", type=json.loads)
    parser.add_argument("--build", type=Path)
    parser.add_argument("--device", required=True)
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--warm-up", action="store_true")
    args = parser.parse_args()

    with sides[args.side](args) as (prepare, run):

        def timed_run() -> Timing:
            prepare()
            start = time.perf_counter()
            printed = run()
            return Timing([time.perf_counter() - start], printed)

        if args.warm_up:
            timed_run()
        print(json.dumps(asdict(repeat(timed_run, args.repeats))))


if __name__ == "__main__":
    try:
        main()
    except RunError as error:
        sys.exit(str(error))
