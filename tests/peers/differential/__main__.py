"""Runs a folder's standalone scripts under Lineal and SystemDS, and counts how they compare.

The exit status is 1 if any differs in a way that docs/reference/differences.md does not state.
"""

import argparse
import json
import re
import sys
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path

from bench import systemds

from .scripts import Script, pick
from .systems import Desk, Lineal, SystemDS, unpack_scripts
from .verdict import Verdict, judge

ROOT = Path(__file__).resolve().parents[3]
STATED = Path(__file__).with_name("stated.json")
RAN_UNDER_SYSTEMDS = [v for v in Verdict if v not in (Verdict.PEER_FAILS, Verdict.PEER_TOO_SLOW)]
WORTH_A_LINE = (Verdict.UNSUPPORTED, Verdict.STATED, Verdict.DIFFERENT, Verdict.FAILS)


def absolute(text: str) -> Path:
    return Path(text).resolve()


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="differential", description=__doc__)
    add = parser.add_argument
    add("folder", type=absolute, help="searched for *.dml")
    add("--answers", type=absolute, required=True, help="where SystemDS's answers are kept")
    add("--link", type=absolute, nargs="+", default=[], help="what scripts expect to find in .")
    add("--only", default="", help="a regular expression for the scripts' names")
    add("--seconds", type=float, default=60, help="the limit for each run (60)")
    add("--lineal", type=absolute, default=ROOT / "build" / "lineal", help="the program")
    add("--verbose", action="store_true", help="list every script")
    options = parser.parse_args()
    for path in (options.folder, options.lineal, *options.link):
        if not path.exists():
            parser.error(f"{path} does not exist")
    if reason := systemds.why_missing():
        parser.error(reason)
    return options


def stated_differences() -> dict[str, str]:
    """For each script that is known to differ, the words of the manual that say why."""
    page = " ".join((ROOT / "docs" / "reference" / "differences.md").read_text().split())
    by_words = json.loads(STATED.read_text())
    if unstated := [words for words in by_words if words not in page]:
        sys.exit(f"{STATED} quotes what docs/reference/differences.md does not say: {unstated}")
    return {name: words for words, names in by_words.items() for name in names}


def compare_all(scripts: list[Script], options: argparse.Namespace, scratch: Path) -> Counter:
    stated = stated_differences()
    library = unpack_scripts(options.answers)
    links = [library, *options.link]
    command = [str(options.lineal), "--builtin-path", str(library)]
    lineal = Lineal(command, Desk(scratch / "lineal", links), options.seconds)
    counts: Counter[Verdict] = Counter()
    with closing(SystemDS(options.answers, Desk(scratch / "peer", links), options.seconds)) as peer:
        for script in scripts:
            verdict, detail = judge(script, peer.run(script), lineal, scratch)
            if verdict is Verdict.DIFFERENT and script.name in stated:
                verdict, detail = Verdict.STATED, f"{stated[script.name]}: {detail}"
            counts[verdict] += 1
            if options.verbose or verdict in WORTH_A_LINE:
                print(f"{verdict.name.lower()} {script.name} {detail[:400]}", flush=True)
    return counts


def print_counts(counts: Counter, passed_over: dict[str, str]) -> None:
    print()
    for reason, count in Counter(passed_over.values()).most_common():
        print(f"{count:5}          not picked, as it {reason}")
    ran = sum(counts[verdict] for verdict in RAN_UNDER_SYSTEMDS)
    for verdict in Verdict:
        share = f"{counts[verdict] / ran:.1%}" if ran and verdict in RAN_UNDER_SYSTEMDS else ""
        print(f"{counts[verdict]:5} {share:>7}  {verdict.value}")
    if by_value := ran - counts[Verdict.SAME_SHAPE]:
        share = f"{counts[Verdict.EQUAL] / by_value:.1%}"
        print(f"SystemDS runs {ran}. Of the {by_value} not compared by shape, {share} are equal.")


def main() -> int:
    options = parse_options()
    scripts, passed_over = pick(options.folder)
    scripts = [script for script in scripts if re.search(options.only, script.name)]
    if not scripts:
        sys.exit(f"no script in {options.folder} matches and runs alone")
    with tempfile.TemporaryDirectory() as scratch:
        counts = compare_all(scripts, options, Path(scratch))
    print_counts(counts, passed_over)
    return 1 if counts[Verdict.DIFFERENT] or counts[Verdict.FAILS] else 0


if __name__ == "__main__":
    sys.exit(main())
