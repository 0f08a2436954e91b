"""What --report, --trace and --ranking record. test_report_page.py has the page in a browser."""

import csv
import json
import re
import signal
import subprocess

import pytest
from conftest import BUILD
from recorded import (
    CROWDED,
    HOSTILE,
    RIDGE,
    record_of,
    sites_of,
    slices_of,
    total,
    tracks_of,
    write_table,
)

BOTH = ("--report", "run.html", "--trace", "run.json")
TRAIN = ("train", "train.csv", "--label", "y")


def recorded(lineal, *arguments):
    lineal.ok(*arguments, *BOTH)
    return record_of(lineal.folder / "run.html")


def assert_times_fit(record):
    """On one thread no second counts twice, in the totals or on the lines."""
    timed = [s for s in record["sites"] if s["row"] != "Reuse" and s["kind"] != "stream"]
    assert all(site["seconds"] >= 0 for site in timed)
    assert sum(site["seconds"] for site in timed) <= record["seconds"]
    assert sum(site.get("line_seconds", 0) for site in timed) <= record["seconds"]


@pytest.fixture
def tables(lineal):
    write_table(lineal.folder / "train.csv")
    write_table(lineal.folder / "valid.csv", offset=300)


# ---- Scripts ----


def test_lines_have_their_runs_and_hits(lineal):
    record = recorded(lineal, "-s", RIDGE, "--stats-json", "stats.json")
    stats = json.loads((lineal.folder / "stats.json").read_text())
    assert record["outcome"] == "finished"
    assert record["scripts"][0]["outline"]["files"][0]["text"] == RIDGE
    assert total(record, "count", kind="operator", name="gram", line=4) == 1
    assert total(record, "count", kind="hit", name="gram", line=4) == 5
    assert total(record, "count", kind="operator", name="solve", line=5, device="cpu") == 6
    assert total(record, "count", kind="hit") == stats["reuse"]["hits"]
    saved = total(record, "seconds", kind="hit")
    assert saved == pytest.approx(stats["reuse"]["modelled_seconds_saved"])
    assert max(record["memory"]["cpu"]["levels"]) == stats["cpu"]["peak_bytes"]
    assert_times_fit(record)


def test_a_fused_kernel_is_shared_among_its_lines(lineal):
    script = "X = rand(rows=5000, cols=40, seed=1)\nA = exp(X)\nB = A * X\nprint(sum(B))"
    record = recorded(lineal, "-s", script)
    (kernel,) = sites_of(record, name="fused")
    members = sites_of(record, kind="fused_member")
    assert {(site["line"], site["name"]) for site in members} >= {(2, "exp"), (3, "*"), (4, "sum")}
    assert kernel["line_seconds"] == 0
    assert all(site["line_seconds"] > 0 for site in members)
    (length,) = [length for site, _, _, length in slices_of(record) if site is kernel]
    shared = sum(site["line_seconds"] for site in members)
    assert kernel["seconds"] - 1e-9 <= shared <= length / 1e9 + 2e-9


def test_sourced_files_and_builtins_have_lines_and_callers(lineal):
    (lineal.folder / "tools.dml").write_text(
        "# tools\ngram = function(Matrix[Double] X) return (Matrix[Double] G) {\n"
        "  G = t(X) %*% X\n}\n"
    )
    script = (
        'source("tools.dml") as tools\nX = rand(rows=50, cols=4, seed=1)\n'
        "print(sum(tools::gram(X + 1)))\nprint(sum(lm(X=X, y=X[, 1], verbose=FALSE)))"
    )
    record = recorded(lineal, "-s", script)
    outline = record["scripts"][0]["outline"]
    files = [file["name"] for file in outline["files"]]
    assert sites_of(record, name="gram", file=files.index("tools.dml"), line=3)
    (solve,) = sites_of(record, name="solve")
    assert files[solve["file"]] == "stdlib/lm.dml"
    assert "solve(" in outline["files"][solve["file"]]["text"].split("\n")[solve["line"] - 1]
    functions = outline["functions"]
    callees = {call["line"]: functions[call["callee"]] for call in functions[0]["calls"]}
    assert {line: callee["name"] for line, callee in callees.items()} == {3: "gram", 4: "lm"}
    assert callees[3]["first_line"] <= 3 <= callees[3]["last_line"] <= 4


