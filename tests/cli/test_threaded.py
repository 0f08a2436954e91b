"""Every use of threads gives what one thread gives. `make test` runs this under TSan too, where a
race ends the program. The sizes are just enough for the work to be split."""

import gzip
import shutil
import signal
import subprocess

import pytest
from conftest import BUILD, ROOT, numbers

pytestmark = pytest.mark.usefixtures("pretend_gpu")

MODELS = ROOT / "tests" / "fixtures" / "models"
CPU, GPU = ("--device", "cpu"), ("--device", "cuda")
REPORTS = ("--report", "run.html", "--trace", "trace.json")


def alike(lineal, *arguments, files=()):
    """What the command prints with four threads, which with its files must be what one gives."""
    results = []
    for threads in (1, 4):
        printed = lineal.ok(*arguments, "--threads", threads)
        results.append([printed, *((lineal.folder / name).read_bytes() for name in files)])
    assert results[0] == results[1]
    assert any(results[1])
    return results[1][0]


# ---- Scripts ----

DENSE = """
    X = rand(rows=2200, cols=40, min=-1, max=1, seed=1); v = X[, 1]
    show = function(Matrix[Double] M) { print(sum(M) + " " + as.scalar(M[nrow(M), 1])) }
"""
KERNELS = {
    "cells and sums": """
        show(exp(X) * X); show(rowSums(X)); show(colVars(X)); show(colMaxs(X)); show(t(X))
        show(rowIndexMax(X)); show(cumsum(X)); show(rev(X)); show(cbind(X, X) + 1)
        show(rowSums(matrix(X, 2, 44000))); show(lower.tri(target=X, values=TRUE))
        show(rowcumsum(X)); show(pnorm(target=v))""",
    "algebra": """
        show(t(X) %*% X); show(X %*% t(X[1:90, ])); show(t(X) %*% v)
        A = rand(rows=520, cols=520, seed=2); show(solve(A, A[, 1:300]))
        [re, im] = fft(A[1:256, 1:256]); show(re)""",
    "order and groups": """
        long = matrix(X, 88000, 1); show(order(target=long)); show(order(target=X, by=2))
        print(median(long)); show(rowCountDistinct(round(X * 9)))
        show(aggregate(target=X, groups=1 + (v > 0), fn="sum"))
        show(removeEmpty(target=X * (v > 0), margin="rows"))""",
    "images": """
        I = X[1:600, 1:36]; F = X[1:4, 1:9]
        C = conv2d(I, F, input_shape=[600,1,6,6], filter_shape=[4,1,3,3], padding=[1,1])
        show(max_pool(C, input_shape=[600,4,6,6], pool_size=[2,2]))
        show(conv2d_backward_data(F, C, input_shape=[600,1,6,6], filter_shape=[4,1,3,3],
                                  padding=[1,1]))
        show(conv2d_backward_filter(I, C, input_shape=[600,1,6,6], filter_shape=[4,1,3,3],
                                    padding=[1,1]))""",
    "trees on many rows": """
        x = seq(1, 263000) %% 7
        show(gbdt(x, x > 2, weights=x + 1, n_estimators=1, max_depth=1))""",
    "trees on many columns": """
        W = rand(rows=4500, cols=33, seed=2)
        show(gbdt(W, W[, 1], n_estimators=1, max_depth=1, max_bin=16))""",
    "sparse": """
        S = rand(rows=2200, cols=2200, sparsity=0.02, seed=2)
        show(S %*% X); show(t(S) %*% v); show(t(X) %*% S); show(t(S) * 2 + S); show(colSums(S))
        show(S[, 1:40] * X); show(S[, 1:300] %*% S[1:300, ])
        show(table(seq(1, 2200), 1 + round(abs(v) * 900)))""",
}


@pytest.mark.parametrize("name", KERNELS)
def test_kernels(lineal, name):
    alike(lineal, "-s", DENSE + KERNELS[name], *CPU, "--no-fusion")


