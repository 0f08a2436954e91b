"""Training past a budget, on several devices, and through faults."""

import json
import os
import resource
import stat
import struct
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from conftest import BUILD, runs

from trees import model, refusal, write

Y = ("--label", "y")
SAMPLED = ("max_depth=3", "subsample=0.7", "colsample_bynode=0.8")
SMALL = ("--memory", "2M")
FEW_THREADS = ("--threads", 2)  # the work space of many would fill so small a budget


def rows(count, first=0):
    """Few of their numbers are exact as float32."""
    lines = (
        f"{(i * i % 89 > 40) + (i % 7 > 4)},"
        f"{i * i % 89 / 10},{i % 7 / 3},{i * 31 % 1009 / 7},k{i % 5}\n"
        for i in range(first, first + count)
    )
    return "y,a,b,c,kind\n" + "".join(lines)


def trained(lineal, *flags):
    """The model, the scores and the notes."""
    result = lineal.run("train", "data", *Y, *SAMPLED, "-o", "model.json", *flags)
    assert result.returncode == 0, result.stderr
    return model(lineal), result.stdout, result.stderr


@contextmanager
def started(lineal, *flags, **options):
    command = [BUILD / "lineal", "train", "data", *Y, *SAMPLED, "-o", "model.json", *flags]
    with subprocess.Popen(
        command, cwd=lineal.folder, stderr=subprocess.PIPE, text=True, **options
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_for(process, condition):
    while not (found := condition()):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.002)
    return found


def saved_trees(path):
    return struct.unpack_from("<Q", path.read_bytes(), 44)[0] if path.exists() else 0


# ---- Budgets and shards


@pytest.mark.parametrize(
    ("flags", "streams"),
    [
        (("--device", "cpu", *SMALL), "cpu"),
        (("--device", "cuda", "--gpu-memory", "2M"), "gpu"),
        (("--device", "cuda:0,0"), None),
        (("--device", "cuda:0,0,0", "--gpu-memory", "1M", *SMALL), "gpu"),
    ],
)
def test_budgets_and_shards_change_no_model_and_no_score(lineal, device, flags, streams):
    write(lineal, "data", rows(50_000))
    common = "n_estimators=2", "max_bin=64", "--valid", write(lineal, "valid", rows(9000, 50_000))
    expected = trained(lineal, *common, "--device", "cpu")[:2]
    flags += (*FEW_THREADS, "--stats-json", "stats.json")
    assert trained(lineal, *common, *flags)[:2] == expected
    stats = json.loads((lineal.folder / "stats.json").read_text())
    assert runs(stats, "boost", "cpu" if streams == "cpu" else "gpu") == 1
    assert stats[streams]["stream"]["bytes"] > 0 if streams else stats["gpu"]["peak_bytes"] > 0


def queries(count):
    """Of many sizes, from one row to several pages."""
    lines = (
        f"{i * i % 89 // 25},{i * i % 89 // 9 + i % 5},{i % 7},{1 + i % 3 / 2},"
        f"{i if i < 99 else -1 if 8192 <= i < 26_000 else -2 - int(i**0.7)}\n"
        for i in range(count)
    )
    return "y,a,b,w,query\n" + "".join(lines)


@pytest.mark.parametrize(
    "flags",
    [
        ("--device", "cpu", *SMALL),
        ("--device", "cuda", "--gpu-memory", "2M", *SMALL),
        ("--device", "cuda:0,0,0", *SMALL),
    ],
)
def test_queries_ranked_in_runs_change_no_model_and_no_score(lineal, device, flags):
    write(lineal, "data", queries(40_000))
    common = "objective=rank:ndcg", "--group", "query", "--weight", "w", "n_estimators=2"
    common += ("eval_metric=[ndcg@5,map,auc]",)
    expected = trained(lineal, *common, "--device", "cpu")[:2]
    assert trained(lineal, *common, *flags)[:2] == expected


def test_ranks_take_their_queries_in_runs_too(lineal, mpirun):
    write(lineal, "data", queries(60_000))
    common = "objective=rank:ndcg", "--group", "query", "--weight", "w", "n_estimators=2"
    assert trained(mpirun(2), *common, *SMALL)[:2] == trained(lineal, *common)[:2]


def test_a_ranking_stays_within_its_budget(lineal):
    write(
        lineal,
        "data",
        "y,a,query\n" + "".join(f"{i % 3},{i % 7},{i // 9}\n" for i in range(400_000)),
    )
    flags = "objective=rank:pairwise", "--group", "query", "n_estimators=1", "--device", "cpu"
    trained(lineal, *flags, *FEW_THREADS, "--memory", "8M", "--stats-json", "stats.json")
    stats = json.loads((lineal.folder / "stats.json").read_text())
    assert stats["cpu"]["peak_bytes"] <= 8 * 2**20


