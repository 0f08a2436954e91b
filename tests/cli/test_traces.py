"""-lineage writes traces, and replay recomputes outputs from them."""

import json

import pytest

PIPELINE = """
    X = read("in put°.csv", format="csv", header=TRUE)
    W = matrix("1 2 3 4.5", 2, 2) + rand(rows=2, cols=2, pdf="normal", seed=3)
    for (i in 1:4) {
      X = X %*% W / max(X)
      X[i, 1] = mean(X) * i
    }
    R = cbind(solve(t(X) %*% X + diag(seq(1, 2)), t(X[1:2, ])), matrix(0, 2, 1))
    write(R, "out", format="csv", sep=";")"""


@pytest.fixture
def traced(lineal):
    (lineal.folder / "in put°.csv").write_text("a,b\n1,2\n3,5\n7,11\n13,17\n")
    return lineal


def cells(path):
    return [float(cell) for line in path.read_text().splitlines() for cell in line.split(";")]


def test_replay_writes_the_same_bytes(traced):
    traced.prints(PIPELINE, "-lineage")
    traced.ok("replay", "out.lineage", "-o", "again")
    assert (traced.folder / "again").read_bytes() == (traced.folder / "out").read_bytes()


def test_a_cpu_replays_what_a_gpu_made(traced, device):
    traced.prints(PIPELINE, "-gpu", "force", "-lineage", "reuse_full")
    traced.ok("replay", "out.lineage", "-o", "again", "--device", "cpu")
    assert cells(traced.folder / "again") == pytest.approx(cells(traced.folder / "out"), rel=1e-9)


@pytest.mark.parametrize("flags", [[], ["-lineage", "none"]])
def test_no_trace_unless_asked(traced, flags):
    traced.prints(PIPELINE, *flags)
    assert not (traced.folder / "out.lineage").exists()


def test_a_trace_lists_each_node_once_inputs_first(lineal):
    lineal.prints("X = seq(1, 3); write(sum(X * 2 + X * 2), 's')", "-lineage")
    assert (lineal.folder / "s.lineage").read_text().splitlines() == [
        "(0) (C) lineal1°output°FP64",
        "(1) (C) lineal1°seq°3°1.0°1.0",
        "(2) (L) 2.0·SCALAR·FP64·true",
        "(3) (I) * (1) (2)",
        "(4) (I) + (3) (3)",
        "(5) (I) uak+ (4)",
    ]


@pytest.mark.parametrize(
    "value",
    [
        "sum(seq(1, 9)) / 7",
        "sum(seq(1, 9)) > 7",
        "as.integer(sum(seq(1, 9)))",
        "'100% a·b°c'",
        "as.matrix(3)",
        "rand(rows=3, cols=3)",
        "matrix(NaN, 1, 2) + matrix('1 -Infinity', 1, 2)",
    ],
)
def test_any_output_replays(lineal, value):
    lineal.prints(f"write({value}, 'out')", "-lineage")
    lineal.ok("replay", "out.lineage", "-o", "again")
    assert (lineal.folder / "again").read_text() == (lineal.folder / "out").read_text()


def test_a_long_loop_replays(lineal):
    script = "x = matrix(0, 1, 2); for (i in 1:50000) x = x + i; write(x, 'out', format='csv')"
    lineal.prints(script, "-lineage")
    lineal.ok("replay", "out.lineage", "-o", "again")
    assert (lineal.folder / "again").read_text() == "1.250025E9,1.250025E9\n"


@pytest.mark.parametrize(
    "trip",
    [
        "X = rand(rows=100, cols=100, seed=i) + X",
        "X[i, ] = X[i, ] * 2; s = s + sum(X[i, ])",
        "X = X + solve(as.matrix(i), X[1, ]) / 9; s = s + sum(X)",
    ],
)
def test_a_replay_holds_no_more_than_the_script_did(lineal, trip):
    script = f"X = matrix(1, 100, 100); s = 0; for (i in 1:99) {{ {trip} }}; write(sum(X) + s, 'o')"
    lineal.prints(script, "-lineage")
    lineal.ok("replay", "o.lineage", "-o", "again", "--stats-json", "stats.json")
    assert (lineal.folder / "again").read_text() == (lineal.folder / "o").read_text()
    stats = json.loads((lineal.folder / "stats.json").read_text())
    assert stats["cpu"]["peak_bytes"] < 4 * 100 * 100 * 8


