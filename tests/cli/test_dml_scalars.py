"""Scalar expressions. Unless a test says otherwise, SystemDS 3.4.0 prints the same."""

import pytest

PRECEDENCE = {
    "-2^2": "-4.0",
    "2^-1": "0.5",
    "2^3^2": "512.0",
    "2^-1^2": "0.5",
    "2^-1*4": "2.0",
    "2*-3%%2": "-2",
    "2*7%/%2": "6",
    "10-4-3": "3",
    "12/2/3": "2.0",
    "1+2*3": "7",
    "(1+2)*3": "9",
    "+3": "3",
    "!1==2": "TRUE",
    "1<2==TRUE": "TRUE",
    "TRUE==!FALSE": "TRUE",
    "TRUE|TRUE&FALSE": "TRUE",
    "!FALSE&FALSE": "FALSE",
}

TYPES = {
    "7%/%2": "3",
    "-7%/%2": "-3",
    "7.5%/%2": "3.0",
    "-7%%3": "-1",
    "7.5%%2": "1.5",
    "7%%0": "0",
    "7.0%%0": "NaN",
    "6/3": "2.0",
    "2^3": "8.0",
    "1+2.0": "3.0",
    "100000*100000": "10000000000",
    "9007199254740993+0": "9007199254740992",
    "9007199254740993==9007199254740992": "FALSE",
    "TRUE+TRUE": "2.0",
    "abs(-3)": "3.0",
    "sign(3)": "1.0",
    "round(2.5)": "3.0",
    "round(-2.5)": "-2.0",
    "round(NaN)": "0.0",
    "floor(3.5)": "3.0",
    "ceiling(1.2)": "2.0",
    "min(1,3)": "1",
    "max(1,2.5)": "2.5",
    "min(7,3,4)": "3.0",
    "max(1,NaN)": "NaN",
    "log(7,2)": "2",
    "log(7.0,2)": "2.807354922057604",
    "xor(TRUE,FALSE)": "TRUE",
    "ifelse(TRUE,1,2.5)": "1",
    'ifelse(FALSE,"a","b")': "b",
}

LITERALS = {
    "1.": "1.0",
    ".5": "0.5",
    "1e3": "1000.0",
    "1E+7": "1.0E7",
    "1e-4": "1.0E-4",
    "-0.0": "-0.0",
    "9223372036854775807": "9223372036854775807",
    "pi": "3.141592653589793",
    "-Inf": "-Infinity",
    "NaN==NaN": "FALSE",
}

STRINGS = {
    '"a"+1+2.0+TRUE': "a12.0TRUE",
    '1+2+"a"': "3a",
    '"a"<"b"': "TRUE",
    '"10"<9': "TRUE",
    '"1"==1': "TRUE",
    '"TRUE"==TRUE': "TRUE",
    r"""'it\'s "so"\t!'""": 'it\'s "so"\t!',
    r'"x\\y"': r"x\\y",
    '"# /* no comment"': "# /* no comment",
    '"100%"': "100%",
    "toString(1.23456)": "1.23456",
}

CONVERSIONS = {
    "as.integer(2.9)": "2",
    "as.integer(-2.9)": "-2",
    "as.integer(NaN)": "0",
    "as.integer(1e30)": "9223372036854775807",
    "as.integer(TRUE)": "1",
    'as.integer("12")': "12",
    'as.integer("1.5")': "1",
    "as.double(3)": "3.0",
    'as.double("1.5")': "1.5",
    "as.logical(2)": "TRUE",
    'as.logical("true")': "TRUE",
    'as.logical("x")': "FALSE",
}

