"""Says what two outcomes of a script amount to."""

import re
from enum import Enum
from pathlib import Path

from .compare import difference
from .scripts import Script
from .systems import OUT_OF_TIME, Lineal, Outcome

NAMES_A_FEATURE = re.compile(r"status 1: .*error: (.* not supported.*)")


class Verdict(Enum):
    EQUAL = "equal"
    SAME_SHAPE = "unseeded, and of the same shape"
    UNSUPPORTED = "unsupported, with an error that names the feature"
    STATED = "different, as docs/reference/differences.md states"
    DIFFERENT = "different"
    FAILS = "an error that names no feature, or out of time"
    PEER_FAILS = "left out, as SystemDS fails"
    PEER_TOO_SLOW = "left out, as SystemDS runs out of time"


def judge(script: Script, theirs: Outcome, lineal: Lineal, scratch: Path) -> tuple[Verdict, str]:
    if theirs.failure:
        slow = theirs.failure == OUT_OF_TIME
        return Verdict.PEER_TOO_SLOW if slow else Verdict.PEER_FAILS, theirs.failure
    ours = lineal.run(script, scratch / "first")
    if feature := NAMES_A_FEATURE.match(ours.failure):
        return Verdict.UNSUPPORTED, feature[1]
    if ours.failure:
        return Verdict.FAILS, ours.failure.splitlines()[0]
    found = difference(ours, theirs)
    if not found:
        return Verdict.EQUAL, ""
    # An unseeded draw may hide in any builtin, so a second run tells better than the text does.
    again = lineal.run(script, scratch / "second")
    if again.failure or not difference(ours, again):
        return Verdict.DIFFERENT, found
    found = difference(ours, theirs, tolerance=None)
    return (Verdict.DIFFERENT, f"unseeded; {found}") if found else (Verdict.SAME_SHAPE, "")
