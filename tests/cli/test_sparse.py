"""Each sparse form gives the dense result, and makes no dense copy on its way."""

import array
import math
import re

import pytest
from conftest import numbers, runs

# A has empty rows. S has NaN and infinities, and so have the dense Q, q and p.
PRELUDE = """
A = rand(rows=400, cols=300, min=-2, max=2, sparsity=0.008, seed=1)
B = rand(rows=400, cols=300, min=-2, max=2, sparsity=0.02, seed=2)
S = B; S[3, 4] = NaN; S[7, 9] = Inf; S[400, 300] = -Inf
D = rand(rows=400, cols=300, min=0.5, max=2, seed=3)
Q = D; Q[5, 6] = NaN; Q[7, 9] = Inf; Q[8, 1] = 0
c = D[, 1]; r = D[1, ]; q = Q[, 9]; p = Q[7, ]
W = rand(rows=300, cols=37, min=-1, max=1, seed=4)
V = rand(rows=400, cols=37, min=-1, max=1, seed=5)
labels = round(rand(rows=3000, cols=1, min=1, max=2000, seed=6))
others = round(rand(rows=3000, cols=1, min=1, max=9, seed=7))
assign = function(Matrix[Double] X, Int i, Int j, Matrix[Double] Y) return (Matrix[Double] X) {
  X[i:(i + nrow(Y) - 1), j:(j + ncol(Y) - 1)] = Y
}
fill = function(Matrix[Double] X, Double y) return (Matrix[Double] X) { X[3:40, 5:20] = y }
"""

STAY_SPARSE = {
    "rand": """A; rand(rows=1100, cols=2003, sparsity=0.003, pdf="normal", seed=3) %*% t(r0)
        rand(rows=1001, cols=101, sparsity=0.02, pdf="poisson", lambda=0.7, seed=3)
        rand(rows=300, cols=300, sparsity=0)""",
    "unary": "-S; abs(S); sqrt(S); sin(S); round(S); sign(S); is.nan(S); tanh(A)",
    "scalar": """S * 3; S / 2; S ^ 2; S > 0.5; S != 0; max(S, 0); 0 - S; S * 0; A %% 0.3
        A * sum(B); A < -max(B) / 2; A + (sum(B) - sum(B))
        replace(target=S, pattern=NaN, replacement=0); ifelse(A > 1, B, 0)""",
    "vector": "S * c; r * S; S / r; A * q; A * p; A / q; A / p; A / rowSums(abs(B)); A > c",
    "matrix": """A + S; A - S; A * S; A - A; min(A, S); A < B; A & B; A | B; A * D; D * S
        A * Q; A / Q; ifelse(A, D, S); ifelse(A, c, 0) * r""",
    "aggregate": """as.matrix(sum(A)); as.matrix(sum(S)); as.matrix(prod(A)); as.matrix(mean(A))
        as.matrix(min(abs(A))); as.matrix(max(A)); as.matrix(max(S)); as.matrix(var(A))
        rowSums(S); rowMins(S); rowMaxs(S); rowProds(S); rowMeans(A); rowVars(S)
        colSums(S); colMins(S); colMaxs(S); colProds(S); colSds(S)
        rowIndexMax(S); rowIndexMin(S); rowIndexMax(-abs(A))
        colMins(assign(A, 1, 7, c)); rowMins(assign(A, 7, 1, r))""",
    "structure": """t(S); S[2:399, 3:290]; S[7, ]; S[, 9]; S[400, 300]; S[1:10, 1:10]
        rbind(A, S); cbind(A, S); cbind(A, q); rbind(p, A); rbind(A, matrix(0, 0, 300))
        matrix(S, rows=150, cols=800); matrix(S, rows=120000, cols=1)
        t(matrix(S, rows=1, cols=120000)); diag(S[1:300, ])""",
    "choice": """rev(S); roll(S, -7); table(seq(1, 3000), labels, 3000, 400) %*% S
        removeEmpty(target=A, margin="rows"); removeEmpty(target=A, margin="cols")
        removeEmpty(target=S, margin="rows", select=t(c > 1))
        removeEmpty(target=A * 0, margin="cols")""",
    "assign": """assign(A, 2, 3, S[1:350, 1:280]); assign(A, 398, 1, Q[5:7, ]); fill(B, 0)
        fill(B, 7); assign(matrix(0, 2100, 2100), 9, 9, S) %*% r1""",
    "made": """diag(seq(-1, 2098)) %*% r1; t(table(seq(1, 3000), labels)) %*% others
        colSums(table(labels, others * 300, labels / 7, 1900, 2500) ^ 2)""",
    "with dense": """S %*% W; S %*% t(r); A %*% t(p); A %*% t(Q[1:9, ]); A %*% W[, 3:5]
        t(S) %*% V; t(S) %*% c; t(A) %*% q; t(A) %*% Q[, 1:9]; t(V) %*% S; t(q) %*% A
        t(W) %*% t(S); Q[1:9, ] %*% t(A); D[1:5, 1:300] %*% S[1:300, ]; A %*% matrix(0, 300, 0)""",
    "with sparse": """A %*% t(B); t(A) %*% B; t(A) %*% A; t(S) %*% S; A %*% B[1:300, ]
        S %*% t(A); A %*% t(S); (A %*% t(A)) %*% A""",
}
GO_DENSE = """A + 1; exp(S); A == 0; A - r; A + D; A * NaN; A / B; A * (sum(B) / 0); A + c
    cumsum(A); cbind(D, S); assign(Q, 1, 1, A); order(target=A, by=2)
    A / rowSums(abs(A))"""


