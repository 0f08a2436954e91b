"""Products are taken in a cheaper order, but only where that cannot move a NaN or an infinity."""

import pytest
from conftest import numbers, runs

DATA = """
U = rand(rows=700, cols=4, min=-1, max=1, seed=1)
V = rand(rows=700, cols=4, min=-1, max=1, seed=2)
A = rand(rows=700, cols=300, min=-1, max=1, seed=3)
v = rand(rows=700, cols=1, min=-1, max=1, seed=4)
"""
SQUARE_BYTES = 700 * 700 * 8


def peak(stats):
    return stats["cpu"]["peak_bytes"]


def both_ways(lineal, script):
    lines, stats = lineal.stats(script, "--no-fusion")
    expected, as_written = lineal.stats(script, "--no-fusion", "--no-rewrites")
    assert numbers(lines) == pytest.approx(numbers(expected), rel=1e-10, nan_ok=True)
    return stats, as_written


@pytest.mark.parametrize(
    "expression",
    [
        "max(U %*% t(V) %*% v)",
        "max(t(v) %*% (U %*% t(V)))",
        "max((2 * U - 1) %*% t(tanh(V)) %*% U %*% t(V) %*% v)",
        "sum(U %*% t(V))",
        "max(rowSums(U %*% t(V)))",
        "max(colSums(U %*% t(V)))",
        "max(diag(U %*% t(V)))",
        "sum(diag(t(t(U)) %*% t(V)))",
    ],
)
def test_the_square_product_is_never_made(lineal, expression):
    stats, as_written = both_ways(lineal, f"{DATA}; print({expression})")
    assert peak(stats) < SQUARE_BYTES / 4
    assert peak(as_written) > SQUARE_BYTES


def test_a_finished_operand_is_read_to_see_that_it_is_finite(lineal):
    stats, _ = both_ways(
        lineal, f"{DATA}; U[1, 1] = 5; print(sum(U)); print(max(U %*% t(V) %*% v))"
    )
    assert peak(stats) < SQUARE_BYTES / 4


@pytest.mark.parametrize("cell", ["NaN", "Inf", "1e308"])
@pytest.mark.parametrize("result", ["U %*% t(V) %*% v", "rowSums(U %*% t(V))"])
def test_an_operand_that_may_not_be_finite_keeps_its_place(lineal, cell, result):
    script = f"{DATA}; U[3, 1] = {cell}; print(nrow(U) + sum(U == 0)); print(sum(is.nan({result})))"
    stats, _ = both_ways(lineal, script)
    assert peak(stats) > SQUARE_BYTES


@pytest.mark.parametrize("fold", ["sum(t(A))", "max(rowSums(t(A)))", "max(colSums(t(A)))"])
def test_sums_of_a_transpose_do_not_form_it(lineal, fold):
    stats, as_written = both_ways(lineal, f"{DATA}; print({fold})")
    assert peak(stats) < 0.6 * peak(as_written)


def test_a_long_loop_comes_to_keep_the_gram_matrix(lineal):
    script = f"""{DATA}; w = v[1:300, ]; print(sum(A))
        for (i in 1:200) {{ w = t(A) %*% A %*% w; w = w / max(abs(w)) }}
        print(sum(w))"""
    stats, _ = both_ways(lineal, script)
    assert runs(stats, "tsmm") == 1
    assert 0 < runs(stats, "tba+*") < 50
