noinst_LTLIBRARIES += proto/libproto.la
proto_libproto_la_SOURCES = \
	proto/address.c proto/address.h \
	proto/buffer.c proto/buffer.h \
	proto/chunk.c proto/chunk.h \
	proto/compiler.h \
	proto/error.c proto/error.h \
	proto/footprint.h \
	proto/frame.c proto/frame.h \
	proto/pack.c proto/pack.h \
	proto/pattern_tree.c proto/pattern_tree.h \
	proto/queue.h \
	proto/scan.c proto/scan.h \
	proto/span.h \
	proto/stream.c proto/stream.h \
	proto/table.c proto/table.h \
	proto/text.c proto/text.h \
	proto/topic.c proto/topic.h \
	proto/tree.c proto/tree.h
