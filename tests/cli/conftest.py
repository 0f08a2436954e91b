"""Runs the built program as a user would."""

import json
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("LINEAL_BUILD", ROOT / "build" / "release")).resolve()
SHARED = Path(os.environ.get("LINEAL_SHARED", ROOT.parent / "shared")).resolve()

# Any number of ranks on this machine alone, which start quickly and end at once.
MPI_ENVIRONMENT = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
    "OMPI_MCA_plm": "isolated",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
}


@dataclass
class Lineal:
    """The program, run in a scratch folder."""

    folder: Path
    launcher: tuple = ()

    def run(self, *arguments, env=None):
        return subprocess.run(
            [*self.launcher, BUILD / "lineal", *map(str, arguments)],
            cwd=self.folder,
            env={**os.environ, **(env or {})},
            capture_output=True,
            text=True,
            errors="replace",
            timeout=600,
            check=False,
        )

    def ok(self, *arguments, env=None):
        """What a run that must succeed printed."""
        result = self.run(*arguments, env=env)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def prints(self, script, *flags, env=None):
        """The lines that a script prints."""
        return self.ok("-s", script, *flags, env=env).splitlines()

    def fails(self, script, *flags, env=None):
        """The message of a script that must fail cleanly."""
        result = self.run("-s", script, *flags, env=env)
        assert result.returncode == 1, (result.returncode, result.stdout, result.stderr)
        assert "Sanitizer" not in result.stderr, result.stderr
        return result.stderr

    def stats(self, script, *flags, env=None):
        """The lines that a script prints, and its statistics."""
        lines = self.prints(script, *flags, "--stats-json", "stats.json", env=env)
        return lines, json.loads((self.folder / "stats.json").read_text())

    def config(self, **keys):
        """The flags for a configuration of keys such as gpu_place_rulebased="true"."""
        names = {"sysds." + key.replace("_", "."): value for key, value in keys.items()}
        body = "".join(f"  <{name}>{value}</{name}>\n" for name, value in names.items())
        (self.folder / "config.xml").write_text(f"<root>\n{body}</root>\n")
        return "-config", "config.xml"


@pytest.fixture
def lineal(tmp_path):
    return Lineal(tmp_path)


@pytest.fixture
def mpi_environment(monkeypatch):
    """Skips the test without MPI."""
    if not (shutil.which("mpirun") and (BUILD / "liblineal_mpi.so").exists()):
        pytest.skip("no MPI")
    for name, value in MPI_ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
    # Open MPI never frees much of what it allocates, in components that it then unloads.
    monkeypatch.setenv("ASAN_OPTIONS", os.environ.get("ASAN_OPTIONS", "") + ":detect_leaks=0")


@pytest.fixture
def mpirun(tmp_path, mpi_environment):
    """Gives the program as that many ranks: mpirun(3).ok("train", ...)."""
    return lambda ranks: Lineal(tmp_path, ("mpirun", "--timeout", "120", "-n", str(ranks)))


@pytest.fixture
def shared():
    if not SHARED.is_dir():
        pytest.skip("the shared data folder is absent")
    return SHARED


@pytest.fixture(scope="session")
def gpu():
    """Skips the test unless a real GPU starts."""
    probe = Lineal(ROOT).run("-s", "print(1)", "-gpu", "force")
    if probe.returncode != 0:
        reason = f"no GPU: {probe.stderr.strip()}"
        if os.environ.get("LINEAL_REQUIRE_GPU") == "1":
            pytest.fail(reason)
        pytest.skip(reason)


@pytest.fixture(params=["test device", "cuda"])
def device(request):
    """Runs the test twice: with a device made of host memory as the GPU, and with the real one."""
    request.getfixturevalue("gpu" if request.param == "cuda" else "pretend_gpu")
    return request.param


@pytest.fixture
def pretend_gpu(monkeypatch):
    """Makes the test device the GPU, for tests of decisions that must not depend on the card."""
    monkeypatch.setenv("LINEAL_CUDA_PLUGIN", str(BUILD / "tests" / "libtest_plugin.so"))


def runs(stats, opcode, device=None):
    """How often an operator was computed."""
    rows = stats["heavy_hitters"]
    return sum(r["count"] for r in rows if r["opcode"] == opcode and device in (None, r["device"]))


def numbers(lines):
    return [float(line) for line in lines]
