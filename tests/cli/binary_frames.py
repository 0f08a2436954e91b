"""Frames in SystemDS's binary format, made by hand."""

import struct

CLASSES = [b"org.apache.hadoop.io.LongWritable", b"org.apache.sysds.runtime.frame.data.FrameBlock"]
HEADER = b"SEQ\6" + b"".join(bytes([len(name)]) + name for name in CLASSES) + bytes(22)


def frame_file(rows, columns):
    """One block without names. Each column is given as its bytes."""
    record = struct.pack(">qii?", 1, rows, len(columns), True) + b"".join(columns)
    return HEADER + struct.pack(">ii", len(record), 8) + record
