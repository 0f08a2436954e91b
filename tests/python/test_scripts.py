"""`lineal.run`."""

import threading

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import lineal

from .samples import activity, table

X, Y = (array.astype(float) for array in table(2000, 40))
RIDGE = "B = solve(t(X) %*% X + diag(matrix(penalty, ncol(X), 1)), t(X) %*% y)"


def ridge(x, penalty):
    return lineal.run(RIDGE, {"X": x, "y": Y, "penalty": penalty}, "B")["B"]


def test_arrays_go_in_and_come_out():
    assert_allclose(ridge(X, 2)[:, 0], np.linalg.solve(X.T @ X + 2 * np.eye(40), X.T @ Y))


@pytest.mark.parametrize(
    "form",
    [
        np.asfortranarray,
        np.ndarray.tolist,
        pd.DataFrame,
        sparse.csr_array,
        lambda x: x.astype("i2"),
        lambda x: x[::-1].copy()[::-1],
    ],
)
def test_a_matrix_in_any_form(form):
    cells = np.arange(12.0).reshape(3, 4)
    out = lineal.run("T = t(A); S = A[2:3, 2:3]", {"A": form(cells)}, ["T", "S"])
    assert_array_equal(out["T"], cells.T)
    assert_array_equal(out["S"], cells[1:, 1:3])


def test_scalars_keep_their_types():
    inputs = {"n": 2**60 + 1, "x": np.float32(0.5), "flag": np.True_, "word": "é"}
    script = 'x = x * 4; flag = !flag; word = word + "!"; s = sum(matrix(1, 2, 2))'
    out = lineal.run(script, inputs, [*inputs, "s"])
    assert out == {"n": 2**60 + 1, "x": 2, "flag": False, "word": "é!", "s": 4}
    assert [type(value) for value in out.values()] == [int, float, bool, str, float]


def test_a_file_with_arguments_prints_to_pythons_output(tmp_path, capsys):
    (tmp_path / "s.dml").write_text("if ($loud) print($n * 2)")
    assert lineal.run(tmp_path / "s.dml", args={"n": 21, "loud": True}) == {}
    assert capsys.readouterr().out == "42\n"
    assert lineal.run("a = $1 + $2", outputs="a", args=[1, 2]) == {"a": 3}
    assert lineal.run("a = $1", outputs="a", args="word") == {"a": "word"}


def test_a_second_call_reuses_the_first_ones_work():
    lineal.clear_cache()
    ridge(X, 1)
    before = activity("tsmm")
    ridge(np.asfortranarray(X), 2)
    assert list(activity("tsmm") - before) == [0, 1]


def test_neither_inputs_nor_outputs_share_memory_with_the_cache():
    x = X.copy()
    first = lineal.run("G = t(X) %*% X", {"X": x}, "G")["G"]
    first[:] = 0
    assert_allclose(lineal.run("G = t(X) %*% X", {"X": x}, "G")["G"], X.T @ X)
    x[1234, 5] += 1
    assert_allclose(lineal.run("G = t(X) %*% X; X[1, 1] = 9", {"X": x}, ["G", "X"])["G"], x.T @ x)
    assert x[0, 0] == X[0, 0]


@pytest.mark.parametrize(
    ("script", "inputs", "message"),
    [
        ("a = 1\nB = X %*% X", {"X": X}, r"<script>:2:\d+: .*2000 x 40"),
        ('B = 1; stop("enough")', {}, "enough"),
        ("B = list(1, 2)", {}, "B is a list"),
        ("a = 1", {}, r"\bB\b"),
        ("B = X", {"X": np.zeros((2, 2, 2))}, "input X has 3 dimensions"),
        ("B = X", {"X": None}, "input X is None"),
        ("B = X", {"X": [["a"]]}, "cells of the input X must be numbers"),
        ("model.dml", {}, r"pass Path\('model.dml'\)"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_faults(script, inputs, message):
    with pytest.raises(ValueError, match=message):
        lineal.run(script, inputs, "B")


def test_a_script_does_not_run_on_the_small_stack_that_python_was_told_to_give():
    before = threading.stack_size(48 << 10)
    try:
        assert lineal.run("x = " + "abs(" * 190 + "-2" + ")" * 190, {}, "x") == {"x": 2}
    finally:
        assert threading.stack_size(before) == 48 << 10
