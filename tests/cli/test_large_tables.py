"""Tables in many parts, and tables of many windows.

Under SMALL a window has 2 MiB, and the rows are spooled; under AMPLE these files fit in one.
"""

import gzip
import subprocess

import pytest
from conftest import BUILD

from trees import EXACT, csv, learner, lines, model, predict, refusal, train, write

Y = ("--label", "y")
SMALL, AMPLE = ("--memory", "2M"), ("--memory", "4G")
ROWS = 24000
PAD = "p" * 200
HEADER = "y,x,kind,pad\n"
FLAGS = (*Y, "--drop", "pad", "n_estimators=2", "max_depth=4")


def table(y=lambda i: i % 7, x=lambda i: i % 7 + i / ROWS, kind=lambda i: f"k{9 - i // 2400}"):
    """Rows of about 5 MB in all. Categories keep coming, and each sorts before the earlier ones."""
    return [f"{y(i)},{x(i)},{kind(i)},{PAD}\n" for i in range(ROWS)]


def libsvm(line):
    return "".join(f"{line(i)} # {PAD}\n" for i in range(ROWS))


def both_ways(lineal, content, *flags):
    """Trains in one window and in many, and gives the messages of the second."""
    train(lineal, content, *flags, *AMPLE)
    whole = model(lineal)
    notes = train(lineal, content, *flags, *SMALL)
    assert model(lineal) == whole
    return notes


def piped(lineal, content, *arguments):
    command = [BUILD / "lineal", *arguments]
    return subprocess.run(
        command, cwd=lineal.folder, input=content, capture_output=True, text=True, check=False
    )


def write_parts(lineal, parts):
    (lineal.folder / "parts").mkdir()
    for name, content in parts.items():
        write(lineal, f"parts/{name}", content)


