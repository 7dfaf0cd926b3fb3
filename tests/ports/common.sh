# shellcheck shell=sh
# The check of each port sources this, in the build folder. What it builds is in tests/ports/out.
here=$(cd "$(dirname "$0")" && pwd)
top=$(cd "$here/../.." && pwd)
build=$PWD
port=${0##*/check-}
out=$build/tests/ports/out/$port
# shellcheck source=tests/install/common.sh
. "$top/tests/install/common.sh"
# shellcheck source=tests/support/tools.sh
. "$top/tests/support/tools.sh"
# shellcheck source=tests/install/game.sh
. "$top/tests/install/game.sh"
unset MAKEFLAGS MFLAGS MAKELEVEL CC CXX CFLAGS LDFLAGS CRIER_SERVER CRIER_TOKEN CRIER_CA
export CMAKE_GENERATOR=Ninja PATH="$build/client/cli:$PATH"
mkdir -p "$out"

WARNINGS='-Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wvla -Wstrict-prototypes -Werror'

# need PROGRAM PACKAGE ends the check if a program from Debian is missing.
need() {
    command -v "$1" >/dev/null && return
    echo "$0: $1 is missing. Install Debian's package $2, or use ./bootstrap, which does." >&2
    exit 1
}
need cmake cmake
need ninja ninja-build

# download NAME TYPE COMMAND... runs apt-get once, in $CRIER_TOOLS/NAME, with package lists of its
# own. TYPE is "deb-src", or "deb [arch=...]". The machine's own apt is left as it is.
download() {
    folder=$CRIER_TOOLS/$1 type=$2
    shift 2
    [ "$(cat "$folder/.installed" 2>/dev/null)" != "$*" ] || return 0
    echo "$0: running apt-get $* in $folder" >&2
    rm -rf "$folder" && mkdir -p "$folder" "$work/apt/lists/partial"
    # shellcheck disable=SC2016 # These are apt's variables.
    apt-get indextargets --format '$(REPO_URI) $(RELEASE) main' 'Label: Debian' 'Component: main' |
        sort -u | sed "s|^|$type |" >"$work/apt/sources.list"
    for command in update "$*"; do
        # shellcheck disable=SC2086 # The command has several words.
        (cd "$folder" && apt-get -qq -o Dir::Etc::SourceList="$work/apt/sources.list" \
            -o Dir::Etc::SourceParts=- -o Dir::State::Lists="$work/apt/lists" \
            -o Dir::Cache="$work/apt" -o APT::Sandbox::User="$(id -un)" $command) >&2 || exit 1
    done
    echo "$*" >"$folder/.installed"
}

# The tests use three libraries that Debian has not built for these systems.
need_sources() {
    download sources deb-src source --tar-only check json-c msgpack-c xxhash
    sources=$CRIER_TOOLS/sources
    for name in check json-c msgpack-c; do
        [ -d "$sources/$name" ] && continue
        mkdir "$sources/$name"
        tar -xzf "$sources/$name"_*.orig.tar.gz -C "$sources/$name" --strip-components 1
    done
}

# cross_build SOURCE FOLDER [OPTION...] configures and builds with this port's tool chain.
cross_build() {
    source=$1 folder=$2
    shift 2
    cmake -S "$source" -B "$folder" --toolchain "$here/toolchains/$port.cmake" "$@"
    cmake --build "$folder" -- --quiet
}

# make_repository commits the source as it is now, to give FetchContent a URL.
make_repository() {
    mkdir "$work/repository"
    tar -C "$top" -c configure.ac proto broker client/CMakeLists.txt client/cmake client/kit \
        client/lib client/memory | tar -C "$work/repository" -x
    cd "$work/repository" || return
    git init -q -b main
    git add .
    git -c user.name=test -c user.email=test@localhost commit -q -m 'Add the source'
}

client_and_tests_build() {
    cross_build "$here" "$out/tests" -DSOURCES="$sources" -DBUILD_DIR="$build" \
        -DWARNINGS="$WARNINGS" -DCRIER_PATROL=ON "$@"
}

# run_tests runs every test that was built, but for those in excluded/NAME, four at a time.
run_tests() {
    for program in "$out"/tests/check-*; do
        # shellcheck disable=SC2086 # The emulator may have options.
        $EMULATOR "$program" --list | tr -d '\r' | sed "s|^|$program |" | grep . ||
            echo "$program cannot list_its_tests 0"
    done >"$work/all"
    grep '^[a-z]' "$here/excluded/$port" >"$work/excluded"
    grep -vwFf "$work/excluded" "$work/all" | xargs -P 4 -L 1 "$here/run-test" >"$out/tests.log"
    grep -v '^ok' "$out/tests.log"
    passes=$(grep -c '^ok' "$out/tests.log")
    left_out=$(grep -wFf "$work/excluded" "$work/all" | grep -c .)
    echo "$passes of the client's tests passed; $left_out are left out by tests/ports/excluded/$port"
    passed=$((passed + passes))
    failed=$((failed + $(wc -l <"$work/all") - left_out - passes))
}