def test_transfers_evictions_and_levels_agree_with_the_statistics(lineal, device):
    flags = ("-gpu", "force", "--gpu-memory", "3M", "--stats-json", "stats.json")
    record = recorded(lineal, "-s", CROWDED, *flags)
    stats = json.loads((lineal.folder / "stats.json").read_text())["gpu"]
    assert stats["evict"]["count"] > 0
    for kind in ("upload", "download", "evict"):
        assert total(record, "count", kind=kind, device="gpu") == stats[kind]["count"]
        assert total(record, "bytes", kind=kind, device="gpu") == stats[kind]["bytes"]
    memory = record["memory"]["gpu"]
    assert max(memory["levels"]) == stats["peak_bytes"] <= memory["budget"] == 3 << 20
    assert_times_fit(record)

    tracks = tracks_of(lineal.folder / "run.json")
    assert {"Start-up", "GPU", "Transfers", "Evictions"} <= tracks.keys()
    assert (
        sum(e["args"]["bytes"] for e in tracks["Transfers"] if e["name"] == "upload")
        == (stats["upload"]["bytes"])
    )
    assert {e["args"]["line"] for e in tracks["GPU"] if e["name"] == "rand"} == {1, 2, 3, 4}
    events = json.loads((lineal.folder / "run.json").read_text())["traceEvents"]
    held = [e["args"]["bytes"] for e in events if (e["ph"], e["name"]) == ("C", "GPU memory")]
    assert max(held) == stats["peak_bytes"]


def test_recording_changes_no_result_and_no_placement(lineal, pretend_gpu):
    flags = ("-s", CROWDED + RIDGE, "-gpu", "--gpu-memory", "3M", "-explain")
    plain, watched = lineal.run(*flags), lineal.run(*flags, *BOTH)
    assert plain.returncode == 0
    assert (plain.stdout, plain.stderr) == (watched.stdout, watched.stderr)


def test_a_long_loop_is_coalesced_and_still_counted(lineal):
    script = "x = matrix(1, 2, 2)\nfor (i in 1:100000) x = x + 1\nprint(sum(x))"
    record = recorded(lineal, "-s", script, "-lineage", "none")
    slices = slices_of(record)
    assert record["timeline"]["grain"] > 0
    assert len(slices) <= 32768
    assert total(record, "count", name="+", line=2) == 100000
    drawn = sum(count for site, count, _, _ in slices if site["kind"] == "operator")
    assert drawn == total(record, "count", kind="operator")
    assert (lineal.folder / "run.html").stat().st_size < 2 << 20
    assert_times_fit(record)
    track = tracks_of(lineal.folder / "run.json")["CPU"]
    assert sum(event["args"].get("count", 1) for event in track) == drawn


def test_the_workers_of_a_parfor_have_tracks(lineal):
    script = (
        "R = matrix(0, 8, 1)\nparfor (i in 1:8, par=2) {\n"
        "  R[i, 1] = sum(inv(rand(rows=60, cols=60, seed=i)))\n}\nprint(sum(R))"
    )
    record = recorded(lineal, "-s", script, "--threads", "2")
    assert total(record, "count", kind="operator", name="inv", line=3) == 8
    tracks = tracks_of(lineal.folder / "run.json")
    assert sum(event["name"] == "inv" for track in tracks.values() for event in track) == 8


# ---- Endings ----


@pytest.mark.parametrize(
    "ending", ["print(sum(solve(matrix(0, 2, 2), matrix(1, 2, 1))))", "stop('no')", "x = ("]
)
def test_a_failed_run_is_reported(lineal, ending):
    message = lineal.fails(RIDGE + ending, *BOTH)
    record = record_of(lineal.folder / "run.html")
    assert (record["outcome"], record["message"]) == ("failed", message.removesuffix("\n"))
    assert record["scripts"][0]["outline"]["files"][0]["text"] == RIDGE + ending
    assert json.loads((lineal.folder / "run.json").read_text())["otherData"]["outcome"] == "failed"


