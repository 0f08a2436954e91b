"""Usage: tally.py FOLDER... Adds up the JUnit reports there, and fails unless all passed."""

import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree


def outcome(case: ElementTree.Element) -> str:
    details = {child.tag for child in case}
    if details & {"failure", "error"}:
        return "failed"
    return "skipped" if "skipped" in details else "passed"


def main(folders: list[Path]) -> int:
    counts = Counter(
        outcome(case)
        for folder in folders
        for report in folder.rglob("*.xml")
        for case in ElementTree.parse(report).iter("testcase")
    )
    print(f"{counts['passed']} passed, {counts['failed']} failed, {counts['skipped']} skipped")
    return 0 if counts["passed"] and not counts["failed"] else 1


if __name__ == "__main__":
    sys.exit(main([Path(argument) for argument in sys.argv[1:]]))
