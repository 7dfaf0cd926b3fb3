/*
 * polling.c - budgets, waits, closing, and a loop of the program's own.
 */
#include "tests/client/lib/stage.h"

#include <poll.h>

static void work_for_a_millisecond(crier *client, const crier_message *message, void *owner)
{
    count_message(client, message, owner);
    sleep_seconds(0.001);
}

TEST(a_poll_under_a_flood_stops_at_its_budget_and_still_writes)
{
    struct stage *stage = stage_begin(STAGE());
    long heard = 0;
    crier_subscribe(stage->client, "t", work_for_a_millisecond, &heard, 0);
    stage_grant(stage, "[2, '...', 't', {}]", "0");
    for (int i = 0; i < 1000; i++)
        peer_send(stage->broker, "[4, 0, 't', []]");

    crier_dispatch(stage->client, "out", CRIER_NO_ARGS);
    while (heard < 50)
        ck_assert_int_le(crier_poll(stage->client, 0.005), 6);
    ck_assert_double_eq(crier_timeout(stage->client), 0);
    ck_assert_int_eq(crier_poll(stage->client, 0), 1);
    peer_expect(stage->broker, "[4, 0, 'out', []]");
    stage_close(stage);
}

static void count_failure(crier *client, int result, const crier_message *message, void *owner)
{
    (void)client, (void)message;
    *(long *)owner += result < 0;
}

/* This counts polls and not time: work that is done all at once would take a single poll. */
TEST_EACH(the_requests_of_a_session_that_has_ended_are_failed_over_many_polls, 2)
{
    enum {
        PULLS = 50000
    };
    struct stage *stage = stage_begin(STAGE());
    long failed = 0, polls = 0;
    for (int i = 0; i < PULLS; i++)
        crier_pull(stage->client, "t", 0, count_failure, &failed);
    if (_i == 0) {
        peer_send(stage->broker, "[65, 0, 'replaced', 'by another']");
    } else {
        struct crier_frame frame;
        for (int i = 0; i < PULLS; i++) {
            crier_flush(stage->client);
            peer_receive_raw(&frame, stage->broker);
        }
        peer_close(stage->broker);
        stage_accept(stage);
        stage_send_welcome(stage);
    }
    for (double began = seconds_now(); failed < PULLS && seconds_now() - began < WAIT_LIMIT;) {
        long before = failed;
        crier_poll(stage->client, 0);
        polls += failed > before;
    }
    ck_assert_int_eq(failed, PULLS);
    ck_assert_int_gt(polls, 10);
    stage_close(stage);
}

TEST(handlers_may_come_and_go_while_their_subscriptions_are_renewed)
{
    enum {
        HANDLERS = 20000
    };
    struct crierd *broker = CRIERD(NULL);
    struct player *ann = PLAYER(broker->address);
    long heard = 0;
    for (int i = 0; i < HANDLERS; i++)
        crier_subscribe(ann->client, textf("t/%d", i), count_message, &heard, 0);
    assert_ok(crier_sync(ann->client, WAIT_LIMIT));
    crierd_kill(broker);
    crierd_restart(broker);
    play_until(ann, !crier_is_connected(ann->client));
    for (int i = 0; i < HANDLERS; i++)
        crier_dispatch(ann->client, textf("t/%d", i), CRIER_NO_ARGS);
    eventually(crier_poll(ann->client, 0) >= 0 && crier_is_connected(ann->client));

    /* The renewal has begun with the newest handlers, and has not got far. */
    for (int i = HANDLERS / 2; i < HANDLERS; i++)
        crier_unsubscribe_pattern(ann->client, textf("t/%d", i));
    crier_subscribe(ann->client, "t/0", count_message, &heard, 0);
    assert_ok(crier_sync(ann->client, WAIT_LIMIT));
    ck_assert_int_eq(heard, HANDLERS / 2 + 1);
    player_close(ann);
    crierd_stop(broker);
}

TEST(sends_wait_for_a_poll_or_a_flush_and_a_flush_runs_no_callback)
{
    struct stage *stage = stage_begin(STAGE());
    peer_send(stage->broker, "[66, 0, 3]");
    crier_dispatch(stage->client, "t", CRIER_NO_ARGS);
    ck_assert(!peer_has_input(stage->broker, 0.01));
    ck_assert_double_eq(crier_timeout(stage->client), 0);

    assert_ok(crier_flush(stage->client));
    peer_expect(stage->broker, "[4, 0, 't', []]");
    ck_assert_int_eq(stage->player->told[CRIER_GAP].times, 0);
    ck_assert_int_eq(crier_wait(stage->client, WAIT_LIMIT), 1);
    ck_assert_int_eq(stage->player->told[CRIER_GAP].total, 3);
    stage_close(stage);
}

/* Returns how many times it woke. */
static int loop_until(crier *client, int fd, const int64_t *next, int64_t goal)
{
    int wakes = 0;
    for (; *next < goal; wakes++) {
        poll(&(struct pollfd){fd, POLLIN, 0}, 1, (int)(crier_timeout(client) * 1000 + 0.999));
        require(crier_poll(client, CRIER_FOREVER) >= 0, "crier_poll failed");
    }
    return wakes;
}

