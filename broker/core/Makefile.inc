noinst_LIBRARIES += broker/core/libcore.a
broker_core_libcore_a_SOURCES = \
	broker/core/index.c broker/core/table.c broker/core/users.c
