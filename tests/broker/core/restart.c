/*
 * restart.c - saved sessions come back whole or not at all, whatever the bytes and the memory.
 */
#include "broker/core/ops/snapshot.h"
#include "broker/core/session/memory.h"
#include "broker/core/session/registry.h"
#include "tests/broker/core/rig.h"

#define RESUMABLE "'token': 'secret', 'linger_ms': 9000"

struct saved {
    struct byte_sink sink;
    struct crier_buffer bytes;
};

static void append_bytes(struct byte_sink *sink, struct span bytes)
{
    allocation_pause(true);
    crier_buffer_append(&CONTAINER_OF(sink, struct saved, sink)->bytes, bytes);
    allocation_pause(false);
}

static void stop_keeping_sessions(struct broker *broker)
{
    broker_keep_sessions(broker);
    broker_stop_now(broker);
}

/* Returns the saved bytes, which are empty if saving failed. */
static struct span try_to_save(struct broker *broker)
{
    struct saved saved = {.sink = {append_bytes}};
    bool is_saved = broker_save_sessions(broker, &saved.sink);
    allocation_pause(true);
    struct span bytes =
        span_copy(scratch_alloc(saved.bytes.size + 1), crier_buffer_span(&saved.bytes));
    allocation_pause(false);
    crier_buffer_free(&saved.bytes);
    return is_saved ? bytes : span_of("");
}

static struct span save_and_free(struct broker *broker)
{
    stop_keeping_sessions(broker);
    struct span saved = try_to_save(broker);
    ck_assert_uint_gt(saved.size, 0);
    rig_free(broker);
    return saved;
}

static struct broker *restore_into(struct broker *broker, struct span saved)
{
    ck_assert_pstr_eq(broker_restore_sessions(broker, saved), NULL);
    return broker;
}

static struct broker *restart(struct broker *broker)
{
    struct span saved = save_and_free(broker);
    return restore_into(rig_broker(NULL, 2), saved);
}

/* The rig reuses its wires for the next broker, so a test keeps a copy for the session's id. */
static struct wire open_session(struct broker *broker, const char *options, const char *request)
{
    struct wire *wire = rig_client(broker, textf("{" RESUMABLE "%s}", options));
    wire_send(wire, "%s", request);
    return *wire;
}

static struct broker *new_broker_with_user(void)
{
    struct broker *broker = rig_broker(NULL, 1);
    rig_set_user(broker, "#", "#");
    return broker;
}

/* The sessions of this broker need every kind of record but a ban, which KICK's own test has. */
static struct broker *new_busy_broker(void)
{
    struct broker *broker = new_broker_with_user();
    open_session(broker, ", 'key': 'k'", "[8, 0]");
    struct wire *owner =
        rig_client(broker, "{" RESUMABLE ", 'key': 'k', 'name': 'o', 'will': ['w', [], {}]}");
    wire_send(owner, "[5, 0, 'mine', [1], {'owned': true, 'ttl_ms': 5000}]");
    wire_send(owner, "[13, 0, 'api/+']");
    wire_send(owner, "[13, 0, 'old']");
    wire_send(owner, "[11, 0, 'api/a', []]");
    wire_send(owner, "[11, 0, 'old', []]");
    wire_send(owner, "[14, 0, 'old']");
    wire_send(owner, "[2, 0, 'large']");

    struct wire *away = rig_client(broker, "{" RESUMABLE "}");
    wire_send(away, "[2, 0, 'large']");
    wire_send(away, "[2, 0, 'pose/+', {'latest': true}]");
    wire_send(away, "[15, 1, 'mine']");
    wire_hang_up(away);
    wire_send(owner, "[4, 0, 'large', ['%s']]", repeated("x", 1100));
    wire_send(owner, "[4, 0, 'pose/a', [1]]");

    /* The rig would let the snapshot finish, so this one is begun without running the broker. */
    struct reply_handle handle = {owner->connection->session, 5};
    struct watch *watch = routing_watch(&broker->router, handle, span_of("+"));
    ck_assert(ops_begin_watch_snapshot(&broker->router, handle, watch));
    return broker;
}

static void assert_nothing_was_restored(struct broker *broker)
{
    struct stats stats = broker_stats(broker);
    require(stats.clients == 0 && stats.subscriptions == 0 && stats.cached == 0,
            "a part of the sessions was restored");
    require(stats.total.dispatched == 0, "a will was sent");
}

