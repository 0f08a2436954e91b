"""Picks the scripts of a folder that can run alone, by their text and nothing else."""

import re
from dataclasses import dataclass
from pathlib import Path

STRING_OR_COMMENT = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|#[^\n]*|/\*.*?\*/""", re.S)
ARGUMENT_WITH_DEFAULT = re.compile(r"\bifdef\s*\(\s*\$\w+")
OUTPUT_ARGUMENT = re.compile(r"\bwrite\s*\([^$\n;]*,\s*\$(\w+)(?=\s*[,)])")
OTHER_MACHINES = re.compile(r"\b(federated|sql)\s*\(|REMOTE_SPARK|FEDERATED")


@dataclass(frozen=True)
class Script:
    name: str
    path: Path
    arguments: tuple[str, ...] = ()

    @property
    def flags(self) -> list[str]:
        return ["-f", str(self.path), *self.arguments]


def code_of(path: Path) -> str:
    text = path.read_text(errors="replace")
    return STRING_OR_COMMENT.sub(lambda found: found[0] if found[0][0] in "\"'" else " ", text)


def why_not_alone(code: str) -> str | None:
    if "$$" in code:
        return "is a template"
    if re.search(r"\bread\s*\(", code):
        return "reads a file"
    if re.search(r"\$\w", OUTPUT_ARGUMENT.sub("", ARGUMENT_WITH_DEFAULT.sub("", code))):
        return "needs an argument"
    if OTHER_MACHINES.search(code):
        return "needs other machines"
    return None


def output_arguments(code: str) -> tuple[str, ...]:
    """Flags that give a file name to each argument that only says where to write."""
    names = sorted(set(OUTPUT_ARGUMENT.findall(code)))
    if not names:
        return ()
    if all(name.isdigit() for name in names):
        return ("-args", *(f"out{i + 1}" for i in range(max(map(int, names)))))
    return ("-nvargs", *(f"{name}=out_{name}" for name in names))


def pick(folder: Path) -> tuple[list[Script], dict[str, str]]:
    """The scripts that run alone, and for each of the others the reason why it does not."""
    picked, passed_over = [], {}
    for path in sorted(folder.rglob("*.dml")):
        name, code = str(path.relative_to(folder)), code_of(path)
        if reason := why_not_alone(code):
            passed_over[name] = reason
        else:
            picked.append(Script(name, path, output_arguments(code)))
    return picked, passed_over
