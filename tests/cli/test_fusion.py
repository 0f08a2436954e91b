"""Fusion and plan replay, as a script sees them."""

import math
import random

import pytest
from conftest import ROOT, numbers, runs

WORKLOADS = ROOT / "bench" / "workloads"
DATA = """
    X = rand(rows=3000, cols=40, min=-1, max=1, seed=1)
    C = rand(rows=40, cols=24, min=-1, max=1, seed=2)
    w = rand(rows=40, cols=1, seed=3)
    if (sum(X) + sum(C) + sum(w) == 0) stop("unlikely")
"""


@pytest.fixture(params=["cpu", "test device", "cuda"])
def side(request, lineal):
    """The flags that run a script there, and fuse it however small it is."""
    if request.param == "cpu":
        return "--device", "cpu"
    request.getfixturevalue("gpu" if request.param == "cuda" else "pretend_gpu")
    (lineal.folder / "eager.xml").write_text("<root><eager-fusion>true</eager-fusion></root>")
    return "--device", "cuda", "-config", "eager.xml"


def groups(lineal, script, *flags):
    """The members of each group that -explain shows; the stored ones are in brackets."""
    lines = [line.split() for line in lineal.prints(script, "-explain", *flags)]
    return [" ".join(words[6:]) for words in lines if words[2:3] == ["fused"]]


def workload(name):
    return (WORKLOADS / f"{name}.dml").read_text()


def assert_as_unfused(lineal, script, *flags):
    fused, stats = lineal.stats(script, *flags)
    plain = lineal.prints(script, "--no-fusion", "--device", "cpu", "-lineage", "none")
    assert numbers(fused) == pytest.approx(numbers(plain), rel=1e-9, abs=1e-9, nan_ok=True), script
    return stats


# ---- What is fused ----


def test_a_gradient_step_is_one_pass(lineal, side):
    shown = groups(lineal, workload("logistic"), *side, "-nvargs", "rows=2000", "steps=4")
    assert "%*% neg exp + / - [crossprod]" in shown


def test_lloyds_step_stores_no_distances(lineal, side):
    flags = *side, "-nvargs", "rows=20000", "steps=4"
    shown = groups(lineal, workload("kmeans"), *flags)
    assert "tcrossprod * + rowMins <= rowSums / [crossprod] [colSums]" in shown
    _, stats = lineal.stats(workload("kmeans"), *flags)
    assert stats["cpu" if "cpu" in side else "gpu"]["peak_bytes"] < 20000 * (32 + 64) * 8


def test_aggregates_of_one_matrix_share_a_pass(lineal, side):
    script = DATA + "print(sum(colMaxs(X)) + sum(X ^ 2) + max(rowSums(X)))"
    assert "[colMaxs] ^ [sum] rowSums [allMax]" in groups(lineal, script, *side)
    assert_as_unfused(lineal, script, *side)


def test_a_result_that_its_own_rows_need_ends_the_group(lineal, side):
    script = DATA + "E = exp(X); print(sum(abs(E / colSums(E) - 0.001)))"
    assert groups(lineal, script, *side)[-2:] == ["[exp] [colSums]", "/ - abs [sum]"]
    assert_as_unfused(lineal, script, *side)


def test_a_live_variable_is_stored_and_made_once(lineal, side):
    script = DATA + "E = exp(X * 2); print(sum(E + 1)); print(max(E))"
    assert "* [exp] + [sum]" in groups(lineal, script, *side)
    assert runs(assert_as_unfused(lineal, script, *side), "exp") == 1


def test_a_dying_input_is_overwritten(lineal, side):
    script = "X = rand(rows=500, cols=500, seed=1); for (i in 1:9) X = X * 0.5 + i; print(sum(X))"
    stats = assert_as_unfused(lineal, script, *side, "-lineage", "none")
    assert stats["updates_in_place"] == runs(stats, "fused") == 9


def test_variables_may_swap_in_one_pass(lineal, side):
    script = """
        A = rand(rows=300, cols=70, seed=1); B = rand(rows=300, cols=70, seed=2)
        for (i in 1:5) { T = A + B; B = A - 2 * B; A = T }
        print(sum(A)); print(sum(B ^ 2))"""
    assert assert_as_unfused(lineal, script, *side, "-lineage", "none")["updates_in_place"] == 10


def test_a_scalar_made_on_the_device_stays_there(lineal, side):
    script = DATA + "for (i in 1:20) X = (X - mean(X)) / max(abs(X)) + 1 / i\nprint(sum(X))"
    assert assert_as_unfused(lineal, script, *side)["gpu"]["download"]["count"] <= 2


