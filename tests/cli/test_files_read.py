"""read(). The tables named LIKE_SYSTEMDS hold what SystemDS 3.4.0 gave for the same files."""

import json
import os
import subprocess
import threading

import pytest
from conftest import BUILD

CSV = 'format="csv"'
TEXT = 'format="text", rows=2, cols=2'
SCALAR = 'data_type="scalar"'
COORDINATE = "%%MatrixMarket matrix coordinate "
ARRAY = "%%MatrixMarket matrix array "


def put(lineal, name, content):
    path = lineal.folder / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())


def call(name, options):
    return f'read("{name}", {options})' if options else f'read("{name}")'


def cells(lineal, name, options="", *flags):
    """The matrix as text, with `;` between its rows and no `.0` after whole numbers."""
    lineal.prints(f'X = {call(name, options)}; write(X, "out", format="csv")', *flags)
    rows = (lineal.folder / "out").read_text().splitlines()
    return "; ".join(" ".join(v.removesuffix(".0") for v in row.split(",")) for row in rows)


def refusal(lineal, name, options="", *flags):
    return lineal.fails(f"X = {call(name, options)}; print(sum(X))", *flags)


LIKE_SYSTEMDS = [
    ("1,2\r3,4\r", CSV, "1 2; 3 4"),
    ("\ufeff1,2\n3,4\n", CSV, "1 2; 3 4"),
    ("1,2\n", 'format="CSV"', "1 2"),
    ("1d,0x1p3,-0, 4 \n", CSV, "1 8 0 4"),
    ("1\n\n3\n", CSV + ", default=7", "1; 7; 3"),
    ("\n1\n3\n", CSV, "0; 1; 3"),
    ("1\n3\n\n", CSV, "1; 3; 0"),
    ("\n1\n2\n", CSV + ", header=TRUE", "1; 2"),
    ("1,2,\n3,4,\n", CSV, "1 2 0; 3 4 0"),
    ("1,2\n,\n", CSV, "1 2; 0 0"),
    ("1,2\n3,4\n", CSV + ", rows=-1, cols=-1", "1 2; 3 4"),
    ("1,2\n3,4\n", CSV + ", rows=2, cols=2, nnz=1", "1 2; 3 4"),
    ("1,NA,\n", CSV + ', naStrings=["NA", ""], default=5', "1 NaN 5"),
    ("1,-9,NA\n", CSV + ', naStrings=["NA", "-9"]', "1 NaN NaN"),
    ("1\t2\t\n3\t4\t\n", CSV + r', sep="\t"', "1 2; 3 4"),
    (" 1 2 \n3 4\n", CSV + ', sep=" "', "1 2; 3 4"),
    ("1  2\n3  4\n", CSV + ', sep=" "', "1 0 2; 3 0 4"),
    ("1::2\n", CSV + ', sep="::"', "1 2"),
    ("1 1 5\n1 1 6\n2 2 1\n", TEXT, "6 0; 0 1"),
    ("1 1 5\n1 1 0\n2 2 1\n", TEXT, "5 0; 0 1"),
    ("1  1   5\n", TEXT, "5 0; 0 0"),
    ("1 1 5\n", "rows=2, cols=2", "5 0; 0 0"),
    (COORDINATE + "real general\n2 2 0\n0 0 0\n", "", "0 0; 0 0"),
    (COORDINATE + "real general\n2 2 1\n1 1 5\n2 2 3\n", "", "5 0; 0 3"),
    (COORDINATE + "real symmetric\n2 2 2\n1 1 5\n1 2 3\n", "", "5 3; 3 0"),
    (COORDINATE + "pattern general\n% c\n2 2 1\n1 2\n", "", "0 1; 0 0"),
]

BEYOND_SYSTEMDS = [
    ("\n1,2\r\n\r\n  \r\n3,4", CSV, "1 2; 3 4"),
    ('\n"a,b","say ""c"""\n"1", " 2" \n"",4\n', CSV + ", header=TRUE", "1 2; 0 4"),
    ("nan,-inf,Inf,+INFINITY\n", CSV, "NaN -Infinity Infinity Infinity"),
    ("1,2\n3,4,,\n", CSV, "1 2; 3 4"),
    ("1,2\r\n".encode("utf-16"), CSV, "1 2"),
    ("1 1 5\n".encode("utf-16-be"), TEXT, "5 0; 0 0"),
    ("1\t2\t3\n\t4\t\n\t\t\n", CSV + r', sep="\t"', "1 2 3; 0 4 0; 0 0 0"),
    ("\t1\t2\n3\t4\t5\n", CSV + r', sep="\t"', "0 1 2; 3 4 5"),
    ("% note\n1.0\t2e0\t5\r\n\n2 1 -1", TEXT, "0 5; -1 0"),
    (COORDINATE + "integer skew-symmetric\n\n2 2 1\n2 1 3\n% end\n", "", "0 -3; 3 0"),
    (ARRAY + "real general\n2 3\n1\n2\n3\n4\n5\n6\n", "", "1 3 5; 2 4 6"),
    (ARRAY + "real symmetric\n3 3\n1\n2\n3\n4\n5\n6\n", "", "1 2 3; 2 4 5; 3 5 6"),
    (ARRAY + "Integer Skew-Symmetric\n3 3\n1\n2\n3\n", "", "0 -1 -2; 1 0 -3; 2 3 0"),
]


