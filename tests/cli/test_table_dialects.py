"""Any dialect of a table gives the clean file's model and predictions."""

import csv
import gzip
import io
from dataclasses import dataclass
from datetime import date

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from trees import lines, model, train

NAMES = ["größe", "kind", "day", "y"]
WORDS = ["ash", "é; è", 'the "old", oak', "two\nlines", "a|b\tc"]
ROWS = st.tuples(
    st.none() | st.integers(-(10**6), 10**6).map(lambda hundredths: hundredths / 100),
    st.none() | st.sampled_from(WORDS),
    st.none() | st.dates(date(1800, 1, 1), date(2200, 1, 1)),
    st.integers(0, 9),
)
# These settle the decimal mark and the order of dates.
SETTLING = [(0.5, "ash", date(2024, 1, 31), 3), (2.25, "elm", date(2024, 3, 13), 7)]


@dataclass
class Dialect:
    separator: str = ","
    decimal: str = "."
    ending: str = "\n"
    quoting: int = csv.QUOTE_MINIMAL
    encoding: str = "utf-8"
    missing: str = ""
    dates: str = "%Y-%m-%d"
    title: str = ""
    padding: str = ""
    trailing: bool = False
    blank_rows: bool = False
    packed: bool = False

    def spell(self, cell):
        if cell is None:
            return self.missing or ("NA" if self.separator == " " else "")
        if isinstance(cell, date):
            return cell.strftime(self.dates)
        return str(cell).replace(".", self.decimal) if isinstance(cell, float) else str(cell)

    def save(self, rows):
        text = io.StringIO(self.title and self.title + self.ending * 2, newline="")
        text.seek(0, io.SEEK_END)
        for row in [[name + self.padding for name in NAMES], *rows]:
            # The csv module quotes a line break only if its own line ending has that character.
            line = io.StringIO(newline="")
            writer = csv.writer(line, delimiter=self.separator, quoting=self.quoting)
            writer.writerow(map(self.spell, row))
            text.write(line.getvalue()[:-2] + self.separator * self.trailing)
            text.write(self.ending * (1 + self.blank_rows))
        saved = text.getvalue().encode(self.encoding)
        return gzip.compress(saved) if self.packed else saved


DIALECTS = st.builds(
    Dialect,
    separator=st.sampled_from(",;\t| "),
    decimal=st.sampled_from(".,"),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    missing=st.sampled_from(["", "NA", "n/a", "#N/A", "NULL", "nan", "?"]),
    dates=st.sampled_from(["%Y/%m/%d", "%d.%m.%Y", "%m/%d/%Y", "%b %d, %Y", "%FT00:00:00Z"]),
    title=st.sampled_from(["", "Trees"]),
    padding=st.sampled_from(["", " "]),
    trailing=st.booleans(),
    blank_rows=st.booleans(),
    packed=st.booleans(),
)


@settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
@given(rows=st.lists(ROWS, max_size=12), dialect=DIALECTS)
def test_any_dialect_gives_the_clean_result(lineal, rows, dialect):
    rows = rows + SETTLING
    train(lineal, Dialect().save(rows), "--label", "y")
    expected, values = model(lineal), lines(lineal, Dialect().save(rows))
    assert len(values) == len(rows)
    assert lines(lineal, dialect.save(rows)) == values
    train(lineal, dialect.save(rows), "--label", "Y")
    assert model(lineal) == expected
