"""Statements, functions and source files."""

import pytest


@pytest.mark.parametrize(
    ("sequence", "counters"),
    [
        ("1:3", "1 2 3"),
        ("1:0", "1 0"),
        ("1:3-1", "1 2"),
        ("1.5:3.7", "1 2 3"),
        ("1:sum(matrix(1, 2, 1))", "1 2"),
        ("seq(3, 1)", "3 2 1"),
        ("seq(1, 10, 4)", "1 5 9"),
        ("seq(5, 1, -2)", "5 3 1"),
        ("seq(1, 4, 1.5)", "1 2 3 4"),
        ("seq(1, 0, 1)", ""),
        ("9223372036854775806:9223372036854775807", "9223372036854775806 9223372036854775807"),
    ],
)
def test_for_counts(lineal, sequence, counters):
    assert lineal.prints(f"for (i in {sequence}) print(i)") == counters.split()


def test_the_body_cannot_change_a_count(lineal):
    assert lineal.prints("n = 3; for (i in 1:n) { print(i); i = 10; n = 1 }") == ["1", "2", "3"]


def test_a_counter_outlives_its_loop(lineal):
    script = "for (i in 1:3) {} print(i); for (i in seq(1, 0, 1)) {} print(i)"
    assert lineal.prints(script) == ["3", "3"]


def test_parfor_gives_what_for_gives(lineal):
    script = """
        R = matrix(0, 3, 1)
        parfor (i in 1:3, par=2, check=0, log=DEBUG) R[i, 1] = i * i
        print(sum(R))"""
    assert lineal.prints(script) == ["14.0"]


def test_while_on_a_matrix_condition(lineal):
    script = "X = matrix(1, 2, 2); n = 0; while (sum(X) < 100) { X = X * 2; n += 1 } print(n)"
    assert lineal.prints(script) == ["5"]


def test_else_belongs_to_the_nearest_if(lineal):
    script = """
        for (i in 1:4)
            if (i == 1) print("one")
            else if (i == 2) { print("two") }
            else if (i > 2) if (i == 3) print("three"); else print("four")"""
    assert lineal.prints(script) == ["one", "two", "three", "four"]


def test_numbers_are_conditions(lineal):
    assert lineal.prints("if (2.5) print(1); if (0) print(2); if (NaN) print(3)") == ["1", "3"]


def test_exists(lineal):
    script = """
        for (i in 1:2) { if (exists(x)) print(x); x = i }
        print(exists("x")); print(exists(y))"""
    assert lineal.prints(script) == ["1", "TRUE", "FALSE"]


def test_layout_is_free(lineal):
    text = "\ufeff# one\r\nx <- 1 /* two\r\n*/ +\r\n 2;; y = x print(y) # no line end"
    (lineal.folder / "a.dml").write_bytes(text.encode())
    assert lineal.ok("a.dml") == "3\n"


def test_stray_punctuation_that_systemds_accepts(lineal):
    assert lineal.prints("print(max(abs(-1);, abs(2);)).") == ["2.0"]


@pytest.mark.parametrize("script", ["", " \n", "# nothing", ";"])
def test_a_script_may_be_empty(lineal, script):
    (lineal.folder / "a.dml").write_text(script)
    assert lineal.ok("a.dml") == ""


# ---- Functions


def test_defaults_and_named_arguments(lineal):
    script = """
        f = function(Matrix[Double] X, Int k = ncol(X), String s = "k=" + k) return (String r) {
            r = s + "/" + k
        }
        X = matrix(0, 1, 3)
        print(f(X)); print(f(X, 2)); print(f(s="z", X=X)); print(f(X, s="y")); print(f(k=1, X))"""
    assert lineal.prints(script) == ["k=3/3", "k=2/2", "z/3", "y/3", "k=1/1"]


def test_scalars_take_their_declared_types(lineal):
    script = """
        f = function(Integer a, double b, Boolean c, String d, Unknown e) return (Double r) {
            print(a + " " + b + " " + c + " " + (d + 1) + " " + e)
            r = a
        }
        print(f(2.7, 3, 1, 4.5, 6))
        one = sum(matrix(1, 1, 1))
        print(f(one + 0.5, one > 0, one, one, one))"""
    assert lineal.prints(script) == ["2 3.0 TRUE 4.51 6", "2.0", "1 1.0 TRUE 1.01 1.0", "1.0"]


