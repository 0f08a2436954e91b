"""The peers' model files predict what their makers recorded (tests/peers/tree_models.py)."""

import json

import pytest
from conftest import ROOT

MODELS = ROOT / "tests" / "fixtures" / "models"
ROWS = MODELS / "rows.csv"
RECORDED = json.loads((MODELS / "predictions.json").read_text())


def predicted(lineal, model, *flags, rows=ROWS):
    lines = lineal.ok("predict", model, rows, *flags).splitlines()
    return [[float(field) for field in line.split(",")] for line in lines]


def recorded(name, kind="value"):
    return [pytest.approx(row, rel=1e-5, abs=2e-6) for row in RECORDED[name][kind]]


def refusal(lineal, *arguments):
    result = lineal.run(*arguments)
    assert result.returncode == 1, result.stderr
    return result.stderr


@pytest.mark.parametrize("name", RECORDED)
def test_predicts_as_its_maker(lineal, name):
    assert predicted(lineal, MODELS / name) == recorded(name)
    for kind in "margin", "shap":
        assert predicted(lineal, MODELS / name, "--output", kind) == recorded(name, kind)


@pytest.mark.parametrize("name", RECORDED)
def test_the_gpu_prints_the_same(lineal, device, name):
    on = {
        side: lineal.ok("predict", MODELS / name, ROWS, "--device", side)
        for side in ("cpu", "cuda")
    }
    assert on["cuda"] == on["cpu"]


@pytest.mark.parametrize("name", [name for name in RECORDED if name != "zeros.txt"])
@pytest.mark.parametrize(
    ("target", "copy"), [("xgboost", "m.json"), ("xgboost", "m.ubj"), ("lightgbm", "m.txt")]
)
def test_a_converted_model_predicts_the_same(lineal, name, target, copy):
    lineal.ok("convert", MODELS / name, "--to", target, "-o", copy)
    assert predicted(lineal, copy) == recorded(name)
    assert predicted(lineal, copy, "--output", "shap") == recorded(name, "shap")
    if copy == "m.json":
        assert json.loads((lineal.folder / copy).read_text(), parse_constant=pytest.fail)["learner"]


def test_what_a_format_cannot_express_is_named(lineal):
    message = refusal(lineal, "convert", MODELS / "zeros.txt", "--to", "xgboost", "-o", "m.json")
    assert "XGBoost cannot express zero_as_missing" in message
    assert not (lineal.folder / "m.json").exists()


def test_columns_are_found_by_name(lineal):
    table = [line.split(",") for line in ROWS.read_text().splitlines()]
    for name, lines in (
        ("turned.csv", [row[::-1] for row in table]),
        ("short.csv", [row[1:] for row in table]),
    ):
        (lineal.folder / name).write_text("".join(",".join(row) + "\n" for row in lines))
    assert predicted(lineal, MODELS / "binary.json", rows="turned.csv") == recorded("binary.json")
    assert "'size'" in refusal(lineal, "predict", MODELS / "binary.json", "short.csv")
