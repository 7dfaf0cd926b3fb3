# shellcheck shell=sh
# install.sh - installs the package outside the source tree, with Debian's tools and no index.
# The scripts check and bench/run source it, after setting $here to this folder.

work=$(mktemp -d "${TMPDIR:-/tmp}/crier-python-XXXXXX")
trap 'rm -rf "$work"' EXIT
trap 'exit 1' HUP INT TERM
export PYTHONDONTWRITEBYTECODE=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_NO_INDEX=1 PIP_NO_CACHE_DIR=1

# quietly COMMAND... shows a command's output only if it fails.
quietly() {
    "$@" >"$work/output" 2>&1 || { cat "$work/output" >&2 && exit 1; }
}

# A build writes into its source folder, so it gets a copy of what it needs, in $work/source.
copy_source() {
    mkdir "$work/source"
    # shellcheck disable=SC2154 # The script that sources this file sets it.
    tar -C "$here/../.." -c --mode u+w --exclude=client/python/build --exclude=client/js \
        --exclude=client/csharp configure.ac proto broker client | tar -C "$work/source" -x
}

# install_into NAME REQUIREMENT makes the environment $work/NAME, with the package in it.
install_into() {
    /usr/bin/python3 -m venv --system-site-packages --without-pip "$work/$1"
    quietly "$work/$1/bin/python3" -m pip install --no-build-isolation "$2"
}

# This installs a wheel in $work/from-wheel.
install_wheel() {
    copy_source
    quietly /usr/bin/python3 -m build --wheel --no-isolation --outdir "$work" \
        "$work/source/client/python"
    install_into from-wheel "$work"/crier-*.whl
}
