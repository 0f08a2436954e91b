"""A matrix past a budget, or shared among devices, gives what it gives with room."""

import os
import resource
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import BUILD, ROOT, Lineal, numbers, runs

# X takes 1.9 MB, so under these budgets it is some 45 blocks that do not end where rand's do.
DATA = """
    X = rand(rows=6007, cols=40, min=-1, max=1, seed=1)
    w = rand(rows=40, cols=1, seed=2)
    y = X %*% w
    n = nrow(X)
"""
EXPRESSIONS = {
    "cell-wise": "exp(X) * X - ifelse(X > 0, y, t(w)) / sum(w)",
    "row aggregates": "cbind(rowSums(X), rowMaxs(X), rowIndexMin(X))",
    "column aggregates": "rbind(colSums(X), colMins(X), colMeans(X ^ 2))",
    "full aggregates": "as.matrix(sum(X) + max(X) - min(X) + prod(1 + X / 1000))",
    "product": "X %*% (w %*% t(w))",
    "outer product": "y %*% t(w)",
    "gram": "t(X) %*% X",
    "cross product": "t(X) %*% cbind(y, X ^ 2)",
    "large right factor": "rand(rows=3, cols=n, seed=3) %*% X",
    "shifted rows": "X[2:n, ] - X[1:(n - 1), ] * y[2:n, ]",
    "folds": "t(rbind(X[1:1500, ], X[3001:n, ])) %*% rbind(y[1:1500, ], y[3001:n, ])",
    "columns": "X[, 3:30] + X[, 7] + X[, 13:40]",
    "side by side": "cbind(y, X, X[, 2:9], matrix(1, n, 1)) * 2",
    "transpose": "t(X) + w",
    "fill": "matrix(0, n, 40) + matrix(sum(w), n, 40) + X",
}
STATEMENTS = {
    "a view": "V = cbind(rbind(X[9:n, ], X[1:8, ]), X); R = V[5:5999, 30:70]",
    "writes": """
        R = X; R[3, ] = X[4000, ]; R[, 2] = y; R[100:5000, 5:9] = 7
        R[2:n, 11:40] = X[1:(n - 1), 1:30]; R[9:2999, 1] = sum(w); R = R - X""",
    "writes in a loop": "R = matrix(0, n, 40); for (i in 1:60) R[97 * i, ] = R[97 * i - 96, ] + i",
    "appends": "R = X; for (i in 1:80) R = rbind(R, X[i, ] * i)",
    "appended columns": "R = X; for (i in 1:40) R = cbind(R, y * i)",
    "a stencil": "R = X; for (i in 1:12) R = R[2:nrow(R), ] - R[1:(nrow(R) - 1), ] / 2",
    "classes": "H = table(seq(1, n), rowIndexMax(X), n, 40); R = H * rowcumsum(X)",
    "rows taken": "R = table(seq(1, n), rowIndexMax(X), n, 40) %*% (w %*% t(w))",
    "images": """
        C = conv2d(X, t(w[1:4, ]), input_shape=[n, 1, 5, 8], filter_shape=[1, 1, 2, 2],
                   stride=[1, 1], padding=[0, 0])
        R = conv2d_backward_filter(X, C, input_shape=[n, 1, 5, 8], filter_shape=[1, 1, 2, 2],
                                   stride=[1, 1], padding=[0, 0])""",
    "NaN in a late block": """
        N = X; N[5000, 3] = NaN; N[9, 4] = Inf; N[4000, 4] = -Inf
        R = rbind(colMins(N), colMaxs(N), colSums(N), t(y) %*% N, w[1, ] * max(N) + t(w))""",
    "parfor": "R = matrix(0, 6, 40); parfor (i in 1:6) R[i, ] = colSums(tanh(X * i))",
    "descent": "R = w; for (i in 1:4) R = R - t(X) %*% (1 / (1 + exp(X %*% R)) - y) / n",
}
CASES = {name: f"R = {value}" for name, value in EXPRESSIONS.items()} | STATEMENTS
ON_THE_GPU = {
    "past the GPU": ["--device", "cuda", "--gpu-memory", "1500K"],
    "past both": ["--device", "cuda", "--gpu-memory", "1500K", "--memory", "1M"],
    "three shards": ["--device", "cuda:0,0,0", "--gpu-memory", "24M"],
    "two shards past their GPUs": ["--device", "cuda:0,0", "--gpu-memory", "1M"],
}


def results(lineal, *flags):
    script = DATA + "".join(f'{case}\nwrite(R, "{name}.npy")\n' for name, case in CASES.items())
    _, stats = lineal.stats(script, *flags)
    return {name: np.load(lineal.folder / f"{name}.npy") for name in CASES}, stats


@pytest.fixture(scope="module")
def roomy(tmp_path_factory):
    return results(Lineal(tmp_path_factory.mktemp("roomy")), "--device", "cpu")[0]


