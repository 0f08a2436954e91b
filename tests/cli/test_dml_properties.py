"""Seeded random programs give what a model of them in Python does, and their traces replay."""

import operator

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

seeded = settings(
    derandomize=True,
    database=None,
    max_examples=25,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)

# ---- Expressions: (text, how tightly it binds, value) ----

NOT, SIGN, ATOM = 3, 7, 8
BINARY = {
    "|": (1, lambda a, b: bool(a or b)),
    "&": (2, lambda a, b: bool(a and b)),
    "<": (4, operator.lt),
    "==": (4, operator.eq),
    "+": (5, operator.add),
    "-": (5, operator.sub),
    "*": (6, operator.mul),
}


def operand(expression, least):
    text, level, _ = expression
    return text if level >= least else f"({text})"


def joined(left, symbol, right):
    level, function = BINARY[symbol]
    text = f"{operand(left, level)} {symbol} {operand(right, level + 1)}"
    return text, level, function(left[2], right[2])


expressions = st.recursive(
    st.integers(0, 9).map(lambda digit: (str(digit), ATOM, digit)),
    lambda inner: (
        st.builds(joined, inner, st.sampled_from(list(BINARY)), inner)
        | inner.map(lambda x: ("-" + operand(x, SIGN), SIGN, -x[2]))
        | inner.map(lambda x: ("!" + operand(x, NOT), NOT, not x[2]))
    ),
    max_leaves=12,
)


@seeded
@given(st.lists(expressions, min_size=10, max_size=10))
def test_operators_bind_as_the_manual_says(lineal, drawn):
    lines = lineal.prints("\n".join(f"print(as.double({text}))" for text, _, _ in drawn))
    assert [float(line) for line in lines] == [value for _, _, value in drawn]


# ---- Statements ----

names = st.sampled_from("abcde")
assignments = st.tuples(st.just("="), names, names, names, st.integers(1, 6))
statements = st.recursive(
    assignments | assignments | st.tuples(st.just("print"), names),
    lambda inner: st.tuples(
        st.sampled_from(["if", "for", "while"]),
        names,
        st.lists(inner, min_size=1, max_size=4),
        st.lists(inner, max_size=2),
    ),
    max_leaves=10,
)
programs = st.lists(statements, min_size=3, max_size=6)


def spelt(block, depth=0):
    lines = []
    for kind, name, *rest in block:
        if kind == "=":
            lines.append("{} = ({} + {} * {}) %% 7".format(name, *rest))
        elif kind == "print":
            lines.append(f"print(sum({name}))")
        else:
            first, second = (spelt(inner, depth + 1) for inner in rest)
            count, i = f"sum({name}) %% 3", f"i{depth}"
            heads = {
                "if": f"if ({count} > 0) {{ {first} }} else {{ {second}",
                "for": f"for ({i} in seq(1, {count}, 1)) {{ {first}",
                "while": f"{i} = 0; while ({i} < {count}) {{ {first}; {i} += 1",
            }
            lines.append(heads[kind] + " }")
    return "\n".join(lines)


def follow(block, values):
    """Yields what the block prints."""
    for kind, name, *rest in block:
        if kind == "=":
            values[name] = (values[rest[0]] + values[rest[1]] * rest[2]) % 7
        elif kind == "print":
            yield values[name]
        elif kind == "if":
            yield from follow(rest[values[name] % 3 == 0], values)
        else:
            trips, at_first = 0, values[name] % 3
            while trips < (at_first if kind == "for" else values[name] % 3):
                yield from follow(rest[0], values)
                trips += 1


def start(gap):
    """Other variables lie between the five, so that those fall in different parts of a set."""
    values = dict(zip("abcde", range(1, 6), strict=True))
    text = "".join(
        f"{name} = seq({value}, {value})\n" + "".join(f"{name}{i} = 0\n" for i in range(gap))
        for name, value in values.items()
    )
    return text, values


@seeded
@given(programs, st.sampled_from([0, 30, 90]))
def test_a_variable_lives_as_long_as_some_path_may_read_it(lineal, program, gap):
    text, values = start(gap)
    program = [*program, ("print", "a")]
    assert [float(line) for line in lineal.prints(text + spelt(program))] == [
        *follow(program, values)
    ]


@settings(seeded, max_examples=12)
@given(programs, st.sampled_from([(), ("dedup",)]))
def test_a_trace_replays_to_the_value_that_it_came_from(lineal, program, flags):
    text, values = start(0)
    for _ in range(9):
        list(follow(program, values))
    ending = "write(cbind(a, b, c, d, e), 'x', format='csv')"
    lineal.prints(f"{text} for (trip in 1:9) {{ {spelt(program)} }} {ending}", "-lineage", *flags)
    lineal.ok("replay", "x.lineage", "-o", "again")
    cells = (lineal.folder / "again").read_text().split(",")
    assert [float(cell) for cell in cells] == list(values.values())


# ---- Lists ----

changes = st.tuples(st.sampled_from(["remove", "set", "name", "append"]), st.integers(0, 59))


@seeded
@given(st.lists(changes, min_size=30, max_size=38))
def test_a_list_keeps_its_order_and_its_names(lineal, drawn):
    items = [[f"k{i}", i] for i in range(1, 41)]
    lines, expected = ["L = list(); for (i in 1:40) L['k' + i] = seq(i, i) * 1"], []
    for value, (change, number) in enumerate(drawn, 100):
        place, name, item = number % len(items), f"k{number}", f"seq({value}, {value}) * 1"
        if change == "remove":
            lines.append(f"[L, x] = remove(L, {place + 1}); print(sum(as.matrix(x)))")
            expected.append(items.pop(place)[1])
        elif change == "set":
            lines.append(f"L[{place + 1}] = list({name}={item})")
            items[place] = [name, value]
        elif change == "append":
            lines.append(f"L = append(L, list({name}={item}))")
            items.append([name, value])
        else:
            lines.append(f"for (i in 1:1) L['{name}'] = {item}")
            if all(known != name for known, _ in items):
                items.append([name, None])
            next(known for known in items if known[0] == name)[1] = value
    lines.append("print(toString(rbind(L)))")
    found = [float(line) for line in lineal.prints("\n".join(lines)) if line]
    assert found == expected + [value for _, value in items]
