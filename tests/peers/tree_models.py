"""Tables, and the peers' models of them. As a program, it rewrites tests/fixtures/models."""

import json
from pathlib import Path

import lightgbm as lgb
import numpy as np
import pandas as pd
import xgboost as xgb

WOODS = ["oak", "ash", "elm", "yew", "fir", "box", "bay"]


def table(rows, seed):
    """Features with holes, zeros, text and numbered categories, and a signal from all of them."""
    random = np.random.default_rng(seed)
    wood = random.integers(len(WOODS), size=rows)
    frame = pd.DataFrame(
        {
            "size": random.normal(size=rows).round(2),
            "holes": random.normal(size=rows).round(3),
            "zeros": random.normal(size=rows).round(1) * (random.random(rows) < 0.5),
            "wood": pd.Categorical(np.array(WOODS)[wood], WOODS),
            "lot": pd.Categorical(random.choice([3, 17, 5], rows), [3, 5, 17]),
        }
    )
    gaps = random.random(rows) < 0.2
    signal = frame["size"] + np.where(gaps, 2, frame["holes"]) + 2 * (frame["zeros"] == 0)
    signal += wood % 3 + (frame["lot"] == 5) + random.normal(size=rows) / 4
    frame.loc[gaps, "holes"] = np.nan
    frame.loc[random.random(rows) < 0.1, "wood"] = np.nan
    return frame, (signal - signal.mean()).to_numpy() / 2


def held_out(rows):
    frame, _ = table(rows, seed=2)
    frame.loc[::9, "size"] = np.nan  # which training never saw
    return frame


def labels(signal, objective):
    if objective.startswith("multi"):
        return np.digitize(signal, [-0.5, 0.5])
    if any(word in objective for word in ("binary", "logistic", "entropy", "rank")):
        return (signal > 0).astype(int)
    return np.exp(signal)


def matrix(frame, *arguments, **options):
    return xgb.DMatrix(frame, *arguments, enable_categorical=True, nthread=1, **options)


def xgboost_model(params, rounds=6):
    frame, signal = table(600, seed=1)
    data = matrix(frame, labels(signal, params.get("objective", "")))
    return xgb.train({"max_depth": 4, "nthread": 1, **params}, data, rounds)


def lightgbm_model(params, rounds=6):
    frame, signal = table(600, seed=1)
    objective = params.get("objective", "")
    group = [30] * 20 if "rank" in objective else None
    usual = {"verbose": -1, "num_threads": 1, "min_data_per_group": 10, "learning_rate": 0.3}
    return lgb.train(
        {**usual, **params}, lgb.Dataset(frame, labels(signal, objective), group=group), rounds
    )


def write_fixtures(folder):
    folder.mkdir(exist_ok=True)
    rows = held_out(12)
    rows.to_csv(folder / "rows.csv", index=False)
    recorded = {}

    def record(name, value, margin, shap):
        kinds = {"value": value, "margin": margin, "shap": shap}
        recorded[name] = {
            k: v.astype(float).reshape(len(rows), -1).round(7).tolist() for k, v in kinds.items()
        }

    for name, params in [
        ("binary.json", {"objective": "binary:logistic", "max_depth": 3}),
        ("classes.ubj", {"objective": "multi:softprob", "num_class": 3, "max_depth": 2}),
        ("dart.json", {"booster": "dart", "rate_drop": 0.9, "max_depth": 2}),
    ]:
        model, data = xgboost_model(params, 2), matrix(rows)
        model.save_model(folder / name)
        record(
            name,
            model.predict(data),
            model.predict(data, output_margin=True),
            model.predict(data, pred_contribs=True),
        )
    for name, params in [
        ("poisson.txt", {"objective": "poisson"}),
        ("zeros.txt", {"objective": "binary", "sigmoid": 2, "zero_as_missing": True}),
    ]:
        model = lightgbm_model({"num_leaves": 10, **params}, 2)
        model.save_model(folder / name)
        record(
            name,
            model.predict(rows),
            model.predict(rows, raw_score=True),
            model.predict(rows, pred_contrib=True),
        )
    (folder / "predictions.json").write_text(json.dumps(recorded) + "\n")


if __name__ == "__main__":
    write_fixtures(Path(__file__).resolve().parents[1] / "fixtures" / "models")
