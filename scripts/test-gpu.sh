#!/usr/bin/env bash
# Usage: [LINEAL_BUILD=FOLDER] [PYTHON=PROGRAM] test-gpu.sh [suite] [memcheck] [racecheck]
# Tests a finished build on a GPU. It builds and installs nothing, so it runs on carried binaries.
set -uo pipefail
LINEAL_BUILD=$(realpath "${LINEAL_BUILD:-$(dirname "$0")/../build/release}")
export LINEAL_BUILD LINEAL_REQUIRE_GPU=1
cd "$(dirname "$0")/.." || exit

sanitize() { # TOOL PROGRAM...
    local tool=$1 program
    shift
    for program; do
        LINEAL_CUDA_PLUGIN=$LINEAL_BUILD/liblineal_cuda.so compute-sanitizer --tool "$tool" \
            --error-exitcode 1 "$LINEAL_BUILD/tests/test_$program" '*cuda*' || return
    done
}

(($#)) || set -- suite memcheck racecheck
failed=()
for step; do
    echo "== $step"
    case $step in
    suite) "${PYTHON:-python3}" -m pytest -q ;;
    memcheck) sanitize memcheck operators binning objectives growth model ;;
    racecheck) sanitize racecheck operators ;;
    *) echo "unknown step '$step'; the steps are suite, memcheck and racecheck" >&2 && false ;;
    esac || failed+=("$step")
done

if ((${#failed[@]})); then
    echo "Failed: ${failed[*]}"
    exit 1
fi
echo "Passed: $*"
