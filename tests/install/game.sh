# shellcheck shell=sh disable=SC2154 # $top and $work are set before this is sourced.
# These tests build a C++ game outside the checkout, with CMake, and play it. The game runs in
# $EMULATOR, and its file ends with $EXE. The broker is at $CRIER_SERVER, and `crier` is on PATH.
EMULATOR='' EXE=''

# play FOLDER/PROGRAM [ARGUMENT...] runs a program that was built in $work.
play() {
    program=$work/$1$EXE
    shift
    # shellcheck disable=SC2086 # The emulator may have options.
    timeout 120 $EMULATOR "$program" "$@"
}

# assert_played FILE checks what one side of the game has printed.
assert_played() {
    [ "$(tr -d '\r' <"$1" | xargs)" = 'score ann 12 gameover ann' ]
}

# game_builds NAME [CMAKE-OPTION...] builds in $work/NAME.
game_builds() {
    name=$1
    shift
    mkdir "$work/$name-source"
    cp "$top"/tests/install/cmake_game/* "$top/tests/client/cpp/game.cpp" "$work/$name-source"
    cmake -S "$work/$name-source" -B "$work/$name" "$@"
    cmake --build "$work/$name"
}

# The command fails if there was nothing to clear.
forget_score() {
    crier clear game/score || true
}

game_plays_alone_in_memory() {
    play "$1/game" memory: >"$work/alone"
    assert_played "$work/alone"
}

game_plays_with_another_process() {
    forget_score
    play "$1/game" "$CRIER_SERVER" judge >"$work/judge" &
    play "$1/online-game" "$CRIER_SERVER" player >"$work/player"
    wait $!
    assert_played "$work/judge"
    assert_played "$work/player"
}

game_without_the_broker_does_not_link_it() {
    grep -q crier_embedded_ "$work/$1/game$EXE"
    [ "$(grep -c crier_embedded_ "$work/$1/online-game$EXE")" -eq 0 ]
}

kit_runs_a_coroutine() {
    play "$1/kit-game"
}

# try_game NAME [CMAKE-OPTION...] runs all of these tests.
try_game() {
    try game_builds "$@"
    try game_plays_alone_in_memory "$1"
    try game_plays_with_another_process "$1"
    try game_without_the_broker_does_not_link_it "$1"
    try kit_runs_a_coroutine "$1"
}
