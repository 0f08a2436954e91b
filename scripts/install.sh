#!/usr/bin/env bash
# Usage: install.sh [build] [test] [browser] [fuzz] [lint] [peers]
# Installs what those jobs lack: system packages through apt, Python ones under build/.
set -euo pipefail
cd "$(dirname "$0")/.."

missing=()

want_packages() {
    local package
    for package; do
        dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
            missing+=("$package")
    done
}

want_program() { # PROGRAM PACKAGE
    command -v "$1" >/dev/null || missing+=("$2")
}

want_python() {
    python3 -c 'import ensurepip, venv' 2>/dev/null || missing+=(python3-venv)
}

want_java() {
    java --version 2>/dev/null | grep -qE '^[a-z]+ (1[7-9]|[2-9][0-9])' ||
        missing+=(openjdk-17-jre-headless)
}

install_missing() {
    ((${#missing[@]})) || return 0
    local as_root=()
    ((EUID == 0)) || as_root=(sudo)
    if [[ ${LINEAL_NO_APT:-} ]] || ! type apt-get "${as_root[@]}" >/dev/null 2>&1; then
        # They may be there under other names; if not, the build says what it cannot find.
        echo "note: not installing these Debian packages: ${missing[*]}" >&2
        return 0
    fi
    echo "Installing ${missing[*]}"
    "${as_root[@]}" apt-get update -qq || echo "note: some package lists are stale" >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# A copy of the requirements in FOLDER marks a finished installation.
pip_install() { # REQUIREMENTS FOLDER [PIP OPTIONS]
    local requirements=$1 stamp=$2/installed.txt
    shift 2
    cmp -s "$requirements" "$stamp" && return 0
    echo "Installing $requirements"
    [[ -x build/venv/bin/pip ]] || python3 -m venv build/venv
    build/venv/bin/python -m pip install --quiet -r "$requirements" "$@"
    cp "$requirements" "$stamp"
}

for job; do
    case $job in
    build)
        want_program cmake cmake
        want_program ninja ninja-build
        want_packages build-essential libopenblas-dev libjson-c-dev libxxhash-dev libexpat1-dev
        want_packages libpcre2-dev zlib1g-dev
        ;;
    test)
        want_python
        want_packages libcmocka-dev openmpi-bin libopenmpi-dev
        want_program pkg-config pkg-config
        ;;
    browser)
        want_program chromium chromium
        ;;
    fuzz)
        want_packages clang-14 libclang-rt-14-dev
        ;;
    lint)
        # Other versions lay code out differently and find other faults.
        want_program clang-format-14 clang-format-14
        want_program clang-tidy-14 clang-tidy-14
        ;;
    peers)
        want_python
        want_java
        want_program valgrind valgrind
        ;;
    *)
        echo "install.sh: unknown job '$job'; the jobs are build, test, browser, fuzz, lint" \
            "and peers" >&2
        exit 2
        ;;
    esac
done
install_missing

for job; do
    case $job in
    test) pip_install requirements-dev.txt build/venv ;;
    peers) pip_install requirements-peers.txt build/peers --no-deps --upgrade --target build/peers ;;
    esac
done
