noinst_LTLIBRARIES += proto/libproto.la
proto_libproto_la_SOURCES = \
	proto/address.c proto/address.h \
	proto/buffer.c proto/buffer.h \
	proto/frame.c proto/frame.h \
	proto/pack.c proto/pack.h \
	proto/piece.c proto/piece.h \
	proto/scan.c proto/scan.h \
	proto/span.h \
	proto/stream.c proto/stream.h \
	proto/text.c proto/text.h \
	proto/topic.c proto/topic.h
