# The library is always static. A program never calls it, so a linker that drops the shared
# libraries which it does not need would drop this one, whereas every linker obeys -u.
lib_LIBRARIES = client/memory/libcrier-memory.a
dist_man_MANS += man/crier-memory.7
EXTRA_DIST += client/memory/CMakeLists.txt

# CMakeLists.txt reads these four lists too.
MEMORY_FILES = broker/core/auth/no_users.c client/memory/host.c client/memory/ring.h
client_memory_libcrier_memory_a_SOURCES = \
	$(MEMORY_FILES) $(CORE_SOURCES) $(BASE_SOURCES) $(proto_libproto_la_SOURCES)
client_memory_libcrier_memory_a_CFLAGS = $(AM_CFLAGS) -fPIC -include client/memory/prefix.h

# The core has names such as index_add, which a game may have too. This header gives a prefix to
# every function that our headers declare. CMakeLists.txt writes it by the same rule.
HEADERS_TO_PREFIX = $(filter-out client/%,$(filter %.h,$(client_memory_libcrier_memory_a_SOURCES))) \
	broker/base/peer_address.h broker/core/auth/users.h
CLEANFILES += client/memory/prefix.h
$(client_memory_libcrier_memory_a_OBJECTS): client/memory/prefix.h
client/memory/prefix.h: $(HEADERS_TO_PREFIX)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && sed -nE -e '/^(static|typedef)/d' \
		-e 's/^([a-z][^(]*[ *])?([a-z][a-z0-9]*_[a-z0-9_]+)\(.*/#define \2 crier_embedded_\2/p' \
		$^ | sort -u >$@

pkgconfig_DATA += client/memory/crier-memory.pc
EXTRA_DIST += client/memory/crier-memory.pc.in
CLEANFILES += client/memory/crier-memory.pc
client/memory/crier-memory.pc: client/memory/crier-memory.pc.in Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && sed -e 's|@prefix[@]|$(prefix)|' -e 's|@libdir[@]|$(libdir)|' \
		-e 's|@version[@]|$(VERSION)|' $< >$@
