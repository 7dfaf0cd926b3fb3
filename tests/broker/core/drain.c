/*
 * drain.c - the pace of a drain, and the stages in which each client leaves.
 */
#include "tests/broker/core/rig.h"

#define RESUMABLE "{'linger_ms': 9000}"
#define SENT_AWAY "[65, 0, 'shutting_down', '...', {}]"

static uint64_t count_drained(const struct broker *broker)
{
    return broker_stats(broker).total.drained;
}

TEST(clients_leave_evenly_over_the_drain_time)
{
    struct broker *broker = rig_broker(NULL, 1);
    for (int i = 0; i < 999; i++)
        rig_client(broker, RESUMABLE);
    broker_drain(broker, 10000);
    for (uint64_t second = 1; second < 10; second++) {
        rig_pass(broker, 1000);
        ck_assert_uint_eq(count_drained(broker), 100 * second + 1);
        ck_assert(!broker_is_drained(broker));
    }
    rig_pass(broker, 1000);
    ck_assert(count_drained(broker) == 999 && broker_is_drained(broker));
    rig_free(broker);
}

TEST_EACH(few_clients_do_not_take_the_whole_drain_time, 2)
{
    struct broker *broker = rig_broker(NULL, 1);
    for (int i = 0; i < 5; i++)
        rig_client(broker, "{}");
    broker_drain(broker, _i == 0 ? 0 : 60000);
    rig_pass(broker, _i == 0 ? 0 : 400);
    ck_assert(broker_is_drained(broker));
    rig_free(broker);
}

TEST(lingering_session_may_resume_and_is_then_sent_away_with_its_messages)
{
    struct broker *broker = rig_broker(NULL, 1);
    struct wire *away = rig_client(broker, RESUMABLE);
    wire_send(away, "[2, 0, 't']");
    wire_hang_up(away);
    wire_send(rig_client(broker, "{}"), "[4, 0, 't', [1]]");
    broker_drain(broker, 1000);
    rig_pass(broker, 2050);
    ck_assert(!broker_is_drained(broker));

    struct wire *back = rig_resume(broker, away);
    rig_pass(broker, 200);
    wire_expect(back, "[4, 0, 't', [1]]");
    wire_expect(back, SENT_AWAY);
    ck_assert(broker_is_drained(broker));
    rig_free(broker);
}

TEST(client_that_is_really_gone_still_has_its_will_sent)
{
    struct broker *broker = rig_broker(NULL, 1);
    wire_hang_up(rig_client(broker, "{'linger_ms': 9000, 'will': ['gone', []]}"));
    broker_drain(broker, 1000);
    rig_pass(broker, 5000);
    ck_assert(broker_is_drained(broker));
    ck_assert_uint_eq(broker_stats(broker).total.dispatched, 0);
    rig_pass(broker, 4000);
    ck_assert_uint_eq(broker_stats(broker).total.dispatched, 1);
    rig_free(broker);
}

TEST(worker_gets_no_new_call_and_leaves_once_it_has_answered)
{
    struct broker *broker = rig_broker(NULL, 1);
    struct wire *worker = rig_client(broker, RESUMABLE), *caller = rig_client(broker, RESUMABLE);
    wire_send(worker, "[13, 0, 'api']");
    wire_send(caller, "[11, 1, 'api', []]");
    wire_expect(worker, "[11, 1, 'api', [], {}]");
    broker_drain(broker, 0);
    rig_pass(broker, 1000);
    wire_send(caller, "[11, 2, 'api', [], {'timeout_ms': 500}]");
    wire_expect_nothing(worker);

    wire_send(worker, "[12, 0, 1, ['done']]");
    rig_pass(broker, 600);
    wire_expect(worker, SENT_AWAY);
    wire_expect(caller, "[64, 1, ['done']]");
    wire_expect(caller, "[65, 2, 'timeout', '...']");
    wire_expect(caller, SENT_AWAY);
    rig_free(broker);
}

