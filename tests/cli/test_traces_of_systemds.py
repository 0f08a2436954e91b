"""`lineal replay` on the recorded traces of SystemDS 3.4.0, and on ones that it cannot take."""

import json

import pytest
from traces import CASES, RECORD, UNDER_DEDUP, check_replay, write_files

TRACED = json.loads(RECORD.read_text())
SEQ = "(0) (C) CP°seq°3°1°1000°1·SCALAR·INT64·true°3·SCALAR·INT64·true°1·SCALAR·INT64·true°xxx\n"


def refusal(lineal):
    result = lineal.run("replay", "out.lineage", "-o", "again")
    assert result.returncode == 1, result.stderr
    assert not (lineal.folder / "again").exists()
    return result.stderr


@pytest.mark.parametrize("case", CASES)
def test_replay_gives_what_systemds_wrote(lineal, case):
    check_replay(lineal, case, TRACED[case])


def test_a_workload_replays_on_the_device(lineal, device):
    write_files(lineal.folder, TRACED["logistic"])
    lineal.ok("replay", "out.lineage", "-o", "again", "-gpu", "force")
    got, want = ((lineal.folder / name).read_text().split() for name in ("again", "out"))
    assert list(map(float, got)) == pytest.approx(list(map(float, want)), rel=1e-9)


def test_a_doubt_that_nothing_settles_is_named(lineal):
    write_files(lineal.folder, TRACED["t(X) %*% (w * (X %*% v))"])
    (lineal.folder / "out").unlink()
    assert 'out.lineage:4: the trace does not record whether "mmchain" is' in refusal(lineal)


@pytest.mark.parametrize("cells", ["1,2\n3,1\n", "1,2\n3,NaN\n", "1,2\n", "1,2\n3,Infinity\n"])
def test_a_changed_input_is_noticed_by_the_output(lineal, cells):
    write_files(lineal.folder, TRACED['read("plain.csv", format="csv")'] | {"plain.csv": cells})
    assert "out.lineage does not reproduce out" in refusal(lineal)


def test_unchecked_patches_bring_a_warning(lineal):
    write_files(lineal.folder, {"out.lineage": TRACED[UNDER_DEDUP[0]]["out.lineage"]})
    result = lineal.run("replay", "out.lineage", "-o", "again")
    assert result.returncode == 0
    assert "warning: under dedup" in result.stderr


def test_a_long_trace_with_many_doubts(lineal):
    lines = [SEQ, "(1) (L) 0·SCALAR·INT64·true\n"]
    for k in range(2, 6002, 3):
        lines += [f"({k}) (I) tsmm (0)\n", f"({k + 1}) (I) castdts ({k})\n"]
        lines += [f"({k + 2}) (I) + ({k - 1}) ({k + 1})\n"]
    write_files(lineal.folder, {"out.lineage": "".join(lines)})
    lineal.ok("replay", "out.lineage", "-o", "again")
    assert (lineal.folder / "again").read_text() == "28000.0"


@pytest.mark.parametrize(
    ("trace", "message"),
    [
        (SEQ + "(1) (I) wumm (0)\n", ':2: the opcode "wumm" with 1 operand cannot be replayed'),
        (SEQ + "(1) (I) print (0)\n", ':2: the opcode "print"'),
        (SEQ + "(1) (I) ba+* (0)\n", ':2: the opcode "ba+*" with 1 operand'),
        ("(0) (C) CP°sample°9°3°4011°-1°1000°xxx\n", 'and the form "without a seed" cannot'),
        ("(0) (C) CP°createvar°p°f°false°FRAME°csv\n", 'and the form "FRAME" cannot'),
        ("(0) (C) CP°createvar°p°f°false°MATRIX°hdf5°1°1\n", 'the format "hdf5" is not supported'),
        ("(0) (L) b·MATRIX·FP64·false\n", ':1: the trace has the name "b" in place of a value'),
        ("(0) (C) CP°seq°3\n", ":1: the trace is damaged: expected more fields"),
        (SEQ + "(1) (I) ba+* (0) (0)\n", ":2:9: error: cannot multiply"),
        (SEQ + "(1) (I) exp (7)\n", ":2: the trace is damaged: expected the id of an earlier"),
        (SEQ + "(0) (I) exp (0)\n", ":2: the trace is damaged: expected a new id"),
        (SEQ + "(1) (L) 2·SCALAR·INT64·true\n", ":3: the trace is damaged: expected more lines"),
        (SEQ + "(1) (D) dedup_A (0)\n", ":2: the trace is damaged: expected the name of a patch"),
        (SEQ + "(1) (D) dedup_A (0)\n\npatch_A\n(2) (C) IN#1\n", ":5: the trace is damaged"),
        (SEQ + "(1) (D) dedup_A (0)\n\npatch_A\n(2) (D) dedup_A\n", ":5: the trace is damaged"),
    ],
)
def test_a_trace_is_refused_at_its_line(lineal, trace, message):
    write_files(lineal.folder, {"out.lineage": trace})
    assert message in refusal(lineal)
