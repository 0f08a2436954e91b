"""Columns of dates, which are numeric features."""

import json
import subprocess
from datetime import datetime, timedelta

import pytest
from conftest import BUILD

from trees import EXACT, csv, learner, model, predict, refusal, train, write

Y = ("--label", "y")
TIMES = [datetime(2024, 2, 1, 12, 30), datetime(2000, 2, 29), datetime(2023, 12, 31, 23, 59, 58)]
DAYS = [time.replace(hour=0, minute=0, second=0) for time in TIMES]


def dated(cells):
    return csv(day=[f'"{cell}"' for cell in cells], y=range(0, 3 * len(cells), 3))


@pytest.mark.parametrize(
    ("times", "forms"),
    [
        (DAYS, ["%Y/%m/%d", "%d/%m/%Y", "%-m/%-d/%Y", "%d.%m.%Y", "%d. %m. %Y", "%m-%d-%Y"]),
        (DAYS, ["%-d %b %Y", "%B %-dth, %Y", "%A, %d %B %Y", "%d%^b%Y", "%Y-%b-%d", "%F 0:00"]),
        (TIMES, ["%FT%TZ", "%F %T.000 UTC", "%m/%d/%Y, %-I:%M:%S %p", "%a, %d %b %Y %T +0000"]),
    ],
)
def test_every_spelling_gives_the_same_model(lineal, times, forms):
    notes = train(lineal, dated(times), *Y)
    assert "column 'day' has dates, read as days since 2024-02-01" in notes
    assert learner(lineal)["attributes"]["lineal_dates"] == "0=2024-02-01"
    clean = model(lineal)
    for form in forms:
        rows = dated([time.strftime(form) for time in times])
        assert predict(lineal, rows) == pytest.approx([0, 3, 6]), form
        train(lineal, rows, *Y)
        assert model(lineal) == clean, form


def test_the_feature_is_days_since_the_origin(lineal):
    cells = ["2024-03-01 06:00", "1900-03-01", "2024-03-01T01:30+05:30", "2100-03-01", "NaT"]
    origin = datetime(2024, 3, 1)
    days = [0.25, (datetime(1900, 3, 1) - origin).days, -4 / 24]
    train(lineal, dated([*days, (datetime(2100, 3, 1) - origin).days, "NA"]), *Y)
    expected = learner(lineal)["gradient_booster"]
    train(lineal, dated(cells), *Y)
    assert learner(lineal)["gradient_booster"] == expected


def test_seconds_stay_apart_in_float32(lineal):
    rows = dated([datetime(2031, 5, 6, 23, 0, second) for second in range(4)])
    assert "warning" not in train(lineal, rows, *Y)
    assert predict(lineal, rows) == pytest.approx([0, 3, 6, 9])
    rows = dated(["9999-12-31", "2031-05-06 10:00", "2031-05-06 10:30"])
    train(lineal, rows, *Y)
    assert predict(lineal, rows) == pytest.approx([0, 3, 6])


@pytest.mark.parametrize(
    ("cells", "flags", "message"),
    [
        (
            ["01/01/2024", "01/02/2024"],
            (),
            "f:3: \"01/02/2024\" in column 'day' may be 2024-02-01 or 2024-01-02\nPass --dates",
        ),
        (["13/01/2024", "01/13/2024"], (), "f:3: \"01/13/2024\" in column 'day' has the month"),
        (["13/01/2024"], ("--dates", "month-first"), "unlike what --dates says"),
        (["31-Jan-24"], (), "f:2: \"31-Jan-24\" in column 'day' has a year of two digits"),
        (["2024-01-01", "2023-02-29", "2024-01-02"], (), 'f:3: "2023-02-29" in column'),
        (["2024-01-01", "2024-01-01 25:00", "2024-01-02"], (), "is not a date"),
        (["45000", "2024-01-01", "2024-01-02"], (), "f:2: \"45000\" in column 'day' is not a date"),
        (["1", "2024-01-01", "2"], (), "f:3: \"2024-01-01\" in column 'day' is not a number"),
    ],
)
def test_doubtful_dates_are_named(lineal, cells, flags, message):
    assert message in refusal(lineal, "train", write(lineal, "f", dated(cells)), *Y, *flags)


def test_a_flag_settles_the_order_and_the_century(lineal):
    train(lineal, dated(["2024-02-01", "1999-01-02"]), *Y)
    clean = model(lineal)
    train(lineal, dated(["01/02/24", "02/01/99"]), *Y, "--dates", "day-first")
    assert model(lineal) == clean
    new = write(lineal, "f", "day\n2/1/2024\n")
    assert "--dates" in refusal(lineal, "predict", "model.json", new)
    assert predict(lineal, "day\n2/1/2024\n", "--dates", "month-first") == pytest.approx([0])
    assert predict(lineal, "day\n2/1/2024\n", "--dates", "day-first") == pytest.approx([3])


def test_dates_may_stay_text(lineal):
    rows = dated(["01/02/2024", "02/01/2024"])
    assert "2 categories" in train(lineal, rows, *Y, "--categorical", "day")
    assert predict(lineal, rows) == pytest.approx([0, 3])
    assert "the labels are text" in train(lineal, rows, "--label", "day")
    assert "2 categories" in train(lineal, dated(["1.2.10", "1.2.11"]), *Y)
    assert "1 dates are categories too" in train(lineal, dated(["a", "b", "01/02/2024"]), *Y)


