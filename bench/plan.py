"""What a run of the benchmarks was asked to do."""

from dataclasses import dataclass
from pathlib import Path

from bench.workloads import Size

ROOT = Path(__file__).resolve().parents[1]


@dataclass(frozen=True)
class Plan:
    build: Path
    workloads: list[str]
    device: str  # Lineal's, in the GPU sections
    scale: float
    repeats: int
    tables: list[str]  # this and the rest are for the tree sections
    rounds: int | None
    peers: bool

    def scaled(self, size: Size) -> Size:
        if "rows" not in size:
            return size
        return {**size, "rows": max(1, round(size["rows"] * self.scale))}

    def sizes(self, table: dict[str, Size]) -> list[tuple[str, Size]]:
        return [(name, self.scaled(table[name])) for name in self.workloads]