def split(expressions):
    return [text.strip() for text in re.split("[;\n]", expressions)]


def cells(path):
    data = path.read_bytes()
    header = data[: data.index(b"\n") + 1]
    return header, array.array("d", data[len(header) :])


def close(a, b):
    return a == b or (math.isnan(a) and math.isnan(b)) or abs(a - b) <= 1e-11 * (1 + abs(b))


def compare(lineal, expressions, *flags):
    """Checks every cell against a run without sparse matrices, and gives the statistics."""
    script = PRELUDE + "r0 = t(seq(1, 2003)); r1 = seq(1, 2100)\n"
    script += "".join(f'write({text}, $to + "{i}.npy")\n' for i, text in enumerate(expressions))
    lineal.prints(script, "--no-sparse", "--device", "cpu", "-nvargs", "to=dense")
    _, stats = lineal.stats(script.replace("$to", '"sparse"'), *flags)
    for i, text in enumerate(expressions):
        shape, got = cells(lineal.folder / f"sparse{i}.npy")
        wanted_shape, wanted = cells(lineal.folder / f"dense{i}.npy")
        assert shape == wanted_shape, text
        assert got == wanted or all(map(close, got, wanted)), text
    return stats


@pytest.mark.parametrize("family", STAY_SPARSE)
def test_a_sparse_form_gives_the_dense_result(lineal, family):
    stats = compare(lineal, split(STAY_SPARSE[family]), "--device", "cpu")
    assert runs(stats, "dense") == 0


def test_other_operators_get_a_dense_copy(lineal, device):
    stats = compare(lineal, split(GO_DENSE), "--device", "cuda")
    assert runs(stats, "dense") > 0


def test_sparse_times_dense_runs_on_the_gpu(lineal, device):
    stats = compare(lineal, split(STAY_SPARSE["with dense"]), "--device", "cuda")
    assert [runs(stats, opcode, "gpu") for opcode in ("ba+*", "bat+*", "tba+*")] == [3, 4, 7]
    assert runs(stats, "dense") == 0


def test_the_dense_factor_may_be_a_slice_at_any_offset(lineal, device):
    slices = [f"W[, {first}:{first + width - 1}]" for first in (1, 2) for width in (1, 2, 4, 32)]
    slices += [f"{name}[2:301, ]" for name in ("c", "V")]
    products = [f"{sparse} %*% {dense}" for sparse in ("A", "A[2:400, ]") for dense in slices]
    stats = compare(lineal, products, "--device", "cuda")
    assert runs(stats, "ba+*", "gpu") == len(products)


HUGE = "X = rand(rows=200000, cols=300000, sparsity=0.000001, min=1, max=1, seed=1)\n"


