"""Where operators run, and why."""

import pytest
from conftest import numbers, runs

from bench import workloads

pytestmark = pytest.mark.usefixtures("pretend_gpu")


def placed(lineal, script, *flags):
    """Each operator's device and reason, from -explain, by name."""
    lines = lineal.prints(script, "-explain", *flags)
    rows = [line.split(maxsplit=7) for line in lines if line.startswith("# ")]
    return {row[2]: (row[6], row[7]) for row in rows if row[6] in ("CPU", "GPU")}


def by_rules(lineal, script):
    return placed(lineal, script, "-gpu", *lineal.config(gpu_place_rulebased="true"))


@pytest.mark.parametrize(
    "sparse",
    ["rand(rows=300, cols=300, sparsity=0.05, seed=1)", "diag(matrix(1, 300, 1))"],
)
def test_rule_one_keeps_a_mostly_zero_input_on_the_cpu(lineal, sparse):
    script = f"X = {sparse}; print(max(X %*% rand(rows=300, cols=300, seed=2)))"
    assert by_rules(lineal, script)["%*%"] == ("CPU", "rule 1: an input is mostly zeros")


def test_rule_one_counts_the_zeros_of_a_computed_input(lineal):
    script = "X = rand(rows=300, cols=300, seed=1) > 0.99; t0 = time(); print(max(X %*% X))"
    assert by_rules(lineal, script)["%*%"] == ("CPU", "rule 1: an input is mostly zeros")


@pytest.mark.parametrize(
    ("start", "assignment", "side"),
    [
        (0, "X[1, 1] = 5", "CPU"),
        (0, "X[, 1] = seq(1, 300)", "CPU"),
        (0, "X[1:200, ] = 5", "GPU"),
        (1, "X[1:290, ] = 0", "CPU"),
    ],
)
def test_rule_one_follows_assignments_without_counting(lineal, start, assignment, side):
    script = f"X = matrix({start}, 300, 300); {assignment}; print(max(X %*% X))"
    assert by_rules(lineal, script)["%*%"][0] == side


def test_rule_two_sends_a_compute_bound_product_to_the_gpu(lineal):
    script = "X = rand(rows=300, cols=300, seed=1); print(max(X %*% X))"
    assert by_rules(lineal, script)["%*%"] == ("GPU", "rule 2: a compute-bound product")


def test_rule_two_leaves_out_a_memory_bound_product(lineal):
    script = "R = matrix(1, 34000, 1000) %*% matrix(1, 1000, 1); t0 = time(); print(sum(R))"
    assert by_rules(lineal, script)["%*%"][0] == "CPU"


def test_rule_three_brings_a_cheap_operator_back(lineal):
    script = """
        X = rand(rows=300, cols=300, seed=1)
        S = rand(rows=300, cols=300, sparsity=0.05, seed=2)
        print(sum(exp(X) * S))"""
    assert by_rules(lineal, script)["exp"] == (
        "CPU",
        "rule 3: a cheap operator between CPU operators",
    )


def test_rule_three_leaves_an_operator_that_feeds_the_gpu(lineal):
    script = "X = rand(rows=300, cols=300, seed=1); print(max(exp(X) %*% X))"
    assert by_rules(lineal, script)["exp"] == ("GPU", "rule 3: all its consumers are on the GPU")


def test_small_work_never_starts_the_gpu(lineal):
    script = "X = rand(rows=500, cols=500, seed=1); print(max(X %*% X))"
    assert placed(lineal, script)["%*%"] == ("CPU", "too little work to repay starting the GPU")
    assert not lineal.stats(script)[1]["gpu"]["started"]


def test_the_wine_search_never_starts_the_gpu(lineal, shared):
    search = (shared / "workloads" / "ridge_search.dml").read_text()
    _, stats = lineal.stats(search, "-nvargs", f"data={shared / 'data' / 'wine.csv'}")
    assert not stats["gpu"]["started"]


# Only the first trips do any work, but the engine cannot know that.
LONG_LOOP = """
    X = rand(rows=600, cols=600, seed=1); Y = X; small = matrix(1, 3, 3)
    for (i in 1:{trips}) {{
      if (i <= 6) {{ Y = (X %*% Y) / 300; small = small * i }}
    }}
    print(sum(Y) + sum(small))"""


def test_the_trips_left_decide_whether_to_start(lineal):
    _, short = lineal.stats(LONG_LOOP.format(trips=6), "--threads", 1)
    _, long = lineal.stats(LONG_LOOP.format(trips=1000), "--threads", 1)
    assert not short["gpu"]["started"]
    assert runs(long, "ba+*", "gpu") >= 3
    assert runs(long, "*", "gpu") == 0


def starts(lineal, script, *flags):
    return lineal.stats(script, "--threads", 1, *flags)[1]["gpu"]["started"]


# The engine cannot know that the trips after the first do nothing.
FIRST_TRIP = """
    X = rand(rows=300, cols=300, seed=1); Y = X + 1; s = 0
    for (i in 1:2000) {{ if (i == 1) {body} }}
    print(sum(Y) + sum(X) + s)"""


def test_work_on_a_carried_value_is_trusted_from_the_first_trip(lineal):
    _, stats = lineal.stats(FIRST_TRIP.format(body="Y = X %*% Y"), "--threads", 1)
    assert runs(stats, "ba+*", "gpu") == runs(stats, "rand", "gpu") == 1


