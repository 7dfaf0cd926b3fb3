# Each of these checks builds the client with CMake, most of them for another system.
PORTS = check-windows check-musl check-arm64 check-macos check-cmake
.PHONY: check-ports $(PORTS)
check-ports: $(PORTS)
check-windows check-musl check-arm64 check-cmake: broker/crierd$(EXEEXT) client/cli/crier$(EXEEXT)
check-windows: client/patrol/crier-patrol$(EXEEXT)
$(PORTS):
	@$(srcdir)/tests/ports/$@

clean-local: clean-ports
.PHONY: clean-ports
clean-ports:
	rm -rf tests/ports/out

EXTRA_DIST += $(PORTS:%=tests/ports/%) tests/ports/CMakeLists.txt tests/ports/common.sh \
	tests/ports/run-test tests/ports/excluded tests/ports/no_tls tests/ports/toolchains \
	tests/ports/windows
