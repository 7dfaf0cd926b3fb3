# These are also built into games, so they need only standard C. See client/memory.
CORE_SOURCES = \
	broker/core/backend.h \
	broker/core/broker.h \
	broker/core/drain.c broker/core/drain.h \
	broker/core/host.c \
	broker/core/pressure.c broker/core/pressure.h \
	broker/core/scheduler.c broker/core/scheduler.h \
	broker/core/services.c \
	broker/core/state.h \
	broker/core/stopping.c broker/core/stopping.h \
	broker/core/auth/failure.h \
	broker/core/auth/login.c broker/core/auth/login.h \
	broker/core/auth/rules.c broker/core/auth/rules.h \
	broker/core/cache/entries.c broker/core/cache/entries.h \
	broker/core/cache/journal.c broker/core/cache/journal.h \
	broker/core/cache/local.c broker/core/cache/local.h \
	broker/core/cache/senders.c broker/core/cache/senders.h \
	broker/core/cache/split.c broker/core/cache/split.h \
	broker/core/ops/barriers.c broker/core/ops/barriers.h \
	broker/core/ops/call.c broker/core/ops/call.h \
	broker/core/ops/dispatch.c broker/core/ops/dispatch.h \
	broker/core/ops/ending.c broker/core/ops/ending.h \
	broker/core/ops/foreign.c broker/core/ops/foreign.h \
	broker/core/ops/hello.c broker/core/ops/hello.h \
	broker/core/ops/hello_fields.c broker/core/ops/hello_fields.h \
	broker/core/ops/input.c broker/core/ops/input.h \
	broker/core/ops/inspect.c broker/core/ops/inspect.h \
	broker/core/ops/kick.c broker/core/ops/kick.h \
	broker/core/ops/listings.c broker/core/ops/listings.h \
	broker/core/ops/lookahead.c broker/core/ops/lookahead.h \
	broker/core/ops/pace.c broker/core/ops/pace.h \
	broker/core/ops/page.c broker/core/ops/page.h \
	broker/core/ops/request.c broker/core/ops/request.h \
	broker/core/ops/rights.c broker/core/ops/rights.h \
	broker/core/ops/snapshot.c broker/core/ops/snapshot.h \
	broker/core/ops/store.c broker/core/ops/store.h \
	broker/core/ops/subscribe.c broker/core/ops/subscribe.h \
	broker/core/ops/table.c broker/core/ops/table.h \
	broker/core/ops/takeover.c broker/core/ops/takeover.h \
	broker/core/ops/watch.c broker/core/ops/watch.h \
	broker/core/ops/will.c broker/core/ops/will.h \
	broker/core/routing/call_steps.c broker/core/routing/call_steps.h \
	broker/core/routing/calls.c broker/core/routing/calls.h \
	broker/core/routing/deliver.c broker/core/routing/deliver.h \
	broker/core/routing/patterns.c broker/core/routing/patterns.h \
	broker/core/routing/remote_calls.c broker/core/routing/remote_calls.h \
	broker/core/routing/router.c broker/core/routing/router.h \
	broker/core/routing/topics.c broker/core/routing/topics.h \
	broker/core/routing/watches.c broker/core/routing/watches.h \
	broker/core/routing/workers.c broker/core/routing/workers.h \
	broker/core/session/accounts.c broker/core/session/accounts.h \
	broker/core/session/connection.c broker/core/session/connection.h \
	broker/core/session/hold.c broker/core/session/hold.h \
	broker/core/session/latest.c broker/core/session/latest.h \
	broker/core/session/lifecycle.c broker/core/session/lifecycle.h \
	broker/core/session/memory.c broker/core/session/memory.h \
	broker/core/session/outbox.c broker/core/session/outbox.h \
	broker/core/session/pace.c broker/core/session/pace.h \
	broker/core/session/registry.c broker/core/session/registry.h \
	broker/core/session/reply.c broker/core/session/reply.h \
	broker/core/session/session.c broker/core/session/session.h

noinst_LIBRARIES += broker/core/libcore.a
broker_core_libcore_a_SOURCES = $(CORE_SOURCES) \
	broker/core/auth/claims.c broker/core/auth/claims.h \
	broker/core/auth/encoding.c broker/core/auth/encoding.h \
	broker/core/auth/jwk_set.c broker/core/auth/jwk_set.h \
	broker/core/auth/jwt.c broker/core/auth/jwt.h \
	broker/core/auth/keys.c broker/core/auth/keys.h \
	broker/core/auth/roles.c broker/core/auth/roles.h \
	broker/core/auth/users.c broker/core/auth/users.h \
	broker/core/restart/fields.h \
	broker/core/restart/records.h \
	broker/core/restart/restore.c \
	broker/core/restart/save.c

# What a daemon links, in the linker's order. The back ends add themselves to BACKEND_LIBS.
CORE_LIBS = broker/core/libcore.a broker/base/libbase.a proto/libproto.la
BACKEND_LIBS =
BROKER_LIBS = $(BACKEND_LIBS) broker/net/libnet.a $(CORE_LIBS)
BROKER_SYSTEM_LIBS = $(EVENT_LIBS) $(OPENSSL_LIBS) $(JSON_LIBS) $(SQLITE_LIBS) $(HIREDIS_LIBS) -lpthread
