"""Dates are never counted in a unit of their own, and a model from the program takes days."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import lineal
from tests.cli.trees import csv, train

CELLS = ["2024-03-01 06:00:00", "2023-12-31 00:00:00", "2024-03-01 06:00:01"]
FRAME = pd.DataFrame({"day": pd.to_datetime(CELLS)})


@pytest.fixture
def booster(command):
    train(command, csv(day=CELLS, y=[0, 3, 6]), "--label", "y")
    return lineal.Booster(model_file=command.folder / "model.json")


def test_a_model_with_dates_takes_the_days_since_its_origin(booster):
    assert booster.attr("lineal_dates") == "0=2024-03-01"
    days = (FRAME["day"] - pd.Timestamp("2024-03-01")) / pd.Timedelta(days=1)
    assert booster.predict(FRAME.assign(day=days)) == pytest.approx([0, 3, 6])


def test_a_model_with_dates_refuses_them_in_any_other_form(booster):
    for table in FRAME, FRAME.assign(day=FRAME["day"].dt.date), pa.table(FRAME):
        with pytest.raises(ValueError, match=r"(?s)column 'day'.*days since.*lineal_dates"):
            booster.predict(table)
    with pytest.raises(ValueError, match="column 'day' holds the text"):
        booster.predict(FRAME.assign(day=CELLS))


@pytest.mark.parametrize("time", [np.datetime64("2024-03-01", "ns"), np.timedelta64(5, "ns")])
def test_numpy_times_among_numbers_are_refused(time):
    with pytest.raises(ValueError, match="features must be numbers, not dates or durations"):
        lineal.Dataset([[time, 1.5]])
    with pytest.raises(ValueError, match="must be numbers, not dates or durations"):
        lineal.Dataset([[1], [2]], label=[time, 1.5])
    for value in [[time, 1.5]], time:
        with pytest.raises(ValueError, match="input X must be numbers"):
            lineal.run("Y = X", inputs={"X": value}, outputs=["Y"])
