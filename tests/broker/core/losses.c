/*
 * losses.c - the places where a message could be lost in silence, or a sender be held for ever.
 */
#include "broker/core/ops/takeover.h"
#include "tests/broker/core/rig.h"

static struct broker *small_broker(void)
{
    struct limits limits = limits_default();
    limits.max_frame = 2048;
    limits.max_backlog = limits.max_cache = 16384;
    return rig_broker(&limits, 1);
}

TEST(a_hold_ends_although_latest_messages_keep_the_backlog_high)
{
    struct broker *broker = small_broker();
    struct wire *world = rig_client(broker, "{}"), *ann = rig_client(broker, "{}");
    struct wire *spectator = rig_client(broker, "{}");
    wire_send(spectator, "[2, 0, 'world/+', {'latest': true}]");
    wire_send(spectator, "[2, 0, 'chat']");
    spectator->window = 500;
    const char *tick = textf("[4, 0, 'world/%%d', ['%s']]", repeated("x", 300));
    wire_send_many(world, 20, tick);
    wire_send(ann, "[4, 0, 'chat', []]");

    int frames_read = 0;
    for (; !wire_send(ann, "[8, 0]"); frames_read++) {
        require(frames_read < 40, "the hold does not end");
        wire_receive(spectator);
        wire_send_many(world, 20, tick);
    }
    ck_assert_int_gt(frames_read, 5);
    rig_free(broker);
}

TEST(a_receiver_cannot_renew_its_hold_by_resuming)
{
    struct broker *broker = small_broker();
    struct wire *ann = rig_client(broker, "{}"), *bob = rig_client(broker, "{'linger_ms': 9000}");
    const char *message = textf("[4, 0, 'chat', ['%s']]", repeated("x", 300));
    wire_send(bob, "[2, 0, 'chat']");
    bob->window = 0;
    while (wire_send(ann, "%s", message))
        continue;

    struct wire *again = scratch_alloc(sizeof(*again));
    wire_open(again, broker, 0);
    wire_send(again, "[1, 1, 1, {'linger_ms': 9000, 'session': %s, 'received': 0}]", bob->session);
    ck_assert_ptr_null(bob->broker);
    for (int i = 0; i < 10; i++)
        ck_assert(wire_send(ann, "%s", message));
    rig_free(broker);
}

TEST(a_latest_replacement_that_does_not_fit_is_dropped_with_the_one_it_replaces)
{
    struct broker *broker = small_broker();
    struct wire *sender = rig_client(broker, "{}"), *slow = rig_client(broker, "{}");
    wire_send(slow, "[2, 0, '+', {'latest': true}]");
    slow->window = 0;
    wire_send(sender, "[4, 0, 'first', []]");
    wire_send_many(sender, 20, "[4, 0, '%d', []]");
    wire_send_many(sender, 20, textf("[4, 0, '%%d', ['%s']]", repeated("x", 2000)));

    slow->window = 1 << 20;
    wire_expect(slow, "[4, 0, 'first', []]");
    wire_expect(slow, "[66, 0, 24]");
    for (int i = 0; i < 8; i++)
        wire_expect(slow, "[4, 0, '%d', ['...']]", i);
    wire_expect_nothing(slow);
    rig_free(broker);
}

TEST(a_gap_of_unknown_size_comes_before_the_latest_messages_that_follow_it)
{
    struct broker *broker = small_broker();
    struct wire *sender = rig_client(broker, "{}"), *slow = rig_client(broker, "{}");
    wire_send(slow, "[2, 0, 't', {'latest': true}]");
    slow->window = 0;
    wire_send(sender, "[4, 0, 't', [1]]");
    broker_report_gap(broker);
    wire_send(sender, "[4, 0, 't', [2]]");
    slow->window = 1 << 20;
    wire_expect(slow, "[4, 0, 't', [1]]");
    wire_expect(slow, "[66, 0, null]");
    wire_expect(slow, "[4, 0, 't', [2]]");
    rig_free(broker);
}

