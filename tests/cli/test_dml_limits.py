"""A script or a trace past a limit is refused under caps, and one just below it runs."""

import os

import pytest
from caps import MIB, capped, capped_script, numbered, printed, refusal

MOST = 2**31 - 1
TALL, WIDE = f"matrix(1, {MOST}, 1)", f"matrix(1, 1, {MOST})"
IMAGE = "matrix(1, 1, 1)"
NESTS = {
    "brackets": ("x = ", "(", "1", ")"),
    "signs": ("x = ", "-", "1", ""),
    "negations": ("x = ", "!", "TRUE", ""),
    "powers": ("x = ", "1^", "1", ""),
    "calls": ("x = ", "abs(", "1", ")"),
    "indices": ("y = seq(1, 2); x = ", "as.scalar(y[", "1", "])"),
    "blocks": ("", "if (TRUE) {", "x = 1", "}"),
    "loops": ("", "parfor (i in 1:1) ", "x = 1", ""),
}


def nest(name, depth):
    start, opening, core, closing = NESTS[name]
    depth //= max(opening.count("(") + opening.count("["), 1)
    return start + opening * depth + core + closing * depth


@pytest.mark.parametrize("name", NESTS)
def test_nesting(lineal, name):
    assert printed(capped_script(lineal, nest(name, 196) + "; print('ran')")) == ["ran"]
    message = refusal(capped_script(lineal, nest(name, 20000)))
    assert message.startswith("a.dml:1:")
    assert message.endswith("error: this is nested more than 200 levels deep")


def parameters(count):
    return "f = function(" + numbered(count, "Int p@ = @", ", ") + ") { print(p256) }\nf(p256=7)"


def mapped(body):
    return f"x = map(as.frame('1'), 'x -> {body}')"


PAST = {
    "recursion": ("f = function(Int n) { f(n + 1) }\nf(1)", "1:23", "nested more than 10000 deep"),
    "recursion by eval": ("f = function() { eval('f') }\nf()", "1:18", "more than 10000 deep"),
    "recursion in a parfor": (
        "f = function(Int n) { parfor (i in 1:2) f(n + 1) }\nf(1)",
        "1:41",
        "nested more than 10000 deep",
    ),
    "recursion with many variables": (
        "f = function() { f()\n" + numbered(9000, "v@ = 1") + "}\nf()",
        "1:18",
        "the calls in progress have more than 16777216 variables",
    ),
    "parameters": (parameters(257), "1:", "at most 256 parameters"),
    "branches that drop variables": (
        numbered(9000, "v@ = 1") + "\n" + numbered(9000, "if (FALSE) print(v@)", "\nelse "),
        "",
        "too many branches choose among too many variables",
    ),
    "a string": ("s = 'a'\nwhile (TRUE) s = s + s", "2:20", "at most 268435456 bytes"),
    "the text of a matrix": (
        "s = 'a'; for (i in 1:20) s = s + s\nprint(toString(matrix(1, 100, 100), sep=s))",
        "2:7",
        "at most 268435456 bytes",
    ),
    "lists in lists": ("L = list()\nwhile (TRUE) L = list(L)", "2:18", "more than 100 deep"),
    "a list that doubles": ("L = list()\nwhile (TRUE) L = list(L, L)", "2:18", "16777216 items"),
    "an endless source": ("source('/dev/zero') as z", "1:8", "at most 268435456 bytes"),
    "a spec": (
        f"[X, M] = transformencode(target=as.frame(1), spec='{'{a:' * 20000}')",
        "1:10",
        "nesting too deep",
    ),
    "a lambda": (mapped("(1||1&&1|1^1&1==1<1+1*" * 9000), "1:5", "more than 200 levels"),
    "a pattern": (mapped(f'x.matches("{"(" * 9000}")'), "1:5", "too deeply nested"),
    "a mean of counts": ("x = rand(pdf='poisson', lambda=1e308)", "1:5", "at most 1e+15"),
    "a frame": (f"x = frame(1, {MOST}, {MOST})", "1:5", "larger than this machine's memory"),
    "cells to compute": (f"print(sum(rand(rows={MOST}, cols=2e7)))", "1:11", "out of memory"),
}


@pytest.mark.parametrize("case", PAST)
def test_a_script_past_a_limit(lineal, case):
    script, place, cause = PAST[case]
    message = refusal(capped_script(lineal, script, threads=2))
    assert message.startswith(f"a.dml:{place}")
    assert cause in message


@pytest.mark.parametrize(
    "value",
    [
        f"matrix(0, {MOST + 1}, 1)",
        "matrix(0, 2^62, 4)",
        f"rand(rows={MOST}, cols={MOST})",
        "seq(1, 1e300)",
        "seq(0, 1, 1e-300)",
        "sample(9, 2^40, TRUE)",
        "matrix(seq(1, 4), 2^62 + 1, 4)",
        f"rbind({TALL}, {TALL})",
        f"cbind({WIDE}, {WIDE})",
        f"{TALL} %*% {WIDE}",
        f"outer({TALL}, {WIDE}, '+')",
        f"diag({TALL})",
        "table(matrix(1e18, 1, 1), 1)",
        f"table(seq(1, 2), seq(1, 2), {MOST}, {MOST})",
        "aggregate(target=seq(1, 2), groups=seq(1, 2), fn='sum', ngroups=2^40)",
        f"conv2d({IMAGE}, {IMAGE}, [1, 1, 1, 1], [1, 1, 1, 1], padding=[2^62, 2^62])",
        f"conv2d({IMAGE}, {TALL}, [1, 1, 1, 1], [{MOST}, 1, 1, 1], padding=[9, 9])",
    ],
)
def test_a_shape_past_the_limits(lineal, value):
    message = refusal(capped_script(lineal, f"x = 1\nx = {value}"))
    assert message.startswith("a.dml:2:")
    assert "too large" in message or f"more than {MOST}" in message


