"""Whatever is written reads back, in each format."""

import struct
import tempfile
from itertools import chain
from pathlib import Path

import numpy as np
from binary_frames import HEADER, frame_file
from conftest import Lineal
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

seeded = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=20,
    suppress_health_check=list(HealthCheck),
)
SEPARATORS = st.sampled_from([",", ";", "\\t", "|", "::", " "])
NUMBERS = st.one_of(st.just(0.0), st.floats(), st.integers(-9, 9).map(float))
MATRICES = arrays(np.float64, array_shapes(min_dims=2, max_dims=2, max_side=7), elements=NUMBERS)
PIECES = st.sampled_from([*'a1,;:|" \n\r', "é", "😀", "NA", "#Meta·ND", "\ufeff"])
STRINGS = st.lists(PIECES, min_size=1, max_size=5).map("".join).filter(lambda s: s == s.strip())
TABLES = st.integers(1, 3).flatmap(
    lambda cols: st.lists(
        st.lists(st.none() | STRINGS, min_size=cols, max_size=cols), min_size=1, max_size=5
    )
)


@seeded
@given(MATRICES, SEPARATORS, st.booleans(), st.integers(1, 4), st.sampled_from([0, 70000]))
def test_a_matrix_reads_back(matrix, separator, flag, block, padding):
    """Empty columns in front make it sparse."""
    matrix = np.hstack([np.zeros((len(matrix), padding // len(matrix))), matrix])
    flag = str(flag).upper()
    formats = [
        'format="text"',
        'format="mm"',
        'format="npy"',
        f'format="binary", rows_in_block={1000 if padding else block}',
        f'format="libsvm", sep="{separator}", indSep="="',
        f'format="csv", sep="{separator}", header={flag}, sparse={flag}',
    ]
    steps = (
        f'write(X, "f", {options}); X = read("f"); write(X, "{i}.npy");'
        for i, options in enumerate(formats)
    )
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        np.save(folder / "in.npy", matrix)
        result = Lineal(folder).run("-s", 'X = read("in.npy");' + "".join(steps))
        assert (result.returncode, result.stderr) == (0, "")
        for i, options in enumerate(formats):
            np.testing.assert_array_equal(np.load(folder / f"{i}.npy"), matrix, options)


def java_text(cell):
    """Java writes each half of a character beyond 16 bits by itself."""
    halves = struct.iter_unpack(">H", (cell or "").encode("utf-16-be"))
    data = "".join(chr(half) for (half,) in halves).encode(errors="surrogatepass")
    return struct.pack(">H", len(data)) + data


def binary_frame(table):
    start = struct.pack(">bbq", 8, 0, -1)  # strings, of unknown size
    columns = [start + b"".join(map(java_text, column)) for column in zip(*table, strict=True)]
    return frame_file(len(table), columns)


def cells_of(path, table):
    """Of a frame of strings that Lineal wrote in the binary format."""
    data = path.read_bytes()
    at = len(HEADER) + struct.calcsize(">iiqii?")

    def text():
        nonlocal at
        start = at + 2
        at = start + int.from_bytes(data[at:start], "big")
        halves = data[start:at].decode(errors="surrogatepass")
        return halves.encode("utf-16", errors="surrogatepass").decode("utf-16") or None

    columns = []
    for _ in table[0]:
        at += 1  # its type
        text()
        at += 8  # its count of distinct values
        text()
        at += 9  # its layout and size
        columns.append([text() for _ in table])
    assert at == len(data)
    return [list(row) for row in zip(*columns, strict=True)]


@seeded
@given(TABLES, SEPARATORS)
@example([['5" nail', "two\nlines"], ["#Meta·ND", '"a\nb"c']], ",")
@example([["a:", "b"]], "::")
@example([["SEQ\6x"]], ",")
def test_a_frame_reads_back_but_for_the_quotes_that_csv_needs(table, separator):
    script = f"""F = read("in", data_type="frame"); write(F, "binary", format="binary");
        write(F, "f", format="csv", sep="{separator}"); G = read("f");
        write(G, "csv", format="binary")"""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "in").write_bytes(binary_frame(table))
        Lineal(folder).prints(script)
        assert cells_of(folder / "binary", table) == table
        got = cells_of(folder / "csv", table)
    for cell, wanted in zip(chain(*got), chain(*table), strict=True):
        assert cell in (wanted, wanted and '"' + wanted.replace('"', '""') + '"')