TEST(a_will_that_does_not_fit_the_cache_is_announced_and_removes_the_old_entry)
{
    struct broker *broker = small_broker();
    struct wire *ann = rig_client(broker, "{}");
    struct wire *bob = rig_client(
        broker, textf("{'will': ['bob', ['%s'], {'announce': true}]}", repeated("x", 500)));
    wire_send(bob, "[5, 0, 'bob', ['in']]");
    wire_send_many(ann, 200, "[5, 0, 'filler/%d', []]");
    while (wire_receive(ann) != NULL)
        continue;
    wire_send(ann, "[2, 0, 'bob']");
    wire_hang_up(bob);
    wire_expect(ann, "[4, 0, 'bob', ['...']]");
    wire_ask(ann, "[6, 1, 'bob']", "[64, 1, null]");
    rig_free(broker);
}

TEST(requests_that_were_read_while_held_are_carried_out_before_the_end_of_the_stream)
{
    struct broker *broker = small_broker();
    struct wire *sender = rig_client(broker, "{'will': ['t', ['will']]}");
    struct wire *slow = rig_client(broker, "{}"), *healthy = rig_client(broker, "{}");
    wire_send(slow, "[2, 0, 't']");
    wire_send(healthy, "[2, 0, 't']");
    slow->window = 0;
    struct crier_buffer requests = {0};
    for (int i = 0; i < 20; i++)
        json_pack_frame(&requests, textf("[4, 0, 't', [%d, '%s']]", i, repeated("x", 500)));
    json_pack_frame(&requests, "[10, 0]");
    ck_assert_uint_eq(wire_feed(sender, crier_buffer_span(&requests)), requests.size);
    crier_buffer_free(&requests);

    /* The hold is lifted, and the sender's stream ends, in the same pass. */
    slow->has_hung_up = sender->has_hung_up = true;
    broker_on_readable(slow->connection);
    broker_on_readable(sender->connection);
    for (int i = 0; i < 20; i++)
        wire_expect(healthy, "[4, 0, 't', [%d, '...']]", i);
    wire_expect_nothing(healthy);
    rig_free(broker);
}

TEST(a_broker_that_stops_answers_what_it_carried_out_and_says_how_much_that_was)
{
    struct broker *broker = small_broker();
    struct slow_disk disk;
    slow_disk_attach(&disk, broker);
    struct wire *ann = rig_client(broker, "{'linger_ms': 1000}"), *plain = rig_client(broker, "{}");
    wire_send(ann, "[5, 1, 'a', []]"); /* This frame has 7 bytes. */
    wire_send(plain, "[11, 1, 'b', [], {'retry': true}]");
    broker_stop(broker);
    ck_assert(!wire_send(ann, "[5, 2, 'b', []]"));
    wire_expect_nothing(ann);

    slow_disk_finish(&disk, broker, NULL);
    wire_expect(ann, "[64, 1, 0]");
    wire_expect(ann, "[65, 0, 'shutting_down', '...', {'received': 7}]");
    wire_expect(plain, "[65, 1, 'unavailable', '...']");
    wire_expect(plain, "[65, 0, 'shutting_down', '...']");
    ck_assert(broker_has_stopped(broker));
    rig_free(broker);
}

TEST(a_broker_whose_back_end_does_not_finish_promises_nothing_when_it_stops)
{
    struct broker *broker = small_broker();
    struct slow_disk disk;
    slow_disk_attach(&disk, broker);
    struct wire *ann = rig_client(broker, "{'linger_ms': 1000}");
    wire_send(ann, "[5, 1, 'a', []]");
    broker_stop(broker);
    rig_pass(broker, 2000);
    json_object *frame;
    while (json_matches(frame = wire_receive(ann), "[67, 0]"))
        continue;
    assert_json(frame, "[65, 0, 'shutting_down', '...']");
    rig_free(broker);
}

