# These tests open what a release left in Redis. The sample of a data directory is in
# tests/broker/store, and the sample of a recording is in tests/client/cli.
if HAVE_HIREDIS
check_PROGRAMS += tests/release/check
TESTS += tests/release/check
endif
tests_release_check_SOURCES = tests/release/redis_sample.c
tests_release_check_LDADD = $(SUPPORT_LIBS)
EXTRA_tests_release_check_DEPENDENCIES = broker/crierd$(EXEEXT)
EXTRA_DIST += \
	tests/release/make-redis-sample \
	tests/release/redis-format-1/channels.txt tests/release/redis-format-1/dump.rdb \
	tests/release/redis-format-2/channels.txt tests/release/redis-format-2/dump.rdb \
	tests/release/redis-format-3/channels.txt tests/release/redis-format-3/dump.rdb
