"""Each system reads the files that the other writes, bit for bit."""

import json

import pytest
from stored_files import SCALARS, write_all

from bench import systemds

# Both systems make these alike, so the reader needs no copy to compare with.
MATRICES = {
    "dense": "rand(rows=1100, cols=7, min=-5, max=5, seed=1)",
    "sparse": "rand(rows=300, cols=200, sparsity=0.02, seed=2)",
    "empty_margin": "cbind(rbind(seq(1, 3), matrix(0, rows=2, cols=1)), matrix(0, rows=5, cols=2))",
    "magnitudes": 'matrix("1e-300 -1e300 1e7 0.0001 123456789.125 -1", rows=3, cols=2)',
    "blocks": "rand(rows=1200, cols=1100, sparsity=0.002, seed=3)",
    "sparse_column": "rand(rows=2500, cols=1, sparsity=0.01, seed=4)",
    "zeros": "matrix(0, rows=4, cols=3)",
    "one_cell": "matrix(0.1, rows=1, cols=1)",
}
FORMATS = {
    "csv": 'format="csv"',
    "csv_header": 'format="csv", header=TRUE, sep=";"',
    "text": 'format="text"',
    "mm": 'format="mm"',
    "binary": 'format="binary"',
    "binary_300": 'format="binary", rows_in_block=300, cols_in_block=300',
}
FILES = [(matrix, layout) for matrix in MATRICES for layout in FORMATS]

# A variable for each file: SystemDS confuses two reads into one name.
WRITE = "\n".join(
    f'{m}_{f} = {MATRICES[m]}; write({m}_{f}, "{m}.{f}", {FORMATS[f]});' for m, f in FILES
)
# Format and shape must come from the file or its .mtd.
READ = "\n".join(
    f"""{m}_{f} = read("{m}.{f}");
    want = {MATRICES[m]};
    same_shape = nrow({m}_{f}) == nrow(want) & ncol({m}_{f}) == ncol(want);
    print("{m}.{f} " + same_shape + " " + max(abs({m}_{f} - want)));"""
    for m, f in FILES
)
ALL_EQUAL = [f"{m}.{f} TRUE 0.0" for m, f in FILES]


def run_oracle(script, folder):
    (folder / "oracle.dml").write_text(script)
    return systemds.run(["-f", "oracle.dml"], folder).printed.splitlines()


@pytest.fixture(scope="module")
def oracle_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("oracle")
    run_oracle(WRITE, folder)
    return folder


def test_oracle_reads_ours(lineal):
    lineal.prints(WRITE)
    assert run_oracle(READ, lineal.folder) == ALL_EQUAL


def test_we_read_the_oracles(lineal, oracle_files):
    lineal.folder = oracle_files
    assert lineal.prints(READ) == ALL_EQUAL


def test_libsvm_goes_both_ways(lineal):
    make = "X = rand(rows=400, cols=300, sparsity=0.02, seed=2);"
    lineal.prints(f'{make} write(X, "ours", format="libsvm")')
    script = f'{make} write(X, "theirs", format="libsvm"); A = read("ours"); print(sum(A != X));'
    assert run_oracle(script, lineal.folder) == ["0.0"]
    assert (lineal.folder / "theirs").read_bytes() == (lineal.folder / "ours").read_bytes()


def test_metadata_agrees(lineal, oracle_files):
    def metadata(folder):
        ignored = ("author", "created")
        return {
            path.name: {k: v for k, v in json.loads(path.read_text()).items() if k not in ignored}
            for path in folder.glob("*.mtd")
        }

    lineal.prints(WRITE)
    want = metadata(oracle_files)
    assert want
    assert metadata(lineal.folder) == want


def test_each_system_writes_over_the_others_folders_of_parts(lineal, monkeypatch):
    # SystemDS cuts its output by the size of Hadoop's blocks, which Java finds on its class path.
    setting = (
        "<property><name>dfs.blocksize</name><value>1024</value><final>true</final></property>"
    )
    (lineal.folder / "core-site.xml").write_text(f"<configuration>{setting}</configuration>")
    java_options = f"-Xbootclasspath/a:{lineal.folder} -XX:ActiveProcessorCount=3"
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", java_options)
    run_oracle(WRITE, lineal.folder)
    for layout in ("csv", "csv_header", "text", "binary"):
        assert len(list((lineal.folder / f"dense.{layout}").glob("0-m-*"))) > 1
    assert list(lineal.folder.glob(".*.crc"))
    assert lineal.prints(READ) == ALL_EQUAL

    lineal.prints(WRITE)
    assert run_oracle(READ, lineal.folder) == ALL_EQUAL
    run_oracle(WRITE, lineal.folder)
    assert lineal.prints(READ) == ALL_EQUAL


def test_scalars_and_binary_frames_go_there_and_back(lineal):
    write_all(lineal.folder)
    names = [*SCALARS, "frame", "flags"]

    def show(suffix):
        return "\n".join(
            f'{name}_ = read("{name}{suffix}"); '
            + (f"print({name}_)" if name in SCALARS else f"print(toString({name}_, rows=2000))")
            for name in names
        )

    want = run_oracle(show(""), lineal.folder)
    assert len(want) > 1030
    assert lineal.prints(show("")) == want
    lineal.prints("\n".join(f'write(read("{n}"), "{n}.again", format="binary")' for n in names))
    assert run_oracle(show(".again"), lineal.folder) == want
