"""Files that are read as SystemDS reads them, with a warning that they may be meant otherwise."""

import pytest

MATRIX = 'format="csv"'
FRAME = 'format="csv", data_type="frame"'
NAMED = FRAME + ", header=TRUE"
ROWS = "1,5\n2,0.5\n3,7\n4,1\n"
PEOPLE = "name,age\nAda,36\nBo,7\nCy,50\nDi,21\n"
MARKET = "%%MatrixMarket matrix coordinate real "


def read(lineal, content, options):
    """The shape, and the warnings."""
    (lineal.folder / "f").write_text(content)
    result = lineal.run("-s", f'X = read("f", {options}); print(nrow(X) + "x" + ncol(X))')
    assert result.returncode == 0, result.stderr
    return result.stdout.strip(), result.stderr.splitlines()


DOUBTFUL = {
    "trailing separator": ("1,2,\n3,4,\n", MATRIX, "2x3", "f:1: the lines end in a separator"),
    "frame's trailing separator": ("a,b,\nc,d,\n", FRAME, "2x3", "drop it with [, 1:2]"),
    "separators alone": ("1,2\n,\n3,4\n", MATRIX, "3x2", "f:2: this line has no values"),
    "separators far down": ("1,2\n" * 1100000 + ",\n", MATRIX, "1100001x2", "f:1100001: this"),
    "blank in one column": ("1\n2\n\n", MATRIX, "3x1", "f:3: this line has no values"),
    "aligned with spaces": ("1  2\n", MATRIX + ', sep=" "', "1x3", "f:1: two spaces"),
    "sums": (ROWS + ",13.5\n", MATRIX, "5x2", "f:5: this line seems to hold totals"),
    "whole sums": ("1,5\n2,6\n3,7\n4,1\n10,19\n", MATRIX, "5x2", "f:5: this line seems to hold"),
    "labelled sums": (PEOPLE + "Total:,114\n", NAMED, "5x2", "f:6: this line seems to hold totals"),
    "row as header": (
        ROWS.replace("1,5", "1.5,5"),
        MATRIX + ", header=TRUE",
        "3x2",
        "header=FALSE",
    ),
    "header as row": (PEOPLE, FRAME, "5x2", 'f:1: "age" stays text'),
    "semicolons": (PEOPLE.replace(",", ";"), NAMED, "4x1", 'pass sep=";"'),
    "tabs": (PEOPLE.replace(",", "\t"), NAMED, "4x1", r'pass sep="\t"'),
    "semicolons and decimal commas": ("a;1,5;2,5\nb;3,5;4,5\n", FRAME, "2x3", 'pass sep=";"'),
    "decimal commas": ("a;1,5\n", FRAME + ', sep=";"', "1x2", "needs a decimal point"),
    "title": ("Staff,,\na,b,c\n1,2,3\n", NAMED, "2x3", "f:1: this line is taken for the header"),
    "note": (PEOPLE + "Source: us\n", NAMED, "5x2", "f:6: this line has 1 of 2 fields"),
    "two files joined": (PEOPLE * 2, NAMED, "9x2", "f:6: this line repeats the header"),
    "missing": (PEOPLE + "Ed,n/a\n", NAMED, "5x2", 'pass naStrings=["n/a"]'),
    "stray word": (PEOPLE + "Ed,old\n", NAMED, "5x2", 'f:6: "old" stays text'),
    "quotes": (PEOPLE.replace("age", '"age"'), NAMED, "4x2", "keep their quotes"),
    "cell twice": (MARKET + "general\n2 2 2\n1 1 5\n1 1 6\n", 'format="mm"', "2x2", "has 1 value"),
    "index twice": ("1 9:1 9:2 9:3\n" * 9, 'format="libsvm", cols=9999', "9x10000", "18 values"),
    "surplus": (MARKET + "general\n2 2 1\n1 1 5\n2 2 6\n", 'format="mm"', "2x2", "but has 2"),
}


@pytest.mark.parametrize("name", DOUBTFUL)
def test_one_warning_names_the_doubt(lineal, name):
    content, options, shape, phrase = DOUBTFUL[name]
    got, [warning] = read(lineal, content, options)
    assert got == shape
    assert warning.startswith("lineal: warning: f")
    assert phrase in warning


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (ROWS + "9,14\n", MATRIX),
        ("1\n0\n1\n0\n1\n3\n", MATRIX),
        ("1,0,0\n0,1,0\n1,0,0\n0,0,1\n2,1,0\n", MATRIX),
        ("1,2,\n3,4,5\n", MATRIX),
        ("1,2,\n,,\n", MATRIX + ", rows=2, cols=3"),
        ("0,1\n" + ROWS, MATRIX + ", header=TRUE"),
        ("name,2000,2010\nAda,1,2\n", NAMED),
        (PEOPLE + "\nEd,NA\n", NAMED + ', naStrings=["NA"]'),
        (PEOPLE + "Ed,old\n", NAMED + ', schema="STRING,STRING"'),
        ('name,note\n"Ada, Lady","two\nlines"\nBo,a;b\n', NAMED),
        (MARKET + "symmetric\n2 2 2\n1 1 5\n2 1 6\n", 'format="mm"'),
        ("%%MatrixMarket matrix array real general\n1 2\n-0\n1\n", 'format="mm"'),
    ],
)
def test_a_sound_file_gets_none(lineal, content, options):
    assert read(lineal, content, options)[1] == []


def test_the_shared_tables_get_none(lineal, shared):
    for name, options in (("wine", MATRIX + ", header=TRUE"), ("wine", NAMED), ("titanic", NAMED)):
        assert read(lineal, (shared / "data" / f"{name}.csv").read_text(), options)[1] == []
