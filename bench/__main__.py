"""Times Lineal beside its peers. A ratio above 1 means that Lineal is the faster."""

import argparse
import json
import os
import sys
from pathlib import Path

from bench import machine
from bench.measure import LONG_RUN_SECONDS
from bench.report import HEADER
from bench.sections import ROOT, SECTIONS, Plan
from bench.workloads import FULL


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="bench.sh",
        description=__doc__,
        epilog="sections:\n" + "\n".join(f"  {name:<13}{s.title}" for name, s in SECTIONS.items()),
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
    add("--scale", type=float, default=1.0, help="multiplies the rows of every workload")
    add(
        "--repeats",
        type=int,
        default=3,
        help=f"runs to take the median of (default: 3); one if it lasts {LONG_RUN_SECONDS} s",
    )
    add("--json", type=Path, metavar="FILE", help="write every run's time and result there")
    args = parser.parse_args()

    if args.scale <= 0 or args.repeats < 1:
        parser.error("--scale and --repeats must be positive")
    if args.json and not args.json.parent.is_dir():
        parser.error(f"--json: there is no folder {args.json.parent}")
    args.build = Path(os.environ.get("LINEAL_BUILD", ROOT / "build" / "release")).resolve()
    if not (args.build / "lineal").is_file():
        parser.error(f"{args.build} has no lineal; run make, or set LINEAL_BUILD")
    return args


def main() -> int:
    args = parse_arguments()
    plan = Plan(args.build, args.workloads or list(FULL), args.device, args.scale, args.repeats)
    hardware = machine.describe()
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