def test_an_interrupted_run_is_reported(lineal):
    script = RIDGE + "print('begun')\nwhile (TRUE) x = 1"
    command = ["env", "--default-signal=INT", BUILD / "lineal", "-s", script, *BOTH]
    with subprocess.Popen(command, cwd=lineal.folder, stdout=subprocess.PIPE) as run:
        assert b"begun\n" in run.stdout
        run.send_signal(signal.SIGINT)
    record = record_of(lineal.folder / "run.html")
    assert (run.returncode, record["outcome"]) == (130, "interrupted")
    assert total(record, "count", kind="operator", name="solve") == 6


def test_a_report_that_cannot_be_written_hides_neither_a_fault_nor_the_trace(lineal):
    flags = ("--report", "/dev/full", "--trace", "run.json")
    assert "/dev/full" in lineal.fails("print(1)", *flags)
    assert "Start-up" in tracks_of(lineal.folder / "run.json")
    message = lineal.fails("stop('its own fault')", *flags)
    assert "/dev/full" in message
    assert "its own fault" in message


@pytest.mark.parametrize("flag", ["--report", "--trace", "--stats-json"])
def test_a_report_replaces_only_a_report(lineal, flag):
    path = lineal.folder / "file"
    path.write_text("1,2\n")
    assert "is not a report" in lineal.fails("print(sum(read('file', format='csv')))", flag, "file")
    assert path.read_text() == "1,2\n"
    path.write_text("")
    assert "is not a report" in lineal.fails("write(7, 'file')", flag, "file")
    assert path.read_text().strip() == "7"
    path.unlink()
    for _ in range(2):
        lineal.prints("print(1)", flag, "file")


@pytest.mark.parametrize(
    "words",
    [
        "train -o model.json --report link",
        "train -o train.csv.weight",
        "search -o model.json --ranking ./model.json",
        "search -o model.json --out-of-fold link",
        "search --out-of-fold held.csv --ranking ./held.csv",
        "search --ranking train.csv.weight",
    ],
)
def test_an_output_spares_the_other_files_of_its_command(lineal, tables, words):
    (lineal.folder / "link").symlink_to("model.json")
    (lineal.folder / "train.csv.weight").write_text("1\n")
    before = set(lineal.folder.iterdir())
    command, *flags = words.split()
    result = lineal.run(command, *TRAIN[1:], *flags)
    assert result.returncode == 1
    assert "would replace" in result.stderr
    assert set(lineal.folder.iterdir()) == before


def test_rank_0_reports(mpirun, tables):
    ranks = mpirun(2)
    record = recorded(ranks, *TRAIN, "--valid", "valid.csv", "n_estimators=10")
    assert record["settings"]["ranks"] == 2
    assert total(record, "count", kind="collective") > 0
    assert record["fits"]["latest"][0]["metrics"][0]["sets"][1][-1] > 0


# ---- Text ----


def test_any_bytes_stay_inside_the_record(lineal):
    sound = f"# {HOSTILE} {{{{record}}}} \u2028 é \U0001f600 \x01\x7f ".encode()
    unsound = b"\xff \xc0\xaf \xed\xa0\x80 \xf4\x90\x80\x80 \xe2\x82"
    script = lineal.folder / "<b>\udcfe.dml"
    script.write_bytes(b"print(sum(seq(1, 3)))\n" + sound + unsound)
    record = recorded(lineal, script.name)
    (file,) = record["scripts"][0]["outline"]["files"]
    replaced = re.sub("[^ ]", "\ufffd", unsound.decode("latin-1"))
    assert file["text"] == "print(sum(seq(1, 3)))\n" + sound.decode() + replaced
    assert file["name"] == "<b>\ufffd.dml"
    page = (lineal.folder / "run.html").read_text(encoding="utf-8")
    assert (page.count("</script"), page.count("<!--"), page.count("<img")) == (2, 0, 0)
    assert tracks_of(lineal.folder / "run.json")["CPU"][0]["args"]["file"] == file["name"]


# ---- Trees ----


