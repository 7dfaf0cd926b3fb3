/*
 * sessions.c - connections that break, and sessions that go on or end.
 */
#include "tests/client/lib/stage.h"

static int times(const struct player *player, crier_status_kind kind)
{
    return player->told[kind].times;
}

static void assert_nothing_was_lost(const struct player *player)
{
    ck_assert_int_eq(times(player, CRIER_CONNECTED), 1);
    ck_assert_int_eq(times(player, CRIER_GAP) + times(player, CRIER_IN_DOUBT), 0);
}

TEST(hello_carries_the_options)
{
    struct stage *stage =
        STAGE(.name = "ann", .key = "lobby/ann", .token = "s3", .observer = 1,
              .echo = CRIER_ECHO_NONE, .linger = 5, .timeout = 100, .gather = 0.004);
    crier_set_will(stage->client, "status", CRIER_ARGS("lost"), 60, CRIER_STORE | CRIER_ANNOUNCE);
    assert_json(stage_accept(stage),
                "[1, 1, 1, {'name': 'ann', 'key': 'lobby/ann', 'token': 's3', 'hold': false, "
                "'echo': false, 'linger_ms': 5000, 'idle_ms': 200000, 'gather_ms': 4, "
                "'will': ['status', ['lost'], {'ttl_ms': 60000, 'announce': true}]}]");
    stage_close(stage);
}

TEST(what_is_sent_during_an_outage_arrives_once)
{
    struct crierd *broker = CRIERD(NULL);
    struct relay *relay = relay_start(broker->address);
    struct player *ann = PLAYER(relay_address(relay)), *bob = PLAYER(broker->address);
    listen_to(ann, "to/ann", "ann", 0);
    listen_to(bob, "to/bob", "bob", 0);
    assert_heard(ann, "");

    relay_refuse(relay, true);
    relay_cut(relay);
    play_until(ann, times(ann, CRIER_DISCONNECTED) > 0);
    crier_dispatch(ann->client, "to/bob", CRIER_ARGS("gameover"));
    crier_dispatch(bob->client, "to/ann", CRIER_ARGS(7));
    assert_heard(bob, "");

    relay_refuse(relay, false);
    assert_heard(ann, "ann to/ann [7]\n");
    assert_heard(bob, "bob to/bob [\"gameover\"]\n");
    ck_assert_int_eq(times(ann, CRIER_RESUMED), 1);
    assert_nothing_was_lost(ann);
    player_close(ann);
    player_close(bob);
    crierd_stop(broker);
}

TEST_EACH(a_cut_after_any_byte_loses_and_repeats_nothing, 2)
{
    struct crierd *broker = CRIERD(NULL);
    struct relay *relay = relay_start(broker->address);
    struct player *ann = PLAYER(relay_address(relay));
    struct ear *reply = ear_new(ann, "reply");
    listen_to(ann, "t", "live", 0);

    for (int bytes = 1; bytes < 60; bytes++) {
        relay_cut_after(relay, (enum relay_direction)_i, (size_t)bytes);
        crier_cache(ann->client, "t", CRIER_ARGS(bytes), 0, CRIER_ANNOUNCE);
        crier_pull(ann->client, "t", CRIER_QUIET, hear_reply, reply);
        assert_heard(ann, textf("live t [%d]\nreply t [%d] (pull)\n", bytes, bytes));
    }
    ck_assert_int_gt(times(ann, CRIER_RESUMED), 10);
    assert_nothing_was_lost(ann);
    crier_close(ann->client, 0);
    crierd_stop(broker);
}

TEST(a_stream_over_a_connection_that_keeps_breaking_arrives_whole_and_in_order)
{
    struct crierd *broker = CRIERD(NULL);
    struct relay *relay = relay_start(broker->address);
    struct player *ann = PLAYER(relay_address(relay));
    struct rng rng = {1};
    int64_t sent = 0, next = 0;
    crier_subscribe(ann->client, "t", expect_in_order, &next, 0);

    for (int round = 0; round < 20; round++, sent += 10000) {
        relay_cut_after(relay, (enum relay_direction)(round % 2), rng_between(&rng, 1, 200000));
        send_numbered(ann, "t", sent, 10000, rng_between(&rng, 20, 100));
        play_until(ann, next > sent + 9000);
    }
    assert_ok(crier_sync(ann->client, WAIT_LIMIT));
    ck_assert_int_eq(next, sent);
    ck_assert_int_ge(times(ann, CRIER_RESUMED), 15);
    assert_nothing_was_lost(ann);
    player_close(ann);
    crierd_stop(broker);
}

