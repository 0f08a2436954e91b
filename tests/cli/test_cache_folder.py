"""Results outlive the process under --cache-dir, and that changes no answer."""

import json
import os
import random
import resource
import signal
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import BUILD, numbers, runs

from bench import workloads

ON_CPU = ("--device", "cpu", "--threads", 2)
CACHED = (*ON_CPU, "--cache-dir", "cache")
READ = "X = read('X.csv', format='csv');"
GRAM = READ + "G = t(X) %*% X;"
ROWS, COLS = 3000, 100


def entries(lineal):
    return sorted((lineal.folder / "cache").glob("*.lineal"))


def bytes_used(lineal):
    return sum(path.stat().st_size for path in (lineal.folder / "cache").iterdir())


def products(first, last):
    """Each trip makes a result of 80,000 bytes that is worth saving."""
    return f"""
        for (i in {first}:{last}) {{
          X = rand(rows=2000, cols=100, seed=i)
          G = t(X) %*% X
          print(sum(G))
          print(max(G))
        }}"""


@pytest.fixture(scope="module")
def table():
    cells = random.Random(1).choices("123456789", k=ROWS * COLS)
    return "".join(",".join(cells[at : at + COLS]) + "\n" for at in range(0, len(cells), COLS))


@pytest.fixture
def data(lineal, table):
    path = lineal.folder / "X.csv"
    path.write_text(table)
    return path


@pytest.mark.usefixtures("data")
def test_new_last_lines_cost_only_those_lines(lineal):
    _, first = lineal.stats(GRAM + "print(sum(G)); print(max(G))", *CACHED)
    assert (runs(first, "read"), runs(first, "tsmm"), first["reuse"]["folder_hits"]) == (1, 1, 0)
    assert first["reuse"]["folder_puts"] == len(entries(lineal))

    edited = GRAM + "print(min(G) + sum(G ^ 2))"
    printed, second = lineal.stats(edited, *CACHED, "-stats")
    assert (runs(second, "read"), runs(second, "tsmm"), second["reuse"]["folder_hits"]) == (0, 0, 2)
    assert "LinCache hits (Mem/FS/Del): \t0/2/0." in printed
    assert printed[:1] == lineal.prints(edited, *ON_CPU)


def test_a_second_search_leaves_the_cells_of_its_file_on_disk(lineal, data, table):
    data.write_text(table * 4)
    flags = ("--device", "cpu", "--threads", 1, "--cache-dir", "cache")
    search = (workloads.script("ridge_search"), *flags, "--stats-json", "stats.json", "-nvargs")
    first = lineal.ok(*search, "data=X.csv", "penalties=30", "folds=2")
    assert lineal.ok(*search, "data=X.csv", "penalties=30", "folds=2") == first
    stats = last_stats(lineal)
    assert (stats["cpu"]["restore"]["bytes"], stats["reuse"]["folder_puts"]) == (0, 0)
    assert [runs(stats, step) for step in ("read", "tsmm", "solve", "ba+*")] == [0] * 4


def test_a_column_of_a_file_comes_back_without_the_rest(lineal, data, table):
    data.write_text(table * 4)
    label = READ + "y = X[, 7]; print(max(y));"
    lineal.prints(label + "print(min(y))", *CACHED)
    printed, stats = lineal.stats(label + "print(sum(y ^ 2))", *CACHED)
    squares = 4 * sum(int(line.split(",")[6]) ** 2 for line in table.splitlines())
    assert (numbers(printed), stats["cpu"]["restore"]["bytes"]) == ([9, squares], 0)


def test_a_file_changed_without_a_change_of_size_or_date_is_noticed(lineal, data, table):
    script = GRAM + "print(sum(X)); print(sum(G))"
    before, dates = lineal.prints(script, *CACHED), data.stat()
    middle = len(table) // 2
    data.write_text(table[:middle] + "0" + table[middle + 1 :])
    os.utime(data, ns=(dates.st_atime_ns, dates.st_mtime_ns))
    assert data.stat().st_size == dates.st_size

    after = lineal.prints(script, *CACHED)
    assert float(after[0]) == float(before[0]) - int(table[middle])
    assert after == lineal.prints(script, *ON_CPU)


def test_a_file_is_known_by_its_content_and_how_it_is_read(lineal, data):
    lineal.prints(READ + "print(sum(X))", *CACHED)
    data.rename(lineal.folder / "other.csv")
    script = "X = read('other.csv', format='csv', header=$1); print(nrow(X))"
    for header, rows, reads in (("FALSE", ROWS, 0), ("TRUE", ROWS - 1, 1)):
        printed, stats = lineal.stats(script, *CACHED, "-args", header)
        assert (numbers(printed), runs(stats, "read")) == ([rows], reads)


