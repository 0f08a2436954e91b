"""The two systems, each of which runs a script in an empty folder and gives its outcome."""

import hashlib
import select
import shutil
import subprocess
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bench import systemds

from .scripts import Script

OUT_OF_TIME = "ran out of time"


@dataclass(frozen=True)
class Outcome:
    failure: str  # empty if the script ran to its end
    printed: str
    files: Path


def unpack_scripts(folder: Path) -> Path:
    """Puts the oracle's own builtins and nn library in folder/scripts."""
    if not (folder / "scripts").is_dir():
        with zipfile.ZipFile(systemds.HOME / "SystemDS.jar") as jar:
            jar.extractall(folder, [name for name in jar.namelist() if name.endswith(".dml")])
    return folder / "scripts"


class Desk:
    """A working folder with links to what scripts may source or read."""

    def __init__(self, folder: Path, links: Sequence[Path]) -> None:
        self.folder = folder
        folder.mkdir()
        for target in links:
            (folder / target.name).symlink_to(target)

    def clear_into(self, files: Path) -> None:
        shutil.rmtree(files, ignore_errors=True)
        files.mkdir(parents=True)
        for entry in self.folder.iterdir():
            if not entry.is_symlink() and entry.name != "scratch_space":
                shutil.move(entry, files)


class Lineal:
    def __init__(self, command: Sequence[str], desk: Desk, seconds: float) -> None:
        self.command, self.desk, self.seconds = command, desk, seconds

    def run(self, script: Script, files: Path) -> Outcome:
        try:
            done = subprocess.run(
                [*self.command, *script.flags],
                cwd=self.desk.folder,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=self.seconds,
                check=False,
            )
            failure = f"status {done.returncode}: {done.stderr}" if done.returncode else ""
            printed = done.stdout
        except subprocess.TimeoutExpired:
            failure, printed = OUT_OF_TIME, ""
        self.desk.clear_into(files)
        return Outcome(failure, printed, files)


class SystemDS:
    """Asks about each script once, and keeps the answer under a hash of its text and arguments."""

    def __init__(self, answers: Path, desk: Desk, seconds: float) -> None:
        self.answers, self.desk, self.seconds = answers, desk, seconds
        self.jvm: subprocess.Popen[str] | None = None

    def run(self, script: Script) -> Outcome:
        digest = hashlib.sha256(script.path.read_bytes() + repr(script.arguments).encode())
        answer = self.answers / f"{script.name}.{digest.hexdigest()[:12]}"
        failure, printed = answer / "failure", answer / "printed"
        # A longer limit is worth another try.
        waited = answer / "seconds"
        if not failure.exists() or (
            failure.read_text() == OUT_OF_TIME and float(waited.read_text()) < self.seconds
        ):
            answer.mkdir(parents=True, exist_ok=True)
            reply = self.ask([str(printed), "-exec", "singlenode", *script.flags])
            self.desk.clear_into(answer / "files")
            if reply:
                printed.write_text("")  # an endless loop may have printed a great deal
            waited.write_text(str(self.seconds))
            failure.write_text(reply)
        text = printed.read_text(errors="replace").partition("SystemDS Statistics:")[0]
        return Outcome(failure.read_text(), text, answer / "files")

    def ask(self, fields: Sequence[str]) -> str:
        self.jvm = self.jvm or self.start()
        assert self.jvm.stdin and self.jvm.stdout
        print(*fields, sep="\t", file=self.jvm.stdin, flush=True)
        if not select.select([self.jvm.stdout], [], [], self.seconds)[0]:
            self.close()
            return OUT_OF_TIME
        reply = self.jvm.stdout.readline()
        if not reply:
            self.close()
            raise RuntimeError(f"the JVM ended during {' '.join(fields[1:])}")
        return reply.strip()

    def start(self) -> "subprocess.Popen[str]":
        # SystemDS brings the compiler Janino, so no JDK is needed. With one processor, a parfor
        # prints in the order of its trips.
        driver = str(Path(__file__).with_name("Batch.java"))
        options = ("-XX:ActiveProcessorCount=1", "-Xmx4g")
        return subprocess.Popen(
            [*systemds.java(*options), "org.codehaus.janino.SimpleCompiler", driver, "Batch"],
            cwd=self.desk.folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )

    def close(self) -> None:
        if self.jvm:
            self.jvm.kill()
            self.jvm.communicate()
            self.jvm = None