def test_a_value_made_twice_is_traced_before_its_first_use(lineal):
    script = """
        A = exp(seq(1, 3)); a = sum(A); print(a)
        B = exp(seq(1, 3)); write(max(B) - a, 'out')"""
    lineal.prints(script, "-lineage", "--cache-memory", 1)
    lineal.ok("replay", "out.lineage", "-o", "again")
    assert (lineal.folder / "out.lineage").read_text().count("exp") == 1
    assert (lineal.folder / "again").read_text() == (lineal.folder / "out").read_text()


def test_a_replay_names_the_first_solve_that_fails(lineal):
    factors = ["1.0"] * 6 + ["0.0"] * 3
    lines = ["(C) lineal1°output°MATRIX", "(C) lineal1°cells°1°1°2.0"]
    for factor in factors:
        lines += [f"(C) lineal1°cells°1°1°{factor}"]
        lines += [f"(I) solve ({len(lines) - 1}) ({len(lines) - 2})"]
    (lineal.folder / "t").write_text("".join(f"({i}) {line}\n" for i, line in enumerate(lines)))
    result = lineal.run("replay", "t", "-o", "again")
    assert result.stderr.startswith("lineal: error: t:16: solve: the matrix (1 x 1) is singular")


def test_the_output_name_or_a_flag_picks_the_format(lineal):
    lineal.prints("write(seq(1, 2), 'out')", "-lineage")
    lineal.ok("replay", "out.lineage", "-o", "again.csv")
    lineal.ok("replay", "out.lineage", "-o", "again", "--format", "mm")
    assert (lineal.folder / "again.csv").read_text() == "1.0\n2.0\n"
    assert (lineal.folder / "again").read_text().startswith("%%MatrixMarket")


def test_replay_works_from_another_folder(traced):
    traced.prints(PIPELINE, "-lineage")
    elsewhere = type(traced)(traced.folder / "elsewhere")
    elsewhere.folder.mkdir()
    elsewhere.ok("replay", "../out.lineage", "-o", "again")
    assert cells(elsewhere.folder / "again") == cells(traced.folder / "out")


def test_a_changed_input_is_refused(traced):
    traced.prints(PIPELINE, "-lineage")
    (traced.folder / "in put°.csv").write_text("a,b\n1,2\n3,5\n7,11\n13,19\n")
    result = traced.run("replay", "out.lineage", "-o", "again")
    assert result.returncode == 1
    assert "in put°.csv has changed since the trace was written" in result.stderr
    assert not (traced.folder / "again").exists()


HEAD = "(0) (C) lineal1°output°MATRIX\n(1) (C) lineal1°seq°3°1.0°1.0\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "t:1: the trace is damaged: expected an output"),
        ("hello\n", "t:1: the trace is damaged: expected an id"),
        ("(0) (C) lineal9°output\n", "t:1: this trace is not in a format"),
        (HEAD + "(2) (I) exp (1)", "t:3: the trace is damaged: expected a whole last line"),
        (HEAD + "(2) (I) exp (2)\n", "t:3: the trace is damaged: expected the id of an earlier"),
        (HEAD + "(2) (I) exp (1) (1)\n", "t:3: the trace is damaged: expected the end"),
        (HEAD + "(2) (I) frobnicate (1)\n", "t:3: there is no operator 'frobnicate'"),
        (HEAD + "(2) (I) ba+* (1) (1)\n", "t:3: cannot multiply a 3 x 1 matrix"),
        (HEAD + "(2) (C) lineal1°cells°9°9°1.0\n", "t:3: the trace is damaged: expected a number"),
    ],
)
def test_a_damaged_trace_is_refused_at_its_line(lineal, text, message):
    (lineal.folder / "t").write_text(text)
    result = lineal.run("replay", "t", "-o", "again")
    assert result.returncode == 1
    assert result.stderr.startswith("lineal: error: " + message)
