"""Reads what a script wrote, with readers that owe nothing to either system."""

import json
import struct
from collections.abc import Iterator
from pathlib import Path

import numpy as np

DESCRIBED_BY = ("data_type", "value_type", "schema", "rows", "cols", "format", "header", "sep")
LAYOUTS = ("text", "mm", "csv", "binary")  # any other file is compared as text


def metadata_of(path: Path) -> dict:
    beside = Path(f"{path}.mtd")
    return json.loads(beside.read_text()) if beside.exists() else {}


def outputs_in(folder: Path) -> Iterator[Path]:
    """A folder of parts is one output, and a list's folder holds one for each item."""
    for path in sorted(folder.glob("[!.]*")):
        if path.is_dir() and metadata_of(path).get("data_type", "list") == "list":
            yield from outputs_in(path)
        elif path.suffix != ".mtd":
            yield path


def names_in(folder: Path) -> list[str]:
    return [str(path.relative_to(folder)) for path in outputs_in(folder)]


def parts_of(path: Path) -> list[bytes]:
    parts = sorted(path.glob("[!._]*")) if path.is_dir() else [path]
    return [part.read_bytes() for part in parts]


def fill_from_triples(cells: np.ndarray, text: bytes) -> None:
    rows, cols, values = np.fromstring(text, sep=" ").reshape(-1, 3).T
    stored = values != 0
    cells[rows[stored].astype(int) - 1, cols[stored].astype(int) - 1] = values[stored]


def fill_from_csv(cells: np.ndarray, lines: list[str], separator: str) -> None:
    for row, line in zip(cells, lines, strict=True):
        row[:] = [float(field or 0) for field in line.split(separator)]


def records_of(sequence_file: bytes) -> Iterator[bytes]:
    at = 4
    for _class_name in range(2):
        at += 1 + sequence_file[at]
    at += 2 + 4 + 16  # no compression, no metadata, and the sync mark
    while at < len(sequence_file):
        (length,) = struct.unpack_from(">i", sequence_file, at)
        if length < 0:
            at += 4 + 16
        else:
            yield sequence_file[at + 8 : at + 8 + length]
            at += 8 + length


def fill_from_block(cells: np.ndarray, record: bytes, side: int) -> None:
    down, across, rows, cols, layout = struct.unpack_from(">qqiib", record)
    block = cells[(down - 1) * side :, (across - 1) * side :][:rows, :cols]
    body = record[25:]
    if layout == 1 and cols == 1:
        for i, value in struct.iter_unpack(">id", body[4:]):
            block[i, 0] = value
    elif layout == 1:
        for i, j, value in struct.iter_unpack(">iid", body[4:]):
            block[i, j] = value
    elif layout == 2:
        at = 4
        for row in block:
            (count,) = struct.unpack_from(">i", body, at)
            pairs = np.frombuffer(body, ">i4,>f8", count, at + 4)
            row[pairs["f0"]] = pairs["f1"]
            at += 4 + pairs.nbytes
    elif layout != 0:
        block[:] = np.frombuffer(body, ">f8").reshape(rows, cols)


class Written:
    def __init__(self, path: Path) -> None:
        self.metadata, self.parts = metadata_of(path), parts_of(path)
        if self.parts and self.parts[0].startswith(b"%%MatrixMarket"):  # it needs no .mtd file
            _, size, self.parts[0] = self.parts[0].split(b"\n", 2)
            rows, cols, _ = map(int, size.split())
            self.metadata = {"data_type": "matrix", "format": "mm", "rows": rows, "cols": cols}
        self.description = {key: self.metadata[key] for key in DESCRIBED_BY if key in self.metadata}
        self.layout = self.metadata.get("format")
        self.has_cells = self.metadata.get("data_type") == "matrix" and self.layout in LAYOUTS

    def text(self) -> str:
        return b"".join(self.parts).decode(errors="replace")

    def cells(self) -> np.ndarray:
        metadata = self.metadata
        cells = np.zeros((metadata["rows"], metadata["cols"]))
        if self.layout == "binary":
            for part in self.parts:
                for record in records_of(part):
                    fill_from_block(cells, record, metadata["rows_in_block"])
        elif self.layout == "csv":
            fill_from_csv(cells, self.text().splitlines()[metadata["header"] :], metadata["sep"])
        else:
            fill_from_triples(cells, b"".join(self.parts))
        return cells
