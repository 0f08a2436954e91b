"""A call that has been made before is skipped whole, unless it has an effect."""

import pytest

DESCENT = """
fit = function(Matrix[Double] X, Double rate, Boolean loud = FALSE)
    return (Matrix[Double] w, Integer steps, Double size, Boolean many) {
  w = matrix(1, ncol(X), 1); steps = 0
  while (sum(w ^ 2) > 1e-6) { w = w - rate * t(X) %*% (X %*% w); steps = steps + 1 }
  size = sum(w); many = steps > 3
  if (loud) print("done")
}
X = rand(rows=2000, cols=20, min=-1, max=1, seed=1)
"""


def skipped_calls(stats):
    return stats["reuse"]["function_hits"]


def test_a_call_that_iterates_to_convergence_is_made_once(lineal, device):
    script = (
        DESCENT
        + """for (i in 1:4) {
          if (i < 3) [w, n, size, many] = fit(X, 1e-3) else [w, n, size, many] = fit(rate=1e-3, X=X)
          print(n + " " + size + " " + many + " " + sum(w * i))
        }"""
    )
    printed, stats = lineal.stats(script, "-gpu")
    assert skipped_calls(stats) == 3
    assert printed[0].split()[:3] == printed[3].split()[:3]
    assert printed[0].split()[::2] == lineal.prints(script, "-lineage", "none")[0].split()[::2]


@pytest.mark.parametrize("second", ["fit(X, 9e-4)", "fit(X * 1.01, 1e-3)", "fit(X[, 1:19], 1e-3)"])
def test_other_arguments_are_another_call(lineal, second):
    printed, stats = lineal.stats(DESCENT + f"print(sum(fit(X, 1e-3))); print(sum({second}))")
    assert skipped_calls(stats) == 0
    assert printed[0] != printed[1]


def test_a_call_that_prints_prints_again(lineal):
    printed, stats = lineal.stats(DESCENT + "a = fit(X, 1e-3, TRUE); b = fit(X, 1e-3, TRUE)")
    assert (printed, skipped_calls(stats)) == (["done", "done"], 0)


@pytest.mark.parametrize(
    "effect",
    [
        "s = s + sum(rand(rows=1, cols=1))",
        "s = s + time()",
        "s = s + read('n'); write(s, 'n')",
        "R = matrix(0, 4, 1); parfor (k in 1:4) R[k, 1] = rand(rows=1, cols=1); s = s + sum(R)",
    ],
)
def test_chance_the_clock_and_files_make_a_call_anew(lineal, effect):
    script = f"""
        inner = function() return (Double s) {{ s = 0; for (i in 1:9999) s = s + 1e-4; {effect} }}
        outer = function() return (Double s) {{ s = inner() }}
        write(1.0, "n"); print(outer()); print(outer())
    """
    first, second = lineal.prints(script, "--threads", 2)
    assert first != second


def test_functions_that_differ_only_in_what_they_call_are_told_apart(lineal):
    body = "f = function() return (Double s) { s = 0; for (i in 1:9999) s = s + g() }\n"
    for name, value in (("a", 1), ("b", 2)):
        callee = f"g = function() return (Double s) {{ s = {value} }}"
        (lineal.folder / f"{name}.dml").write_text(body + callee)
    script = "source('a.dml') as a; source('b.dml') as b; print(a::f()); print(b::f())"
    assert lineal.prints(script) == ["9999.0", "19998.0"]


def test_calls_that_never_repeat_keep_no_copies_of_a_large_result(lineal):
    script = """
        touch = function(Matrix[Double] M, Integer i) return (Matrix[Double] M) {
          for (j in 1:2) M[i, j] = max(M[1:100, ] %*% t(M[1:20, ])) / 1000
        }
        X = rand(rows=5000, cols=500, seed=1)
        for (i in 1:30) X = touch(X, i)
        print(sum(X))
    """
    _, stats = lineal.stats(script, "--device", "cpu")
    assert stats["cpu"]["peak_bytes"] < 4 * 5000 * 500 * 8


def test_a_large_result_is_kept_once_its_call_comes_again(lineal):
    script = """
        fill = function(Integer i) return (Matrix[Double] M) {
          s = 0; for (k in 1:9999) s = s + i
          M = matrix(s, 5000, 500)
        }
        for (pass in 1:3) for (i in 1:3) print(max(fill(i)))
    """
    printed, stats = lineal.stats(script, "--device", "cpu")
    assert printed == ["9999.0", "19998.0", "29997.0"] * 3
    assert skipped_calls(stats) == 4  # the first is kept at once, and the others in the second pass


def test_functions_that_call_each_other_are_told_apart_by_all_their_code(lineal):
    circle = """
        even = function(Int n) return (Double s) {{ s = 0; if (n > 0) s = odd(n - 1) }}
        odd = function(Int n) return (Double s) {{ s = last(n) + even(n - 1) }}
        last = function(Int n) return (Double s) {{ s = 0; for (i in 1:2000) s += {step} }}"""
    for name, step in (("a", 1), ("b", 2), ("c", 1)):
        (lineal.folder / name).write_text(circle.format(step=step))
    sources = "".join(f"source('{name}') as {name}\n" for name in "abc")
    calls = "print(a::even(4)); print(b::even(4)); print(a::odd(4)); print(c::even(4))"
    assert lineal.prints(sources + calls) == ["4000.0", "8000.0", "6000.0", "4000.0"]
