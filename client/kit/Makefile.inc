lib_LTLIBRARIES += client/kit/libcrier-kit.la
pkginclude_HEADERS += \
	client/kit/crier/action.h client/kit/crier/animator.h client/kit/crier/coroutine.h \
	client/kit/crier/interpolate.h client/kit/crier/kit.h client/kit/crier/loop.h \
	client/kit/crier/scene.h

client_kit_libcrier_kit_la_SOURCES = \
	client/kit/action.c \
	client/kit/animator.c \
	client/kit/clock.h \
	client/kit/generator.c \
	client/kit/interpolate.c \
	client/kit/loop.c \
	client/kit/mailbox.c client/kit/mailbox.h \
	client/kit/run_queue.c client/kit/run_queue.h \
	client/kit/scene.c \
	client/kit/scheduler.c client/kit/scheduler.h \
	client/kit/structs.h \
	client/kit/task.c client/kit/task.h \
	client/kit/task_tree.h \
	client/kit/wait.c \
	proto/tree.c
# The kit uses only cglm's inline functions, so it does not link cglm.
client_kit_libcrier_kit_la_LIBADD = client/lib/libcrier.la -lm
client_kit_libcrier_kit_la_LDFLAGS = -version-info 0:0:0 -no-undefined

pkgconfig_DATA += client/kit/crier-kit.pc
EXTRA_DIST += client/kit/crier-kit.pc.in
CLEANFILES += client/kit/crier-kit.pc
client/kit/crier-kit.pc: client/kit/crier-kit.pc.in Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && sed -e 's|@prefix[@]|$(prefix)|' -e 's|@libdir[@]|$(libdir)|' \
		-e 's|@includedir[@]|$(includedir)|' -e 's|@version[@]|$(VERSION)|' \
		$(srcdir)/client/kit/crier-kit.pc.in >$@

dist_man_MANS += man/crier-kit.3

include tests/bench/kit.inc
