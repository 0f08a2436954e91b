"""`lineal search` on files that outgrow the budget."""

import subprocess
import sys

import pytest
from conftest import BUILD
from test_large_matrices import PEAK

from trees import write

ROWS = 20_000
GRID = ("max_depth=2,3", "subsample=0.7", "n_estimators=2", "max_bin=32", "--folds", "2")
SMALL = ("--memory", "2M")


def sheet():
    """Text is met out of its sorted order, so its codes change after it is spooled."""
    lines = (
        f"{(i * i % 89 > 40) + (i % 7 > 4)},{'zyx'[i % 7 % 3]},{i * i % 89 / 10},"
        f"{i * 31 % 1009 / 7 if i % 11 else ''},k{4 - i % 5},{1 + i % 3},{i // 9},{i % 50}\n"
        for i in range(ROWS)
    )
    return "y,class,a,b,kind,w,query,apart\n" + "".join(lines)


def libsvm():
    """Some rows have no entries."""
    lines = (
        f"{i % 7}" + "".join(f" {j}:{i * j % 13 / 3}" for j in range(i % 5, i % 7 * 2, 2)) + "\n"
        for i in range(ROWS)
    )
    return "".join(lines)


def findings(lineal, *flags):
    table = lineal.ok("search", "data", *GRID, "-o", "m.json", "--out-of-fold", "o.csv", *flags)
    return table, *((lineal.folder / name).read_text() for name in ("m.json", "o.csv"))


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        (sheet, ("--label", "y", "--weight", "w", "early_stopping_rounds=1")),
        (sheet, ("--label", "class", "--shuffle")),
        (sheet, ("--label", "y", "--group", "query", "objective=rank:ndcg")),
        (sheet, ("--label", "y", "--group", "apart")),
        (libsvm, ("--shuffle",)),
    ],
)
def test_spooled_rows_change_no_finding(lineal, text, flags):
    write(lineal, "data", text())
    assert findings(lineal, *flags, *SMALL) == findings(lineal, *flags)


@pytest.mark.parametrize("budget", ["2M", "12M"])  # in batches, and whole
def test_a_gpu_takes_its_folds_from_the_spool(lineal, device, budget):
    write(lineal, "data", sheet())
    found = findings(lineal, "--label", "y", "--device", "cuda", "--memory", budget)
    assert found == findings(lineal, "--label", "y", "--device", "cpu")


@pytest.mark.parametrize("flags", [(), ("--group", "query", "objective=rank:ndcg")])
def test_each_rank_refits_its_run_of_the_spool(lineal, mpirun, flags):
    write(lineal, "data", sheet())
    found = findings(mpirun(2), "--label", "y", *flags, *SMALL)
    assert found == findings(lineal, "--label", "y", *flags)


def test_a_search_stays_near_its_budget(lineal):
    if b"__asan_init" in (BUILD / "lineal").read_bytes():
        pytest.skip("the sanitizer keeps freed memory")
    lines = "".join(",".join(str(i * j % 10) for j in range(1, 101)) + "\n" for i in range(1000))
    (lineal.folder / "data").write_text(lines * 100)  # 80 MB of cells
    arguments = ["search", "data", "--label", "0", "--device", "cpu", "--threads", "2"]
    arguments += ["--memory", "12M", "--folds", "2", "n_estimators=1", "max_depth=2", "-o", "m"]
    command = [sys.executable, "-S", "-c", PEAK, BUILD / "lineal", *arguments]
    output = subprocess.run(command, cwd=lineal.folder, capture_output=True, check=True).stdout
    assert int(output.split()[-1]) < 45 * 1024
