/*
 * signals.c - how an operator asks for a drain, and what the probes and metrics then show.
 */
#include "tests/broker/daemon/operator.h"

#define RESUMABLE "{'linger_ms': 60000}"

static void assert_probes(struct crierd *broker, const char *readiness)
{
    assert_contains(http_get(broker, "/readyz"), readiness);
    assert_contains(http_get(broker, "/livez"), " 200 ");
    assert_contains(http_get(broker, "/healthz"), " 200 ");
}

TEST(sigusr1_drains_and_the_broker_stays_alive_but_not_ready)
{
    struct crierd *broker = CRIERD("--metrics", "127.0.0.1:0");
    struct peer *ann = peer_open(broker->address, RESUMABLE);
    peer_expect_nothing(ann);
    assert_probes(broker, " 200 ");
    assert_contains(http_get(broker, "/metrics"), "\ncrier_draining 0\n");

    process_signal(broker->process, SIGUSR1);
    peer_expect(ann, "[65, 0, 'shutting_down', '...', {'received': %d}]", (int)ann->sent);
    peer_expect_closed(ann);
    process_await_errors(broker->process, "drained; clients sent away: 1, sessions left: 0");
    assert_hello_refused(broker->address, "{}", "shutting_down");
    assert_probes(broker, "the broker is draining");
    const char *metrics = http_get(broker, "/metrics");
    assert_contains(metrics, "\ncrier_draining 1\n");
    assert_contains(metrics, "\ncrier_sessions_drained_total 1\n");
    assert_contains(metrics, "\ncrier_requests_refused_total 0\n");
    shut_down(broker);
}

TEST(with_drain_on_stop_sigterm_drains_and_then_exits)
{
    struct crierd *broker = CRIERD("--drain-on-stop");
    struct peer *ann = peer_open(broker->address, RESUMABLE);
    process_signal(broker->process, SIGTERM);
    peer_expect(ann, "[65, 0, 'shutting_down', '...', {'received': 0}]");
    peer_close(ann);
    ck_assert_int_eq(process_wait(broker->process), 0);
    assert_contains(process_errors(broker->process), "drained; clients sent away: 1");
}

TEST_EACH(second_signal_cuts_the_drain_short, 2)
{
    struct crierd *broker = CRIERD("--drain-on-stop", "--drain-time", "3600");
    peer_close(peer_open(broker->address, "{'linger_ms': 300000}"));
    process_await_errors(broker->process, "it may resume");
    process_signal(broker->process, SIGTERM);
    process_await_errors(broker->process, "draining on SIGTERM");
    ck_assert_int_eq(process_end(broker->process, _i == 0 ? SIGTERM : SIGINT), 0);
    assert_lacks(process_errors(broker->process), "drained");
}

TEST(settings_that_contradict_keep_sessions_are_refused)
{
    static const char *const cases[][2] = {
        {"--log-level=info", "keep-sessions needs data-dir"},
        {"--backplane=redis://127.0.0.1", "drain each broker before you restart it"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct process *check = CHECK("--keep-sessions", cases[i][0]);
        ck_assert_int_eq(check->status, 2);
        assert_contains(process_errors(check), cases[i][1]);
    }
    assert_contains(process_errors(CHECK("--keep-sessions", "--data-dir=d", "--drain-on-stop")),
                    "a drain leaves no session to keep");
}
