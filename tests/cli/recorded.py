"""What a report's page and a trace hold, without a browser."""

import json
import re
from collections import defaultdict

HOSTILE = "</script><img src=x onerror=\"document.title='run'\"><!--&amp;"

RIDGE = """X = rand(rows=2000, cols=40, seed=1)
y = rand(rows=2000, cols=1, seed=2)
for (i in 1:6) {
  A = t(X) %*% X
  w = solve(A + diag(matrix(i, 40, 1)), t(X) %*% y)
  print(sum(w))
}
"""

# Its four matrices of 800 KB cannot all stay in 3 MiB.
CROWDED = """A = rand(rows=2000, cols=50, seed=1)
B = rand(rows=2000, cols=50, seed=2)
C = rand(rows=2000, cols=50, seed=3)
D = rand(rows=2000, cols=50, seed=4)
for (i in 1:3) {
  print(sum(A * i) + sum(B * i))
  print(sum(C * i) + sum(D * i))
}
"""


def strict_json(text):
    def refuse(word):
        raise ValueError(f"{word} is not JSON")

    return json.loads(text, parse_constant=refuse)


def record_of(path):
    page = path.read_text(encoding="utf-8")
    return strict_json(re.search(r'id="record"[^>]*>(.*?)</script>', page, re.S)[1])


def sites_of(record, **wanted):
    return [site for site in record["sites"] if wanted.items() <= site.items()]


def total(record, field, **wanted):
    return sum(site[field] for site in sites_of(record, **wanted))


def slices_of(record):
    """Each as its site, count, start and length."""
    flat = record["timeline"]["slices"]
    return [
        (record["sites"][flat[i]], flat[i + 5], flat[i + 2], flat[i + 3])
        for i in range(0, len(flat), 7)
    ]


def tracks_of(path):
    """A trace's slices and instants by the name of their track. It checks that they nest."""
    events = strict_json(path.read_text(encoding="utf-8"))["traceEvents"]
    names = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
    tracks = defaultdict(list)
    for event in events:
        if event["ph"] in ("X", "i"):
            tracks[names[event["tid"]]].append(event)
    for track in tracks.values():
        ends, latest = [], 0
        for event in track:
            start = round(event["ts"] * 1000)
            end = start + round(event.get("dur", 0) * 1000)
            while ends and ends[-1] <= start:
                ends.pop()
            assert latest <= start <= end <= (ends[-1] if ends else end), event
            ends.append(end)
            latest = start
    return tracks


def write_table(path, names=("a", "b", "c"), rows=300, offset=0):
    """The label follows the first column, with some noise."""
    quoted = ['"' + name.replace('"', '""') + '"' for name in names]
    lines = [",".join([*quoted, "y"])]
    for i in range(offset, offset + rows):
        cells = [i * 37 % 101, i * 53 % 89, i * 11 % 7]
        lines.append(",".join(map(str, [*cells, int(cells[0] + i * 29 % 61 > 80)])))
    path.write_text("\n".join(lines) + "\n")
