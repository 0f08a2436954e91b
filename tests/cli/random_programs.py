"""Seeded random scripts whose printed numbers move by rounding at most, however they are run.

No decision hangs on a tie: values are compared with odd constants, or with their own extremes."""

import random

UNARY = ["tanh({})", "-({})", "abs({})", "sin({})", "exp(-abs({}))", "sqrt(abs({}) + 0.5)"]
BINARY = ["({} + {})", "({} - {})", "({} * {})", "({} / (1 + abs({})))", "max({}, {})"]
NUMBERS = ["0.5", "-1.25", "2", "0", "1", "0.3"]


class Scope:
    """The statements of the script or of a function, and the shapes of its matrices."""

    def __init__(self, rng, sizes, functions, sparse_share):
        self.rng, self.sizes, self.functions = rng, sizes, functions
        self.sparse_share = sparse_share
        self.matrices, self.counters = {}, []

    def shape(self):
        tall, *narrow = self.sizes
        if self.rng.random() < self.sparse_share / 2:
            return tall, narrow[-1]
        return self.rng.choice([tall, tall, *narrow]), self.rng.choice([*narrow, 1])

    def number(self, depth):
        choice = self.rng.random()
        if choice < 0.25 and self.counters:
            return f"({self.rng.choice(self.counters)} / 4)"
        if choice < 0.5 and depth > 0:
            fold = self.rng.choice(["mean", "mean", "max", "min"])
            return f"{fold}({self.matrix(self.shape(), depth - 1)})"
        return self.rng.choice(NUMBERS)

    def bounds(self, extent, size):
        first = self.rng.choice([1, extent - size + 1, self.rng.randint(1, extent - size + 1)])
        if self.counters and extent > size and self.rng.random() < 0.5:
            first = f"({self.rng.choice(self.counters)} %% {extent - size + 1} + 1)"
        return f"{first}:({first} + {size - 1})"

    def leaf(self, shape):
        rows, cols = shape
        holders = [n for n, (r, c) in self.matrices.items() if r >= rows and c >= cols]
        if not holders or self.rng.random() < 0.1:
            seed = self.rng.randint(1, 3)
            sparse = self.rng.random() < self.sparse_share
            sparsity = self.rng.choice([0.002, 0.02]) if sparse else 1
            return (
                f"rand(rows={rows}, cols={cols}, min=-1, max=1, sparsity={sparsity}, seed={seed})"
            )
        exact = [name for name in holders if self.matrices[name] == shape]
        if exact and self.rng.random() < 0.8:
            return self.rng.choice(exact)
        name = self.rng.choice(holders)
        all_rows, all_cols = self.matrices[name]
        return f"{name}[{self.bounds(all_rows, rows)}, {self.bounds(all_cols, cols)}]"

    def matrix(self, shape, depth):
        if depth == 0:
            return self.leaf(shape)
        rng, (rows, cols) = self.rng, shape
        tall, narrow = self.sizes[0], rng.choice([*self.sizes[1:], 1])

        def of(r=rows, c=cols):
            return self.matrix((r, c), rng.randint(0, depth - 1))

        def gram():
            operand = of(tall, cols)
            return f"(t({operand}) %*% {operand} / {tall})"

        def own_minimum():
            operand = of()
            return f"({operand} + rowMaxs({operand} <= rowMins({operand})))"

        forms = [
            lambda: rng.choice(UNARY).format(of()),
            lambda: rng.choice(BINARY).format(of(), of()),
            lambda: rng.choice(BINARY).format(of(), rng.choice([of(c=1), of(r=1)])),
            lambda: rng.choice(BINARY).format(of(), self.number(depth - 1)),
            lambda: f"ifelse({of()} > 0.1234567, {of()}, {self.number(0)})",
            lambda: f"({of(c=narrow)} %*% {of(r=narrow)} / {narrow})",
            lambda: f"({of(c=narrow)} %*% t({of(cols, narrow)}) / {narrow})",
            own_minimum,
        ]
        if rows <= max(self.sizes[1:]):
            forms.append(lambda: f"(t({of(tall, rows)}) %*% {of(r=tall)} / {tall})")
            forms.append(lambda: f"t({of(cols, rows)})")
            if rows == cols:
                forms += [gram, gram]
        if rows > 1:
            top = rng.randint(1, rows - 1)
            forms.append(lambda: f"rbind({of(r=top)}, {of(r=rows - top)})")
        else:
            forms += [lambda: f"{rng.choice(['colMeans', 'colMaxs'])}({of(r=tall)})"] * 2
        if cols > 1:
            forms.append(lambda: f"cbind({of(c=cols - 1)}, {of(c=1)})")
        else:
            forms += [lambda: f"{rng.choice(['rowSums', 'rowMins'])}({of(c=narrow)})"] * 2
        if shape in self.functions:
            forms += [lambda: f"{self.functions[shape]}({of()}, {self.number(0)})"] * 2
        return rng.choice(forms)()

    def assignment(self, is_outermost):
        rng = self.rng
        if not self.matrices or (is_outermost and rng.random() < 0.6):
            name, shape = f"M{len(self.matrices)}", self.shape()
            text = f"{name} = {self.matrix(shape, rng.randint(0, 3))}"
            self.matrices[name] = shape
            return text
        name = rng.choice(list(self.matrices))
        rows, cols = self.matrices[name]
        choice = rng.random()
        if choice < 0.6:
            return f"{name} = tanh({self.matrix((rows, cols), rng.randint(1, 3))})"
        if choice < 0.68:
            special = rng.choice(["NaN", "Inf", "-Inf"])
            return f"{name}[{rng.randint(1, rows)}, {rng.randint(1, cols)}] = {special}"
        part = rng.choice([rows, 1, (rows + 1) // 2]), rng.choice([cols, 1])
        target = f"{name}[{self.bounds(rows, part[0])}, {self.bounds(cols, part[1])}]"
        return f"{target} = tanh({self.matrix(part, 2)})"

    def loop(self, depth):
        counter = f"i{len(self.counters)}"
        trips = self.rng.randint(2, 4)
        kind = self.rng.choice(["for", "for", "while", "parfor"])
        self.counters.append(counter)
        if kind == "parfor":
            name, rows = f"P{self.rng.randrange(10**6)}", self.shape()[0]
            body = f"{name}[, {counter}] = {self.matrix((rows, 1), 3)}"
            text = f"{name} = matrix(0, {rows}, {trips}); parfor ({counter} in 1:{trips}) {body}"
            text += f"; show({name})"
        elif kind == "for":
            text = f"for ({counter} in 1:{trips}) {{\n{self.block(depth + 1)}\n}}"
        else:
            body = f"{counter} = {counter} + 1\n{self.block(depth + 1)}"
            text = f"{counter} = 0; while ({counter} < {trips}) {{\n{body}\n}}"
        self.counters.pop()
        return text

    def statement(self, depth):
        choice = self.rng.random() if self.matrices and depth < 2 else 1
        if choice < 0.2:
            return self.loop(depth)
        if choice < 0.3:
            test = f"{self.number(2)} > 0.0123457"
            return (
                f"if ({test}) {{\n{self.block(depth + 1)}\n}} else {{\n{self.block(depth + 1)}\n}}"
            )
        if choice < 0.36:
            return f"show({self.matrix(self.shape(), 2)})"
        return self.assignment(depth == 0)

    def block(self, depth, most=3):
        count = self.rng.randint(most // 2, most)
        return ";\n".join(self.statement(depth) for _ in range(count))


SHOW = """show = function(Matrix[Double] M) {
  finite = abs(M) < Inf
  weights = rand(rows=nrow(M), cols=ncol(M), seed=9)
  print(sum(M != M)); print(sum(M == Inf)); print(sum(M == -Inf))
  print(mean(ifelse(finite, M, 0) * weights))
}"""


def program(seed, most_rows):
    rng = random.Random(seed)
    rows = rng.choice([40, 300, most_rows // 7, most_rows])
    sizes = (rows, rng.randint(2, 6), rng.randint(7, 24))
    sparse_share = rng.choice([0, 0.9])
    if sparse_share:  # a smaller or narrower matrix is never stored as sparse
        sizes = (most_rows // 7, sizes[1], rng.randint(24, 30))
    functions, parts = {}, [SHOW]
    for name in ("f", "g"):
        scope = Scope(rng, sizes, dict(functions), sparse_share)
        shape = scope.matrices["M0"] = scope.shape()
        head = f"{name} = function(Matrix[Double] M0, Double a) return (Matrix[Double] R)"
        parts.append(f"{head} {{\n{scope.block(1, 2)};\nR = {scope.matrix(shape, 2)} + a\n}}")
        functions[shape] = name
    script = Scope(rng, sizes, functions, sparse_share)
    parts.append(script.block(0, 14) + ";")
    parts += [f"show({name})" for name in script.matrices if rng.random() < 0.7]
    return "\n".join(parts)
