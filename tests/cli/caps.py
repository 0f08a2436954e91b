"""Runs the program with little memory, processor time and stack."""

import resource
import subprocess

from conftest import BUILD

MIB = 1 << 20
_PROGRAM = (BUILD / "lineal").read_bytes()
SANITIZED = b"__asan_init" in _PROGRAM or b"__tsan_init" in _PROGRAM


def capped(lineal, *arguments, threads=1, seconds=10):
    """A run with 2 GiB of addresses and 512 KiB of stack. Sanitizers need far more of all three."""
    caps = {resource.RLIMIT_CPU: seconds * (20 if SANITIZED else 1)}
    if not SANITIZED:
        caps |= {resource.RLIMIT_AS: 2048 * MIB, resource.RLIMIT_STACK: MIB // 2}

    def apply_caps():
        for kind, most in caps.items():
            resource.setrlimit(kind, (most, most))

    return subprocess.run(
        [BUILD / "lineal", *arguments, "--threads", str(threads), "--device", "cpu"],
        cwd=lineal.folder,
        preexec_fn=apply_caps,
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )


def capped_script(lineal, text, *flags, **caps):
    (lineal.folder / "a.dml").write_text(text)
    return capped(lineal, "a.dml", *flags, **caps)


def printed(result):
    assert result.returncode == 0, (result.returncode, result.stderr)
    return result.stdout.splitlines()


def refusal(result):
    """The first line of the message."""
    assert result.returncode == 1, (result.returncode, result.stderr)
    return result.stderr.splitlines()[0]


def numbered(count, pattern, separator="\n"):
    """The pattern with each number from 1 in place of its @."""
    return separator.join(pattern.replace("@", str(i)) for i in range(1, count + 1))
