"""Tables past the limits are refused, and wide ones below them are read, under caps."""

import gzip

import pytest
from caps import MIB, capped

from trees import csv, write

Y = ("--label", "y")

PAST = {
    "a line of 4 GiB, gzipped": (
        lambda: gzip.compress(b"x,y\n1,2\n") + gzip.compress(b"1" * MIB) * 4096,
        "f:3: this line is longer than the limit of 64 MiB",
    ),
    "gzip in gzip": (lambda: gzip.compress(gzip.compress(b"x,y\n1,2\n")), "f is gzipped twice"),
    "columns": (lambda: "y" + "," * (4 * MIB), "f:1: this line has 4194305 fields, and the limit"),
    "short rows below a wide header": (
        lambda: "y," + ",".join(f"x{j}" for j in range(50000)) + "\n" + "1,2\n" * 500000,
        'f:2: "1,2" has 2 fields, but the header has 50001',
    ),
    "an open quote": (
        lambda: 'x,y\n1,2\n"3\n' + "1,2\n" * MIB + '4",5\n',
        'f:3: ""3" has 1 field, but the header has 2\nThe separator is ","; --separator names '
        "another. A quote here is not closed",
    ),
}


@pytest.mark.parametrize("case", PAST)
def test_a_table_past_a_limit_is_refused(lineal, case):
    content, message = PAST[case]
    flags = *Y, "--separator", ",", "--memory", "64G"
    result = capped(lineal, "train", write(lineal, "f", content()), *flags)
    assert result.returncode == 1
    assert message in result.stderr


def test_a_huge_libsvm_index_is_refused_in_training_alone(lineal):
    write(lineal, "f", "0 1:1\n1 1:2 2000000000:1\n")
    message = 'f:2: the index in "2000000000:1" is not a whole number from 0 to 67108863'
    assert message in capped(lineal, "train", "f", "--memory", "64G").stderr
    lineal.ok("train", write(lineal, "data", "0 1:1\n1 1:2\n"), "-o", "model.json")
    assert len(capped(lineal, "predict", "model.json", "f").stdout.split()) == 2


@pytest.mark.parametrize(("memory", "most"), [("1G", 2**30 // 140 - 1), ("2M", 2**22 - 1)])
def test_libsvm_indices_must_fit_in_the_budget(lineal, memory, most):
    write(lineal, "f", "0 1:1\n1 67000000:1\n")
    result = capped(lineal, "train", "f", "--memory", memory)
    assert result.returncode == 1
    assert f'f:2: the index in "67000000:1" is not a whole number from 0 to {most}' in result.stderr
    assert "Renumber the indices that occur, or raise --memory." in result.stderr


def test_width_costs_no_square(lineal):
    names = [f"x{j}" for j in range(90000)]
    cells = ["ash", "2024-01-31", "7"] * 30000
    write(lineal, "f", f"y,{','.join(names)}\n" + f"1,{','.join(cells)}\n" * 2)
    result = capped(lineal, "train", "f", *Y, "n_estimators=1", "-o", "model.json")
    assert "has 2 rows and 90000 features" in result.stderr
    write(lineal, "f", f"{','.join(names[::-1]).upper()}\n{','.join(cells[::-1])}\n")
    result = capped(lineal, "predict", "model.json", "f", "--keep", ",".join(names[:15000]))
    assert result.stdout.split(",")[:-1] == cells[:15000]


def test_many_categories_and_quotes_cost_no_square(lineal):
    rows = 200000
    write(lineal, "f", csv(y=[i % 2 for i in range(rows)], x=[f'"k{i}' for i in range(rows)]))
    result = capped(lineal, "train", "f", *Y, "n_estimators=1", "max_depth=1")
    assert f"with {rows} categories" in result.stderr
    assert "column 'x' has over 65535 categories" in result.stderr
