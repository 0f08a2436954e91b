"""The differential runner sees the differences that it is there to find. It needs no Java here."""

import pytest
from conftest import BUILD
from differential.scripts import Script, pick
from differential.systems import OUT_OF_TIME, Desk, Lineal, Outcome
from differential.verdict import Verdict, judge


def test_scripts_are_picked_by_their_text(tmp_path):
    texts = {
        "alone": 'n = ifdef($n, 3) # read($1)\nprint("#" + n)',
        "writes": 'write(t(X), $2, format="csv")',
        "named": "write(X, $out)",
        "sized": "write(matrix(1, $1, 1), $2)",
        "reads": 'print("#"); X = read("x")',
        "template": "X = $$size$$",
        "remote": 'X = federated(addresses=list("a"))',
    }
    for name, text in texts.items():
        (tmp_path / f"{name}.dml").write_text(text)
    picked, passed_over = pick(tmp_path)
    assert {script.name: script.arguments for script in picked} == {
        "alone.dml": (),
        "writes.dml": ("-args", "out1", "out2"),
        "named.dml": ("-nvargs", "out=out_out"),
    }
    assert passed_over == {
        "sized.dml": "needs an argument",
        "reads.dml": "reads a file",
        "template.dml": "is a template",
        "remote.dml": "needs other machines",
    }


def writes(cells, rows=1, options=""):
    return f'write(matrix("{cells}", {rows}, {len(cells.split()) // rows}), "x"{options})'


@pytest.mark.parametrize(
    ("ours", "theirs", "verdict"),
    [
        ('print("a 0.1000000000001")', 'print("a 0.1")', Verdict.EQUAL),
        ("print(0.10001)", "print(0.1)", Verdict.DIFFERENT),
        ("print(2.0)", "print(2)", Verdict.DIFFERENT),
        ("print(1)", "print(1); print(1)", Verdict.DIFFERENT),
        (writes("1 1e-17 NaN"), writes("1 0 NaN"), Verdict.EQUAL),
        (writes("1e12 1 1"), writes("1e12 1 1.001"), Verdict.DIFFERENT),
        (writes("1 NaN"), writes("1 2"), Verdict.DIFFERENT),
        (writes("1 2"), writes("1 2", rows=2), Verdict.DIFFERENT),
        (writes("1 2", 1, ', "csv"'), writes("1 3", 1, ', "csv"'), Verdict.DIFFERENT),
        (writes("1 2", 1, ', "mm"'), writes("1 3", 1, ', "mm"'), Verdict.DIFFERENT),
        ('write(1.5, "x")', 'write(1.5, "y")', Verdict.DIFFERENT),
        ('write(rand(rows=2, cols=3), "x")', writes("1 2 3 4 5 6", 2), Verdict.SAME_SHAPE),
        ('write(rand(rows=3, cols=2), "x")', writes("1 2 3 4 5 6", 2), Verdict.DIFFERENT),
        ('write(rand(rows=1, cols=2, seed=1), "x")', writes("1 2"), Verdict.DIFFERENT),
        ("print(sum(rand()))", "print(-1.5e-9)", Verdict.SAME_SHAPE),
        ("print(sum(rand()))", "print(1)", Verdict.DIFFERENT),
        ("x = paramserv()", "print(1)", Verdict.UNSUPPORTED),
        ('stop("no")', "print(1)", Verdict.FAILS),
        ("print(1)", 'stop("no")', Verdict.PEER_FAILS),
    ],
)
def test_verdict(tmp_path, ours, theirs, verdict):
    """Lineal stands in for the peer, on a script of its own."""
    lineal = Lineal([BUILD / "lineal"], Desk(tmp_path / "desk", []), seconds=600)
    (tmp_path / "ours.dml").write_text(ours)
    (tmp_path / "theirs.dml").write_text(theirs)
    answer = lineal.run(Script("theirs", tmp_path / "theirs.dml"), tmp_path / "answer")
    assert judge(Script("ours", tmp_path / "ours.dml"), answer, lineal, tmp_path)[0] is verdict


def test_running_out_of_time_counts_against_lineal(tmp_path):
    lineal = Lineal([BUILD / "lineal"], Desk(tmp_path / "desk", []), seconds=0.1)
    (tmp_path / "endless.dml").write_text("while (TRUE) {}")
    script, answer = Script("endless", tmp_path / "endless.dml"), Outcome("", "", tmp_path)
    assert judge(script, answer, lineal, tmp_path) == (Verdict.FAILS, OUT_OF_TIME)
