"""Each system reads the frames, metadata and lists that the other writes."""

from test_files import run_oracle

FRAME = """F = frame(data=["Rome", "0", "2.5", "TRUE", "Oslo", "7", "1000.5", "FALSE",
                           "Rome", "-3", "0", "TRUE"], rows=3, cols=4,
                     schema=["STRING", "INT64", "FP64", "BOOLEAN"]);
spec = "{ids: true, recode: [1, 4], impute: [{id: 1, method: global_mode}],
         bin: [{id: 3, method: equi-width, numbins: 2}], dummycode: [4]}";
"""
WRITE = (
    FRAME
    + """[X, M] = transformencode(target=F, spec=spec);
write(F, "f.csv", format="csv", header=TRUE, sep=";"); write(F, "f.text", format="text");
write(M, "m.csv", format="csv"); write(M, "m.text", format="text");
L = list(X, F); write(L, "l", format="text");"""
)
READ = (
    FRAME
    + """A = read("f.csv"); B = read("f.text"); M = read("m.csv"); N = read("m.text");
print(toString(A)); print(toString(B)); F[2, 1] = "Kyiv";
print(toString(transformapply(target=F, spec=spec, meta=M)));
print(toString(transformapply(target=F, spec=spec, meta=N)));
L = read("l"); print(toString(as.matrix(L[1]))); print(toString(as.frame(L[2])));"""
)


def test_either_system_reads_either_ones_files_alike(lineal):
    lineal.prints(WRITE)
    ours_of_ours, theirs_of_ours = lineal.prints(READ), run_oracle(READ, lineal.folder)
    lineal.folder /= "oracle"
    lineal.folder.mkdir()
    run_oracle(WRITE, lineal.folder)
    assert "Oslo 7 1000.500 FALSE" in ours_of_ours
    assert ours_of_ours == theirs_of_ours == lineal.prints(READ)
