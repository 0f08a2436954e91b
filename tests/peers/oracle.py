"""The scripts on which Lineal must agree with SystemDS, and SystemDS's recorded answers.

The record lets machines without Java check them too. To write it afresh:

    PYTHONPATH=. build/venv/bin/python tests/peers/oracle.py [NAME ...]

Each script of scripts/builtins/ has a record of its own beside it. The others share one.
"""

import json
import math
import re
import sys
from itertools import zip_longest
from pathlib import Path

from bench import systemds
from bench.workloads import script, script_flags

HERE = Path(__file__).resolve().parent
RECORD = HERE / "oracle.json"
OWN_RECORDS = {
    path.stem: path.with_suffix(".out") for path in (HERE / "scripts" / "builtins").glob("*.dml")
}
TOLERANCE = 1e-9
DOUBLE = re.compile(r"-?\d+\.\d+(E-?\d+)?")

# Several blocks of rows each, and no round numbers, so that folds and blocks do not line up.
WORKLOAD_SIZES = {
    "ridge_search": {"rows": 20_011, "cols": 40},
    "forward_select": {"rows": 10_007, "cols": 20, "steps": 6},
    "logistic": {"rows": 20_011, "cols": 30, "steps": 40},
    "kmeans": {"rows": 20_011, "cols": 8, "k": 12, "steps": 10},
    "minibatch": {"rows": 4_100, "cols": 24, "epochs": 2},
}
CASES = {name: script_flags(script(name), size) for name, size in WORKLOAD_SIZES.items()} | {
    path.stem: script_flags(path, {}) for path in sorted((HERE / "scripts").rglob("*.dml"))
}


def ask(name):
    return systemds.run(CASES[name]).printed.splitlines()


def recorded(name):
    if name in OWN_RECORDS:
        return OWN_RECORDS[name].read_text().splitlines()
    return json.loads(RECORD.read_text())[name]


def same_word(ours, theirs):
    """Doubles may differ by rounding. All else must match, so 2 differs from 2.0."""
    if DOUBLE.fullmatch(ours) and DOUBLE.fullmatch(theirs):
        return math.isclose(float(ours), float(theirs), rel_tol=TOLERANCE)
    return ours == theirs


def same_line(ours, theirs):
    pairs = zip_longest(ours.split(" "), theirs.split(" "), fillvalue="(nothing)")
    return all(same_word(*pair) for pair in pairs)


def assert_agree(got, want):
    assert want, "the oracle printed nothing"
    assert len(got) == len(want), f"got {got}, want {want}"
    differences = [
        f"got  {ours}\nwant {theirs}"
        for ours, theirs in zip(got, want, strict=True)
        if not same_line(ours, theirs)
    ]
    assert not differences, "\n" + "\n".join(differences)


def record(name):
    if name in OWN_RECORDS:
        OWN_RECORDS[name].write_text("\n".join(ask(name)) + "\n")
        return
    shared = json.loads(RECORD.read_text()) | {name: ask(name)}
    RECORD.write_text(json.dumps(shared, indent=1) + "\n")


if __name__ == "__main__":
    for case in sys.argv[1:] or CASES:
        record(case)