@pytest.mark.parametrize("skipped", [False, True])
def test_a_window_never_ends_within_quotes(lineal, skipped):
    def rows(note):
        row = "{0},{1},5'{2}\",p\n#,0,k,{3}\n" if skipped else "{0},{1},5'{2}\",{3}\n"
        return HEADER + "".join(row.format(i % 7, i % 5, i % 3, note) for i in range(ROWS // 2))

    flags = (*FLAGS, "--skip", "#")
    train(lineal, rows("p"), *flags)
    clean = model(lineal)
    text = rows(f'"p\n1,1,k,{PAD * 2}"')
    both_ways(lineal, text, *flags)
    assert model(lineal) == clean
    middle = text.index('"\n', text.index(PAD, len(text) // 2)) + 2
    write_parts(lineal, {"0": text[:middle], "1": HEADER + text[middle:]})
    lineal.ok("train", "parts", "-o", "model.json", *EXACT, *flags, *SMALL)
    assert model(lineal) == clean


# ---- Parts

FEW = ["0,1,ash\n", "5,2.5,elm\n", "9,4,ash\n", "2,,oak\n"]
TOP = "y,x,kind\n"
CUTS = {
    "one header": [TOP + FEW[0], "".join(FEW[1:])],
    "a header each": [TOP + row for row in FEW],
    "empty parts": ["", "\n", TOP, TOP + FEW[0], "", FEW[1] + FEW[2], TOP, FEW[3], ""],
    "no last line ends": [TOP + FEW[0][:-1], *(row[:-1] for row in FEW[1:])],
    "titles": ["Park\n\n" + TOP + FEW[0] + FEW[1], "Park, page 2\n" + TOP + FEW[2], TOP + FEW[3]],
    "each in its own form": [
        TOP + FEW[0],
        gzip.compress((TOP + FEW[1]).encode(), mtime=0),
        (TOP + FEW[2]).encode("utf-16"),
        '\ufeff"y","x","kind"\r\n' + FEW[3],
    ],
    "decimal commas in a later part": ["y;x;kind\n0;1;ash\n", "5;2,5;elm\n9;4;ash\n2;;oak\n"],
}


@pytest.mark.parametrize("cut", CUTS)
def test_parts_give_the_model_of_one_file(lineal, cut):
    train(lineal, TOP + "".join(FEW), *Y)
    expected, values = model(lineal), lineal.ok("predict", "model.json", "data")
    markers = dict.fromkeys(["_SUCCESS", ".p0.crc", "p0.crc", "p0.mtd"], "not,a\ntable\n")
    write_parts(lineal, {f"p{i}": part for i, part in enumerate(CUTS[cut])} | markers)
    exact = "n_estimators=1", "learning_rate=1", "reg_lambda=0", "min_child_weight=0"
    for path in "parts", "parts/", "parts/*", "par?s":
        lineal.ok("train", path, *Y, *exact, "-o", "model.json")
        assert model(lineal) == expected
        assert lineal.ok("predict", "model.json", path) == values


def test_parts_come_in_the_order_of_their_bytes(lineal):
    train(lineal, csv(x=[1, 2], y=[3, 6]), *Y)
    write_parts(lineal, {name: f"id,x\n{name},1\n" for name in ["a2", "a10", "B", "a[1]"]})
    assert lineal.ok("predict", "model.json", "parts/*", "--keep", "id").split() == [
        f"{name},3" for name in ["B", "a10", "a2", "a[1]"]
    ]
    assert lineal.ok("predict", "model.json", "parts/a[1]", "--keep", "id") == "a[1],3\n"


@pytest.mark.parametrize(
    ("second", "arguments", "message"),
    [
        ("x,y,kind\n1,0,ash\n", ("parts",), 'parts/b:1: the header "x,y,kind" differs'),
        ("y,x\n1,0\n", ("parts",), 'parts/b:1: the header "y,x" differs'),
        (TOP + "1,2,ash\n,3,elm\n", ("parts",), "parts/b:3: the label of row 6"),
        (TOP, ("parts/z*",), "parts/z*: no data file matches it"),
        (TOP, ("parts/a", "parts/b"), "a pattern in quotes"),
        (TOP, ("parts/*", "-o", "parts/b"), "would replace an input"),
    ],
)
def test_faults_in_parts_are_named(lineal, second, arguments, message):
    write_parts(lineal, {"a": TOP + "".join(FEW), "b": second})
    assert message in refusal(lineal, "train", *arguments, *Y)


def test_a_row_may_hold_the_name_of_its_column(lineal):
    write_parts(lineal, {"a": TOP + "".join(FEW), "b": "1,2,kind\n"})
    assert "has 5 rows" in lineal.run("train", "parts", *Y).stderr


def test_a_script_reads_a_glob_and_a_large_gzip(lineal):
    write_parts(lineal, {"a.csv": "1,2\n", "b.csv": "3,4\n", "c.txt": "5,6\n"})
    assert lineal.prints('print(sum(read("parts/*.csv", format="csv")))') == ["10.0"]
    rows = ("1" + " " * 999 + "\n") * 9000
    write(lineal, "z.csv", gzip.compress(rows.encode(), 1))
    script = 'print(sum(read("z.csv")))'
    assert lineal.prints(script) == ["9000.0"]
    assert "TMPDIR names another" in lineal.fails(script, env={"TMPDIR": "absent"})
    write(lineal, "z.csv", gzip.compress((rows + "x\n").encode(), 1))
    assert "z.csv:9001:" in lineal.fails(script)


# ---- Windows

FORMS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "gzip": lambda text: gzip.compress(text.encode(), 1),
    "utf-16": lambda text: text.encode("utf-16"),
    "windows-1252": lambda text: text.encode("cp1252"),
    "long characters": lambda text: text.replace(PAD, "€" * 70),
    "surrogates": lambda text: text.replace(PAD, "🌳" * 50).encode("utf-16"),
    "quoted lines": lambda text: text.replace(PAD, '"' + '1,2,""k"",p\n' * 17 + '"'),
    "a stray quote": lambda text: text.replace(PAD, '"p', 1),
}


@pytest.mark.parametrize("form", FORMS)
def test_windows_change_no_model_and_no_prediction(lineal, form):
    text = HEADER + "".join(table()).replace("k0", "kü")
    train(lineal, text, *FLAGS, *AMPLE)
    expected, values = model(lineal), lines(lineal, text, "--keep", "x", *AMPLE)
    assert f"has {ROWS} rows" in train(lineal, FORMS[form](text), *FLAGS, *SMALL)
    assert model(lineal) == expected
    assert lines(lineal, FORMS[form](text), "--keep", "x", *SMALL) == values


def test_large_parts_and_a_pipe_give_the_same_model(lineal):
    rows = table()
    lineal.ok("train", write(lineal, "data", HEADER + "".join(rows)), *FLAGS, "-o", "model.json")
    expected = model(lineal)
    cuts = [0, 10, 10, 4000, 4001, 17000, ROWS]
    write_parts(lineal, {str(i): HEADER + "".join(rows[cuts[i] : cuts[i + 1]]) for i in range(6)})
    flags = *FLAGS, *SMALL, "-o", "model.json"
    lineal.ok("train", "parts", *flags)
    assert model(lineal) == expected
    assert piped(lineal, HEADER + "".join(rows), "train", "/dev/stdin", *flags).returncode == 0
    assert model(lineal) == expected


@pytest.mark.parametrize(
    ("label", "note"),
    [
        (lambda i: 2 if i == ROWS - 1 else i % 2, "reg:squarederror"),
        (lambda i: "ash" if i > 20000 else ["oak", "elm"][i % 2], "3 classes, from 'ash' to 'oak'"),
        (lambda i: "none" if i < 11000 else "some", "'some' against 'none'"),
    ],
)
def test_the_last_rows_have_a_say_in_the_objective(lineal, label, note):
    assert note in both_ways(lineal, HEADER + "".join(table(y=label)), *FLAGS, "--valid", "data")


def test_a_column_may_turn_out_to_be_text(lineal):
    empty_at_first = HEADER + "".join(table(kind=lambda i: "" if i < 20000 else f"k{i % 3}"))
    notes = both_ways(lineal, empty_at_first, *FLAGS)
    assert "3 categories" in notes
    assert "second reading" not in notes

    numbers_at_first = HEADER + "".join(table(kind=lambda i: f"0{i % 2}" if i < 11000 else "k"))
    notes = both_ways(lineal, numbers_at_first, *FLAGS)
    assert "its 11000 numbers are categories too" in notes
    assert "second reading" in notes
    message = piped(lineal, numbers_at_first, "train", "/dev/stdin", *FLAGS, *SMALL).stderr
    assert "/dev/stdin:11002: \"k\" in column 'kind'" in message
    assert "--categorical" in message


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ({"x": lambda i: "oops" if i == 23000 else i}, "f:23002: \"oops\" in column 'x'"),
        ({"x": lambda i: "oops" if i < 11000 else i}, "f:2: \"oops\" in column 'x'"),
        ({"y": lambda i: "" if i == 15000 else i}, "f:15002: the label of row 15001"),
    ],
)
def test_a_late_fault_has_its_line(lineal, rows, message, ending):
    write(lineal, "f", (HEADER + "".join(table(**rows))).replace("\n", ending))
    assert message in refusal(lineal, "train", "f", *FLAGS, *SMALL)


def test_two_encodings_in_one_file_are_settled_by_a_flag(lineal):
    text = (HEADER + "".join(table())).encode()
    write(lineal, "f", text.replace(b"k9", "kü".encode()) + b"1,1,k\xfc,p\n")
    message = refusal(lineal, "train", "f", *FLAGS, *SMALL)
    assert f"f:{ROWS + 2}: the byte 0xfc is not UTF-8" in message
    assert "--encoding" in message
    lineal.ok("train", "f", *FLAGS, *SMALL, "--encoding", "latin1")
    assert "cannot convert" in refusal(lineal, "train", "f", *FLAGS, "--encoding", "runes")


def test_groups_span_windows(lineal):
    flags = *FLAGS, "--group", "kind", "objective=rank:pairwise"
    both_ways(lineal, HEADER + "".join(table(kind=lambda i: i // 7)), *flags)
    write(lineal, "f", HEADER + "".join(table(kind=lambda i: i // 7 % 3000)))
    assert "f:21002: the group of row 21001" in refusal(lineal, "train", "f", *flags, *SMALL)


def test_side_files_go_with_spooled_rows(lineal):
    flags = *FLAGS, "objective=rank:pairwise"
    rows = table(kind=lambda i: f"{i // 6},{i // 6 % 3 + 1}")
    train(lineal, "y,x,g,w,pad\n" + "".join(rows), *flags, "--group", "g", "--weight", "w", *AMPLE)
    expected = model(lineal)
    write(lineal, "data.query", "6\n" * (ROWS // 6))
    write(lineal, "data.weight", "".join(f"{i // 6 % 3 + 1}\n" for i in range(ROWS)))
    train(lineal, "y,x,g,w,pad\n" + "".join(rows), *flags, "--drop", "g,w", *SMALL)
    assert model(lineal) == expected


def test_libsvm_has_its_width_and_weights_from_any_line(lineal):
    def line(i):
        weight = ":3" if 12000 < i < 13000 else ""
        return f"{i % 5}{weight} 1:{i % 5} 2:{i % 11} {90 if i == ROWS - 1 else 3}:{i % 2}"

    both_ways(lineal, libsvm(line), "--drop", "1", "--categorical", "2")
    assert learner(lineal)["learner_model_param"]["num_feature"] == "91"
    values = lineal.ok("predict", "model.json", "data", *AMPLE)
    assert lineal.ok("predict", "model.json", "data", *SMALL) == values
    assert "count from 0 to 90" in refusal(lineal, "train", "data", "--drop", "91", *SMALL)


def test_libsvm_queries_are_on_all_lines_or_none(lineal):
    both_ways(lineal, libsvm(lambda i: f"{i % 3} qid:{i // 9} 1:{i % 6}"), "objective=rank:ndcg")
    write(lineal, "f", libsvm(lambda i: "1 qid:1 1:1" if i >= 20000 else "0 1:1"))
    assert "f:20001: this line has a qid" in refusal(lineal, "train", "f", *SMALL)


def test_predictions_are_written_whole_or_not_at_all(lineal):
    train(lineal, HEADER + "".join(table()), *FLAGS)
    write(lineal, "new", HEADER + "".join(table(x=lambda i: "oops" if i == 23000 else i)))
    write(lineal, "out", "earlier")
    assert "new:23002:" in refusal(lineal, "predict", "model.json", "new", "-o", "out", *SMALL)
    assert (lineal.folder / "out").read_text() == "earlier"
    assert len(list(lineal.folder.iterdir())) == 4


def test_a_window_may_lack_every_category(lineal):
    train(lineal, csv(kind=["a", "b", ""], y=[3, 6, 9]), *Y)
    rows = HEADER + "".join(table(kind=lambda i: "" if i < ROWS - 1 else "b"))
    assert predict(lineal, rows, *SMALL) == [9] * (ROWS - 1) + [6]


def test_wide_outputs_and_base_margins_keep_to_their_rows(lineal):
    train(lineal, "3 300:1\n9 300:2\n")
    found = lines(lineal, "0 300:1\n" * 4000 + "0 300:2\n", "--output", "shap")
    assert found == ["0," * 300 + "-3,6"] * 4000 + ["0," * 300 + "3,6"]
    train(lineal, csv(kind=["k0", "k9"], x=[2, 2], y=[2, 2]), *Y, "--base-margin", "x")
    rows = HEADER + "".join(table(x=lambda i: i))
    assert predict(lineal, rows, "--base-margin", "x", *SMALL) == list(range(ROWS))


def test_a_column_of_ids_is_refused_before_it_fills_memory(lineal):
    write(lineal, "f", "y,id\n" + "".join(f"1,{PAD * 5}{i}\n" for i in range(34000)))
    message = refusal(lineal, "train", "f", *Y, *SMALL)
    assert "column 'id' has" in message
    assert "--drop leaves the column out" in message


@pytest.mark.parametrize("budget", [SMALL, AMPLE])
def test_values_that_meet_in_float32_get_a_warning(lineal, budget):
    rows = (f"{i % 7},{1700000000 + i % 50},{i % 9 / 10},{i / 3}\n" for i in range(ROWS))
    write(lineal, "data", "y,time,tenths,thirds\n" + "".join(rows))
    notes = lineal.run("train", "data", *Y, "n_estimators=1", *budget).stderr
    assert "column 'time' has distinct values that are equal as float32" in notes
    assert notes.count("warning") == 1
