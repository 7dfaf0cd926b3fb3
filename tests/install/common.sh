# shellcheck shell=sh
# The shell tests share these: a scratch folder, a broker, and a way to run and count tests.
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

# await COMMAND... repeats a command until it succeeds, for at most a minute.
await() {
    for _ in $(seq 600); do
        ! "$@" || return 0
        sleep 0.1
    done
    false
}

# start_broker CRIERD starts the daemon on a free port, and exports its address as CRIER_SERVER.
start_broker() {
    "$1" --listen 127.0.0.1:0 2>"$work/crierd.log" &
    daemon=$!
    await grep -qs 'listening on' "$work/crierd.log"
    CRIER_SERVER=$(sed -n 's/.*listening on \(127[0-9.:]*\).*/\1/p' "$work/crierd.log")
    export CRIER_SERVER="${CRIER_SERVER:?crierd did not start: $(cat "$work/crierd.log")}"
}

print_totals() {
    echo "$passed passed, $failed failed"
    [ "$failed" -eq 0 ]
}
