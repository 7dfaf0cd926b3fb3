check_PROGRAMS += tests/sim/check
TESTS += tests/sim/check
tests_sim_check_SOURCES = \
	tests/sim/game.c tests/sim/game.h \
	tests/sim/host.c tests/sim/host.h \
	tests/sim/ledger.c tests/sim/ledger.h \
	tests/sim/member.c tests/sim/member.h \
	tests/sim/network.c tests/sim/network.h \
	tests/sim/pacing.c \
	tests/sim/player.c tests/sim/player.h \
	tests/sim/simulation.c tests/sim/world.h
# We link the library's own objects, because the shared library does not export its engine.
tests_sim_check_LDADD = $(client_lib_libcrier_la_OBJECTS) $(RIG_LIBS)
tests_sim_check_LDFLAGS = $(FAILING_ALLOCATIONS)
