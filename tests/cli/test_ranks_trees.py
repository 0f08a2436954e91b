"""Training, predicting and searching on several ranks give what one process gives."""

import gzip
import json
import random
import subprocess
import time

import pytest
from conftest import BUILD, Lineal

from trees import model, write

Y = ("--label", "y")
SAMPLED = ("n_estimators=6", "max_depth=4", "subsample=0.7", "colsample_bynode=0.8", "max_bin=32")
HEADER = "y,a,b,c,kind,query,w\n"


def lines(count, seed=0, label=lambda score: int(score > 1.2), query_rows=23):
    """Later rows bring new categories, and `a` rises, so no share is like another."""
    draw = random.Random(seed)
    for i in range(count):
        a, b, kind = i / count + draw.random(), draw.gauss(0, 1), draw.randrange(3 + 9 * i // count)
        c = draw.choice(["", 0, 0, draw.randrange(5)])
        y = label(a + b * (kind % 3 == 0) + draw.random() / 3)
        yield f"{y},{a:.6f},{b:.6f},{c},k{kind},q{i // query_rows},{draw.choice([0, 0.5, 1, 3])}\n"


def table(count, **options):
    return HEADER + "".join(lines(count, **options))


def grade(score):
    return min(max(int(score * 1.5), 0), 3)


def trained(runner, *flags, data="data"):
    """The model, the last scores, and the notes with those of every round."""
    result = runner.run("train", data, *SAMPLED, "-o", "model.json", *flags)
    assert result.returncode == 0, result.stderr
    return model(runner), result.stdout, result.stderr


def the_error(result):
    assert result.returncode != 0
    errors = [line for line in result.stderr.splitlines() if line.startswith("lineal: error")]
    assert len(errors) == 1, result.stderr
    return errors[0]


@pytest.mark.parametrize("ranks", [1, 2, 3, 5])
def test_any_number_of_ranks_ranks_sampled_rows_with_categories_alike(lineal, mpirun, ranks):
    write(lineal, "data", table(3000, label=grade))
    write(lineal, "valid", table(400, seed=1, label=grade))
    flags = (*Y, "--group", "query", "--weight", "w", "--valid", "valid", "objective=rank:ndcg")
    flags += ("eval_metric=[ndcg@5,auc,map]",)
    assert trained(mpirun(ranks), *flags) == trained(lineal, *flags)


@pytest.mark.parametrize(
    ("label", "flags"),
    [
        (lambda s: int(s > 1.2), ("eval_metric=[auc,aucpr,logloss]", "early_stopping_rounds=2")),
        (lambda s: f"class{grade(s)}", ("num_leaves=9", "min_child_samples=20")),
        (lambda s: round(s, 3), ("objective=reg:quantileerror", "quantile_alpha=[0.2,0.7]")),
        (lambda s: round(s, 3), ("objective=reg:absoluteerror", "--weight", "w")),
    ],
    ids=["curves", "classes", "quantiles", "absolute"],
)
def test_objectives_and_metrics_are_of_all_rows(lineal, mpirun, label, flags):
    write(lineal, "data", table(2000, label=label))
    write(lineal, "valid", table(300, seed=1, label=label))
    flags = (*Y, "--drop", "query", "--valid", "valid", *flags)
    assert trained(mpirun(3), *flags) == trained(lineal, *flags)


def test_packed_parts_go_whole_and_leave_ranks_without_rows(lineal, mpirun):
    rows = list(lines(900, label=grade, query_rows=500))
    (lineal.folder / "parts").mkdir()
    for part in range(3):
        text = HEADER + "".join(rows[300 * part : 300 * part + 300])
        write(lineal, f"parts/{part}.csv.gz", gzip.compress(text.encode()))
    write(lineal, "valid", table(3, label=grade))
    flags = (*Y, "--group", "query", "--valid", "valid", "objective=rank:pairwise")
    flags += ("eval_metric=[ndcg,rmse]",)
    assert trained(mpirun(5), *flags, data="parts/*") == trained(lineal, *flags, data="parts/*")


def test_rank_0_may_have_no_rows(lineal, mpirun):
    write(lineal, "data", gzip.compress(table(500).encode()))
    flags = (*Y, "--drop", "query", "--weight", "w", "eval_metric=[auc,error]")
    assert trained(mpirun(3), *flags) == trained(lineal, *flags)


def test_each_rank_pages_if_it_must(lineal, mpirun):
    write(lineal, "data", table(40_000, label=grade, query_rows=700))
    flags = (*Y, "--group", "query", "--weight", "w", "objective=rank:ndcg", "n_estimators=2")
    paged = trained(mpirun(2), *flags, "--memory", "1M", "--stats-json", "stats.json")
    assert json.loads((lineal.folder / "stats.json").read_text())["cpu"]["spill"]["bytes"] > 0
    assert paged[:2] == trained(lineal, *flags)[:2]


def test_sparse_rows_and_side_files_are_divided(lineal, mpirun):
    draw = random.Random(3)
    rows = []
    for i in range(600):
        columns = sorted(draw.sample(range(20 + i // 10), 4))
        cells = " ".join(f"{j}:{draw.randrange(1, 40)}" for j in columns)
        rows.append(f"{sum(j < 8 for j in columns)} {cells}\n")
    write(lineal, "data", "".join(rows))
    write(lineal, "data.query", "7\n343\n" + "50\n" * 5)
    write(lineal, "data.weight", "".join(f"{1 + i % 3}\n" for i in range(600)))
    assert trained(mpirun(4), "objective=rank:ndcg") == trained(lineal, "objective=rank:ndcg")


def test_a_share_never_starts_within_quotes_and_types_are_of_the_whole_column(lineal, mpirun):
    note = '"' + "1,2,line\n" * 40 + '{}"'
    rows = [
        f"{i % 2},{i if i < 30 else 'w' + str(i % 4)},{note.format(i % 3)}\n" for i in range(90)
    ]
    write(lineal, "data", "y,late,note\n" + "".join(rows))
    assert trained(mpirun(4), *Y)[:2] == trained(lineal, *Y)[:2]


def test_stray_quotes_do_not_hide_a_field_of_several_lines_from_a_share(lineal, mpirun):
    note = '"' + "1,2,line,3\n" * 40 + '"'
    rows = [f"{i % 2},5'{i % 2}\",{note},6'{i % 3}\"\n" for i in range(31)]
    write(lineal, "data", "y,before,note,after\n" + "".join(rows))
    shared = trained(mpirun(3), *Y, "--drop", "note")[:2]
    write(lineal, "data", "y,before,note,after\n" + "".join(rows).replace(note, "n"))
    assert shared == trained(lineal, *Y, "--drop", "note")[:2]


@pytest.mark.parametrize("budget", [(), ("--gpu-memory", "600K")], ids=["resident", "streamed"])
def test_ranks_on_the_cpu_and_on_a_gpu_mix(lineal, mpirun, device, budget):
    write(lineal, "data", table(30_000, label=grade))
    flags = (*Y, "--drop", "query", "objective=reg:squarederror", "min_child_samples=5")
    command = ("train", "data", *SAMPLED, "-o", "model.json", *flags)
    on_gpu = ("--device", "cuda", *budget, "--stats-json", "stats.json")
    on_cpu = (":", "-n", 1, BUILD / "lineal", *command, "--device", "cpu")
    mixed = trained(mpirun(2), *flags, *on_gpu, *on_cpu)
    stats = json.loads((lineal.folder / "stats.json").read_text())
    assert stats["gpu"]["operators"]["count"] > 0
    assert mixed[:2] == trained(lineal, *flags, "--device", "cpu")[:2]


def test_a_rank_whose_gpu_has_no_room_goes_on_with_the_cpu(lineal, mpirun, pretend_gpu):
    write(lineal, "data", table(5000))
    flags = (*Y, "--drop", "query")
    command = ("train", "data", *SAMPLED, "-o", "model.json", *flags)
    crowded = Lineal(lineal.folder, (*mpirun(1).launcher, "env", "TEST_DEVICE_LEFT=100000"))
    others = (":", "-n", 2, BUILD / "lineal", *command, "--device", "cuda")
    mixed = trained(crowded, *flags, "--device", "cuda", *others)
    assert "the GPU has no room for this training" in mixed[2]
    assert mixed[:2] == trained(lineal, *flags, "--device", "cpu")[:2]


def test_a_killed_job_resumes_on_any_number_of_ranks(lineal, mpirun):
    write(lineal, "data", table(2000, label=grade))
    flags = (*Y, "--group", "query", "--weight", "w", "objective=rank:ndcg")
    flags += ("--checkpoint", "saved")
    endless = [BUILD / "lineal", "train", "data", *SAMPLED, *flags, "n_estimators=1000000"]
    killable = ["sh", "-c", 'echo $$ > pid$OMPI_COMM_WORLD_RANK; exec "$@"', "sh", *endless]
    saved = lineal.folder / "saved"
    with subprocess.Popen([*mpirun(3).launcher, *killable], cwd=lineal.folder) as job:
        while not (saved.exists() and saved.stat().st_size > 0) and job.poll() is None:
            time.sleep(0.005)
        subprocess.run(["sh", "-c", "kill -9 $(cat pid1)"], cwd=lineal.folder, check=True)
        assert job.wait() != 0

    rounds = int.from_bytes(saved.read_bytes()[44:52], "little")
    on_two = trained(mpirun(2), *flags, f"n_estimators={rounds + 3}")
    assert f"the checkpoint has {rounds} round" in on_two[2]
    alone = trained(lineal, *flags, f"n_estimators={rounds + 5}")
    assert f"the checkpoint has {rounds + 3} rounds" in alone[2]
    assert alone[0] == trained(lineal, *flags[:-2], f"n_estimators={rounds + 5}")[0]


def test_a_fault_on_one_rank_is_one_message_with_its_rank_and_line(lineal, mpirun):
    rows = list(lines(3000))
    rows[2800] = rows[2800].replace(",", ",oops", 1)
    write(lineal, "data", HEADER + "".join(rows))
    error = the_error(mpirun(3).run("train", "data", *Y, "-o", "model.json"))
    assert error.startswith('lineal: error: rank 2: data:2802: "oops')
    assert not (lineal.folder / "model.json").exists()


def test_a_fault_ends_ranks_that_are_busy(lineal, mpirun):
    write(lineal, "data", table(2000))
    search = ("search", "data", *Y, "--drop", "query", "n_estimators=10000000", "--folds", "3")
    broken = (":", "-n", 2, "sh", "-c", 'cd other && exec "$@"', "sh", BUILD / "lineal", *search)
    (lineal.folder / "other").mkdir()
    # The same rows, but the second and third folds have no weight to score.
    weightless = (
        line[: line.rindex(",")] + f",{int(i < 600)}\n" for i, line in enumerate(lines(2000))
    )
    write(lineal, "other/data", HEADER + "".join(weightless))
    weights = ("--weight", "w", "--split", "plain")
    error = the_error(mpirun(1).run(*search, *weights, *broken, *weights))
    assert "all weights are zero" in error
    assert error.startswith(("lineal: error: rank 1: ", "lineal: error: rank 2: "))


def test_ranks_that_disagree_or_cannot_share_say_so(lineal, mpirun):
    write(lineal, "data", table(400))
    command = ("train", "data", *Y, "--group", "query")
    other = (":", "-n", 1, BUILD / "lineal", *command, "max_depth=2")
    assert "given different parameters" in the_error(mpirun(1).run(*command, *other))
    assert "several ranks cannot read" in the_error(mpirun(2).run("train", "/dev/stdin"))
    write(lineal, "data", table(400) + next(lines(1)))
    assert "the rows of a group lie apart" in the_error(mpirun(2).run(*command))


def test_predictions_come_in_the_order_of_the_rows(lineal, mpirun):
    write(lineal, "data", table(1000, label=lambda score: f"class{grade(score)}"))
    trained(lineal, *Y, "--drop", "query")
    command = ("predict", "model.json", "data", "--keep", "query")
    mpirun(3).ok(*command, "-o", "out.csv")
    assert (lineal.folder / "out.csv").read_text() == lineal.ok(*command)


def searched(runner):
    flags = (*Y, "--group", "query", "objective=rank:ndcg", "--folds", 3, "-o", "model.json")
    grid = ("max_depth=2,3", "n_estimators=2,5", "subsample=0.8")
    files = ("--out-of-fold", "held.csv", "--stats-json", "stats.json")
    ranking = runner.ok("search", "data", *flags, *grid, *files)
    stats = json.loads((runner.folder / "stats.json").read_text())
    boosts = next(row for row in stats["heavy_hitters"] if row["opcode"] == "boost")
    found = ranking, model(runner), (runner.folder / "held.csv").read_bytes()
    return found, (boosts["count"], boosts["hits"])


def test_a_search_is_spread_and_keeps_prefixes_with_their_longest(lineal, mpirun):
    write(lineal, "data", table(1200, label=grade))
    alone, spread = searched(lineal), searched(mpirun(3))
    assert spread[0] == alone[0]
    # Two depths in each fold are grown and then cut short, and there is the refit.
    assert (alone[1], spread[1]) == ((7, 6), (3, 2))


BRIDGED_NAMESPACES = """
ip link set lo up
ip link add hub type bridge
ip address add 10.77.0.1/24 dev hub
ip link set hub up
mount -t tmpfs none /run
for rank in 0 1 2; do
    ip netns add rank$rank
    ip link add port$rank type veth peer name wire netns rank$rank
    ip link set port$rank master hub up
    ip -n rank$rank address add 10.77.0.1$rank/24 dev wire
    ip -n rank$rank link set wire up
    ip -n rank$rank link set lo up
done
"$@"
ip netns exec rank1 cat /sys/class/net/wire/statistics/tx_bytes > sent
"""


def test_ranks_in_separate_network_namespaces_train_over_tcp(lineal, mpirun, monkeypatch):
    """All of it happens inside one more namespace, which reaches nothing and leaves nothing."""
    private = ("unshare", "--net", "--mount", "sh", "-ec", BRIDGED_NAMESPACES, "sh")
    probe = ["sh", "-c", '"$@"', "sh", *private, "true"]
    trial = subprocess.run(probe, cwd=lineal.folder, capture_output=True, text=True, check=False)
    if trial.returncode != 0:
        pytest.skip(f"no network namespaces: {trial.stderr.strip()}")
    monkeypatch.setenv("OMPI_MCA_btl", "self,tcp")
    monkeypatch.setenv("OMPI_MCA_btl_tcp_if_include", "10.77.0.0/24")
    monkeypatch.setenv("PMIX_MCA_ptl_tcp_if_include", "hub")
    monkeypatch.setenv("PMIX_MCA_ptl_base_if_include", "hub")
    monkeypatch.setenv("PMIX_MCA_ptl_tcp_remote_connections", "1")
    enter = ("sh", "-c", 'exec ip netns exec rank$OMPI_COMM_WORLD_RANK "$@"', "sh")
    apart = Lineal(lineal.folder, (*private, *mpirun(3).launcher, *enter))

    write(lineal, "data", table(2000))
    flags = (*Y, "--drop", "query", "--stats-json", "stats.json")
    over_tcp = trained(apart, *flags)
    exchanged = json.loads((lineal.folder / "stats.json").read_text())["cpu"]["collective"]["bytes"]
    assert int((lineal.folder / "sent").read_text()) > exchanged / 2 > 0
    assert over_tcp[:2] == trained(lineal, *flags)[:2]