TEST(a_new_session_with_the_same_key_waits_for_all_of_the_old_ones_clean_up)
{
    struct broker *broker = rig_broker(NULL, 1);
    struct wire *observer = rig_client(broker, "{}");
    struct wire *old = rig_client(broker, "{'key': 'ann', 'will': ['status', ['lost']]}");
    wire_send(observer, "[2, 0, 'status']");
    wire_send_many(old, 5000, "[5, 0, 'own/%d', [], {'owned': true}]");

    struct crier_buffer requests = {0};
    json_pack_frame(&requests, "[1, 1, 1, {'key': 'ann'}]");
    json_pack_frame(&requests, "[4, 0, 'status', ['in']]");
    json_pack_frame(&requests, "[7, 2, 'broker']");
    struct wire *fresh = scratch_alloc(sizeof(*fresh));
    wire_open(fresh, broker, 1 << 20);
    wire_feed(fresh, crier_buffer_span(&requests));
    crier_buffer_free(&requests);

    wire_expect(observer, "[4, 0, 'status', ['lost']]");
    wire_expect(observer, "[4, 0, 'status', ['in']]");
    wire_receive(fresh);
    wire_expect(fresh, "[64, 2, {'cached': 0}]");
    crier_buffer_free(&fresh->output);
    rig_free(broker);
}

TEST(replaced_sessions_that_wait_for_the_back_end_are_limited_and_all_send_their_wills)
{
    static const char options[] = "{'key': 'ann', 'will': ['status', ['lost']]}";
    struct broker *broker = rig_broker(NULL, 1);
    struct wire *observer = rig_client(broker, "{}"), *newest = rig_client(broker, options);
    wire_send(observer, "[2, 0, 'status']");
    for (unsigned round = 0; round < 2; round++) {
        struct reply_handle oldest = {newest->connection->session, 0};
        broker_delay_ending(oldest);
        for (int i = 0; i < MAX_PREDECESSORS; i++) {
            newest = rig_client(broker, options);
            ck_assert_ptr_nonnull(newest->broker);
        }
        ck_assert_ptr_null(rig_client(broker, options)->broker);
        ck_assert_uint_eq(broker_stats(broker).total.refused_by_code[CRIER_CODE_FULL], round + 1);

        broker_resume_ending(oldest);
        rig_run(broker);
        for (int i = 0; i < MAX_PREDECESSORS; i++)
            wire_expect(observer, "[4, 0, 'status', ['lost']]");
        wire_expect_nothing(observer);
        wire_ask(newest, "[8, 2]", "[64, 2, null]");
    }
    rig_free(broker);
}

TEST(a_failed_pull_puts_back_the_whole_history_and_watches_are_told)
{
    struct broker *broker = small_broker();
    struct slow_disk disk;
    slow_disk_attach(&disk, broker);
    struct wire *ann = rig_client(broker, "{}"), *watcher = rig_client(broker, "{}");
    for (int i = 0; i < 3; i++) {
        wire_send(ann, "[5, 0, 'chat', [%d], {'history': 2}]", i);
        slow_disk_finish(&disk, broker, NULL);
    }
    wire_ask(watcher, "[15, 1, 'chat']", "[15, 1, 'chat', [2], '...']");
    wire_send(ann, "[6, 1, 'chat']");
    slow_disk_finish(&disk, broker, "it is full");

    wire_expect(watcher, "[64, 1, null]");
    wire_expect(watcher, "[15, 1, 'chat', null]");
    wire_expect(watcher, "[15, 1, 'chat', [2], '...']");
    wire_expect(ann, "[65, 1, 'unavailable', '...']");
    wire_ask(ann, "[2, 2, 'chat', {'replay': true, 'history': 9}]", "[5, 2, 'chat', [1]]");
    wire_expect(ann, "[5, 2, 'chat', [2]]");
    rig_free(broker);
}

TEST(a_burst_loses_nothing_for_a_receiver_whose_meta_makes_each_message_much_larger)
{
    struct broker *broker = small_broker();
    struct wire *sender = rig_client(broker, textf("{'name': '%s'}", repeated("n", 128)));
    struct wire *slow = rig_client(broker, "{}");
    wire_send(slow, "[2, 0, 't', {'meta': true}]");
    slow->window = 300;
    wire_offer_many(sender, 1000, "[4, 0, 't', [%d]]");
    for (int i = 0; i < 1000; i++)
        wire_expect(slow, "[4, 0, 't', [%d], {'sender': '...'}]", i);
    rig_free(broker);
}
