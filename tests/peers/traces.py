"""Scripts that SystemDS traces for `lineal replay`, and a record of what it leaves.

The record lets machines without Java check them too. To write it afresh:

    PYTHONPATH=. build/venv/bin/python tests/peers/traces.py
"""

import json
import re
import tempfile
from pathlib import Path

import numpy as np

from bench import systemds
from bench.workloads import script, script_flags

RECORD = Path(__file__).resolve().parents[1] / "fixtures" / "systemds" / "traces.json"

INPUTS = {
    "table.csv": "a;b\n1;NA\n;4\n",
    "plain.csv": "1,2\n3,\n",
    "cells": "1 1 2\n2 2 3\n",
    "market.mtx": "%%MatrixMarket matrix coordinate real general\n2 2 1\n1 2 4\n",
    "7": "2.5",
    "labelled": "1 2:5\n0 1:3\n",
}

# An empty loop ends a block of statements, so that no rewrite reaches across it.
PRELUDE = """
X = rand(rows=3, cols=2, seed=1); Y = rand(rows=3, cols=2, min=-1, max=2, seed=2)
Z = rand(rows=3, cols=2, sparsity=0.7, seed=3); S = rand(rows=2, cols=2, seed=4)
v = rand(rows=2, cols=1, seed=5); w = rand(rows=3, cols=1, seed=6); g = matrix("2 1 2", 3, 1)
P = S + t(S) + diag(v + 3); s = sum(X); n = as.integer(s) * 0 + 2
I = rand(rows=1, cols=12, min=-1, seed=7); F = rand(rows=2, cols=6, seed=8)
D = rand(rows=1, cols=8, seed=9); T = rand(rows=6, cols=4, sparsity=0.3, seed=10)
U = rand(rows=6, cols=2, seed=11); V = rand(rows=4, cols=2, seed=12)
while (FALSE) {}
"""
FILTER = "input_shape=[1,1,3,4], filter_shape=[2,1,2,3], stride=[1,1], padding=[0,0]"
POOL = "input_shape=[1,1,3,4], pool_size=[2,3], stride=[1,2], padding=[0,1]"