def test_dates_with_an_unknown_zone_get_a_warning(lineal):
    rows = dated(["2024-01-31 10:00 EST", "2024-07-01 10:00 EDT"])
    assert "unknown form of time or zone, such as '2024-01-31 10:00 EST'" in train(lineal, rows, *Y)
    assert "warning" not in train(lineal, rows, *Y, "--categorical", "day")
    assert "warning" not in train(lineal, dated(["2024-01-31 storm", "calm"]), *Y)


def test_a_fraction_of_a_second_may_have_any_digits(lineal):
    train(lineal, dated(["2024-01-31 00:00:00.25", "2024-01-31 00:00:00.5Z"]), *Y)
    clean = model(lineal)
    train(
        lineal, dated(["2024-01-31 00:00:00.250000000000", "2024-01-31 00:00:00.5000000000Z"]), *Y
    )
    assert model(lineal) == clean


def test_times_make_neither_a_header_nor_libsvm(lineal):
    notes = train(lineal, "0,2024-01-01 10:30\n3,2024-01-02 11:45\n")
    assert "column 1 has dates" in notes
    assert "has 2 rows" in notes
    assert predict(lineal, "2 Jan 2024 11:45\n") == pytest.approx([3])


def test_other_files_keep_the_origin(lineal):
    write(lineal, "valid", csv(y=[6, 0], DAY=["31.12.2023 23:59:58", "01.02.2024 12:30"]))
    assert "valid rmse 0\n" in train(lineal, dated(TIMES), *Y, "--valid", "valid")
    lineal.ok("train", "valid", *Y, "--continue", "model.json", "-o", "more.json")
    lineal.ok("search", "data", *Y, "--folds", "3", "n_estimators=1,2", "-o", "best.json")
    for name in "more.json", "best.json":
        saved = json.loads((lineal.folder / name).read_text())
        assert saved["learner"]["attributes"]["lineal_dates"] == "0=2024-02-01"


def test_the_cache_folder_keeps_readings_apart(lineal):
    rows, models = "day,y\n" + "01/02/2024,0\n02/01/2024,3\n" * 50000, {}
    for order in "day-first", "month-first", "day-first":
        notes = train(lineal, rows, *Y, "--dates", order, "--cache-dir", "cache")
        assert ("from the cache folder" in notes) == (order in models)
        assert models.setdefault(order, model(lineal)) == model(lineal)
    assert models["day-first"] != models["month-first"]
    assert "has 50000 rows" in train(
        lineal, rows, *Y, "--dates", "day-first", "--cache-dir", "cache", "--skip", "02"
    )


@pytest.mark.parametrize("damage", ["1=2024-02-01", "0=soon", "0", "-1=2024-02-01"])
def test_a_damaged_attribute_is_refused(lineal, damage):
    train(lineal, dated(DAYS), *Y)
    write(lineal, "model.json", model(lineal).replace(b"0=2024-02-01", damage.encode()))
    assert f'"{damage}" in the model' in refusal(lineal, "predict", "model.json", "data")


# ---- Files of several windows, in which the dates start late and show their order only at the end

ROWS, FLAGS = 3000, (*Y, "--drop", "pad", "--memory", "2M")


def long_table(form, first_dated=1200):
    start = datetime(2024, 3, 1, 9)
    days = [(start + timedelta(days=12 * i / (ROWS - 1))).strftime(form) for i in range(ROWS)]
    days[:first_dated] = [""] * first_dated
    return csv(day=days, y=[i // 100 for i in range(ROWS)], pad=["p" * 2000] * ROWS)


def test_windows_and_parts_agree_on_order_and_origin(lineal):
    train(lineal, long_table("%F %T"), *FLAGS, "--memory", "4G")
    clean, values = model(lineal), predict(lineal, long_table("%F %T"))
    rows = long_table("%d/%m/%Y %T")
    assert "with the day first" in train(lineal, rows, *FLAGS)
    assert model(lineal) == clean
    assert predict(lineal, rows, "--memory", "2M") == values
    (lineal.folder / "parts").mkdir()
    header, *body = rows.splitlines(keepends=True)
    for i in range(3):
        write(lineal, f"parts/{i}", header + "".join(body[i * 1000 : i * 1000 + 1000]))
    assert (
        lineal.ok("predict", "model.json", "parts", "--memory", "2M").split()
        == lineal.ok("predict", "model.json", "data").split()
    )

    command = [BUILD / "lineal", "train", "/dev/stdin", *FLAGS]
    piped = subprocess.run(command, input=rows, capture_output=True, text=True, check=False)
    assert '/dev/stdin:1202: "06/03/2024' in piped.stderr
    assert "--dates" in piped.stderr


def test_ranks_agree_on_order_and_origin(lineal, mpirun):
    train(lineal, long_table("%F %T"), *FLAGS)
    clean = model(lineal)
    train(mpirun(3), long_table("%m/%d/%Y %T"), *FLAGS)
    assert model(lineal) == clean


def test_unsorted_dates_have_one_origin_however_they_are_divided(lineal, mpirun):
    days = [datetime(2024, 3, 1) + timedelta(hours=(i + 9) * 7919 % 20000) for i in range(ROWS)]
    rows = csv(day=days, y=[day.month for day in days], pad=["p" * 2000] * ROWS)
    assert f"days since {days[0]:%F}" in train(lineal, rows, *FLAGS, "--memory", "4G")
    clean = model(lineal)
    train(lineal, rows, *FLAGS)
    assert model(lineal) == clean
    (lineal.folder / "parts").mkdir()
    header, *body = rows.splitlines(keepends=True)
    for i in range(5):
        write(lineal, f"parts/{i}", header + "".join(body[i * 600 : i * 600 + 600]))
    for runner in lineal, mpirun(3):
        runner.ok("train", "parts", *EXACT, *FLAGS, "-o", "model.json")
        assert model(lineal) == clean