PASSES = """
    X = rand(rows=9000, cols=32, min=-1, max=1, seed=1); w = matrix(0.1, 32, 1); print(sum(X))
    for (i in 1:2) w = w - t(X) %*% tanh(X %*% w) / 9000
    print(sum(w) + sum((X - t(w)) ^ 2))
"""


@pytest.mark.parametrize(
    "flags",
    [CPU, GPU, (*GPU, "--gpu-memory", "1M"), ("--device", "cuda:0,1", "--gpu-memory", "4M")],
    ids=["fused", "device", "streamed", "two devices"],
)
def test_passes_over_rows(lineal, flags):
    alike(lineal, "-s", PASSES, *flags, *REPORTS)


def test_blocks_are_spilled_and_read_ahead(lineal):
    script = """X = matrix(seq(1, 1600000), 50000, 32) + 1
        for (i in 1:2) print(as.scalar(X[i, 1]) + sum(X * i))"""
    alike(lineal, "-s", script, *CPU, "--memory", "10M", *REPORTS)


def test_whole_matrices_come_back_from_the_disk(lineal):
    names = "ABCDE"
    script = "".join(f"{m} = seq({i}, 140000) + 1; print(sum({m}));" for i, m in enumerate(names))
    script += "".join(f"print(max({m}));" for m in names)
    alike(lineal, "-s", script, *CPU, "--memory", "4M", "--no-fusion")


@pytest.mark.parametrize(
    "flags", [CPU, GPU, (*CPU, "--memory", "1M"), (*GPU, "--gpu-memory", "300K")], ids=" ".join
)
def test_trips_of_a_parfor_share_the_cache(lineal, flags):
    script = """
        gram = function(Matrix[Double] A) return (Matrix[Double] G) { G = t(A) %*% A }
        X = rand(rows=400, cols=20, seed=1); R = matrix(0, 24, 1)
        parfor (i in 1:24) {
          A = rbind(X, rand(rows=300, cols=20, seed=i %% 3))
          R[i, 1] = sum(solve(gram(A) + diag(matrix(i, 20, 1)), t(colSums(A))))
          print(sum(gram(X)) * i)
        }
        print(sum(R))"""
    flags = (*flags, *REPORTS, "--cache-dir", "cache")
    side_by_side, in_turn = (numbers(lineal.prints(script, *flags, "--threads", n)) for n in (4, 1))
    assert len(in_turn) == 25
    assert side_by_side == pytest.approx(in_turn, rel=1e-9)


@pytest.mark.parametrize(
    ("form", "matrix"),
    [
        *((form, "rows=2100, cols=12") for form in ("csv", "text", "mm", "libsvm")),
        *((form, "rows=2100, cols=140") for form in ("binary", "npy")),
        *((form, "rows=2100, cols=1100, sparsity=0.01") for form in ("mm", "binary")),
    ],
)
def test_matrix_files(lineal, form, matrix):
    script = f"""X = rand({matrix}, seed=1); write(X, "X", format="{form}")
        print(max(abs(read("X") - X)))"""
    assert alike(lineal, "-s", script, *CPU, files=["X"]) == "0.0\n"


def test_results_go_through_the_cache_folder(lineal):
    script = "X = rand(rows=300, cols=300, seed=1); G = X %*% X %*% X; print(sum(G)); print(max(G))"
    expected = lineal.prints(script, *CPU, "--threads", 1)
    for counted in ("folder_puts", "folder_hits"):
        printed, stats = lineal.stats(script, *CPU, "--threads", 4, "--cache-dir", "cache")
        assert printed == expected
        assert stats["reuse"][counted] > 0


# ---- Trees ----

ROWS = 17_000
FEW = ("n_estimators=2", "max_depth=3", "max_bin=32")


