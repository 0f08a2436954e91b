#!/usr/bin/env bash
# Usage: build.sh PRESET [CMAKE OPTIONS]
set -euo pipefail
cd "$(dirname "$0")/.."
preset=$1
shift

build() {
    cmake --preset "$preset" --log-level=WARNING -Wno-dev --no-warn-unused-cli "$@" >/dev/null &&
        cmake --build --preset "$preset"
}

# The release folder keeps the -Werror that `make test` gave it, which spares a rebuild, but a
# new compiler's warning must not stop a plain `make`.
if [[ $preset == release && $# == 0 ]] &&
    grep -qs '^LINEAL_WERROR:BOOL=ON' build/release/CMakeCache.txt; then
    build || build -DLINEAL_WERROR=OFF
else
    build "$@"
fi
[[ $preset != release ]] || ln -sfn release/lineal build/lineal
