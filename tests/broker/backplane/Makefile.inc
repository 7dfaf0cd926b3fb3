# REDIS_SERVER=valkey-server runs these against another server.
if HAVE_HIREDIS
check_PROGRAMS += tests/broker/backplane/check
TESTS += tests/broker/backplane/check
endif
tests_broker_backplane_check_SOURCES = \
	tests/broker/backplane/rig.c tests/broker/backplane/rig.h \
	tests/broker/backplane/cache.c \
	tests/broker/backplane/calls.c \
	tests/broker/backplane/eviction.c \
	tests/broker/backplane/holds.c \
	tests/broker/backplane/kick.c \
	tests/broker/backplane/local.c \
	tests/broker/backplane/misconf.c \
	tests/broker/backplane/outages.c \
	tests/broker/backplane/owners.c \
	tests/broker/backplane/patrol.c \
	tests/broker/backplane/replay.c \
	tests/broker/backplane/routing.c \
	tests/broker/backplane/sentinel.c \
	tests/broker/backplane/session_keys.c \
	tests/broker/backplane/setup.c \
	tests/broker/backplane/state.c \
	tests/broker/backplane/stopping.c \
	tests/broker/backplane/tls.c \
	tests/broker/backplane/upgrade.c
tests_broker_backplane_check_LDADD = $(SUPPORT_LIBS) $(HIREDIS_LIBS)
EXTRA_tests_broker_backplane_check_DEPENDENCIES = \
	broker/crierd client/cli/crier client/patrol/crier-patrol
