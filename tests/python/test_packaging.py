"""What an installation relies on. tests/install makes real ones, which takes minutes."""

import os
import shutil
import subprocess
import sys

import pytest

import lineal
from tests.cli.conftest import BUILD, ROOT

from .samples import run_python

ELSEWHERE = {"LINEAL_BUILD": "/nonexistent"}
needs_build_tools = pytest.mark.skipif(
    not all(map(shutil.which, ("cmake", "ninja", "cc"))), reason="no build tools"
)


def configure(folder, *flags):
    command = ["cmake", "-S", ROOT, "-B", folder, "-G", "Ninja", *flags]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The package as a wheel lays it out."""
    folder = tmp_path_factory.mktemp("site")
    shutil.copytree(ROOT / "python" / "lineal", folder / "lineal")
    for name in ("lineal", "liblineal.so"):
        shutil.copy(BUILD / name, folder / "lineal")
    return folder


def test_the_package_needs_only_numpy(site):
    program = """
        import pickle, sys

        class OnlyNumPy:
            def find_spec(self, name, *_):
                if name.partition(".")[0] not in {"numpy", "lineal", *sys.stdlib_module_names}:
                    raise ModuleNotFoundError(name)

        sys.meta_path.insert(0, OnlyNumPy())
        from lineal import *

        model = Classifier(n_estimators=2, min_child_weight=0).fit([[0], [1]], ["a", "b"])
        print(*pickle.loads(pickle.dumps(model)).predict([[1], [0]]), run("a = 6", outputs="a"))
    """
    assert run_python(program, site, site, ELSEWHERE) == "b a {'a': 6}\n"


def test_the_command_comes_with_the_package(site):
    result = subprocess.run(
        [sys.executable, "-m", "lineal", "-s", 'print(6 * 7); stop("enough")'],
        cwd=site,
        env=os.environ | ELSEWHERE,
        capture_output=True,
        text=True,
        check=False,
    )
    assert (result.returncode, result.stdout) == (1, "42\n")
    assert "enough" in result.stderr


def test_the_wheel_has_the_librarys_version():
    assert f'\nversion = "{lineal.__version__}"\n' in (ROOT / "pyproject.toml").read_text()


@needs_build_tools
def test_the_wheels_openblas_has_every_routine(command, tmp_path):
    wheel = ["-DSKBUILD=2", f"-DSKBUILD_METADATA_DIR={tmp_path}", "-DLINEAL_CUDA=OFF"]
    configured = configure(tmp_path, *wheel)
    if "Lineal needs" in configured.stderr:
        pytest.skip("this machine lacks the libraries that a build needs")
    assert configured.returncode == 0, configured.stderr
    subprocess.run(["cmake", "--build", tmp_path, "--target", "lineal_blas"], check=True)
    script = """X = rand(rows=99, cols=40, seed=1); [U, S, V] = svd(X); [w, E] = eigen(t(X) %*% X)
        print(max(abs(solve(E, E %*% diag(w)) - diag(rev(diag(S))^2))) < 1e-9)"""
    result = command.run(
        "-s", script, "--device", "cpu", env={"LD_LIBRARY_PATH": str(tmp_path), "LD_DEBUG": "files"}
    )
    assert result.stdout == "TRUE\n"
    assert f"calling init: {tmp_path}/liblineal_blas.so" in result.stderr


@needs_build_tools
def test_a_build_that_lacks_a_library_says_how_to_install_it(tmp_path):
    hidden = [f"-DCMAKE_FIND_ROOT_PATH={tmp_path}", "-DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY"]
    result = configure(tmp_path, *hidden)
    assert result.returncode != 0
    assert "apt-get install libjson-c-dev" in result.stderr