def test_several_results(lineal):
    script = """
        y = 5
        x = y
        [a, b, c] = f(x)
        print(a + " " + b + " " + sum(c))
        [a, b] <- f(b)
        print(a + " " + b + " " + f(1))
        f(0)
        f = function(Int n) return (Int less, Int n, Matrix[Double] M) {
            less = n - 1
            n = n + 1
            M = matrix(1, n, 1)
        }"""
    assert lineal.prints(script) == ["4 6 6.0", "5 7 0"]


def test_assigning_no_result_is_ignored(lineal):
    assert lineal.prints("f = function() { print(1) } nothing = f(); print(2)") == ["1", "2"]


def test_arguments_are_passed_by_value(lineal):
    script = """
        poke = function(Matrix[Double] X) return (Matrix[Double] X) { X[1, 1] = 9 }
        X = matrix(1, 2, 2)
        print(sum(X)); Y = poke(X); print(sum(Y)); print(sum(X))"""
    assert lineal.prints(script) == ["4.0", "12.0", "4.0"]


def test_functions_hide_builtins(lineal):
    script = "t = function(Double a) return (Double r) { r = a + 1 } sum = t(1); print(sum)"
    assert lineal.prints(script) == ["2.0"]


def test_recursion_in_loops(lineal):
    script = """
        subsets = function(Int n) return (Int count) {
            count = 1
            for (i in seq(1, n, 1)) count += subsets(n - i)
        }
        print(subsets(12))"""
    assert lineal.prints(script) == ["4096"]


def test_deep_recursion_with_matrices(lineal):
    script = """
        add = function(Matrix[Double] X, Int n) return (Matrix[Double] X) {
            if (n > 0) X = add(X, n - 1) + 1
        }
        print(sum(add(matrix(0, 1, 2), 9000)))"""
    assert lineal.prints(script) == ["18000.0"]


def test_sourced_files_may_source_each_other(lineal):
    (lineal.folder / "lib").mkdir()
    (lineal.folder / "lib" / "even.dml").write_text("""
        source("lib/odd.dml") as odd
        print("never runs")
        test = function(Int n) return (Boolean r) { if (n == 0) r = TRUE else r = odd::test(n - 1) }
        unused = function(Frame[String] F) return (Matrix[Double] T) { T = table(F, F) }""")
    (lineal.folder / "lib" / "odd.dml").write_text("""
        source("./lib/../lib/even.dml") as even
        test = function(Int n) return (Boolean r) { r = FALSE; if (n > 0) r = below(n) }
        below = function(Int n) return (Boolean r) { r = even::test(n - 1) }""")
    script = 'setwd("lib"); source("even.dml") as e; print(e::test(6)); print(e::test(7))'
    assert lineal.prints(script) == ["TRUE", "FALSE"]


def test_source_looks_under_scripts(lineal):
    (lineal.folder / "scripts").mkdir()
    (lineal.folder / "scripts" / "a.dml").write_text("f = function() { print(1) }")
    assert lineal.prints('source("a.dml") as a; a::f()') == ["1"]


# ---- Size


@pytest.mark.parametrize(("term", "wrapper"), [("1.0", "{}"), ("X", "sum({})"), ("sum(X)", "{}")])
def test_long_chains(lineal, term, wrapper):
    chain = wrapper.format(" + ".join([term] * 30000))
    (lineal.folder / "a.dml").write_text(f"X = matrix(1, 1, 1); print({chain})")
    assert lineal.ok("a.dml") == "30000.0\n"


def test_long_else_if_chains(lineal):
    branches = " else ".join(f"if (x == {i}) y = {i}" for i in range(2000))
    assert lineal.prints(f"x = 1999; {branches}; print(y)") == ["1999"]


def test_many_variables_in_a_loop(lineal):
    names = [f"v{i}" for i in range(200)]
    start = "".join(f"{name} = matrix({i}, 1, 1)\n" for i, name in enumerate(names))
    body = "".join(f"{name} += 1\n" for name in names)
    script = f"{start} for (i in 1:3) {{ {body} }} print(sum(cbind({', '.join(names)})))"
    assert lineal.prints(script) == [f"{sum(range(200)) + 600}.0"]


def test_time_advances_in_whole_nanoseconds(lineal):
    first, second = map(int, lineal.prints("print(time()); print(time())"))
    assert first < second
