"""Lists, frames and eval. What SystemDS also runs is in tests/peers/scripts."""

import pytest

M = 'M = matrix("1 2 3 4", rows=2, cols=2);'
F = 'F = frame(["a", 1, "b", 2], rows=2, cols=2, schema=["STRING", "INT64"]);'


def test_a_change_to_a_copy_leaves_the_original(lineal):
    script = f"""{F} L = list(a=1, b=F); K = L; G = F
        K["a"] = 2; G[1, 2] = 9; K["b"] = G; K = append(K, 3)
        H = as.frame(L["b"])
        print(as.scalar(L["a"]) + " " + length(L) + " " + as.scalar(H[1, 2]))"""
    assert lineal.prints(script) == ["1 2 1"]


def test_a_list_replaces_a_range(lineal):
    script = "L = list(1, 2, 3); L[1:2] = list(8, 9); L[3] = list(list(4, 5)); print(L)"
    assert lineal.prints(script) == ["List containing:", "[8, 9, List containing:", "[4, 5]]"]


def test_a_list_of_numbers_makes_a_matrix(lineal):
    script = f"{M} print(matrix(list(sum(M), 2, TRUE, '4'), rows=2, cols=2, byrow=FALSE))"
    assert lineal.prints(script) == ["10.000 1.000", "2.000 4.000", ""]
    assert lineal.prints("print(nrow(rbind(list())))") == ["0"]


def test_a_loop_finishes_the_work_in_a_list(lineal):
    script = """L = list(matrix(0, 2, 2)); all = list()
        for (i in 1:2000) { L[1] = as.matrix(L[1]) + i; all = append(all, L[1]) }
        print(sum(as.matrix(L[1])) + " " + nrow(rbind(all)))"""
    assert lineal.prints(script) == ["8004000.0 4000"]


def test_more_pending_items_than_a_small_plan_holds(lineal):
    items = ", ".join(f"sum(M * {i})" for i in range(100))
    assert lineal.prints(f"{M} print(sum(as.matrix(list({items}))))") == ["49500.0"]


def test_numbers_survive_a_frame(lineal):
    script = """X = matrix("0.1 16777217 1 1e300 7.4 0.5 0 -3", rows=2, cols=4)
        print(sum(as.matrix(as.frame(X)) != X))"""
    assert lineal.prints(script) == ["0.0"]


def test_an_empty_number_is_missing(lineal):
    script = 'F = frame("", rows=1, cols=1, schema="FP64"); print(F); print(as.scalar(F))'
    assert lineal.prints(script)[3:] == ["null", "", "NaN"]


@pytest.mark.parametrize("threads", [1, 3])
def test_parfor_reads_and_fills_lists_and_frames(lineal, threads):
    script = f"""{M} given = list(m=M, f=as.frame("x"), inner=list(sum(M)))
        L = list(0, 0, 0, 0); F = frame("", rows=4, cols=1)
        parfor (i in 1:4) {{
          L[i] = as.matrix(given["m"]) * i
          F[i, 1] = as.scalar(as.frame(given["f"])) + as.scalar(as.list(given["inner"])) * i
        }}
        print(sum(rbind(L))); print(F)"""
    lines = lineal.prints(script, "--threads", threads)
    assert [lines[0], *lines[4:8]] == ["100.0", "x10.0", "x20.0", "x30.0", "x40.0"]


def test_parfor_refuses_trips_that_share_an_item(lineal):
    message = lineal.fails('L = list(a=0); parfor (i in 1:4) L["a"] = i; print(L)')
    assert "may depend on each other through L" in message


SLOW = """slow = function(List[Unknown] L, Frame[Unknown] F)
      return (List[Unknown] out, Frame[Unknown] G, String s) {
    X = as.matrix(L["x"])
    for (i in 1:3) X = X %*% X / 100
    out = list(x=X, more=list(sum(X), "text")); G = rbind(F, F); s = "" + as.scalar(F)
  }
  show = function(List[Unknown] L, Frame[Unknown] F) {
    [out, G, s] = slow(L, F); more = as.list(out["more"])
    print(sum(as.matrix(out["x"])) + " " + as.scalar(more[1]) + as.scalar(more[2]) + nrow(G) + s)
  }
  X = matrix(1, 100, 100)
"""