def test_rows_that_are_bound_together_are_not_gathered(lineal, side):
    script = DATA + "B = rbind(X[1:1000, ], X[1500:3000, ]); print(sum(t(B) %*% tanh(B %*% w)))"
    stats = assert_as_unfused(lineal, script, *side)
    assert runs(stats, "copy") == 0 < runs(stats, "fused")


def test_very_long_rows(lineal, side):
    script = """
        R = rand(rows=2, cols=70000, seed=1)
        print(sum(colSums(R * 2 - R[1, ]) ^ 2)); print(sum(rowSums(R + 1) * R))"""
    assert runs(assert_as_unfused(lineal, script, *side), "fused") > 0


def test_each_operator_keeps_its_count(lineal):
    script = DATA + "for (i in 1:7) w = w - t(X) %*% tanh(X %*% w) / 999\nprint(sum(w))"
    _, fused = lineal.stats(script)
    _, plain = lineal.stats(script, "--no-fusion")
    for opcode in ("ba+*", "tanh", "tba+*", "/", "-"):
        assert runs(fused, opcode) == runs(plain, opcode) == 7
    assert fused["fused_operators"] >= 35
    assert plain["fused_operators"] == runs(plain, "fused") == 0


# ---- Answers ----


@pytest.mark.parametrize("reuse", [(), ("-lineage", "none"), ("--cache-memory", "1K")])
@pytest.mark.parametrize(
    "first",
    [
        "m = rowMins(X %*% C); print(sum(m) * 0)",
        "D = X %*% C; print(sum(D[1, ]) * 0); m = rowMins(D); if (sum(m) == 0) print(1)",
    ],
)
def test_a_product_that_is_made_again_rounds_alike(lineal, side, reuse, first):
    deep = "X = rand(rows=500, cols=700, seed=1); C = rand(rows=700, cols=7, seed=2)\n"
    for data in (DATA, deep):
        script = data + first + "\nprint(sum(rowSums(X %*% C == m) == 1) / nrow(X))"
        assert numbers(lineal.prints(script, *side, *reuse)) == [0, 1]


def test_nan_and_infinity_spread_as_unfused(lineal, side):
    script = (
        DATA
        + """
        X[7, 3] = NaN; X[9, 1] = Inf; X[11, 2] = -Inf
        Z = X %*% (C * 0)
        print(sum(is.nan(Z))); print(sum(is.nan(t(X * 0) %*% (X %*% C > 0))))
        print(sum(is.infinite(rowMaxs(X * 2)))); print(max(X + 1)); print(sum(rowIndexMin(-X)))"""
    )
    assert runs(assert_as_unfused(lineal, script, *side), "fused") > 0
    assert numbers(lineal.prints(script, *side))[:3] == [3 * 24, 3 * 24, 1]


def test_a_fault_between_groups_names_its_line(lineal, side):
    script = "A = rand(rows=9, cols=3, seed=1) * 0\nx = solve(t(A) %*% A * 2, t(colSums(A + 1)))\n"
    assert ":2:5: error" in lineal.fails(script + "print(sum(exp(x) + 1))", *side)


def random_script(seed):
    """A loop over statements that mix maps, aggregates and products of few shapes."""
    draw = random.Random(seed)
    rows, cols = draw.choice([1, 5, 64, 700]), draw.choice([1, 3, 33])

    def matrix(depth):
        if depth == 0:
            return draw.choice("ABXX")
        a, b = matrix(depth - 1), matrix(draw.randrange(depth))
        return draw.choice(
            [
                f"({a} + {b})",
                f"({a} * tanh({b}))",
                f"max({a}, {b} / i)",
                f"({a} - rowMeans({b}))",
                f"({a} - colMaxs({b}))",
                f"({a} * cos(mean({b})))",
                f"({a} %*% W)",
                f"({a} %*% t(W) + rowMins({b}))",
                f"(X %*% tanh(t({a}) %*% {b} / {rows}))",
                f"ifelse(X > 0, {a}, {b} ^ 2 / 9)",
            ]
        )

    def statement():
        return draw.choice(
            [
                f"A = sin({matrix(3)})",
                f"B = sin({matrix(2)})",
                f"W = W - tanh(t({matrix(1)}) %*% {matrix(1)}) / {9 * cols}",
                f"A[1, ] = colMeans({matrix(1)})",
                f"s = s + mean({matrix(2)})",
                f"print(mean({matrix(2)}))",
            ]
        )

    body = "\n".join(statement() for _ in range(draw.choice([2, 5, 30])))
    return f"""
        X = rand(rows={rows}, cols={cols}, min=-1, max=1, seed=1); A = X / 2; B = X + 1; s = 0
        W = rand(rows={cols}, cols={cols}, min=-1, max=1, seed=2) / {cols}
        for (i in 1:3) {{\n{body}\n}}
        print(s); print(mean(A)); print(mean(B)); print(mean(W))"""


