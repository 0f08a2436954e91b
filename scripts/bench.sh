#!/usr/bin/env bash
# Usage: [LINEAL_BUILD=FOLDER] [PYTHON=PROGRAM] bench.sh [--help | OPTIONS]
# Times a finished build. It builds and installs nothing, so it runs on carried binaries.
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
# The installed peers are built for python3, so another interpreter brings its own.
[[ -n ${PYTHON:-} ]] || PYTHONPATH=${PYTHONPATH:+$PYTHONPATH:}$root/build/peers
PYTHONPATH=$root:$root/python${PYTHONPATH:+:$PYTHONPATH} exec "${PYTHON:-python3}" -m bench "$@"
