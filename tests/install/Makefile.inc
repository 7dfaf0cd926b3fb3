TESTS += tests/install/manual
EXTRA_DIST += \
	tests/install/common.sh tests/install/fresh tests/install/installed tests/install/manual \
	tests/install/game.sh tests/install/cmake_game/CMakeLists.txt tests/install/cmake_game/kit.cpp \
	tests/install/game/CMakeLists.txt tests/install/game/GNUmakefile

# Run this after make install.
installcheck-local:
	CC='$(CC)' CFLAGS='$(SANITIZE)' LINKINGS="shared $$(test -f $(libdir)/libcrier.a && echo static)" \
		$(srcdir)/tests/install/installed $(prefix) $(srcdir)/README.md $(libdir)

# These build and install under /tmp: the tarball, and a clone without the optional libraries.
installcheck-fresh: installcheck-tarball installcheck-clone
installcheck-tarball: dist
	$(srcdir)/tests/install/fresh $(abs_builddir)/$(distdir).tar.gz --enable-werror
installcheck-clone:
	$(srcdir)/tests/install/fresh $(abs_srcdir) --enable-werror \
		--without-sdl --without-ncurses --without-systemd --without-hiredis --without-check
