AC_INIT([crier], [0.2.0])
AC_CONFIG_SRCDIR([client/lib/crier/crier.h])
AC_CONFIG_AUX_DIR([.aux])
AC_CONFIG_MACRO_DIRS([.aux/m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability -Wno-override])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_CXX
AC_USE_SYSTEM_EXTENSIONS
AM_PROG_AR
LT_INIT
AC_SUBST([enable_shared])
PKG_PROG_PKG_CONFIG
PKG_INSTALLDIR

PKG_CHECK_MODULES([EVENT], [libevent_core >= 2.1 libevent_extra])
PKG_CHECK_EXISTS([msgpack-c], [MSGPACK_PC=msgpack-c], [MSGPACK_PC=msgpack])
AC_SUBST([MSGPACK_PC])
PKG_CHECK_MODULES([MSGPACK], [$MSGPACK_PC])
PKG_CHECK_MODULES([OPENSSL], [openssl >= 3])
PKG_CHECK_MODULES([SQLITE], [sqlite3])
PKG_CHECK_MODULES([JSON], [json-c])
PKG_CHECK_MODULES([CGLM], [cglm])
AC_CHECK_HEADER([xxhash.h], [], [AC_MSG_ERROR([xxHash is missing: ./bootstrap installs it])])
AC_CHECK_LIB([wslay], [wslay_frame_recv], [AC_SUBST([WSLAY_LIBS], [-lwslay])],
    [AC_MSG_ERROR([wslay, which has no pkg-config file, is missing: ./bootstrap installs it])])

# CRIER_OPTIONAL(NAME, option, modules, purpose): used if found, demanded by --with-option.
AC_DEFUN([CRIER_OPTIONAL], [
    AC_ARG_WITH([$2], [AS_HELP_STRING([--without-$2], [build without $4])])
    have_$2=no
    AS_IF([test "$with_$2" != no], [PKG_CHECK_MODULES([$1], [$3], [have_$2=yes], [:])])
    AS_IF([test "$with_$2" = yes && test "$have_$2" = no], [AC_MSG_ERROR([$3: not found])])
    AS_IF([test "$have_$2" = yes], [AC_DEFINE([HAVE_$1], [1], [Build $4.])])
    AM_CONDITIONAL([HAVE_$1], [test "$have_$2" = yes])
])
CRIER_OPTIONAL([SDL], [sdl], [sdl2 SDL2_ttf fontconfig libpng], [the window of crier-patrol])
CRIER_OPTIONAL([NCURSES], [ncurses], [ncursesw], [crier top])
CRIER_OPTIONAL([SYSTEMD], [systemd], [libsystemd], [readiness notices for systemd])
CRIER_OPTIONAL([HIREDIS], [hiredis], [hiredis], [the back plane])
CRIER_OPTIONAL([CHECK], [check], [check], [the tests])
CRIER_OPTIONAL([ZMQ], [zmq], [libzmq], [the ZeroMQ peer of the benchmarks])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make warnings errors])])
AS_IF([test "$enable_werror" = yes], [WERROR=-Werror])
AC_SUBST([WERROR])
AC_ARG_ENABLE([sanitizers], [AS_HELP_STRING([--enable-sanitizers], [build with ASan and UBSan])])
AS_IF([test "$enable_sanitizers" = yes],
    [SANITIZE="-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer"])
AC_SUBST([SANITIZE])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

AC_MSG_NOTICE([crier $PACKAGE_VERSION will be installed under $prefix, with:
    the game's window (SDL2)     $have_sdl
    crier top (ncurses)          $have_ncurses
    readiness for systemd        $have_systemd
    the back plane (hiredis)     $have_hiredis
    the tests (Check)            $have_check])
