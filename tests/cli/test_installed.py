"""What `make install` gives, used from another place than it was installed for."""

import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest
from conftest import BUILD, ROOT

EXAMPLE = ROOT / "examples" / "c"
ANSWERS = "100 trees say 9.0\nleast squares says 9.0\n"


def run(*command, **env):
    result = subprocess.run(
        command, env=os.environ | env, capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    if not all(map(shutil.which, ("cmake", "cc", "c++", "pkg-config", "nm", "readelf"))):
        pytest.skip("no build tools")
    settings = BUILD / "CMakeCache.txt"
    if not settings.exists() or f"CACHEFILE_DIR:INTERNAL={BUILD}\n" not in settings.read_text():
        pytest.skip("the build was made elsewhere")
    if "LINEAL_SANITIZE:STRING=\n" not in settings.read_text():
        pytest.skip("a sanitized library needs a sanitized program")
    stage = tmp_path_factory.mktemp("stage")
    run("cmake", "--install", BUILD, "--prefix", "/opt/lineal", DESTDIR=str(stage))
    return (stage / "opt" / "lineal").rename(stage / "moved")


@pytest.fixture(scope="module")
def library(prefix):
    (found,) = prefix.glob("**/liblineal.so")
    return found


def pkg_config(library, *questions):
    folder = str(library.parent / "pkgconfig")
    return shlex.split(run("pkg-config", *questions, "lineal", PKG_CONFIG_PATH=folder))


@pytest.mark.parametrize("compiler", ["cc -std=c99", "c++ -std=c++11 -x c++"])
def test_the_example_builds_through_pkg_config(library, compiler, tmp_path):
    strict = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]
    flags = pkg_config(library, "--cflags", "--libs")
    run(*compiler.split(), *strict, EXAMPLE / "parabola.c", *flags, "-o", tmp_path / "parabola")
    assert run(tmp_path / "parabola", LD_LIBRARY_PATH=str(library.parent)) == ANSWERS


def test_the_example_builds_through_cmake(prefix, tmp_path):
    run("cmake", "-S", EXAMPLE, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path)
    assert run(tmp_path / "parabola") == ANSWERS


def test_the_parts_have_one_version(prefix, library):
    _, version = run(prefix / "bin" / "lineal", "--version").split()
    assert pkg_config(library, "--modversion") == [version]
    assert library.resolve().name == f"liblineal.so.{version}"
    major = version.partition(".")[0]
    assert f"[liblineal.so.{major}]" in run("readelf", "--dynamic", library)


def test_the_library_exports_what_the_headers_declare(prefix, library):
    headers = "".join(path.read_text() for path in prefix.glob("include/**/*.h"))
    declared = re.findall(r"^LIN_API [^(]*?(\w+)\(", headers, re.M)
    exported = run("nm", "--dynamic", "--defined-only", "--format=just-symbols", library)
    assert set(exported.split()) == set(declared)


def test_the_program_and_the_library_find_the_plugins(prefix, library):
    plugins = library.parent / "lineal"
    built = {path.name for path in BUILD.glob("liblineal_*.so")}
    assert {path.name for path in plugins.glob("*")} == built
    plugins.mkdir(exist_ok=True)
    shutil.copy(BUILD / "tests" / "libtest_plugin.so", plugins / "liblineal_cuda.so")
    assert "test device" in run(prefix / "bin" / "lineal", "info", LINEAL_CUDA_PLUGIN="")

    program = "import lineal; lineal.run('print(6 * 7)', device='cuda')"
    found_by = {"PYTHONPATH": str(ROOT / "python"), "LINEAL_BUILD": str(library.parent)}
    assert run(sys.executable, "-c", program, LINEAL_CUDA_PLUGIN="", **found_by) == "42\n"
