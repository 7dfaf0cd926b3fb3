check_PROGRAMS += tests/broker/restart/check
TESTS += tests/broker/restart/check
tests_broker_restart_check_SOURCES = \
	tests/broker/daemon/operator.c tests/broker/daemon/operator.h \
	tests/broker/restart/file.c \
	tests/broker/restart/game.c tests/broker/restart/game.h \
	tests/broker/restart/signals.c
if HAVE_HIREDIS
tests_broker_restart_check_SOURCES += \
	tests/broker/backplane/rig.c tests/broker/backplane/rig.h \
	tests/broker/restart/moving.c
endif
tests_broker_restart_check_LDADD = client/lib/libcrier.la $(SUPPORT_LIBS) $(HIREDIS_LIBS)
EXTRA_tests_broker_restart_check_DEPENDENCIES = broker/crierd
EXTRA_DIST += tests/broker/restart/format-1/saved-sessions

# make bench-restart               a restart under 200 players, and one with 100,000 sessions
EXTRA_PROGRAMS += tests/bench/bench-restart
tests_bench_bench_restart_SOURCES = \
	tests/bench/restart.c tests/broker/restart/game.c tests/broker/restart/game.h
tests_bench_bench_restart_LDADD = client/lib/libcrier.la $(SUPPORT_LIBS)

bench-restart: tests/bench/bench-restart$(EXEEXT) broker/crierd$(EXEEXT)
	@JOBS=1 tests/bench/bench-restart
