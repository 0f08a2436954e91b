"""write(): the bytes that SystemDS 3.4.0 writes, and no loss when writing fails."""

import json
import os
import resource
import stat
import subprocess

import pytest
from conftest import BUILD

X = 'X = matrix("1 0 2.5 0", rows=2, cols=2); '
X_CSV = "1.0,0\n2.5,0\n"
LARGE = "X = rand(rows=700, cols=400, seed=1, sparsity=0.7, pdf='normal'); "
BANNER = "%%MatrixMarket matrix coordinate real general\n"


def content(lineal, name):
    return (lineal.folder / name).read_text()


def listing(folder):
    return {str(p.relative_to(folder)): p.read_text() for p in folder.rglob("*") if p.is_file()}


@pytest.mark.parametrize(
    ("script", "want"),
    [
        (X + 'write(X, "f")', "1 1 1.0\n2 1 2.5\n"),
        (X + 'write(X, "f", format="csv")', X_CSV),
        (
            X + 'write(X, "f", format="csv", header=TRUE, sep=";", sparse=TRUE)',
            "C1;C2\n1.0;\n2.5;\n",
        ),
        (X + 'write(X, "f", format="mm")', BANNER + "2 2 2\n1 1 1.0\n2 1 2.5\n"),
        (X + 'Y = X[, 1]; write(Y, "f", format="csv")', "1.0\n2.5\n"),
        (X + 'Y = X[2, 1]; write(Y, "f", format="csv")', "2.5\n"),
        ('Z = matrix(0, rows=2, cols=2); write(Z, "f")', "0 0 0\n"),
    ],
)
def test_writes_what_systemds_writes(lineal, script, want):
    lineal.prints(script)
    assert content(lineal, "f") == want


def test_metadata(lineal):
    lineal.prints(X + 'write(X, "a/b/f", format="csv", sep="\\t", description="say \\"hi\\"")')
    assert list(json.loads(content(lineal, "a/b/f.mtd")).items()) == [
        ("data_type", "matrix"),
        ("value_type", "double"),
        ("rows", 2),
        ("cols", 2),
        ("nnz", 2),
        ("format", "csv"),
        ("description", 'say "hi"'),
        ("header", False),
        ("sep", "\t"),
    ]


def test_matrix_market_drops_the_metadata_of_what_it_replaces(lineal):
    lineal.prints(X + 'write(X, "f", format="csv")')
    lineal.prints('Z = matrix(0, rows=3, cols=1); write(Z, "f", format="mm")')
    assert listing(lineal.folder) == {"f": BANNER + "3 1 0\n"}


@pytest.mark.parametrize(
    ("literal", "text", "kind", "printed"),
    [
        ("1", "1", "int", "1"),
        ("2.0", "2.0", "double", "2.0"),
        ("TRUE", "true", "boolean", "TRUE"),
        ('"s t"', "s t", "string", "s t"),
        ('""', "", "string", ""),
    ],
)
def test_scalars(lineal, literal, text, kind, printed):
    lineal.prints(f'x = {literal}; write(x, "f", format="csv")')
    assert content(lineal, "f") == text
    metadata = {"data_type": "scalar", "value_type": kind, "format": "text"}
    assert json.loads(content(lineal, "f.mtd")) == metadata
    assert lineal.prints('x = read("f"); print(x)') == [printed]


FORMATS = [
    'format="text"',
    'format="mm"',
    'format="csv"',
    'format="csv", header=TRUE, sep="<>"',
    r'format="csv", sparse=TRUE, sep="\t"',
]


@pytest.mark.parametrize("options", FORMATS)
@pytest.mark.parametrize(
    "matrix",
    [
        LARGE,
        "X = rand(rows=1, cols=9000, seed=1); ",
        'X = matrix("0 1 0", rows=3, cols=1); ',
        'X = matrix("0 0 0 0 1 0 0 0 0", rows=3, cols=3); ',
        "X = matrix(0, rows=2, cols=3); ",
        "X = matrix(0, rows=0, cols=3); ",
        "X = matrix(0, rows=3, cols=0); ",
    ],
)
def test_round_trip_is_exact(lineal, matrix, options):
    script = f'write(X, "f", {options}); Y = read("f"); '
    check = "print(nrow(X) == nrow(Y) & ncol(X) == ncol(Y) & sum(X != Y) == 0)"
    assert lineal.prints(matrix + script + check) == ["TRUE"]


def test_special_values(lineal):
    text = "NaN,Infinity,-Infinity,1.0E-4,1.0E7,4.9E-324\n"
    (lineal.folder / "in.csv").write_text(text)
    lineal.prints('X = read("in.csv"); write(X, "f", format="csv")')
    assert content(lineal, "f") == text


