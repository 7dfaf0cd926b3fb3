ACLOCAL_AMFLAGS = -I .aux/m4
ARFLAGS = cr

# config.h is forced in, so that no file can forget it and miss _GNU_SOURCE.
AM_CPPFLAGS = -include config.h -I$(srcdir) -I$(srcdir)/client/lib -I$(srcdir)/client/kit \
	$(EVENT_CFLAGS) $(MSGPACK_CFLAGS) $(OPENSSL_CFLAGS) $(SQLITE_CFLAGS) $(JSON_CFLAGS) \
	$(CGLM_CFLAGS) $(SDL_CFLAGS) $(NCURSES_CFLAGS) $(SYSTEMD_CFLAGS) \
	$(HIREDIS_CFLAGS) $(CHECK_CFLAGS)
AM_CFLAGS = -std=gnu11 -fvisibility=hidden -Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wvla \
	-Wstrict-prototypes -Wmissing-prototypes $(WERROR) $(SANITIZE)
AM_CXXFLAGS = -std=c++17 -Wall -Wextra -Wshadow -Wconversion -pedantic $(WERROR) $(SANITIZE)

bin_PROGRAMS =
noinst_PROGRAMS =
check_PROGRAMS =
EXTRA_PROGRAMS =
lib_LTLIBRARIES =
noinst_LTLIBRARIES =
noinst_LIBRARIES =
check_LIBRARIES =
pkginclude_HEADERS =
pkgconfig_DATA =
dist_man_MANS =
TESTS =
CLEANFILES = $(EXTRA_PROGRAMS)
EXTRA_DIST = bootstrap README.md tests/support/tools.sh

include proto/Makefile.inc
include broker/base/Makefile.inc
include broker/core/Makefile.inc
include broker/net/Makefile.inc
include broker/store/Makefile.inc
include broker/backplane/Makefile.inc
include broker/daemon/Makefile.inc
include client/cmake/Makefile.inc
include client/lib/Makefile.inc
include client/memory/Makefile.inc
include client/kit/Makefile.inc
include client/cli/Makefile.inc
include client/patrol/Makefile.inc
include client/examples/Makefile.inc
include client/js/Makefile.inc
include client/csharp/Makefile.inc
include client/python/Makefile.inc
include man/Makefile.inc
include .debian/Makefile.inc

if HAVE_CHECK
include tests/support/Makefile.inc
include tests/proto/Makefile.inc
include tests/broker/auth/Makefile.inc
include tests/broker/core/Makefile.inc
include tests/broker/net/Makefile.inc
include tests/broker/store/Makefile.inc
include tests/broker/backplane/Makefile.inc
include tests/broker/daemon/Makefile.inc
include tests/broker/restart/Makefile.inc
include tests/wire/Makefile.inc
include tests/sim/Makefile.inc
include tests/client/lib/Makefile.inc
include tests/client/memory/Makefile.inc
include tests/client/cpp/Makefile.inc
include tests/client/kit/Makefile.inc
include tests/client/cli/Makefile.inc
include tests/client/patrol/Makefile.inc
include tests/client/examples/Makefile.inc
include tests/install/Makefile.inc
include tests/release/samples.inc
else
check-local:
	@echo "The tests need Check, which configure did not find." >&2; exit 1
endif
include tests/conformance/Makefile.inc
include tests/clients/Makefile.inc
include tests/ports/Makefile.inc
include tests/release/Makefile.inc
include tests/fuzz/Makefile.inc
include tests/bench/Makefile.inc
