# make deb         builds the Debian packages from the tarball, in deb/
# make check-deb   checks them with lintian, and installs, runs and upgrades them in a fresh system
DEBIAN_FILES = \
	.debian/control .debian/copyright .debian/rules .debian/source/format \
	.debian/crier.install .debian/crier-patrol.install \
	.debian/crierd.install .debian/crierd.postinst .debian/crierd.postrm \
	.debian/libcrier-dev.install .debian/libcrier-kit0.install .debian/libcrier0.install
EXTRA_DIST += $(DEBIAN_FILES) tests/install/packages

.PHONY: deb check-deb clean-deb
deb: dist
	rm -rf deb && mkdir deb && tar -C deb -xf $(distdir).tar.gz
	cp -R deb/$(distdir)/.debian deb/$(distdir)/debian
	cd deb/$(distdir) && printf '%s\n\n  * %s\n\n -- %s  %s\n' \
		'crier ($(VERSION)) unstable; urgency=medium' 'Package crier $(VERSION).' \
		"$$(sed -n 's/^Maintainer: //p' debian/control)" "$$(date -R)" >debian/changelog
	cd deb/$(distdir) && env -u MAKEFLAGS -u MAKELEVEL -u CFLAGS -u WERROR \
		dpkg-buildpackage --build=binary --no-sign >../build.log 2>&1 || { tail -n 30 ../build.log; exit 1; }
	rm -rf deb/$(distdir)
	@ls $(abs_builddir)/deb/*.deb

check-deb: deb
	lintian --fail-on error deb/*.changes
	$(srcdir)/tests/install/packages deb $(srcdir)/README.md

clean-local: clean-deb
clean-deb:
	rm -rf deb