# Each is an expression, or statements that assign R. The trace says all about these...
PLAIN = [
    *["X * 2", "X ^ 2", "X + s * Y", "X - s * Y", "1 - X * Y", "-X", "!Z", "X * (1 - X)"],
    *["1 / (1 + exp(-X))", "log(X, 3)", "(T != 0) * log(T)", "X + Y + Z", "X * Y * Z"],
    *["max(X, Y, X * Y)", "min(s, 2, n)", "(X > 0.5) & (Y > 0) | Z == 0", "xor(X, Z)"],
    *["X %% 0.3 + X %/% 0.3", "X * -1e-9", "bitwAnd(g, g + 1)", "ifelse(Z, X, 2)"],
    *["abs(Y) + sign(Y) + round(Y) + floor(Y) + ceil(Y) + sqrt(X) + tanh(Y) + acos(X)"],
    *["is.na(Z / Z) + is.nan(Z / Z) + is.infinite(X / Z)", "Y / Z", "X * NaN", "X * -Inf"],
    *["sum(X ^ 2)", "rowSums(X ^ 2)", "colSums(X ^ 2)", "sum(X * Y)", "sum(X * Y * Z)"],
    *["colSums(X * Y)", "mean(X) + var(X) + sd(X) + prod(X) + min(X) + max(X)", "trace(S)"],
    *["cbind(rowMeans(X), rowVars(X), rowMins(X), rowMaxs(X), rowProds(X), rowIndexMax(X))"],
    *["rbind(colMeans(X), colSds(X), colMins(X), colMaxs(X), colProds(X), colSums(X))"],
    *["cbind(cumsum(X), cumprod(X), cummin(X), cummax(X), cumsumprod(X), rowIndexMin(X))"],
    *["t(X) %*% (X %*% v)", "solve(P, v)", "inv(P)", "cholesky(P)", "det(P)", "sqrtMatrixJava(P)"],
    *["X[2:3, ]", "X[n, 2]", "as.scalar(X[1, 2]) > 0.1", "X[as.scalar(g[1, 1]), ]"],
    *["R = X; R[1:2, 2] = v", "R = X; R[n, 1] = s", "as.matrix(s)", "as.double(n)", "n + 1"],
    *["as.logical(s)", '"a \\"b\\" # $1" + n', "diag(v)", "diag(S)", "rev(X)", "roll(X, 2)"],
    *["matrix(X, 2, 3)", "matrix(X, rows=2, cols=3, byrow=FALSE)", "matrix(s, rows=2, cols=n)"],
    *["seq(1, n)", "seq(3, 1)", "seq(s, 5, s / 3)", "sample(10, 3, 7)", "sample(3, 4, TRUE, 7)"],
    *["rand(rows=n, cols=2, min=s, max=20)", 'rand(rows=2, cols=2, pdf="normal")'],
    *['rand(rows=2, cols=2, pdf="poisson", lambda=3, seed=n)'],
    *['removeEmpty(target=T, margin="rows")', 'removeEmpty(target=X, margin="rows", select=g > 1)'],
    *["replace(target=Z, pattern=0, replacement=s)", "upper.tri(target=S)"],
    *["lower.tri(target=S, diag=TRUE, values=TRUE)", "table(g, g)", "table(g, 1)"],
    *["table(g, g, w, 3, n)", "table(seq(1, 3), g)", "table(seq(1, 3), g, 3, 4)"],
    *['outer(g, t(seq(1, 3)), "==")', 'outer(seq(1, 2), t(g), "==")', 'outer(g, t(w), ">")'],
    *['aggregate(target=w, groups=g, fn="sum")', "unique(g)", "countDistinct(g)"],
    *['aggregate(target=w, groups=g, weights=g, fn="mean", ngroups=2)', "quantile(w, 0.3)"],
    *["quantile(w, v)", "quantile(w, g, 0.3)", "moment(w, 3)", "moment(w, g, 2)", "mean(w, g)"],
    *["cov(w, g)", "cov(w, g, g)", f"conv2d(I, F, {FILTER})"],
    *[f"bias_add(conv2d(I, F, {FILTER}), v)", f"conv2d_backward_filter(I, D, {FILTER})"],
    *[f"conv2d_backward_data(F, D, {FILTER})", f"max_pool(max(I, 0), {POOL})"],
    *[f"avg_pool(I, {POOL})", f"avg_pool_backward(I, D[, 1:4], {POOL})"],
    *["R = X; for (i in 1:3) { R = R * i }", "q = 0; while (q < 2) { q = q + 1; R = X + q }"],
    *['read("table.csv", format="csv", header=TRUE, sep=";", naStrings=["NA"], default=3)'],
    *['read("plain.csv", format="csv")', 'read("cells", format="text", rows=2, cols=2) * 3'],
    *['read("labelled", format="libsvm", cols=2, sep=" ", indSep=":") * 2'],
    *['read("market.mtx") + 1', 'X * read("7", data_type="scalar", value_type="double")'],
]
# ...with the size in the .mtd file about these...
SETTLED_BY_SIZE = ["t(X) %*% X", "X %*% t(X)", "[R, E] = eigen(P)", "[E, R] = eigen(P)"]
# ...and too little about these.
SETTLED_BY_OUTPUT = [
    *["t(X) %*% (w * (X %*% v))", "t(X) %*% ((X %*% v) - w)", "t(S) %*% S"],
    *["S %*% t(S) + t(P) %*% P", "median(w)", "interQuartileMean(U[, 1])", "median(w, g)"],
    *["order(target=X, decreasing=TRUE)", "order(target=w, index.return=TRUE)"],
    *["[A, R, B] = svd(S)", "[A, R] = qr(S)", "[A, R, B] = lu(S)"],
    *["sum((T != 0) * (T - U %*% t(V)) ^ 2)", "(T / (U %*% t(V))) %*% V"],
    *["t(U) %*% (T / (U %*% t(V)))", "T * (1 / (1 + exp(-(U %*% t(V)))))"],
]
UNDER_DEDUP = [
    "R = X; for (i in 1:5) { if (i == 2) R = R * i + Y else R = exp(-R) %*% S }",
    "R = v; for (i in 1:4) { G = P %*% R - v; R = R - 0.1 * G / sum(G ^ 2) }",
]
# A variable of each workload, and a size at which its trace is small.
WORKLOADS = {
    "ridge_search": ("best_loss", {"rows": 50, "cols": 4, "folds": 3, "penalties": 2}),
    "forward_select": ("best_gain", {"rows": 40, "cols": 4, "steps": 2}),
    "logistic": ("w", {"rows": 50, "cols": 4, "steps": 5}),
    "kmeans": ("C", {"rows": 50, "cols": 3, "k": 4, "steps": 3}),
    "minibatch": ("W2", {"rows": 256, "cols": 4, "epochs": 1}),
}
CASES = [*PLAIN, *SETTLED_BY_SIZE, *SETTLED_BY_OUTPUT, *UNDER_DEDUP, *WORKLOADS]
UNKNOWN = -1
SUFFIXES = ("", ".mtd", ".lineage")


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).write_text(text)


