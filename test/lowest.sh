#!/usr/bin/env bash
# Runs the library's tests on the lowest versions that setup.py allows and this Python has wheels for.
# Arguments go to pytest. PYTHON=python3.10 gives Ubuntu 22.04's.
set -euo pipefail
cd "$(dirname "$0")/.."

venv=$(mktemp -d)
trap 'rm -rf "$venv"' EXIT
./run uv venv --quiet --python "${PYTHON:-.venv/bin/python}" "$venv"
grep -oE '^        "[a-z.-]+>=[0-9.]+' setup.py | tr -d ' "' |
    ./run uv pip install --quiet --python "$venv" --resolution lowest-direct --only-binary :all: \
        -r - "pytest>=7" "hypothesis>=6.100"
# Some test modules need ROS's messages or the benchmarks' peers.
skipped=(--ignore-glob='*test_'{benchmarks,calibration,docs,drivers,marker_array}.py)
NUMBA_CACHE_DIR=$venv/cache "$venv/bin/python" -m pytest -q -p no:cacheprovider "${skipped[@]}" "${@:-test/library}"
