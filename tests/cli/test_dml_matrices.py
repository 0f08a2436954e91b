"""Matrix expressions. Unless a test says otherwise, SystemDS 3.4.0 gives the same."""

import pytest

SETUP = """
X = matrix("1 2 3 4 5 7", rows=2, cols=3)
S = matrix("2 1 1 3", rows=2, cols=2)
column = matrix("10 20", rows=2, cols=1)
row = matrix("1 2 4", rows=1, cols=3)
none = matrix(0, rows=0, cols=3)
"""

CELLWISE = {
    "X + 1": "2 3 4;5 6 8;",
    "10 - X": "9 8 7;6 5 3;",
    "-X": "-1 -2 -3;-4 -5 -7;",
    "X * column": "10 20 30;80 100 140;",
    "X / row": "1 1 0.75;4 2.5 1.75;",
    "X ^ 2": "1 4 9;16 25 49;",
    "X %% 3": "1 2 0;1 2 1;",
    "X %/% 3": "0 0 1;1 1 2;",
    "X >= 3": "0 0 1;1 1 1;",
    "!(X > 1) | X == 7": "1 0 0;0 0 1;",
    "xor(X > 1, X > 4)": "0 1 1;1 0 0;",
    "X - mean(S)": "-0.75 0.25 1.25;2.25 3.25 5.25;",
    "min(X, 3)": "1 2 3;3 3 3;",
    "max(X, 2, 6 - X)": "5 4 3;4 5 7;",
    "pmax(row, 3)": "3 3 4;",
    'ppred(row, 2, ">=")': "0 1 1;",
    "log(row, 2)": "0 1 2;",
    "sqrt(row)": "1 1.414 2;",
    "is.nan(sqrt(row - 2))": "1 0 0;",
    "ifelse(X > 3, X, -1)": "-1 -1 -1;4 5 7;",
    "ifelse(TRUE, 1, S)": "1 1;1 1;",
}

AGGREGATES = {
    "sum(X)": "22.0",
    "prod(X)": "840.0",
    "min(X)": "1.0",
    "max(X)": "7.0",
    "mean(S)": "1.75",
    "mean(column, S[, 2])": "17.5",  # SystemDS fails on this
    "var(column)": "50.0",
    "sd(seq(1, 5, 2))": "2.0",
    "var(X[1, 1])": "0.0",
    "var(column + 1e15)": "50.0",
    "trace(S)": "5.0",
    "nrow(X)": "2",
    "ncol(X)": "3",
    "length(X)": "6",
    "rowSums(X)": "6;16;",
    "colSums(X)": "5 7 10;",
    "rowProds(X)": "6;140;",
    "colProds(X)": "4 10 21;",
    "rowMins(X)": "1;4;",
    "colMaxs(X)": "4 5 7;",
    "rowMeans(X)": "2;5.333;",
    "colMeans(X)": "2.5 3.5 5;",
    "rowVars(X)": "1;2.333;",
    "colVars(X)": "4.5 4.5 8;",
    "rowSds(X)": "1;1.528;",
    "colSds(X)": "2.121 2.121 2.828;",
    "colVars(row)": "0 0 0;",
    "rowIndexMax(S)": "1;2;",
    "rowIndexMin(S)": "2;1;",
    "sum(none)": "0.0",
    "mean(none)": "NaN",
    "var(none)": "NaN",
    "min(none)": "Infinity",
    "colMeans(none)": "0 0 0;",
}

STRUCTURE = {
    "t(X)": "1 4;2 5;3 7;",
    "S %*% X": "6 9 13;13 17 24;",
    "t(X) %*% column": "90;120;170;",
    "-S %*% column * 2": "-80;-140;",
    "solve(S, column)": "2;6;",
    "diag(S)": "2;3;",
    "diag(column)": "10 0;0 20;",
    "cbind(S, column, S)": "2 1 10 2 1;1 3 20 1 3;",
    "append(S, column)": "2 1 10;1 3 20;",
    "rbind(none, row, X)": "1 2 4;1 2 3;4 5 7;",
    "matrix(X, rows=3, cols=2)": "1 2;3 4;5 7;",
    "matrix(X, rows=3, cols=2, byrow=FALSE)": "1 5;4 3;2 7;",
    "matrix(sum(S), 1, 2.7)": "7 7;",
    "as.matrix(TRUE)": "1;",
    "as.matrix(sum(S))": "7;",
    "as.scalar(X[2, 3])": "7.0",
    "t(seq(1, 3))": "1 2 3;",
    "t(seq(1, 0))": "1 0;",
    "t(seq(5, 1, -2))": "5 3 1;",
    "t(seq(1, 2, 0.3))": "1 1.3 1.6 1.9;",
    "nrow(seq(0, 0.3, 0.1))": "3",
    "nrow(seq(1, 0, -0.1))": "11",
    "rand(rows=1, cols=2, seed=42)": "0.151 0.593;",
    'rand(rows=1, cols=2, pdf="normal", seed=1)': "0.239 -0.447;",
    "rand(seed=3)": "0.689;",
}