TEST(worker_that_never_answers_delays_the_drain_only_so_long)
{
    struct broker *broker = rig_broker(NULL, 1);
    struct wire *worker = rig_client(broker, RESUMABLE), *caller = rig_client(broker, RESUMABLE);
    wire_send(worker, "[13, 0, 'api']");
    wire_send(caller, "[11, 1, 'api', [], {'timeout_ms': 300000}]");
    broker_drain(broker, 0);
    rig_pass(broker, 3010);
    wire_expect(caller, "[65, 1, 'worker_lost', '...']");
    wire_expect(caller, SENT_AWAY);
    rig_pass(broker, 5000);
    ck_assert_uint_eq(broker_stats(broker).clients, 0);
    rig_free(broker);
}

TEST(client_leaves_after_the_disk_has_answered_and_its_later_requests_are_left_unread)
{
    struct broker *broker = rig_broker(NULL, 1);
    struct slow_disk disk;
    slow_disk_attach(&disk, broker);
    struct wire *ann = rig_client(broker, RESUMABLE);
    wire_send(ann, "[5, 1, 't', []]");
    broker_drain(broker, 0);
    rig_pass(broker, 100);
    ck_assert(!wire_send(ann, "[4, 0, 'later', []]"));
    slow_disk_finish(&disk, broker, NULL);
    rig_pass(broker, 10);
    wire_expect(ann, "[64, 1, 0]");
    wire_expect(ann, "[65, 0, 'shutting_down', '...', {'received': 7}]");
    rig_free(broker);
}

TEST(owned_entry_outlasts_its_client_by_five_seconds_but_the_session_cannot_be_resumed)
{
    struct broker *broker = rig_broker(NULL, 1);
    struct wire *owner = rig_client(broker, "{'linger_ms': 9000, 'will': ['gone', []]}");
    wire_send(owner, "[5, 0, 'who', [], {'owned': true}]");
    wire_send(owner, "[2, 0, 't']");
    wire_send(owner, "[20, 0, 50000, 50000]");
    wire_send(owner, "[4, 0, 't', [1]]");
    broker_drain(broker, 0);
    wire_expect(owner, "[4, 0, 't', [1]]");
    wire_expect(owner, SENT_AWAY);
    ck_assert_ptr_null(rig_client(broker, textf("{'session': %s}", owner->session))->broker);

    rig_pass(broker, 4999);
    struct stats stats = broker_stats(broker);
    ck_assert(stats.cached == 1 && stats.subscriptions == 0 && !broker_is_drained(broker));
    rig_pass(broker, 1);
    stats = broker_stats(broker);
    ck_assert(stats.cached == 0 && stats.total.dispatched == 1 && broker_is_drained(broker));
    rig_free(broker);
}

TEST_EACH(stop_in_the_middle_of_a_departure_leaves_nothing_behind, 2)
{
    struct broker *broker = rig_broker(NULL, 1);
    struct wire *caller = rig_client(broker, RESUMABLE);
    wire_send(caller, "[11, 1, 'api', [], {'retry': true, 'timeout_ms': 9000}]");
    broker_drain(broker, 0);
    rig_pass(broker, 4000);
    if (_i == 0)
        broker_stop(broker);
    else
        broker_stop_now(broker);
    wire_expect(caller, "[65, 1, 'unavailable', '...']");
    ck_assert(broker_has_stopped(broker));
    rig_free(broker);
}

TEST(drain_without_memory_still_ends_with_no_will)
{
    unsigned nth = 0;
    for (bool has_failed = true; has_failed;) {
        struct broker *broker = rig_broker(NULL, 1);
        struct wire *owner = rig_client(broker, "{'linger_ms': 9000, 'will': ['gone', []]}");
        wire_send(owner, "[5, 0, 'who', [], {'owned': true}]");
        allocation_fail_at(++nth);
        broker_drain(broker, 0);
        rig_pass(broker, MAX_DRAIN_OVERRUN_MS);
        has_failed = allocation_disarm();
        struct stats stats = broker_stats(broker);
        require(owner->broker == NULL && stats.clients == 0 && stats.total.dispatched == 0,
                "allocation %u", nth);
        rig_free(broker);
    }
    ck_assert_uint_gt(nth, 2);
}
