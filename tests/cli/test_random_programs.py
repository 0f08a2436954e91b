"""No mix of reuse, fusion, storage, budgets and devices changes what a random script prints.

LINEAL_PROGRAMS sets how many scripts are tried, and LINEAL_FIRST_SEED where they start."""

import os
import random

import pytest
from conftest import numbers
from random_programs import program
from random_searches import search

FIRST = int(os.environ.get("LINEAL_FIRST_SEED", "0"))
SEEDS = range(FIRST, FIRST + int(os.environ.get("LINEAL_PROGRAMS", "30")))
MOST_ROWS = 20000
EVERYTHING_OFF = "--device cpu --threads 1 -lineage none --no-fusion --no-rewrites --no-sparse"
CHOICES = [
    ["", "--device cpu", "--device cuda", "--device cuda", "--device cuda:0,0", "-gpu"],
    ["", "", "", "-lineage none", "--cache-memory 200K", "--no-partial-reuse", "--cache-dir kept"],
    ["", "", "", "--no-fusion"],
    ["", "", "", "--no-rewrites"],
    ["", "", "--gpu-memory 3M", "--gpu-memory 16M"],
    ["", "", "--memory 24M"],
    ["--threads 1", "--threads 2", "--threads 3"],
]


def check_however_it_runs(lineal, script, seed):
    (lineal.folder / "random.dml").write_text(script)
    expected = numbers(lineal.ok("random.dml", *EVERYTHING_OFF.split()).split())
    rng = random.Random(seed)
    for _ in range(3):
        flags = " ".join(rng.choice(choices) for choices in CHOICES)
        printed = numbers(lineal.ok("random.dml", *flags.split()).split())
        assert printed == pytest.approx(expected, rel=1e-9, abs=1e-10), flags


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_script_prints_the_same_however_it_runs(lineal, device, seed):
    check_however_it_runs(lineal, program(seed, MOST_ROWS), seed)


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_a_random_search_prints_the_same_however_it_runs(lineal, device, seed):
    check_however_it_runs(lineal, search(seed), seed)
