"""What the machine has."""

import os
import platform
import shutil
import subprocess
import sys
from importlib import metadata, util
from pathlib import Path


def cpu() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return f"{names[0] if names else platform.machine()}, {len(os.sched_getaffinity(0))} cores"


def gpu() -> str | None:
    if not shutil.which("nvidia-smi"):
        return None
    command = ["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    names = result.stdout.splitlines() if result.returncode == 0 else []
    return names[0] if names else None


def why_no_pytorch() -> str | None:
    if util.find_spec("torch"):
        return None
    return (
        f"{sys.executable} has no PyTorch. It takes gigabytes, so install it yourself:\n"
        "    python3 -m venv build/torch && build/torch/bin/pip install torch numpy\n"
        "    make bench PYTHON=build/torch/bin/python"
    )


def describe() -> dict[str, str | None]:
    pytorch = None if why_no_pytorch() else metadata.version("torch")
    return {"CPU": cpu(), "GPU": gpu(), "PyTorch": pytorch}
