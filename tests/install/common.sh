# shellcheck shell=sh
# What the scripts of this folder share: a scratch folder, and tests that are counted.
work=$(mktemp -d /tmp/crier-test-XXXXXX)
daemon='' passed=0 failed=0
trap '[ -z "$daemon" ] || kill "$daemon"; rm -rf "$work"' EXIT
trap 'exit 1' HUP INT TERM

# try FUNCTION [ARG...] runs a test, which fails at its first failing command.
try() {
    # Not as a condition, where the shell would ignore -e.
    (set -ex && "$@") >"$work/output" 2>&1
    status=$?
    if [ "$status" -eq 0 ]; then
        echo "ok   $*"
        passed=$((passed + 1))
    else
        echo "FAIL $*"
        tail -n 30 "$work/output"
        failed=$((failed + 1))
    fi
}

conclude() {
    echo "$passed passed, $failed failed"
    [ "$failed" -eq 0 ]
}
