"""NumPy's format, with NumPy as the judge."""

import gzip

import numpy as np
import pytest

CELLS = np.arange(-17, 18).reshape(7, 5) * 3.25


def read_back(lineal, arguments='"X.npy"'):
    lineal.prints(f'write(read({arguments}), "R.npy")')
    return np.load(lineal.folder / "R.npy")


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(
    "dtype",
    ["?", "i1", "u1", "<i2", ">u2", ">i4", "u4", "i8", ">u8", "f2", ">f4", "f8", ">f8", "g"],
)
def test_every_real_type_in_either_order(lineal, dtype, order):
    array = (CELLS if np.dtype(dtype).kind == "f" else CELLS.astype(int)).astype(dtype, order=order)
    np.save(lineal.folder / "X.npy", array)
    np.testing.assert_array_equal(read_back(lineal), array.astype(float), strict=True)


def test_every_half_precision_number(lineal):
    array = np.arange(2**16, dtype="u2").view("f2").reshape(-1, 128).T
    np.save(lineal.folder / "X.npy", array)
    np.testing.assert_array_equal(read_back(lineal), array)


@pytest.mark.parametrize(("shape", "read"), [((), (1, 1)), ((4,), (4, 1)), ((0, 3), (0, 3))])
def test_numbers_vectors_and_empty_arrays(lineal, shape, read):
    np.save(lineal.folder / "X.npy", np.full(shape, 2.5))
    np.testing.assert_array_equal(read_back(lineal), np.full(read, 2.5), strict=True)


@pytest.mark.parametrize("version", [(2, 0), (3, 0)])
def test_later_versions_are_known_by_content_when_gzipped(lineal, version):
    with gzip.open(lineal.folder / "data", "wb") as file:
        np.lib.format.write_array(file, CELLS, version)
    np.testing.assert_array_equal(read_back(lineal, '"data"'), CELLS)


def test_a_slice_is_written_as_numpy_would_and_needs_no_companion(lineal):
    np.save(lineal.folder / "X.npy", CELLS)
    np.save(lineal.folder / "wanted.npy", CELLS[1:6, 1:4].copy())
    lineal.prints('X = read("X.npy"); write(X, "R"); write(X[2:6, 2:4], "R", format="npy")')
    assert (lineal.folder / "R").read_bytes() == (lineal.folder / "wanted.npy").read_bytes()
    assert not (lineal.folder / "R.mtd").exists()


@pytest.mark.parametrize(
    ("array", "damage", "options", "message"),
    [
        (CELLS * 1j, bytes, "", "X.npy does not hold real numbers"),
        (np.array(["a"]), bytes, "", "X.npy does not hold real numbers"),
        (np.zeros(2, "i4,f8"), bytes, "", "X.npy does not hold real numbers"),
        (np.zeros((2, 2, 2)), bytes, "", "X.npy has 3 dimensions"),
        (CELLS, lambda data: data[:-1], "", "279 bytes of cells, but its 7 x 5 array needs 280"),
        (CELLS, lambda data: data[:50], "", "X.npy ends within its header"),
        (CELLS, lambda data: data.replace(b"(7,", b"(x,"), "", "X.npy has a damaged header"),
        (CELLS, lambda data: data[1:], ', format="npy"', "X.npy is not a NumPy file"),
        (CELLS, bytes, ', format="csv"', 'this is a NumPy file, but the format is given as "csv"'),
        (CELLS, bytes, ", rows=8", "X.npy holds 7 x 5 cells, but rows is given as 8"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(lineal, array, damage, options, message):
    path = lineal.folder / "X.npy"
    np.save(path, array)
    path.write_bytes(damage(path.read_bytes()))
    assert message in lineal.fails(f'print(sum(read("X.npy"{options})))')


def test_parts_need_as_many_columns(lineal):
    np.save(lineal.folder / "a.npy", CELLS)
    np.save(lineal.folder / "b.npy", CELLS.T)
    assert "b.npy has 7 columns, but a.npy has 5" in lineal.fails('print(sum(read("*.npy")))')


@pytest.mark.parametrize("stated", ["text", "csv", "mm"])
def test_a_stated_format_counts_for_more_than_the_name(lineal, stated):
    lineal.prints(f'write(matrix("1 2 3 4", 2, 2), "X.npy", format="{stated}")')
    assert (lineal.folder / "X.npy").read_bytes().isascii()
    assert read_back(lineal).tolist() == [[1, 2], [3, 4]]


def test_text_under_the_name_opens_by_its_metadata_and_can_be_replaced(lineal):
    (lineal.folder / "X.npy").write_text("1 2 5.0\n")
    (lineal.folder / "X.npy.mtd").write_text(
        '{"data_type": "matrix", "value_type": "double", "rows": 1, "cols": 2, "format": "text"}'
    )
    assert read_back(lineal).tolist() == [[0, 5]]
    lineal.prints('write(t(read("X.npy")), "X.npy")')
    assert read_back(lineal).tolist() == [[0], [5]]
