#!/usr/bin/env bash
# Builds and tests the release, asan and tsan presets. Every stage runs, whatever failed before.
set -uo pipefail
cd "$(dirname "$0")/.." || exit
python=build/venv/bin/python
reports=build/reports
rm -rf "$reports"
mkdir -p "$reports"
failed=()

# Older sanitizer runtimes crash when a new kernel randomises addresses too widely.
fixed_addresses=(setarch "$(uname -m)" -R)
"${fixed_addresses[@]}" true 2>/dev/null || fixed_addresses=()

stage() { # PRESET [PYTEST ARGUMENTS]
    local preset=$1 launcher=()
    shift
    [[ $preset == release ]] || launcher=("${fixed_addresses[@]}")
    echo "== Testing the $preset build"
    scripts/build.sh "$preset" -DLINEAL_TESTS=ON -DLINEAL_WERROR=ON &&
        LINEAL_BUILD=build/$preset "${launcher[@]}" \
            "$python" -m pytest -q --junitxml="$reports/$preset.xml" "$@" ||
        failed+=("$preset")
}

tsan_works() {
    echo 'int main(void) { return 0; }' |
        "${CC:-cc}" -x c -fsanitize=thread -o "$reports/tsan-probe" - &&
        "${fixed_addresses[@]}" "$reports/tsan-probe"
}

export UBSAN_OPTIONS=${UBSAN_OPTIONS:-print_stacktrace=1}
# Asking for more memory than exists is bad input, which must end in a message.
export ASAN_OPTIONS=${ASAN_OPTIONS:-allocator_may_return_null=1}

stage release
# Python cannot load a sanitized library, so the package is tested on the release build alone.
stage asan tests/cli
if tsan_works; then
    stage tsan tests/cli/test_unit_programs.py -k test_threads
else
    echo "== Skipped the tsan build: ThreadSanitizer does not run on this machine"
fi

((${#failed[@]} == 0)) || echo "Failed on these builds: ${failed[*]}"
"$python" scripts/tally.py "$reports" && ((${#failed[@]} == 0))
