check_PROGRAMS += tests/proto/check
TESTS += tests/proto/check
tests_proto_check_SOURCES = \
	tests/proto/address.c tests/proto/frame.c tests/proto/scan.c tests/proto/stream.c \
	tests/proto/pattern_tree.c tests/proto/table.c tests/proto/text.c tests/proto/topic.c \
	tests/proto/tree.c
tests_proto_check_LDADD = $(SUPPORT_LIBS)
tests_proto_check_LDFLAGS = $(FAILING_ALLOCATIONS)
