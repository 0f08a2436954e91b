#!/usr/bin/env bash
# Usage: lint.sh [--format]
# Runs every check, whatever failed before; with --format, lays the code out instead.
set -uo pipefail
cd "$(dirname "$0")/.." || exit
clang_format=${CLANG_FORMAT:-clang-format-14}
clang_tidy=${CLANG_TIDY:-clang-tidy-14}
tools=build/venv/bin

mapfile -t sources < <(find include src tests examples -regextype egrep -regex '.*\.(c|h|cu|cuh|js)')

if [[ ${1:-} == --format ]]; then
    "$clang_format" -i "${sources[@]}" && $tools/ruff check -q --select I --fix && $tools/ruff format
    exit
fi

# A plug-in needs CUDA's or MPI's headers, so it is checked only where CMake builds it.
tidy_sources() {
    local file
    for file in "${sources[@]}"; do
        [[ $file == *.c ]] || continue
        [[ $file != src/cuda/* && $file != src/mpi/* ]] ||
            grep -qF "/$file\"" build/cuda/compile_commands.json || continue
        echo "$file"
    done
}

tidy() {
    cmake --preset cuda --no-warn-unused-cli >/dev/null &&
        tidy_sources | xargs -P "$(nproc)" -n 1 "$clang_tidy" -p build/cuda --quiet \
            --extra-arg=-Wno-unknown-warning-option --extra-arg=-fno-caret-diagnostics
}

failed=()
check() { # NAME COMMAND...
    echo "== $1"
    "${@:2}" || failed+=("$1")
}

check clang-format "$clang_format" --dry-run --Werror "${sources[@]}"
check clang-tidy tidy
check "ruff check" $tools/ruff check
check "ruff format" $tools/ruff format --check
check mypy $tools/mypy

if ((${#failed[@]})); then
    echo "Lint failed: ${failed[*]}"
    exit 1
fi
