# make check-clients puts libcrier through the scenarios that every client must pass, and shows that
# a faulty client fails them. README.md describes them.
EXTRA_PROGRAMS += tests/clients/libcrier-driver
tests_clients_libcrier_driver_SOURCES = tests/clients/libcrier_driver.c \
	tests/clients/libcrier_values.c tests/clients/libcrier_values.h
tests_clients_libcrier_driver_LDADD = client/lib/libcrier.la $(JSON_LIBS) -lm
tests_clients_libcrier_driver_LDFLAGS = -no-install

EXTRA_DIST += \
	tests/clients/README.md tests/clients/run tests/clients/find-faults \
	tests/clients/certificates.py tests/clients/driver.py tests/clients/faulty_driver.py \
	tests/clients/proxy.py tests/clients/scenario.py tests/clients/values.py \
	tests/clients/test_cache.py tests/clients/test_calls.py tests/clients/test_connecting.py \
	tests/clients/test_limits.py tests/clients/test_messages.py tests/clients/test_pacing.py \
	tests/clients/test_resuming.py tests/clients/test_sessions.py tests/clients/test_tokens.py \
	tests/clients/test_watches.py

.PHONY: check-clients
check-clients: broker/crierd$(EXEEXT) tests/clients/libcrier-driver$(EXEEXT)
	@export CRIERD="'$(abs_builddir)/broker/crierd'" && \
		$(srcdir)/tests/clients/run tests/clients/libcrier-driver$(EXEEXT) && \
		$(srcdir)/tests/clients/find-faults tests/clients/libcrier-driver$(EXEEXT)
