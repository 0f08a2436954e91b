"""A script on several ranks prints and writes what it does alone.

LINEAL_PROGRAMS sets how many random scripts are tried, and LINEAL_FIRST_SEED where they start."""

import os
import random
import sys

import numpy as np
import pytest
from conftest import BUILD, Lineal, numbers, runs
from random_programs import program

from bench import workloads

FIRST = int(os.environ.get("LINEAL_FIRST_SEED", "0"))
SEEDS = range(FIRST, FIRST + int(os.environ.get("LINEAL_PROGRAMS", "6")))
ON_CPU = ("--device", "cpu", "--threads", 1)
FROM_64_ROWS = ("--shard-size", "8K")
FROM_2_ROWS = ("--shard-size", "1")
X = "X = rand(rows=3001, cols=7, min=-1, max=1, seed=1);"
SIZES = {
    "ridge_search": {"rows": 3001, "cols": 20, "penalties": 6},
    "forward_select": {"rows": 3001, "cols": 12, "steps": 4},
    "logistic": {"rows": 3001, "cols": 20, "steps": 10},
    "kmeans": {"rows": 3001, "cols": 8, "k": 5, "steps": 6},
    "minibatch": {"rows": 1500, "cols": 16, "epochs": 1},
}


def last_numbers(printed):
    return [float(line.split()[-1]) for line in printed.splitlines()]


def close_to(expected):
    return pytest.approx(expected, rel=1e-9, abs=1e-10, nan_ok=True)


def unlike(mpirun, arguments, *flags_of_ranks):
    """Runs a rank for each set of flags."""
    words = [
        word
        for flags in flags_of_ranks
        for word in (":", "-n", 1, BUILD / "lineal", *arguments, *flags)
    ]
    return mpirun(1).run(*words[4:])


def explained(lines):
    """The outcomes and reasons that -explain gives for each operator."""
    found = {}
    for line in lines:
        if line.startswith("# "):
            found.setdefault(line[11:23].strip(), []).append(" ".join(line[43:].split()))
    return found


# ---- Answers ------------------------------------------------------------------------------------


@pytest.fixture
def all_workloads(lineal):
    """One script of all five, since ranks are slow to start."""
    parts = []
    for name, size in SIZES.items():
        text = workloads.script(name).read_text()
        for key, value in size.items():
            text = text.replace(f"${key},", f"$absent, {value}) #")
        parts.append(text)
    (lineal.folder / "all.dml").write_text("\n".join(parts))
    return last_numbers(lineal.ok("all.dml", *ON_CPU))


@pytest.mark.parametrize("ranks", [1, 2, 3, 5])
def test_the_workloads_agree(mpirun, all_workloads, ranks):
    assert len(all_workloads) == 6
    printed = mpirun(ranks).ok("all.dml", *ON_CPU, "--shard-size", "128K")
    assert last_numbers(printed) == close_to(all_workloads)


@pytest.mark.parametrize("sides", [("cuda", "cpu", "cuda"), ("cpu", "cuda")])
def test_the_workloads_agree_on_unlike_ranks(mpirun, all_workloads, device, sides):
    arguments = ("all.dml", "--shard-size", "128K", "--threads", 1, "-explain")
    result = unlike(mpirun, arguments, *[("--device", side) for side in sides])
    assert result.returncode == 0, result.stderr
    lines = result.stdout.splitlines()
    printed = "\n".join(line for line in lines if not line.startswith("#"))
    assert last_numbers(printed) == close_to(all_workloads)
    turnout = f"ranks on {len(sides)} ranks, {sides.count('cuda')} with a GPU"
    assert turnout in explained(lines)["rand"]


CHOICES = [
    ["--device cpu", "--device cpu", "--device cuda", "--device cuda:0,0", "-gpu", ""],
    ["", "", "-lineage none", "--cache-memory 200K", "--no-partial-reuse", "--cache-dir kept"],
    ["", "", "", "--no-fusion"],
    ["", "", "--gpu-memory 3M"],
    ["", "", "--memory 24M"],
    ["--threads 1", "--threads 2"],
    ["--shard-size 1", "--shard-size 4K", "--shard-size 32K"],
]


