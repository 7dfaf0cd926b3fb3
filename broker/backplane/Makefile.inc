if HAVE_HIREDIS
noinst_LIBRARIES += broker/backplane/libbackplane.a
BACKEND_LIBS += broker/backplane/libbackplane.a
endif
broker_backplane_libbackplane_a_SOURCES = \
	broker/backplane/backplane.c broker/backplane/backplane.h \
	broker/backplane/batch.c broker/backplane/batch.h \
	broker/backplane/calls.c broker/backplane/calls.h \
	broker/backplane/changes.c broker/backplane/changes.h \
	broker/backplane/envelope.c broker/backplane/envelope.h \
	broker/backplane/inbound.c broker/backplane/inbound.h \
	broker/backplane/interests.c broker/backplane/interests.h \
	broker/backplane/listing.c broker/backplane/listing.h \
	broker/backplane/outbound.c broker/backplane/outbound.h \
	broker/backplane/redis.c broker/backplane/redis.h \
	broker/backplane/scripts.c broker/backplane/scripts.h \
	broker/backplane/shapes.c broker/backplane/shapes.h \
	broker/backplane/slice.c broker/backplane/slice.h \
	broker/backplane/state.h \
	broker/backplane/subscribing.c broker/backplane/subscribing.h \
	broker/backplane/uplink.c broker/backplane/uplink.h \
	broker/backplane/url.c broker/backplane/url.h
