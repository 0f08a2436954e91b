#!/usr/bin/env bash
# Usage: fuzz.sh SECONDS [TARGET...]
# Runs libFuzzer on each target of tests/fuzz/, or on those named. It does not build.
set -uo pipefail
cd "$(dirname "$0")/.." || exit
seconds=$1
shift
# Targets change their working directory, so all paths are absolute.
build=$(realpath "${LINEAL_BUILD:-build/fuzz}")
corpora=$(realpath -m "${CORPUS:-$build/corpus}")
folder=$PWD/tests/fuzz

targets=("$@")
((${#targets[@]})) || mapfile -t targets < <(basename -s .c "$folder"/fuzz_*.c | cut -d _ -f 2-)

export ASAN_OPTIONS=${ASAN_OPTIONS:-allocator_may_return_null=1}
export UBSAN_OPTIONS=${UBSAN_OPTIONS:-print_stacktrace=1}
[[ ${TMPDIR:-} || ! -w /dev/shm ]] || export TMPDIR=/dev/shm
# Older sanitizer runtimes crash when a new kernel randomises addresses too widely.
fixed_addresses=(setarch "$(uname -m)" -R)
"${fixed_addresses[@]}" true 2>/dev/null || fixed_addresses=()

status=0
for target in "${targets[@]}"; do
    corpus=$corpora/$target
    mkdir -p "$corpus"
    inputs=("$corpus" "$folder/seeds/$target")
    [[ ! -d $folder/findings/$target ]] || inputs+=("$folder/findings/$target")
    [[ ! -f $folder/$target.dict ]] || inputs+=("-dict=$folder/$target.dict")
    if "${fixed_addresses[@]}" "$build/tests/fuzz_$target" "${inputs[@]}" \
        -max_total_time="$seconds" -timeout=20 -max_len=8192 -artifact_prefix="$corpus-" \
        >"$corpus.log" 2>&1; then
        echo "$target: no finding. $(grep -aE '^#[0-9]+.DONE' "$corpus.log")"
    else
        echo "$target: a finding; $corpus.log ends:"
        grep -avE '^#[0-9]+.(NEW|REDUCE|pulse)' "$corpus.log" | tail -n 60
        status=1
    fi
done
exit $status