def test_later_trips_follow_the_first_to_the_gpu(lineal):
    script = """
        X = rand(rows=300, cols=300, seed=1) / 150; Y = X + 1
        for (i in 1:2000) { if (i <= 6) Y = X %*% Y }
        print(sum(Y) + sum(X))"""
    printed, stats = lineal.stats(script, "--threads", 1)
    assert runs(stats, "ba+*", "gpu") == runs(stats, "ba+*") == 6
    assert numbers(printed) == pytest.approx(numbers(lineal.prints(script, "--device", "cpu")))


def test_what_may_be_an_invariant_is_not_unless_reuse_is_off(lineal):
    script = FIRST_TRIP.format(body="s = s + max(X %*% Y)")
    assert not starts(lineal, script)
    assert starts(lineal, script, "-lineage", "none")


def test_a_few_folds_do_not_pass_for_endless_new_work(lineal):
    script = """
        X = rand(rows=10000, cols=300, seed=1); s = 0
        for (p in 1:30) for (k in 1:20) {
          F = X[(500 * k - 499):(500 * k), ]; s = s + max(t(F) %*% F)
        }
        print(s)"""
    assert not starts(lineal, script)


def test_one_product_that_serves_all_candidates_counts_once(lineal):
    search = workloads.script("forward_select").read_text()
    assert not starts(lineal, search, "-nvargs", "rows=5000")


def test_small_batches_cannot_use_many_threads(lineal):
    script = """
        X = rand(rows=128, cols=128, seed=1); W = rand(rows=128, cols=256, seed=2)
        for (i in 1:5000) { if (i == 1) W = W - t(X) %*% max(X %*% W, 0) / 1000 }
        print(sum(W) + sum(X))"""
    assert lineal.stats(script, "--threads", 64)[1]["gpu"]["started"]


def test_a_system_that_is_on_the_gpu_is_solved_there(lineal):
    script = LONG_LOOP.format(trips=9000) + "print(sum(solve(Y + X, rowSums(Y))))"
    assert placed(lineal, script, "--threads", 16)["solve"][0] == "GPU"


def test_a_while_loop_is_trusted_as_it_goes_on(lineal):
    script = """
        X = rand(rows=300, cols=300, seed=1); Y = X + 1; i = 0
        while (i < {trips}) {{ i = i + 1; if (i == {trips}) Y = X %*% Y }}
        print(sum(Y) + sum(X))"""
    assert not starts(lineal, script.format(trips=20))
    assert starts(lineal, script.format(trips=2000))


def test_a_pass_that_would_stream_stays_on_the_cpu(lineal):
    script = """
        X = rand(rows=20000, cols=100, seed=1); w = matrix(1, 100, 1)
        for (i in 1:50000) { if (i == 1) w = t(X) %*% (X %*% w) }
        print(sum(w) + max(X))"""

    def products(budget):
        flags = ["--threads", 16, "--gpu-memory", budget]
        return runs(lineal.stats(script, *flags)[1], "tba+*", "gpu")

    assert (products("100M"), products("2M")) == (1, 0)


def test_fusion_on_the_cpu_counts_against_starting(lineal):
    script = """
        X = rand(rows=1000, cols=100, seed=1); s = sum(X); Y = X + 1
        for (i in 1:1100) { if (i == 1) Y = ((((Y + 1) * 2 - 3) * 4 + 5) * 6 - 7) * 8 }
        print(sum(Y))"""
    assert not starts(lineal, script)
    assert starts(lineal, script, "--no-fusion")


def test_cheap_work_stays_where_its_input_is(lineal):
    lineal.prints("write(rand(rows=600, cols=600, seed=5), 'host.csv', format='csv')")
    script = LONG_LOOP.format(trips=1000) + "print(max(read('host.csv'))); print(min(Y))"
    devices = placed(lineal, script, "--threads", 1)
    assert devices["allMax"] == ("CPU", "a transfer would cost more than it saves")
    assert devices["allMin"][0] == "GPU"


def test_a_node_that_is_made_again_rounds_as_before(lineal):
    again = "Z = rand(rows=600, cols=600, seed=9); print(max(Z %*% Z))"
    script = again + LONG_LOOP.format(trips=1000) + again.replace("sum", "max")
    lines = lineal.prints(script, "-explain", "--threads", 1, "--cache-memory", "1K")
    assert [line for line in lines if " %*% " in line][-1].endswith(
        "CPU     it ran there before, and must round alike"
    )


def test_what_cannot_fit_runs_on_the_cpu(lineal):
    script = "X = rand(rows=500, cols=500, seed=1); print(max(X %*% X) + sum(X[1:9, 1:9] + 1))"
    flags = ["-gpu", "force", "--gpu-memory", "1M"]
    devices = placed(lineal, script, *flags)
    assert devices["%*%"] == ("CPU", "it cannot stream, and its operands exceed the GPU's budget")
    assert devices["+"][0] == "GPU"
    assert numbers(lineal.prints(script, *flags)) == pytest.approx(numbers(lineal.prints(script)))


def test_without_a_gpu_the_flag_warns_and_force_fails(lineal):
    absent = {"LINEAL_CUDA_PLUGIN": "absent.so"}
    result = lineal.run("-s", "print(sum(seq(1, 4)))", "-gpu", env=absent)
    assert (result.returncode, result.stdout) == (0, "10.0\n")
    assert result.stderr.count("warning: no GPU can be used") == 1
    assert "error: no GPU can be used" in lineal.fails("print(1)", "-gpu", "force", env=absent)
