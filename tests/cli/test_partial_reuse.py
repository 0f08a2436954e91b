"""Results assembled from cached pieces equal those computed whole, and cost less."""

import pytest
from conftest import numbers, runs

OFF = ("--no-partial-reuse", "--no-rewrites")
DATA = """
n = 24000
X = rand(rows=n, cols=24, min=-1, max=1, seed=1)
D = rand(rows=500, cols=24, min=-1, max=1, seed=2)
Y = rand(rows=24, cols=12, min=-1, max=1, seed=3)
Z = rand(rows=n, cols=24, min=-1, max=1, seed=4)
d = rand(rows=n, cols=1, seed=5)
ones = matrix(1, rows=n, cols=1)
gram = function(Matrix[Double] A) return (Matrix[Double] G) { G = t(A) %*% A }
show = function(Matrix[Double] M) { print(sum(M * rand(rows=nrow(M), cols=ncol(M), seed=9))) }
"""
# What is computed first, and what is then wanted.
PATTERNS = {
    "intercept": ("gram(X)", "gram(cbind(X, ones))"),
    "new column": ("gram(X)", "gram(cbind(X, d))"),
    "column before the intercept": ("gram(cbind(X, ones))", "gram(cbind(X, d, ones))"),
    "another column": ("gram(cbind(X, Z[, 1], ones))", "gram(cbind(X, Z[, 2], ones))"),
    "new rows": ("gram(X)", "gram(rbind(X, D))"),
    "product of new rows": ("X %*% Y", "rbind(X, D) %*% Y"),
    "product with ones": ("X %*% Y", "X %*% cbind(Y, matrix(1, 24, 1))"),
    "product with a column": ("X %*% Y", "X %*% cbind(Y, t(D[1, ]))"),
    "cells of two rbinds": ("X * Z", "rbind(X, D) * rbind(Z, D)"),
    "cells of two cbinds": ("X * Z", "cbind(X, d) * cbind(Z, ones)"),
    "column sums": ("colSums(X)", "colSums(cbind(X, d))"),
    "column maxima of new rows": ("colMaxs(X)", "colMaxs(rbind(X, D))"),
    "row minima": ("rowMins(X)", "rowMins(cbind(X, d))"),
    "first columns of a product": ("X %*% Y", "X %*% Y[, 1:5]"),
    "some rows of a product": ("X %*% Y", "X[1001:4000, ] %*% Y"),
    "some columns": ("gram(X)", "gram(X[, 3:9])"),
    "columns in another order": ("gram(X)", "gram(cbind(X[, 20:22], X[, 2], X[, 7]))"),
    "columns against a label": ("t(X) %*% d", "t(cbind(X[, 9:20], X[, 2])) %*% d"),
}


def compare(lineal, script, *flags):
    """The statistics of a run whose numbers equal those without partial reuse."""
    lines, stats = lineal.stats(script, *flags)
    expected = numbers(lineal.prints(script, "--device", "cpu", *OFF))
    assert numbers(lines) == pytest.approx(expected, rel=1e-11, nan_ok=True)
    return stats


@pytest.mark.parametrize("name", PATTERNS)
def test_a_result_is_assembled_from_an_earlier_one(lineal, device, name):
    first, second = PATTERNS[name]
    script = f"{DATA}; A = {first}; show(A); B = {second}; show(B); show(A)"
    assert compare(lineal, script, "--device", "cuda")["reuse"]["partial_hits"] >= 1


def test_growing_projections_are_read_out_of_one_product_and_one_gram_matrix(lineal):
    script = f"""{DATA}; W = rand(rows=24, cols=60, seed=6)
        for (k in 1:60) show(gram(cbind(X %*% W[, 1:k], ones)))"""
    stats = compare(lineal, script, "--no-fusion")
    assert runs(stats, "ba+*") < 15
    assert runs(stats, "tsmm") < 30


def test_a_forward_selection_stops_passing_over_the_data(lineal, device):
    script = f"""{DATA}; kept = ones
        for (s in 1:6) {{
          for (j in s:24) {{
            C = cbind(kept, X[, j])
            show(solve(gram(C) + diag(matrix(1, s + 1, 1)), t(C) %*% d))
          }}
          kept = cbind(kept, X[, 4 * s])
        }}"""
    stats = compare(lineal, script, "--device", "cuda", "--no-fusion")
    assert runs(stats, "tsmm") + runs(stats, "tba+*") < 60
    assert runs(stats, "pick") > 200


FOLDS = """
n = 200003
X = rand(rows=n, cols=100, min=-1, max=1, seed=1)
losses = matrix(0, 5, 1)
for (k in 1:5) {
  first = ((k - 1) * n) %/% 5 + 1; last = (k * n) %/% 5
  if (k == 1) A = X[(last + 1):n, ] else if (k == 5) A = X[1:(first - 1), ]
  else A = rbind(X[1:(first - 1), ], X[(last + 1):n, ])
  losses[k, 1] = max(t(A) %*% A)
}
print(sum(losses))
"""


def test_folds_share_the_gram_matrices_of_their_rows(lineal):
    stats = compare(lineal, FOLDS, "--device", "cpu")
    assert stats["reuse"]["partial_hits"] >= 4
    assert runs(stats, "gather") == 0
    # Four blocks, three of which are each cut once or twice.
    assert runs(stats, "tsmm") <= 12


def test_nan_and_infinity_land_where_they_would(lineal):
    script = f"""{DATA}; X[5, 2] = NaN; X[7, 3] = Inf; d[7, 1] = 0
        print(nrow(gram(X)) + sum(is.nan(gram(X))))
        G = gram(cbind(X, d)); print(sum(is.nan(G))); print(sum(G == Inf)); print(sum(G == -Inf))"""
    assert compare(lineal, script)["reuse"]["partial_hits"] >= 1


def test_views_of_the_same_cells_are_one_node(lineal):
    script = f"""{DATA}; show(gram(X))
        show(gram(rbind(X[1:10, ], X[11:n, ]))); C = cbind(d, X); show(gram(C[, 2:25]))"""
    assert runs(compare(lineal, script, "--no-fusion"), "tsmm") == 1


def test_a_piece_that_the_script_derives_from_the_result_makes_no_cycle(lineal):
    script = f"""{DATA}; P = cbind(X, d); G = gram(P)
        V = cbind(X[, 1:23], X[, 24], ones * sum(G)); W = V[, 1:24]; show(gram(W)); show(G)"""
    compare(lineal, script)


def test_a_trace_has_the_operators_as_written(lineal):
    script = f"""{DATA}; show(gram(X)); C = cbind(X, d); G = gram(C); write(G, "G", format="csv")"""
    lineal.prints(script, "-lineage", "reuse_hybrid")
    trace = (lineal.folder / "G.lineage").read_text()
    assert "cbind" in trace
    assert "rbind" not in trace


def test_an_evicted_result_is_made_again_with_the_same_bits(lineal):
    script = f"""{DATA}
        for (i in 1:3) {{
          print(sum(sin(1e6 * gram(cbind(X, d, ones, Z[, 1])) + 0 * i)))
          show(gram(X)); show(gram(cbind(X, d)))
        }}"""
    lines = lineal.prints(script, "--cache-memory", "6K", "--no-fusion")
    assert lines[0] == lines[3] == lines[6]
