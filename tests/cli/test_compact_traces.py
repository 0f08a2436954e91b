"""-lineage dedup folds the trips of a loop, and replay unfolds them."""

import pytest

START = "A = rand(rows=8, cols=8, min=-0.1, max=0.1, seed=1); x = matrix(1, 8, 1);"


def traced(lineal, loop, *flags):
    lineal.prints(START + loop + "; write(x, 'x', format='csv')", "-lineage", *flags)
    return (lineal.folder / "x.lineage").read_text()


@pytest.mark.parametrize(
    ("loop", "share"),
    [
        ("for (s in 1:3000) x = A %*% x + 0.5", 0.01),
        ("for (s in 1:3000) x = A %*% x + 1 / s", 0.25),
        ("for (s in 1:3000) x = A %*% x + rand(rows=8, cols=1, seed=7 * s)", 0.01),
        ("for (s in 1:3000) if (s %% 3 == 0) x = A %*% x else x = tanh(x) + 1", 0.01),
        ("B = rand(rows=99, cols=8, seed=2); for (e in 1:9) for (b in 1:99) x += t(B[b, ])", 0.1),
    ],
)
def test_a_folded_trace_is_small_and_replays_to_the_same_cells(lineal, loop, share):
    whole = traced(lineal, loop)
    lineal.ok("replay", "x.lineage", "-o", "from_whole")
    assert len(traced(lineal, loop, "dedup")) < share * len(whole)
    lineal.ok("replay", "x.lineage", "-o", "from_folded")
    assert (lineal.folder / "from_folded").read_text() == (lineal.folder / "from_whole").read_text()


@pytest.mark.parametrize("fold", ["0 9", "3", "999 9", "3 -1", "3 9 1.0", "2 9"])
def test_a_damaged_fold_is_refused(lineal, fold):
    lines = traced(lineal, "for (s in 1:99) x = A %*% x + 0.5", "dedup").splitlines()
    at = next(i for i, line in enumerate(lines) if "(D)" in line)
    lines[at] = f"({at}) (D) {fold}"
    (lineal.folder / "x.lineage").write_text("\n".join(lines) + "\n")
    result = lineal.run("replay", "x.lineage", "-o", "again")
    assert (result.returncode, "the trace is damaged" in result.stderr) == (1, True)
