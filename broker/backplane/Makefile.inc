if HAVE_HIREDIS
noinst_LIBRARIES += broker/backplane/libbackplane.a
BACKEND_LIBS += broker/backplane/libbackplane.a
endif
broker_backplane_libbackplane_a_SOURCES = \
	broker/backplane/backplane.c broker/backplane/backplane.h \
	broker/backplane/batch.c broker/backplane/batch.h \
	broker/backplane/cache_requests.c broker/backplane/cache_requests.h \
	broker/backplane/cache_scan.c broker/backplane/cache_scan.h \
	broker/backplane/channels.c broker/backplane/channels.h \
	broker/backplane/desc.h \
	broker/backplane/dialer.c broker/backplane/dialer.h \
	broker/backplane/envelope.c broker/backplane/envelope.h \
	broker/backplane/inbound.c broker/backplane/inbound.h \
	broker/backplane/lease.c broker/backplane/lease.h \
	broker/backplane/lookup.c broker/backplane/lookup.h \
	broker/backplane/lua_cache.h broker/backplane/lua_channels.h \
	broker/backplane/lua_session_keys.h \
	broker/backplane/notice.c broker/backplane/notice.h \
	broker/backplane/outbound.c broker/backplane/outbound.h \
	broker/backplane/owners.c broker/backplane/owners.h \
	broker/backplane/peer_requests.c broker/backplane/peer_requests.h \
	broker/backplane/peers.c broker/backplane/peers.h \
	broker/backplane/pipeline.c broker/backplane/pipeline.h \
	broker/backplane/redis.c broker/backplane/redis.h \
	broker/backplane/script_constants.h \
	broker/backplane/scripts.c broker/backplane/scripts.h \
	broker/backplane/sentinels.c broker/backplane/sentinels.h \
	broker/backplane/served.c broker/backplane/served.h \
	broker/backplane/session_keys.c broker/backplane/session_keys.h \
	broker/backplane/shapes.c broker/backplane/shapes.h \
	broker/backplane/state.c broker/backplane/state.h \
	broker/backplane/stats.h \
	broker/backplane/uplink.c broker/backplane/uplink.h \
	broker/backplane/url.c broker/backplane/url.h