BELOW = {
    "parameters": (parameters(256), "7"),
    "recursion": (
        "f = function(Matrix[Double] X, Int n) return (Matrix[Double] Y) {\n"
        "  Y = X; if (n > 1) Y = f(X + 1, n - 1) }\nprint(sum(f(seq(0, 0), 10000)))",
        "9999.0",
    ),
    "lists in lists, on other threads": (
        "L = list(seq(1, 2) + 1); for (i in 1:99) L = list(L)\n"
        "R = seq(1, 2); parfor (i in 1:2) R[i] = sum(rbind(L)) * (toString(L) != '')\n"
        "print(sum(R))",
        "10.0",
    ),
    "a source of itself": ("source('a.dml') as a; f = function() { print(1) }; a::f()", "1"),
    "the largest shape": (f"print(length(matrix(1, {MOST}, 2^25)))", str(MOST * 2**25)),
    "a counter that spans all integers": (
        "R = seq(1, 1); parfor (i in seq(-6 * 10^18, 6 * 10^18, 6 * 10^18)) R += sign(i) + 2\n"
        "print(sum(R))",
        "7.0",
    ),
}


@pytest.mark.parametrize("case", BELOW)
def test_a_script_at_a_limit(lineal, case):
    script, expected = BELOW[case]
    assert printed(capped_script(lineal, script, threads=2)) == [expected]


def test_too_many_tokens(lineal):
    message = refusal(capped_script(lineal, "\n" + ";" * (2**24 + 1)))
    assert message.startswith("a.dml:2:16777217: error: a file may have at most 16777216 names")


def test_too_many_files(lineal):
    for i in range(1, 1001):
        (lineal.folder / f"f{i}").write_text(f"source('f{i + 1}') as next")
    assert refusal(capped(lineal, "-f", "f1")).startswith("f1000:1:8: error: cannot read f1001")
    (lineal.folder / "f1001").touch()
    assert refusal(capped(lineal, "-f", "f1")).endswith("made of at most 1000 files")


@pytest.mark.parametrize(
    ("arguments", "limit"),
    [
        (["-f", "large"], "a script may have at most 268435456 bytes"),
        (["-s", "x = 1", "-config", "large"], "a configuration may have at most 1048576 bytes"),
        (["replay", "large", "-o", "out"], "a trace may have at most 1073741824 bytes"),
    ],
)
def test_a_file_that_is_too_large_is_not_read(lineal, arguments, limit):
    (lineal.folder / "large").touch()
    os.truncate(lineal.folder / "large", 4096 * MIB)
    result = capped(lineal, *arguments)
    assert result.returncode > 0
    assert f"large is too large: {limit}" in result.stderr


def test_a_configuration_may_nest_but_has_no_entities(lineal):
    def configured(text):
        (lineal.folder / "c.xml").write_text(text)
        return capped_script(lineal, "print(1)", "-config", "c.xml")

    inner = "<a>" * 100000 + "</a>" * 100000
    assert printed(configured(f"<root><fusion>{inner}true</fusion></root>")) == ["1"]
    result = configured("\n<!DOCTYPE root [<!ENTITY a 'b'>]><root>&a;</root>")
    assert result.returncode > 0
    assert "c.xml:2: a configuration cannot have declarations" in result.stderr


# ---- Traces ----

OUTPUT = "(0) (C) lineal1°output°FP64\n"
LITERAL = "(L) 1.0·SCALAR·FP64·true\n"
LOOP = OUTPUT + f"(1) {LITERAL}(2) (I) + (1) (1)\n(3) (I) + (2) (1)\n"
TEXT = f"(L) {'a' * 9000}·SCALAR·STRING·true\n"
PATCH = "patch_p\n(0) (C) IN#0\n(1) (L) " + "a" * 90000 + "\n(2) (I) + (0) (1)\n"
CALLS = "".join(f"({i}) (D) dedup_p ({i - 1})\n" for i in range(1, 9000))
TRACES = {
    "a long loop": (LOOP + "(4) (D) 1 99999999999999999999\n", "t:5: a trace may have at most"),
    "many loops": (LOOP + "(4) (D) 1 20000000\n" * 2, "t:6: a trace may have at most 33554432"),
    "long lines in a loop": (
        OUTPUT + f"(1) {TEXT}(2) {TEXT}(3) (D) 1 1000000\n",
        "t:4: a trace may have at most 33554432 lines and 1073741824 bytes",
    ),
    "a fault after a loop": (LOOP + "(4) (D) 1 96\n(100) (I) oops (1)\n", "t:6: there is no"),
    "a fault in a loop": (
        OUTPUT + f"(1) {LITERAL}(2) {LITERAL}(3) (I) + (2) (2)\n(4) (I) + (2) (1)\n(5) (D) 1 2\n",
        "t:6: the trace is damaged: expected the id of an earlier line",
    ),
    "patches": (f"(0) {LITERAL}{CALLS}\n{PATCH}", "with its patches written out"),
    "sorts of sorts": (
        f"(0) {LITERAL}" + "".join(f"({i + 1}) (I) qsort ({i}) ({i})\n" for i in range(60)),
        "t:3: the opcode",
    ),
}


@pytest.mark.parametrize("case", TRACES)
def test_a_trace_past_a_limit(lineal, case):
    text, message = TRACES[case]
    (lineal.folder / "t").write_text(text, encoding="utf-8")
    assert message in refusal(capped(lineal, "replay", "t", "-o", "out"))
