"""Inputs that boosting libraries get wrong, on the CPU and on a device."""

import pytest

from trees import EXACT, csv, learner, model, predict, refusal, train, write

Y = [0, 0, 10, 10]


@pytest.fixture(params=["cpu", "test device", "cuda"])
def side(request):
    """The flags that name the label and the side."""
    if request.param != "cpu":
        request.getfixturevalue("gpu" if request.param == "cuda" else "pretend_gpu")
    return "--label", "y", "--device", "cpu" if request.param == "cpu" else "cuda"


@pytest.mark.parametrize("x", [["-inf", 1, 2, "inf"], [3e38, 3e38, "NaN", "NaN"]])
def test_infinite_and_huge_features(lineal, side, x):
    train(lineal, csv(x=x, y=Y), *side)
    assert predict(lineal, csv(x=x), *side) == Y
    assert learner(lineal)["feature_names"] == ["x"]


@pytest.mark.parametrize("unit", [1e-4, 1e9, 1e20])
def test_the_unit_of_the_label(lineal, side, unit):
    y = [0, 0, unit, unit]
    train(lineal, csv(x=[1, 2, 3, 4], y=y), *side)
    assert predict(lineal, csv(x=[1, 2, 3, 4]), *side) == pytest.approx(y, abs=unit * 1e-6)


def test_categories_are_matched_by_value(lineal, side):
    train(lineal, csv(x=["ash", "ash", "elm", "elm", "oak", "oak"], y=[*Y, 20, 20]), *side)
    assert predict(lineal, csv(x=["oak", "elm"]), *side) == pytest.approx([20, 10], abs=1e-5)
    known, unseen, missing = predict(lineal, csv(x=["elm", "yew", "NA"]), *side)
    assert known == pytest.approx(10)
    assert unseen == missing


def test_a_row_of_zero_weight_is_absent(lineal, side):
    train(lineal, csv(x=[1, 2, 9, 10], y=Y, w=[1] * 4), *side, "--weight", "w")
    without = model(lineal)
    rows = csv(x=[1, 2, 5, 9, 10], y=[0, 0, 99, 10, 10], w=[1, 1, 0, 1, 1])
    train(lineal, rows, *side, "--weight", "w")
    assert model(lineal) == without
    write(lineal, "zero", csv(x=[1, 2, 3, 4], y=Y, w=[0] * 4))
    assert "weight" in refusal(lineal, "train", "zero", *side, "--weight", "w")


@pytest.mark.parametrize("empty", range(3))
def test_an_empty_part(lineal, side, empty):
    flags = "--label", "1", *side[2:]
    parts = ["1,0\n2,0\n", "3,10\n4,10\n"]
    train(lineal, "".join(parts), *flags)
    whole = model(lineal)
    parts.insert(empty, "")
    (lineal.folder / "parts").mkdir()
    for index, part in enumerate(parts):
        write(lineal, f"parts/{index}", part)
    lineal.ok("train", "parts", "-o", "model.json", *EXACT, *flags)
    assert model(lineal) == whole


def test_columns_are_matched_by_name(lineal, side):
    train(lineal, csv(a=[1, 2, 3, 4], b=[4, 3, 2, 1], y=Y), *side)
    assert predict(lineal, csv(b=[4, 3, 2, 1], a=[1, 2, 3, 4]), *side) == Y


def test_bad_labels(lineal, side):
    write(lineal, "bad", csv(x=[1, 2, 3, 4], y=[4, "NaN", 10, 10]))
    assert "bad:3: the label of row 2" in refusal(lineal, "train", "bad", *side)
    train(lineal, csv(x=[1, 2, 3, 4], y=[1] * 4), *side, "objective=binary:logistic")
    assert predict(lineal, csv(x=[1, 4]), *side) == pytest.approx([1, 1], abs=1e-3)


def test_dense_and_sparse_forms(lineal, side):
    train(lineal, csv(x=[0, 0, 1, 2], y=Y), *side)
    assert predict(lineal, "0\n0\n0 0:1\n0 0:2\n", *side[2:]) == Y
