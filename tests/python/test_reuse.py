"""Separate fits share their work, and it changes no model."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import lineal

from .samples import SAMPLED, activity, cold, run_python, saved, table

X, Y = table(600)
HELD_OUT = [table(200, seed=1)]
LABELS = {"Regressor": lambda y: y, "Classifier": lambda y: np.digitize(y, [-1, 1])}


def fit(rounds, kind="Regressor", evals=(), **params):
    model = getattr(lineal, kind)(n_estimators=rounds, **SAMPLED | params)
    label = LABELS[kind]
    return model.fit(X.copy(), label(Y), eval_set=[(x, label(y)) for x, y in evals])


@pytest.mark.parametrize("kind", LABELS)
def test_other_round_counts_resume_from_the_cached_trees_or_are_cut_from_them(kind):
    want = {rounds: saved(cold(lambda rounds=rounds: fit(rounds, kind))) for rounds in (5, 12, 8)}
    cold(lambda: fit(5, kind))
    for rounds, grows in ((5, 0), (12, 1), (8, 0), (12, 0)):
        before = activity("boost")
        assert saved(fit(rounds, kind)) == want[rounds]
        assert list(activity("boost") - before) == [grows, 1]


@pytest.mark.parametrize("cached_rounds", [3, 150])
def test_early_stopping_over_cached_trees(cached_rounds):
    want = cold(lambda: fit(150, evals=HELD_OUT, early_stopping_rounds=3))
    assert 3 < want.best_iteration < 100
    cold(lambda: fit(cached_rounds))
    before = activity("boost")
    got = fit(150, evals=HELD_OUT, early_stopping_rounds=3)
    assert (activity("boost") - before)[1] == 1
    assert (saved(got), got.evals_result()) == (saved(want), want.evals_result())


def test_other_parameters_share_bins_but_no_trees():
    want = saved(cold(lambda: fit(4, seed=4)))
    cold(lambda: fit(4))
    before = np.array([activity("bin"), activity("boost")])
    assert saved(fit(4, seed=4)) == want
    assert (np.array([activity("bin"), activity("boost")]) - before).tolist() == [[0, 1], [1, 0]]


def test_the_table_goes_to_the_device_once(pretend_gpu):
    x, y = table(5000, 40)
    uploads, models = [], []
    for depth in (2, 3):
        models.append(lineal.Regressor(n_estimators=2, max_depth=depth, device="cuda").fit(x, y))
        uploads.append(lineal.stats()["gpu"]["upload"]["bytes"])
    assert uploads[1] - uploads[0] < x.size / 2 < uploads[0]
    assert saved(models[1]) == saved(
        cold(lambda: models[0].set_params(max_depth=3, device="cpu").fit(x, y))
    )


FORMS = {
    "float32": lambda x, y: (x, y),
    "float64": lambda x, y: (np.asfortranarray(x, float), y.astype(float)),
    "pandas": lambda x, y: (pd.DataFrame(x).astype("Float32"), pd.Series(y, dtype=float)),
    "sparse": lambda x, y: (sparse.csc_array(x), y),
}


@pytest.mark.parametrize("target", ["X", "y", "weights"])
@pytest.mark.parametrize("form", FORMS)
def test_a_cell_that_changes_in_place_is_noticed(form, target):
    x, y = FORMS[form](*table(40))
    weights = np.ones(40, y.dtype)
    rows = lineal.Dataset(x, y, weight=weights)
    model = lineal.Regressor(n_estimators=2, max_depth=0, min_child_weight=0, reg_lambda=0)
    params = {key: value for key, value in model.get_params().items() if value is not None}
    last = saved(model.fit(x, y, weights))
    for row in (0, 17, 39):
        if target == "X":
            getattr(x, "iloc", x)[row, 0] = -10 * np.sign(y[row])
        else:
            (y if target == "y" else weights)[row] += 5
        results = {saved(model.fit(x, y, weights)), saved(lineal.train(params, rows))}
        assert results == {saved(cold(lambda: model.fit(x, y, weights)))} != {last}
        (last,) = results


def test_no_cell_of_a_large_table_escapes_the_hash():
    x, y = table(30_011, 7)
    weights = np.ones(len(y), np.float32)
    model = lineal.Regressor(n_estimators=1, max_depth=1).fit(x, y, weights)
    for cells in (x.reshape(-1), y, weights):
        for place in (0, len(cells) // 3, len(cells) - 1):
            cells[place] = np.nextafter(cells[place], np.float32(9))
            before = activity("boost")
            model.fit(x, y, weights)
            assert list(activity("boost") - before) == [1, 0]


def test_a_thousand_different_fits_stay_within_the_budget():
    printed = run_python("""
        import numpy as np, lineal
        from pathlib import Path

        def resident():
            return int(Path("/proc/self/statm").read_text().split()[1]) * 4096

        lineal.configure(cache_memory="1M", threads=1)
        rng, most = np.random.default_rng(0), 0
        for number in range(1000):
            x = rng.random((400, 8), np.float32)
            lineal.train({"max_depth": 2}, lineal.Dataset(x, x[:, 0]), 2)
            most = max(most, lineal.stats()["reuse"]["bytes"])
            if number == 200:
                early = resident()
        print(most, lineal.stats()["reuse"]["evictions"], resident() - early)
    """)
    most, evictions, growth = map(int, printed.split())
    assert 2**19 < most <= 2**20
    assert evictions > 1000
    assert growth < 2**21


def test_clear_cache_gives_memory_back():
    lineal.configure(threads=1)  # new statistics
    fit(3)
    assert lineal.stats()["reuse"]["bytes"] > X.size
    lineal.clear_cache()
    stats = lineal.stats()
    assert stats["reuse"]["bytes"] == 0
    assert stats["cpu"]["release"]["bytes"] == stats["cpu"]["allocate"]["bytes"] > 0


def test_a_cache_folder_outlasts_the_context(tmp_path):
    script = "X = rand(rows=4000, cols=400, seed=1); G = t(X) %*% X"
    results = []
    for threads in (1, 2):
        lineal.configure(cache_dir=tmp_path, threads=threads)
        results.append(lineal.run(script, outputs="G")["G"])
    assert np.array_equal(*results)
    assert lineal.stats()["reuse"]["folder_hits"] == 1


def test_reuse_can_be_turned_off():
    want = saved(fit(3))
    assert lineal.configure(reuse=False) == {"reuse": False}
    assert [saved(fit(3)), saved(fit(3))] == [want, want]
    assert list(activity("boost")) == [2, 0]