def test_cost_follows_the_non_zeros(lineal):
    script = f"""{HUGE}
    n = sum(X)
    Y = rbind(X, 2 * X); Y[1:200000, ] = X * seq(1, 200000) / seq(1, 200000)
    print(sum(t(Y)) / n)
    print(sum(diag(t(X) %*% X)) / n)
    print(sum(diag(matrix(3, 200000, 1)) %*% X + matrix(0, 200000, 300000)) / n)
    print(sum(table(seq(1, 200000), seq(200000, 1)) %*% cbind(X, X)) / n)
    print(sum(colVars(X)) * 199999 / sum(colSums(X) - colSums(X)^2 / 200000))
    """
    assert numbers(lineal.prints(script, "--memory", "200M")) == pytest.approx([3, 1, 3, 2, 1])


def test_a_dense_copy_that_cannot_fit_is_refused_with_its_size(lineal):
    message = lineal.fails("X = matrix(0, 2000000, 3000000)\nprint(sum(X + 1))")
    assert ":2:" in message
    assert "2000000 x 3000000 needs 48000.0 GB" in message
    assert 'here "+" needs all its cells' in message


def test_a_loop_that_fills_a_matrix_makes_it_dense_once(lineal):
    script = "X = matrix(0, 2100, 2100); for (i in 1:2100) X[i, i] = i; print(sum(X))"
    lines, stats = lineal.stats(script)
    assert numbers(lines) == [2100 * 2101 / 2]
    assert runs(stats, "dense") == 1


def test_parfor_reads_and_fills_sparse_matrices(lineal):
    script = f"""{HUGE} R = matrix(0, 200000, 300000); s = matrix(0, 4, 1)
    parfor (i in 1:4) {{
      R[(50000 * i - 49999):(50000 * i), ] = i * X[1:50000, ]
      s[i] = sum(X[(50000 * i - 49999):(50000 * i), ])
    }}
    print(sum(R) / sum(X[1:50000, ])); print(sum(s) / sum(X))"""
    assert numbers(lineal.prints(script, "--threads", "2")) == [10, 1]


def test_a_sparse_matrix_waits_on_disk_under_a_small_budget(lineal):
    stats = compare(
        lineal, split(STAY_SPARSE["with sparse"]), "--device", "cpu", "--memory", "200K"
    )
    assert runs(stats, "dense") == 0


def test_a_table_chooses_rows_whether_or_not_it_has_been_formed(lineal):
    script = """X = matrix("1 2 NaN 4 5 6", 3, 2); P = table(seq(1, 3), matrix("3 9 1", 3, 1), 3, 3)
    print(sum(P %*% X)); print(sum(P)); print(sum(P %*% (X + 1)))"""
    assert numbers(lineal.prints(script)) == [14, 2, 18]


def test_sums_do_not_depend_on_the_threads(lineal):
    script = """X = rand(rows=20000, cols=600, sparsity=0.02, seed=1)
    v = rand(rows=20000, cols=3, seed=2)
    print(sum(t(X) %*% v[, 1])); print(sum(t(X) %*% v)); print(sum(t(X) %*% X)); print(sum(X))"""
    assert len({tuple(lineal.prints(script, "--threads", n)) for n in (1, 2, 5)}) == 1


def test_the_cache_folder_keeps_a_sparse_result(lineal):
    script = (
        "X = rand(rows=2000, cols=2000, sparsity=0.03, seed=1); print(sum(X)); print(sum(X * K))"
    )
    flags = "--cache-dir", "kept", "--threads", "1"
    first = lineal.prints(script.replace("K", "2"), *flags)
    second, stats = lineal.stats(script.replace("K", "4"), *flags)
    assert numbers(second) == [float(first[0]), 4 * float(first[0])]
    assert runs(stats, "rand") == 0


def test_lmcg_solves_a_sparse_system(lineal):
    script = """X = rand(rows=20000, cols=1000, sparsity=0.005, seed=1)
    w = rand(rows=1000, cols=1, seed=2)
    B = lmCG(X=X, y=X %*% w + 4, icpt=2, tol=1e-10, verbose=FALSE)
    print(max(abs(B - rbind(w, as.matrix(4)))))"""
    lines, stats = lineal.stats(script)
    assert float(lines[0]) < 1e-6
    assert runs(stats, "dense") == 0


