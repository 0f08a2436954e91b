"""`lineal search`, against what `train` and `predict` make of the same folds."""

import json
import random
import signal
import subprocess

import pytest
from conftest import BUILD, runs

from trees import csv, refusal, write

GRID = ("max_depth=2,4", "subsample=0.7", "n_estimators=3,9,6")


def columns(rows=300):
    rng = random.Random(1)
    a, b = ([round(rng.gauss(0, 1), 4) for _ in range(rows)] for _ in range(2))
    kind = [rng.choice("pqrs") for _ in range(rows)]
    y = [u * v + u + (k == "q") + rng.gauss(0, 0.5) for u, v, k in zip(a, b, kind, strict=True)]
    weight = [rng.randint(1, 3) for _ in range(rows)]
    return {"y": [round(value, 4) for value in y], "a": a, "b": b, "kind": kind, "w": weight}


def part(table, rows):
    return csv(**{name: [cells[row] for row in rows] for name, cells in table.items()})


def read(lineal, name):
    return (lineal.folder / name).read_text()


def search(lineal, table, *flags):
    """The rank, mean, deviation, rounds and parameters of each line."""
    lines = lineal.ok("search", write(lineal, "data", csv(**table)), "--label", "y", *flags)
    rows = [line.split() for line in lines.splitlines()[1:]]
    return [(int(r[0]), float(r[1]), float(r[2]), int(r[3]), r[4:]) for r in rows]


def everything(lineal, *flags):
    table = search(lineal, columns(), *GRID, "-o", "m.json", "--out-of-fold", "o.csv", *flags)
    return table, read(lineal, "m.json"), read(lineal, "o.csv")


def test_scores_predictions_and_refit_are_those_of_separate_trainings(lineal):
    table, flags = columns(), ("--label", "y", "--weight", "w")
    ranked, refit, out_of_fold = everything(lineal, "--weight", "w", "--folds", 2)
    assert [row[0] for row in ranked] == [1, 2, 3, 4, 5, 6]

    for rank, mean, _, _, parameters in ranked[::2]:
        scores, predictions = [], []
        for held, kept in ((range(150), range(150, 300)), (range(150, 300), range(150))):
            files = (
                write(lineal, "kept", part(table, kept)),
                write(lineal, "held", part(table, held)),
            )
            fold = (files[0], *flags, "--valid", files[1], "subsample=0.7", *parameters)
            scores.append(float(lineal.ok("train", *fold, "-o", "fold.json").split()[-1]))
            predictions += lineal.ok("predict", "fold.json", "held").split()
        assert mean == pytest.approx(sum(scores) / 2, rel=1e-5)
        if rank == 1:
            assert out_of_fold.split() == predictions

    lineal.ok("train", "data", *flags, "subsample=0.7", *ranked[0][4], "-o", "whole.json")
    assert refit == read(lineal, "whole.json")


def test_no_setting_changes_a_result(lineal, device):
    wanted = everything(lineal, "--device", "cpu", "--jobs", 1)
    for flags in (
        ("--device", "cpu", "--jobs", 7),
        ("--device", "cpu", "--memory", "64K", "-lineage", "none"),
        ("--device", "cuda", "--jobs", 1),
        ("--device", "cuda", "--jobs", 7),
        ("--device", "cuda:0,0", "--jobs", 3),
        ("--device", "cuda", "--gpu-memory", "200K"),
        ("--device", "cuda", "--gpu-memory", "4K"),
    ):
        assert everything(lineal, *flags) == wanted, flags


@pytest.mark.parametrize("where", ["cpu", "cuda"])
def test_a_fold_is_binned_once_and_a_family_grown_once(lineal, pretend_gpu, where):
    search(lineal, columns(), *GRID, "--device", where, "--jobs", 1, "--stats-json", "stats.json")
    stats = json.loads(read(lineal, "stats.json"))
    prefix = "gpu_" if where == "cuda" else ""
    counts = [
        runs(stats, name) + runs(stats, prefix + name) * bool(prefix) for name in ("cuts", "boost")
    ]
    assert counts == [5, 10]