TEST(after_a_restart_it_subscribes_again_replays_for_who_asked_and_reports_the_gap)
{
    struct crierd *broker = CRIERD("--data-dir", temp_dir());
    struct player *ann = PLAYER(broker->address);
    listen_to(ann, "t", "live", 0);
    listen_to(ann, "t", "board", CRIER_REPLAY);
    crier_cache(ann->client, "t", CRIER_ARGS(1), 0, 0);
    assert_heard(ann, "");

    crierd_restart(broker);
    play_until(ann, !crier_is_connected(ann->client));
    ck_assert_int_eq(ann->told[CRIER_DISCONNECTED].error, CRIER_ECONNECT);
    crier_dispatch(ann->client, "t", CRIER_ARGS(2));
    assert_heard(ann, "board t [1] (replay)\nlive t [2]\nboard t [2]\n");
    ck_assert(times(ann, CRIER_GAP) == 1 && ann->told[CRIER_GAP].total == -1);
    ck_assert(times(ann, CRIER_CONNECTED) == 2 && times(ann, CRIER_IN_DOUBT) == 0);
    player_close(ann);
    crierd_stop(broker);
}

TEST(only_what_was_written_and_not_acknowledged_is_in_doubt)
{
    struct stage *stage = stage_begin(STAGE());
    struct player *ann = stage->player;
    crier_dispatch(ann->client, "acknowledged", CRIER_NO_ARGS);
    crier_pull(ann->client, "acknowledged, not answered", 0, hear_reply, ear_new(ann, "pull"));
    stage_receive(stage);
    stage_receive(stage);
    peer_send(stage->broker, "[9, 0, %d]", (int)stage->broker->received);
    crier_dispatch(ann->client, "written", CRIER_NO_ARGS);
    stage_receive(stage);

    peer_close(stage->broker);
    play_until(ann, !crier_is_connected(ann->client));
    crier_dispatch(ann->client, "never written", CRIER_NO_ARGS);
    assert_json(stage_accept(stage), "[1, 1, 1, {'session': " SESSION_ID ", 'received': %d}]", 5);
    stage_welcome(stage);
    stage_expect(stage, "[4, 0, 'never written', []]");
    ck_assert_int_eq(ann->told[CRIER_IN_DOUBT].total, 2);
    assert_contains(ann->log, "pull failed: the session ended");

    ck_assert_int_eq(crier_sync(ann->client, 0), CRIER_ETIMEDOUT);
    stage_grant(stage, "[8, '...']", "null");
    ck_assert_int_eq(crier_sync(ann->client, WAIT_LIMIT), CRIER_EINDOUBT);
    stage_close(stage);
}

static void stop_broker_at(struct stage *stage, uint64_t offset)
{
    peer_send(stage->broker, "[65, 0, 'shutting_down', 'stopping', {'received': %d}]", (int)offset);
    play_until(stage->player, !crier_is_connected(stage->client));
    peer_close(stage->broker);
}