def test_a_training_has_phases_curves_and_importances(lineal, tables):
    flags = (*TRAIN, "--valid", "valid.csv", "n_estimators=40", "eval_metric=logloss")
    last_line = lineal.ok(*flags, "-o", "plain.json")
    record = recorded(lineal, *flags, "-o", "model.json")
    assert (lineal.folder / "model.json").read_text() == (lineal.folder / "plain.json").read_text()
    phases = {name: total(record, "count", name=name) for name in ("read", "cuts", "bin", "round")}
    assert phases == {"read": 2, "cuts": 1, "bin": 2, "round": 40}
    assert_times_fit(record)

    (fit,) = record["fits"]["latest"]
    assert fit["scored_rounds"][:3] + fit["scored_rounds"][-1:] == [1, 2, 3, 40]
    training, validation = fit["metrics"][0]["sets"]
    assert validation[-1] == pytest.approx(float(last_line.split()[-1]), rel=1e-5)
    alone = lineal.ok(*TRAIN, f"n_estimators={fit['scored_rounds'][12]}")
    assert training[12] == pytest.approx(float(alone.split()[-1]), rel=1e-5)

    rows = [line.split() for line in lineal.ok("info", "model.json").splitlines()[-3:]]
    assert [(f["name"], f"{f['share']:.1%}", str(f["splits"])) for f in fit["importances"]] == [
        (row[4], row[0], row[3]) for row in rows
    ]


def test_curves_leave_a_model_alone_on_a_crowded_device(lineal, device):
    write_table(lineal.folder / "train.csv", rows=30000)
    write_table(lineal.folder / "valid.csv", offset=300)
    flags = (*TRAIN, "--valid", "valid.csv", "n_estimators=12", "subsample=0.7", "max_depth=3")
    lineal.ok(*flags, "--device", "cpu", "-o", "plain.json")
    # The test device's kernels take work space for each thread.
    crowded = ("--device", "cuda", "--gpu-memory", "1M", "--threads", "2")
    record = recorded(lineal, *flags, *crowded, "-o", "model.json")
    assert (lineal.folder / "model.json").read_text() == (lineal.folder / "plain.json").read_text()
    assert total(record, "count", name="round", device="gpu") == 12
    assert None not in record["fits"]["latest"][0]["metrics"][0]["sets"][0]


def test_an_early_stop_ends_the_curve(lineal, tables):
    flags = ("--valid", "valid.csv", "early_stopping_rounds=30", "n_estimators=500", "eta=0.9")
    (fit,) = recorded(lineal, *TRAIN, *flags)["fits"]["latest"]
    assert fit["scored_rounds"][-1] == fit["rounds"] == fit["best_round"] + 30


def test_a_search_is_ranked_alike_in_the_page_the_csv_and_the_output(lineal, tables):
    space = ("max_depth=1,3", "monotone_constraints=[1,0,0],[-1,0,0]", "n_estimators=5")
    outputs = ("-o", "model.json", "--ranking", "ranking.csv", *BOTH)
    printed = lineal.ok("search", *TRAIN[1:], *space, "--folds", "3", *outputs).splitlines()[1:]
    record = record_of(lineal.folder / "run.html")
    (search,) = record["searches"]["latest"]
    with (lineal.folder / "ranking.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 4
    for candidate, row, line in zip(search["candidates"], rows, printed, strict=True):
        assert candidate["parameters"].items() <= row.items()
        assert (
            candidate["mean"]
            == float(row["logloss"])
            == pytest.approx(float(line.split()[1]), 1e-5)
        )
        assert candidate["scores"] == [float(row[f"fold_{fold}"]) for fold in (1, 2, 3)]
        assert str(candidate["rank"]) == row["rank"] == line.split()[0]
    assert record["fits"]["count"] == 1, "only the refit"
    assert total(record, "count", name="round") == (4 * 3 + 1) * 5


def test_the_other_commands_report_too(lineal, tables):
    lineal.ok(*TRAIN, "n_estimators=2", "-o", "model.json")
    record = recorded(lineal, "predict", "model.json", "valid.csv")
    assert total(record, "count", name="predict") == 1
    assert sites_of(record, name="read")
    assert sites_of(record, name="write")
    lineal.prints("write(seq(1, 5) * 2, 'x.csv', format='csv')", "-lineage")
    assert sites_of(recorded(lineal, "replay", "x.csv.lineage", "-o", "y.csv"), name="seq")
    converted = recorded(lineal, "convert", "model.json", "--to", "lightgbm", "-o", "model.txt")
    assert converted["title"].startswith("lineal convert model.json")
