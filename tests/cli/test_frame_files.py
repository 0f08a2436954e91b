"""Frames and lists in files, as SystemDS writes them and as people save them."""

import gzip
import json

import pytest

PLAIN = "city,size\nRome,1\nBérn,\nLima,3.5\n"
SHOWN = ["# city size", "# STRING STRING", "Rome 1", "Bérn null", "Lima 3.5"]
READ = 'F = read("in.csv", data_type="frame", header=TRUE{});'


def shown(lineal, content, options=""):
    data = content if isinstance(content, bytes) else content.encode()
    (lineal.folder / "in.csv").write_bytes(data)
    return lineal.prints(READ.format(options) + "print(toString(F))")[1:-1]


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (PLAIN, ""),
        (PLAIN.rstrip(), ""),
        (PLAIN.replace("\n", "\r\n"), ""),
        (PLAIN.replace("\n", "\r"), ""),
        ("\n" + PLAIN.replace("\n", "\n\n"), ""),
        (PLAIN.replace(",", " , "), ""),
        (PLAIN.replace("Bérn,", "Bérn"), ""),
        (PLAIN.replace("Rome,1", "Rome,1,,"), ""),
        (PLAIN.encode("utf-8-sig"), ""),
        (PLAIN.encode("cp1252"), ""),
        (PLAIN.encode("utf-16"), ""),
        (gzip.compress(PLAIN.encode(), mtime=0), ""),
        (PLAIN.replace(",", "\t"), ', sep="\\t"'),
        (PLAIN.replace(",", "::"), ', sep="::"'),
        (PLAIN.replace("Bérn,", "Bérn,NA"), ', naStrings=["?", "NA"]'),
    ],
)
def test_a_file_reads_alike_however_it_was_saved(lineal, content, options):
    assert shown(lineal, content, options) == SHOWN


def test_strings_keep_their_quotes_and_numbers_are_read_through_them(lineal):
    content = 'a,b\n"x, ""y""","1.5"\n"two\nlines",2\n5" nail,""\n'
    rows = ['"x, ""y""" 1.500', '"two', 'lines" 2.000', '5" nail 0.000']
    assert shown(lineal, content, ', schema="STRING,FP64"')[2:] == rows


def test_a_schema_gives_types_and_zeros_and_a_default_fills_gaps(lineal):
    content = "a,b,c\n7,,TRUE\n,0.5,\n"
    typed = ["# INT32 FP32 BOOLEAN", "7 0.0 TRUE", "0 0.5 FALSE"]
    assert shown(lineal, content, ', schema="INT32,FP32,BOOLEAN"')[1:] == typed
    assert shown(lineal, content, ", default=9")[2:] == ["7 9.0 TRUE", "9.0 0.5 9.0"]


def test_a_blank_line_is_a_missing_cell_in_a_lone_column(lineal):
    assert shown(lineal, "a\nx\n\ny\n")[2:] == ["x", "null", "y"]


@pytest.mark.parametrize(
    ("content", "options", "words"),
    [
        ("Homes\na,b\n1,2\n", "", ["in.csv:2", "more fields", "title"]),
        ("a,b\n1,2\n1,x\n", ', schema="FP64,FP64"', ["in.csv:3", "column 2 is FP64", '"x"']),
        (PLAIN, ', schema="STRING"', ["2 columns", "schema has 1"]),
        (PLAIN, ', schema="STRING,REAL"', ["in.csv", '"REAL" is not a column\'s type']),
        (PLAIN, ", rows=4", ["has 3 rows", "said to have 4"]),
        (PLAIN, ', format="mm"', ['"mm" is not supported for frames']),
        (PLAIN, ', format="text"', ["cannot tell the size"]),
        (PLAIN, ', format="text", rows=3, cols=2', ["in.csv:1", 'pass format="csv"']),
        ("1 3 x\n", ', format="text", rows=3, cols=2', ["in.csv:1", "outside a 3 x 2 frame"]),
        ("a;b\n1,5;2\n", "", ["in.csv:2", 'pass sep=";"']),
        ("a,b\n1,\0\n", "", ["in.csv:2", "NUL"]),
        ("", "", ["in.csv is empty"]),
    ],
)
def test_a_bad_file_is_refused_with_its_place(lineal, content, options, words):
    (lineal.folder / "in.csv").write_text(content)
    message = lineal.fails(READ.format(options) + "print(nrow(F))")
    assert all(word in message for word in words), message


FRAME = """F = frame(["a b", "0", "TRUE", "c,d", "2.5", "FALSE"], rows=2, cols=3,
                     schema=["STRING", "FP64", "BOOLEAN"]);"""


@pytest.mark.parametrize(
    ("options", "text", "second"),
    [
        ('format="csv", header=TRUE', 'C1,C2,C3\na b,0.0,true\n"c,d",2.5,false\n', '"c,d"'),
        ('format="csv", sep=";"', "a b;0.0;true\nc,d;2.5;false\n", "c,d"),
        ('format="text"', "1 1 a b\n1 3 true\n2 1 c,d\n2 2 2.5\n", "c,d"),
    ],
)
def test_a_written_frame_reads_back_with_its_types(lineal, options, text, second):
    printed = lineal.prints(FRAME + f'write(F, "f", {options}); print(toString(read("f")))')
    assert printed[2:5] == ["# STRING FP64 BOOLEAN", "a b 0.000 TRUE", f"{second} 2.500 FALSE"]
    assert (lineal.folder / "f").read_text() == text
    described = json.loads((lineal.folder / "f.mtd").read_text())
    assert (described["data_type"], described["schema"]) == ("frame", "STRING,FP64,BOOLEAN,")


def test_a_write_that_fails_leaves_the_old_file(lineal):
    (lineal.folder / "f").write_text("old")
    assert "row 1, column 1 has a line break" in lineal.fails('write(as.frame("a\\nb"), "f")')
    assert (lineal.folder / "f").read_text() == "old"


def test_a_list_reads_back_and_replaces_a_longer_one(lineal):
    script = """L = list(matrix(2, 2, 2), as.frame("x"), list(a_b=1.5));
        for (i in 1:9) L = append(L, i);
        write(L, "l"); R = read("l"); inner = as.list(R[3]);
        print(length(R) + " " + sum(as.matrix(R[1])) + " " + as.scalar(as.frame(R[2])));
        print(as.scalar(inner["a_b"]) + " " + as.scalar(R[12]));
        write(list(k=TRUE), "l"); S = read("l"); print(as.scalar(S["k"]))"""
    assert lineal.prints(script) == ["12 8.0 x", "1.5 9", "TRUE"]
    assert sorted(path.name for path in (lineal.folder / "l").iterdir()) == ["0_k", "0_k.mtd"]


@pytest.mark.parametrize("name", ["mm", "npy"])
def test_a_list_reads_back_from_files_that_describe_themselves(lineal, name):
    script = f'write(list(seq(1, 3), 2), "l", format="{name}"); L = read("l");'
    assert lineal.prints(script + "print(sum(as.matrix(L[1])) + as.scalar(L[2]))") == ["8.0"]


def test_a_list_that_lacks_an_item_is_refused(lineal):
    lineal.prints('write(list(1, 2), "l")')
    (lineal.folder / "l" / "1_null").unlink()
    assert "l should have 2 items" in lineal.fails('print(length(read("l")))')
