"""The peer tests drive the program with the fixtures of tests/cli."""

import pytest

from bench import systemds
from tests.cli.conftest import gpu, lineal  # noqa: F401


@pytest.fixture(scope="session", autouse=True)
def _require_oracle():
    if reason := systemds.why_missing():
        pytest.fail(reason, pytrace=False)
