"""Gives each fuzz target (tests/fuzz/) its seeds, its past findings and seeded mutations."""

import random
import re
import subprocess

import pytest
from conftest import BUILD, ROOT

FUZZ = ROOT / "tests" / "fuzz"
TARGETS = sorted(source.stem.removeprefix("fuzz_") for source in FUZZ.glob("fuzz_*.c"))
FINDINGS = sorted(FUZZ.glob("findings/*/*"))
MUTATIONS = 300
EDGES = [b"0", b"-1", b"1e308", b"NaN", b"2147483647", b"4294967296", b"9223372036854775807"]


def replay(target, paths, folder):
    result = subprocess.run(
        [BUILD / "tests" / f"fuzz_{target}", *paths],
        cwd=folder,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=600,
        check=False,
    )
    assert result.returncode == 0, result.stderr[-4000:]
    assert len(re.findall("^Executed ", result.stderr, re.MULTILINE)) == len(paths)


def mutate(data, others, chance):
    """Cuts, repeats, overwrites or splices a few bytes, or puts an edge case for a number."""
    start = chance.randrange(len(data) + 1)
    end = start + chance.choice([1, 1, 2, 8, 40])
    if chance.random() < 0.3 and (numbers := list(re.finditer(rb"\d+", data))):
        start, end = chance.choice(numbers).span()
        return data[:start] + chance.choice(EDGES) + data[end:]
    other = chance.choice(others)
    replacement = chance.choice(
        [
            b"",
            data[start:end] * 3,
            chance.randbytes(end - start),
            b"\xff" * (end - start),
            other[chance.randrange(len(other) + 1) :][:40],
        ]
    )
    return data[:start] + replacement + (data[end:] if chance.random() < 0.9 else b"")


@pytest.mark.parametrize("target", TARGETS)
def test_seeds_and_their_mutations_give_a_result_or_a_message(target, tmp_path):
    paths = sorted((FUZZ / "seeds" / target).iterdir())
    seeds = [path.read_bytes() for path in paths]
    chance = random.Random(target)
    for index in range(MUTATIONS):
        data = chance.choice(seeds)
        for _ in range(chance.randint(1, 3)):
            data = mutate(data, seeds, chance)
        paths.append(tmp_path / f"mutation-{index}")
        paths[-1].write_bytes(data)
    replay(target, paths, tmp_path)


@pytest.mark.parametrize("path", FINDINGS, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_past_finding_stays_mended(path, tmp_path):
    replay(path.parent.name, [path], tmp_path)
