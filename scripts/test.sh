#!/usr/bin/env bash
# Usage: test.sh [release] [asan] [tsan]
# Builds and tests those presets, whatever failed before. Each leaves its reports in build/reports.
set -uo pipefail
cd "$(dirname "$0")/.." || exit
python=build/venv/bin/python
failed=()

# Older sanitizer runtimes crash when a new kernel randomises addresses too widely.
fixed_addresses=(setarch "$(uname -m)" -R)
"${fixed_addresses[@]}" true 2>/dev/null || fixed_addresses=()

units=tests/cli/test_unit_programs.py

run_pytest() { # PRESET REPORT [PYTEST ARGUMENTS]
    local preset=$1 report=$2 launcher=()
    shift 2
    [[ $preset == release ]] || launcher=("${fixed_addresses[@]}")
    LINEAL_BUILD=build/$preset "${launcher[@]}" \
        "$python" -m pytest -q --junitxml="build/reports/$preset/$report.xml" "$@"
}

build() {
    echo "== Testing the $1 build"
    scripts/build.sh "$1" -DLINEAL_TESTS=ON -DLINEAL_WERROR=ON
}

# The C programs run while pytest collects, which each of xdist's workers would repeat.
stage() { # PRESET [FOLDERS]
    local preset=$1 status=0
    shift
    build "$preset" || return
    run_pytest "$preset" units "$units" >"build/reports/$preset/units.txt" 2>&1 &
    run_pytest "$preset" rest -n auto --maxprocesses 8 --dist loadfile --ignore "$units" "$@" ||
        status=1
    wait $! || status=1
    cat "build/reports/$preset/units.txt"
    return $status
}

tsan_works() {
    echo 'int main(void) { return 0; }' |
        "${CC:-cc}" -x c -fsanitize=thread -o "build/reports/tsan/probe" - &&
        "${fixed_addresses[@]}" "build/reports/tsan/probe"
}

threaded_stage() {
    local status=0
    if ! tsan_works; then
        echo "== Skipped the tsan build: ThreadSanitizer does not run on this machine"
        return
    fi
    build tsan || return
    run_pytest tsan units "$units" -k "test_threads or test_journal" || status=1
    run_pytest tsan rest tests/cli/test_threaded.py || status=1
    return $status
}

export UBSAN_OPTIONS=${UBSAN_OPTIONS:-print_stacktrace=1}
# Asking for more memory than exists is bad input, which must end in a message.
export ASAN_OPTIONS=${ASAN_OPTIONS:-allocator_may_return_null=1}

for preset; do
    rm -rf "build/reports/$preset"
    mkdir -p "build/reports/$preset"
    case $preset in
    release) stage release ;;
    # Python cannot load a sanitized library, so the package is tested on the release build alone.
    asan) stage asan tests/cli ;;
    tsan) threaded_stage ;;
    *) echo "unknown preset '$preset'; the presets are release, asan and tsan" >&2 && false ;;
    esac || failed+=("$preset")
done

((${#failed[@]} == 0)) || echo "Failed on these builds: ${failed[*]}"
"$python" scripts/tally.py "${@/#/build/reports/}" && ((${#failed[@]} == 0))
