"""With any allocation refused, a command gives the right result or a clean error, with no leak.

Each is refused alone, and with all after it. After an error, the same context must give the right
result. Beyond the core scenarios, one allocation is tried for each call stack that no earlier
scenario had; LINEAL_EVERY_ALLOCATION=1 tries them all.
"""

import gzip
import json
import os
import re
import shutil

import pytest
from allocation_sweep import NUMBER, equal_but_for_rounding, identical, sweep, with_names
from conftest import BUILD, ROOT, Lineal

FIXTURES = ROOT / "tests" / "fixtures"
EVERY = os.environ.get("LINEAL_EVERY_ALLOCATION") == "1"

CORE = {"language", "engine", "engine on the device", "train", "train on the device"}
SANITIZED = b"__asan_init" in (BUILD / "lineal").read_bytes()
FRAMES = 3 if SANITIZED else 4  # of a call stack, that tell it from others

MARKET = "%%MatrixMarket matrix"
CPU = "--device cpu --threads 1"
GPU = "--device cuda --threads 1"


def script(name, flags=CPU):
    return f"../scripts/{name}.dml {flags}"


SCRIPTS = {
    "language": [script("language", f"{CPU} -config ../config.xml -nvargs by=3 word=abc")],
    **{
        name: [script(name)]
        for name in (
            *("engine", "partial", "algebra", "statistics", "sparse", "library"),
            *("matrix_files", "sparse_files", "foreign_files", "frame_files"),
            *("frames", "text", "transform"),
        )
    },
    "parfor": [script("parfor", "--device cpu --threads 3")],
    "parfor on the device": [script("parfor", "--device cuda --threads 3")],
    "engine on the device": [script("engine", f"{GPU} -config ../fusing.xml")],
    "placement": [script("engine", "--threads 1")],
    "graphs": [script("graphs", f"{GPU} -lineage none")],
    "blocks": [script("budget", f"{CPU} --memory 256K")],
    "blocks on the device": [script("budget", f"{GPU} --gpu-memory 256K")],
    "two devices": [script("budget", "--device cuda:0,1 --threads 1 --gpu-memory 1M")],
    "evictions": [script("evictions", f"{GPU} --gpu-memory 600K --memory 600K")],
    "spilled results": [script("evictions", f"{CPU} --memory 600K")],
    "cache folder": [script("saved", f"{CPU} --cache-dir cache")] * 2,
    "trace": [script("traced", f"{CPU} -lineage"), f"replay w.csv.lineage -o again {CPU}"],
    "compact trace": [
        script("traced", f"{CPU} -lineage dedup"),
        f"replay w.csv.lineage -o again {CPU}",
    ],
    "trace of SystemDS": [f"replay ../out.lineage -o again {CPU}"],
    "loop of SystemDS": [f"replay ../loop/out.lineage -o again {CPU}"],
    "C": ["api script"],
}

