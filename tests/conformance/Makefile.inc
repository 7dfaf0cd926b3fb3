# make check-conformance         tests crierd from outside, against crier-protocol(7)
# make check-conformance-calls   runs one file, test_calls.py
#
# To run one class, or to test another daemon, run this in tests/conformance:
#
#     CRIERD=path/to/crierd /usr/bin/python3 -B -m unittest -v test_core.Frames
#
# CRIERD is split like a shell command, so it may begin with a wrapper. CRIER_TIMEOUT is the number
# of seconds after which a wait counts as a hang (20). Each test starts its own broker on a free
# port, and fails if that broker dies or does not exit with 0. TLS and the back plane are not covered.
PYTHON = /usr/bin/python3
CONFORMANCE_NAMES = access calls core delivery pace restart state websocket

EXTRA_DIST += \
	tests/conformance/test_access.py tests/conformance/test_calls.py \
	tests/conformance/test_core.py tests/conformance/test_delivery.py \
	tests/conformance/test_pace.py tests/conformance/test_restart.py \
	tests/conformance/test_state.py tests/conformance/test_websocket.py \
	tests/conformance/tokens.py tests/conformance/webwire.py tests/conformance/wire.py

.PHONY: check-conformance $(CONFORMANCE_NAMES:%=check-conformance-%)
check-conformance: $(CONFORMANCE_NAMES:%=check-conformance-%)
$(CONFORMANCE_NAMES:%=check-conformance-%): check-conformance-%: broker/crierd$(EXEEXT)
	@cd $(srcdir)/tests/conformance && CRIERD="'$(abs_builddir)/broker/crierd'" \
		$(PYTHON) -B -m unittest test_$*
