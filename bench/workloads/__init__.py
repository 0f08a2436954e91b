"""The benchmark scripts and their sizes."""

from pathlib import Path

# The arguments of a script, which its twin takes too.
Size = dict[str, int]

# The scripts' own defaults: work for a large GPU.
FULL: dict[str, Size] = {
    "ridge_search": {"rows": 2_000_000},
    "forward_select": {"rows": 1_000_000},
    "logistic": {"rows": 4_000_000},
    "kmeans": {"rows": 5_000_000},
    "minibatch": {"rows": 262_144},
}

# Seconds of work for a few CPU cores.
REDUCED: dict[str, Size] = {
    "ridge_search": {"rows": 50_000, "cols": 200},
    "forward_select": {"rows": 50_000},
    "logistic": {"rows": 100_000},
    "kmeans": {"rows": 100_000},
    "minibatch": {"rows": 32_768},
}

# Those of tables.py, and `tall` grown best-first.
TABLES = ["tall", "best-first", "wide", "multi", "holes", "small"]


def script(name: str) -> Path:
    return Path(__file__).with_name(f"{name}.dml")


def script_flags(path: Path, size: Size) -> list[str]:
    """The flags that make Lineal or SystemDS run a script at that size."""
    pairs = [f"{key}={value}" for key, value in size.items()]
    return ["-f", str(path), *(["-nvargs", *pairs] if pairs else [])]