TEST(what_is_restored_is_saved_again_as_it_was)
{
    struct span first = save_and_free(new_busy_broker());
    struct span second = save_and_free(restore_into(new_broker_with_user(), first));
    ck_assert_uint_eq(second.size, first.size);
    ck_assert_mem_eq(second.data, first.data, first.size);
}

TEST(records_cut_short_anywhere_restore_nothing)
{
    struct span saved = save_and_free(new_busy_broker());
    for (size_t size = 0; size < saved.size; size++) {
        struct broker *broker = new_broker_with_user();
        require(broker_restore_sessions(broker, (struct span){saved.data, size}) != NULL,
                "the first %zu bytes were accepted", size);
        assert_nothing_was_restored(broker);
        rig_free(broker);
    }
}

/* The file's checksum keeps such bytes away, but the core must not depend on that to be safe. */
TEST_EACH(records_with_any_byte_changed_are_refused_or_leave_a_sound_broker, 3)
{
    static const uint8_t flipped_bits[] = {0x01, 0x08, 0xff};
    struct span saved = save_and_free(new_busy_broker());
    uint8_t *bytes = scratch_alloc(saved.size);
    size_t refused = 0;
    for (size_t at = 0; at < saved.size; at++) {
        struct span damaged = span_copy(bytes, saved);
        bytes[at] ^= flipped_bits[_i];
        struct broker *broker = new_broker_with_user();
        if (broker_restore_sessions(broker, damaged) != NULL) {
            assert_nothing_was_restored(broker);
            refused++;
        }
        rig_pass(broker, UINT32_MAX); /* A changed deadline may be far away. */
        rig_free(broker);
    }
    ck_assert_uint_gt(refused, 50);
}

TEST(saving_without_memory_fails_and_never_leaves_a_record_out)
{
    struct broker *broker = new_busy_broker();
    stop_keeping_sessions(broker);
    struct span whole = try_to_save(broker);
    unsigned nth = 0;
    for (bool has_failed = true; has_failed;) {
        allocation_fail_at(++nth);
        struct span saved = try_to_save(broker);
        has_failed = allocation_disarm();
        require(has_failed ? saved.size == 0 : span_equal(saved, whole), "allocation %u", nth);
    }
    ck_assert_uint_gt(nth, 3);
    rig_free(broker);
}

TEST(restoring_without_memory_restores_all_or_nothing)
{
    struct span saved = save_and_free(new_busy_broker());
    unsigned nth = 0;
    for (bool has_failed = true; has_failed;) {
        struct broker *broker = new_broker_with_user();
        allocation_fail_at(++nth);
        const char *problem = broker_restore_sessions(broker, saved);
        has_failed = allocation_disarm();
        if (problem != NULL) {
            ck_assert_str_eq(problem, "out of memory");
            assert_nothing_was_restored(broker);
            rig_free(broker);
        } else {
            require(span_equal(save_and_free(broker), saved), "allocation %u was missed", nth);
        }
    }
    ck_assert_uint_gt(nth, 30);
}

TEST(message_that_waits_for_many_sessions_is_saved_and_restored_once)
{
    enum {
        SESSIONS = 100,
        SIZE = 100000
    };
    struct broker *broker = rig_broker(NULL, 1);
    struct wire last;
    for (int i = 0; i < SESSIONS; i++)
        last = open_session(broker, "", "[2, 0, 't']");
    wire_send(rig_client(broker, "{}"), "[4, 0, 't', ['%s']]", repeated("x", SIZE));
    struct span saved = save_and_free(broker);
    ck_assert_uint_lt(saved.size, 2 * SIZE);

    broker = restore_into(rig_broker(NULL, 2), saved);
    ck_assert_uint_lt(session_memory_used(&broker->all), 4 * SIZE);
    wire_expect(rig_resume(broker, &last), "[4, 0, 't', ['%s']]", repeated("x", SIZE));
    rig_free(broker);
}

TEST(latest_message_is_still_replaced_and_a_gap_is_still_due)
{
    struct limits limits = limits_default();
    limits.max_frame = limits.max_backlog = 1024;
    struct broker *broker = rig_broker(&limits, 1);
    struct wire *away = rig_client(broker, "{" RESUMABLE "}"), *sender = rig_client(broker, "{}");
    wire_send(away, "[2, 0, 'pose', {'latest': true}]");
    wire_send(away, "[2, 0, 'large']");
    wire_hang_up(away);
    wire_send(sender, "[4, 0, 'pose', [1]]");
    wire_send(sender, "[4, 0, 'large', ['%s']]", repeated("x", 1000));
    struct wire session = *away;

    broker = restart(broker);
    wire_send(rig_client(broker, "{}"), "[4, 0, 'pose', [2]]");
    away = rig_resume(broker, &session);
    wire_expect(away, "[66, 0, 1]");
    wire_expect(away, "[4, 0, 'pose', [2]]");
    wire_expect_nothing(away);
    rig_free(broker);
}

