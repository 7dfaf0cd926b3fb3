# These are also built into games, so they need only standard C. See client/memory.
BASE_SOURCES = \
	broker/base/container.h \
	broker/base/index.c broker/base/index.h \
	broker/base/log.h \
	broker/base/minmax.h \
	broker/base/pattern_walk.c broker/base/pattern_walk.h \
	broker/base/timers.c broker/base/timers.h

noinst_LIBRARIES += broker/base/libbase.a
broker_base_libbase_a_SOURCES = $(BASE_SOURCES) \
	broker/base/peer_address.c broker/base/peer_address.h