def test_the_refit_grows_the_mean_of_the_rounds_at_which_the_folds_stopped(lineal):
    table, stopping = columns(), ("early_stopping_rounds=2", "max_depth=3", "eta=0.4")
    ranked = search(lineal, table, "n_estimators=200,2", *stopping, "--folds", 3, "-o", "m.json")
    rounds = []
    for fold in range(3):
        held = write(lineal, "held", part(table, [i for i in range(300) if i // 100 == fold]))
        kept = write(lineal, "kept", part(table, [i for i in range(300) if i // 100 != fold]))
        said = lineal.ok("train", kept, "--label", "y", "--valid", held, *stopping)
        rounds.append(int(said.split()[0]))
    assert len(set(rounds)) > 1
    assert [row[3] for row in ranked] == [round(sum(rounds) / 3), 2]
    assert f"rounds: {ranked[0][3]}\n" in lineal.ok("info", "m.json")


def test_draws_follow_the_seed_and_keep_to_their_ranges(lineal):
    def drawn(*flags):
        ranked = search(lineal, columns(40), "n_estimators=1", "--folds", 2, *flags)
        return sorted(tuple(float(word.split("=")[1]) for word in row[4]) for row in ranked)

    ranges = ("max_depth=2..4", "eta=0.001..10:log", "--draws", 60)
    depths, rates = zip(*drawn(*ranges), strict=True)
    assert set(depths) == {2, 3, 4}
    assert 0.001 <= min(rates) < 0.01 and 1 < max(rates) <= 10
    assert drawn(*ranges) == drawn(*ranges, "--seed", 0) != drawn(*ranges, "--seed", 1)

    grid = ("max_depth=1,2,3", "gamma=0,1,2")
    assert len(set(drawn(*grid, "--draws", 8))) == 8
    assert drawn(*grid, "--draws", 99) == drawn(*grid)


def test_a_list_in_brackets_is_one_value(lineal):
    ranked = search(lineal, columns(), "n_estimators=5", "monotone_constraints=[1,0],[-1,0]")
    assert [row[4] for row in ranked] == [[f"monotone_constraints=[{s},0]"] for s in (1, -1)]


def test_sorted_classes_are_stratified_and_keep_their_names(lineal):
    table = {"y": sorted("abc" * 20), "x": [i // 20 for i in range(60)]}
    flags = ("--folds", 3, "--scoring", "accuracy", "n_estimators=3")
    assert search(lineal, table, *flags, "-o", "m.json")[0][1] == 1
    assert lineal.ok("predict", "m.json", "data", "--output", "class").split() == table["y"]
    assert search(lineal, table, *flags, "--split", "plain")[0][1] == 0
    assert search(lineal, table, *flags, "--split", "plain", "--shuffle")[0][1] == 1


def test_grouped_folds_hide_a_group_from_training(lineal):
    ids = [i % 12 for i in range(120)]
    table = {"y": [10 * (i % 2) for i in ids], "x": ids, "id": ids}
    assert search(lineal, table, "--drop", "id", "--scoring", "r2")[0][1] > 0.99
    assert search(lineal, table, "--group", "id", "--scoring", "mae")[0][1] > 3


def test_time_folds_never_train_on_later_rows(lineal):
    table = {"y": list(range(40)), "x": list(range(40))}
    search(lineal, table, "--split", "time", "--folds", 3, "--out-of-fold", "o.csv")
    values = read(lineal, "o.csv").split()
    assert values[:10] == ["nan"] * 10
    assert [round(float(value)) for value in values[10:]] == [9] * 10 + [19] * 10 + [29] * 10


def test_sparse_queries_are_ranked(lineal):
    rng = random.Random(2)
    grades = [rng.randrange(3) for _ in range(200)]
    lines = [
        f"{g} qid:{i // 10} 1:{rng.random()}" + f" 5:{g}" * (g > 0) for i, g in enumerate(grades)
    ]
    data = write(lineal, "data", "\n".join(lines))
    header, best, worst = lineal.ok(
        "search", data, "objective=rank:ndcg", "n_estimators=0,5"
    ).splitlines()
    assert "ndcg@32" in header
    assert best.split()[1] == "1" and best.endswith("n_estimators=5")
    assert float(worst.split()[1]) < 0.9


def test_a_candidate_that_diverges_is_ranked_last(lineal):
    data = write(lineal, "data", csv(**columns()))
    result = lineal.run("search", data, "--label", "y", "eta=1e30,0.1", "n_estimators=4")
    assert result.stdout.splitlines()[2].split()[:2] == ["2", "nan"]
    assert "warning: with eta=1e30: " in result.stderr
    assert "diverges" in refusal(lineal, "search", data, "--label", "y", "eta=1e30")


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["max_dept=1,2"], "Did you mean"),
        (["max_depth=1,x"], "max_depth must be a whole number"),
        (["max_depth=1,2", "max_depth=3,4"], "max_depth is given twice"),
        (["eta=1,2", "learning_rate=3,4"], "eta and learning_rate are the same parameter"),
        (["eta=0.1..0.3"], "eta has a range, which needs a number of draws"),
        (["eta=0.3..0.1", "--draws", 2], "must be LOW..HIGH"),
        (["eta=0..1:log", "--draws", 2], "must start above 0"),
        (["subsample=0.5..2", "--draws", 2], "in the range 0.5..2, subsample must be"),
        (["objective=reg:squarederror,reg:quantileerror"], "with objective=reg:quantileerror: "),
        (["objective=reg:squarederror,reg:gamma"], "the label in row"),
        (["--folds", 1], "folds must be a whole number from 2"),
        (["--folds", 21], "20 rows cannot make 21 plain folds"),
        (["--split", "random"], "split must be"),
        (["--split", "stratified"], "need classes, but the label in row 1"),
        (["--split", "grouped"], "need a group for each row"),
        (["--split", "time", "--shuffle"], "cannot be shuffled"),
        (["--group", "kind"], "4 groups cannot make 5 folds"),
        (["--group", "kind", "--split", "plain"], "plain folds would part them"),
        (["--group", "kind", "objective=rank:pairwise"], "Sort the rows by group"),
        (["--scoring", "rsme"], "unknown metric 'rsme'"),
        (["--scoring", "r2", "--folds", 20], "not defined for the rows of fold 1"),
        (["--out-of-fold", "data"], "would replace an input"),
        (["--out-of-fold", "m.json"], "the same file"),
    ],
)
def test_bad_requests_are_named(lineal, flags, words):
    data = write(lineal, "data", csv(**columns(20)))
    assert words in refusal(lineal, "search", data, "--label", "y", "-o", "m.json", *flags)
    assert not (lineal.folder / "m.json").exists()


def test_ctrl_c_stops_every_lane(lineal):
    data = write(lineal, "data", csv(**columns()))
    command = [BUILD / "lineal", "search", data, "--label", "y", "n_estimators=99999999", "-o", "m"]
    with subprocess.Popen(
        command,
        cwd=lineal.folder,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # noqa: PLW1509
    ) as process:
        process.stderr.readline()
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.2)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    assert not (lineal.folder / "m").exists()