@pytest.mark.parametrize(("content", "options", "want"), LIKE_SYSTEMDS + BEYOND_SYSTEMDS)
def test_reads(lineal, content, options, want):
    put(lineal, "f", content)
    assert cells(lineal, "f", options) == want


REFUSED = [
    ("1,2\n3,x\n", CSV, ['f:2: "x" in column 2 is not a number']),
    ("1,2\r\n\r\n3,4\r5,6x\n", CSV, ['f:4: "6x" in column 2']),
    ("1,2\n3,4\0\0", CSV, [r'f:2: "4\x00\x00" in column 2']),
    ("1,2\n3\n", CSV, ['f:2: "3" has 1 field, but the first row has 2']),
    ("a,b\n3,4,5\n", CSV + ", header=TRUE", ["f:2:", "has 3 fields, but the header has 2"]),
    ("1,,3\n", CSV + ", fill=FALSE", ["f:1: column 2 is empty"]),
    ("a,b\n1,2\n", CSV, ['f:1: "a" in column 1', "header=TRUE"]),
    ("a,b\n1,2\n", CSV + ", rows=1, cols=2", ["f:1:", "header=TRUE"]),
    ("1;2\n3;4\n", CSV, ["f:1:", 'sep=";"']),
    ("a\tb\n1\t2\n", CSV, [r'sep="\t"', "header=TRUE"]),
    ("a;b\n1,5;2,5\n", CSV + ", header=TRUE", ["f:2:", 'sep=";"', "decimal point"]),
    ('1,2\n3,"1,234"\n', CSV, ['f:2: "1,234" in column 2', "no commas"]),
    ("1,2\nNA,4\n", CSV, ["f:2:", 'naStrings=["NA"]']),
    ("Title\na,b\n1,2\n", CSV + ", header=TRUE", ["f:2:", "Only one line"]),
    ('"a\nb",c\n1,2\n', CSV + ", header=TRUE", ["f:2:", "quoted field"]),
    ("1,2\n3,4\n", CSV + ", rows=3, cols=2", ["holds 2 x 2 cells, but rows is given as 3"]),
    ("1,2\n3,4\n", CSV + ", cols=1", ["cols is given as 1"]),
    ("1," * 10**6 + "\n" + "1\n" * 10**6, CSV, ['f:2: "1" has 1 field']),
    ("", CSV, ["f is empty"]),
    ("1,2\n".encode("utf-16") + b"3", CSV, ["f starts as UTF-16 text, but"]),
    ("sep=;\n1;2\n", CSV, ["f:1:", "meant for Excel"]),
    ("1,2\nTotal,2\n", CSV, ["f:2:", "totals"]),
    ("a,b\n-,kg\n", CSV + ", header=TRUE", ["f:2:", "Only one line"]),
    (b"\x1f\x8b\x08", CSV, ["gzip"]),
    ("1,2\n", "", ["cannot tell the format of f", 'format="csv"']),
    ("1,2\n", "rows=1, cols=2", ["f:1:", 'format="csv"']),
    ("1,2\n", 'format="cvs"', ['not "cvs"']),
    ("1,2\n", CSV + ', sep=""', ["sep must be"]),
    ("1,2\n", CSV + ", heading=TRUE", ["heading"]),
    ("1,2\n", 'format="parquet"', ['"parquet" is not supported']),
    ("1 1 5\n", 'format="text"', ["rows and cols"]),
    ("1 1 5\n1 3 5\n", TEXT, ["f:2: column 3 is not between 1 and 2"]),
    ("0 1 5\n", TEXT, ["f:1: row 0 is not between 1 and 2"]),
    ("1.5 1 5\n", TEXT, ['f:1: "1.5" is not a row number']),
    ("1 1 five\n", TEXT, ['f:1: the value "five" is not a number']),
    ("1 1\n", TEXT, ['f:1: expected "row column value", but found "1 1"']),
    ("1 1 5 7\n", TEXT, ['f:1: expected "row column value"']),
    ("1 1 5\n", "rows=3000000000, cols=1", ["exceeds the limit"]),
    (COORDINATE + "real general\n2 2 1\n1 1 5\n", TEXT, ['format="mm"']),
    (COORDINATE + "real general\n2 2 1\n1 1 5\n", "rows=3", ["f:2:", "rows and cols"]),
    (COORDINATE + "real general\n2 2 3\n1 1 5\n", "", ["ends after 1 of the 3 entries"]),
    (COORDINATE + "real general\n2 2\n", "", ["f:2: expected the size"]),
    (COORDINATE + "real general\n% c\n", "", ["ends before"]),
    (COORDINATE + "real general\n2000000000 2000000000 0\n", "", ["f: ", "too large"]),
    (COORDINATE + "real general\n2000000000 2000000 0\n", "", ["2000000000", "GB"]),
    (COORDINATE + "real symmetric\n2 3 0\n", "", ["f:2:", "not square"]),
    (COORDINATE + "real skew-symmetric\n2 2 1\n1 1 5\n", "", ["f:3:", "diagonal"]),
    (COORDINATE + "complex general\n2 2 0\n", "", ["f:1:", "not supported"]),
    (ARRAY + "real general\n90000 90000\n1\n", "", ["has 1 lines", "needs 8100000000"]),
    (ARRAY + "real general\n1 2\n1\n2 3\n", "", ['f:4: expected one number, but found "2 3"']),
    ("2 2 1\n", 'format="mm"', ["f:1: expected a banner"]),
]