TEST(what_a_stopping_broker_did_not_carry_out_is_sent_again_in_order_and_is_not_in_doubt)
{
    struct stage *stage = stage_begin(STAGE());
    struct player *ann = stage->player;
    crier_dispatch(ann->client, "done", CRIER_NO_ARGS);
    stage_receive(stage);
    uint64_t carried_out = stage->broker->received;
    crier_dispatch(ann->client, "first", CRIER_NO_ARGS);
    crier_pull(ann->client, "second", 0, hear_reply, ear_new(ann, "pull"));
    crier_cache(ann->client, "third", CRIER_NO_ARGS, 0, 0);
    for (int i = 0; i < 3; i++)
        stage_receive(stage);
    stop_broker_at(stage, carried_out);
    crier_dispatch(ann->client, "fourth", CRIER_NO_ARGS);

    ck_assert(!json_object_object_get_ex(json_at(stage_accept(stage), "/3"), "session", NULL));
    stage_welcome(stage);
    stage_expect(stage, "[4, 0, 'first', []]");
    stage_grant(stage, "[6, '...', 'second', {}]", "{'args': [2]}");
    stage_grant(stage, "[5, '...', 'third', [], {}]", "0");
    stage_expect(stage, "[4, 0, 'fourth', []]");
    ck_assert_int_eq(crier_sync(ann->client, 0), CRIER_ETIMEDOUT);
    stage_grant(stage, "[8, '...']", "null");
    assert_heard(ann, "pull second [2] (pull)\n");
    ck_assert_int_eq(times(ann, CRIER_IN_DOUBT), 0);
    stage_close(stage);
}

TEST(a_stopping_broker_that_names_an_impossible_offset_leaves_the_doubt)
{
    struct stage *stage = stage_begin(STAGE());
    crier_dispatch(stage->client, "t", CRIER_NO_ARGS);
    stage_receive(stage);
    stop_broker_at(stage, stage->broker->received + 1);
    stage_begin(stage);
    ck_assert_int_eq(stage->player->told[CRIER_IN_DOUBT].total, 1);
    stage_close(stage);
}

/* The socket fills, so that the broker dies with frames written, half written and waiting. */
TEST_EACH(every_message_of_a_flood_is_in_doubt_or_goes_to_the_next_session, 2)
{
    enum {
        FLOOD = 12000
    };
    struct crierd *broker = CRIERD(NULL);
    struct player *ann = PLAYER(broker->address, .linger = _i ? -1 : 0);
    int64_t next = 0;
    crier_subscribe(ann->client, "t", expect_in_order, &next, 0);
    assert_ok(crier_sync(ann->client, WAIT_LIMIT));
    process_signal(broker->process, SIGSTOP);
    send_numbered(ann, "t", 0, FLOOD, 1000);
    crier_flush(ann->client);

    crierd_kill(broker);
    crierd_restart(broker);
    play_until(ann, times(ann, CRIER_IN_DOUBT) > 0); /* Nothing of the new session is read yet. */
    next = ann->told[CRIER_IN_DOUBT].total;
    ck_assert(next > 0 && next < FLOOD);
    ck_assert_int_eq(crier_sync(ann->client, WAIT_LIMIT), CRIER_EINDOUBT);
    ck_assert_int_eq(next, FLOOD);
    player_close(ann);
    crierd_stop(broker);
}

TEST(a_session_that_is_not_resumable_sends_no_ack_and_still_frees_its_queue)
{
    struct crierd *broker = CRIERD(NULL);
    struct player *ann = PLAYER(broker->address, .linger = -1, .max_queue = 100000);
    int64_t next = 0;
    crier_subscribe(ann->client, "t", expect_in_order, &next, 0);
    for (int64_t sent = 0; sent < 1000; sent++)
        play_until(ann,
                   crier_dispatch(ann->client, "t", CRIER_ARGS(sent, repeated("x", 1000))) == 0);
    assert_ok(crier_sync(ann->client, WAIT_LIMIT));
    ck_assert_int_eq(next, 1000);
    ck_assert_int_eq(times(ann, CRIER_DISCONNECTED), 0);
    player_close(ann);
    crierd_stop(broker);
}

TEST(the_will_comes_when_the_session_is_dropped_and_not_after_a_close)
{
    struct crierd *broker = CRIERD(NULL);
    struct relay *relay = relay_start(broker->address);
    struct player *watcher = PLAYER(broker->address),
                  *ann = OFFLINE_PLAYER(broker->address, .linger = -1);
    struct player *bob = OFFLINE_PLAYER(relay_address(relay), .linger = 0.01);
    listen_to(watcher, "lost", "will", 0);
    assert_heard(watcher, "");
    crier_set_will(ann->client, "lost", CRIER_ARGS("ann"), 0, 0);
    crier_set_will(bob->client, "lost", CRIER_ARGS("bob"), 0, 0);

    player_close(player_connect(ann));
    player_connect(bob);
    relay_cut(relay);
    play_until(watcher, watcher->log[0] != '\0');
    assert_heard(watcher, "will lost [\"bob\"]\n");
    crier_close(bob->client, 0);
    player_close(watcher);
    crierd_stop(broker);
}