@pytest.mark.parametrize("result", ["B", "cbind(B[2:50, 3:90], B[1:49, ])", "as.scalar(B[2, 3])"])
def test_a_call_that_iterates_is_skipped_in_a_later_run(lineal, result):
    kind = "Double" if "scalar" in result else "Matrix[Double]"
    script = f"""
        f = function(Matrix[Double] B) return ({kind} out) {{
          for (i in 1:200) B = B %*% B / sum(B) + i
          out = {result}
        }}
        write(as.matrix(f(rand(rows=100, cols=100, seed=1))), $1, format='csv')"""
    lineal.prints(script, *CACHED, "-args", "first")
    _, stats = lineal.stats(script, *CACHED, "-args", "second")
    assert (stats["reuse"]["function_hits"], stats["reuse"]["folder_hits"]) == (1, 1)
    assert (lineal.folder / "first").read_bytes() == (lineal.folder / "second").read_bytes()


def test_unseeded_numbers_differ_from_run_to_run(lineal):
    script = "X = rand(rows=2000, cols=100); print(sum(t(X) %*% X))"
    assert lineal.prints(script, *CACHED) != lineal.prints(script, *CACHED)


def test_cheap_results_are_not_saved(lineal):
    lineal.prints("X = matrix(1, 9, 9); for (i in 1:500) X = X + i; print(sum(X))", *CACHED)
    assert entries(lineal) == []


@pytest.mark.usefixtures("data")
def test_no_reuse_leaves_the_folder_alone(lineal):
    lineal.prints(GRAM + "print(sum(G))", *CACHED, "-lineage", "none")
    assert not (lineal.folder / "cache").exists()


@pytest.mark.usefixtures("data")
def test_settings_that_round_differently_share_only_the_parsed_file(lineal):
    lineal.prints(GRAM + "print(sum(G))", *CACHED)
    _, stats = lineal.stats(GRAM + "print(sum(G))", *CACHED, "--no-fusion")
    assert (runs(stats, "read"), runs(stats, "tsmm")) == (0, 1)


def test_a_product_made_on_the_gpu_is_found_again(lineal, device):
    script = "X = rand(rows=2000, cols=20, seed=1) %*% rand(rows=20, cols=600, seed=2);"
    script += "print(sum(t(X) %*% X))"
    flags = ("-gpu", "--threads", 1, "--no-rewrites", "--cache-dir", "cache")
    first, stats = lineal.stats(script, *flags)
    assert stats["gpu"]["operators"]["count"] > 0
    second, stats = lineal.stats(script, *flags)
    assert (second, runs(stats, "tsmm"), runs(stats, "ba+*")) == (first, 0, 0)


# Too large for its cost to be saved.
WIDE_PRODUCT = "D = rand(rows=600, cols=60, seed=8) %*% rand(rows=60, cols=600, seed=9);"


def where_the_product_runs(lineal, *flags, ending="min"):
    lines = lineal.prints(WIDE_PRODUCT + f"print({ending}(D))", "-explain", *flags)
    return next(line for line in lines if " %*% " in line)


@pytest.mark.usefixtures("pretend_gpu")
def test_a_result_that_was_not_saved_rounds_as_in_the_earlier_run(lineal):
    lineal.prints(WIDE_PRODUCT + "print(max(D))", "--cache-dir", "cache")
    by_rules = lineal.config(gpu_place_rulebased="true")
    assert " GPU " in where_the_product_runs(lineal, *by_rules)
    again = where_the_product_runs(lineal, *by_rules, "--cache-dir", "cache")
    assert again.endswith("CPU     it ran there before, and must round alike")


@pytest.mark.usefixtures("pretend_gpu")
def test_a_run_without_a_gpu_can_follow_one_with_it(lineal, monkeypatch):
    flags = (*lineal.config(gpu_place_rulebased="true"), "--cache-dir", "cache")
    assert " GPU " in where_the_product_runs(lineal, *flags, ending="max")
    monkeypatch.setenv("LINEAL_CUDA_PLUGIN", "absent.so")
    assert where_the_product_runs(lineal, *flags).endswith("there is no GPU")


