# make check-release compares this build with each release that tests/release/releases lists,
# and has it share Redis with each broker that tests/release/back-plane-formats lists.
# A release is built once from the git history, and kept in releases/ of the build folder.
EXTRA_DIST += \
	tests/release/abi.suppressions tests/release/back-plane-formats tests/release/build \
	tests/release/compare tests/release/player.c tests/release/program.c tests/release/releases \
	tests/release/rolling-upgrade tests/release/servers.sh

RELEASE_COMMITS = $(shell awk '/^[0-9]/ { print $$2 }' $(srcdir)/tests/release/releases)
FORMAT_COMMITS = $(shell awk '/^[0-9]/ { print $$2 }' $(srcdir)/tests/release/back-plane-formats)
RELEASE_PREFIXES = $(RELEASE_COMMITS:%=releases/%/prefix) $(FORMAT_COMMITS:%=releases/%/prefix)

releases/%/prefix:
	+@$(srcdir)/tests/release/build $* $(@D)

.PHONY: check-release clean-releases
check-release: all $(RELEASE_PREFIXES)
	@rm -rf releases/today
	@$(MAKE) $(AM_MAKEFLAGS) install DESTDIR='$(abs_builddir)/releases/today' \
		>releases/install.log 2>&1 || { cat releases/install.log; exit 1; }
	@for commit in $(RELEASE_COMMITS); do \
		$(srcdir)/tests/release/compare releases/$$commit 'releases/today$(prefix)' || exit; \
	done
	@grep '^[0-9]' $(srcdir)/tests/release/back-plane-formats | while read -r format commit; do \
		$(srcdir)/tests/release/rolling-upgrade $$format releases/$$commit \
			'releases/today$(prefix)' </dev/null || exit; \
	done

distclean-local: clean-releases
clean-releases:
	rm -rf releases
