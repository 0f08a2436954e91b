"""Lineal prints what a running SystemDS prints."""

import pytest
from oracle import CASES, ask, assert_agree, recorded


@pytest.fixture(scope="module", params=CASES)
def answer(request):
    """A case's name, and the oracle's lines."""
    return request.param, ask(request.param)


def test_record_is_the_oracles(answer):
    name, want = answer
    assert_agree(recorded(name), want)


def test_cpu_agrees(lineal, answer):
    name, want = answer
    assert_agree(lineal.ok("--device", "cpu", *CASES[name]).splitlines(), want)


def test_gpu_agrees(lineal, gpu, answer):
    name, want = answer
    assert_agree(lineal.ok("-gpu", "force", *CASES[name]).splitlines(), want)
