check_LIBRARIES += tests/broker/core/librig.a
tests_broker_core_librig_a_SOURCES = tests/broker/core/rig.c tests/broker/core/rig.h
RIG_LIBS = tests/broker/core/librig.a broker/core/libcore.a broker/base/libbase.a $(SUPPORT_LIBS)

check_PROGRAMS += tests/broker/core/check
TESTS += tests/broker/core/check
tests_broker_core_check_SOURCES = \
	tests/broker/core/bursts.c \
	tests/broker/core/deadlines.c \
	tests/broker/core/drain.c \
	tests/broker/core/fairness.c \
	tests/broker/core/journal.c \
	tests/broker/core/losses.c \
	tests/broker/core/pressure.c \
	tests/broker/core/restart.c \
	tests/broker/core/snapshots.c \
	tests/broker/core/pattern_walk.c \
	tests/broker/core/memory.c \
	tests/broker/core/model.c \
	tests/broker/core/pace.c
tests_broker_core_check_LDADD = $(RIG_LIBS)
tests_broker_core_check_LDFLAGS = $(FAILING_ALLOCATIONS)