@pytest.mark.usefixtures("pretend_gpu")
@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_script_prints_the_same(lineal, mpirun, seed):
    (lineal.folder / "random.dml").write_text(program(seed, 5000))
    expected = numbers(lineal.ok("random.dml", *ON_CPU, "-lineage", "none").split())
    rng = random.Random(seed)
    flags = [" ".join(map(rng.choice, CHOICES)).split() for _ in range(2 + seed % 2)]
    result = unlike(mpirun, ["random.dml"], *flags)
    assert result.returncode == 0, (flags, result.stderr)
    assert numbers(result.stdout.split()) == close_to(expected), flags


EVERY_KIND_OF_STEP = (
    X
    + """
    weigh = function(Matrix[Double] M) { print(sum(M * rand(rows=nrow(M), cols=ncol(M), seed=9))) }
    weigh(seq(1, 3001, 0.1))
    weigh(rand(rows=2500, cols=3, pdf="normal", sparsity=0.5, seed=2))
    weigh(X[2:3001, ] - X[1:3000, ])
    weigh(rbind(X[2001:3001, ], X[1:2000, ]) * X)
    weigh(rand(rows=3, cols=3001, seed=3) %*% X)
    weigh(X[1:70, ] %*% t(X))
    weigh(t(X)); weigh(cumsum(X)); weigh(order(target=X, by=2) * X); weigh(rev(X))
    weigh(removeEmpty(target=X * (X[, 1] > 0), margin="rows"))
    weigh(table(seq(1, 3001), rowIndexMax(X)))
    weigh(t(table(seq(1, 3001), rowIndexMax(X))) %*% X)
    weigh(X + matrix(0, 3001, 7)); weigh(matrix(X, 7, 3001)); weigh(as.matrix(as.frame(X)) * X)
    print(median(X[, 3])); print(as.scalar(X[3000, 7])); print(prod(1 + X / 1e3)); print(min(X))
    print(toString(X[2999:3001, 1], decimal=9, linesep="\\n"))

    Y = X
    for (i in 1:40) Y[i * 70, ] = X[i, ]
    Y[900:2100, 2:3] = X[1:1201, 4:5]; Y[5:2000, 1] = 4
    weigh(Y); weigh(X)
    for (i in 1:70) Y = rbind(Y, X[i, ])
    weigh(Y)
    Z = cbind(X, matrix(1, 3001, 1)); w = matrix(1, 8, 1)
    for (i in 1:5) w = w - t(Z) %*% tanh(Z %*% w) / 3001
    weigh(w)
    R = matrix(0, 3001, 4)
    parfor (i in 1:4) R[, i] = X[, i] * sum(X ^ i)
    weigh(R)

    F = rand(rows=3001, cols=40, sparsity=0.01, seed=5); V = X %*% rand(rows=7, cols=40, seed=6)
    weigh(F * V); weigh(t(F) %*% X); weigh(cbind(F, X)); weigh(cbind(V, X, F))
    weigh(V + matrix(0, 3001, 40))
    F[, 1] = X[, 1]; V[, 1:40] = F * 2
    weigh(F); weigh(V)

    S = rand(rows=2, cols=3, seed=4)
    weigh(t(S) %*% S); weigh(S[, 2:3] * rowSums(S))
    """
)


@pytest.mark.parametrize(("ranks", "size"), [(3, FROM_64_ROWS), (4, FROM_2_ROWS)])
def test_every_kind_of_step_even_where_a_rank_has_no_rows(lineal, mpirun, ranks, size):
    expected = numbers(lineal.ok("-s", EVERY_KIND_OF_STEP, *ON_CPU).split())
    printed = mpirun(ranks).ok("-s", EVERY_KIND_OF_STEP, *ON_CPU, "--threads", 2, *size)
    assert numbers(printed.split()) == close_to(expected)


