"""A full disk, a closed pipe or a signal never damages an earlier output, of any command.

tests/unit/test_outputs.c stops a write at each of its steps.
"""

import fcntl
import os
import resource
import signal
import stat
import subprocess
from pathlib import Path

import pytest
from conftest import BUILD

X = "X = rand(rows=40, cols=3, seed=$seed); "
TRAIN = ["train", "data.csv", "n_estimators=2"]


def snapshot(folder):
    """Hidden files and empty folders too."""
    return {p.relative_to(folder): p.is_file() and p.read_bytes() for p in folder.rglob("*")}


def start(lineal, *arguments, file_bytes=None, **options):
    def limit():
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a background job ignores it
        if file_bytes is not None:
            resource.setrlimit(resource.RLIMIT_FSIZE, (file_bytes, file_bytes))

    options = {"stdout": subprocess.PIPE, "preexec_fn": limit, **options}
    command = [BUILD / "lineal", *arguments]
    return subprocess.Popen(command, cwd=lineal.folder, stderr=subprocess.PIPE, **options)


def failure(process):
    message = process.communicate(timeout=600)[1].decode()
    assert process.returncode == 1, message
    return message


def script(text, *flags):
    return ["-s", X + text, *flags, "-nvargs"]


SCRIPTS = {
    **{
        name: script(f'write(X, "out", format="{name}")')
        for name in ("text", "csv", "mm", "libsvm", "binary", "npy")
    },
    **{
        f"frame {name}": script(f'F = as.frame(X); write(F, "out", format="{name}")')
        for name in ("text", "csv", "binary")
    },
    "metadata": script('write($seed, "out")'),
    "list": script('write(list($seed, list(X)), "out")'),
    "trace": script('s = sum(X); for (i in 1:9) s = s * sum(X + i); write(s, "out")', "-lineage"),
}


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_full_disk_leaves_a_value_and_its_companions(lineal, name):
    lineal.ok(*SCRIPTS[name], "seed=1")
    before = snapshot(lineal.folder)
    room = 10 if name == "metadata" else 200  # for all but the file that the case is about
    message = failure(start(lineal, *SCRIPTS[name], "seed=2", file_bytes=room))
    file = {"metadata": "out.mtd", "list": "out/1_null/0_null", "trace": "out.lineage"}
    assert f"cannot write {file.get(name, 'out')}: File too large" in message
    assert snapshot(lineal.folder) == before


COMMANDS = {
    "model": [*TRAIN, "-o", "out"],
    "checkpoint": [*TRAIN, "--checkpoint", "checkpoint", "n_estimators=4"],
    "predictions": ["predict", "model.json", "data.csv", "-o", "out"],
    "converted": ["convert", "model.json", "--to", "lightgbm", "-o", "out"],
    "search": [
        "search",
        "data.csv",
        "n_estimators=2",
        "max_depth=1,2",
        "--folds",
        "2",
        "-o",
        "out",
    ],
    "replay": ["replay", "data.csv.lineage", "-o", "out"],
    "statistics": ["-s", "print(1)", "--stats-json", "out"],
    "report": ["-s", "print(1)", "--report", "out"],
}


@pytest.fixture
def workshop(lineal):
    lineal.ok(*script('write(X, "data.csv", format="csv")', "-lineage"), "seed=1")
    lineal.ok(*TRAIN, "-o", "model.json", "--checkpoint", "checkpoint")
    (lineal.folder / "out").write_text("<!doctype html>")  # which a report may replace too
    return lineal


@pytest.mark.parametrize("name", COMMANDS)
def test_a_full_disk_leaves_a_command_s_output(workshop, name):
    before = snapshot(workshop.folder)
    assert "File too large" in failure(start(workshop, *COMMANDS[name], file_bytes=100))
    assert snapshot(workshop.folder) == before


def test_a_full_standard_output_fails_every_command(workshop):
    for command in (
        ["-s", "print(1)"],
        ["-s", 'write(1, "/dev/stdout")'],
        ["predict", "model.json", "data.csv"],
        ["convert", "model.json", "--to", "lightgbm", "-o", "/dev/stdout"],
        ["info"],
        ["--help"],
    ):
        with Path("/dev/full").open("w") as full:
            assert "No space left" in failure(start(workshop, *command, stdout=full)), command