TEST(late_calls_count_against_the_worker_until_it_answers_them)
{
    struct broker *broker = rig_broker(NULL, 1);
    struct wire session = open_session(broker, "", "[13, 0, 'api', {'concurrency': 1}]");
    wire_send(rig_client(broker, "{}"), "[11, 1, 'api', ['old']]");

    broker = restart(broker);
    struct wire *worker = rig_resume(broker, &session), *caller = rig_client(broker, "{}");
    wire_send(caller, "[11, 1, 'api', ['new']]");
    wire_expect(worker, "[11, 1, 'api', ['old'], {}]");
    wire_expect_nothing(worker);
    wire_ask(worker, "[12, 0, 1, []]", "[11, 2, 'api', ['new'], {}]");
    wire_expect_nothing(caller);
    rig_free(broker);
}

/* The topics are owned, so that they outlive the restart without a disk. */
TEST_EACH(unfinished_snapshot_goes_on_and_is_in_force_only_up_to_its_cursor, 2)
{
    struct broker *broker = rig_broker(NULL, 1);
    wire_send_many(rig_client(broker, "{" RESUMABLE "}"), 600,
                   textf("[5, 0, 't/%%03d', ['%s'], {'owned': true}]", repeated("x", 1000)));
    struct wire *reader = rig_client(broker, "{" RESUMABLE "}");
    reader->window = 0;
    wire_send(reader, "%s", _i == 0 ? "[2, 7, 't/#', {'replay': true}]" : "[15, 7, 't/#']");
    struct wire session = *reader;

    broker = restart(broker);
    wire_send_many(rig_client(broker, "{}"), 2, "[5, 0, 't/000x%d', [], {'announce': true}]");
    wire_send(rig_client(broker, "{}"), "[5, 0, 't/last', [], {'announce': true}]");
    reader = rig_resume(broker, &session);
    int snapshot_frames = 0, changes = 0;
    json_object *frame;
    while ((frame = wire_receive(reader)) != NULL && json_int_at(frame, "/0") != CRIER_OP_OK) {
        if (strlen(json_text_at(frame, "/2")) == strlen("t/000"))
            ck_assert_str_eq(json_text_at(frame, "/2"), textf("t/%03d", snapshot_frames++));
        else
            changes++;
    }
    assert_json(frame, "[64, 7, %s]", _i == 0 ? "601" : "null");
    ck_assert(snapshot_frames == 600 && changes == 3);
    wire_expect_nothing(reader);
    rig_free(broker);
}

TEST(watch_gets_a_gap_if_the_disk_lost_an_entry_that_it_had_seen)
{
    struct broker *broker = rig_broker(NULL, 1);
    struct wire watcher = open_session(broker, "", "[15, 1, '#']");
    struct wire subscriber = open_session(broker, "", "[2, 0, '#']");
    wire_send(rig_client(broker, "{}"), "[5, 0, 'lost', [1]]");

    broker = restart(broker);
    struct wire *wire = rig_resume(broker, &watcher);
    wire_expect(wire, "[64, 1, null]");
    wire_expect(wire, "[15, 1, 'lost', [1], {}]");
    wire_expect(wire, "[66, 0, null]");
    wire_expect_nothing(rig_resume(broker, &subscriber));
    rig_free(broker);
}

TEST(lower_limits_take_nothing_away_and_refuse_more)
{
    struct broker *broker = rig_broker(NULL, 1);
    open_session(broker, "", "[2, 0, '+/+/+/+/+']");
    struct wire *wire = rig_client(broker, "{" RESUMABLE "}");
    wire_send_many(wire, 3, "[2, 0, 't/%d']");
    wire_send(wire, "[5, 0, 'mine', [], {'owned': true}]");
    struct wire session = *wire;
    struct span saved = save_and_free(broker);

    struct limits limits = limits_default();
    limits.max_clients = limits.max_subscriptions = 1;
    limits.max_cache = limits.max_complex_patterns = 0;
    broker = restore_into(rig_broker(&limits, 2), saved);
    struct stats stats = broker_stats(broker);
    ck_assert(stats.clients == 2 && stats.subscriptions == 4 && stats.cached == 1);
    wire_ask(rig_resume(broker, &session), "[2, 1, 'more']", "[65, 1, 'full', '...']");
    ck_assert_ptr_null(rig_client(broker, "{}")->broker);
    rig_free(broker);
}