INDEXING = {
    "X[2, 3]": "7;",
    "X[2]": "4 5 7;",
    "X[2, ]": "4 5 7;",
    "X[, 2]": "2;5;",
    "X[, ]": "1 2 3;4 5 7;",
    "X[1:2, 2:3]": "2 3;5 7;",
    "X[nrow(X), 1:ncol(X) - 1]": "4 5;",
    "X[1.9, 2.9]": "2;",
    "X[min(S), max(S)]": "3;",
}


def show(expression):
    return f'shown = {expression}\nprint(toString(shown, decimal=-1, linesep=";"))\n'


@pytest.mark.parametrize(
    "cases",
    [CELLWISE, AGGREGATES, STRUCTURE, INDEXING],
    ids=["cellwise", "aggregates", "structure", "indexing"],
)
def test_values(lineal, cases):
    printed = lineal.prints(SETUP + "".join(map(show, cases)))
    assert dict(zip(cases, printed, strict=True)) == cases


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("X[1, 2] = 9", "1 9 3;4 5 7;"),
        ("X[1, 2] <- sum(X)", "1 22 3;4 5 7;"),
        ("X[2] = X[1]", "1 2 3;1 2 3;"),
        ("X[, 3] = column", "1 2 10;4 5 20;"),
        ("X[, 2:3] = X[, 1:2]", "1 1 2;4 4 5;"),
        ("X += X", "2 4 6;8 10 14;"),
        ("X[2, 2:3] += 1", "1 2 3;4 6 8;"),
        ("X[1, ] = 0", "0 0 0;4 5 7;"),  # SystemDS refuses this
    ],
)
def test_assignment(lineal, statement, expected):
    assert lineal.prints(f"{SETUP}{statement}\n{show('X')}") == [expected]


def test_assignment_leaves_copies_alone(lineal):
    script = """
        X = matrix(0, 1, 3)
        for (i in 1:3) {
            before = X
            X[1, i] = i
            print(sum(before) + " " + sum(X))
        }
        print(sum(matrix(0, 1, 3)))"""
    assert lineal.prints(script) == ["0.0 1.0", "1.0 3.0", "3.0 6.0", "0.0"]


def test_unseeded_rand_differs_each_time(lineal):
    script = "print(sum(rand(rows=9, cols=9) == rand(rows=9, cols=9, seed=-1)))"
    assert lineal.prints(script) == ["0.0"]


TEXTS = [
    ("1 -2.5", "", "1.000 -2.500\n"),
    ("NaN Infinity -Infinity", "", "NaN Infinity -Infinity\n"),
    ("-0.0 -0.0001 1e10 0.9996", "", "0.000 -0.000 10000000000.000 1.000\n"),
    ("0.125 0.375 2.675 0.005", ", decimal=2", "0.12 0.38 2.67 0.01\n"),
    ("0.0005 0.0015 0.00051", "", "0.000 0.002 0.001\n"),
    ("0.5 1.5 2.5 99.5", ", decimal=0", "0 2 2 100\n"),
    ("0.1 1e20", ", decimal=18", "0.100000000000000000 100000000000000000000.000000000000000000\n"),
    ("1 2 3", ', cols=2, sep=",", linesep="|"', "1.000,2.000|"),
    ("0 2 0 4", ", sparse=TRUE", "1 2 2.000\n1 4 4.000\n"),
    ("1 2", ", rows=0", ""),
]


@pytest.mark.parametrize(("cells", "options", "expected"), TEXTS)
def test_to_string(lineal, cells, options, expected):
    matrix = f'matrix("{cells}", rows=1, cols={len(cells.split())})'
    assert lineal.ok("-s", f"print(toString({matrix}{options}))") == expected + "\n"


def test_print_shows_a_hundred_rows_and_columns(lineal):
    assert lineal.prints("print(matrix(1, 101, 102))") == [" ".join(["1.000"] * 100)] * 100 + [""]


def test_strings_bind_as_lines(lineal):
    assert lineal.prints('s = append("a", "b"); print(s)') == ["a", "b"]


@pytest.mark.parametrize("file_format", ["csv", "text", "mm"])
def test_a_matrix_is_read_as_it_was_written(lineal, file_format):
    script = f'{SETUP}write(X, "x", format="{file_format}")\n' + show('read("x")')
    assert lineal.prints(script) == ["1 2 3;4 5 7;"]


def test_scalars_are_read_as_they_were_written(lineal):
    values = ["sum(matrix(1, 2, 2))", "sum(matrix(1, 2, 2)) > 3", "7", '"text"']
    script = "\n".join(f'write({value}, "s"); print(read("s"))' for value in values)
    assert lineal.prints(script) == ["4.0", "TRUE", "7", "text"]


def test_options_reach_the_reader(lineal):
    (lineal.folder / "x.csv").write_text("a;b;c\n1;NA;?\n")
    read = 'read("x.csv", format="csv", header=TRUE, sep=";", naStrings=["NA", "?"])'
    assert lineal.prints(show(read)) == ["1 NaN NaN;"]