def test_chance_and_the_clock_are_the_same_for_all_rows(mpirun):
    script = """
        X = rand(rows=1000, cols=2)
        now = time()
        if (now %% 2 == 0) X = X + 1
        T = matrix(now %% 1e9, 1000, 2)
        print(max(T) - min(T))
        print(sum(X != t(t(X) + 0)))
        print(countDistinct(X))"""
    assert numbers(mpirun(3).prints(script, *ON_CPU, *FROM_64_ROWS)) == [0, 0, 2000]


# ---- Decisions ----------------------------------------------------------------------------------


def test_explain_says_what_is_shared_and_what_is_gathered(mpirun):
    script = X + "G = t(X) %*% X; print(sum(solve(G, t(X[1, ])))); print(sum(cumsum(X)))"
    found = explained(mpirun(3).prints(script, *ON_CPU, *FROM_64_ROWS, "-explain", "--no-fusion"))
    assert found["rand"] == found["gram"] == ["ranks on 3 ranks"]
    assert found["solve"] == ["CPU the device is set to cpu"]
    assert found["cumsum"][0] == "gather it does not split by rows, so its input goes to rank 0"


def test_results_and_calls_are_reused(mpirun):
    script = (
        X
        + """
        smooth = function(Matrix[Double] M) return (Matrix[Double] M) {
          for (i in 1:20) M = tanh(M + colMeans(M))
        }
        for (i in 1:3) print(sum(t(X) %*% X) + sum(smooth(X)))"""
    )
    printed, stats = mpirun(2).stats(script, *ON_CPU, *FROM_64_ROWS)
    assert len(set(printed)) == 1
    assert (runs(stats, "tsmm"), runs(stats, "tanh"), runs(stats, "gather")) == (1, 20, 0)


