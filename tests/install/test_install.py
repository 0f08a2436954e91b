"""Installs the last commit in each way, into an environment that has nothing else.

It needs a package index, and compiles three times unless ccache is installed.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SYSTEM_LIBRARIES = r"lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so|ld-linux"
# It uses the DML library, BLAS and LAPACK.
SCRIPT = """X = rand(rows=99, cols=40, seed=1); [U, S, V] = svd(X)
B = lm(X=U %*% S %*% t(V), y=X[, 2] * 7, verbose=FALSE)"""
PROGRAM = f"""
import lineal
model = lineal.Classifier(min_child_weight=0).fit([[0], [1]], ["a", "b"])
print(*model.predict([[1], [0]]), lineal.run({SCRIPT!r}, outputs="B")["B"][1, 0].round(3))
print(open("/proc/self/maps").read())
"""


def run(*command, cwd, env=None):
    inherited = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "LINEAL_BUILD")}
    result = subprocess.run(
        command, cwd=cwd, env=inherited | (env or {}), capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.mark.parametrize("way", ["wheel", "folder", "git"])
def test_an_installation_works_outside_the_checkout(way, tmp_path):
    source, tools = tmp_path / "source", tmp_path / "environment" / "bin"
    run("git", "clone", "--quiet", ROOT, source, cwd=tmp_path)
    run(sys.executable, "-m", "venv", tools.parent, cwd=tmp_path)
    # With the build inside the source, each way compiles the same relative paths.
    building = {"SKBUILD_BUILD_DIR": "build/wheel", "CCACHE_BASEDIR": "/"}
    if shutil.which("ccache"):
        building |= {f"CMAKE_{each}_COMPILER_LAUNCHER": "ccache" for each in ("C", "CUDA")}
    package = f"git+file://{source}" if way == "git" else "."
    if way == "wheel":
        run(tools / "pip", "wheel", "--no-deps", "-w", tmp_path, ".", cwd=source, env=building)
        (package,) = tmp_path.glob("lineal-*-py3-none-*.whl")
        assert package.stat().st_size < 40e6
    run(tools / "pip", "install", package, cwd=source, env=building)
    shutil.rmtree(source)

    installed = set(re.findall(r"^[\w-]+", run(tools / "pip", "freeze", cwd=tmp_path), re.M))
    assert installed == {"lineal", "numpy"}
    answers, maps = run(tools / "python", "-c", PROGRAM, cwd=tmp_path).split("\n", 1)
    assert answers == "b a 7.0"
    assert "/lineal/liblineal_blas.so" in maps
    script = SCRIPT + "; print(round(sum(B)))"
    assert run(tools / "lineal", "-s", script, cwd=tmp_path) == "7.0\n"

    (folder,) = tools.parent.glob("lib/python*/site-packages/lineal")
    has_nvcc = shutil.which("nvcc") or Path("/usr/local/cuda/bin/nvcc").exists()
    wants_cuda = has_nvcc and os.environ.get("LINEAL_CUDA", "ON") != "OFF"
    assert (folder / "liblineal_cuda.so").exists() == bool(wants_cuda)
    for binary in (folder / "lineal", *folder.glob("*.so")):
        needed = re.findall(r"NEEDED.*\[(.*)\]", run("readelf", "-d", binary, cwd=tmp_path))
        # Ranks must use the MPI that launches them, so that one is never carried.
        allowed = SYSTEM_LIBRARIES + ("|libmpi" if binary.name == "liblineal_mpi.so" else "")
        assert [name for name in needed if not re.match(allowed, name)] == [], binary
