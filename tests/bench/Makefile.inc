# make bench                       crier beside its peers, and beside a greedy client
# make bench BENCH='--help'        the other suites, and the options
BENCH_COMMON = \
	tests/bench/generator/client.c tests/bench/generator/client.h \
	tests/bench/generator/dialect.c tests/bench/generator/dialect.h \
	tests/bench/generator/dialect_crier.c tests/bench/generator/dialect_crier.h \
	tests/bench/generator/dialect_mqtt.c \
	tests/bench/generator/dialect_nats.c \
	tests/bench/generator/dialect_redis.c \
	tests/bench/generator/dialect_relay.c \
	tests/bench/generator/dialect_zeromq.c \
	tests/bench/generator/histogram.c tests/bench/generator/histogram.h \
	tests/bench/generator/room.c tests/bench/generator/room.h \
	tests/bench/generator/tls.c tests/bench/generator/tls.h \
	tests/bench/generator/websocket.c tests/bench/generator/websocket.h \
	tests/bench/harness/brokers.c \
	tests/bench/harness/results.c tests/bench/harness/results.h \
	tests/bench/harness/server.c tests/bench/harness/server.h \
	tests/bench/harness/throttle.c tests/bench/harness/throttle.h \
	tests/bench/harness/trial.c tests/bench/harness/trial.h \
	tests/bench/harness/workload.h

EXTRA_PROGRAMS += tests/bench/bench
tests_bench_bench_SOURCES = $(BENCH_COMMON) \
	client/lib/session/pacer.c \
	tests/bench/generator/calls.c tests/bench/generator/calls.h \
	tests/bench/generator/game.c tests/bench/generator/game.h \
	tests/bench/generator/neighbour.c tests/bench/generator/neighbour.h \
	tests/bench/generator/pinger.c tests/bench/generator/pinger.h \
	tests/bench/generator/probe.c tests/bench/generator/probe.h \
	tests/bench/generator/signer.c tests/bench/generator/signer.h \
	tests/bench/generator/traffic.c tests/bench/generator/traffic.h \
	tests/bench/harness/chart.c \
	tests/bench/harness/machine.c tests/bench/harness/machine.h \
	tests/bench/harness/main.c \
	tests/bench/harness/options.c tests/bench/harness/options.h \
	tests/bench/harness/plot.c \
	tests/bench/harness/svg.c tests/bench/harness/svg.h \
	tests/bench/harness/table.c \
	tests/bench/suites/backplane.c \
	tests/bench/suites/fixture.c tests/bench/suites/fixture.h \
	tests/bench/suites/growth.c \
	tests/bench/suites/measure.c tests/bench/suites/measure.h \
	tests/bench/suites/neighbours.c \
	tests/bench/suites/peers.c \
	tests/bench/suites/players.c \
	tests/bench/suites/roles.c \
	tests/bench/suites/services.c \
	tests/bench/suites/sessions.c \
	tests/bench/suites/websocket.c
# With flags of its own, the program has its own object of the library's pacer.
tests_bench_bench_CPPFLAGS = $(AM_CPPFLAGS)
tests_bench_bench_LDADD = broker/base/libbase.a proto/libproto.la \
	$(MSGPACK_LIBS) $(OPENSSL_LIBS) -lm -lpthread

EXTRA_PROGRAMS += tests/bench/bench-relay
tests_bench_bench_relay_SOURCES = \
	tests/bench/peers/relay.c tests/bench/peers/relay.h tests/bench/harness/trial.c
tests_bench_bench_relay_LDADD = proto/libproto.la -lpthread

BENCH_SERVERS = broker/crierd$(EXEEXT) tests/bench/bench-relay$(EXEEXT)

if HAVE_ZMQ
EXTRA_PROGRAMS += tests/bench/bench-zeromq-proxy
tests_bench_bench_zeromq_proxy_SOURCES = tests/bench/peers/zeromq_proxy.c
tests_bench_bench_zeromq_proxy_CPPFLAGS = $(AM_CPPFLAGS) $(ZMQ_CFLAGS)
tests_bench_bench_zeromq_proxy_LDADD = $(ZMQ_LIBS)
BENCH_SERVERS += tests/bench/bench-zeromq-proxy$(EXEEXT)
endif

.PHONY: bench
bench: tests/bench/bench$(EXEEXT) $(BENCH_SERVERS)
	@tests/bench/bench $(BENCH)

if HAVE_CHECK
check_PROGRAMS += tests/bench/check
TESTS += tests/bench/check
tests_bench_check_SOURCES = $(BENCH_COMMON) tests/bench/harness/check.c
tests_bench_check_LDADD = $(SUPPORT_LIBS) -lm
EXTRA_tests_bench_check_DEPENDENCIES = tests/bench/bench$(EXEEXT) $(BENCH_SERVERS)
endif

CLEANFILES += results/table.txt results/chart.svg results/ages.svg results/servers.log
EXTRA_DIST += tests/bench/ages.svg tests/bench/chart.svg
