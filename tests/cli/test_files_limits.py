"""The limits of read(): a quick refusal past them, and a cost in step with the file below them."""

import gzip
import json
import struct

import pytest
from binary_frames import frame_file
from caps import capped, refusal

FRAME = {"data_type": "frame", "format": "csv"}
MARKET = "%%MatrixMarket matrix "
BILLIONS = 2_000_000_000
NO_ARRAY = b"\xfa"  # a binary frame's column of missing integers


def read(lineal, content, metadata):
    """The shape of the file "f", or else the message."""
    for name, data in (("f", content), ("f.mtd", metadata)):
        text = json.dumps(data) if isinstance(data, dict) else data
        if text is not None:
            (lineal.folder / name).write_bytes(text.encode() if isinstance(text, str) else text)
    result = capped(lineal, "-s", 'X = read("f"); print(nrow(X) + "x" + ncol(X))')
    assert result.returncode in (0, 1), result
    return result.stderr if result.returncode else result.stdout


def npy(shape):
    header = f"{{'descr': '<f8', 'fortran_order': False, 'shape': {shape}}}".encode()
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header


# Functions, so that nothing large is made while tests are collected.
PAST = {
    "rows": lambda: ("1 1 1\n", {"rows": 2**31, "cols": 1}, "limit of 2147483647 rows"),
    "libsvm index": lambda: (f"1 {2**31}:1\n", {"format": "libsvm"}, "is not between 1 and"),
    "entries": lambda: (f"{MARKET}coordinate real general\n9999 9999 {10**8}\n", None, "too few"),
    "array": lambda: (f"{MARKET}array real general\n{BILLIONS} {BILLIONS}\n", None, "array needs"),
    "npy": lambda: (npy((10**5, 10**5)), None, "has 0 bytes of cells"),
    "text frame": lambda: (
        "1 1 a\n",
        {"data_type": "frame", "rows": BILLIONS, "cols": 10**6},
        "f: a frame of 2000000000 x 1000000 needs over",
    ),
    "binary frame": lambda: (
        frame_file(BILLIONS, [NO_ARRAY] * 10**5),
        {"data_type": "frame", "format": "binary", "rows": BILLIONS},
        "f: a frame of 2000000000 x 100000 needs over",
    ),
    "short lines": lambda: ("," * 30000 + "\na" * 30000, FRAME, "100 cells for each byte"),
    "metadata depth": lambda: (
        "1",
        '{"author": ' + "[" * 5000,
        "f.mtd:1: not valid metadata: nest",
    ),
    "metadata objects": lambda: ("1", '{"author": [' + "{}," * 10**6, "10000 objects"),
    "metadata size": lambda: ("1", " " * 2**24 + "{}", "at most 16777216 bytes"),
    "naStrings": lambda: ("1", {"naStrings": ["missing"] * 10**5}, "limit of 4096 bytes"),
}


@pytest.mark.parametrize("name", PAST)
def test_past_a_limit_comes_a_refusal(lineal, name):
    content, metadata, phrase = PAST[name]()
    assert phrase in read(lineal, content, metadata)


def test_endless_metadata_are_refused(lineal):
    (lineal.folder / "f.mtd").symlink_to("/dev/zero")
    assert "f.mtd is too large" in read(lineal, "1", None)


def test_an_endless_line_is_refused(lineal):
    result = capped(lineal, "-s", 'print(sum(read("/dev/zero")))', seconds=60)
    assert "/dev/zero:1: this line is longer than the limit of 1 GiB" in refusal(result)


def with_a_hole(lineal, start, size):
    with (lineal.folder / "f").open("wb") as file:
        file.write(start)
        file.truncate(len(start) + size)


def test_a_line_past_the_limit_is_named(lineal):
    with_a_hole(lineal, b"1\r\n2\r3\n", 2**30 + 1)
    assert "f:4: this line is longer than the limit" in read(lineal, None, {"format": "csv"})


def test_a_binary_file_has_no_lines(lineal):
    with_a_hole(lineal, npy((10**5, 10**5)) + b"\n", 2**30 + 1)
    assert f"has {2**30 + 2} bytes of cells" in read(lineal, None, None)


BELOW = {
    "one long line": lambda: ('"1",' * 10**6 + "1", {"format": "csv"}, "1x1000001"),
    "one long field": lambda: ("0" * 10**7, {"format": "csv"}, "1x1"),
    "wide frame": lambda: ('"a,"b,' * 200000 + "c", FRAME, "1x200001"),
    "stray quotes": lambda: ('"a\n' * 300000, FRAME, "300000x1"),
    "one long row": lambda: (
        "1" + "".join(f" {i}:1" for i in range(300000, 0, -1)),
        {"format": "libsvm"},
        "1x300001",
    ),
    "wide array": lambda: (
        f"{MARKET}array real general\n1 {10**6}\n" + "1\n" * 10**6,
        None,
        "1x1000000",
    ),
    "gzip members": lambda: (gzip.compress(b"1\n") * 10**5, {"format": "csv"}, "100000x1"),
}


@pytest.mark.parametrize("name", BELOW)
def test_below_the_limits_no_cost_is_quadratic(lineal, name):
    content, metadata, shape = BELOW[name]()
    assert read(lineal, content, metadata) == shape + "\n"


def test_lists_nest_32_deep(lineal):
    nest = 'L = list(7); for (i in 2:{}) L = list(L); write(L, "f");'
    unwrap = 'L = read("f"); for (i in 2:32) L = as.list(L[1]); print(as.scalar(L[1]))'
    assert lineal.prints(nest.format(32) + unwrap) == ["7"]
    assert "The limit is 32 levels" in lineal.fails(nest.format(33))


def test_links_cannot_multiply_a_list(lineal):
    metadata = json.dumps({"data_type": "list", "rows": 2})
    for level in range(30):
        folder = lineal.folder / (str(level) if level else "f")
        folder.mkdir()
        for name in ("0_a", "1_b"):
            (folder / name).symlink_to(f"../{level + 1}")
            (folder / f"{name}.mtd").write_text(metadata)
    assert "f/0_a: a list within a list cannot be a symbolic link" in read(lineal, None, metadata)
