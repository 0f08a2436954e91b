"""gbdt and gbdtPredict."""

import pytest

STEP = 'X = matrix("1 2 3 4", 4, 1); y = matrix("0 0 10 10", 4, 1)\n'
EXACT = "n_estimators=1, learning_rate=1, reg_lambda=0, min_child_weight=0"
FITTED = STEP + f"M = gbdt(X, y, {EXACT})\n"


def cells(lineal, script, expression):
    lines = lineal.prints(f"{script}\nprint(toString({expression}))")
    return [float(word) for line in lines for word in line.split()]


def test_a_step_is_learned(lineal):
    assert cells(lineal, FITTED, "gbdtPredict(X, M)") == [0, 0, 10, 10]
    assert cells(lineal, FITTED, 'gbdtPredict(X[2:3, ], M, output="shap")') == [-5, 5, 5, 5]


def test_the_defaults_need_no_parameters(lineal):
    assert cells(lineal, STEP, "round(gbdtPredict(X, gbdt(X, y)))") == [0, 0, 10, 10]


def test_a_row_of_no_weight_is_ignored(lineal):
    script = f"""
        D = matrix("1 0 1  2 0 1  5 99 0  9 10 1  10 10 1", 5, 3)
        M = gbdt(D[, 1], D[, 2], weights=D[, 3], {EXACT})"""
    assert cells(lineal, script, "gbdtPredict(D[, 1], M)") == [0, 0, 0, 10, 10]


@pytest.mark.parametrize("form", ["csv", "text"])
def test_a_model_survives_a_file(lineal, form):
    lineal.prints(FITTED + f'write(M, "model", format="{form}")')
    assert cells(lineal, STEP, 'gbdtPredict(X, read("model"))') == [0, 0, 10, 10]


def test_a_repeated_fit_is_reused(lineal):
    script = STEP + "for (i in 1:3) print(sum(gbdt(X, y, max_depth=2)))"
    _, stats = lineal.stats(script)
    assert sum(row["count"] for row in stats["heavy_hitters"] if row["opcode"] == "gbdt") == 1


def test_a_seed_may_be_computed(lineal):
    fits = [f"gbdtPredict(X, gbdt(X, y, subsample=0.5, seed={seed}))" for seed in ("2^3", 8, 9)]
    computed, same, other = (cells(lineal, STEP, f"1000 * {fit}") for fit in fits)
    assert computed == same != other


def test_a_prediction_is_replayed(lineal):
    lineal.prints(FITTED + 'write(gbdtPredict(X, M), "p.csv", format="csv")', "-lineage")
    lineal.ok("replay", "p.csv.lineage", "-o", "again.csv")
    assert (lineal.folder / "again.csv").read_text() == (lineal.folder / "p.csv").read_text()


@pytest.mark.parametrize(
    ("call", "words"),
    [
        ("gbdt(X, y, max_dept=2)", "Did you mean max_depth?"),
        ("gbdt(X, y, subsample=2)", "subsample must be"),
        ("gbdt(X, y, seed=1.5)", "seed must be a whole number"),
        ("gbdt(X, y[1:3, ])", "needs 4 labels, not 3"),
        ("gbdt(X, y, weights=t(y))", "the weights must be 4 x 1"),
        ("gbdt(X, y, monotone_constraints=[1, 0])", "as a string"),
        ('gbdt(X, y, monotone_constraints="[1,0]")', "more entries than the 1 features"),
        ("gbdtPredict(X, y / 3)", "a column of bytes"),
        ('gbdtPredict(X, gbdt(X, y), output="leaf")', 'not "leaf"'),
    ],
)
def test_faults_are_named(lineal, call, words):
    assert words in lineal.fails(STEP + f"print(sum({call}))")