@pytest.mark.parametrize(("content", "options", "phrases"), REFUSED, ids=range(len(REFUSED)))
def test_a_refusal_names_the_place_and_the_cause(lineal, content, options, phrases):
    put(lineal, "f", content)
    message = refusal(lineal, "f", options, "--memory", "4G")
    for phrase in phrases:
        assert phrase in message


def test_utf16_that_is_too_large_to_hold(lineal):
    put(lineal, "f", ("1234567,0.5\r\n" * 400000).encode("utf-16"))
    put(lineal, "f.mtd", '{"format": "csv"}'.encode("utf-16"))
    assert lineal.prints('X = read("f"); print(sum(X[, 2]))') == ["200000.0"]


def test_a_missing_file(lineal):
    assert "cannot read absent.csv: No such file" in refusal(lineal, "absent.csv")


def test_a_name_in_csv_means_csv_unless_it_holds_sized_triples(lineal):
    put(lineal, "table.CSV", "1,2\n")
    put(lineal, "triples.csv", "1 2 3\n")
    assert cells(lineal, "table.CSV") == "1 2"
    assert cells(lineal, "table.CSV", "rows=1, cols=2") == "1 2"
    assert cells(lineal, "triples.csv", "rows=1, cols=2") == "0 3"


def test_a_header_alone_is_a_matrix_without_rows(lineal):
    put(lineal, "f.csv", "a,b\n")
    script = 'X = read("f.csv", header=TRUE); print(nrow(X) + " " + ncol(X))'
    assert lineal.prints(script) == ["0 2"]


@pytest.mark.parametrize(
    ("content", "metadata", "options", "want"),
    [
        ("a;b\n1;\n", '{"format": "csv", "header": true, "sep": ";", "default": 2.5}', "", "1 2.5"),
        ("1,NA,x\n", '{"format": "csv", "naStrings": ["NA", "x"]}', "", "1 NaN NaN"),
        ("1,2\n", '{format:"csv", rows:1, description: {author: "a: \\"b"},}', "", "1 2"),
        ("a\n1\n", '{"format": "csv", "header": true, "rows": 1}', "header=TRUE, rows=1", "1"),
        ("1 1 5\n", '{"rows": 2, "cols": 2}', "", "5 0; 0 0"),
        (COORDINATE + "real general\n1 1 1\n1 1 5\n", '{"format": "csv"}', 'format="mm"', "5"),
    ],
)
def test_metadata_completes_the_options(lineal, content, metadata, options, want):
    put(lineal, "f", content)
    put(lineal, "f.mtd", metadata)
    assert cells(lineal, "f", options) == want


@pytest.mark.parametrize(
    ("metadata", "options", "phrase"),
    [
        ('{"header": false}', "header=TRUE", 'f.mtd: header is "false" here, but read() gives'),
        ('{"format": "csv", "foo": 1}', "", 'f.mtd: unknown option "foo"'),
        ('{"format": "csv", "rows": "many"}', "", 'f.mtd: rows must be a count, not "many"'),
        ('{"format": "hdf5"}', "", '"hdf5" is not supported'),
        ('{\n"format": "csv"\n"rows": 1}', "", "f.mtd:3: not valid metadata"),
        ("[1]", "", "f.mtd:1: not valid metadata"),
        ("", "", "f.mtd:1: not valid metadata"),
    ],
)
def test_bad_metadata(lineal, metadata, options, phrase):
    put(lineal, "f", "1,2\n")
    put(lineal, "f.mtd", metadata)
    assert phrase in refusal(lineal, "f", options)