def test_the_thread_count_changes_no_byte(lineal):
    for threads in (1, 4):
        lineal.prints(LARGE + f'write(X, "f{threads}")', "--threads", threads)
    assert content(lineal, "f1") == content(lineal, "f4")


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        ('"f", format="proto"', '"proto" is not supported'),
        ('"f", format="csv", sep="."', "could not be told apart"),
        ('"f/inner"', "cannot write f/inner: Not a directory"),
        ('""', "empty path"),
        ('"/dev/full"', "No space left"),
    ],
)
def test_a_refusal_changes_nothing(lineal, arguments, phrase):
    (lineal.folder / "f").write_text("old")
    assert phrase in lineal.fails(X + f"write(X, {arguments})")
    assert listing(lineal.folder) == {"f": "old"}


def test_running_out_of_space_leaves_the_old_output(lineal):
    lineal.prints(X + 'write(X, "f")')
    before = listing(lineal.folder)
    result = subprocess.run(
        [BUILD / "lineal", "-s", LARGE + 'write(X, "f")'],
        cwd=lineal.folder,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100000, 100000)),
        capture_output=True,
        text=True,
        check=False,
    )
    assert (result.returncode, "cannot write f: File too large" in result.stderr) == (1, True)
    assert listing(lineal.folder) == before


def test_data_wait_for_their_metadata(lineal):
    (lineal.folder / "f").write_text("old")
    (lineal.folder / "f.mtd").mkdir()
    assert "cannot write f.mtd" in lineal.fails(X + 'write(X, "f")')
    assert listing(lineal.folder) == {"f": "old"}


def test_a_link_and_a_mode_survive(lineal):
    target = lineal.folder / "target"
    target.write_text("old")
    target.chmod(0o640)
    (lineal.folder / "link").symlink_to("target")
    lineal.prints(X + 'write(X, "link", format="csv")')
    assert (lineal.folder / "link").is_symlink()
    assert (target.read_text(), stat.S_IMODE(target.stat().st_mode)) == (X_CSV, 0o640)


def test_a_folder_is_replaced_only_if_it_holds_parts_alone(lineal):
    folder = lineal.folder / "f"
    folder.mkdir()
    for name in ("0-m-00000", "0-m-00001", ".0-m-00000.crc", "_SUCCESS", "notes.txt"):
        (folder / name).write_text("old")
    before = listing(lineal.folder)
    script = X + 'write(X, "f", format="csv")'
    assert "notes.txt" in lineal.fails(script)
    assert listing(lineal.folder) == before

    (folder / "notes.txt").unlink()
    lineal.prints(script)
    assert sorted(path.name for path in lineal.folder.iterdir()) == ["f", "f.mtd"]
    assert content(lineal, "f") == X_CSV


def test_a_folder_is_replaced_through_a_link_that_ends_in_a_slash(lineal):
    lineal.prints('write(list(1, 2), "items")')
    (lineal.folder / "parts").mkdir()
    (lineal.folder / "parts/part-00000").write_text("old")
    for name in ("items", "parts"):
        (lineal.folder / f"to_{name}").symlink_to(f"{name}/")
    lineal.prints(X + 'write(X, "to_parts", format="csv"); write(list(1, 2, 3), "to_items")')
    assert content(lineal, "parts") == X_CSV
    lengths = 'print(length(read("items")) + " " + length(read("to_items")))'
    assert lineal.prints(lengths) == ["3 3"]


@pytest.mark.parametrize("copy", ["0_null.bak", "1_notes.txt", "01_notes.txt", "1_null/0_kept"])
def test_a_list_spares_a_file_that_is_named_like_an_item(lineal, copy):
    lineal.prints('write(list(1, list(2)), "out")')
    (lineal.folder / "out" / copy).write_text("mine")
    assert "would be lost" in lineal.fails('write(list(3), "out")')
    assert content(lineal, f"out/{copy}") == "mine"


def test_a_path_that_lacks_a_name_is_refused(lineal):
    for value in ("1", "list(1)"):
        assert "Add a name to the path" in lineal.fails(f'write({value}, ".")')
    result = lineal.run("-s", "print(1)", "--report", "reports/")
    assert "cannot write reports/: it names a folder" in result.stderr
    assert (result.returncode, result.stdout) == (1, "")
    assert not (lineal.folder / "reports").exists()


def test_standard_output_keeps_its_order_even_in_a_file(lineal):
    script = X + 'print("a"); write(X, "/dev/stdout", format="csv"); print("b")'
    with (lineal.folder / "log").open("w") as log:
        subprocess.run([BUILD / "lineal", "-s", script], stdout=log, check=True)
    assert listing(lineal.folder) == {"log": f"a\n{X_CSV}b\n"}


def test_a_fifo_is_written_through(lineal):
    pipe = lineal.folder / "pipe"
    os.mkfifo(pipe)
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    lineal.prints(X + 'write(X, "pipe", format="csv")')
    assert os.read(reader, 100).decode() == X_CSV
    os.close(reader)
    assert list(lineal.folder.iterdir()) == [pipe]


def test_a_closed_pipe_is_a_message():
    command = [BUILD / "lineal", "-s", LARGE + 'write(X, "/dev/stdout")']
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert b"Broken pipe" in process.stderr.read()
        assert process.wait() == 1
