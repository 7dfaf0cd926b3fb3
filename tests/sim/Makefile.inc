check_PROGRAMS += tests/sim/check
TESTS += tests/sim/check
tests_sim_check_SOURCES = \
	tests/sim/ledger.c tests/sim/player.c tests/sim/simulation.c tests/sim/world.h
tests_sim_check_LDADD = $(RIG_LIBS)
tests_sim_check_LDFLAGS = $(FAILING_ALLOCATIONS)