TEST(lower_memory_limit_ends_the_largest_session_and_keeps_the_others)
{
    struct broker *broker = rig_broker(NULL, 1);
    struct wire small = open_session(broker, "", "[2, 0, 'quiet']");
    open_session(broker, "", "[2, 0, 't']");
    wire_send_many(rig_client(broker, "{}"), 3000,
                   textf("[4, 0, 't', [%%d, '%s']]", repeated("x", 900)));
    struct span saved = save_and_free(broker);

    struct limits limits = limits_default();
    limits.max_backlog = limits.max_memory = 1 << 20;
    broker = restore_into(rig_broker(&limits, 2), saved);
    rig_run(broker);
    ck_assert_uint_le(session_memory_used(&broker->all), limits.max_memory);
    ck_assert_uint_eq(broker_stats(broker).clients, 1);
    rig_resume(broker, &small);
    rig_free(broker);
}

TEST(user_who_now_has_no_rules_at_all_loses_everything)
{
    struct span saved = save_and_free(new_busy_broker());
    struct broker *broker = rig_broker(NULL, 2);
    rig_set_user(broker, "", "");
    struct stats stats = broker_stats(restore_into(broker, saved));
    ck_assert(stats.clients == 2 && stats.subscriptions == 0 && stats.cached == 0);
    rig_pass(broker, 10000);
    ck_assert_uint_eq(broker_stats(broker).cached, 0); /* The will would have been cached. */
    rig_free(broker);
}

TEST(anonymous_session_ends_without_its_will_once_there_are_users)
{
    struct broker *broker = rig_broker(NULL, 1);
    open_session(broker, ", 'will': ['w', []]", "[5, 0, 'mine', [], {'owned': true}]");
    struct span saved = save_and_free(broker);
    broker = restore_into(new_broker_with_user(), saved);
    rig_run(broker);
    assert_nothing_was_restored(broker);
    rig_free(broker);
}

TEST(session_outlives_the_removal_of_all_users_and_another_restart)
{
    struct broker *broker = new_broker_with_user();
    struct wire session = open_session(broker, ", 'key': 'k', 'name': 'n'", "[2, 0, 't']");
    broker = restart(broker);
    open_session(broker, ", 'key': 'k'", "[8, 0]"); /* A key of no user is another key. */
    broker = restart(broker);
    ck_assert_uint_eq(broker_stats(broker).clients, 2);
    wire_ask(rig_resume(broker, &session), "[4, 0, 't', []]", "[4, 0, 't', []]");
    rig_free(broker);
}

TEST(session_kicked_just_before_the_stop_stays_kicked_and_its_ban_runs_on)
{
    struct broker *broker = rig_broker(NULL, 1);
    struct wire session = open_session(broker, ", 'name': 'cheat'", "[8, 0]");
    size_t count;
    ck_assert(broker_kick(broker, span_of("cheat"), 3000, &count));
    struct span saved = save_and_free(broker);

    broker = rig_broker(NULL, 2);
    rig_pass(broker, 2000);
    restore_into(broker, saved);
    rig_pass(broker, 999);
    ck_assert_ptr_null(rig_client(broker, "{'name': 'cheat'}")->broker);
    rig_pass(broker, 1);
    ck_assert_ptr_nonnull(rig_client(broker, "{'name': 'cheat'}")->broker);
    struct wire *wire = rig_client(broker, textf("{'session': %s}", session.session));
    ck_assert_ptr_null(wire->broker);
    ck_assert_uint_eq(broker_stats(broker).total.refused_by_code[CRIER_CODE_KICKED], 3);
    rig_free(broker);
}

TEST(session_that_has_been_disconnected_longest_still_is)
{
    struct broker *broker = new_broker_with_user();
    rig_client(broker, "{" RESUMABLE "}");
    wire_hang_up(rig_client(broker, "{" RESUMABLE "}"));
    struct span saved = save_and_free(broker);
    broker = restore_into(new_broker_with_user(), saved);
    const struct account *account = session_find_account(&broker->all, span_of("ann"));
    ck_assert_uint_eq(session_number(session_longest_disconnected(account)), 2);
    rig_free(broker);
}
