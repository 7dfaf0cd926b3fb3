# shellcheck shell=sh
# tools.sh - finds or installs a program that Debian lacks. The check-NAME scripts source it.
#
# What it installs goes under $CRIER_TOOLS, which is crier-tools in the user's cache folder unless
# it is set. So a new build folder downloads nothing again.

: "${CRIER_TOOLS:=${XDG_CACHE_HOME:-$HOME/.cache}/crier-tools}"

# need_conda NAME ARGUMENT... installs packages of conda-forge in $CRIER_TOOLS/NAME, once.
# The arguments are those of `micromamba create`, such as: --platform win-64 --no-deps openssl=3
need_conda() {
    conda_folder=$CRIER_TOOLS/$1
    shift
    [ "$(cat "$conda_folder/.installed" 2>/dev/null)" != "$*" ] || return 0
    if ! command -v micromamba >/dev/null; then
        echo "$0: this needs conda-forge's $*, and micromamba, which would install it, is not on PATH." >&2
        exit 1
    fi
    echo "$0: installing $* from conda-forge in $conda_folder" >&2
    rm -rf "$conda_folder"
    micromamba create --quiet --yes --prefix "$conda_folder" --override-channels \
        --channel conda-forge "$@" >&2 || exit 1
    echo "$*" >"$conda_folder/.installed"
}

# need_tool PROGRAM PACKAGE [FOLDER] puts a program on PATH, from conda-forge if it is not there.
# FOLDER is where the package has the program, if that is not bin.
need_tool() {
    ! command -v "$1" >/dev/null || return 0
    need_conda "$1" "$2"
    PATH=$PATH:$CRIER_TOOLS/$1/${3:-bin}
    export PATH
}
