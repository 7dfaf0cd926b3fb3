check_PROGRAMS += tests/client/lib/check
TESTS += tests/client/lib/check
EXTRA_DIST += tests/client/lib/user.c
tests_client_lib_check_SOURCES = \
	tests/client/lib/player.c tests/client/lib/player.h \
	tests/client/lib/stage.c tests/client/lib/stage.h \
	tests/client/lib/args.c \
	tests/client/lib/cache.c \
	tests/client/lib/calls.c \
	tests/client/lib/echo.c \
	tests/client/lib/events.c \
	tests/client/lib/handlers.c \
	tests/client/lib/interface.c \
	tests/client/lib/jobs.c \
	tests/client/lib/lookup.c \
	tests/client/lib/memory.c \
	tests/client/lib/nested.c \
	tests/client/lib/old_broker.c \
	tests/client/lib/owned.c \
	tests/client/lib/pacer.c \
	tests/client/lib/polling.c \
	tests/client/lib/process.c \
	tests/client/lib/refusals.c \
	tests/client/lib/servers.c \
	tests/client/lib/sessions.c \
	tests/client/lib/settings.c \
	tests/client/lib/silence.c \
	tests/client/lib/tls.c \
	tests/client/lib/topics.c \
	tests/client/lib/versions.c \
	tests/client/lib/watches.c

# We link the library's own objects, so that the linker can divert what they call.
tests_client_lib_check_LDADD = $(client_lib_libcrier_la_OBJECTS) $(SUPPORT_LIBS)
tests_client_lib_check_LDFLAGS = $(FAILING_ALLOCATIONS) \
	-Wl,--wrap=clock_gettime,--wrap=getaddrinfo,--wrap=SSL_write_ex
EXTRA_tests_client_lib_check_DEPENDENCIES = broker/crierd$(EXEEXT) client/lib/libcrier.la

include tests/bench/lib.inc
