"""lineal.report."""

import threading

import numpy as np
import pytest

import lineal
from tests.cli.recorded import record_of, sites_of, total, tracks_of

X = np.random.default_rng(0).normal(size=(200, 3))
y = X[:, 1] * 2


@pytest.fixture(autouse=True)
def _empty_cache():
    lineal.clear_cache()


def test_it_records_its_block_alone_and_keeps_the_cache(tmp_path):
    lineal.Regressor(n_estimators=5).fit(X, y)
    with lineal.report(tmp_path / "run.html", trace=tmp_path / "run.json", title="<fits>"):
        lineal.Regressor(n_estimators=8).fit(X, y, eval_set=[(X, y)])
    lineal.Regressor(n_estimators=20).fit(X, y)
    record = record_of(tmp_path / "run.html")
    (fit,) = record["fits"]["latest"]
    assert (record["title"], fit["rounds"], fit["rounds_at_hand"]) == ("<fits>", 8, 5)
    assert fit["importances"][0]["index"] == 1
    assert total(record, "count", name="round") == 3
    events = [event for track in tracks_of(tmp_path / "run.json").values() for event in track]
    assert sum(event["name"] == "round" for event in events) == 3


def test_each_script_keeps_its_own_lines(tmp_path):
    with lineal.report(tmp_path / "run.html"):
        for scale in (1, 2):
            lineal.run("s = sum(X)", inputs={"X": X * scale}, outputs=["s"])
        lineal.run("\nG = t(X) %*% X", inputs={"X": X}, outputs=["G"])
    record = record_of(tmp_path / "run.html")
    assert [script["runs"] for script in record["scripts"]] == [2, 1]
    assert total(record, "count", name="sum", script=0, line=1) == 2
    assert total(record, "count", name="gram", script=1, line=2) == 1


def test_scripts_at_once_put_no_work_on_a_wrong_line(tmp_path, monkeypatch):
    def run_another(*_, **__):
        other = threading.Thread(target=lineal.run, args=("G = inv(X)", {"X": X[:3]}, ["G"]))
        other.start()
        other.join()

    with lineal.report(tmp_path / "run.html"):
        monkeypatch.setattr("builtins.print", run_another)
        lineal.run("print(sum(X))", inputs={"X": X})
        monkeypatch.undo()
    record = record_of(tmp_path / "run.html")
    (inverse,) = sites_of(record, name="inv")
    assert "line" not in inverse
    assert record["unlisted_runs"] == 1


def test_only_the_latest_fits_are_kept(tmp_path):
    with lineal.report(tmp_path / "run.html"):
        for rounds in range(1, 21):
            lineal.Regressor(n_estimators=rounds, max_depth=1).fit(X, y)
    fits = record_of(tmp_path / "run.html")["fits"]
    assert fits["count"] == 20
    assert [fit["rounds"] for fit in fits["latest"]] == list(range(5, 21))


@pytest.mark.parametrize(
    ("failure", "outcome"), [(KeyError, "failed"), (KeyboardInterrupt, "interrupted")]
)
def test_an_exception_is_reported_and_passed_on(tmp_path, failure, outcome):
    with pytest.raises(failure), lineal.report(tmp_path / "run.html"):
        raise failure("a\0b\ud800")
    record = record_of(tmp_path / "run.html")
    assert record["outcome"] == outcome
    assert record["message"].startswith(failure.__name__)


def test_misuse_is_refused(tmp_path):
    with pytest.raises(ValueError, match="give the path"), lineal.report():
        pass
    both = tmp_path / "both"
    with pytest.raises(ValueError, match="a file each"), lineal.report(both, trace=str(both)):
        pass
    with lineal.report(tmp_path / "outer.html"):
        with pytest.raises(ValueError, match="recorded already"), lineal.report(tmp_path / "inner"):
            pass
        lineal.run("s = sum(X)", inputs={"X": X}, outputs=["s"])
    assert sites_of(record_of(tmp_path / "outer.html"), name="sum")
    with pytest.warns(UserWarning, match="new context"), lineal.report(tmp_path / "run.html"):
        lineal.configure(cache_memory="64M")
