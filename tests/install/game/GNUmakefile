# A user's makefile, for hello.c: the README's program.
override CFLAGS += -Wall -Werror $(shell pkg-config --cflags crier)

hello-shared: hello.c
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $< $(shell pkg-config --libs crier)

hello-static: hello.c
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $< \
		$(patsubst -lcrier,-l:libcrier.a,$(shell pkg-config --static --libs crier))
