"""Trains and predicts through the program."""

import json

# One tree that fits its rows exactly.
EXACT = ("n_estimators=1", "learning_rate=1", "reg_lambda=0", "min_child_weight=0")


def write(lineal, name, content):
    (lineal.folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def csv(**columns):
    rows = [columns, *zip(*columns.values(), strict=True)]
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def train(lineal, content, *flags):
    """Writes model.json, and gives the run's messages."""
    result = lineal.run("train", write(lineal, "data", content), "-o", "model.json", *EXACT, *flags)
    assert result.returncode == 0, result.stderr
    return result.stderr


def model(lineal):
    return (lineal.folder / "model.json").read_bytes()


def learner(lineal):
    def refuse(word):
        raise AssertionError(f"{word} is not JSON")

    return json.loads(model(lineal), parse_constant=refuse)["learner"]


def lines(lineal, content, *flags):
    return lineal.ok("predict", "model.json", write(lineal, "new", content), *flags).splitlines()


def predict(lineal, content, *flags):
    return [float(line) for line in lines(lineal, content, *flags)]


def refusal(lineal, *arguments):
    result = lineal.run(*arguments)
    assert result.returncode in (1, 2), (result.returncode, result.stderr)
    assert "Sanitizer" not in result.stderr, result.stderr
    return result.stderr
