"""Flags, configuration files and reports."""

import re
import signal
import subprocess
from pathlib import Path

import pytest
from conftest import BUILD, ROOT

PRODUCT = "X = rand(rows=50, cols=50, seed=1); print(sum(X %*% X) > 0)"


@pytest.mark.parametrize(
    "words",
    [
        ["s.dml", "-args", "-1.5", "x"],
        ["-f", "s.dml", "-args", "-1.5", "x", "-exec", "singlenode"],
        ["-args", "-1.5", "x", "-debug", "-f", "s.dml"],
        ["-lineage", "reuse_hybrid", "policy_lru", "s.dml", "-args", "-1.5", "x"],
    ],
)
def test_flags_come_in_any_order(lineal, words):
    (lineal.folder / "s.dml").write_text("print($2 + $1)")
    assert lineal.ok(*words) == "x-1.5\n"


def test_a_named_value_may_be_empty_or_hold_an_equals_sign(lineal):
    assert lineal.prints("print($a + '|' + $b)", "-nvargs", "a=", "b=x=y") == ["|x=y"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "give a script"),
        (["-s"], "-s needs a value"),
        (["-s", "x=1", "--stats"], "there is no flag --stats; did you mean -stats?"),
        (["-s", "x=1", "--memory=2G"], "a value follows its flag after a space"),
        (["-s", "x=1", "n=3"], "named arguments follow -nvargs"),
        (["-s", "x=1", "-nvargs", "n"], "-nvargs takes name=value, not 'n'"),
        (["-s", "x=1", "-args", "1", "-nvargs", "n=1"], "give -args or -nvargs"),
        (["-s", "x=1", "--threads", "0"], "threads must be a number from 1 to 1024, not '0'"),
        (["-s", "x=1", "--gpu-memory", "lots"], "gpu-memory must be a size such as 512M"),
        (["-s", "x=1", "--device", "tpu"], "device must be auto, cpu, cuda"),
        (["-s", "x=1", "-lineage", "reuse_all"], "not 'reuse_all'"),
        (["-s", "x=1", "-exec", "cloud"], "not 'cloud'"),
        (["replay", "t.lineage"], "replay needs a trace, and -o FILE"),
        (["replay", "t.lineage", "-o", "x", "-args", "1"], "-args belongs to a script"),
        (["info", "-nvargs", "n=1"], "-nvargs belongs to a script"),
        (["info", "-s", "x=1"], "-s belongs to a script"),
        (["info", "m.json", "--operators"], "a model or --operators, not both"),
        (["info", "m.json", "eta=1"], "unexpected 'eta=1'\n"),
        (["train", "rows.csv", "-f", "m.json"], "-f belongs to a script"),
    ],
)
def test_misuse_is_explained(lineal, words, message):
    result = lineal.run(*words)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr


def test_a_missing_script_is_named(lineal):
    result = lineal.run("absent.dml")
    assert result.returncode == 1
    assert "absent.dml" in result.stderr


@pytest.mark.parametrize(("size", "count"), [("1.5G", 3 << 29), ("64mb", 64 << 20), ("2KiB", 2048)])
def test_sizes_have_units(lineal, size, count):
    assert lineal.stats("x = 1", "--memory", size)[1]["cpu"]["budget_bytes"] == count


def test_keys_without_effect_get_one_warning(lineal):
    config = lineal.config(optlevel=2, scratch="x", defaultblocksize=1000, gpu_eager_cudaFree=True)
    result = lineal.run("-s", "print(1)", *config)
    assert (result.returncode, result.stdout) == (0, "1\n")
    assert result.stderr == (
        "lineal: warning: these settings have no effect: sysds.optlevel, sysds.scratch\n"
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("<root>\n<sysds.optlevel>2</root>", "SystemDS-config.xml:2: not valid XML"),
        (
            "<root>\n\n<sysds.gpu.eviction.policy>x</sysds.gpu.eviction.policy></root>",
            "SystemDS-config.xml:3: sysds.gpu.eviction.policy must be min_evict, lru or lfu",
        ),
    ],
)
def test_the_default_configuration_is_read_and_its_faults_placed(lineal, text, message):
    (lineal.folder / "SystemDS-config.xml").write_text(text)
    result = lineal.run("-s", "print(1)")
    assert result.returncode != 0
    assert message in result.stderr


def test_stats_has_systemds_lines(lineal, device):
    printed, stats = lineal.stats(PRODUCT + "; print(sum(matrix(0, 9, 9)))", "-gpu", "-stats", 2)
    text = "\n".join(printed)
    for pattern in [
        r"^SystemDS Statistics:\nTotal elapsed time:\t\t\d+\.\d{3} sec\.$",
        r"^CUDA/CuLibraries init time:\t\d+\.\d{3}/\d+\.\d{3} sec\.$",
        rf"^Number of executed GPU inst:\t{stats['gpu']['operators']['count']}\.$",
        r"^GPU mem alloc count \(.*\):\t\d+\([1-9]\d*/0/\d+\) / 0 / 1\.$",
        r"^GPU mem tx count \(.*\):\t0\(0/0\) / 2\(0/0\) / 0\(0/0\)\.$",
        r"^GPU mem forced evict count \(pool / unpinned\):\t0 / 0\.$",
        r"^LinCache hits \(Mem/FS/Del\): \t0/0/0\.$",
        r"^Heavy hitter instructions:\n +# +Instruction +Time\(s\) +Count\n.*gpu_.*\n.*gpu_.*\Z",
    ]:
        assert re.search(pattern, text, re.MULTILINE), pattern
    steps = "allocate release zero upload download evict forced_pool forced_unpinned"
    for step in steps.split():
        assert set(stats["gpu"][step]) == {"count", "seconds", "bytes"}


def test_info_names_the_gpu(lineal, pretend_gpu):
    assert "GPU      test device: a budget of 100 of its 4096 MiB" in lineal.ok(
        "info", "--gpu-memory", "100M"
    )


@pytest.mark.parametrize("page", ["operators", "builtins"])
def test_a_reference_page_is_what_its_rows_say(lineal, page):
    written = lineal.ok("info", f"--{page}")
    assert written == (ROOT / "docs" / "reference" / f"{page}.md").read_text()
    assert "|  |" not in written, "a row has no description"


def test_a_late_fault_names_its_line_and_stops_later_effects(lineal, device):
    script = "A = matrix(1, 90, 90)\nx = solve(A, A)\nprint('after')\nwrite(x, 'x')"
    result = lineal.run("-s", script, "-gpu")
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.startswith("<script>:2:5: error: solve: the matrix (90 x 90) is singular")
    assert not (lineal.folder / "x").exists()


def test_a_full_standard_output_is_a_failure():
    with Path("/dev/full").open("w") as full:
        result = subprocess.run(
            [BUILD / "lineal", "-s", "print(1)"], stdout=full, stderr=subprocess.PIPE, check=False
        )
    assert result.returncode == 1
    assert b"cannot write to standard output" in result.stderr


def test_ctrl_c_ends_a_run():
    with subprocess.Popen(
        [
            "env",
            "--default-signal=INT",
            BUILD / "lineal",
            "-s",
            "print('begun'); while (TRUE) x = 1",
        ],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    ) as run:
        assert run.stdout.readline() == b"begun\n"
        run.send_signal(signal.SIGINT)
        assert b"interrupted" in run.stderr.read()
    assert run.returncode == 130
