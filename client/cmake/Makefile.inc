EXTRA_DIST += client/CMakeLists.txt \
	client/cmake/download.cmake client/cmake/headers.cmake client/cmake/targets.cmake \
	$(cmake_DATA:=.in)

# `make install` writes the package for find_package(crier), without needing CMake.
cmakedir = $(libdir)/cmake/crier
cmake_DATA = client/cmake/crier-config.cmake client/cmake/crier-config-version.cmake \
	client/cmake/crier-targets.cmake
CLEANFILES += $(cmake_DATA)
$(cmake_DATA): %: %.in Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && sed -e 's|@libdir[@]|$(libdir)|' \
		-e 's|@includedir[@]|$(includedir)|' -e 's|@PROJECT_VERSION[@]|$(VERSION)|' \
		-e 's|@CRIER_HAS_TLS[@]|1|' \
		-e 's|@BUILD_SHARED_LIBS[@]|$(enable_shared)|' \
		$< >$@
dist_man_MANS += man/crier-porting.7
