"""The parameters that users of XGBoost and LightGBM bring along."""

import re

import pytest
from conftest import ROOT

from trees import csv, model, refusal, train, write

ROWS = csv(x=range(40), y=[x * x for x in range(40)])


def test_bagging_freq_has_lightgbms_meaning(lineal):
    def trained(*parameters):
        train(lineal, ROWS, "--label", "y", *parameters)
        return model(lineal)

    plain, sampled = trained(), trained("bagging_fraction=0.5")
    assert plain != sampled
    assert trained("bagging_freq=0", "bagging_fraction=0.5") == plain
    assert trained("bagging_freq=1", "bagging_fraction=0.5") == sampled


def test_the_peers_keys_for_speed_and_logs_change_nothing(lineal):
    train(lineal, ROWS, "--label", "y")
    plain = model(lineal)
    habits = "verbose=-1 silent=1 force_col_wise=true deterministic=true boost_from_average=True"
    train(lineal, ROWS, "--label", "y", *habits.split())
    assert model(lineal) == plain


@pytest.mark.parametrize(
    ("parameters", "advice"),
    [
        ("label_column=name:y", "that is --label COLUMN"),
        ("is_unbalance=true", "Set scale_pos_weight"),
        ("bagging_seed=1", "The parameter seed decides"),
        ("bagging_freq=5", "every round (1), or never (0)"),
        ("num_thread=2", "(--threads)"),
        ("use_missing=false", "Lineal has only use_missing=true"),
        ("objective=huber alpha=0.9", "Give huber_slope for LightGBM's"),
        ("alpha=0.9 objective=huber", "Give huber_slope for LightGBM's"),
    ],
)
def test_a_peers_parameter_gets_advice(lineal, parameters, advice):
    rows = write(lineal, "rows.csv", ROWS)
    assert advice in refusal(lineal, "train", rows, "--label", "y", *parameters.split())


@pytest.mark.parametrize("pair", ["huber reg_alpha=1", "reg:pseudohubererror alpha=1"])
def test_a_penalty_with_one_meaning_goes_with_huber(lineal, pair):
    train(lineal, ROWS, "--label", "y", *f"objective={pair}".split())
    assert b"reg:pseudohubererror" in model(lineal)


def test_no_key_that_lightgbm_saves_is_taken_for_a_typing_error(lineal):
    saved = (ROOT / "tests" / "fixtures" / "models" / "poisson.txt").read_text()
    keys = re.findall(r"^\[(\w+):", saved, re.M)
    assert len(keys) > 100
    for key in keys:
        message = refusal(lineal, "train", "absent.csv", f"{key}=1")
        assert not re.search(rf"no parameter '{key}'\n(Did you mean|\Z)", message), message
