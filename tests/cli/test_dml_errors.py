"""A faulty script gets a report that names the place and the cause."""

import pytest

MATRICES = "X = matrix(1, 4, 3); y = matrix(1, 4, 1); "


def report(lineal, text):
    (lineal.folder / "a.dml").write_bytes(text if isinstance(text, bytes) else text.encode())
    result = lineal.run("a.dml")
    assert result.returncode == 1, result.stderr
    assert "Sanitizer" not in result.stderr, result.stderr
    return result.stdout, result.stderr.splitlines()


def assert_fault(lineal, marked, message):
    """`marked` is a line of script with the fault between « and ». Returns what it printed."""
    begin, end = marked.index("«"), marked.index("»") - 1
    script = marked.replace("«", "").replace("»", "")
    printed, lines = report(lineal, 'print("ran")\n' + script)
    assert lines[0].startswith(f"a.dml:2:{begin + 1}: error: "), lines
    assert lines[1:3] == ["    " + script, "    " + " " * begin + "^".ljust(end - begin, "~")]
    assert message in "\n".join([lines[0], *lines[3:]])
    return printed


@pytest.mark.parametrize(
    ("marked", "message"),
    [
        ("x = 1 «@» 2", "unexpected '@'"),
        ("x = 7 «%» 2", "The operators are %*%, %% and %/%."),
        ("x = «“»a”", "unexpected byte 0xE2"),
        ('x = «"abc»', "this string is never closed"),
        ("«/* abc»", "this comment is never closed"),
        ("x = «1L»", "malformed number"),
        ("x = «9223372036854775808»", "more than 64 bits"),
        ("x = «$» + 1", "after '$'"),
        ("x = (1 + 2«»", "expected ')', but found the end of the script"),
        ("x = 1 + «*» 2", "expected an expression, but found '*'"),
        ("x = 1; x «-»= 1", "expected '=', but found '-'"),
        ("x = 1; if (x«<-»1) x = 2", "write '< -'"),
        ("x = 1; y = x[1 «2»]", "expected ',' or ']'"),
        ("x = t(y)«[»1, ]", "only a variable can be indexed"),
        ("for (i in 3«)» x = 1", "expected ':'"),
        ("while (TRUE) { «break» }", "DML has no break statement"),
        ("f = function() { «return»(1) }", "DML has no return statement"),
        ("«else» x = 1", "expected a statement"),
        ("[a«[»1], b] = f()", "several results go to whole variables"),
        ("«pi» = 3", "pi is a constant"),
        ("x = ifdef(«a», 1)", "expected a $ argument"),
        ("if (TRUE) { «f» = function() {} }", "only at the top level"),
        ("f = function() {} «f» = function() {}", "f is already defined on line 2"),
        ("f = function(Int a, Int «a») {}", "a is declared twice"),
        ("f = function(«Float» a) {}", "unknown type Float"),
        ('f = «externalFunction»() implemented in (a="b")', "not supported"),
        ('source(«"absent.dml"») as a', "absent.dml"),
        ("«a::f»()", "unknown namespace a"),
        ("total = 1; if (FALSE) print(«totl»)", "unknown variable totl\n  Did you mean total?"),
        ("x = «true»", "Did you mean TRUE?"),
        ("«x» += 1", "unknown variable x"),
        ("x = 1; f = function() { print(«x») }", "A function sees only its parameters"),
        ("f = function() return (Int «r») {}", "f never assigns its result r"),
        ("if (FALSE) x = «rowsums»(1)", "unknown function rowsums\n  Did you mean rowSums?"),
        ("x = rand(rows=1, seeed=«1»)", "rand has no parameter seeed\n  Did you mean seed?"),
        ("x = rand(rows=1, rows=«2»)", "rows is given twice"),
        ("x = «matrix»(0, rows=1)", "matrix needs a value for cols"),
        ("x = sqrt(1, «2 + 3»)", "sqrt takes 1 argument, not 2"),
        ('write(1, "a", "csv", «TRUE»)', "the options of write need names"),
        ("x = «print»(1)", "print has no result"),
        ("f = function() {} x = 1 + «f»()", "f has no result"),
        ("[a, b] = «sqrt»(1)", "sqrt has 1 result, not 2"),
        ("x = «$rate»", "-nvargs rate=VALUE"),
        ("x = «$2»", "$2 was not given"),
    ],
)
def test_faults_found_before_running(lineal, marked, message):
    assert assert_fault(lineal, marked, message) == ""


