"""SystemDS's binary format: the files that SystemDS 3.4.0 wrote, and ones put together here."""

import gzip
import json
import shutil
import struct

import numpy as np
import pytest
from stored_files import FOLDER, MATRICES, SCALARS

CLASSES = [b"org.apache.sysds.runtime.matrix.data.Matrix" + end for end in (b"Indexes", b"Block")]
SYNC = bytes(range(16))
CELLS = np.arange(1.0, 36).reshape(7, 5)


def header(classes=CLASSES, flags=b"\0\0", properties=b"\0\0\0\0"):
    names = b"".join(bytes([len(name)]) + name for name in classes)
    return b"SEQ\6" + names + flags + properties + SYNC


def record(row, col, rows, cols, layout, body=b""):
    content = struct.pack(">qqiib", row, col, rows, cols, layout) + body
    return struct.pack(">ii", len(content), 16) + content


def dense(row, col, cells):
    return record(row, col, *cells.shape, 3, cells.astype(">f8").tobytes())


def blocks(cells, size):
    return [
        dense(i // size + 1, j // size + 1, cells[i : i + size, j : j + size])
        for i in range(0, cells.shape[0], size)
        for j in range(0, cells.shape[1], size)
    ]


def read(lineal, arguments='"X"', *flags):
    lineal.prints(f'write(read({arguments}), "R.npy")', *flags)
    return np.load(lineal.folder / "R.npy")


def made(lineal, expression):
    lineal.prints(f'write({expression}, "R.npy")')
    return np.load(lineal.folder / "R.npy")


# ---- What SystemDS wrote


@pytest.mark.parametrize("name", MATRICES)
def test_a_stored_matrix(lineal, name):
    want = made(lineal, MATRICES[name][0])
    np.testing.assert_array_equal(read(lineal, f'"{FOLDER / name}"'), want, strict=True)


@pytest.mark.parametrize(
    ("name", "layout"),
    [("zeros", 0), ("ultra_sparse", 1), ("ultra_sparse_column", 1), ("sparse", 2), ("dense", 3)],
)
def test_each_layout_is_written_as_systemds_writes_it(lineal, name, layout):
    lineal.prints(f'write({MATRICES[name][0]}, "X", format="binary")')
    theirs, start = (FOLDER / name).read_bytes(), len(header())
    assert theirs[start + 32] == layout
    assert (lineal.folder / "X").read_bytes()[start:] == theirs[start:]
    metadata = [path.read_text() for path in (lineal.folder / "X.mtd", FOLDER / f"{name}.mtd")]
    assert json.loads(metadata[0]) == json.loads(metadata[1])


def test_a_stored_deduplicated_block(lineal):
    assert (FOLDER / "deduplicated").read_bytes()[len(header()) + 32] == 4
    want = np.array([[1, 2, 3], [4, 5, 6]])[[0, 1, 1, 0, 0]]
    np.testing.assert_array_equal(read(lineal, f'"{FOLDER}/deduplicated"'), want)


@pytest.mark.parametrize("name", SCALARS)
def test_a_stored_scalar(lineal, name):
    assert lineal.prints(f'print(read("{FOLDER / name}"))') == [SCALARS[name].strip('"')]


@pytest.mark.parametrize("path", [FOLDER / "frame", "again"])
def test_a_stored_frame_and_its_copy(lineal, path):
    lineal.prints(f'write(read("{FOLDER}/frame"), "again", format="binary")')
    assert lineal.prints(f'print(toString(read("{path}"), decimal=12))')[1:5] == [
        "# name count share flag big exact",
        "# STRING INT32 FP32 BOOLEAN INT64 FP64",
        "é😀 7 1.5 TRUE 5000000000 0.123456789012",
        "null null null FALSE null null",
    ]


def test_a_stored_frame_of_two_blocks_of_bits(lineal):
    flags = made(lineal, f'as.matrix(read("{FOLDER}/flags"))')
    np.testing.assert_array_equal(flags[:, 0], np.arange(1, 1031) % 3 == 0)


# ---- Other shapes of file


def test_parts_in_any_order_with_properties_and_sync_marks(lineal):
    parts, (first, *others) = lineal.folder / "X", blocks(CELLS, 3)[::-1]
    parts.mkdir()
    properties = b"\0\0\0\1" + b"\1k" + b"\x8f\xc8" + b"v" * 200
    (parts / "part-00000").write_bytes(gzip.compress(header(properties=properties) + first))
    (parts / "part-00001").write_bytes(header() + (b"\xff" * 4 + SYNC).join(others))
    (parts / "part-00002").write_bytes(header())
    (parts / "_SUCCESS").touch()
    np.testing.assert_array_equal(read(lineal), CELLS)


def test_empty_blocks_may_be_left_out_if_nnz_says_so(lineal):
    (lineal.folder / "X").write_bytes(header() + dense(3, 2, CELLS[6:, 3:]))
    want = np.zeros((7, 5))
    want[6:, 3:] = CELLS[6:, 3:]
    np.testing.assert_array_equal(read(lineal, '"X", rows=7, cols=5, rows_in_block=3, nnz=2'), want)


@pytest.mark.parametrize("sparsity", [1, 0.2, 0.001])
@pytest.mark.parametrize("options", ["", ", rows_in_block=37"])
def test_a_matrix_past_the_budget_goes_out_and_back(lineal, sparsity, options):
    matrix = f"rand(rows=2100, cols=150, sparsity={sparsity}, seed=1)"
    script = f'write({matrix}, "X", format="binary"{options})'
    lineal.prints(script)
    whole = (lineal.folder / "X").read_bytes()
    lineal.prints(script, "--memory", "1M")
    assert (lineal.folder / "X").read_bytes() == whole
    np.testing.assert_array_equal(read(lineal, '"X"', "--memory", "1M"), made(lineal, matrix))


def test_sparse_and_dense_storage_give_the_same_files_and_cells(lineal):
    script = """X = rand(rows=900, cols=500, sparsity=0.002, seed=1)
        X[1:40, 1:80] = rand(rows=40, cols=80, sparsity=0.9, seed=2)
        X[41:80, 1:40] = rand(rows=40, cols=40, sparsity=0.1, seed=3)
        write(X, "X", format="binary", rows_in_block=40); write(X, "want.npy")"""
    files = []
    for flags in ([], ["--no-sparse"]):
        lineal.prints(script, *flags)
        files.append((lineal.folder / "X").read_bytes())
        want = np.load(lineal.folder / "want.npy")
        np.testing.assert_array_equal(read(lineal, '"X"', *flags), want)
    assert files[0] == files[1]


def test_a_sparse_matrix_is_never_made_dense(lineal):
    script = """X = rand(rows=50000, cols=200000, sparsity=1e-6, seed=1)
        write(X, "X", format="binary"); Y = read("X"); print(sum(Y != 0) + " " + sum(X != Y))"""
    count, different = lineal.prints(script, "--memory", "32M")[0].split()
    assert (float(count), different) == (pytest.approx(10000, rel=0.1), "0.0")


def test_a_wide_matrix_past_the_budget_gets_smaller_blocks(lineal):
    matrix = "rand(rows=300, cols=4096, seed=1)"
    lineal.prints(f'write({matrix}, "X", format="binary")', "--memory", "4M")
    assert json.loads((lineal.folder / "X.mtd").read_text())["rows_in_block"] == 256
    np.testing.assert_array_equal(read(lineal), made(lineal, matrix))


def test_equal_cells_are_one_matrix_whatever_the_format(lineal):
    script = f'print(lineage(read("{FOLDER}/dense")) == lineage(read("{FOLDER}/csv")))'
    assert lineal.prints(script) == ["TRUE"]


def test_replacing_a_file_removes_hadoops_checksums_alone(lineal):
    shutil.copytree(FOLDER / "parts", lineal.folder / "X")
    for name in ("X/.0-m-00000.crc", ".X.mtd.crc", ".X.crc"):
        (lineal.folder / name).write_bytes(b"crc\0\0\0\2\0")
    (lineal.folder / ".Y.crc").write_text("a note")
    lineal.prints('write(seq(1, 2), "X", format="binary"); write(1, "Y")')
    assert [path.name for path in lineal.folder.rglob("*.crc")] == [".Y.crc"]


# ---- Faults

START = len(header())
ONE = dense(1, 1, CELLS)
PAIR = struct.pack(">id", 5, 1.0)


def sparse(count, *rows):
    return record(1, 1, len(rows), 5, 2, struct.pack(">i", count) + b"".join(rows))


@pytest.mark.parametrize(
    ("records", "options", "message"),
    [
        (ONE[:-1], "", f"{START}: the file ends within this record, at byte"),
        (ONE + b"\0", "", f"{START + len(ONE)}: the file ends within this record"),
        (ONE + ONE, "", "the block at row 1, column 1 is also in X"),
        (b"\xff" * 20, "", f"{START}: a sync mark differs"),
        (b"\0" * 40, "", f"{START}: no record starts here"),
        (b"", "", f"{START}: X ends after 0 of its 1 blocks"),
        (
            b"".join(blocks(CELLS, 3)[:4]),
            ", rows=7, cols=5, nnz=35",
            "ends after 4 of its 6 blocks",
        ),
        (ONE, ", rows=6", "a block of 7 x 5 at row 1, column 1 does not fit a matrix of 6 x 5"),
        (dense(0, 1, CELLS), "", "a block has an impossible place"),
        (dense(2**20, 2**20, CELLS), "", "ends after 1 of its 1099511627776 blocks"),
        (record(1, 1, 2**31 - 1, 2**31 - 1, 3), "", "counts do not fit the length of its record"),
        (record(1, 1, -1, 5, 0), "", "a block has a negative size"),
        (record(1, 1, 1, 1, 5), "", "a block has an unknown layout"),
        (record(1, 1, 5, 1, 1, b"\0\0\0\1" + PAIR), "", f"{START}: a cell lies outside its block"),
        (sparse(1, b"\0\0\0\1" + PAIR), "", "a cell lies outside its block"),
        (record(1, 1, 9, 1, 1, b"\0\0\0\2" + 2 * PAIR), "", "or is out of order"),
        (record(1, 1, 999, 999, 1, b"\0\0\0\1" + 16 * b"\xff"), "", "a cell lies outside"),
        (sparse(1, b"\0\0\0\2" + PAIR), "", "do not have as many cells as it announces"),
        (sparse(1, b"\0\0\0\0" + PAIR), "", "do not have as many cells as it announces"),
        (record(1, 1, 1, 1, 4, struct.pack(">iiid", 1, 1, 1, 2)), "", "lacks one of its rows"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damage_is_named_with_its_byte(lineal, records, options, message):
    (lineal.folder / "X").write_bytes(header() + records)
    error = lineal.fails(f'print(sum(read("X"{options})))')
    assert "X: damaged at byte " in error
    assert message in error


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (header(flags=b"\1\1"), "", "X is a compressed SequenceFile, which is not supported"),
        (header([b"a.Key", b"a.TensorBlock"]), "", 'X is a SequenceFile of "TensorBlock" records'),
        (header()[:-1], "", "the file ends within its header"),
        (header() + ONE, ', format="csv"', 'a binary file, but the format is given as "csv"'),
        (header() + ONE, ', data_type="frame"', "X holds a matrix, not a frame"),
        (header() + record(1, 1, 2**31 - 1, 2**20, 0), ", rows=9", "does not fit a matrix"),
        (b"1,2\n", ', format="binary"', "X: damaged at byte 0: it does not start as"),
        (b"\x89HDF\r\n\x1a\n", "", "X is an HDF5 file, which is not supported"),
        *[
            (b"1", f', format="{name}"', f'the format "{name}" is not supported')
            for name in ("hdf5", "compressed", "federated", "proto", "jsonl", "cog", "parquet")
        ],
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_supported_is_named(lineal, content, options, message):
    (lineal.folder / "X").write_bytes(content)
    assert message in lineal.fails(f'print(nrow(read("X"{options})))')


@pytest.mark.parametrize("name", ["blocks_of_3", "sparse", "deduplicated", "frame", "flags"])
def test_a_cut_is_always_noticed_and_no_changed_byte_crashes(lineal, name):
    whole = (FOLDER / name).read_bytes()
    shutil.copy(FOLDER / f"{name}.mtd", lineal.folder / "X.mtd")
    script = 'print(toString(read("X")))'
    for place in np.random.default_rng(1).integers(4, len(whole), 8):
        (lineal.folder / "X").write_bytes(whole[:place])
        assert "X: damaged at byte" in lineal.fails(script)
        (lineal.folder / "X").write_bytes(whole[:place] + b"\xf7" + whole[place + 1 :])
        result = lineal.run("-s", script)
        assert result.returncode == 0 or "error: X" in result.stderr, result.stderr