FORMATS = {
    '"%d %s %b %%", 1, "a", TRUE': "1 a true %",
    '"%s %s", 1e10, FALSE': "1.0E10 false",
    '"%f %.2f", 2.5, 3.14159': "2.500000 3.14",
    '"%.1f %.0f %.1f", 0.15, 2.5, 9.96': "0.2 3 10.0",
    '"%.20f", 0.1': "0.10000000000000000000",
    '"%.2f %.2f", 0.004, 0.005': "0.00 0.01",
    '"%5d|%-5s|%10.3s|", 42, "ab", "abcdef"': "   42|ab   |       abc|",
    '"%08.2f %+d % d %(d", -1.5, 3, 5, -3': "-0001.50 +3  5 (3)",
    '"%,d %,.2f %d", 1234567, 1234567.891, 0': "1,234,567 1,234,567.89 0",
    '"%e %.3e %E", 12345.678, 0.0, 1e-300': "1.234568e+04 0.000e+00 1.000000E-300",
    '"%g %g %g %g", 0.0001234, 1e10, 123.456, 0.0': "0.000123400 1.00000e+10 123.456 0.00000",
    '"%f %f %5.1f", NaN, -Inf, Inf': "NaN -Infinity Infinity",
    '"%x %X %o %S", 255, -1, 8, "up"': "ff FFFFFFFFFFFFFFFF 10 UP",
    '"%2$s %1$s %s", "a", "b"': "b a a",
}


@pytest.mark.parametrize(
    "cases",
    [PRECEDENCE, TYPES, LITERALS, STRINGS, CONVERSIONS, FORMATS],
    ids=["precedence", "types", "literals", "strings", "conversions", "formats"],
)
def test_values(lineal, cases):
    printed = lineal.prints("\n".join(f"print({case})" for case in cases))
    assert dict(zip(cases, printed, strict=True)) == cases


@pytest.mark.parametrize("flags", [(), ("-lineage",), ("-lineage", "none")])
def test_a_scalar_from_a_matrix_behaves_like_a_plain_one(lineal, flags):
    uses = [
        "x + 1",
        "-x",
        "x %/% 1",
        "x %% 1",
        "x > 1",
        "!(x > 1)",
        "(x > 1) & (x < 2)",
        "(x > 1) + (x > 2)",
        "(x > 1) + 1",
        "round(x)",
        "max(x, 1)",
        "as.integer(x) + 1",
        "as.logical(x)",
        "as.double(x > 1)",
        "ifelse(x > 1, x, 0.5)",
        "ifelse(x > 1, 1, 2)",
        'ifelse(x > 2, "a", "b")',
        "ifelse(x > 2, FALSE, x > 0)",
        '"x is " + x',
        '"%.1f %s", x, x > 1',
    ]

    def printed(x):
        return lineal.prints("\n".join(f"x = {x}; print({use})" for use in uses), *flags)

    assert printed("sum(matrix(0.75, 2, 1))") == printed("1.5")


def test_doubled_logical_operators_work_where_systemds_refuses(lineal):
    assert lineal.prints("print(TRUE && FALSE); print(TRUE || FALSE)") == ["FALSE", "TRUE"]


def test_booleans_count_as_numbers_where_systemds_refuses(lineal):
    script = "print(TRUE + 1); print(TRUE * 2.5); print(!7); print(TRUE & 2.5)"
    assert lineal.prints(script) == ["2", "2.5", "FALSE", "TRUE"]


@pytest.mark.parametrize(
    ("text", "doubled"),
    [("4", "8"), ("-4", "-8"), ("0.25", "0.5"), ("1e3", "2000.0"), ("TRUE", "2.0")],
)
def test_an_argument_takes_the_type_of_its_text(lineal, text, doubled):
    assert lineal.prints("print($x + $x)", "-nvargs", f"x={text}") == [doubled]


def test_other_arguments_are_strings(lineal):
    assert lineal.prints("print($1 + $2 + $3)", "-args", "true", "'12'", r"a\tb") == ["true12a\tb"]


def test_ifdef_needs_only_one_of_its_sides(lineal):
    script = "a = ifdef($a, $missing); b = ifdef($b, a + 1); print(b)"
    assert lineal.prints(script, "-nvargs", "a=5") == ["6"]
