check_PROGRAMS += tests/broker/daemon/check
TESTS += tests/broker/daemon/check
# tls.c is first so that the other tests run while it waits for a handshake to time out.
tests_broker_daemon_check_SOURCES = \
	tests/broker/daemon/tls.c \
	tests/broker/daemon/alerts.c \
	tests/broker/daemon/config_file.c \
	tests/broker/daemon/container.c \
	tests/broker/daemon/log.c \
	tests/broker/daemon/manual.c \
	tests/broker/daemon/metrics.c \
	tests/broker/daemon/operator.c tests/broker/daemon/operator.h \
	tests/broker/daemon/options.c \
	tests/broker/daemon/reload.c \
	tests/broker/daemon/rules.c \
	tests/broker/daemon/service.c
tests_broker_daemon_check_LDADD = $(SUPPORT_LIBS)
EXTRA_tests_broker_daemon_check_DEPENDENCIES = broker/crierd broker/daemon/systemd/crierd.service
