"""The record of stdlib's cases is what the peers give, and SystemDS's own scripts compile."""

import re
import zipfile

import library
import pytest

from bench import systemds
from tests.cli.conftest import shared  # noqa: F401


@pytest.mark.parametrize("name", library.TOLERANCES)
def test_record_is_the_peers(shared, name):  # noqa: F811
    library.assert_agree(name, library.recorded(name), library.ask(name, shared))


def test_every_builtin_and_layer_of_systemds_is_checked(lineal):
    folders = tuple(
        f"scripts/{name}/" for name in ("builtin", "nn/layers", "nn/optim", "nn/networks")
    )
    with zipfile.ZipFile(systemds.HOME / "SystemDS.jar") as jar:
        scripts = [name for name in jar.namelist() if name.endswith(".dml")]
        jar.extractall(lineal.folder / "home", scripts)
    # These source files that the jar lacks.
    scripts = [name for name in scripts if not re.search("deepWalk|sherlock", name)]
    chosen = [name for name in scripts if name.startswith(folders)]
    assert len(chosen) > 250
    sources = "".join(f'source("{name}") as s{i}\n' for i, name in enumerate(chosen))
    assert lineal.prints(sources + "print(1)", "--builtin-path", "home") == ["1"]