def check_against(wanted, lineal, *flags):
    found, stats = results(lineal, *flags)
    for name in CASES:
        np.testing.assert_allclose(found[name], wanted[name], 1e-10, 1e-10, err_msg=name)
    return stats


@pytest.mark.parametrize("reuse", [[], ["-lineage", "none"]])
def test_operators_past_the_host_budget(lineal, roomy, reuse):
    stats = check_against(roomy, lineal, "--device", "cpu", "--memory", "1M", *reuse)
    assert stats["cpu"]["peak_bytes"] < 3 * 2**20  # blocks under 32 KiB never go to disk


@pytest.mark.parametrize("flags", ON_THE_GPU.values(), ids=ON_THE_GPU)
def test_operators_on_the_gpu(lineal, roomy, device, flags):
    stats = check_against(roomy, lineal, *flags)
    assert runs(stats, "tsmm", "gpu") == 1 == runs(stats, "tsmm")


@pytest.mark.usefixtures("pretend_gpu")
@pytest.mark.parametrize("left", [0, 700_000, 5_000_000])
def test_operators_while_another_process_has_the_gpu(lineal, roomy, monkeypatch, left):
    monkeypatch.setenv("TEST_DEVICE_LEFT", str(left))
    stats = check_against(roomy, lineal, "--device", "cuda:0,1" if left else "cuda")
    assert stats["gpu"]["allocate_refused"]["count"] > 0


@pytest.mark.usefixtures("pretend_gpu")
def test_a_library_without_room_on_the_gpu_leaves_its_work_to_the_cpu(lineal):
    script = "A = rand(rows=40, cols=40, seed=1); print(sum(solve(A, rowSums(A))))"
    printed, stats = lineal.stats(script, "--device", "cuda", env={"TEST_DEVICE_LEFT": "5000000"})
    assert numbers(printed) == pytest.approx([40])
    assert runs(stats, "solve", "cpu") == runs(stats, "rand", "gpu") == 1


@pytest.mark.parametrize(
    "generator",
    [
        "rand(rows=2500, cols=77, seed=1)",
        'rand(rows=2500, cols=77, pdf="normal", seed=1)',
        'rand(rows=1100, cols=77, pdf="poisson", lambda=3, seed=1)',
        "rand(rows=2100, cols=77, sparsity=0.1, seed=1)",
        "rand(rows=150, cols=1101, seed=1)",
        "seq(-1000.3, 20000, 0.1)",
        "seq(200000, 1)",
    ],
)
def test_generators_make_the_same_cells_in_blocks(lineal, device, generator):
    def cells(*flags):
        lineal.prints(f'write({generator}, "R.npy")', *flags)
        return (lineal.folder / "R.npy").read_bytes()

    assert cells("--device", "cpu", "--memory", "1M") == cells("--device", "cpu")
    assert cells("--device", "cuda:0,0", "--gpu-memory", "1M") == cells("--device", "cuda")


# ---- What stays, and what moves ----------------------------------------------------------------

X_BYTES = 16384 * 64 * 8
PASSES = """
    X = rand(rows=16384, cols=64, seed=1); w = matrix(0, 64, 1)
    for (i in 1:{passes}) w = t(X) %*% (matrix(i, 16384, 1) + sum(w) / 1e9)
    print(sum(w))
"""


def moved_by_a_pass(lineal, measure, *flags):
    few, many = (measure(lineal.stats(PASSES.format(passes=n), *flags)[1]) for n in (4, 8))
    return (many - few) / 4


def uploaded(stats):
    return stats["gpu"]["upload"]["bytes"] + stats["gpu"]["stream"]["bytes"]


