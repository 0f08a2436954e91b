"""Where the library, the program and the plug-in lie."""

import os
from pathlib import Path

import lineal

LIBRARY = "liblineal.so"


def find_folder() -> Path:
    """An installed package carries them; a checkout has them in a build folder."""
    package = Path(__file__).resolve().parent
    build = Path(os.environ.get("LINEAL_BUILD", package.parent.parent / "build" / "release"))
    for folder in (*map(Path, lineal.__path__), build):
        if (folder / LIBRARY).exists():
            return folder.resolve()
    raise ImportError(
        f"{LIBRARY} is in neither {package} nor {build}. "
        "Run `pip install .`, or run `make`, or set LINEAL_BUILD to a build folder."
    )