PEAK = """import os, resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, close_fds=False, stdout=subprocess.DEVNULL)
os.write(1, b"%d\\n" % resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def test_each_rank_holds_its_share_alone(mpirun):
    mebibytes = 128
    size = ("-nvargs", f"rows={mebibytes << 12}", "cols=32", "steps=2")

    def peaks(ranks):
        job = mpirun(ranks)
        measured = Lineal(job.folder, (*job.launcher, sys.executable, "-c", PEAK))
        printed = measured.ok(workloads.script("logistic"), *ON_CPU, *size)
        return [kibibytes / 1024 for kibibytes in numbers(printed.split())]

    two, four = peaks(2), peaks(4)
    assert len(four) == 4
    assert min(two) - max(four) > 0.6 * (mebibytes / 2 - mebibytes / 4)


# ---- Files --------------------------------------------------------------------------------------


@pytest.fixture
def cells(lineal):
    table = np.random.default_rng(1).integers(1, 10**6, (30011, 4)) / 8
    np.savetxt(
        lineal.folder / "X.csv", table, delimiter=",", fmt="%.3f", header="a,b,c,d", comments=""
    )
    np.save(lineal.folder / "X.npy", table)
    return table


def test_files_are_read_in_shares_and_written_whole(mpirun, cells):
    script = """
        A = read("X.csv", format="csv", header=TRUE); B = read("X.npy")
        print(sum(A != B))
        write(A[1:500, ], "part.mtx", format="mm")
        write(cbind(A, 2 * B), "Y.npy", format="npy")
        print(sum(read("part.mtx") != B[1:500, ]))"""
    job = mpirun(3)
    assert numbers(job.prints(script, *ON_CPU, *FROM_64_ROWS)) == [0, 0]
    assert np.array_equal(np.load(job.folder / "Y.npy"), np.hstack([cells, 2 * cells]))


@pytest.mark.parametrize("density", [1, 0.3])
def test_binary_blocks_are_read_in_shares(mpirun, density):
    script = f"""X = rand(rows=2500, cols=4, sparsity={density}, seed=1)
        write(X, "X", format="binary"); print(sum(read("X") != X))"""
    assert numbers(mpirun(3).prints(script, *ON_CPU, *FROM_64_ROWS)) == [0]


def test_reading_sends_no_cells(mpirun, cells):
    script = 'print(sum(read("X.csv", format="csv", header=TRUE)) + sum(read("X.npy")))'
    printed, stats = mpirun(3).stats(script, *ON_CPU, *FROM_64_ROWS)
    assert numbers(printed) == [2 * cells.sum()]
    assert stats["cpu"]["collective"]["bytes"] < cells.nbytes / 20
    assert stats["cpu"]["peak_bytes"] < cells.nbytes


def test_a_trace_from_ranks_replays_alone(lineal, mpirun, cells):
    script = 'write(colSums(read("X.npy")), "sums", format="npy")'
    mpirun(2).ok("-s", script, *ON_CPU, *FROM_64_ROWS, "-lineage")
    lineal.ok("replay", "sums.lineage", "-o", "again")
    assert np.load(lineal.folder / "again").ravel().tolist() == cells.sum(axis=0).tolist()


# ---- Faults -------------------------------------------------------------------------------------


@pytest.mark.usefixtures("cells")
def test_a_bad_line_in_another_ranks_share_is_one_message(mpirun):
    job = mpirun(3)
    with (job.folder / "X.csv").open("a") as table:
        table.write("1,2,three,4\n")
    script = 'print("before")\nprint(sum(read("X.csv", format="csv", header=TRUE)))'
    result = job.run("-s", script, *ON_CPU, *FROM_64_ROWS)
    assert (result.returncode, result.stdout) == (1, "before\n")
    assert result.stderr.count("error:") == result.stderr.count("This happened on") == 1
    assert '<script>:2:11: error: X.csv:30013: "three" in column 3' in result.stderr
    assert "This happened on rank 2." in result.stderr


def test_an_operator_that_fails_on_one_rank_names_its_place_and_the_rank(mpirun):
    script = (
        "X = rand(rows=3, cols=3000, seed=1); B = matrix(1, 3000, 3000)\nprint(max(X %*% t(B)))"
    )
    result = unlike(mpirun, ("-s", script, *ON_CPU, *FROM_2_ROWS), (), ("--memory", "1M"), ())
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.startswith("<script>:2:13: error: out of memory")
    assert result.stderr.count("error:") == result.stderr.count("This happened on rank 1.") == 1


def test_a_fault_in_the_script_reads_as_it_does_alone(lineal, mpirun):
    script = X + 'if (sum(X ^ 2) > 0) stop("enough")'
    message = mpirun(3).fails(script, *ON_CPU, *FROM_64_ROWS)
    assert message.startswith(lineal.fails(script))
    assert message.count("error:") == 1
    assert "This happened on" not in message


def test_ranks_that_see_different_files_are_an_error(mpirun, cells):
    job = mpirun(1)
    (job.folder / "other").mkdir()
    np.save(job.folder / "other" / "X.npy", cells[1:])
    arguments = ("-s", 'print(sum(read("X.npy")))', *ON_CPU, *FROM_64_ROWS)
    result = job.run(
        *arguments, ":", "-n", 1, "--wdir", job.folder / "other", BUILD / "lineal", *arguments
    )
    assert (result.returncode, result.stdout) == (1, "")
    assert "X.npy holds 30010 x 4 cells here, but 30011 x 4 on rank 0" in result.stderr


@pytest.mark.parametrize("flags", [("--device", "cuda"), ("--cache-dir", "/dev/null/cache")])
def test_a_rank_that_cannot_start_ends_all(mpirun, monkeypatch, flags):
    monkeypatch.setenv("LINEAL_CUDA_PLUGIN", "absent.so")
    result = unlike(mpirun, ("-s", "print(1)"), ON_CPU, flags)
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.count("error:") == result.stderr.count("lineal: error: rank 1: ") == 1