# ---- Files -----------------------------------------------------------------------------------


@pytest.mark.parametrize("form", ["text", "mm", "csv", "libsvm"])
def test_a_file_is_the_same_from_either_storage_and_is_read_as_sparse(lineal, form):
    lineal.prints(f'{PRELUDE} write(S, "sparse", format="{form}")')
    lineal.prints(f'{PRELUDE} write(S, "dense", format="{form}")', "--no-sparse")
    for suffix in ["", ".mtd"][: 1 + (form != "mm")]:
        written = (lineal.folder / f"sparse{suffix}").read_text()
        assert written == (lineal.folder / f"dense{suffix}").read_text()
    output = lineal.run("-s", f'{PRELUDE} print(sum(read("dense") * 1 != S))', "-explain")
    assert output.stdout.splitlines()[-1] == "1.0"  # the NaN
    assert re.search(r"\* +400 x 300 sparse", output.stdout + output.stderr)


@pytest.mark.parametrize("form", ["text", "mm", "libsvm"])
def test_a_huge_sparse_file_goes_there_and_back(lineal, form):
    script = f'{HUGE} write(X, "x", format="{form}"); print(sum(X != read("x")))'
    assert lineal.prints(script, "--memory", "200M") == ["0.0"]


def test_cells_may_come_in_any_order_and_the_later_wins(lineal):
    (lineal.folder / "x").write_text("9 900 1\n9 2 5\n1 1 3\n9 900 7\n")
    script = 'X = read("x", rows=900, cols=900); print(sum(X)); print(sum(X[9, ] * t(seq(1, 900))))'
    assert numbers(lineal.prints(script)) == [15, 6310]


def test_a_trace_replays_whichever_way_its_file_was_stored(lineal):
    lineal.prints(f'{PRELUDE} write(A, "a")')
    for first, then in [(["--no-sparse"], []), ([], ["--no-sparse"])]:
        lineal.prints('write(read("a") * 2 + 1, "b")', "-lineage", *first)
        lineal.ok("replay", "b.lineage", "-o", "c", *then)
        assert (lineal.folder / "c").read_bytes() == (lineal.folder / "b").read_bytes()


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("+1 1:0.5 3:2\n0\n-1 2:4\n", ""),
        ("\ufeff1\t3:2  1:.5 # note\r\n\r\n0 \r\n-1 2:4e0", ", cols=3"),
        ("1.0,1:0.5,3:2.0\n0.0\n-1.0,2:4.0\n", ", rows=3"),
        ("1; 1=0.5; 3=2\n0\n-1;2=4\n", ', sep=";", indSep="="'),
    ],
)
def test_libsvm_has_its_label_in_the_last_column(lineal, text, options):
    (lineal.folder / "x.libsvm").write_text(text, newline="")
    lineal.prints(f'write(read("x.libsvm"{options}), "y", format="libsvm", sep=" ")')
    assert (lineal.folder / "y").read_text() == "1.0 1:0.5 3:2.0\n0.0\n-1.0 2:4.0\n"
    assert lineal.prints('print(toString(read("y"), decimal=1))')[:3] == [
        "0.5 0.0 2.0 1.0",
        "0.0 0.0 0.0 0.0",
        "0.0 4.0 0.0 -1.0",
    ]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("1 0:2", "Indices start at 1"),
        ("1 4:2", "index 4 is not between 1 and 3"),
        ("1 2", 'expected "index:value", but found "2"'),
        ("1 2:x", 'the value "x" is not a number'),
        ("1 2: 3:1", "is not a number"),
        ("1:2 3:4", "Each line starts with its label"),
        ("1 qid:3 1:2", "no place for a query"),
    ],
)
def test_a_bad_libsvm_line_is_named(lineal, line, cause):
    (lineal.folder / "x").write_text(f"1 1:1\n{line}\n")
    message = lineal.fails('print(sum(read("x", format="libsvm", cols=3)))')
    assert "x:2" in message
    assert cause in message
