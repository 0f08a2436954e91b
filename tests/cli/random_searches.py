"""Seeded random scripts that search, as selections and cross-validations do.

They take products and aggregates of growing binds, folds, windows and chains, at sizes that pass
the thresholds of the rewrites and of partial reuse."""

import random

from random_programs import SHOW

# Of a view A, and a view B with the same rows.
MEASURES = [
    "t({A}) %*% {A} / nrow({A})",
    "t({A}) %*% {A} / nrow({A})",
    "t({A}) %*% {B} / nrow({A})",
    "t({B}) %*% {A} / nrow({A})",
    "{A} %*% W[1:ncol({A}), ]",
    "{A} %*% t(W[1:3, 1] %*% t(W[1:ncol({A}), 2]))",
    "t({A}) %*% ({A} %*% W[1:ncol({A}), 1]) / nrow({A})",
    "t({A}) %*% {A} %*% W[1:ncol({A}), 1] / nrow({A})",
    "t({A}) %*% (tanh({A} %*% W[1:ncol({A}), 1]) - {B}[, 1]) / nrow({A})",
    "t({A} * {B}[, 1]) %*% {A} / nrow({A})",
    "diag(t({A}) %*% {A}) / nrow({A})",
    "colSums(t({A}) %*% {B}) / nrow({A})",
    "rowSums({A} %*% W[1:ncol({A}), ])",
    "{A}[1:50, ] %*% t({A})",
    "colMeans({A} ^ 2)",
    "colMeans({A} * {B}[, 1])",
    "colMeans(t({A}))",
    "{A} * 2 + {B}[, 1]",
    "{A} - colMeans({A})",
    *(f"{fold}({{A}})" for fold in ["colMeans", "colMins", "colMaxs", "colVars", "colSds"]),
    *(f"{fold}({{A}})" for fold in ["rowSums", "rowMeans", "rowMins", "rowMaxs", "rowIndexMax"]),
    *(f"as.matrix({fold}({{A}}))" for fold in ["mean", "min", "max", "sd"]),
]
SPECIALS = ["NaN", "Inf", "-Inf", "0", "2.5"]