def test_calls_with_lists_and_frames_are_reused(lineal):
    calls = """show(list(x=X), as.frame("a")); show(list(x=X), as.frame("a"))
        show(list(x=X), as.frame("b")); show(list(x=-X * 0), as.frame("a"))"""
    lines, stats = lineal.stats(SLOW + calls)
    same = "10000.0 10000.0text2"
    assert lines == [same + "a", same + "a", same + "b", "0.0 0.0text2a"]
    assert stats["reuse"]["function_hits"] == 1


def test_eval_finds_sourced_functions_and_recurses(lineal):
    (lineal.folder / "a.dml").write_text("twice = function(Double x) return (Double y) { y = 2*x }")
    script = """source("a.dml") as a
        down = function(Integer n) return (Double y) {
          y = 0
          if (n > 0) y = 1 + as.scalar(eval("down", n - 1))
        }
        print(sum(eval("a::twice", 4) + eval("./a.dml::twice", x=1)) + " " + down(1500))"""
    assert lineal.prints(script) == ["10.0 1500.0"]


def test_workers_compile_the_builtin_that_they_name(lineal):
    script = f"""{M} R = matrix(0, 6, 1)
        parfor (i in 1:6) R[i, ] = sum(eval("lm" + "DS", list(X=M, y=M[, 1] * i, verbose=FALSE)))
        print(round(sum(R)))"""
    assert lineal.prints(script, "--threads", 3) == ["21.0"]


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("L = list(1); x = L[2]", "L has no item 2"),
        ('L = list(alpha=1); x = L["alpa"]', "Did you mean alpha?"),
        ("L = list(1, 2); L[1] = list(3, 4)", "cannot replace 1 of the items of L with 2"),
        ("L = list(1); x = L[1] + 1", "+ needs matrices or numbers, but this is a list"),
        ("x = as.scalar(list())", "this list is empty"),
        ("x = as.matrix(list(M, M))", "each of several items must be a double, not a matrix"),
        ("[a, b] = remove(list(1), 2)", "cannot remove item 2 from a list of 1"),
        ("x = rbind(list(M, 1))", "rbind needs a matrix, but this is an integer"),
        ("x = rand(rows=[1, 2])", "rows must be an integer, not a list"),
        ("L = list(); for (i in 1:200) L = list(L, 1)", "lists are nested more than 100 deep"),
        ("x = F[3, 1]", "F has no row 3"),
        ("x = as.matrix(F)", 'row 1, column 1 of the frame is "a", which is not a number'),
        ('F[1, 2] = "x"', 'column 2 of the frame is INT64, so row 1 cannot hold "x"'),
        ("F[1, ] = F", "cannot put a 2 x 2 frame in a 1 x 2 part of F"),
        ("x = cbind(F, F[1, ])", "cannot cbind a 2 x 2 frame and a 1 x 2 frame"),
        ("x = cbind(F, M)", "cbind needs a frame, but M is a matrix"),
        ("x = F == F[1, ]", "cannot compare a 2 x 2 frame and a 1 x 2 frame"),
        ("x = as.scalar(F)", "as.scalar needs a 1 x 1 frame"),
        ("x = frame([1, 2, 3], rows=2, cols=2)", "cannot fill a 2 x 2 frame with 3 values"),
        ('x = frame(1, rows=1, cols=1, schema="REAL")', '"REAL" is not a column\'s type'),
        ("x = frame(1, rows=-1, cols=1)", "a frame cannot be -1 x 1"),
        ("x = eval(1)", "eval needs a function's name first"),
        ('x = eval("lmD", M)', "eval knows no function lmD\n"),
        ('x = eval("sum", M)', "eval cannot call sum"),
        ('x = eval("lm", list(X=M, why=M))', "lm has no parameter why"),
        ('x = eval("lm", M, M[1, ])', "in lm, called at"),
    ],
)
def test_faults(lineal, script, message):
    assert message in lineal.fails(M + F + script)


def test_assigning_to_a_new_name_adds_an_item(lineal):
    script = 'L = list(a=1); K = L; L["b"] = 2; print(as.scalar(L["b"]) + " " + length(K))'
    assert lineal.prints(script) == ["2 1"]
