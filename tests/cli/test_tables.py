"""Data files for trees, as people save them."""

import gzip

import pytest

from trees import csv, learner, lines, model, predict, refusal, train, write

CLEAN = "größe,kind,y\n1.5,ash,0\n,ash,1\n3.25,elm,7\n-4,,10\n"
SAME = {
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "spaces": CLEAN.replace("\n,", "\nNA,").replace(",,", ",NA,").replace(",", "   "),
    "crlf and a mark": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN[:20].encode(), mtime=0)
    + gzip.compress(CLEAN[20:].encode(), mtime=0),
    "quotes": "".join('"' + row.replace(",", '","') + '"\n' for row in CLEAN.splitlines()),
    "titles": "Trees of the park\n\n" + CLEAN,
    "details above": "Source:,survey\nYear:,2024,\n" + CLEAN,
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "empty rows": CLEAN.replace("7\n", "7\n,,\n\n"),
    "spelled missing": CLEAN.replace("\n,", "\n?,").replace(",,", ",NULL,"),
}


@pytest.mark.parametrize("form", SAME)
def test_every_form_gives_the_same_model(lineal, form):
    train(lineal, CLEAN, "--label", "y")
    clean = model(lineal)
    assert learner(lineal)["feature_names"] == ["größe", "kind"]
    train(lineal, SAME[form], "--label", "y")
    assert model(lineal) == clean


Y = ("--label", "y")


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        ("x,y\n1,0\noops,1\n3,2\n", Y, "f:3: \"oops\" in column 'x' is not a number"),
        ("x,y\n$1,0\n$2,1\n", Y, "f:2: \"$1\" in column 'x' is not a number"),
        ('x,y\n"1,234",0\n"2,345",1\n', Y, "--decimal comma"),
        ("x,y\n1,0\n2\n3,1\n", Y, 'f:3: "2" has 1 field, but the header has 2'),
        ("x,y\n1,0\n", (), "--label must name"),
        ("x,z\n1,0\n", Y, "no column 'y' for --label\nIts columns are x, z."),
        ("x,x,y\n1,0,1\n", Y, "two columns named 'x'"),
        ("1,oops,3\n1,2,3\n", (), "--header yes or --header no"),
        ("0,1,2,3,4\n1,5,2,7,1\n", (), "it counts the columns from 0"),
        ("", (), "f is empty"),
        ("x,y\n", Y, "f has no rows"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], Y, "damaged gzip"),
        ("g,x,y\na,1,0\nb,2,1\na,3,1\n", (*Y, "--group", "g"), "f:4: the group of row 3"),
        ("1 1:2\n0 1:2 3\n", (), 'f:2: expected index:value, but found "3"'),
        ("1 1:2\n0 1:2 1:3\n", (), "f:2: index 1 occurs twice"),
        ("1 qid:1 1:2\n0 1:2\n", (), "f:2: this line has no qid"),
    ],
)
def test_faults_are_named(lineal, content, flags, message):
    assert message in refusal(lineal, "train", write(lineal, "f", content), *flags)


def test_a_stray_word_is_settled_by_a_flag(lineal):
    rows = csv(x=[1, "oops", 3], y=[0, 6, 3])
    assert "3 categories" in train(lineal, rows, *Y, "--categorical", "x")
    assert "categorical" not in train(lineal, rows, *Y, "missing=oops")
    assert predict(lineal, csv(x=["oops", "NA"])) == pytest.approx([6, 6])


@pytest.mark.parametrize(
    "cells",
    [
        ["192.168.100.1", "192.168.101.17"],
        ["(555) 123 4567", "+44 20 7946 0958"],
        ["1,2,3", "4,5,6"],
        ["114 55", "113 51"],
    ],
)
def test_digits_that_are_no_number_by_either_mark_are_categories(lineal, cells):
    rows = csv(x=[f'"{cell}"' for cell in cells], y=[3, 6])
    assert "column 'x' is categorical, with 2 categories" in train(lineal, rows, *Y)
    assert predict(lineal, rows) == pytest.approx([3, 6])