def left_by(output):
    files = {f"out{suffix}": Path(f"{output}{suffix}").read_text() for suffix in SUFFIXES}
    described = json.loads(files["out.mtd"])
    del described["author"], described["created"]
    return files | {"out.mtd": json.dumps(described)}


def trace_cases(folder, cases, *flags):
    statements = [case if "R = " in case or "] = " in case else f"R = {case}" for case in cases]
    blocks = [
        re.sub(r"\bR\b", f"R{place}", f'{statement}\nwrite(R, "out{place}", format="csv")\n')
        for place, statement in enumerate(statements)
    ]
    (folder / "cases.dml").write_text(PRELUDE + "while (FALSE) {}\n".join(blocks))
    systemds.run(["-f", "cases.dml", "-lineage", *flags], folder)
    return {case: left_by(folder / f"out{place}") for place, case in enumerate(cases)}


def trace_workload(folder, name):
    variable, size = WORKLOADS[name]
    path = folder / f"{name}.dml"
    path.write_text(f'{script(name).read_text()}write({variable}, "out", format="csv")\n')
    systemds.run(["-lineage", *script_flags(path, size)], folder)
    return left_by(folder / "out")


def ask():
    """For each case, the text of SystemDS's output, of its .mtd file and of its trace."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_files(folder, INPUTS)
        return (
            trace_cases(folder, [*PLAIN, *SETTLED_BY_SIZE, *SETTLED_BY_OUTPUT])
            | trace_cases(folder, UNDER_DEDUP, "dedup")
            | {name: trace_workload(folder, name) for name in WORKLOADS}
        )


def check_replay(lineal, case, files):
    """Replays without SystemDS's output wherever that can be done."""
    needed = [name for name in files if name != "out" or case in SETTLED_BY_OUTPUT]
    write_files(lineal.folder, INPUTS | {name: files[name] for name in needed})
    lineal.ok("replay", "out.lineage", "-o", "again")
    got, described = (lineal.folder / "again").read_text(), json.loads(files["out.mtd"])
    ours = json.loads((lineal.folder / "again.mtd").read_text())
    for key in ("data_type", "value_type", "rows", "cols", "format"):
        assert described.get(key) in (ours.get(key), UNKNOWN)
    if described["value_type"] != "double":
        assert got == files["out"]
        return
    got, want = (np.loadtxt(text.splitlines(), delimiter=",") for text in (got, files["out"]))
    np.testing.assert_allclose(got, want, rtol=1e-9, atol=1e-14)


if __name__ == "__main__":
    RECORD.write_text(json.dumps(ask(), indent=1, ensure_ascii=False) + "\n")