def test_a_folder_is_its_parts_in_the_order_of_their_names(lineal):
    parts = {"0-m-00002": "5,6\n", "0-m-00000": "a,b\n1,2", "0-m-00001": "", "0-m-00010": "7,8\n"}
    for name, content in {**parts, "_SUCCESS": "x", ".0-m-00000.crc": "x", "a.mtd": "x"}.items():
        put(lineal, f"d/{name}", content)
    put(lineal, "d.mtd", json.dumps({"format": "csv", "header": True}))
    assert cells(lineal, "d/") == "1 2; 5 6; 7 8"
    put(lineal, "d/0-m-00010", "7,8\n9,x\n")
    assert "d/0-m-00010:2:" in refusal(lineal, "d")


def test_a_fifo_is_read_once(lineal):
    os.mkfifo(lineal.folder / "pipe")
    content = COORDINATE + "real general\n1 2 1\n1 2 5\n"
    threading.Thread(target=put, args=(lineal, "pipe", content), daemon=True).start()
    assert cells(lineal, "pipe") == "0 5"


def test_standard_input():
    command = [BUILD / "lineal", "-s", f'X = read("/dev/stdin", {CSV}); print(sum(X))']
    assert subprocess.check_output(command, input=b"1,2\n" * 50000) == b"150000.0\n"


def test_a_file_that_was_rewritten_is_read_afresh(lineal):
    put(lineal, "f.csv", "1,\n")
    script = """
        A = read("f.csv"); print(sum(A))
        B = read("f.csv", default=2); print(sum(B))
        C = B * 2; write(C, "f.csv", format="csv")
        D = read("f.csv"); print(sum(D))
    """
    assert lineal.prints(script) == ["1.0", "3.0", "6.0"]


@pytest.mark.parametrize("threads", [1, 4])
class TestManyChunks:
    @pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
    def test_rows_keep_their_order(self, lineal, threads, ending):
        put(lineal, "f", "".join(f"{i},{i}.5{ending}" for i in range(100000)))
        want = "; ".join(f"{i} {i}.5" for i in range(100000))
        assert cells(lineal, "f", CSV, "--threads", threads) == want

    def test_the_first_bad_line_is_reported(self, lineal, threads):
        put(lineal, "f", "1,2\r\n" * 77776 + "1,x\r\n" * 100000)
        assert "f:77777: " in refusal(lineal, "f", CSV, "--threads", threads)

    def test_the_last_value_of_a_cell_wins(self, lineal, threads):
        put(lineal, "f", "".join(f"1 2 {i}\n" for i in range(100000)))
        assert cells(lineal, "f", TEXT, "--threads", threads) == "0 99999; 0 0"

    def test_a_triangle_is_mirrored(self, lineal, threads):
        n = 400
        values = "".join(f"{i * n + j}\n" for j in range(n) for i in range(j, n))
        put(lineal, "f", f"{ARRAY}real symmetric\n{n} {n}\n{values}")
        rows = (" ".join(str(max(i, j) * n + min(i, j)) for j in range(n)) for i in range(n))
        assert cells(lineal, "f", "", "--threads", threads) == "; ".join(rows)


def test_wine(lineal, shared):
    path = shared / "data" / "wine.csv"
    want = [[float(v) for v in line.split(",")] for line in path.read_text().splitlines()[1:]]
    got = cells(lineal, path, "header=TRUE").split("; ")
    assert [[float(v) for v in row.split()] for row in got] == want


@pytest.mark.parametrize(
    ("content", "options", "want"),
    [
        ("5", SCALAR, "5.0"),
        ("5\n6\n", SCALAR + ', value_type="int"', "5"),
        ("True\n", SCALAR + ', value_type="boolean"', "TRUE"),
        ("a\r\nb\n", SCALAR + ', value_type="string"', "a\nb"),
    ],
)
def test_scalars(lineal, content, options, want):
    put(lineal, "f", content)
    assert lineal.ok("-s", f"x = {call('f', options)}; print(x)") == want + "\n"


@pytest.mark.parametrize(("content", "kind"), [("5.5", "int"), ("yes", "boolean"), ("x", "double")])
def test_a_scalar_of_another_type(lineal, content, kind):
    put(lineal, "f", content)
    message = lineal.fails(f'x = read("f", {SCALAR}, value_type="{kind}"); print(x)')
    assert f'f:1: "{content}" is not of the type {kind}' in message