class Search:
    """Statements over X, whose few targets are in Y."""

    def __init__(self, rng, rows, cols):
        self.rng, self.rows, self.cols = rng, rows, cols
        # Few, so that later statements find what earlier ones have made.
        self.measures = rng.sample(MEASURES, 2) + rng.sample(MEASURES[:4], 1)

    def measure(self, a="A", b="B"):
        chosen = self.rng.sample(self.measures, self.rng.randint(1, 3))
        return "; ".join(f"show({form.format(A=a, B=b)})" for form in chosen)

    def loop(self, trips, body, may_be_parallel=False):
        keyword = "parfor" if may_be_parallel and self.rng.random() < 0.3 else "for"
        return f"{keyword} (i in 1:{trips}) {{\n{body}\n}}"

    def column(self, counter):
        own = f"X[, ({counter} * {self.rng.randint(1, 3)}) %% {self.cols} + 1]"
        fresh = f"rand(rows={self.rows}, cols=1, seed={counter})"
        return self.rng.choice([own, own, own, f"tanh({own})", "Y[, 1]", fresh])

    def bind(self, builtin, old, new):
        return f"{builtin}({old}, {new})" if self.rng.random() < 0.8 else f"{builtin}({new}, {old})"

    def touch(self, name):
        row = self.rng.choice([1, f"nrow({name})", f"nrow({name}) %/% 2"])
        return f"{name}[{row}, {self.rng.choice([1, 2])}] = {self.rng.choice(SPECIALS)}"

    def growing_columns(self):
        body = f"A = {self.bind('cbind', 'A', self.column('i'))}; {self.measure()}"
        if self.rng.random() < 0.2:
            body += f"; {self.touch('A')}"
        start = f"A = X[, 1:{self.rng.randint(1, self.cols)}]; B = Y"
        return f"{start}\n{self.loop(self.rng.randint(2, 5), body)}"

    def selection(self):
        trial = f"C = {self.bind('cbind', 'A', self.column('j'))}; {self.measure('C')}"
        body = f"for (j in 1:3) {{ {trial} }}\nA = cbind(A, {self.column('i')})"
        return f"A = X[, 2:{self.rng.randint(2, 5)}]; B = Y\n{self.loop(3, body)}"

    def growing_rows(self):
        step = self.rng.choice([1, 100, self.rows // 10])
        start = self.rows // 2
        first = start + self.rng.choice([0, 7])
        new = f"[({first} + (i - 1) * {step} + 1):({first} + i * {step}), ]"
        scale = self.rng.choice(["", "", " / 2"])
        body = f"A = rbind(A, X{new}{scale}); B = rbind(B, Y{new}); {self.measure()}"
        return f"A = X[1:{start}, ]; B = Y[1:{start}, ]\n{self.loop(4, body)}"

    def folds(self):
        size = self.rows // self.rng.randint(5, 7)
        outside = f"rbind({{0}}[1:(i * {size}), ], {{0}}[((i + 1) * {size} + 1):{self.rows}, ])"
        body = f"F = {outside.format('X')}; G = {outside.format('Y')}; {self.measure('F', 'G')}"
        return self.loop(3, body, may_be_parallel=True)

    def windows(self):
        step, size = self.rng.choice([1, self.rows // 9]), self.rows * 3 // 5
        rows = f"({self.rng.choice(['1', f'i * {step}'])}):({size} + i * {step})"
        cols = self.rng.choice(["", "", f"i:{self.cols}", "2:(i + 2)"])
        body = f"F = X[{rows}, {cols}]; G = Y[{rows}, ]; {self.measure('F', 'G')}"
        return self.loop(3, body, may_be_parallel=True)

    def factor(self, rows, cols):
        if (rows, cols) in [(self.rows, self.cols), (self.cols, self.rows)]:
            return "X" if rows == self.rows else "t(X)"
        if max(rows, cols) == self.rows:
            part = f"X[, 1:{min(rows, cols)}]"
            return part if rows == self.rows else f"t({part})"
        return self.rng.choice([f"X[1:{rows}, 1:{cols}]", f"t(X[1:{cols}, 1:{rows}])"])

    def product(self, extents):
        if len(extents) == 2:
            return self.factor(*extents)
        cuts = [k for k in range(1, len(extents) - 1) if self.is_small(extents[0], extents[k])]
        cut = self.rng.choice([k for k in cuts if self.is_small(extents[k], extents[-1])])
        return f"({self.product(extents[: cut + 1])} %*% {self.product(extents[cut:])})"

    def is_small(self, rows, cols):
        return min(rows, cols) < self.rows

    def chain(self):
        extents = [self.rng.choice([1, 3, self.cols]) for _ in range(self.rng.randint(3, 7))]
        extents[self.rng.randrange(len(extents))] = self.rows
        outer = ["{}", "{}", "rowSums({})", "colSums({})", "as.matrix(sum({}))", "rowSums(t({}))"]
        if extents[0] == extents[-1]:
            outer.append("diag({})")
        shown = self.rng.choice(outer).format(self.product(extents))
        return self.loop(self.rng.randint(1, 3), f"R = {shown}; show(R / (1 + max(abs(R))))")

    def statement(self):
        kinds = [self.growing_columns, self.selection, self.growing_rows, self.folds, self.windows]
        kinds += [self.chain, self.chain, lambda: self.measure("X", "Y")]
        kinds += [lambda: self.touch(self.rng.choice("XY"))]
        return self.rng.choice(kinds)()


def search(seed):
    rng = random.Random(seed)
    rows, cols = rng.choice([(2000, 12), (3000, 40), (3000, 40), (20000, 8), (4000, 400)])
    source = rng.choice(["X", "X", "tanh(X)", f"cbind(X[, 2:{cols}], Y[, 1])"])
    sparsity = rng.choice([1, 1, 0.02])
    parts = [
        SHOW,
        f"Y = rand(rows={rows}, cols=2, min=-1, seed=1)",
        f"W = rand(rows={cols + 8}, cols=3, min=-1, seed=2) / {cols}",
        f"X = rand(rows={rows}, cols={cols}, min=-1, sparsity={sparsity}, seed=3)",
        f"X = {source}",
    ]
    statements = Search(rng, rows, cols)
    return "\n".join(parts + [statements.statement() for _ in range(2 if cols > 100 else 5)])
