"""Runs tests/faults, which fails the allocations of commands in turn, and judges each trial."""

import math
import os
import re
import shlex
import subprocess
from dataclasses import dataclass, field
from itertools import pairwise

from conftest import BUILD

PROGRAM = BUILD / "tests" / "fail_allocations"
NUMBER = re.compile(rb"(-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?)")
CALLER = re.compile(r"bytes from\s+(\w+)")
LACK_OF_MEMORY = re.compile(
    rb"out of memory|Cannot allocate memory|the test device refused|refuses another thread"
)


@dataclass
class Run:
    status: int
    outputs: dict = field(default_factory=dict)  # stdout, and the files
    stderr: bytes = b""

    def warnings(self):
        return {line for line in self.stderr.splitlines() if b"warning:" in line}


@dataclass
class Trial:
    runs: list = field(default_factory=list)
    notes: dict = field(default_factory=dict)


def read_trials(data):
    trial, at = Trial(), 0
    while at < len(data):
        start = data.index(b"\n", at) + 1
        name, size = data[at:start].decode().rsplit(" ", 1)
        at = start + int(size)
        content = data[start:at]
        if name == "status":
            trial.runs.append(Run(int(content)))
        elif name == "stderr":
            trial.runs[-1].stderr = content
        elif name == "stdout" or name.startswith("./"):
            trial.runs[-1].outputs[name] = content
        else:
            trial.notes[name] = content.decode(errors="replace")
        if name == "end":
            yield trial
            trial = Trial()


def identical(got, expected, **_):
    return got == expected


def equal_but_for_rounding(got, expected, **_):
    """Without memory for a fusion or a rewrite, a script takes another way to its numbers."""
    got, expected = NUMBER.split(got), NUMBER.split(expected)
    return got[::2] == expected[::2] and all(
        math.isclose(float(a), float(b), rel_tol=1e-9)
        for a, b in zip(got[1::2], expected[1::2], strict=True)
    )


def faults_of_run(run, expected, agree, earlier=None, is_retry=False):
    """With nothing refused, the command gives `expected`, and the one before it `earlier`."""
    if run.status == 0:
        lacking = expected.outputs.keys() - run.outputs.keys()
        yield from (f"{name} is missing" for name in lacking if not name.startswith("./cache/"))
        yield from (f"lost {warning}" for warning in expected.warnings() - run.warnings())
    elif run.status != 1 or not LACK_OF_MEMORY.search(run.stderr):
        yield f"exit status {run.status} with {run.stderr[-300:]}"

    for name, got in run.outputs.items():
        wanted = expected.outputs.get(name)
        if name.startswith("./cache/") and name.endswith(".lineal"):
            continue
        if run.status != 0 and earlier and got == earlier.outputs.get(name) and name != "stdout":
            continue
        if name == "stdout" and run.status != 0:
            wanted = b"".join(wanted.splitlines(keepends=True)[: len(got.splitlines())])
        if wanted is None:
            yield f"{name} was left behind"
        elif got != wanted and not agree(
            got, wanted, name=name, after_failure=is_retry or run.status != 0
        ):
            same = next(
                (i for i, byte in enumerate(got) if wanted[i : i + 1] != bytes([byte])), len(got)
            )
            shown = slice(max(same - 40, 0), same + 80)
            yield f"{name} has {got[shown]} for {wanted[shown]}"


def with_names(text):
    """Replaces each @OFFSET by its function and line."""
    offsets = re.findall(r"@([0-9a-f]+)", text)
    command = ["addr2line", "--functions", "--pretty-print", "--basenames", "-e", PROGRAM]
    found = subprocess.run(
        command, input="\n".join(offsets), capture_output=True, text=True, check=True
    )
    names = iter(found.stdout.splitlines())
    return re.sub(r"@[0-9a-f]+ ?", lambda _: f"\n      {next(names)}", text)


def is_leak_of_json_c(trial):
    """It loses a key when a table cannot grow, and its parser a value that it cannot attach."""
    stack, leaks = with_names(trial.notes["refused"]), with_names(trial.notes["leaks"])
    if "json_tokener_parse_ex" in stack and re.search("_add_ex|array_list_", stack):
        return all(re.match("_?(json|lh|array_list)_", name) for name in CALLER.findall(leaks))
    return "lh_table_resize" in stack and CALLER.findall(leaks) == ["json_object_object_add_ex"]


def faults_of_trial(trial, reference, agree):
    if "crash" in trial.notes:
        yield f"crashed or hung: {trial.notes['crash'][:3000]} {trial.notes['crashed']}"
        return
    runs = iter(trial.runs)
    for earlier, expected in pairwise([None, *reference.runs]):
        run = next(runs)
        yield from faults_of_run(run, expected, agree, earlier)
        if run.status != 0:
            again = next(runs)
            if again.status != 0:
                yield f"the context failed again: {again.stderr[-300:]}"
            again.stderr += run.stderr  # a context gives some warnings once
            for fault in faults_of_run(again, expected, agree, is_retry=True):
                yield f"then {fault}"
    if "leaks" in trial.notes and not is_leak_of_json_c(trial):
        yield f"leaked {trial.notes['leaks']}"


@dataclass
class Sweep:
    requests: int
    tried: int
    tried_on_device: int
    trials: int
    errors: int  # different ones
    faults: list


def file_in_memory():
    return os.fdopen(os.memfd_create("output"), "r+b")


def sweep(folder, commands, agree, frames):
    """The commands run in an empty folder inside `folder`, which remembers the stacks tried."""
    (folder / "work").mkdir(exist_ok=True)
    words = shlex.split(" --then ".join(commands))
    command = [PROGRAM, "../records", "../stacks", str(frames), *words]
    with file_in_memory() as out, file_in_memory() as err:
        result = subprocess.run(command, cwd=folder / "work", stdout=out, stderr=err, check=False)
        err.seek(0)
        assert result.returncode == 0, err.read().decode(errors="replace")
    reference, *trials, counts = read_trials((folder / "records").read_bytes())
    assert [run.status for run in reference.runs] == [0] * len(commands), reference.runs[-1].stderr
    assert "leaks" not in reference.notes, with_names(reference.notes["leaks"])
    faults = [
        f"{trial.notes['end']}: " + "\n  ".join(found) + f"\n  refused in {trial.notes['refused']}"
        for trial in trials
        if (found := list(faults_of_trial(trial, reference, agree)))
    ]
    errors = sum(any(run.status != 0 for run in trial.runs) for trial in trials)
    return Sweep(*map(int, counts.notes["end"].split()), errors, faults)
