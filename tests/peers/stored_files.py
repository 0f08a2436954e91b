"""Small files that SystemDS writes, kept so that machines without Java can check our readers.

To write them afresh:

    PYTHONPATH=. build/venv/bin/python tests/peers/stored_files.py
"""

import json
import shutil
import tempfile
from pathlib import Path

from bench import systemds

FOLDER = Path(__file__).resolve().parents[1] / "fixtures" / "systemds" / "files"
SMALL = 'matrix("1.5 0 NaN -2e-300 0 Infinity", rows=2, cols=3)'
BINARY = 'format="binary"'

# By the file's name: a value that both systems make alike, and the options of write().
MATRICES = {
    "dense": (SMALL, BINARY),
    "sparse": ("rand(rows=9, cols=30, sparsity=0.1, seed=1)", BINARY),
    "ultra_sparse": ("table(seq(2, 40, 19), seq(3, 1), 50, 4)", BINARY),
    "ultra_sparse_column": ("table(seq(2, 40, 19), matrix(1, 3, 1), 50, 1)", BINARY),
    "zeros": ("matrix(0, rows=2500, cols=3)", BINARY),
    "no_rows": ("matrix(0, rows=0, cols=3)", BINARY),
    "blocks_of_3": (
        "rand(rows=7, cols=5, sparsity=0.5, seed=2)",
        BINARY + ", rows_in_block=3, cols_in_block=3",
    ),
    "parts": ("rand(rows=2100, cols=1100, sparsity=0.00005, seed=3)", BINARY),
    "csv": (SMALL, 'format="csv", header=TRUE, sep=";"'),
    "text": (SMALL, 'format="text"'),
    "mm": (SMALL, 'format="mm"'),
}
SCALARS = {"double": "-2.5E-7", "integer": "42", "boolean": "TRUE", "string": '"two words"'}

# Looking up embeddings is how a script comes by a deduplicated block.
DEDUPLICATED = """
words = as.frame(matrix("1 2 2 1 1", 5, 1))
[codes, meta] = transformencode(target=words, spec="{ids:true, recode:[1]}")
E = transformapply(target=words, spec="{ids:true, word_embedding:[1]}", meta=meta,
                   embedding=matrix("1 2 3 4 5 6", 2, 3))
write(E, "deduplicated", format="binary")
"""
TABLE = "name,count,share,flag,big,exact\né😀,7,1.5,true,5000000000,0.123456789012\n,,,false,,\n"
FRAME = """
table = read("table.csv", data_type="frame", format="csv", header=TRUE)
F = applySchema(table, detectSchema(table)); write(F, "frame", format="binary")
flags = as.frame(seq(1, 1030) %% 3 == 0); write(flags, "flags", format="binary")
"""


def write_all(folder):
    lines = [
        f'{name}_ = {e}; write({name}_, "{name}", {how})' for name, (e, how) in MATRICES.items()
    ]
    lines += [f'{name}_ = {value}; write({name}_, "{name}")' for name, value in SCALARS.items()]
    (folder / "table.csv").write_text(TABLE)
    with tempfile.NamedTemporaryFile("w", suffix=".dml") as script:
        script.write("\n".join([*lines, DEDUPLICATED, FRAME]))
        script.flush()
        systemds.run(["-f", script.name], folder)


if __name__ == "__main__":
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir(parents=True)
    write_all(FOLDER)
    (FOLDER / "scratch_space").rmdir()
    for checksums in FOLDER.rglob("*.crc"):
        checksums.unlink()
    for path in FOLDER.glob("*.mtd"):
        described = json.loads(path.read_text())
        del described["author"], described["created"]
        path.write_text(json.dumps(described) + "\n")
