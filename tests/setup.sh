# shellcheck shell=bash
# What tests/run, tests/coverage and .ci/run share.

# shellcheck source=app/build/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/../app/build/setup.sh"

test_packages=("${build_packages[@]}" libcmocka-dev locales sqlite3)
[ -n "${PYTHON:-}" ] || test_packages+=(python3-pandas python3-pytest python3-pytest-xdist)

# run_tests BUILD [PYTEST_ARGUMENT...]: the C tests of .build/BUILD, and pytest on its program.
run_tests() {
    local folder=$root/.build/$1 python=${PYTHON:-/usr/bin/python3} workers=()
    shift
    if "$python" -c 'import xdist' 2>/dev/null; then workers=(-n auto --maxprocesses 8 --dist loadfile); fi
    # Tests share the cores, which a thread that spins while it waits would waste.
    # The C tests run beside the others, since the longest of them would leave the other cores idle.
    OMP_WAIT_POLICY=passive ctest --test-dir "$folder" --output-on-failure -j "$(nproc)" >"$folder/ctest.log" 2>&1 &
    local ctest=$! status=0
    EVOTRADE=$folder/evotrade "$python" -m pytest -q -rsfE -p no:cacheprovider "${workers[@]}" "$@" || status=$?
    wait "$ctest" || status=$?
    cat "$folder/ctest.log"
    return "$status"
}
