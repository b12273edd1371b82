#!/usr/bin/env bash
# Runs the library's tests on the lowest versions that setup.py allows and Python has wheels for.
# That is a Python as old as ROS's, if there is one; PYTHON=python3.10 gives Ubuntu 22.04's.
# Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."

venv=$(mktemp -d)
trap 'rm -rf "$venv"' EXIT
python=${PYTHON:-$(./run uv python find --system '>=3.10,<3.13' 2> /dev/null || echo .venv/bin/python)}
./run uv venv --quiet --python "$python" "$venv"
grep -oE '^        "[a-z.-]+>=[0-9.]+' setup.py | tr -d ' "' |
    ./run uv pip install --quiet --python "$venv" --resolution lowest-direct --only-binary :all: \
        -r - "pytest>=9" "hypothesis>=6.160"
# Some test modules need ROS's messages or the benchmarks' peers.
skipped=(--ignore-glob='*test_'{benchmarks,calibration,docs,drivers,marker_array,mounting,recordings}.py)
NUMBA_CACHE_DIR=$venv/cache "$venv/bin/python" -m pytest -q -p no:cacheprovider "${skipped[@]}" "${@:-test/library}"
