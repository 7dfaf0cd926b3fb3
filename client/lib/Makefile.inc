lib_LTLIBRARIES += client/lib/libcrier.la
pkginclude_HEADERS += client/lib/crier/crier.h client/lib/crier/value.h client/lib/crier/memory.h \
	client/lib/crier/crier.hpp client/lib/crier/lambdas.hpp client/lib/crier/value.hpp
dist_man_MANS += man/crier.3 man/crier-cpp.3

# client/CMakeLists.txt reads the names of the sources from this file too.
client_lib_libcrier_la_SOURCES = \
	client/lib/api/client.c client/lib/api/client.h \
	client/lib/api/events.c client/lib/api/events.h \
	client/lib/api/getters.c \
	client/lib/api/jwt.c client/lib/api/jwt.h \
	client/lib/api/message.c \
	client/lib/api/open.c \
	client/lib/api/poll.c \
	client/lib/api/send.c \
	client/lib/api/serve.c \
	client/lib/api/subscribe.c \
	client/lib/api/topics.c \
	client/lib/api/value.c \
	client/lib/api/watch.c \
	client/lib/handlers/callbacks.h \
	client/lib/handlers/delivery.c client/lib/handlers/delivery.h \
	client/lib/handlers/handlers.c client/lib/handlers/handlers.h \
	client/lib/handlers/list.h \
	client/lib/handlers/message.c client/lib/handlers/message.h \
	client/lib/handlers/mirror.c client/lib/handlers/mirror.h \
	client/lib/handlers/subscriptions.c client/lib/handlers/subscriptions.h \
	client/lib/platform/lookup.c client/lib/platform/lookup.h \
	client/lib/platform/native.h \
	client/lib/platform/socket.h \
	client/lib/platform/system.h \
	client/lib/platform/waiter.h \
	client/lib/platform/wakeup.h \
	client/lib/platform/posix/helpers.h \
	client/lib/platform/posix/epoll.c \
	client/lib/platform/posix/socket.c \
	client/lib/platform/posix/system.c \
	client/lib/platform/posix/thread.c \
	client/lib/platform/posix/wakeup.c \
	client/lib/session/calls.c client/lib/session/calls.h \
	client/lib/session/connection.c client/lib/session/connection.h \
	client/lib/session/control.c client/lib/session/control.h \
	client/lib/session/deferred.c client/lib/session/deferred.h \
	client/lib/session/encode.c client/lib/session/encode.h \
	client/lib/session/engine.c client/lib/session/engine.h \
	client/lib/session/entries.c client/lib/session/entries.h \
	client/lib/session/errors.c client/lib/session/errors.h \
	client/lib/session/events.c client/lib/session/events.h \
	client/lib/session/heartbeat.c client/lib/session/heartbeat.h \
	client/lib/session/hello.c client/lib/session/hello.h \
	client/lib/session/inspect.c client/lib/session/inspect.h \
	client/lib/session/outbox.c client/lib/session/outbox.h \
	client/lib/session/owned.c client/lib/session/owned.h \
	client/lib/session/pacer.c client/lib/session/pacer.h \
	client/lib/session/pacing.c client/lib/session/pacing.h \
	client/lib/session/queue.c client/lib/session/queue.h \
	client/lib/session/reader.c client/lib/session/reader.h \
	client/lib/session/recovery.c client/lib/session/recovery.h \
	client/lib/session/replies.c client/lib/session/replies.h \
	client/lib/session/report.c client/lib/session/report.h \
	client/lib/session/requests.c client/lib/session/requests.h \
	client/lib/session/servers.c client/lib/session/servers.h \
	client/lib/session/settings.c client/lib/session/settings.h \
	client/lib/session/state.h \
	client/lib/session/updates.c client/lib/session/updates.h \
	client/lib/session/watches.c client/lib/session/watches.h \
	client/lib/session/worker.c client/lib/session/worker.h \
	client/lib/session/writer.c client/lib/session/writer.h \
	client/lib/transport/addresses.c client/lib/transport/addresses.h \
	client/lib/transport/embedded.h \
	client/lib/transport/fault.c client/lib/transport/fault.h \
	client/lib/transport/memory.c client/lib/transport/memory.h \
	client/lib/transport/network.c client/lib/transport/network.h \
	client/lib/transport/tls.c client/lib/transport/tls.h \
	client/lib/transport/transport.h
# Only the CMake build uses these.
EXTRA_DIST += \
	client/lib/platform/posix/kqueue.c \
	client/lib/platform/windows/socket.c \
	client/lib/platform/windows/system.c \
	client/lib/platform/windows/thread.c \
	client/lib/platform/windows/waiter.c \
	client/lib/platform/windows/wakeup.c \
	client/lib/transport/no_tls.c
# The library uses only the headers of msgpack-c and xxHash, so it links neither.
client_lib_libcrier_la_LIBADD = proto/libproto.la $(OPENSSL_LIBS) -lpthread
# A name lookup's thread may outlive a dlclose(), so the code must stay loaded.
client_lib_libcrier_la_LDFLAGS = -version-info 0:0:0 -no-undefined -Wl,-z,nodelete

# We make this file here, because configure leaves ${exec_prefix} in the folders unexpanded.
pkgconfig_DATA += client/lib/crier.pc
EXTRA_DIST += client/lib/crier.pc.in
CLEANFILES += client/lib/crier.pc
client/lib/crier.pc: client/lib/crier.pc.in Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && sed -e 's|@prefix[@]|$(prefix)|' -e 's|@libdir[@]|$(libdir)|' \
		-e 's|@includedir[@]|$(includedir)|' -e 's|@version[@]|$(VERSION)|' \
		$(srcdir)/client/lib/crier.pc.in >$@
