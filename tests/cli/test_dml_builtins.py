"""Builtins on matrices, where SystemDS's records cannot speak: faults, reuse, and what it lacks."""

import math

import pytest
from conftest import numbers, runs

GIVEN = """X = matrix("3 1 2 5 1 0", 3, 2)
x = X[, 1]
S = matrix("1 2 2 4", 2, 2)
I = matrix(1, 2, 18)
"""
POOL = "max_pool(I, input_shape=[2,2,3,3], pool_size="
CONV = "input_shape=[2,2,3,3], filter_shape=[2,2,3,3])"

FAULTS = [
    ("table(x, X[, 2])", "table: 0, in row 3 and column 1, is below 1"),
    ("table(seq(1, 3), X[, 2], 3, 9)", "table: 0, in row 3 and column 1, is below 1"),
    ("table(x, X)", "table needs matrices of one shape, not x (3 x 1) and X (3 x 2)"),
    ("table(x * 1e10, x)", "30000000000 is too large for a row or column number"),
    ("table(x, x, 1, 2, 3, TRUE, 4)", "table takes 2 to 6 arguments, not 7"),
    ("order(target=X, by=3)", "cannot order by column 3 of a 3 x 2 matrix"),
    ("order(target=X, by=S)", "by must be a column's number or a vector of them, not S (2 x 2)"),
    ('removeEmpty(target=X, margin="row")', 'margin must be "rows" or "cols", not "row"'),
    ('removeEmpty(target=X, margin="cols", select=x)', "each column of X (3 x 2), not x (3 x 1)"),
    ("replace(target=X, pattern=x, replacement=1)", "pattern must be a double, not a matrix"),
    ("contains(target=X, pattern=x)", "a row as wide as X (3 x 2), not x (3 x 1)"),
    ("sample(3, 4)", "cannot sample 4 different numbers from 1 to 3"),
    ("sample(0, 4, TRUE)", "the range must be at least 1, not 0"),
    ('outer(x, x, "+")', "outer needs a column and a row, not x (3 x 1) and x (3 x 1)"),
    ('outer(x, t(x), "plus")', '"plus" is not an operator on two cells'),
    ("cumsumprod(x)", "cumsumprod needs two columns, not x (3 x 1)"),
    ('aggregate(target=x, groups=X[, 2], fn="sum")', "count from 1, but that of row 3 is 0"),
    ('aggregate(target=x, groups=x * NaN, fn="sum")', "count from 1, but that of row 1 is"),
    ('aggregate(target=x, groups=X, fn="sum")', "groups must be a column"),
    ('aggregate(target=x, groups=x, fn="median")', 'or "centralmoment", not "median"'),
    ('aggregate(target=x, groups=x, fn="centralmoment")', "needs order=2, 3 or 4"),
    ('unique(X, dir="x")', 'dir must be "rc", "r" or "c", not "x"'),
    ("median(X)", "quantiles need a column of at least one cell, not X (3 x 2)"),
    ("median(x, x / 2)", "must be counts, but that of row 3 is 0.5"),
    ("median(x, x * 0)", "the weights of quantiles are all 0"),
    ("quantile(x, 1.5)", "share must be from 0 to 1, not 1.5"),
    ("quantile(x)", "quantile needs a value for p"),
    ("moment(x, 5)", "the order must be 2, 3, 4, or 0 for the mean, not 5"),
    ("cov(x, X)", "cov needs columns of one length, not x (3 x 1) and X (3 x 2)"),
    ("pnorm(target=1, sd=0)", "pnorm: sd must be positive and finite, not 0"),
    ("qt(target=2, df=3)", "qt: target must be a probability, from 0 to 1, not 2"),
    ('cdf(target=1, dist="f", df1=2)', "cdf needs a value for df2"),
    ("pchisq(target=1, df=0.5)", "df must be from 1 to"),
    ("eigen(X)", "eigen needs a square matrix, not X (3 x 2)"),
    ("svd(matrix(0, 0, 2))", "svd needs at least one cell"),
    ("inv(S)", "inv: the matrix (2 x 2) is singular"),
    ("lu(S)", "lu: the matrix (2 x 2) is singular"),
    ("cholesky(S)", "cholesky: the matrix (2 x 2) is not positive definite"),
    ("cholesky(X[1:2, ])", "cholesky: the matrix (2 x 2) is not symmetric"),
    ("sqrtMatrixJava(-S)", "is not positive definite"),
    ("fft(X)", "fft needs a power of two as its number of rows, not X (3 x 2)"),
    ("stft(I, 4, 4)", "the overlap must be from 0 to 3, not 4"),
    (POOL + "[4,1])", "a window of 4 does not fit an image of 3 with a padding of 0"),
    (POOL + "[2,2], stride=[0,1])", "sizes and strides must be from 1"),
    (POOL + "[2,2], padding=[1e9,1e9])", "a padded image has more than"),
    ("conv2d(X, I, " + CONV, "input_shape describes a 2 x 18 matrix, not X (3 x 2)"),
    ("conv2d(I, X, " + CONV, "filter_shape describes a 2 x 18 matrix, not X (3 x 2)"),
    ("conv2d_backward_data(I, x, " + CONV, "needs 3 x 2 to go with I (2 x 18), not x (3 x 1)"),
    ("conv2d_backward_filter(I, X, " + CONV, "needs 2 x 2 to go with I (2 x 18), not X (3 x 2)"),
    ("bias_add(X, x)", "a cell for each channel of X (3 x 2), not x (3 x 1)"),
    ("lineage(list(1))", "lineage needs a matrix or a scalar, not a list"),
]


