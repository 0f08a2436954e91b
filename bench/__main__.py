"""Times Lineal beside its peers. A ratio above 1 means that Lineal is the faster."""

import argparse
import json
import os
import sys
from pathlib import Path

from bench import machine
from bench.measure import LONG_RUN_SECONDS
from bench.plan import ROOT, Plan
from bench.report import HEADER
from bench.sections import SECTIONS
from bench.workloads import FULL, TABLES


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="bench.sh",
        description=__doc__,
        epilog="sections:\n" + "\n".join(f"  {name:<17}{s.title}" for name, s in SECTIONS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("--sections", nargs="+", choices=SECTIONS, metavar="NAME", help="default: all")
    add("--workloads", nargs="+", choices=FULL, metavar="NAME", help=f"of {', '.join(FULL)}")
    add(
        "--device",
        choices=("cuda", "auto", "cpu"),
        default="cuda",
        help="Lineal's device in the GPU sections (default: cuda)",
    )
    add("--tables", nargs="+", choices=TABLES, metavar="NAME", help=f"of {', '.join(TABLES)}")
    add("--rounds", type=int, help="the most rounds of a fit, in the tree sections")
    add("--no-peers", action="store_true", help="run neither XGBoost nor LightGBM")
    add("--scale", type=float, default=1.0, help="multiplies the rows of every workload")
    add(
        "--repeats",
        type=int,
        default=3,
        help=f"runs to take the median of (default: 3); one if it lasts {LONG_RUN_SECONDS} s",
    )
    add("--json", type=Path, metavar="FILE", help="write every run's time and result there")
    args = parser.parse_args()

    if args.scale <= 0 or args.repeats < 1 or (args.rounds is not None and args.rounds < 1):
        parser.error("--scale, --repeats and --rounds must be positive")
    if args.json and not args.json.parent.is_dir():
        parser.error(f"--json: there is no folder {args.json.parent}")
    args.build = Path(os.environ.get("LINEAL_BUILD", ROOT / "build" / "release")).resolve()
    if not any((args.build / name).is_file() for name in ("lineal", "liblineal.so")):
        parser.error(f"{args.build} has no lineal; run make, or set LINEAL_BUILD")
    return args


def main() -> int:
    args = parse_arguments()
    hardware = machine.describe()
    device = args.device if hardware["GPU"] else "cpu"
    plan = Plan(
        args.build,
        args.workloads or list(FULL),
        device,
        args.scale,
        args.repeats,
        tables=args.tables or TABLES,
        rounds=args.rounds,
        peers=not args.no_peers,
    )
    print("; ".join(f"{part}: {name or 'none'}" for part, name in hardware.items()))

    rows: list[dict[str, object]] = []
    failed = False
    for name in args.sections or SECTIONS:
        section = SECTIONS[name]
        device = f" (Lineal: --device {plan.device})" if section.needs_gpu else ""
        print(f"\n{name}: {section.title}{device}")
        if section.needs_gpu and not hardware["GPU"]:
            print("  skipped: there is no GPU")
            continue
        if reason := section.why_no_peer():
            print(f"  no peer: {reason}")
        print(HEADER, flush=True)
        for row in section.rows(plan):
            print(row.as_text(), flush=True)
            failed = failed or bool(row.failures)
            rows.append({"section": name, **row.as_json()})
            if args.json:  # after every row, so that an interrupted run keeps what it measured
                report = {"machine": hardware, "gpu_sections_device": plan.device, "rows": rows}
                args.json.write_text(json.dumps(report, indent=2) + "\n")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
