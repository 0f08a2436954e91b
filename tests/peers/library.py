"""The scripts that try stdlib/ on the wine data, and their peers' recorded answers.

A script shows labelled numbers. SystemDS runs the same script, but where it draws other random
numbers or departs from the mathematics (as the manual states), scikit-learn or XGBoost answers
instead. To write the record afresh:

    PYTHONPATH=.:build/peers build/venv/bin/python tests/peers/library.py ../shared
"""

import json
import sys
import tempfile
from pathlib import Path

import pytest

from bench import systemds

SCRIPTS = Path(__file__).resolve().parent / "stdlib"
RECORD = SCRIPTS / "record.json"

# Iterative fits agree as far as they have converged, and XGBoost computes in float32.
TOLERANCES = {
    "linear": 1e-6,
    "svm": 1e-8,
    "likelihood": 1e-5,
    "preparing": 1e-9,
    "factors": 1e-7,
    "trees": 1e-9,
    "search": 1e-7,
    "exact": 1e-5,
    "random": 0.04,
}


def flags(name, shared, folder):
    script = folder / f"{name}.dml"
    script.write_text((SCRIPTS / "prelude.dml").read_text() + (SCRIPTS / script.name).read_text())
    return ["-f", str(script), "-nvargs", f"wine={shared / 'data' / 'wine.csv'}"]


def shown(printed):
    lines = [line.split() for line in printed.splitlines() if line.startswith("= ")]
    return {words[1]: [float(word) for word in words[2:]] for words in lines}


def assert_agree(name, got, want):
    assert want
    assert got.keys() == want.keys()
    tolerance = TOLERANCES[name]
    for label, numbers in want.items():
        assert got[label] == pytest.approx(numbers, rel=tolerance, abs=tolerance), label


def recorded(name):
    return json.loads(RECORD.read_text())[name]


def ask(name, shared):
    if name in ("exact", "random"):
        import library_peers  # only here, so that the record can be read without the peers

        return library_peers.answers(name, shared / "data" / "wine.csv")
    with tempfile.TemporaryDirectory() as folder:
        return shown(systemds.run(flags(name, shared, Path(folder))).printed)


def write_record(shared, names):
    record = json.loads(RECORD.read_text()) if RECORD.exists() else {}
    record |= {name: ask(name, shared) for name in names}
    cases = [
        f'"{name}": {{\n'
        + ",\n".join(f' "{label}": {json.dumps(row)}' for label, row in record[name].items())
        + "\n}"
        for name in TOLERANCES
        if name in record
    ]
    RECORD.write_text("{" + ",\n".join(cases) + "}\n")


if __name__ == "__main__":
    write_record(Path(sys.argv[1]).resolve(), sys.argv[2:] or TOLERANCES)