@pytest.mark.parametrize(("call", "words"), FAULTS)
def test_a_fault_names_its_line_and_cause(lineal, call, words):
    message = lineal.fails(f"{GIVEN}y = {call}\nprint(toString(y))")
    assert words in message
    assert ":5:" in message.splitlines()[0]


def test_values_that_systemds_does_not_give(lineal):
    script = """x = matrix("8 1 7 2 6 3 5 4", 8, 1)
        print(toString(t(interQuantile(x, 0.25)), decimal=0, linesep=""))
        print(toString(t(interQuantile(x[1:2, ], matrix("1 3", 2, 1), 0)), decimal=0, linesep=""))
        N = matrix("2 NaN -1", 3, 1)
        print(toString(t(order(target=N, index.return=TRUE)), decimal=0, linesep=""))
        print(sum(lower.tri(target=matrix(0, 3, 3))))
        print(countDistinct(matrix("0 -0.0 NaN NaN", 4, 1)))
        print(length(table(matrix(0, 0, 1), matrix(0, 0, 1))))
        [values, vectors] = eigen(matrix("1 NaN NaN 1", 2, 2))
        print(sum(is.nan(values)) + sum(is.nan(vectors)))
        print(toString(qnorm(target=matrix("0.5 2", 1, 2)), decimal=0, linesep=""))"""
    assert lineal.prints(script) == ["3 4 5 6", "1 1 1 8", "3 1 2", "3.0", "2", "0", "6.0", "0 NaN"]


def test_eigenvectors_of_a_matrix_that_is_not_symmetric(lineal):
    script = """A = upper.tri(target=rand(rows=9, cols=9, seed=1), diag=TRUE, values=TRUE)
        [values, vectors] = eigen(A)
        print(max(abs(A %*% vectors - vectors * t(values))))
        print(max(abs(colSums(vectors^2) - 1)))
        print(max(abs(values - order(target=diag(A)))))"""
    assert numbers(lineal.prints(script)) == pytest.approx([0, 0, 0], abs=1e-13)


def test_distributions_keep_their_digits_in_the_tails(lineal):
    script = """print(qt(target=1e-12, df=1))
        print(qchisq(target=1e-200, df=2))
        print(pt(target=-1e9, df=2))
        print(pnorm(target=qnorm(target=1e-300)))
        print(pf(target=1, df1=1000000, df2=1000000))"""
    want = [-1 / math.tan(math.pi * 1e-12), 2e-200, 0.5e-18, 1e-300, 0.5]
    assert numbers(lineal.prints(script)) == pytest.approx(want, rel=1e-8, abs=0)