def test_amounts_of_an_unknown_form_are_no_categories(lineal):
    message = refusal(lineal, "train", write(lineal, "f", csv(x=["%12", "%7"], y=[3, 6])), *Y)
    assert "f:2: \"%12\" in column 'x' is not a number" in message


def test_the_model_decides_the_type_of_a_column(lineal):
    train(lineal, csv(x=["7", "12F", "b"], y=[3, 6, 9]), *Y)
    assert predict(lineal, "x\n7\n") == pytest.approx([3])
    train(lineal, csv(x=[1, 2], y=[3, 6]), *Y)
    message = refusal(lineal, "predict", "model.json", write(lineal, "f", "x\na\nb\n"))
    assert "f:2: \"a\" in column 'x' is not a number" in message


def test_quoted_fields_span_lines_and_chunks(lineal):
    kinds = ['"a,\n""b"""', "c", '"d\r\ne"']
    rows = csv(x=[kinds[i % 3] for i in range(30000)], y=[i % 3 * 3 for i in range(30000)])
    assert "3 categories" in train(lineal, rows, *Y, "--threads", "1")
    alone = model(lineal)
    train(lineal, rows, *Y, "--threads", "4")
    assert model(lineal) == alone
    assert lines(lineal, csv(x=kinds[:1]), "--keep", "x") == ['"a,', '""b""",0']


@pytest.mark.parametrize("separator", [",", ";", "\t", " "])
@pytest.mark.parametrize(
    ("before", "note", "after"),
    [
        ("5'10\"", '"a\nb"', "c"),
        ("5'10\"", '"a\nb"', "6'1\""),
        ('2""', '"a ""b""\n"', 'c"'),
        ('1"x2"x3"', '"""\r\n"""', '"c\nd"'),
    ],
)
def test_a_stray_quote_beside_a_field_of_several_lines(lineal, separator, before, note, after):
    rows = [("y", "before", "note", "after"), ("7", before, note, after), ("3", "x", "z", "z")]
    text = "".join(separator.join(row) + "\n" for row in rows)
    train(lineal, text, *Y, "--drop", "note,after")
    assert predict(lineal, text) == [7, 3]


def test_a_tab_may_pad_a_field_of_several_lines(lineal):
    text = 'y,x\n7,\t"a\nb"\t\n3,c\n'
    train(lineal, text, *Y)
    assert predict(lineal, text) == [7, 3]


def test_libsvm_targets_in_lines_or_beside_them(lineal):
    inline = "1:2 qid:7 2:1 1:5 # note\n0:2 qid:7 1:4\n0 qid:3 1:1\n2 qid:3 2:3\n"
    train(lineal, inline, "objective=rank:pairwise")
    expected = model(lineal)
    assert learner(lineal)["learner_model_param"]["num_feature"] == "3"
    write(lineal, "data.query", "2\n2\n")
    write(lineal, "data.weight", "2\n2\n1\n1\n")
    train(lineal, "1 1:5 2:1\n0 1:4\n0 1:1\n2 2:3\n", "objective=rank:pairwise")
    assert model(lineal) == expected
    write(lineal, "data.query", "2\n3\n")
    assert "data.query covers 5 rows, but data has 4" in refusal(lineal, "train", "data")


def test_values_that_collapse_get_a_warning(lineal):
    assert "float32" in train(lineal, csv(x=[10**9 + i for i in range(4)], y=[0, 0, 5, 5]), *Y)


def test_doubtful_categories_get_a_warning(lineal):
    assert "both 'Oak' and 'oak'" in train(lineal, csv(x=["oak", "elm", "Oak"], y=[0, 5, 9]), *Y)
    result = lineal.run("predict", "model.json", write(lineal, "f", "x\nelm\nyew\n"))
    assert "1 of the 2 categories in column 'x', such as 'yew'" in result.stderr


