noinst_LIBRARIES += broker/core/libcore.a
broker_core_libcore_a_SOURCES = \
	broker/core/access.c broker/core/access.h \
	broker/core/backend.h \
	broker/core/broker.c broker/core/broker.h \
	broker/core/burst.c broker/core/burst.h \
	broker/core/cache.c broker/core/cache.h \
	broker/core/candidates.c broker/core/candidates.h \
	broker/core/container.h \
	broker/core/deliver.c broker/core/deliver.h \
	broker/core/fault.h \
	broker/core/figures.h \
	broker/core/hello.c broker/core/hello.h \
	broker/core/hold.c broker/core/hold.h \
	broker/core/index.c broker/core/index.h \
	broker/core/input.c broker/core/input.h \
	broker/core/journal.c broker/core/journal.h \
	broker/core/latest.c broker/core/latest.h \
	broker/core/limits.h \
	broker/core/link.c broker/core/link.h \
	broker/core/listings.c broker/core/listings.h \
	broker/core/local.c broker/core/local.h \
	broker/core/log.h \
	broker/core/op_cache.c \
	broker/core/op_dispatch.c \
	broker/core/op_hello.c \
	broker/core/op_inspect.c \
	broker/core/op_session.c \
	broker/core/op_subscribe.c \
	broker/core/ops.c broker/core/ops.h \
	broker/core/outbox.c broker/core/outbox.h \
	broker/core/output.c broker/core/output.h \
	broker/core/page.c broker/core/page.h \
	broker/core/profile.c broker/core/profile.h \
	broker/core/reply.c broker/core/reply.h \
	broker/core/request.c broker/core/request.h \
	broker/core/roster.c broker/core/roster.h \
	broker/core/router.c broker/core/router.h \
	broker/core/session.c broker/core/session.h \
	broker/core/subscribe.c broker/core/subscribe.h \
	broker/core/subscription.h \
	broker/core/table.c broker/core/table.h \
	broker/core/timers.c broker/core/timers.h \
	broker/core/topics.c broker/core/topics.h \
	broker/core/users.c broker/core/users.h \
	broker/core/wildcards.c broker/core/wildcards.h

# What a daemon links, in the linker's order. The back ends add themselves to BACKEND_LIBS.
CORE_LIBS = broker/core/libcore.a proto/libproto.la
BACKEND_LIBS =
BROKER_LIBS = $(BACKEND_LIBS) broker/net/libnet.a $(CORE_LIBS)
BROKER_SYSTEM_LIBS = $(EVENT_LIBS) $(OPENSSL_LIBS) $(SQLITE_LIBS) $(HIREDIS_LIBS) -lpthread
