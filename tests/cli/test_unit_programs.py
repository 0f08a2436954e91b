"""Reports each case of the cmocka programs (tests/unit/test_*.c) as a test of its own.

cmocka cannot list its cases, and some programs make theirs at run time, so each program runs
once, while pytest collects. `-k WORD` narrows that run too.
"""

import os
import re
import subprocess
import tempfile
from dataclasses import dataclass

import pytest
from conftest import BUILD, ROOT

PROGRAMS = sorted(source.stem for source in (ROOT / "tests" / "unit").glob("test_*.c"))
TIMEOUT_SECONDS = 600
ENVIRONMENT = {
    # The programs lie in a folder below the plug-in, where they would not find it.
    "LINEAL_CUDA_PLUGIN": str(BUILD / "liblineal_cuda.so"),
    **os.environ,
    "CMOCKA_MESSAGE_OUTPUT": "STDOUT",
}
STARTED = re.compile(r"^\[ RUN      \] (.+)\n", re.MULTILINE)


@dataclass
class Case:
    name: str
    verdict: str  # OK, SKIPPED or FAILED
    output: str


def parse_cases(output):
    pieces = STARTED.split(output)
    for name, text in zip(pieces[1::2], pieces[2::2], strict=True):
        ending = re.search(rf"\[ +(OK|SKIPPED) +\] {re.escape(name)}$", text, re.MULTILINE)
        if ending:
            yield Case(name, ending[1], text[: ending.start()].strip())
        else:
            yield Case(name, "FAILED", text)


def run_program(program, pattern):
    try:
        with tempfile.TemporaryDirectory() as folder:
            result = subprocess.run(
                [BUILD / "tests" / program, *([pattern] if pattern else [])],
                cwd=folder,
                env=ENVIRONMENT,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                timeout=TIMEOUT_SECONDS,
                check=False,
            )
    except (OSError, subprocess.TimeoutExpired) as error:
        last_words = (getattr(error, "output", None) or b"")[-2000:].decode(errors="replace")
        return [Case(f"whole program {pattern}".strip(), "FAILED", f"{error}\n{last_words}")]

    output = result.stdout.decode(errors="replace")
    cases = list(parse_cases(output))
    # A leak, a data race or a failed group set-up shows only in the exit status.
    unexplained = result.returncode != 0 and all(case.verdict != "FAILED" for case in cases)
    if unexplained or not (cases or pattern):
        summary = f"exit status {result.returncode} after {len(cases)} cases"
        cases.append(Case(f"whole program {pattern}".strip(), "FAILED", f"{summary}\n{output}"))
    return cases


def select(keyword):
    """The programs that `-k keyword` can match, each with its cmocka filter."""
    if set(named := keyword.split(" or ")) <= set(PROGRAMS):
        return dict.fromkeys(named, "")
    if re.fullmatch(r"\w+", keyword):
        return {program: "" if keyword in program else f"*{keyword}*" for program in PROGRAMS}
    return dict.fromkeys(PROGRAMS, "")


def pytest_generate_tests(metafunc):
    cases = [
        pytest.param(case, id=f"{program}:{case.name}")
        for program, pattern in select(metafunc.config.option.keyword).items()
        for case in run_program(program, pattern)
    ]
    metafunc.parametrize("case", cases)


def test_case(case):
    if case.verdict == "SKIPPED":
        lacks_gpu = re.search("gpu|cuda", case.name + case.output, re.IGNORECASE)
        if not (lacks_gpu and os.environ.get("LINEAL_REQUIRE_GPU") == "1"):
            pytest.skip(case.output or f"{case.name} gave no reason")
    if case.verdict != "OK":
        pytest.fail(f"{case.verdict}: {case.output}", pytrace=False)
