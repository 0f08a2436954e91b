"""The `lineal` command, which is a program of its own beside the library."""

import os
import signal
import sys

from lineal._folder import find_folder


def main() -> None:
    # Python ignores these two, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    os.execv(find_folder() / "lineal", ["lineal", *sys.argv[1:]])


if __name__ == "__main__":
    main()