@pytest.mark.parametrize(
    ("marked", "message"),
    [
        ("b = X «%*%» y", "cannot multiply X (4 x 3) by y (4 x 1)"),
        ("b = X «+» t(X)", "X (4 x 3)"),
        ("b = X «%*%» 2", "its right side is an integer"),
        ("b = «X[5, ]»", "row 5 is outside X (4 x 3)"),
        ("«X[1, ]» = y", "y (4 x 1)"),
        ("b = «X[y[1, 1], ]»", "an index must be an integer, not a matrix (1 x 1)"),
        ("n = 1; b = «n[1, 1]»", "indexing needs a matrix, but n is an integer"),
        ("b = «rbind»(X, y)", "X (4 x 3) and y (4 x 1)"),
        ("b = cbind(X, y, «1»)", "cbind needs a matrix"),
        ("b = sum(«1 + 2»)", "sum needs a matrix"),
        ("b = «mean»(X, y)", "one weight for each cell"),
        ("b = «diag»(X)", "4 x 3"),
        ("b = «as.scalar»(y)", "needs a 1 x 1 matrix, not y (4 x 1)"),
        ("b = «trace»(X)", "trace needs a square matrix, not X (4 x 3)"),
        ("if («y[1, 1] > 0») b = 1", "as.scalar()"),
        ('while («"yes"») b = 1', "not a string"),
        ('b = "X is " «+» X', "toString()"),
        ('b = "a" «-» 1', "cannot apply - to a string"),
        ('b = «as.double»("x")', 'not the string "x"'),
        ("b = 7 «%/%» 0", "integer division by zero"),
        ("b = 4611686018427387904 «*» -4", "integer overflow"),
        ("b = matrix(0, «y», 1)", "rows must be an integer, not a matrix (4 x 1)"),
        ("b = «matrix»(0, -1, 1)", "-1"),
        ("b = «matrix»(0, 1e30, 1e30)", "matrix"),
        ('b = «matrix»("1 2 3", 2, 2)', "cannot fill a 2 x 2 matrix with 3 numbers"),
        ('b = «matrix»("1 2", -1, -2)', "-1"),
        ('b = «matrix»("1,2", 1, 2)', '"1,2" is not a number'),
        ("b = «matrix»(X, 5, 2, FALSE)", "cannot reshape X (4 x 3) to 5 x 2"),
        ("b = «seq»(5, 1, 2)", "steps of 2 do not lead from 5 to 1"),
        ("b = «seq»(1, Inf)", "finite"),
        ("b = «seq»(0, 1, 1e-300)", "more than 2147483647 rows"),
        ('b = «rand»(pdf="gauss")', 'unknown pdf "gauss"'),
        ('b = «ppred»(X, 1, "=")', "not a comparison"),
        ("for (i in «seq(0, 1, 0.5)») b = i", "this loop's step is 0"),
        ("if (FALSE) b = 1; print(«b»)", "b has no value"),
        ("f = function(Double a) {} f(«X»)", "a must be a double, not a matrix (4 x 3)"),
        ('«print»("%d", 1.5)', "%d needs an integer, not a double"),
        ('«print»("%s %s", 1)', "no argument is left"),
        ('«print»("%q", 1)', "unknown format %q"),
        ("«print»(1, 2)", "the first is a format"),
        ('b = «read»("absent.csv", format="csv")', "absent.csv"),
        ('«stop»("only " + nrow(X) + " rows")', "error: only 4 rows"),
        ("assert(«sum(X) < 0»)", "assertion failed"),
    ],
)
def test_faults_found_while_running(lineal, marked, message):
    assert assert_fault(lineal, MATRICES + marked, message) == "ran\n"


def test_a_report_follows_calls_through_files(lineal):
    (lineal.folder / "lib.dml").write_text(
        "inner = function(Int n) {\n\tassert(n > 1)\n}\nouter = function() { inner(1) }\n"
    )
    assert report(lineal, 'source("lib.dml") as lib\r\n\r\nlib::outer()\r\n')[1] == [
        "lib.dml:2:9: error: assertion failed",
        "    assert(n > 1)",
        "           ^~~~~",
        "  in inner, called at lib.dml:4:22",
        "  in lib::outer, called at a.dml:3:1",
    ]


@pytest.mark.parametrize(
    "effect", ['print("later")', 'write(1, "out")', 'stop("later")', "assert(FALSE)", 'read("no")']
)
def test_deferred_work_fails_where_it_was_written_and_before_later_effects(lineal, effect):
    script = f"A = matrix(0, 2, 2)\nx = solve(A, A[, 1])\n{effect}\nprint(sum(x))"
    printed, lines = report(lineal, script)
    assert printed == ""
    assert not (lineal.folder / "out").exists()
    assert lines[0].startswith("a.dml:2:5: error: ")
    assert "singular" in lines[0]
    assert lines[-1].startswith("  It was computed on reaching a.dml:3:")


def test_a_missing_bracket_names_its_partner(lineal):
    _, lines = report(lineal, "if (TRUE) {\n  x = 1\n\n")
    assert lines[0] == "a.dml:2:8: error: expected '}', but found the end of the script"
    assert lines[-1] == "  The bracket was opened at a.dml:1:11"


def test_columns_count_characters(lineal):
    assert report(lineal, 'x = "größe" + y')[1] == [
        "a.dml:1:15: error: unknown variable y",
        '    x = "größe" + y',
        "                  ^",
    ]


def test_a_long_line_is_cut_around_the_fault(lineal):
    _, lines = report(lineal, "x = " + "1 + " * 5000 + "oops" + " + 1" * 5000)
    assert lines[0] == "a.dml:1:20005: error: unknown variable oops"
    assert len(lines[1]) < 250
    assert lines[1].index("oops") == lines[2].index("^~~~")


def test_recursion_is_bounded(lineal):
    _, lines = report(lineal, "f = function(Int n) { f(n + 1) }\nf(1)")
    assert "nested more than 10000 deep" in lines[0]
    assert lines[-1] == "  and 9992 more, the first at a.dml:2:1"


@pytest.mark.parametrize("text", [b"x = 1\0", b'x = "a\0b"', b"\xff\xfex\0", b'x = "a\\'])
def test_stray_bytes(lineal, text):
    assert report(lineal, text)[1][0].startswith("a.dml:1:")


def test_a_script_cut_short_anywhere_ends_cleanly(lineal):
    script = (
        "f=function(Matrix[Double] X,Int k=1)return(Int r){r=k}"
        'parfor(i in seq(1,2),a=b){X=ifdef($a,"s")'
        ";if(!exists(X))X[1:2,]+=-1 else[a]=f(X,k=2)}"
    )
    for length in range(1, len(script), 2):
        result = lineal.run("-s", script[:length])
        assert result.returncode == 0 or ": error: " in result.stderr, script[:length]
        assert "Sanitizer" not in result.stderr, script[:length]
