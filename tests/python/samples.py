"""Small tables, and ways to compare what is made of them."""

import os
import subprocess
import sys
import textwrap

import numpy as np

import lineal
from tests.cli.conftest import ROOT

SAMPLED = {"max_depth": 3, "subsample": 0.7, "colsample_bynode": 0.8, "seed": 3}


def table(rows=300, cols=5, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, cols)).astype(np.float32)
    noise = rng.normal(size=rows).astype(np.float32) / 2
    return x, 2 * x[:, 0] + x[:, 1] * x[:, 2] + noise


def trained(data, label=None, params=SAMPLED, rounds=4, **arguments):
    return lineal.train(params, lineal.Dataset(data, label, **arguments), rounds)


def saved(model):
    booster = model.get_booster() if hasattr(model, "get_booster") else model
    return bytes(booster.save_raw("json"))


def cold(fit):
    lineal.clear_cache()
    return fit()


def activity(opcode):
    """How often an operator has been computed, and how often found in the cache."""
    rows = [row for row in lineal.stats()["heavy_hitters"] if row["opcode"] == opcode]
    return np.array([sum(row[key] for row in rows) for key in ("count", "hits")])


def run_python(code, folder=None, package=ROOT / "python", env=None):
    """What a program printed in an interpreter of its own."""
    result = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(code)],
        cwd=folder,
        env={**os.environ, "PYTHONPATH": str(package), **(env or {})},
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )
    assert result.returncode == 0, result.stderr
    return result.stdout
