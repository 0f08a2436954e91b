"""A parfor gives what a for gives, and refuses trips that depend on each other."""

import pytest
from conftest import runs

SETUP = """
A = rand(rows=20, cols=20, seed=1); B = rand(rows=20, cols=20, seed=2); n = 10; s = 0;
twice = function(Matrix[Double] X) return (Matrix[Double] Y) { Y = X; for (k in 1:2) Y += X }
"""
SHOW = "\nprint(toString(A, decimal=9)); print(s)"


@pytest.mark.parametrize(
    "loop",
    [
        "(i in 1:20) A[i, ] = B[i, ] * i",
        "(i in 20:1) A[, i] = A[, i] / sum(A[, i])",
        "(i in 1:10) { A[i, 1] = 1; A[i + n, 1] = 2 }",
        "(i in 1:10) A[1, i + 10] = A[1, i]",
        "(i in seq(2, 18, 2)) A[i, ] = A[i + 1, ]",
        "(i in 1:9) A[2 * i, ] = A[2 * i + 1, ] * ncol(A)",
        "(i in 1:19) { A[i + 1, 1] = i; A[1, i + 1] = -i }",
        "(i in 1:7) { a = 3 * i - 2; z = min(3 * i, nrow(A)); A[a:z, ] = twice(B[a:z, ]) }",
        "(i in 1:4) for (j in 1:5) A[(i - 1) * 5 + j, 2] = i / j",
        "(i in 1:20) for (j in 2:20) A[i, j] = A[i, j - 1] + B[i, j]",
        "(i in 1:19) parfor (j in (i + 1):20) A[i, j] = sum(B[i, ] * B[j, ])",
        "(i in 1:20) { k = 0; while (k < i) { k = k + 1; A[i, k] += k } }",
        "(i in 1:20) if (as.scalar(B[i, 1]) > 0.5) A[i, 1] = NaN else A[i, 2] = 0",
        "(i in 1:200) { A += i; A += B[1, ] * i; A += B[, 1] }",
        "(i in 1:50) print(i + ': ' + round(sum(B) * i))",
        "(i in seq(1, 0, 1)) A[i, 1] = 1",
        "(i in 1:20) A[i, 1] = i; s = i",
        "(i in 1:20) last = i * i; s = last",
        "(i in 1:20, par=2, log=DEBUG) A[i, 1] = i",
        "(i in 1:20, check=0) A[as.scalar(B[1, 1] > 2) + i, 1] = i",
        "(i in 1:20, check=0) s = s + i",
        "(i in 2:20, check=0) A[i, ] = A[i - 1, ] + mean(rand(rows=999, cols=99, seed=i))",
        "(i in 1:20, check=0) A[i %% 3 + 1, 1] += mean(rand(rows=999, cols=99, seed=i))",
    ],
)
def test_parfor_prints_what_for_prints(lineal, loop):
    in_order = lineal.prints(SETUP + "for " + loop.replace("parfor", "for") + SHOW)
    assert lineal.prints(SETUP + "parfor " + loop + SHOW, "--threads", 4) == in_order


@pytest.mark.parametrize(
    ("loop", "variable"),
    [
        ("(i in 1:10) s = s + i", "s"),
        ("(i in 1:10) s += i", "s"),
        ("(i in 1:10) A = A + i", "A"),
        ("(i in 1:10) if (i == 1) A = B", "A"),
        ("(i in 1:10) A += A * i", "A"),
        ("(i in 1:10) { A += i; A[i, 1] = 0 }", "A"),
        ("(i in 1:10) A[1, 1] = i", "A"),
        ("(i in 10:2) A[i, 1] = A[i - 1, 1]", "A"),
        ("(i in 1:10) { A[i, 1] = 1; A[2 * i, 1] = 2 }", "A"),
        ("(i in 1:10) { A[1:10, i] = B[1:10, 1]; A[i, 5] = 0 }", "A"),
        ("(i in 1:10) A[i:(i + 1), 1] = B[1:2, 1]", "A"),
        ("(i in 1:10) A[i, 1] = sum(A)", "A"),
        ("(i in 1:10) A[i, ] = colSums(twice(A))", "A"),
        ("(i in 1:10) A[i / 2 + 1, 1] = i", "A"),
        ("(i in 1:10) A[as.scalar(B[i, 1]) + 1, 1] = i", "A"),
        ("(i in 1:10) for (j in 1:20) A[1, j] = i", "A"),
        ("(i in 1:10) { k = 1; if (i > 5) k = i; A[k, 1] = i }", "A"),
        ("(i in 1:10) { k = i; for (j in 1:2) { A[k, 1] = i; k = k + 1 } }", "A"),
    ],
)
@pytest.mark.parametrize("threads", [1, 4])
def test_trips_that_depend_on_each_other_are_refused(lineal, loop, variable, threads):
    message = lineal.fails(SETUP + "parfor " + loop + SHOW, "--threads", threads)
    assert f"depend on each other through {variable}" in message


def test_a_refusal_names_two_trips_that_clash(lineal):
    script = (
        "A = matrix(0, 9, 1)\nparfor (i in 2:9) {\n  x = A[i - 1, 1]\n  A[i, 1] = x\n}\nprint(A)"
    )
    message = lineal.fails(script)
    assert ":3:7: error" in message
    assert "With i = 3 this may read cells that line 4 writes with i = 2." in message


def test_the_first_trip_that_fails_is_reported_after_the_output_before_it(lineal):
    script = """
        f = function(Integer i) { if (i >= 5) stop("trip " + i) }
        g = function() { parfor (i in 1:100) { print(i); f(i) } }
        g()
    """
    result = lineal.run("-s", script, "--threads", 4)
    assert (result.returncode, result.stdout.split()) == (1, ["1", "2", "3", "4", "5"])
    assert "error: trip 5" in result.stderr
    assert result.stderr.index("in f, called at") < result.stderr.index("in g, called at")


def test_a_bad_index_in_a_trip_names_its_line(lineal):
    script = "A = matrix(0, 5, 1)\nparfor (i in 1:9) {\n  A[i, 1] = i\n}\nprint(sum(A))"
    assert ":3:3: error" in lineal.fails(script, "--threads", 4)


def test_workers_share_one_cache(lineal, device):
    script = """
        X = rand(rows=2000, cols=100, seed=1); R = matrix(0, 16, 1)
        parfor (i in 1:16) R[i, 1] = sum(solve(t(X) %*% X + diag(matrix(i, 100, 1)), t(X[1, ])))
        print(sum(R))
    """
    printed, stats = lineal.stats(script, "--threads", 4, "-gpu")
    assert (runs(stats, "tsmm"), runs(stats, "solve")) == (1, 16)
    in_order = lineal.prints(script.replace("parfor", "for"), "--device", "cpu")
    assert float(printed[0]) == pytest.approx(float(in_order[0]), rel=1e-11)


def test_trips_run_at_the_same_time(lineal):
    """Each of two trips waits for a file that the other writes."""
    script = """
        write(0, "1"); write(0, "2")
        parfor (i in 1:2) {
          write(1, "" + i)
          while (read("" + (3 - i), data_type="scalar") == 0) {}
          print(i)
        }
    """
    assert lineal.prints(script, "--threads", 2) == ["1", "2"]