def test_gradients_of_overlapping_windows_add_up(lineal):
    script = """X = round(rand(rows=5, cols=216, min=-1, max=2, seed=1))
        P = max_pool(X, input_shape=[5,3,9,8], pool_size=[3,2], stride=[2,1], padding=[1,1])
        D = max_pool_backward(X, P, input_shape=[5,3,9,8], pool_size=[3,2], stride=[2,1],
                              padding=[1,1])
        print(sum(D) - sum(P))"""
    assert lineal.prints(script) == ["0.0"]


def test_the_running_variance_follows_the_variance(lineal):
    script = """one = matrix(1, 1, 1)
        [Y, means, variances] = batch_norm2d(matrix("8 12", 2, 1), one, one, one, one,
                                             "train", 0, 0.5)
        print(as.scalar(means) + " " + as.scalar(variances))"""
    assert lineal.prints(script) == ["5.5 2.5"]


def test_lstm_backward_needs_no_caches(lineal):
    script = """X = rand(rows=2, cols=6, seed=1); W = rand(rows=3, cols=4, seed=2)
        b = W[1, ]; h = X[, 1]
        [out, c, outs, cs, gates] = lstm(X, W, b, h, h, TRUE)
        [dX, with] = lstm_backward(X, W, b, h, h, TRUE, out, c, outs, cs, gates)
        [dX, without] = lstm_backward(X, W, b, h, h, TRUE, out, c)
        print(min(with != 0) + " " + max(abs(with - without)))"""
    assert lineal.prints(script) == ["1.0 0.0"]


def test_quantiles_of_one_column_share_a_sort(lineal):
    script = "x = rand(rows=9999, cols=1, seed=1)\nfor (p in 1:4) print(quantile(x, p / 5))"
    _, stats = lineal.stats(script)
    assert (runs(stats, "qsort"), runs(stats, "qpick")) == (1, 4)


def test_an_unseeded_sample_is_never_reused(lineal):
    script = """draw = function() return (Double s) {
          s = 0; for (i in 1:2) s += sum(sample(1e9, 3, TRUE)) }
        print(draw() != draw())"""
    assert lineal.prints(script) == ["TRUE"]


def test_rows_are_chosen_without_forming_the_table(lineal, device):
    script = """n = 2000; X = seq(1, n); places = rev(X)
        P = table(seq(1, n), places, n, n)
        print(max(abs(P %*% X - places)))"""
    lines, stats = lineal.stats(script, "-gpu", "force")
    assert lines == ["0.0"]
    assert (runs(stats, "takeRows", "gpu"), runs(stats, "ctableexpand")) == (1, 0)


def test_a_trace_of_builtins_replays(lineal):
    script = """X = rand(rows=40, cols=4, min=-1, max=3, seed=1)
        X = order(target=removeEmpty(target=X, margin="rows", select=X[, 1] > 0), by=2)
        [values, vectors] = eigen(t(X) %*% cumsum(X) + t(cumsum(X)) %*% X)
        counts = table(sample(4, 30, TRUE), sample(4, 30, TRUE), 4, 4)
        write(replace(target=counts, pattern=0, replacement=median(values)) * vectors, "out")"""
    lineal.ok("-s", script, "-lineage")
    lineal.ok("replay", "out.lineage", "-o", "again")
    assert (lineal.folder / "again").read_text() == (lineal.folder / "out").read_text()
    trace = (lineal.folder / "out.lineage").read_text()
    assert all(f"(I) {opcode} " in trace for opcode in ("rmempty", "rsort", "ucumk+", "ctable"))


@pytest.mark.parametrize("flags", [[], ["-lineage"]])
def test_lineage_tells_values_apart(lineal, flags):
    script = """X = rand(rows=2, cols=2, seed=1)
        print((lineage(X + 1) == lineage(X + 1)) + " " + (lineage(X + 1) == lineage(X + 2)))
        print(lineage(rev(X)))"""
    lines = lineal.prints(script, *flags)
    assert lines[0] == "TRUE FALSE"
    assert any("(I) rev" in line for line in lines) == bool(flags)
