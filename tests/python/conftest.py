"""The package is imported from python/, and uses the library in LINEAL_BUILD."""

import os

import pytest
from tests.cli.conftest import BUILD, Lineal, gpu  # noqa: F401

import lineal

os.environ["LINEAL_BUILD"] = str(BUILD)  # the same from any working folder
os.environ["MPLBACKEND"] = "agg"


@pytest.fixture(autouse=True)
def _default_options():
    yield
    lineal.configure(**dict.fromkeys(lineal.configure()))


@pytest.fixture
def command(tmp_path):
    """The `lineal` program, run in the test's folder."""
    return Lineal(tmp_path)
