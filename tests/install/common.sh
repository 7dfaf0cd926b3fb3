# shellcheck shell=sh
# The shell tests share these: a scratch folder, and a way to run and count tests.
work=$(mktemp -d /tmp/crier-test-XXXXXX)
daemon='' passed=0 failed=0

clean_up() {
    [ -z "$daemon" ] || kill "$daemon"
    rm -rf "$work"
}
trap clean_up EXIT
trap 'exit 1' HUP INT TERM

# try FUNCTION [ARG...] runs a test, which fails at its first failing command.
try() {
    # The test must not run as a condition, where the shell would ignore -e.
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

print_totals() {
    echo "$passed passed, $failed failed"
    [ "$failed" -eq 0 ]
}
