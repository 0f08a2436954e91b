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