def test_a_number_for_missing_leaves_categories_and_dates_alone(lineal):
    rows = csv(kind=["a", "b", "", "b"], x=[1, 1, 1, 0], y=[3, 6, 9, 12])
    train(lineal, rows, *Y, "missing=0")
    assert predict(lineal, rows) == pytest.approx([3, 6, 9, 12])
    assert predict(lineal, "kind,x\nb,NA\nb,oops\n", "missing=oops") == pytest.approx([12, 12])
    rows = csv(day=["2024-01-01", "2024-01-02", "NA"], y=[3, 6, 9])
    train(lineal, rows, *Y, "missing=0")
    assert predict(lineal, rows) == pytest.approx([3, 6, 9])


# ---- Dressed numbers

PLAIN = [-1234.5, 0.125, 7, 1234567]


@pytest.mark.parametrize(
    ("mark", "cells"),
    [
        ("point", ["-1,234.5", "12.5%", "$7", "1,234,567"]),
        ("point", ["($1,234.50)", "12.5 %", "£ 7.00", "12,34,567"]),
        ("point", ["$-1'234.5", ".125", "700%", "1 234 567"]),
        ("comma", ["-1.234,5", "12,5 %", "7 €", "1.234.567"]),
        ("comma", ["\u22121\u00a0234,50 €", "0,125", "7", "1\u202f234\u202f567"]),
    ],
)
def test_the_decimal_flag_reads_dressed_numbers(lineal, mark, cells):
    train(lineal, csv(x=PLAIN, y=PLAIN), *Y)
    clean = model(lineal)
    rows = "x;y\n" + "".join(f"{cell};{cell}\n" for cell in cells)
    message = refusal(lineal, "train", write(lineal, "f", rows), *Y)
    assert "f:2: " in message
    assert f"--decimal {mark} reads it as -1234.5." in message
    train(lineal, rows, *Y, "--decimal", mark)
    assert model(lineal) == clean


@pytest.mark.parametrize("cell", ["1,23", "1234,567", "0,123", "1,2,345", "$5%", "(5", "1.5 000"])
def test_unsound_groups_are_no_number(lineal, cell):
    write(lineal, "f", f"x;y\n1;0\n{cell};1\n2;0\n")
    assert f'f:3: "{cell}" in' in refusal(lineal, "train", "f", *Y, "--decimal", "point")


# ---- Lines that are no rows


@pytest.mark.parametrize(
    ("line", "message", "start"),
    [
        ("Total,,7,18", "f:6: \"Total\" in column 'id' seems to start a row of totals", "Total"),
        (',"SUM:",7,18', "f:6: \"SUM:\" in column 'kind' seems to start a row of totals", "SUM:"),
        ("# the end", "--skip TEXT passes over", "#"),
        (",,cm,-", "pass --skip 'cm'", "cm"),
        ("-,-,-,-", "f:6: the label of row 5", "-"),
    ],
)
def test_a_line_that_is_no_row_is_named_and_can_be_skipped(lineal, line, message, start):
    rows = csv(id=["Totality", "-1", "c", "d"], kind="abab", x=[1, 2, 3, 1], y=[0, 3, 6, 9])
    flags = *Y, "--drop", "id"
    train(lineal, rows, *flags)
    clean = model(lineal)
    assert message in refusal(lineal, "train", write(lineal, "f", rows + line), *flags)
    train(lineal, f"{line}\n{rows}{line}", *flags, "--skip", start)
    assert model(lineal) == clean


def test_total_may_be_a_category(lineal):
    rows = csv(firm=["Shell", "Total"], y=[3, 6])
    train(lineal, rows, *Y, "--categorical", "firm")
    assert predict(lineal, rows) == pytest.approx([3, 6])


def test_a_repeated_header_is_passed_over_unless_it_may_be_data(lineal):
    assert "has 8 rows" in train(lineal, CLEAN + CLEAN, *Y)
    assert "has 2 rows" in train(lineal, "x,y\nx,y\nz,n\n", *Y)
    assert "has 2 rows" in train(lineal, "0,1\n0,1\n1,0\n", "--header", "yes", "--label", "0")


def test_an_empty_row_gets_a_prediction_and_a_warning(lineal):
    train(lineal, CLEAN, *Y)
    result = lineal.run("predict", "model.json", write(lineal, "f", CLEAN + ",,\n,,\n"))
    assert len(result.stdout.split()) == 6
    assert result.stderr.count("f:6: this row has no values") == result.stderr.count("\n") == 1
    assert len(lines(lineal, CLEAN + ",,\n,,\n", "--skip", "")) == 4


