MEMORY_LIBS = client/memory/libcrier-memory.a
PULL_IN_MEMORY = -Wl,-u,crier_memory_enable

check_PROGRAMS += tests/client/memory/check
TESTS += tests/client/memory/check
tests_client_memory_check_SOURCES = \
	tests/client/lib/player.c tests/client/lib/player.h \
	tests/client/memory/brokers.c \
	tests/client/memory/linking.c \
	tests/client/memory/pressure.c \
	tests/client/memory/waiting.c
# We link the library's own objects, so that the linker can divert their allocations.
tests_client_memory_check_LDADD = $(MEMORY_LIBS) $(client_lib_libcrier_la_OBJECTS) $(SUPPORT_LIBS)
tests_client_memory_check_LDFLAGS = $(PULL_IN_MEMORY) $(FAILING_ALLOCATIONS)
EXTRA_tests_client_memory_check_DEPENDENCIES = client/cli/crier$(EXEEXT)
