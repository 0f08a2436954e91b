"""Nothing is computed twice, and that changes no answer."""

import os
import subprocess

import pytest
from conftest import BUILD, numbers, runs

FACTORS = "X = rand(rows=1000, cols=100, seed=42); Y = rand(rows=100, cols=100, seed=43);"
TEN_PRODUCTS = FACTORS + "for (i in 1:10) { R = X %*% Y }; write(R, $out, format='csv')"


def cells(path):
    return [float(cell) for line in path.read_text().splitlines() for cell in line.split(",")]


def test_ten_equal_products_are_one_product_and_nine_hits(lineal, device):
    flags = ["-gpu", "-lineage", "reuse_full", "-stats", "-nvargs", "out=gpu"]
    printed, stats = lineal.stats(TEN_PRODUCTS, *flags)
    assert runs(stats, "ba+*", "gpu") == runs(stats, "ba+*") == 1
    assert stats["reuse"]["hits"] == stats["reuse"]["gpu_hits"] == 9
    assert "LinCache GPU (Hit/PF): \t9/0." in printed
    assert stats["gpu"]["download"]["count"] == 1

    flags = ["--device", "cpu", "-lineage", "none", "-nvargs", "out=cpu"]
    _, plain = lineal.stats(TEN_PRODUCTS, *flags)
    assert (runs(plain, "ba+*", "cpu"), plain["reuse"]["hits"]) == (10, 0)
    assert cells(lineal.folder / "gpu") == pytest.approx(cells(lineal.folder / "cpu"), rel=1e-13)


@pytest.mark.parametrize(
    "work",
    [
        "X + 1",
        "exp(X)",
        "t(X)",
        "rowSums(X)",
        "colMaxs(X)",
        "ifelse(X > 0.5, X, 0)",
        "solve(Y, Y[, 1])",
        "diag(Y)",
        "matrix(X, 100, 1000)",
        "seq(1, 50)",
        "rand(rows=9, cols=9, seed=7)",
    ],
)
def test_every_kind_of_operator_is_reused(lineal, device, work):
    script = FACTORS + f"for (i in 1:10) {{ R = {work} }}; print(nrow(R) + sum(R))"
    _, stats = lineal.stats(script, "-gpu")
    assert stats["reuse"]["gpu_hits"] == 9


def test_a_hit_at_the_top_skips_a_whole_function(lineal):
    script = (
        FACTORS
        + """
        f = function(Matrix[Double] A, Matrix[Double] B) return (Double s) {
          s = sum(exp(-(A %*% B)))
        }
        for (i in 1:10) print(f(X, Y))"""
    )
    printed, stats = lineal.stats(script)
    assert len(set(printed)) == 1
    assert (runs(stats, "ba+*"), stats["reuse"]["hits"]) == (1, 9)


def test_a_search_makes_each_fold_once_and_no_transpose(lineal, pytestconfig):
    search = (pytestconfig.rootpath / "bench" / "workloads" / "ridge_search.dml").read_text()
    _, stats = lineal.stats(search, "-nvargs", "rows=20000", "cols=20")
    assert [runs(stats, name) for name in ("tsmm", "tba+*", "solve")] == [5, 5, 150]
    assert runs(stats, "r'") == runs(stats, "copy") == 0


def test_a_shared_buffer_survives_assignment_and_death(lineal, device):
    script = (
        FACTORS
        + """
        A = X %*% Y; before = sum(A); print(before)
        B = X %*% Y; B[1, 1] = 1e6; print(sum(B))
        print(max(A)); A = X + 0; print(sum(A))
        C = X %*% Y; C[2, 2] = -1e6; print(min(C))
        D = X %*% Y; print(sum(D * 1)); print(max(D * 1))"""
    )
    # To many threads this product is as cheap as a copy, and an assignment would take it over.
    printed, stats = lineal.stats(script, "-gpu", "force", "--threads", 2)
    before, changed, largest, _, least, after, largest_after = numbers(printed)
    assert changed > before + 9e5 and least == -1e6
    assert (after, largest_after) == (before, largest)
    assert runs(stats, "ba+*") == 1


def test_unseeded_random_numbers_are_never_reused(lineal):
    assert len(set(lineal.prints("for (i in 1:5) print(sum(rand(rows=9, cols=9)))"))) == 5


def test_a_file_is_known_by_its_content(lineal):
    script = """
        for (i in 1:4) {
          write(matrix(1 + i %/% 3, 50, 50), "m.csv", format="csv")
          M = read("m.csv"); print(sum(M %*% M))
        }"""
    printed, stats = lineal.stats(script)
    assert numbers(printed) == [125000, 125000, 500000, 500000]
    assert runs(stats, "read") == runs(stats, "ba+*") == 2