TEST(a_client_that_is_replaced_stays_away_and_plays_on_alone)
{
    struct crierd *broker = CRIERD(NULL);
    struct player *old = PLAYER(broker->address, .key = "ann", .echo = CRIER_ECHO_LOCAL);
    struct player *new = PLAYER(broker->address, .key = "ann");
    play_until(old, old->told[CRIER_DISCONNECTED].error == CRIER_EREPLACED);

    listen_to(old, "t", "old", 0);
    ck_assert_int_eq(crier_dispatch(old->client, "t", CRIER_NO_ARGS), CRIER_LOCAL_ONLY);
    ck_assert_int_eq(crier_pull(old->client, "t", 0, NULL, NULL), CRIER_EREPLACED);
    ck_assert_int_eq(crier_poll(old->client, 0), 1);
    ck_assert_int_eq(crier_wait(old->client, 0.1), CRIER_ETIMEDOUT);
    ck_assert_int_eq(crier_wait(old->client, CRIER_FOREVER), CRIER_EREPLACED);
    ck_assert_int_eq(crier_sync(old->client, CRIER_FOREVER), CRIER_EREPLACED);
    assert_ok(crier_close(old->client, CRIER_FOREVER));
    assert_heard(new, "");
    assert_nothing_was_lost(new);
    player_close(new);
    crierd_stop(broker);
}

TEST(a_client_replaced_while_away_reports_what_it_could_not_send)
{
    struct crierd *broker = CRIERD(NULL);
    struct relay *relay = relay_start(broker->address);
    struct player *old = PLAYER(relay_address(relay), .key = "ann");
    relay_cut(relay);
    play_until(old, !crier_is_connected(old->client));
    struct player *new = PLAYER(broker->address, .key = "ann");

    crier_dispatch(old->client, "t", CRIER_NO_ARGS);
    crier_pull(old->client, "t", 0, hear_reply, ear_new(old, "pull"));
    ck_assert_int_eq(crier_sync(old->client, WAIT_LIMIT), CRIER_EREPLACED);
    ck_assert(old->told[CRIER_ERROR].error == CRIER_EREPLACED && old->told[CRIER_ERROR].total == 2);
    assert_contains(old->log, "pull failed: a newer session");
    ck_assert_int_eq(crier_close(old->client, 0), 2);
    player_close(new);
    crierd_stop(broker);
}

TEST(a_resumed_session_has_the_new_brokers_limit_and_still_reads_the_old_ones_frames)
{
    struct stage *stage = stage_begin(STAGE());
    long heard = 0;
    crier_subscribe(stage->client, "t", count_message, &heard, 0);
    peer_close(stage->broker);
    stage_accept(stage);
    peer_send(stage->broker, "[64, 1, {'version': 1, 'max_frame': 2000, 'resumed': true, "
                             "'received': 0, 'session': " SESSION_ID "}]");
    peer_send(stage->broker, "[4, 0, 't', ['%s']]", repeated("x", 10000));
    play_until(stage->player, heard == 1);
    ck_assert_uint_eq(crier_max_send(stage->client), 2000);
    stage_close(stage);
}

TEST(an_ack_joins_a_write_that_is_made_anyway)
{
    struct stage *stage = stage_begin(STAGE());
    long heard = 0;
    crier_subscribe(stage->client, "t", count_message, &heard, 0);
    stage_grant(stage, "[2, '...', 't', {}]", "0");
    peer_send(stage->broker, "[4, 0, 't', ['%s']]", repeated("x", 600));
    play_until(stage->player, heard == 1);
    crier_dispatch(stage->client, "out", CRIER_NO_ARGS);
    crier_flush(stage->client); /* This never sends an ACK that is due by the clock. */

    json_object *frame = peer_receive(stage->broker);
    while (!json_matches(frame, textf("[9, 0, %d]", (int)stage->broker->sent)))
        frame = peer_receive(stage->broker);
    stage_close(stage);
}