def test_each_shard_needs_its_device(lineal, pretend_gpu):
    write(lineal, "data", rows(100))
    expected = trained(lineal, "n_estimators=2", "--device", "cpu")
    assert trained(lineal, "n_estimators=2", "--device", "cuda:0,1") == expected
    assert "no GPU number 7" in refusal(lineal, "train", "data", *Y, "--device", "cuda:0,7")


# ---- Faults


def nameless_files(process):
    files = []
    for link in Path(f"/proc/{process.pid}/fd").iterdir():
        with suppress(FileNotFoundError):
            if int(link.name) > 2 and link.stat().st_nlink == 0:
                files.append(link.stat())
    return files


def test_a_killed_run_leaves_no_spill_and_resumes_to_the_same_model(lineal):
    write(lineal, "data", rows(50_000))
    spill, saved = lineal.folder / "spill", lineal.folder / "saved"
    spill.mkdir()
    flags = "n_estimators=100000", "--checkpoint", "saved", *SMALL
    with started(lineal, *flags, env={**os.environ, "TMPDIR": str(spill)}) as process:
        wait_for(process, lambda: saved_trees(saved))
        files = nameless_files(process)
    assert files
    assert all(stat.S_IMODE(file.st_mode) == 0o600 for file in files)
    assert not list(spill.iterdir())
    assert not (lineal.folder / "model.json").exists()

    # The rows come whole and as float64 this time.
    done = saved_trees(saved)
    *resumed, notes = trained(lineal, f"n_estimators={done + 2}", "--checkpoint", "saved")
    assert f"the checkpoint has {done} round" in notes
    assert saved_trees(saved) == done + 2
    assert tuple(resumed) == trained(lineal, f"n_estimators={done + 2}")[:2]


def test_a_full_disk_is_an_error_that_leaves_the_old_model(lineal):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    write(lineal, "data", rows(50_000))
    write(lineal, "model.json", "old")
    with started(lineal, *SMALL, preexec_fn=limit_files) as process:
        message = process.communicate()[1]
    assert process.returncode == 1
    assert "Set TMPDIR to a folder with room" in message
    assert model(lineal) == b"old"


# ---- Checkpoints


@pytest.mark.parametrize(
    "flags",
    [
        ("objective=multi:softprob",),
        ("--valid", "valid", "early_stopping_rounds=2", "learning_rate=2.1"),
        ("--continue", "start.json"),
    ],
)
def test_a_checkpoint_serves_longer_and_shorter_runs(lineal, flags):
    write(lineal, "data", rows(500))
    write(lineal, "valid", rows(300, 500))
    lineal.ok("train", "data", *Y, "n_estimators=2", "-o", "start.json")
    for rounds in 2, 7, 4:
        common = *flags, f"n_estimators={rounds}"
        *got, notes = trained(lineal, *common, "--checkpoint", "saved")
        assert tuple(got) == trained(lineal, *common)[:2]
        assert ("the checkpoint has" in notes) == (rounds != 2)


@pytest.mark.parametrize(
    ("alter", "data", "flags", "message"),
    [
        (bytes, rows(500), ("lambda=3",), "a training with other parameters"),
        (bytes, rows(500).replace("\n0,0.4,", "\n0,0.1,", 1), (), "a training on other data"),
        (bytes, rows(500).replace("\n0,0.4,", "\n1,0.4,", 1), (), "a training on other data"),
        (lambda saved: saved[:-9], rows(500), (), "it is damaged"),
        (lambda saved: saved[:99] + b"\xaa" + saved[100:], rows(500), (), "it is damaged"),
        (lambda saved: saved[:8] + b"\2" + saved[9:], rows(500), (), "a later version"),
        (lambda saved: b"notes", rows(500), (), "it is not a checkpoint"),
    ],
    ids=["parameters", "a cell", "a label", "cut short", "a byte", "format 2", "another file"],
)
def test_a_checkpoint_that_does_not_fit_is_refused_and_kept(lineal, alter, data, flags, message):
    write(lineal, "data", rows(500))
    trained(lineal, "n_estimators=3", "--checkpoint", "saved")
    content = alter((lineal.folder / "saved").read_bytes())
    write(lineal, "data", data)
    write(lineal, "saved", content)
    said = refusal(lineal, "train", "data", *Y, *SAMPLED, *flags, "--checkpoint", "saved")
    assert "cannot resume from saved" in said
    assert message in said
    assert (lineal.folder / "saved").read_bytes() == content


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("parts/a", "would be read as an input"),
        ("parts/saved", "would be read as an input"),
        ("./model.json", "would be replaced by the model"),
        ("/dev/stdout", "must be a plain file"),
        ("parts", "it is a folder"),
    ],
)
def test_a_checkpoint_needs_a_file_of_its_own(lineal, path, message):
    (lineal.folder / "parts").mkdir()
    write(lineal, "parts/a", rows(9))
    assert message in refusal(
        lineal, "train", "parts", *Y, "-o", "model.json", "--checkpoint", path
    )
    assert sorted(file.name for file in lineal.folder.rglob("*")) == ["a", "parts"]
    assert (lineal.folder / "parts" / "a").read_text() == rows(9)