SMALL = "n_estimators=2 max_depth=2 min_child_weight=0"
TRAIN = f"train ../rows.csv --label y --drop class,query {SMALL}"
CLASSES = f"../rows.csv --label class --drop y,query {SMALL}"
SEARCH = "search ../rows.csv --label y --drop class,query --folds 2 max_depth=1,2 -o model.json"
TREES = {
    "train": [f"{TRAIN} -o model.json {CPU}"],
    "train on the device": [f"{TRAIN} --valid ../rows.csv -o model.ubj {GPU}"],
    "train on two devices": [f"{TRAIN} -o model.ubj --device cuda:0,1 --threads 1"],
    "pages": [
        f"train ../long.csv n_estimators=1 max_depth=2 max_bin=8 -o model.ubj --categorical 2 "
        f"--valid ../long.csv eval_metric=auc {GPU} --gpu-memory 80K --memory 120K"
    ],
    "sparse pages": [f"train ../long.libsvm {SMALL} -o model.ubj {CPU} --memory 200K"],
    "classes": [
        f"train {CLASSES} --weight w --valid ../rows.csv early_stopping_rounds=1 eval_metric=auc "
        f"num_leaves=3 subsample=0.8 colsample_bynode=0.7 -o model.json {CPU}",
        f"predict model.json ../reordered.csv --output class --keep kind -o classes.csv {CPU}",
    ],
    "constraints": [
        f"{TRAIN} objective=reg:quantileerror quantile_alpha=[0.2,0.8] -o model.json {CPU} "
        "monotone_constraints=[1,0,0,0,0] interaction_constraints=[[0,1],[2,3]]"
    ],
    "ranking": [
        f"train ../rows.libsvm objective=rank:ndcg {SMALL} --valid ../rows.libsvm -o m.ubj "
        f"--categorical 90 {CPU}",
        f"predict m.ubj ../rows.libsvm {CPU}",
    ],
    "weighted queries": [
        f"train ../rows.csv --label w --group query --weight share --drop class {SMALL} "
        f"objective=rank:pairwise -o model.json {CPU}"
    ],
    "SHAP": [f"predict ../model.json ../rows.csv --output shap {CPU}"],
    "parts and encodings": [
        f"train ../tables --label y --valid ../utf16.csv {SMALL} -o model.json {CPU}"
    ],
    "untidy": [
        f"train ../untidy.csv --label price {SMALL} -o model.json {CPU}",
        f"predict model.json ../untidy.csv {CPU}",
    ],
    "checkpoint": [
        f"train ../numbers.csv n_estimators={rounds} --checkpoint saved -o {rounds}.json {CPU}"
        for rounds in (1, 2)
    ],
    "continue": [f"{TRAIN} --continue ../model.json -o model.json {CPU}"],
    "cached trees": [
        f"train ../long.csv n_estimators=2 max_depth={depth} -o {name} --cache-dir cache {CPU}"
        for depth, name in ((2, "first"), (1, "same_bins"), (2, "same_trees"))
    ],
    "predict on the device": [f"predict ../models/dart.json ../models/rows.csv {GPU}"],
    "predict with LightGBM's": [f"predict ../models/poisson.txt ../models/rows.csv {CPU}"],
    "convert": [f"convert ../models/classes.ubj --to lightgbm -o model.txt {CPU}"],
    "convert LightGBM's": [f"convert ../models/poisson.txt --to xgboost -o model.json {CPU}"],
    "info": [f"info ../models/binary.json {CPU}"],
    "search": [f"{SEARCH} n_estimators=1,2 --out-of-fold held.csv {CPU}"],
    "search in lanes": [f"{SEARCH} n_estimators=1 --device cuda --threads 2 --jobs 2"],
    "search by groups": [f"{SEARCH} n_estimators=3 --group w eta=1e30,0.3 {CPU}"],
    "random search": [
        f"search {CLASSES} --folds 2 --draws 2 --shuffle eta=0.1..1:log "
        f"early_stopping_rounds=1 --scoring accuracy {CPU}"
    ],
    **{
        f"C: {name}": [f"api {name}"]
        for name in ("callbacks", "boosters", "batches", "one-pass", "layouts", "scorer")
    },
}

REPORTED = "-stats --stats-json stats.json --report run.html --trace trace.json"
REPORTS = {
    "script": [f"-s 'print(sum(seq(1, 9) * 2))' -explain {REPORTED} {GPU}"],
    "training": [f"{TRAIN} --valid ../rows.csv --report run.html {CPU}"],
    "search": [f"{SEARCH} n_estimators=1 --report run.html {CPU}"],
    "machine": [f"info {CPU}"],
}


def table(count):
    lines = (
        f"{i * i % 7 / 2},{'abc'[i % 3]},{i // 6},{1 + i % 2},{1 + i // 12},"
        f"{i * 5 % 11},{i % 4 or ''},k{5 - i % 6}\n"
        for i in range(count)
    )
    return "y,class,query,w,share,a,b,kind\n" + "".join(lines)