def test_random_scripts_answer_as_unfused(lineal, side, request):
    count = 2 if "gpu" in request.fixturenames else 25  # a real GPU compiles every group
    for seed in range(count):
        assert_as_unfused(lineal, random_script(seed), *side)


# ---- Reuse ----


def test_a_costly_invariant_is_made_once(lineal, side):
    script = DATA + "for (i in 1:9) w = w - t(X) %*% (rowSums(exp(X %*% C)) * (X %*% w)) / 1e9\n"
    stats = assert_as_unfused(lineal, script + "print(sum(w) + sum(X) + sum(C))", *side)
    assert runs(stats, "exp") == runs(stats, "uark+") == 1


def test_work_that_comes_again_is_stored_at_its_top(lineal):
    script = DATA + "for (i in 1:9) X = X + 0 * i\nfor (i in 1:9) print(sum((C + 1) * 2 / i))"
    assert "+ [*] / [sum]" in groups(lineal, script)
    assert runs(lineal.stats(script)[1], "*") == 2


def test_results_seen_once_do_not_flush_the_cache(lineal):
    script = (
        DATA
        + """
        print(sum(X %*% C))
        for (i in 1:3000) w = t(X) %*% (X %*% w) / 1000
        print(sum(w)); print(max(X %*% C))"""
    )
    flags = "--cache-memory", "1M", "--threads", 1, "-lineage", "reuse_full", "policy_lru"
    _, stats = lineal.stats(script.replace("X %*% C", "solve(t(C) %*% C, t(C))"), *flags)
    assert stats["reuse"]["evictions"] > 0
    assert runs(stats, "solve") == 1


def test_a_site_that_was_given_up_on_is_reused_once_its_work_comes_again(lineal):
    script = (
        DATA
        + """
        s = 0
        for (pass in 1:4) for (i in 1:500) s = s + sum(abs(w - i))
        print(s)"""
    )
    stats = assert_as_unfused(lineal, script)
    assert 500 < runs(stats, "abs") <= 1000
    assert stats["reuse"]["hits"] >= 1000


def test_a_long_loop_of_short_kernels_stops_allocating(lineal, pretend_gpu):
    def allocations(steps):
        flags = "--device", "cuda", "-nvargs", "rows=500", "k=8", f"steps={steps}"
        return lineal.stats(workload("kmeans"), *flags)[1]["gpu"]["allocate"]["count"]

    assert allocations(100) == allocations(300)


# ---- Replay and devices ----


def test_a_loops_body_is_planned_once(lineal, side):
    flags = *side, "-nvargs", "rows=12800", "cols=8", "epochs=1"
    printed, stats = lineal.stats(workload("minibatch"), *flags)
    assert 97 <= stats["plans_replayed"] < 100
    (plain,) = lineal.prints(workload("minibatch"), "--no-fusion", *flags)
    assert math.isclose(float(printed[0].split()[1]), float(plain.split()[1]), rel_tol=1e-9)


def test_a_replayed_plan_takes_new_numbers_and_shapes(lineal, side):
    script = (
        DATA
        + """
        for (i in 1:6) {
          B = X[i:(i + 100 * (i %% 2)), ]
          D = B; if (i > 3) D = X[1:nrow(B), ]
          print(sum(abs(B * i - D) ^ (i %% 3 + 1)))
        }"""
    )
    assert_as_unfused(lineal, script, *side)


def test_in_single_precision_wide_products_run_alone_and_the_rest_is_fused(lineal, pretend_gpu):
    keys = "<eager-fusion>true</eager-fusion>"
    keys += "<sysds.floating.point.precision>single</sysds.floating.point.precision>"
    (lineal.folder / "single.xml").write_text(f"<root>{keys}</root>")
    flags = "--device", "cuda", "-config", "single.xml", "-nvargs", "rows=900", "steps=3"
    assert "* + rowMins <= rowSums [/] [colSums]" in groups(lineal, workload("kmeans"), *flags)


def test_a_device_compiles_only_what_repays_it(lineal, pretend_gpu):
    def fused(trips):
        script = (
            f"X = matrix(1, 4, 4); for (i in 1:{trips}) X = abs(X / 2 - i) * 3 - 1; print(sum(X))"
        )
        return runs(lineal.stats(script, "--device", "cuda")[1], "fused")

    assert fused(100) == 0
    assert fused(6000) == 6000
