"""Binding many parts at once gives what binding them one by one from the left does."""

import random

import pytest

TYPES = ["BOOLEAN", "INT32", "INT64", "FP32", "FP64", "STRING"]


def cell(kind, value=1):
    return f'frame({value}, rows=1, cols=1, schema="{kind}")'


def named(*names):
    listed = ", ".join(f'"{name}"' for name in names)
    return f"as.frame(matrix(7, 1, {len(names)}), list({listed}))"


def bound(lineal, bind, parts, show="print(toString(F, rows=1000, cols=1000))"):
    """What both ways print."""
    at_once = lineal.prints(f"F = {bind}(list({', '.join(parts)})); {show}")
    steps = "".join(f"F = {bind}(F, {part})\n" for part in parts[1:])
    assert at_once == lineal.prints(f"F = {parts[0]}\n{steps}{show}")
    return at_once


def test_a_cell_passes_through_each_later_type(lineal):
    parts = [cell("FP64", 0.5)] * 64 + [cell("INT64", 2), cell("STRING", 3), cell("INT64", 4)]
    show = "for (i in 64:67) print(as.scalar(F[i, 1]))"
    assert bound(lineal, "rbind", parts, show) == ["0.5", "2.0", "3", "4"]


def test_a_late_repeat_takes_all_earlier_names(lineal):
    parts = [named(f"n{j}") for j in range(64)] + [named("a"), named("a"), named("b")]
    show = "N = colnames(F); for (j in 1:67) print(as.scalar(N[1, j]))"
    assert bound(lineal, "cbind", parts, show) == [*(f"C{j}" for j in range(1, 67)), "b"]


@pytest.mark.parametrize("seed", range(3))
def test_mixed_types_and_empty_parts(lineal, seed):
    chance = random.Random(seed)
    parts = []
    for i in range(140):
        kinds = [chance.choice(TYPES[: 1 + i // step]) for step in (15, 27, 40)]
        cells = [
            cell(kind, 1 if kind == "BOOLEAN" else chance.choice([0, 2**24 + 1])) for kind in kinds
        ]
        is_empty = i < seed or chance.random() < 0.1
        parts.append("as.frame(matrix(0, 0, 3))" if is_empty else f"cbind({', '.join(cells)})")
    bound(lineal, "rbind", parts)


@pytest.mark.parametrize("seed", range(3))
def test_names_that_repeat_names_or_places(lineal, seed):
    chance = random.Random(seed)
    names = [f"{letter}{j}" for letter in "Cnm" for j in range(1, 400)]
    parts = [named(*chance.sample(names, chance.randint(1, 2))) for _ in range(140)]
    bound(lineal, "cbind", parts, "print(toString(colnames(F[, 2:ncol(F)]), cols=1000))")


def test_a_misfit_is_set_beside_all_that_came_before(lineal):
    parts = ", ".join([named("a")] * 70 + [named("a", "b")])
    assert "cannot rbind a 70 x 1 frame and a 1 x 2 frame" in lineal.fails(f"print(rbind({parts}))")
    script = "L = list(); for (i in 1:70) L = append(L, matrix(i, 1 + (i == 70), 1)); x = cbind(L)"
    assert "cannot cbind a 1 x 69 matrix and a 2 x 1 matrix" in lineal.fails(script)
