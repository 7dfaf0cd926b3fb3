check_PROGRAMS += tests/broker/store/check
TESTS += tests/broker/store/check
tests_broker_store_check_SOURCES = \
	tests/broker/store/durability.c \
	tests/broker/store/formats.c \
	tests/broker/store/helpers.c tests/broker/store/helpers.h \
	tests/broker/store/recent.c \
	tests/broker/store/refusals.c
tests_broker_store_check_LDADD = $(SUPPORT_LIBS)
EXTRA_tests_broker_store_check_DEPENDENCIES = broker/crierd
EXTRA_DIST += \
	tests/broker/store/format-1/cache.db tests/broker/store/format-1/cache.db-wal \
	tests/broker/store/format-2/cache.db tests/broker/store/format-2/cache.db-wal \
	tests/broker/store/format-3/cache.db tests/broker/store/format-3/cache.db-wal