TEST(one_descriptor_serves_a_loop_of_ones_own_across_connections_without_spinning)
{
    struct crierd *broker = CRIERD(NULL);
    struct relay *relay = relay_start(broker->address);
    struct player *ann = OFFLINE_PLAYER(relay_address(relay));
    int fd = crier_fd(ann->client);
    int64_t next = 0;
    crier_subscribe(ann->client, "t", expect_in_order, &next, 0);
    for (int64_t i = 0; i < 3; i++) {
        send_numbered(ann, "t", i, 1, 0);
        ck_assert_int_lt(loop_until(ann->client, fd, &next, i + 1), 100);
        relay_cut(relay);
    }
    send_numbered(ann, "t", 3, 8, 1000000); /* More than the socket takes at once. */
    loop_until(ann->client, fd, &next, 11);
    ck_assert_int_eq(crier_fd(ann->client), fd);
    player_close(ann);
    crierd_stop(broker);
}

TEST(the_descriptor_is_quiet_until_a_message_comes)
{
    struct stage *stage = stage_begin(STAGE());
    struct pollfd waiter = {crier_fd(stage->client), POLLIN, 0};
    ck_assert_int_eq(crier_poll(stage->client, CRIER_FOREVER), 0);
    ck_assert_int_eq(poll(&waiter, 1, 0), 0);
    peer_send(stage->broker, "[4, 0, 't', []]");
    ck_assert_int_eq(poll(&waiter, 1, WAIT_LIMIT * 1000), 1);
    stage_close(stage);
}

TEST(a_sync_that_timed_out_is_continued_by_the_next_unless_more_was_asked)
{
    struct stage *stage = stage_begin(STAGE());
    for (int i = 0; i < 3; i++)
        ck_assert_int_eq(crier_sync(stage->client, 0), CRIER_ETIMEDOUT);
    stage_grant(stage, "[8, '...']", "null");
    assert_ok(crier_sync(stage->client, WAIT_LIMIT));

    ck_assert_int_eq(crier_sync(stage->client, 0), CRIER_ETIMEDOUT);
    stage_grant(stage, "[8, '...']", "null");
    crier_dispatch(stage->client, "t", CRIER_NO_ARGS);
    ck_assert_int_eq(crier_sync(stage->client, 0.02), CRIER_ETIMEDOUT);
    stage_expect(stage, "[4, 0, 't', []]");
    stage_close(stage);
}

TEST(four_megabytes_dispatched_just_before_closing_all_arrive)
{
    struct crierd *broker = CRIERD(NULL);
    struct player *bob = PLAYER(broker->address), *ann = OFFLINE_PLAYER(broker->address);
    int64_t next = 0;
    crier_subscribe(bob->client, "t", expect_in_order, &next, 0);
    assert_ok(crier_sync(bob->client, WAIT_LIMIT));

    send_numbered(ann, "t", 0, 4096, 1024);
    player_close(ann);
    assert_ok(crier_sync(bob->client, WAIT_LIMIT));
    ck_assert_int_eq(next, 4096);
    player_close(bob);
    crierd_stop(broker);
}

TEST(close_says_how_many_messages_a_stopped_broker_may_not_have)
{
    struct crierd *broker = CRIERD(NULL);
    struct player *ann = PLAYER(broker->address);
    send_numbered(ann, "t", 0, 5, 0);
    assert_ok(crier_sync(ann->client, WAIT_LIMIT));
    process_signal(broker->process, SIGSTOP);
    send_numbered(ann, "t", 0, 12000, 1024);
    crier_pull(ann->client, "t", 0, hear_reply, ear_new(ann, "pull"));

    ck_assert_int_eq(crier_close(ann->client, 0.05), 12001);
    ck_assert_int_eq(ann->told[CRIER_IN_DOUBT].total + ann->told[CRIER_ERROR].total, 12001);
    assert_contains(ann->told[CRIER_ERROR].text, "never sent");
    ck_assert_str_eq(ann->log, "pull failed: the client was closed\n");
    process_signal(broker->process, SIGCONT);
    crierd_stop(broker);
}

TEST(close_with_nothing_to_send_does_not_wait_for_a_broker_that_is_gone)
{
    struct crierd *broker = CRIERD(NULL);
    struct player *ann = PLAYER(broker->address), *bob = OFFLINE_PLAYER(broker->address);
    crierd_kill(broker);
    listen_to(bob, "t", "bob", 0);
    assert_ok(crier_close(ann->client, CRIER_FOREVER));
    assert_ok(crier_close(bob->client, CRIER_FOREVER));
    assert_ok(crier_close(NULL, 0));
}

static void close_at(crier *client, const crier_status *status, void *owner)
{
    if (status->kind == *(const crier_status_kind *)owner)
        crier_close(client, 0);
}

TEST_EACH(the_status_callback_may_close_the_client_at_any_event, 4)
{
    static const crier_status_kind kinds[] = {CRIER_CONNECTED, CRIER_DISCONNECTED, CRIER_IN_DOUBT,
                                              CRIER_GAP};
    struct crierd *broker = CRIERD(NULL);
    crier *client;
    crier_options options = {
        .size = sizeof(options), .on_status = close_at, .status_owner = (void *)&kinds[_i]};
    assert_ok(crier_open(&client, broker->address, &options));
    int rc = crier_sync(client, WAIT_LIMIT);
    if (rc == 0) {
        process_signal(broker->process, SIGSTOP);
        crier_pull(client, "t", 0, NULL, NULL);
        crier_flush(client);
        crierd_kill(broker);
        crierd_restart(broker);
        rc = crier_sync(client, WAIT_LIMIT);
    }
    ck_assert_int_eq(rc, CRIER_ECLOSED);
    crierd_stop(broker);
}
