"""The package is imported from python/, and uses the library in LINEAL_BUILD."""

import os

import pytest

import lineal
from tests.cli.conftest import BUILD, Lineal, gpu, mpi_environment  # noqa: F401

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


@pytest.fixture
def pretend_gpu(monkeypatch):
    """Makes a device of host memory the GPU. A new budget makes a new context, which loads it."""
    monkeypatch.setenv("LINEAL_CUDA_PLUGIN", str(BUILD / "tests" / "libtest_plugin.so"))
    lineal.configure(gpu_memory="256M")
