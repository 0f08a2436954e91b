"""Memory is a budget, not a cliff."""

import numpy as np
import pytest
from conftest import numbers, runs

# Twelve live matrices of 2 MB each.
NAMES = "ABCDEFGHIJKL"
TWELVE_MATRICES = (
    "".join(f"{name} = rand(rows=500, cols=500, seed={i + 1});" for i, name in enumerate(NAMES))
    + "for (i in 1:3) {"
    + "".join(f"{name} = tanh({name} %*% {NAMES[i - 1]} / 200);" for i, name in enumerate(NAMES))
    + "A[i, ] = B[i, ] }"
    + "".join(f"print(sum({name}));" for name in NAMES)
)
A_THIRD = 12 * 500 * 500 * 8 // 3


@pytest.mark.parametrize("policy", ["min_evict", "lru", "lfu"])
def test_a_third_of_the_live_data_changes_no_bit(lineal, device, policy):
    roomy, unbounded = lineal.stats(TWELVE_MATRICES, "-gpu", "force")
    flags = ["--gpu-memory", A_THIRD, *lineal.config(gpu_eviction_policy=policy), "-stats"]
    tight, stats = lineal.stats(TWELVE_MATRICES, "-gpu", "force", *flags)
    gpu = stats["gpu"]

    assert tight[:12] == roomy
    assert unbounded["gpu"]["evict"]["count"] == 0
    assert gpu["evict"]["count"] > 12 and gpu["upload"]["count"] > 12
    assert gpu["peak_bytes"] <= gpu["budget_bytes"] == A_THIRD
    assert stats["cpu"]["operators"]["count"] == runs(stats, "copy", "cpu")
    (transfers,) = (line for line in tight if line.startswith("GPU mem tx count"))
    assert transfers.endswith(f"/ {gpu['evict']['count']}(0/{gpu['evict']['count']}).")


def test_the_device_agrees_with_the_cpu_under_both_budgets(lineal, device):
    flags = ["-gpu", "force", "--gpu-memory", A_THIRD, "--memory", A_THIRD]
    printed, stats = lineal.stats(TWELVE_MATRICES, *flags)
    on_cpu = lineal.prints(TWELVE_MATRICES, "--device", "cpu")
    assert numbers(printed) == pytest.approx(numbers(on_cpu), rel=1e-11)
    assert stats["cpu"]["restore"]["count"] > 0


def test_the_host_spills_to_disk(lineal):
    printed, stats = lineal.stats(TWELVE_MATRICES, "--device", "cpu", "--memory", A_THIRD)
    assert printed == lineal.prints(TWELVE_MATRICES, "--device", "cpu")
    assert stats["cpu"]["evict"]["count"] > 0
    assert stats["cpu"]["peak_bytes"] <= A_THIRD


def test_a_matrix_over_the_budget_is_not_read_back_for_each_row(lineal):
    script = "X = matrix(2, 1000, 100); s = 0; for (i in 1:200) s = s + sum(X[i, ]); print(s)"
    printed, stats = lineal.stats(script, "--device", "cpu", "--memory", "500K")
    assert numbers(printed) == [200 * 200]
    assert stats["cpu"]["restore"]["count"] == 0


@pytest.mark.usefixtures("pretend_gpu")
def test_dropping_cached_results_is_counted_and_timed(lineal):
    script = "X = rand(rows=200, cols=200, seed=1); for (i in 1:9) print(sum(X * i))"
    dropped = lineal.stats(script, "-gpu", "--gpu-memory", "1M")[1]["gpu"]["cache_drop"]
    assert dropped["count"] > 0 and dropped["seconds"] > 0


def test_slices_of_a_matrix_too_large_for_the_gpu_go_there_alone(lineal, device):
    script = """
        X = rand(rows=4000, cols=100, seed=1)
        for (i in 0:9) print(sum(X[(400 * i + 1):(400 * i + 400), ] ^ 2) + max(X[, i + 1]))"""
    printed, stats = lineal.stats(script, "-gpu", "--gpu-memory", "1M")
    assert numbers(printed) == pytest.approx(numbers(lineal.prints(script)), rel=1e-13)
    assert stats["gpu"]["upload"]["bytes"] <= 10 * (400 * 100 + 4000) * 8


def test_columns_of_a_host_matrix_soon_bring_all_of_it(lineal, device):
    np.save(lineal.folder / "X.npy", np.ones((20000, 64)))
    script = 'X = read("X.npy"); for (j in 1:64) print(sum(X[, j] * j))'
    printed, stats = lineal.stats(script, "-gpu")
    assert numbers(printed) == [20000 * j for j in range(1, 65)]
    assert stats["gpu"]["upload"]["count"] < 10


def test_one_cell_comes_back_alone(lineal, device):
    script = "X = rand(rows=1000, cols=1000, seed=1); print(as.scalar(X[5, 5])); print(sum(X))"
    assert lineal.stats(script, "-gpu")[1]["gpu"]["download"]["bytes"] == 16


def test_eager_release_keeps_no_pool(lineal, device):
    script = "X = rand(rows=99, cols=99, seed=1); for (i in 1:9) print(sum(X * i))"
    flags = ["-gpu", "-lineage", "none"]
    pooled, with_pool = lineal.stats(script, *flags)
    config = lineal.config(gpu_eager_cudaFree="true", gpu_sync_postProcess="true")
    eager, without = lineal.stats(script, *flags, *config)
    assert eager == pooled
    assert with_pool["gpu"]["pool_reuse"]["count"] > 0 == with_pool["gpu"]["release"]["count"]
    assert without["gpu"]["release"]["count"] > 0 == without["gpu"]["pool_reuse"]["count"]


@pytest.mark.usefixtures("pretend_gpu")
def test_the_util_factor_sets_the_budget(lineal):
    _, stats = lineal.stats("print(1)", "-gpu", *lineal.config(gpu_memory_util_factor=0.25))
    assert stats["gpu"]["budget_bytes"] == 1 << 30


def test_available_gpus_picks_the_device(lineal, device):
    assert lineal.prints("print(1)", "-gpu", "force", *lineal.config(gpu_availableGPUs=0)) == ["1"]
    message = lineal.fails("print(1)", "-gpu", "force", *lineal.config(gpu_availableGPUs=99))
    assert "there is no GPU number 99" in message


def test_more_than_the_machine_has_is_an_error_at_its_line(lineal):
    message = lineal.fails("X = matrix(1, 1e8, 1e7)\nprint(sum(X))", "--device", "cpu")
    assert message.startswith("<script>:1:5: error: out of memory")