def test_an_entry_larger_than_the_budget_streams(lineal, data, table):
    data.write_text(table * 4)
    script = GRAM + "print(sum(G)); print(sum(X * X))"
    expected = lineal.prints(script, *CACHED)
    printed, stats = lineal.stats(script, *CACHED, "--memory", "1M")
    assert (printed, runs(stats, "read")) == (expected, 0)
    assert (
        stats["cpu"]["peak_bytes"]
        <= 1 << 20
        < 4 * ROWS * COLS * 8
        <= stats["cpu"]["restore"]["bytes"]
    )


@pytest.mark.usefixtures("data")
def test_a_matrix_larger_than_the_budget_is_saved(lineal):
    script = READ + "print(sum(X * seq(1, nrow(X))))"
    expected, stats = lineal.stats(script, *CACHED, "--memory", "1M")
    assert stats["cpu"]["peak_bytes"] <= 1 << 20
    printed, stats = lineal.stats(script, *CACHED)
    assert (printed, runs(stats, "read")) == (expected, 0)


def test_an_update_in_place_leaves_the_entry_as_it_was(lineal, data, table):
    data.write_text(table * 2)
    script = READ + "print(sum(X)); for (i in 1:3) X[i, 1] = 1000; print(sum(X))"
    assert len({tuple(lineal.prints(script, *CACHED, "--cache-memory", 1)) for _ in range(3)}) == 1


# ---- Faults ----


def flip(content, at):
    return content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]