@pytest.mark.parametrize("handling", [signal.SIG_DFL, signal.SIG_IGN], ids=["default", "ignored"])
def test_a_closed_pipe_ends_an_endless_script(lineal, handling):
    def handle():
        signal.signal(signal.SIGPIPE, handling)

    with start(lineal, "-s", "while (TRUE) print(1)", preexec_fn=handle) as process:
        process.stdout.close()
        ending = (process.stderr.read(), process.wait())
    message = b"lineal: error: cannot write to standard output: Broken pipe\n"
    assert ending == ((message, 1) if handling == signal.SIG_IGN else (b"", -signal.SIGPIPE))


def test_no_file_takes_the_place_of_a_closed_standard_output(lineal):
    process = start(lineal, "-s", 'write(7, "out"); print(1)', preexec_fn=lambda: os.close(1))
    assert "standard output: Bad file descriptor" in failure(process)
    assert (lineal.folder / "out").read_text() == "7"


def test_a_pipe_that_does_not_block_gets_everything(lineal):
    reader, writer = os.pipe()
    fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, 4096)
    os.set_blocking(writer, False)
    text = 'X = matrix(1, 50000, 1); write(X, "/dev/stdout", format="csv")'
    with start(lineal, "-s", text, stdout=writer) as process, os.fdopen(reader, "rb") as pipe:
        os.close(writer)
        assert (pipe.read(), process.wait()) == (b"1.0\n" * 50000, 0)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM], ids=["KILL", "TERM"])
def test_a_signal_during_a_write_leaves_the_old_file_and_no_other(lineal, number):
    try:
        os.close(os.open(lineal.folder, os.O_TMPFILE | os.O_WRONLY))
    except OSError:
        pytest.skip("this file system has no nameless files")
    (lineal.folder / "out").write_text("old")
    os.mkfifo(lineal.folder / "out.mtd")  # where the write sticks, once the data are written
    before = snapshot(lineal.folder)
    text = 's = "ab"; for (i in 1:20) s = s + s; X = seq(1, 9); write(X, "out", description=s)'
    with start(lineal, "-s", text) as process, (lineal.folder / "out.mtd").open("rb") as pipe:
        assert pipe.read(1) == b"{"
        process.send_signal(number)
        assert process.wait() == -number
    assert snapshot(lineal.folder) == before


def test_ctrl_c_leaves_whole_outputs(lineal):
    text = """i = 1; while (TRUE) {
        X = matrix(i, i, 2); write(list(X, i), "out"); if (i == 3) print("ready"); i = i + 1 }"""
    with start(lineal, "-s", text) as process:
        assert process.stdout.readline() == b"ready\n"
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    assert sorted(path.name for path in lineal.folder.iterdir()) == ["out", "out.mtd"]
    check = 'L = read("out"); X = as.matrix(L[1]); print(sum(X) == 2 * as.scalar(L[2]) ^ 2)'
    assert lineal.prints(check) == ["TRUE"]


def test_a_link_s_target_keeps_a_true_metadata_file(lineal):
    lineal.prints('X = matrix(1, 3, 3); write(X, "target")')
    (lineal.folder / "link").symlink_to("target")
    lineal.prints('X = matrix(1, 2, 2); write(X, "link")')
    assert lineal.prints('print(nrow(read("target")) + " " + nrow(read("link")))') == ["2 2"]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_a_replaced_file_keeps_its_owner(lineal):
    path = lineal.folder / "out"
    path.write_text("old")
    os.chown(path, 12, 34)
    lineal.prints('write(1, "out")')
    assert (path.read_text(), path.stat().st_uid, path.stat().st_gid) == ("1", 12, 34)


def test_a_new_file_follows_the_umask(lineal):
    with start(lineal, "-s", 'write(list(1), "out")', umask=0o027) as process:
        assert process.wait() == 0
    modes = [stat.S_IMODE((lineal.folder / p).stat().st_mode) for p in ("out", "out/0_null")]
    assert modes == [0o750, 0o640]


@pytest.mark.parametrize("stranger", ["notes.txt", "2024_results.csv", "0_null/notes.txt"])
def test_a_list_replaces_no_folder_that_holds_something_else(lineal, stranger):
    lineal.prints('write(list(list(1)), "out")')
    (lineal.folder / "out" / stranger).write_text("mine")
    before = snapshot(lineal.folder)
    assert f'its "{stranger.split("/")[0]}" would be lost' in lineal.fails('write(list(2), "out")')
    assert snapshot(lineal.folder) == before
