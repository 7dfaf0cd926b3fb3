lib_LTLIBRARIES += client/lib/libcrier.la
pkginclude_HEADERS += client/lib/crier/crier.h client/lib/crier/value.h
dist_man_MANS += man/crier.3

client_lib_libcrier_la_SOURCES = \
	client/lib/args.c client/lib/args.h \
	client/lib/connection.c \
	client/lib/control.c \
	client/lib/deliver.c \
	client/lib/fault.c client/lib/fault.h \
	client/lib/getters.c \
	client/lib/handlers.c \
	client/lib/hello.c \
	client/lib/link.c client/lib/link.h \
	client/lib/message.c client/lib/message.h \
	client/lib/open.c \
	client/lib/patterns.c client/lib/patterns.h \
	client/lib/poll.c \
	client/lib/pulse.c \
	client/lib/queue.c client/lib/queue.h \
	client/lib/reader.c \
	client/lib/replies.c \
	client/lib/requests.c client/lib/requests.h \
	client/lib/resolver.c client/lib/resolver.h \
	client/lib/send.c \
	client/lib/servers.c client/lib/servers.h \
	client/lib/session.c \
	client/lib/status.c \
	client/lib/subscribe.c \
	client/lib/subscriptions.c client/lib/subscriptions.h \
	client/lib/system.c client/lib/system.h \
	client/lib/tls.c client/lib/tls.h \
	client/lib/topics.c \
	client/lib/value.c \
	client/lib/writer.c \
	client/lib/client.h client/lib/table.h
# Of msgpack-c, uthash and xxHash it uses only what is in their headers.
client_lib_libcrier_la_LIBADD = proto/libproto.la $(EVENT_LIBS) $(OPENSSL_LIBS)
client_lib_libcrier_la_LDFLAGS = -version-info 0:0:0 -no-undefined

# Made here and not by configure, which leaves ${exec_prefix} in the folders unexpanded.
pkgconfig_DATA += client/lib/crier.pc
EXTRA_DIST += client/lib/crier.pc.in
CLEANFILES += client/lib/crier.pc
client/lib/crier.pc: client/lib/crier.pc.in Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && sed -e 's|@prefix[@]|$(prefix)|' -e 's|@libdir[@]|$(libdir)|' \
		-e 's|@includedir[@]|$(includedir)|' -e 's|@version[@]|$(VERSION)|' \
		$(srcdir)/client/lib/crier.pc.in >$@
