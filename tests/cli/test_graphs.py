"""Launches that a loop repeats go to the device as a graph, and no answer changes."""

import pytest

# Every step is a kernel of its own, since so short a loop does not repay compiling.
START = """
    X = rand(rows=300, cols=20, min=-1, max=1, seed=1); w = matrix(0.1, 20, 1)
    y = rand(rows=300, cols=1, seed=2)
"""
STEP = "w = w - t(X) %*% (tanh(X %*% w) - y) / {}; w = w / (1 + sum(w ^ 2) / 99)"


def graphs_launched(lineal, script, *flags, config=""):
    """Also checks that the script prints the same bits without graphs."""
    results = []
    for graphs in ("true", "false"):
        text = f"<root><cuda-graphs>{graphs}</cuda-graphs>{config}</root>"
        (lineal.folder / "graphs.xml").write_text(text)
        printed, stats = lineal.stats(script, "--device", "cuda", "-config", "graphs.xml", *flags)
        results.append((printed, stats["gpu"]["graph_launch"]["count"]))
    (printed, launched), (plain, none) = results
    assert printed == plain != []
    assert none == 0
    return launched


@pytest.mark.parametrize("reuse", [(), ("-lineage", "none")])
@pytest.mark.parametrize("config", ["", "<eager-fusion>true</eager-fusion>"])
def test_a_steady_loop_is_one_graph_a_trip(lineal, device, reuse, config):
    script = START + f"for (i in 1:400) {{ {STEP.format(900)} }}\nprint(sum(w))"
    assert 200 < graphs_launched(lineal, script, *reuse, config=config) < 400


def test_a_graph_never_has_an_earlier_trips_numbers(lineal, device):
    body = STEP.format("(900 + i %/% 150)")
    script = START + f"for (i in 1:449) {{ {body}; if (i %% 50 == 0) print(sum(w)) }}"
    assert graphs_launched(lineal, script, "-lineage", "none") > 100


def test_launches_that_never_repeat_make_no_graph(lineal, device):
    script = START + f"for (i in 1:200) {{ {STEP.format('(900 + i)')} }}\nprint(sum(w))"
    assert graphs_launched(lineal, script) == 0


def test_other_work_keeps_its_place_among_the_launches(lineal, device):
    script = (
        START
        + """
        A = diag(matrix(3, 20, 1)) + 0.1; M = rand(rows=20, cols=20, seed=3)
        for (i in 1:150) {
          w = solve(A, abs(w - 1) * 2); M = tanh(M %*% (A / 4 - sum(w) / 99))
          w[3, 1] = max(M) - 1
        }
        print(sum(w)); print(sum(M))"""
    )
    assert graphs_launched(lineal, script, "-lineage", "none") > 0


def test_workers_and_evictions_share_the_device(lineal, device):
    script = (
        START
        + f"""
        R = matrix(0, 4, 1)
        parfor (k in 1:4, par=4) {{
          v = w * k
          for (i in 1:100) {{ {STEP.format(900).replace("w", "v")} }}
          R[k, 1] = sum(v)
        }}
        print(toString(R, decimal=15))"""
    )
    graphs_launched(lineal, script, "--threads", 4, "--gpu-memory", "80K")
