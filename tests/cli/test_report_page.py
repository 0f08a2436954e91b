"""The report in headless Chromium. Each test starts it once, and opens several pages."""

import json
import re

import pytest
from browser import PROGRAM, Browser
from recorded import CROWDED, HOSTILE, RIDGE, record_of, write_table

pytestmark = pytest.mark.skipif(not PROGRAM, reason="Chromium is not installed")

COLOURS_DRAWN = """(() => {
  const canvas = document.querySelector("canvas");
  const pixels = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data;
  const drawn = new Set(new Uint32Array(pixels.buffer).map(pixel => pixel & 0xffffff));
  return ["cpu", "gpu", "transfers", "evictions", "reuse"].filter(name => {
    const digits = getComputedStyle(canvas).getPropertyValue(`--${name}`).match(/\\w\\w/g);
    return drawn.has(parseInt(digits.reverse().join(""), 16));
  });
})()"""


@pytest.fixture
def browser(tmp_path):
    with Browser(tmp_path / "profile") as started:
        yield started


def show(browser, lineal, *arguments):
    """Opens the page of a run, narrow and dark and then wide and light, and checks it each time."""
    page = lineal.folder / "run.html"
    page.unlink(missing_ok=True)
    lineal.run(*arguments, "--report", page.name)
    backgrounds = set()
    for width, scheme in ((380, "dark"), (1200, "light")):
        browser.open(page, width, scheme=scheme)
        assert browser.complaints() == []
        assert [url for url in browser.requests() if url != "data:,"] == [page.as_uri()]
        assert browser.evaluate("document.documentElement.scrollWidth") <= width
        assert browser.evaluate("document.querySelectorAll('img, main script').length") == 0
        (text,) = browser.texts("main")
        assert not re.search(r"NaN|undefined|null|false|Infinity|\[object", text)
        backgrounds.add(browser.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2
    return " ".join(browser.texts(".findings li"))


def site(kind, row, device, seconds, **more):
    made_up = {"kind": kind, "row": row, "device": device, "seconds": seconds}
    return {**made_up, "name": None, "count": 2, "bytes": 3 << 20, **more}


# What the page must conclude from made-up times, in a run of ten seconds.
FINDINGS = [
    (
        [site("device_start", "Start-up", "gpu", 6), site("operator", "GPU", "gpu", 1)],
        "Start-up took 6 s (60%): 6 s starting the GPU. The GPU took longer to start than it then "
        "worked, so try --device cpu.",
    ),
    (
        [site("library_start", "Start-up", "gpu", 2), site("operator", "GPU", "gpu", 8)],
        "Start-up took 2 s (20%): 2 s loading an algebra library. That does not grow",
    ),
    (
        [site("upload", "Transfers", "gpu", 7), site("download", "Transfers", "gpu", 1, count=500)],
        "Transfers took 8 s (80%): 3 MiB to the GPU and 3 MiB back, in 502 copies. They are small",
    ),
    (
        [site("upload", "Transfers", "gpu", 8, count=500), site("evict", "Evictions", "gpu", 0)],
        "in 500 copies. Values that had to leave the GPU are copied to it again",
    ),
    (
        [site("stream", "Disk", "cpu", 9), site("operator", "CPU", "cpu", 9)],
        "3 MiB was streamed from disk, in passes that lasted 9 s. Raise --memory",
    ),
    ([site("evict", "Evictions", "cpu", 0), site("spill", "Disk", "cpu", 9)], "--cache-memory"),
    ([site("stage", "Files", "cpu", 9, name="read")], "Reading took 9 s (90%). With --cache-dir"),
    ([site("operator", "Files", "cpu", 9, name="write")], "Writing files took 9 s (90%)."),
    ([site("collective", "Ranks", "cpu", 9)], "Exchanges among ranks took 9 s (90%): 2 of them"),
    ([site("allocate", "Allocation", "cpu", 9)], "for 2 new buffers of 3 MiB"),
    ([site("operator", "CPU", "cpu", 4)], "6 s (60%) passed outside operators."),
]


def findings_from(browser, record):
    return browser.evaluate(f"verdict(describeRun({json.dumps(record)})).textContent")


def test_pages_of_scripts(browser, lineal, pretend_gpu):
    (lineal.folder / "<img>.dml").write_text(f"{RIDGE}# {HOSTILE}\n")
    findings = show(browser, lineal, "<img>.dml", "--device", "cpu")
    assert "Reuse saved about" in findings
    assert browser.texts(".source code") == [*RIDGE.splitlines(), f"# {HOSTILE}"]
    assert browser.texts('[data-line="4"] td')[2:5] == ["CPU", "1", "5"]
    assert browser.evaluate("document.title").startswith("lineal '<img>.dml'")
    assert browser.evaluate(COLOURS_DRAWN) == ["cpu", "reuse"]
    browser.evaluate("[...document.querySelectorAll('.findings a')].at(-1).click()")
    assert browser.texts(".shown .number") == ["4"]
    record = {**record_of(lineal.folder / "run.html"), "seconds": 10, "timeline": {"slices": []}}
    for sites, expected in FINDINGS:
        assert expected in findings_from(browser, {**record, "sites": sites})

    findings = show(browser, lineal, "-s", CROWDED + "stop('<img>')", "-gpu", "--gpu-memory", "3M")
    assert "The GPU's budget of 3 MiB was too small" in findings
    assert "Raise --gpu-memory" in findings
    assert "This run failed" in browser.texts(".banner")[0]
    assert browser.texts(".faulty .source") == ["stop('<img>')"]
    assert {"gpu", "evictions"} <= set(browser.evaluate(COLOURS_DRAWN))

    box = browser.scroll_to("canvas")
    browser.mouse("Moved", box["right"] - 20, box["bottom"] - 5)
    assert browser.evaluate("document.querySelector('#tip:not([hidden])').textContent")
    browser.drag(box["bottom"] - 5, 400, 600)
    assert browser.texts("#timeline header .soft")[0].startswith("Showing")
    assert browser.complaints() == []

    loop = "x = matrix(1, 2, 2)\nfor (i in 1:40000) x = x + 1\nprint(sum(lm(X=x, y=x[, 1])))"
    assert "Reuse was off" in show(browser, lineal, "-s", loop, "-lineage", "none")
    assert "are coalesced" in browser.texts("#timeline .note")[0]
    assert "stdlib/lm.dml" in browser.texts("summary b")


def test_pages_of_trees(browser, lineal):
    for name, offset in (("train.csv", 0), ("valid.csv", 300)):
        write_table(lineal.folder / name, (HOSTILE, "b", "c"), offset=offset)
    data = ("train.csv", "--label", "y")
    show(browser, lineal, "train", *data, "--valid", "valid.csv", "n_estimators=20")
    assert browser.texts(".importances .name")[0] == HOSTILE
    assert len(browser.texts("polyline.curve")) == 2
    phases = browser.texts("#phases td:first-child")
    assert phases[:4] == ["Reading", "Finding cuts", "Binning", "Boosting"]

    record = record_of(lineal.folder / "run.html")
    (fit,) = record["fits"]["latest"]
    fit["metrics"][0]["sets"][1] = [1 + abs(scored - 4) for scored in fit["scored_rounds"]]
    assert "was best near round 4: 1, against 17 at round 20" in findings_from(browser, record)

    space = ("max_depth=1,2,3", "n_estimators=5", "--folds", "3")
    assert "The best of 3 candidates" in show(browser, lineal, "search", *data, *space, "-o", "m")
    assert browser.texts("#search-1 td:first-child") == ["1", "2", "3"]
    assert len(browser.texts("#search-1 circle.fold")) == 9

    show(browser, lineal, "train", "absent.csv")
    assert "absent.csv" in browser.texts(".banner pre")[0]