def numbers(count):
    return "".join(f"{i % 3 % 2},{i * i % 89},{6 - i % 7}\n" for i in range(count))


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    shutil.copytree(ROOT / "tests" / "faults" / "scripts", folder / "scripts")
    shutil.copytree(FIXTURES / "models", folder / "models")
    traces = json.loads((FIXTURES / "systemds" / "traces.json").read_text())
    loop = next(case for case in traces.values() if "patch" in case["out.lineage"])
    files = {
        "config.xml": "<root><sysds.localtmpdir>unused</sysds.localtmpdir></root>",
        "fusing.xml": "<root><eager-fusion>true</eager-fusion></root>",
        "homes.csv": 'city,"size",price\nRome,1,2\nOslo,,4\nRome,3,\n,9,6\n',
        "numbers.csv": numbers(12),
        "long.csv": numbers(1500),
        "rows.csv": table(24),
        "untidy.csv": "Sales\r\n\r\n Price ;Day;Note;\r\n"
        + "".join(f'{i},5;2024-03-{10 + i};"line\r\n{i % 2}";\r\n' for i in range(6)),
        "reordered.csv": "kind,b,a,share\nk5,1,2,1\nk0,,9,2\n",
        "rows.libsvm": "".join(
            f"{i % 3}:2 qid:{i // 6} 90:{i % 3} {i % 5}:{i}\n" for i in range(24)
        ),
        "long.libsvm": "".join(f"{i % 3} {i % 90}:{i % 7}\n" for i in range(1500)),
        "symmetric.mtx": f"{MARKET} coordinate real symmetric\n2 2 2\n1 1 3\n2 1 4\n",
        "array.mtx": f"{MARKET} array real general\n2 1\n5\n6\n",
        "mapped.mtx": f"{MARKET} array real general\n" + ("%" * 1023 + "\n") * 1024 + "2 1\n7\n8\n",
        "meta/column.names": "city\n",
        "meta/Recode/city.map": '"Oslo",1,1\n"Rome",2,2\n',
        "utf16.csv": table(6).encode("utf-16"),
        "parts/1.csv": "1,2\n",
        "parts/2.csv.gz": gzip.compress(b"3,4\n"),
        "tables/1.csv": table(12).replace("k1", "\xe9").encode("cp1252"),
        "tables/2.csv.gz": gzip.compress(table(12).encode()),
        **traces["t(X) %*% (w * (X %*% v))"],
        **{f"loop/{name}": text for name, text in loop.items()},
    }
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True, parents=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    Lineal(folder).ok(*f"{TRAIN} -o model.json {CPU}".replace("../", "").split())
    return folder


def check(folder, commands, agree, is_core=False):
    frames = 0 if EVERY or (is_core and not SANITIZED) else FRAMES
    result = sweep(folder, commands, agree, frames)
    print(
        f"{result.tried} of {result.requests} requests refused in {result.trials} trials, "
        f"{result.tried_on_device} of them the device's"
    )
    if result.faults:
        shown = with_names("\n\n".join(result.faults[:40]))
        pytest.fail(f"{len(result.faults)} faults:\n{shown}", pytrace=False)
    assert result.requests > 0
    if frames == 0:
        assert result.tried == result.requests
        assert result.errors > 0


@pytest.mark.parametrize("name", SCRIPTS)
def test_scripts(inputs, name):
    check(inputs, SCRIPTS[name], equal_but_for_rounding, name in CORE)


@pytest.mark.parametrize("name", TREES)
def test_trees(inputs, name):
    check(inputs, TREES[name], identical, name in CORE)


RECORD = re.compile(rb'type="application/json">(.*?)</script>')
DEPEND_ON_HITS = {"sites", "timeline", "memory", "traceEvents", "heavy_hitters"}


def facts(value, path=()):
    """What a JSON value says, less what depends on the clock or on earlier runs."""
    if path and path[0] in DEPEND_ON_HITS:
        return {(path, bool(value))}
    if isinstance(value, dict):
        return set().union(*(facts(item, (*path, key)) for key, item in value.items()))
    if isinstance(value, list):
        return set().union(*(facts(item, path) for item in value))
    is_finding = isinstance(value, float) and "latest" in path and "seconds" not in path[-1]
    return {(path, value if is_finding or isinstance(value, str) else None)}


def labels(text):
    lines = text.partition(b"Heavy hitter")[0].splitlines()
    return [NUMBER.sub(b"", line) for line in lines if not line.startswith(b"#")]


def tell_the_same(got, expected, name, after_failure):
    """Unless it tells of a failure, a report may lack things only if it says so."""
    if name == "stdout":
        return labels(got) == labels(expected)
    if name.endswith(".html"):
        if RECORD.sub(b"", got) != RECORD.sub(b"", expected):
            return False
        got, expected = (RECORD.search(page)[1] for page in (got, expected))
    try:
        got = json.loads(got)
    except ValueError:
        return False
    return after_failure or got.get("incomplete") or facts(got) >= facts(json.loads(expected))


@pytest.mark.parametrize("name", REPORTS)
def test_reports(inputs, name):
    check(inputs, REPORTS[name], tell_the_same)