@pytest.fixture(scope="module")
def table_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")
    sheet = "y,query,a,b,c,kind\n" + "".join(
        f"{(i * i % 89 > 40) + (i % 7 > 4)},{i // 9},{i * i % 89 / 10},"
        f"{i * 31 % 1009 / 8 if i % 11 else ''},{i % 7},k{i % 5}\n"
        for i in range(ROWS)
    )
    (folder / "rows.csv").write_text(sheet)
    (folder / "rows.csv.gz").write_bytes(gzip.compress(sheet.encode(), 1))
    (folder / "few.csv").write_text("".join(sheet.splitlines(keepends=True)[:600]))
    (folder / "rows.libsvm").write_text(
        "".join(f"{i % 2} {i % 9}:{i % 13} {9 + i % 290}:{i % 7 + i % 2}\n" for i in range(ROWS))
    )
    return folder


@pytest.fixture
def tables(lineal, table_files):
    shutil.copytree(table_files, lineal.folder, dirs_exist_ok=True)
    return lineal


SHEET = ("rows.csv", "--label", "y")
TRAININGS = {
    "classes": (
        *SHEET,
        "objective=multi:softprob",
        "--valid",
        "rows.csv.gz",
        "subsample=0.8",
        "eval_metric=auc",
        *CPU,
    ),
    "ranking": (*SHEET, "--group", "query", "objective=rank:ndcg", *CPU),
    "best first": (*SHEET, "objective=reg:absoluteerror", "num_leaves=6", "subsample=0.8", *CPU),
    "sparse": ("rows.libsvm", "--valid", "rows.libsvm", "eval_metric=auc", *CPU),
    "counted": (*SHEET, *CPU, "--memory", "1M"),
    "paged": (*SHEET, *GPU, "--memory", "2M", "--gpu-memory", "1M"),
    "two devices": (*SHEET, "--device", "cuda:0,1"),
}


@pytest.mark.parametrize("name", TRAININGS)
def test_training(tables, name):
    alike(tables, "train", *TRAININGS[name], *FEW, *REPORTS, "-o", "m.json", files=["m.json"])


def test_prediction(tables):
    tables.ok("train", "few.csv", "--label", "y", "objective=count:poisson", *FEW, "-o", "m.json")
    alike(tables, "predict", "m.json", "rows.csv", *CPU)
    alike(tables, "predict", "m.json", "few.csv", *CPU, "--output", "shap")


def test_prediction_with_double_thresholds(lineal):
    header, rows = (MODELS / "rows.csv").read_text().split("\n", 1)
    (lineal.folder / "rows.csv").write_text(f"{header}\n{rows * 400}")
    alike(lineal, "predict", MODELS / "zeros.txt", "rows.csv", *CPU)


def test_folds_of_one_fit_at_a_time_are_gathered_in_parallel(tables):
    alike(tables, "search", *SHEET, "n_estimators=1", "max_depth=1", "--jobs", "1", *CPU)


@pytest.mark.parametrize(
    "flags",
    [CPU, GPU, ("--device", "cuda:0,1"), (*CPU, "--cache-dir", "cache", "--jobs", "2")],
    ids=" ".join,
)
def test_fits_of_a_search_run_side_by_side(tables, flags):
    grid = ("max_depth=2,3", "eta=0.1,0.3", "n_estimators=1,3", "max_bin=32", "--folds", "3")
    outputs = ("-o", "m.json", "--out-of-fold", "held.csv", *REPORTS)
    arguments = ("search", "few.csv", "--label", "y", *grid, *outputs, *flags)
    alike(tables, *arguments, files=["m.json", "held.csv"])


ENDLESS = {
    "parfor": (
        "-s",
        """R = matrix(0, 1, 1)
        parfor (i in 1:1000000000) { R += sum(rand(rows=9, cols=9, seed=i)); print(i) }""",
    ),
    "search": ("search", "few.csv", "--label", "y", "n_estimators=99999999"),
}


@pytest.mark.parametrize("name", ENDLESS)
def test_ctrl_c_reaches_every_thread(tables, name):
    with subprocess.Popen(
        [BUILD / "lineal", *ENDLESS[name], *CPU, "--threads", "4"],
        cwd=tables.folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # noqa: PLW1509
    ) as process:
        try:
            process.stdout.readline()
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.15)
            process.send_signal(signal.SIGINT)
            said = process.communicate(timeout=120)[0]
        finally:
            process.kill()
    assert process.returncode == 130, said[-4000:]