# ---- Names


@pytest.mark.parametrize(
    "header",
    ["GRÖSSE_1,Tree Kind,Y", "\u00a0grösse 1\u00a0, treekind ,y", '"Grösse1 ",TREE_KIND,y'],
)
def test_names_match_loosely(lineal, header):
    body = "1,a,3\n2,a,6\n2,b,9\n"
    write(lineal, "other", f"{header}\n{body}")
    flags = "--label", " Y ", "--categorical", "Tree kind", "--valid", "other"
    assert "rmse 0" in train(lineal, f"grösse_1,tree_kind,y\n{body}", *flags)
    assert predict(lineal, f"{header}\n{body}") == pytest.approx([3, 6, 9])


def test_names_that_collide_must_be_exact(lineal):
    train(lineal, csv(age=[1, 2], y=[3, 6]), *Y)
    assert predict(lineal, "AGE,age\n1,2\n") == pytest.approx([6])
    message = refusal(lineal, "predict", "model.json", write(lineal, "f", "AGE,Age\n1,2\n"))
    assert "'age' may mean the column 'AGE' or 'Age'" in message
    assert "'age' may mean" in refusal(lineal, "train", "f", "--label", "age")
    assert predict(lineal, "age,age\n1,2\n", "--drop", "0") == pytest.approx([6])
    train(lineal, csv(x_1_1=[1, 2], y=[3, 6]), *Y)
    assert "lacks" in refusal(lineal, "predict", "model.json", write(lineal, "f", "x_11\n1\n"))


# ---- Text


@pytest.mark.parametrize(
    ("kinds", "warning"),
    [
        (["oak", "oak.", "elm"], "both 'oak' and 'oak.'"),
        (["caf\u00e9", "cafe\u0301", "bar"], "accents as separate characters"),
        (["oak", "\uff4f\uff41\uff4b", "elm"], "full-width characters"),
        (["1 kg", "2.5 kg", "30 kg"], "numbers with a unit, such as '1 kg'"),
        (["oak", "elm", "$5"], "its 1 numbers are categories too"),
    ],
)
def test_doubtful_text_is_announced(lineal, kinds, warning):
    assert warning in train(lineal, csv(x=kinds, y=[0, 5, 9]), *Y)


def test_a_nul_may_pad_a_category_but_not_cut_it(lineal):
    assert "2 categories" in train(lineal, "x,y\nash\0\0,0\nash,1\nelm,1\n", *Y)
    assert "f:3: " in refusal(lineal, "train", write(lineal, "f", "x,y\na,0\na\0b,1\n"), *Y)


def test_written_text_is_csv_and_is_not_altered(lineal):
    texts = ['a,"b"', "c;d", "=1+1", "-5"]
    rows = csv(id=['"' + text.replace('"', '""') + '"' for text in texts], x=range(4))
    train(lineal, csv(x=range(4), y=['"no, ""never"""', '"no, ""never"""', "yes", "yes"]), *Y)
    flags = "--keep", "id,x", "--output", "class"
    result = lineal.run("predict", "model.json", write(lineal, "f", rows), *flags)
    assert result.stdout.splitlines() == [
        '"a,""b""",0,"no, ""never"""',
        '"c;d",1,"no, ""never"""',
        "=1+1,2,yes",
        "-5,3,yes",
    ]
    assert '"=1+1" is written as it is, and a spreadsheet may run it' in result.stderr


def test_slips_with_predict_get_a_hint(lineal):
    train(lineal, CLEAN, *Y)
    assert "The model comes first" in refusal(lineal, "predict", "data", "model.json")
    assert "named by -o" in refusal(lineal, "predict", "model.json", "data", "--output", "p.csv")


def test_a_path_with_an_equals_sign_is_no_parameter(lineal):
    message = refusal(lineal, "train", "a.txt?format=libsvm")
    assert "cannot read a.txt?format=libsvm" in message
    assert "Give a.txt alone" in message
