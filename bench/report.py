"""A comparison, as a line of a table and as JSON."""

from dataclasses import asdict, dataclass, field

from bench.measure import Timing
from bench.workloads import Size

LINE = "  {:<44} {:>10} {:>9}  {:<36} {:>10} {:>8}"
HEADER = LINE.format("", "Lineal", "peak", "against", "time", "ratio")


@dataclass
class Row:
    name: str
    size: Size
    peer_name: str = ""
    lineal: Timing | None = None
    peer: Timing | None = None
    failures: list[str] = field(default_factory=list)

    @property
    def ratio(self) -> float | None:
        """Above 1, Lineal is the faster."""
        return self.peer.seconds / self.lineal.seconds if self.lineal and self.peer else None

    def as_json(self) -> dict[str, object]:
        return {
            **asdict(self),
            "lineal_seconds": self.lineal and self.lineal.seconds,
            "peer_seconds": self.peer and self.peer.seconds,
            "ratio": self.ratio,
        }

    def as_text(self) -> str:
        peak = self.lineal and self.lineal.peak_bytes
        line = LINE.format(
            " ".join([self.name, *(f"{key}={value}" for key, value in self.size.items())]),
            duration(self.lineal),
            f"{peak / 2**20:.1f} MiB" if peak else "-",
            self.peer_name or "-",
            duration(self.peer),
            f"{self.ratio:.2f}x" if self.ratio else "-",
        )
        return "\n".join([line, *(f"    FAILED: {failure}" for failure in self.failures)])


@dataclass
class Figure:
    """A number that is not a time."""

    name: str
    lineal: float | None
    peer_name: str = ""
    peer: float | None = None
    failures: list[str] = field(default_factory=list)

    def as_json(self) -> dict[str, object]:
        return asdict(self)

    def as_text(self) -> str:
        ours, theirs = ("-" if n is None else f"{n:.5g}" for n in (self.lineal, self.peer))
        change = (
            f"{100 * (self.lineal / self.peer - 1):+.2f} %" if self.lineal and self.peer else "-"
        )
        return LINE.format(
            self.name, ours, "-", self.peer_name if self.peer else "-", theirs, change
        )


def duration(timing: Timing | None) -> str:
    if timing is None:
        return "-"
    return f"{timing.seconds:.2f} s" if timing.seconds >= 1 else f"{timing.seconds * 1e3:.2f} ms"