def test_a_dead_variable_is_never_computed(lineal):
    _, stats = lineal.stats(FACTORS + "for (i in 1:3) { unused = X %*% Y; print(i) }")
    assert stats["cpu"]["operators"]["count"] == 0


def test_a_sole_owner_is_updated_in_place(lineal, device):
    script = """
        M = matrix(0, 500, 500)
        for (i in 2:500) { above = M[i - 1, ]; M[i, ] = above + 1 }
        print(sum(M) + sum(above))"""
    printed, stats = lineal.stats(script, "-gpu")
    assert numbers(printed) == [500 * 499 * 250 + 500 * 498]
    assert stats["updates_in_place"] >= 498
    assert stats["gpu"]["peak_bytes"] < 2.5 * 500 * 500 * 8


@pytest.mark.parametrize(
    "trip",
    ["M[i, 1] = M[i - 1, 1]", "v = as.scalar(M[i, 1]); M[i, 1] = 1; s = s + v"],
)
def test_reading_a_cell_does_not_stop_an_update_in_place(lineal, trip):
    script = f"M = matrix(1, 300, 1); s = 0; for (i in 2:300) {{ {trip} }}; print(sum(M) + 0 * s)"
    printed, stats = lineal.stats(script)
    assert (printed, stats["updates_in_place"] >= 299) == (["300.0"], True)


@pytest.mark.parametrize("old", ["as.scalar(M[i, 1])", "sum(M[i, ])", "sum(M[, 2])"])
@pytest.mark.usefixtures("pretend_gpu")
def test_a_part_read_before_an_update_and_used_after_it_costs_no_copy(lineal, old):
    script = f"""
        M = matrix(1, 100, 100); s = 0
        for (i in 1:100) {{ old = {old}; M[i, 1] = 2; if (sum(M) > 0) s = s + old }}
        print(s)"""
    for side, flags in [("cpu", ["--device", "cpu"]), ("gpu", ["-gpu"])]:
        printed, stats = lineal.stats(script, *flags)
        assert numbers(printed) == [100 if "scalar" in old else 10000]
        assert stats[side]["peak_bytes"] < 3 * 100 * 100 * 8


def test_a_view_is_not_changed_by_an_update_of_its_parent(lineal):
    script = """
        M = matrix(1, 100, 100)
        for (i in 1:3) { top = M[1:50, ]; both = rbind(M, M); print(sum(top) + sum(both))
                         M[1, 1] = 10 * i; print(sum(M)); print(max(top) + max(both)) }"""
    assert numbers(lineal.prints(script))[2::3] == [2, 20, 40]


@pytest.mark.parametrize("bind", ["rbind", "cbind"])
def test_growing_by_binds_gives_every_piece(lineal, bind):
    script = f"""
        R = matrix(0, 3, 3)
        for (i in 1:200) R = {bind}(R, matrix(i, 3, 3))
        print(sum(R)); print(as.scalar(R[nrow(R), ncol(R)]))"""
    assert numbers(lineal.prints(script)) == [9 * 200 * 201 / 2, 200]


@pytest.mark.parametrize("policy", ["policy_costnsize", "policy_lru", "policy_dagheight"])
def test_the_cache_keeps_its_budget(lineal, policy):
    script = FACTORS + "for (j in 1:3) for (i in 1:8) print(sum((X %*% (Y + i)) * j))"
    printed, stats = lineal.stats(script, "--cache-memory", "3M", "-lineage", "reuse_full", policy)
    plain = lineal.prints(script, "-lineage", "none")
    assert numbers(printed) == pytest.approx(numbers(plain), rel=1e-14)
    assert stats["reuse"]["evictions"] > 0
    assert stats["reuse"]["bytes"] <= stats["reuse"]["budget_bytes"] == 3 << 20


def test_the_thread_count_changes_no_bit(lineal):
    script = "X = rand(rows=30000, cols=40, seed=1); print(sum(solve(t(X) %*% X, t(colSums(X)))))"
    assert len({lineal.ok("-s", script, "--threads", n) for n in (1, 2, 5)}) == 1


def peak_kibibytes(steps):
    script = f"""
        x = matrix(1, 4, 4); w = matrix(0.25, 4, 4)
        for (i in 1:{steps}) {{ x = (x %*% w + i) / 2; x[1, 1] = sum(x) / 16 }}
        print(sum(x) > 0)"""
    # AddressSanitizer would hold freed memory back.
    env = {**os.environ, "ASAN_OPTIONS": "quarantine_size_mb=1"}
    with subprocess.Popen([BUILD / "lineal", "-s", script], stdout=subprocess.PIPE, env=env) as run:
        assert run.stdout.read() == b"TRUE\n"
        return os.wait4(run.pid, 0)[2].ru_maxrss


def test_a_long_loop_takes_no_more_memory_than_a_short_one():
    assert peak_kibibytes(200_000) < peak_kibibytes(20_000) + 2048