DAMAGE = {
    "emptied": lambda content: b"",
    "cut short": lambda content: content[: len(content) // 2],
    "lengthened": lambda content: content + b"\0",
    "zeroed": lambda content: bytes(len(content)),
    "a bit of the header": lambda content: flip(content, min(40, len(content) - 1)),
    "a bit of the middle": lambda content: flip(content, len(content) // 2),
    "a bit of the checksum": lambda content: flip(content, len(content) - 1),
}


@pytest.mark.usefixtures("data")
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_folder_is_recomputed_and_mended(lineal, damage):
    script = GRAM + "print(sum(G)); print(max(G))"
    expected = lineal.prints(script, *CACHED)
    for path in (lineal.folder / "cache").iterdir():
        path.write_bytes(DAMAGE[damage](path.read_bytes()))
    printed, stats = lineal.stats(script, *CACHED)
    assert (printed, stats["reuse"]["folder_hits"]) == (expected, 0)
    printed, stats = lineal.stats(script, *CACHED)
    assert (printed, runs(stats, "read"), runs(stats, "tsmm")) == (expected, 0, 0)


def test_entries_under_the_wrong_names_are_not_taken(lineal):
    expected = lineal.prints(products(1, 3), *CACHED)
    paths = entries(lineal)
    contents = [path.read_bytes() for path in paths]
    for path, content in zip(paths, contents[1:] + contents[:1], strict=True):
        path.write_bytes(content)
    printed, stats = lineal.stats(products(1, 3), *CACHED)
    assert (printed, stats["reuse"]["folder_hits"]) == (expected, 0)


def test_a_folder_that_cannot_be_made_is_an_error(lineal):
    (lineal.folder / "cache").write_text("mine")
    assert "cannot use cache as the cache folder: Not a directory" in lineal.fails(
        "print(1)", *CACHED
    )
    assert (lineal.folder / "cache").read_text() == "mine"


def test_a_disk_that_refuses_entries_costs_one_warning(lineal):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    command = [BUILD / "lineal", "-s", products(1, 3), *map(str, CACHED)]
    result = subprocess.run(
        command,
        cwd=lineal.folder,
        preexec_fn=limit_file_size,
        capture_output=True,
        text=True,
        check=True,
    )
    assert result.stdout == lineal.ok("-s", products(1, 3), *ON_CPU)
    assert result.stderr.count("was not saved in cache: File too large") == 1
    assert list((lineal.folder / "cache").glob("*.lineal-*")) == []


# ---- The limit, and other processes ----


def test_the_limit_holds_and_the_longest_unused_leave(lineal):
    flags = (*CACHED, "--cache-dir-size", "500K")
    for first, last in ((1, 4), (1, 1), (5, 7)):
        lineal.prints(products(first, last), *flags)
        assert bytes_used(lineal) <= 500 << 10
    made = [runs(lineal.stats(products(i, i), *flags)[1], "tsmm") for i in (1, 7, 2)]
    assert made == [0, 0, 1]


@pytest.mark.usefixtures("data")
def test_a_result_over_the_limit_is_skipped_with_one_warning(lineal):
    script = GRAM + "print(sum(G))"
    result = lineal.run("-s", script, *CACHED, "--cache-dir-size", "20K")
    assert (result.returncode, result.stdout.splitlines()) == (0, lineal.prints(script, *ON_CPU))
    assert result.stderr.count("exceeds the folder's limit (--cache-dir-size)") == 1


def test_processes_share_a_folder_while_it_is_trimmed_and_cleared(lineal):
    expected = lineal.ok("-s", products(1, 12), *ON_CPU)
    script = ("-s", products(1, 12), *CACHED, "--cache-dir-size", "400K")
    with ThreadPoolExecutor(4) as pool:
        scripts = [pool.submit(lineal.run, *script) for _ in range(5)]
        lineal.ok("cache", "clear", "cache")
        results = [each.result() for each in scripts]
    assert {(each.returncode, each.stdout, each.stderr) for each in results} == {(0, expected, "")}
    lineal.ok("-s", products(13, 17), *CACHED, "--cache-dir-size", "400K")
    assert bytes_used(lineal) <= 400 << 10
    assert list((lineal.folder / "cache").glob("*.lineal-*")) == []


def test_entries_are_private(lineal):
    lineal.prints(products(1, 1), *CACHED)
    paths = [lineal.folder / "cache", *entries(lineal)]
    assert len(paths) > 1
    assert {path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO) for path in paths} == {0}


# ---- lineal cache ----


def test_cache_shows_and_clears_only_what_is_ours(lineal):
    lineal.prints(products(1, 3), *CACHED)
    folder, key = lineal.folder / "cache", "0" * 32
    usage = f"{len(entries(lineal))} entries, 0.2 MiB\n"
    assert lineal.ok("cache", "--cache-dir", "cache") == f"cache: {usage}"
    assert lineal.ok("cache", "show", "cache") == lineal.ok("cache", "cache")

    files = {"notes.txt", "model.lineal", f"{key}.lineal.bak", f"{key}.lineal-2024"}
    for name in files:
        (folder / name).write_text("mine")
    (folder / f"{'1' * 32}.lineal").mkdir()
    (folder / f"{'2' * 32}.lineal").symlink_to("notes.txt")
    (folder / f"{key}.lineal-123-456").touch()  # as a killed run leaves it

    assert lineal.ok("cache", "clear", "--cache-dir", "cache") == f"cache: removed {usage}"
    others = {f"{digit * 32}.lineal" for digit in "12"}
    assert {path.name for path in folder.iterdir()} == files | others
    assert lineal.ok("cache", "cache") == "cache: 0 entries, 0.0 MiB\n"


def test_cache_makes_no_folder_and_needs_one_named(lineal):
    assert lineal.ok("cache", "--cache-dir", "absent") == "absent: 0 entries, 0.0 MiB\n"
    assert not (lineal.folder / "absent").exists()
    for words, message in (((), "needs a folder"), (("claer", "--cache-dir", "x"), "not 'claer'")):
        result = lineal.run("cache", *words)
        assert result.returncode == 2 and message in result.stderr


# ---- Trees ----


def write_training_table(lineal, kind):
    draw = random.Random(2)
    rows = [[round(draw.random(), 3) for _ in range(12)] for _ in range(4000)]
    if kind == "sparse":
        lines = [
            f"{row[0]} "
            + " ".join(f"{20 * j + int(20 * x) % 20 + 1}:{x}" for j, x in enumerate(row))
            for row in rows
        ]
    else:
        lines = ["y,colour," + ",".join(f"x{j}" for j in range(12))] + [
            f"{row[0] + row[1]},{'rgb'[int(2.9 * row[1])]}ish," + ",".join(map(str, row))
            for row in rows
        ]
    (lineal.folder / "table").write_text("\n".join(lines) + "\n")
    return {"sparse": (), "bytes": ("--label", "y"), "shorts": ("--label", "y", "max_bin=900")}[
        kind
    ]


def last_stats(lineal):
    return json.loads((lineal.folder / "stats.json").read_text())


def trained(lineal, *flags):
    """The model, and the run's statistics."""
    lineal.ok("train", "table", "-o", "model.json", "--stats-json", "stats.json", *flags)
    return (lineal.folder / "model.json").read_bytes(), last_stats(lineal)


@pytest.mark.parametrize("kind", ["bytes", "shorts", "sparse"])
def test_training_resumes_from_saved_bins_and_trees(lineal, kind):
    flags = (*write_training_table(lineal, kind), "--device", "cpu", "--threads", 1)
    cached = (*flags, "--cache-dir", "cache")
    trained(lineal, *cached, "n_estimators=5")
    for rounds, boosts in ((9, 1), (9, 0), (3, 0)):
        model, stats = trained(lineal, *cached, f"n_estimators={rounds}")
        assert [runs(stats, step) for step in ("cuts", "bin", "boost")] == [0, 0, boosts]
        assert model == trained(lineal, *flags, f"n_estimators={rounds}")[0]

    for path in entries(lineal):
        path.write_bytes(DAMAGE["a bit of the middle"](path.read_bytes()))
    again, stats = trained(lineal, *cached, "n_estimators=3")
    assert (again, stats["reuse"]["folder_hits"]) == (model, 0)


def test_a_search_finds_the_trees_of_an_earlier_one(lineal):
    flags = (*write_training_table(lineal, "bytes"), *CACHED, "--folds", 2, "n_estimators=5")
    search = ("search", "table", *flags, "max_depth=3,5", "--stats-json", "stats.json")
    lineal.ok(*search, "-o", "first.json")
    assert runs(last_stats(lineal), "boost") > 0
    lineal.ok(*search, "-o", "second.json")
    assert runs(last_stats(lineal), "boost") == 0
    assert (lineal.folder / "first.json").read_bytes() == (
        lineal.folder / "second.json"
    ).read_bytes()


TAKEN = "is taken from the cache folder"


def training_notes(lineal, *flags):
    """The model, and what the run said."""
    result = lineal.run("train", "table", "-o", "model.json", "n_estimators=2", *ON_CPU, *flags)
    assert result.returncode == 0, result.stderr
    return (lineal.folder / "model.json").read_bytes(), result.stdout, result.stderr


@pytest.mark.parametrize("kind", ["bytes", "sparse"])
@pytest.mark.parametrize("budgets", [("1G", "1G"), ("1G", "2M"), ("2M", "1G"), ("2M", "2M")])
def test_a_table_is_parsed_once(lineal, kind, budgets):
    flags = (*write_training_table(lineal, kind), "--valid", "table")
    assert TAKEN not in training_notes(lineal, *flags, *CACHED, "--memory", budgets[0])[2]
    # With no bins or trees to find, the model can only come from the saved table.
    flags = (*flags, "max_bin=50")
    model, scores, notes = training_notes(lineal, *flags, *CACHED, "--memory", budgets[1])
    assert notes.count(TAKEN) == 2
    assert (model, scores) == training_notes(lineal, *flags)[:2]


def test_a_long_table_keeps_its_classes_and_categories(lineal):
    draw = random.Random(3)
    rows = [(draw.choice("zyx"), draw.choice("cba"), draw.randrange(9)) for _ in range(100_000)]
    lines = [
        f"{'no' if first == 'z' or n > 6 else 'yes'},{first},{n},{last}" for first, last, n in rows
    ]
    (lineal.folder / "table").write_text("y,first,n,last\n" + "\n".join(lines) + "\n")
    training_notes(lineal, "--label", "y", *CACHED, "max_bin=50")
    model, _, notes = training_notes(lineal, "--label", "y", *CACHED)
    assert TAKEN in notes and model == training_notes(lineal, "--label", "y")[0]


@pytest.mark.parametrize("other", [("--drop", "x0"), ("--weight", "x1"), ("missing=0.5",)])
def test_a_table_read_another_way_is_parsed_again(lineal, other):
    flags = write_training_table(lineal, "bytes")
    training_notes(lineal, *flags, *CACHED)
    for is_taken in (False, True):
        model, _, notes = training_notes(lineal, *flags, *other, *CACHED)
        assert (model, TAKEN in notes) == (training_notes(lineal, *flags, *other)[0], is_taken)


def test_edits_to_a_table_and_to_its_side_file_are_noticed(lineal):
    flags, path = write_training_table(lineal, "bytes"), lineal.folder / "table"
    models = [training_notes(lineal, *flags, *CACHED)[0]]
    dates = path.stat()
    path.write_text(path.read_text().replace("\n0.", "\n9.", 1))
    os.utime(path, ns=(dates.st_atime_ns, dates.st_mtime_ns))
    for weights in (None, "1\n2\n", "3\n1\n"):
        if weights:
            (lineal.folder / "table.weight").write_text(weights * 2000)
        models.append(training_notes(lineal, *flags, *CACHED)[0])
        assert models[-1] == training_notes(lineal, *flags)[0]
    assert len(set(models)) == 4
