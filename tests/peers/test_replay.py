"""`lineal replay` recomputes what a running SystemDS wrote, from its traces."""

import pytest
from traces import CASES, ask, check_replay


@pytest.fixture(scope="module")
def traced():
    return ask()


@pytest.mark.parametrize("case", CASES)
def test_replay_gives_the_oracles_output(lineal, traced, case):
    check_replay(lineal, case, traced[case])
