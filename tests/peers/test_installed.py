"""SystemDS's own builtins and nn library give its results through --builtin-path."""

import os
import re
from contextlib import closing
from pathlib import Path

import pytest
from differential.compare import difference
from differential.scripts import Script
from differential.systems import Desk, Lineal, SystemDS, unpack_scripts
from differential.written import names_in

from bench.systemds import why_missing
from tests.cli.conftest import BUILD, SHARED

SCRIPTS = Path(__file__).with_name("installed")
LAST_CALL = re.compile(r"(?:.*; )?(?:\[?([a-d, ]+?)\]? = )?(\w+)\(")
CALLS = {
    LAST_CALL.match(line)[2]: line
    for line in (SCRIPTS / "calls.dml").read_text().splitlines()
    if line and not line.startswith("#")
}
LENET = Script("lenet", SCRIPTS / "lenet.dml")
SECONDS = 120


@pytest.fixture(scope="session", autouse=True)
def _require_oracle():
    if reason := why_missing():
        pytest.skip(reason)


@pytest.fixture(scope="module")
def answers(tmp_path_factory):
    """LINEAL_ANSWERS may name a folder that keeps SystemDS's answers between runs."""
    return Path(os.environ.get("LINEAL_ANSWERS") or tmp_path_factory.mktemp("answers")).resolve()


@pytest.fixture(scope="module")
def peer(answers, tmp_path_factory):
    desk = Desk(tmp_path_factory.mktemp("peer") / "desk", [unpack_scripts(answers)])
    with closing(SystemDS(answers, desk, SECONDS)) as systemds:
        yield systemds


@pytest.fixture
def assert_agrees(answers, peer, tmp_path):
    def check(script, *flags):
        command = [BUILD / "lineal", "--builtin-path", unpack_scripts(answers), *flags]
        ours = Lineal(command, Desk(tmp_path / "desk", []), SECONDS).run(script, tmp_path / "files")
        theirs = peer.run(script)
        assert not theirs.failure, f"SystemDS: {theirs.failure[-300:]}"
        assert theirs.printed.strip() or names_in(theirs.files)
        assert not ours.failure, ours.failure
        found = difference(ours, theirs)
        assert not found, found
        return ours

    return check


@pytest.mark.skipif(not SHARED.is_dir(), reason="the shared data folder is absent")
@pytest.mark.parametrize("name", CALLS)
def test_builtin(assert_agrees, tmp_path, name):
    results = re.findall(r"\w", LAST_CALL.match(CALLS[name])[1] or "")
    writes = [f'write({result}, "{result}")' for result in results]
    path = tmp_path / f"call_{name}.dml"
    path.write_text("\n".join([(SCRIPTS / "prelude.dml").read_text(), CALLS[name], *writes, ""]))
    assert_agrees(Script(name, path, ("-nvargs", f"wine={SHARED / 'data' / 'wine.csv'}")))


def test_lenet_trains_with_the_same_losses(assert_agrees):
    losses = [float(line) for line in assert_agrees(LENET, "--device", "cpu").printed.split()]
    assert losses[-1] < losses[0] / 4


@pytest.mark.usefixtures("gpu")
def test_lenet_trains_with_the_same_losses_on_the_gpu(assert_agrees):
    assert_agrees(LENET, "-gpu", "force")
