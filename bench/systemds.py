"""Runs Apache SystemDS from the jars of its Python package."""

import os
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from bench.measure import RunError, Timing, time_process

DEFAULT_HOME = Path(__file__).resolve().parents[1] / "build" / "peers" / "systemds"
HOME = Path(os.environ.get("LINEAL_SYSTEMDS", DEFAULT_HOME)).resolve()
REUSE_MODES = ("reuse_full", "reuse_multilevel", "reuse_hybrid")


def why_missing() -> str | None:
    if (HOME / "SystemDS.jar").is_file() and shutil.which("java"):
        return None
    return "SystemDS or Java is not installed; `scripts/install.sh peers` installs both"


def java(*options: str) -> list[str]:
    """The command for a JVM with SystemDS's classes, up to the name of the main one."""
    return [
        "java",
        "--add-modules=jdk.incubator.vector",
        *options,
        f"-Dlog4j.configuration={(HOME / 'conf' / 'log4j.properties').as_uri()}",
        *("-cp", f"{HOME}/SystemDS.jar:{HOME}/lib/*"),
    ]


def run(flags: Sequence[str], folder: Path | None = None) -> Timing:
    """One run; `printed` has the script's own lines alone."""
    command = [
        *java("-XX:MaxRAMPercentage=75"),  # its cache is a share of the heap
        "org.apache.sysds.api.DMLScript",
        *("-exec", "singlenode"),
        *flags,
    ]
    with tempfile.TemporaryDirectory() as scratch:
        timing = time_process(command, folder=folder or Path(scratch))
    # A script that fails still leaves the exit status 0.
    if "An Error Occurred" in timing.printed:
        raise RunError(timing.printed.strip())
    timing.printed = timing.printed.partition("SystemDS Statistics:")[0]
    return timing