def test_a_repeated_scan_keeps_a_share_on_the_gpu(lineal, device):
    moved = moved_by_a_pass(lineal, uploaded, "--device", "cuda", "--gpu-memory", X_BYTES * 3 // 4)
    assert 0.25 * X_BYTES < moved < 0.55 * X_BYTES


def test_a_repeated_scan_keeps_a_share_in_memory(lineal):
    flags = ["--device", "cpu", "--memory", X_BYTES * 3 // 4]
    moved = moved_by_a_pass(lineal, lambda stats: stats["cpu"]["restore"]["bytes"], *flags)
    assert 0.25 * X_BYTES < moved < 0.55 * X_BYTES


def test_shards_hold_what_one_device_cannot(lineal, device):
    flags = ["--device", "cuda:0,0", "--gpu-memory", X_BYTES * 3 // 4]
    assert moved_by_a_pass(lineal, uploaded, *flags) < 0.02 * X_BYTES


def test_shards_keep_their_rows_of_a_file(lineal, device):
    np.save(lineal.folder / "X.npy", np.random.default_rng(1).random((16384, 64)))
    script = 'X = read("X.npy"); print(sum(X)); print(max(X[99:16000, ])); print(sum(t(X) %*% X))'
    printed, stats = lineal.stats(script, "--device", "cuda:0,0", "--gpu-memory", "64M")
    assert numbers(printed) == pytest.approx(numbers(lineal.prints(script, "--device", "cpu")))
    assert X_BYTES <= uploaded(stats) < 1.02 * X_BYTES


def test_shards_repeat_bit_for_bit(lineal, device):
    flags = ["--device", "cuda:0,0,0", "--gpu-memory", "2M"]
    script = PASSES.format(passes=3)
    assert lineal.prints(script, *flags) == lineal.prints(script, *flags)


def test_a_missing_device_of_several_is_an_error_at_once(lineal, device):
    assert "there is no GPU number 99" in lineal.fails("print(1)", "--device", "cuda:0,99")


def test_a_fused_step_streams_its_matrix_once(lineal, device):
    (lineal.folder / "eager.xml").write_text("<root><eager-fusion>true</eager-fusion></root>")
    flags = ["--device", "cuda", "--gpu-memory", "2M", "-config", "eager.xml"]

    def streamed(steps):
        script = (ROOT / "bench/workloads/logistic.dml").read_text()
        sizes = ["-nvargs", "rows=16384", "cols=64", f"steps={steps}"]
        printed, stats = lineal.stats(script, *sizes, *flags)
        assert printed == lineal.prints(script, *sizes, "--device", "cpu")
        return uploaded(stats)

    assert 0.75 * X_BYTES < (streamed(12) - streamed(8)) / 4 < X_BYTES


@pytest.mark.parametrize(
    "budgets", [["--device", "cpu", "--memory", "1M"], ON_THE_GPU["past both"]], ids=["cpu", "gpu"]
)
def test_costly_results_outlast_the_scans_that_push_them_out(lineal, pretend_gpu, budgets):
    script = """
        X = rand(rows=8000, cols=100, seed=1)
        for (i in 1:4) {
          print(max(t(X) %*% X + i))
          print(max(X * i))
        }"""
    printed, stats = lineal.stats(script, *budgets)
    assert numbers(printed) == pytest.approx(numbers(lineal.prints(script, "--device", "cpu")))
    assert runs(stats, "tsmm") == runs(stats, "tsmm", "cpu" if "cpu" in budgets else "gpu") == 1


# ---- The disk ----------------------------------------------------------------------------------

SPILLS = "X = rand(rows=16384, cols=64, seed=1); print(sum(X)); print(max(X))"


def start_spilling(lineal, script, **options):
    command = [BUILD / "lineal", "-s", script, "--device", "cpu", "--memory", "1M"]
    env = os.environ | {"TMPDIR": str(lineal.folder)}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, cwd=lineal.folder, env=env, **pipes, **options)


def test_the_spill_file_is_private_and_has_no_name_to_outlive_a_kill(lineal):
    script = SPILLS + '; print(sum(read("/dev/stdin", format="csv")))'
    with start_spilling(lineal, script, stdin=subprocess.PIPE) as process:
        os.write(process.stdin.fileno(), b"1\n" * 2**19)  # more than a pipe holds, so this waits
        files = [path.stat() for path in Path(f"/proc/{process.pid}/fd").iterdir()]
        process.kill()
    (spill,) = (file for file in files if file.st_size > X_BYTES / 2)
    assert (spill.st_nlink, spill.st_mode & 0o077) == (0, 0)
    assert not list(lineal.folder.iterdir())


def test_a_full_disk_is_an_error_that_leaves_the_old_output(lineal):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (X_BYTES // 2, X_BYTES // 2))

    (lineal.folder / "out").write_text("old")
    script = 'X = rand(rows=16384, cols=64, seed=1)\nwrite(colSums(X), "out"); print(sum(X))'
    with start_spilling(lineal, script, preexec_fn=limit_files) as process:
        printed, message = process.communicate()
    assert (process.returncode, printed) == (1, "")
    assert message.startswith("<script>:1:5: error: cannot move 0.1 MiB from memory to a file in ")
    assert "Set TMPDIR to a folder with room" in message
    assert (lineal.folder / "out").read_text() == "old"


# ---- What cannot stream ------------------------------------------------------------------------


def test_what_cannot_stream_moves_to_the_cpu(lineal, device):
    script = "A = rand(rows=400, cols=400, seed=1); print(sum(solve(A, rowSums(A))))"
    printed, stats = lineal.stats(script, "--device", "cuda", "--gpu-memory", "1M")
    assert numbers(printed) == pytest.approx([400])
    assert runs(stats, "solve", "cpu") == runs(stats, "rand", "gpu") == 1


def test_a_matrix_in_blocks_is_gathered_for_what_cannot_stream(lineal):
    lineal.prints(
        'write(cumsum(matrix(1, 9000, 30)), "R.npy")', "--device", "cpu", "--memory", "1M"
    )
    wanted = np.ones((9000, 30)).cumsum(axis=0)
    np.testing.assert_array_equal(np.load(lineal.folder / "R.npy"), wanted)


def test_what_fits_nowhere_says_how_much_it_needs(lineal):
    script = "v = matrix(1, 4096, 1)\nprint(sum(diag(v) + 1))"
    message = lineal.fails(script, "--device", "cpu", "--memory", "10M", "--no-sparse")
    assert message.startswith("<script>:2:11: error: out of memory: this needs 128.0 MiB at once")
    assert "Raise --memory" in message


# ---- Files -------------------------------------------------------------------------------------

CELLS = np.random.default_rng(2).normal(size=(3001, 30)).round(3).clip(-1) + 1
TIGHT = ["--device", "cpu", "--memory", "500K"]


def read_tightly(lineal, arguments):
    lineal.prints(f'write(read({arguments}), "R.npy")', *TIGHT)
    return np.load(lineal.folder / "R.npy")


@pytest.mark.parametrize("form", ["csv", "text", "mm", "npy"])
def test_each_format_is_written_and_read_in_blocks(lineal, form):
    np.save(lineal.folder / "X.npy", CELLS)
    for name, flags in [("tight", TIGHT), ("roomy", [])]:
        lineal.prints(f'write(read("X.npy"), "{name}", format="{form}")', *flags)
    for tight in lineal.folder.glob("tight*"):
        assert tight.read_bytes() == tight.with_stem("roomy").read_bytes()
    np.testing.assert_array_equal(read_tightly(lineal, '"tight"'), CELLS)


def test_cells_in_any_order_find_their_blocks_and_the_later_wins(lineal):
    places = np.random.default_rng(3).permutation(np.argwhere(CELLS))
    lines = [f"{i + 1} {j + 1} 99" for i, j in places[:5000]]
    lines += [f"{i + 1} {j + 1} {CELLS[i, j]}" for i, j in places]
    (lineal.folder / "X").write_text("\n".join(lines))
    np.testing.assert_array_equal(read_tightly(lineal, '"X", rows=3001, cols=30'), CELLS)


def test_a_symmetric_array_is_mirrored_across_blocks(lineal):
    square = CELLS[:300] @ CELLS[:300].T
    values = "\n".join(map(str, square[np.triu_indices(300)]))
    banner = "%%MatrixMarket matrix array real symmetric\n300 300\n"
    (lineal.folder / "X").write_text(banner + values)
    np.testing.assert_array_equal(read_tightly(lineal, '"X"'), square)


def test_parts_straddle_blocks(lineal):
    for i, part in enumerate(np.split(CELLS, [7, 1400, 1400, 2900])):
        np.savetxt(lineal.folder / f"part{i}.csv", part, delimiter=",")
        np.save(lineal.folder / f"part{i}.npy", np.asfortranarray(part) if i % 2 else part)
    for pattern in ['"part*.csv"', '"part*.npy"']:
        np.testing.assert_array_equal(read_tightly(lineal, pattern), CELLS)


def test_a_bad_line_in_a_late_block_is_named(lineal):
    (lineal.folder / "X.csv").write_text("1,2\n" * 50000 + "1,x\n" + "1,2\n" * 9)
    assert 'X.csv:50001: "x" in column 2' in lineal.fails('print(sum(read("X.csv")))', *TIGHT)


def test_a_file_has_one_key_whatever_its_blocks(lineal):
    np.save(lineal.folder / "X.npy", np.tile(CELLS, (4, 1)))

    def trace(*flags):
        lineal.prints('write(sum(read("X.npy")), "s")', "-lineage", *flags)
        return (lineal.folder / "s.lineage").read_text()

    assert trace(*TIGHT) == trace()


# A fresh process, since a child's peak starts from its parent's.
PEAK = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def test_ridge_search_stays_near_its_budget(lineal):
    if b"__asan_init" in (BUILD / "lineal").read_bytes():
        pytest.skip("the sanitizer keeps freed memory")
    row = ",".join(f"{1 + j / 7:.2f}" for j in range(19))
    lines = "".join(f"{i % 97},{row}\n" for i in range(1000))
    (lineal.folder / "D.csv").write_text(lines * 1200)  # 118 MB of text, 192 MB of cells
    arguments = [ROOT / "bench/workloads/ridge_search.dml", "--device", "cpu", "--threads", "2"]
    arguments += ["--memory", "20M", "-nvargs", "data=D.csv", "penalties=1", "folds=2"]
    command = [sys.executable, "-S", "-c", PEAK, BUILD / "lineal", *arguments]
    output = subprocess.run(command, cwd=lineal.folder, capture_output=True, check=True).stdout
    assert int(output.split()[-1]) < 90 * 1024
