# A test program is its sources and this library, which brings main():
#
#     check_PROGRAMS += tests/x/check
#     TESTS += tests/x/check
#     tests_x_check_SOURCES = tests/x/one.c tests/x/two.c
#     tests_x_check_LDADD = $(SUPPORT_LIBS)
#     EXTRA_tests_x_check_DEPENDENCIES = broker/crierd      (if it runs that)
SUPPORT_LIBS = tests/support/libsupport.a proto/libproto.la \
	$(CHECK_LIBS) $(JSON_LIBS) $(MSGPACK_LIBS) $(OPENSSL_LIBS) -lpthread

# Add this to the LDFLAGS of a program that uses allocation.h.
FAILING_ALLOCATIONS = -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=reallocarray \
	-Wl,--wrap=strdup,--wrap=strndup,--wrap=_mark_point

check_LIBRARIES += tests/support/libsupport.a
tests_support_libsupport_a_CPPFLAGS = $(AM_CPPFLAGS) \
	-DBUILD_DIR='"$(abs_top_builddir)"' -DSOURCE_DIR='"$(abs_top_srcdir)"'
tests_support_libsupport_a_SOURCES = \
	tests/support/allocation.c tests/support/allocation.h \
	tests/support/certificate.c tests/support/certificate.h \
	tests/support/crierd.c tests/support/crierd.h \
	tests/support/json.c tests/support/json.h \
	tests/support/loopback.c tests/support/loopback.h \
	tests/support/matching.c tests/support/matching.h \
	tests/support/deadline.c tests/support/deadline.h \
	tests/support/peer.c tests/support/peer.h \
	tests/support/process.c tests/support/process.h \
	tests/support/relay.c tests/support/relay.h \
	tests/support/runner.c tests/support/runner.h \
	tests/support/scratch.c tests/support/scratch.h \
	tests/support/spawn.c tests/support/spawn.h \
	tests/support/main.c tests/support/names.h tests/support/rng.h tests/support/support.h

check_PROGRAMS += tests/support/check
TESTS += tests/support/check
tests_support_check_SOURCES = tests/support/check.c
tests_support_check_LDADD = $(SUPPORT_LIBS)
tests_support_check_LDFLAGS = $(FAILING_ALLOCATIONS)

# Automake's own summary counts programs, and hides what failed. This one takes its place.
AM_MAKEFLAGS = --no-print-directory
EXTRA_DIST += tests/support/summary
$(TEST_SUITE_LOG): $(TEST_LOGS)
	@$(SHELL) $(srcdir)/tests/support/summary $(TEST_LOGS) >$@; status=$$?; cat $@; exit $$status

# The lint reads the tests too, and so needs Check.
include .ci/lint.inc
