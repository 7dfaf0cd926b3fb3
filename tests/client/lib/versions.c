/*
 * versions.c - conditions, updates, history, and what the broker stamps on a message.
 */
#include "tests/client/lib/stage.h"

static void keep_copy(crier *client, const crier_message *message, void *owner)
{
    (void)client;
    crier_message **copy = owner;
    crier_message_free(*copy);
    *copy = crier_message_copy(message);
}

static void keep_reply(crier *client, int result, const crier_message *message, void *owner)
{
    require(result == 0, "the request failed: %s", crier_failure_text(client));
    keep_copy(client, message, owner);
}

#define CONFLICT "r failed: the entry does not have the expected version\n"

TEST(a_store_and_a_pull_succeed_only_on_the_expected_version)
{
    struct crierd *broker = CRIERD(NULL);
    struct player *ann = PLAYER(broker->address, .echo = CRIER_ECHO_LOCAL);
    struct ear *reply = ear_new(ann, "r");
    crier_message *stored = NULL;
    listen_to(ann, "t", "live", 0);
    crier_cache_if(ann->client, "t", 0, CRIER_ARGS(1), 0, 0, keep_reply, &stored);
    crier_cache_if(ann->client, "t", 0, CRIER_ARGS(2), 0, CRIER_ANNOUNCE, hear_reply, reply);
    assert_heard(ann, CONFLICT);
    uint64_t version = crier_message_version(stored);

    crier_pull_if(ann->client, "t", version + 1, 0, hear_reply, reply);
    crier_cache_if(ann->client, "t", version, CRIER_ARGS(3), 0, CRIER_ANNOUNCE, keep_reply,
                   &stored);
    play_until(ann, strstr(ann->log, "live") != NULL);
    assert_heard(ann, CONFLICT "live t [3] (self)\n");
    ck_assert_uint_gt(crier_message_version(stored), version);
    crier_pull_if(ann->client, "t", crier_message_version(stored), CRIER_QUIET, hear_reply, reply);
    assert_heard(ann, "r t [3] (pull)\n");

    crier_cache_if(ann->client, "t", version, CRIER_ARGS(4), 0, 0, NULL, NULL);
    ck_assert_int_eq(crier_sync(ann->client, WAIT_LIMIT), CRIER_ECONFLICT);
    ck_assert_int_eq(crier_pull_if(ann->client, "t", 1ULL << 53, 0, NULL, NULL), CRIER_EINVAL);
    crier_message_free(stored);
    player_close(ann);
    crierd_stop(broker);
}

static int add_one(crier *client, const crier_message *current, crier_draft *draft, void *owner)
{
    (void)client, (void)owner;
    int64_t number = 0;
    crier_arg_int(&number, current, 0);
    return crier_draft_set(draft, CRIER_ARGS(number + 1));
}

static void count_success(crier *client, int result, const crier_message *message, void *owner)
{
    (void)message;
    require(result == 0, "the update failed: %s", crier_failure_text(client));
    ++*(int *)owner;
}

TEST(updates_from_three_clients_over_breaking_connections_are_each_applied_once)
{
    struct crierd *broker = CRIERD(NULL);
    struct relay *relay = relay_start(broker->address);
    struct player *players[3];
    int done = 0;
    for (size_t i = 0; i < COUNT_OF(players); i++) {
        players[i] = PLAYER(relay_address(relay));
        for (int n = 0; n < 40; n++)
            assert_ok(crier_update(players[i]->client, "n", add_one, 0, 0, count_success, &done));
    }
    for (size_t turn = 0, cuts = 0; done < 120; turn++) {
        if ((size_t)done > 20 * cuts)
            relay_cut_after(relay, (enum relay_direction)(cuts++ % 2), 50);
        crier_poll(players[turn % COUNT_OF(players)]->client, 0);
    }
    crier_update(players[0]->client, "n", add_one, 0, 0, hear_reply, ear_new(players[0], "r"));
    assert_heard(players[0], "r n [121] (reply)\n");
    for (size_t i = 0; i < COUNT_OF(players); i++)
        player_close(players[i]);
    crierd_stop(broker);
}

static const char read_request[] = "[6, '...', 'n', {'keep': true, 'quiet': true, 'meta': true}]";

TEST(an_update_reads_again_in_a_new_session_but_never_repeats_a_store_that_is_in_doubt)
{
    struct stage *stage = stage_begin_with_features(STAGE());
    crier_update(stage->client, "n", add_one, 9, 0, hear_reply, ear_new(stage->player, "r"));
    stage_expect(stage, read_request);
    stage_replace_session(stage);
    ck_assert_int_eq(stage->player->told[CRIER_IN_DOUBT].times, 0);
    stage_grant(stage, read_request, "{'args': [4], 'version': 8}");
    stage_expect(stage, "[5, '...', 'n', [5], {'if_version': 8, 'ttl_ms': 9000}]");
    stage_replace_session(stage);
    stage_expect_nothing(stage);
    stage_close(stage);
    ck_assert_str_eq(take_log(stage->player),
                     textf("r failed: %s\n", crier_strerror(CRIER_EINDOUBT)));
}

TEST(an_update_pauses_after_each_conflict_and_gives_up_after_100)
{
    double began = seconds_now();
    struct stage *stage = stage_begin_with_features(STAGE());
    crier_update(stage->client, "n", add_one, 0, 0, hear_reply, ear_new(stage->player, "r"));
    for (int attempt = 0; attempt < 100; attempt++) {
        stage_grant(stage, read_request, "{'args': [4], 'version': 8}");
        int id = stage_expect_id(stage, "[5, '...', 'n', [5], {'if_version': 8}]");
        peer_send(stage->broker, "[65, %d, 'conflict', 'no']", id);
    }
    ck_assert_str_eq(await_log(stage->player), CONFLICT);
    ck_assert_double_gt(seconds_now() - began, 1.5); /* The pauses come to about 3 s. */
    stage_expect_nothing(stage);
    stage_close(stage);
}

static int leave_alone(crier *client, const crier_message *current, crier_draft *draft, void *owner)
{
    (void)client, (void)draft, (void)owner;
    return crier_message_version(current) > 0 ? 0 : CRIER_ERANGE;
}

TEST(an_update_may_store_nothing_fail_or_be_cancelled_and_the_next_still_runs)
{
    struct crierd *broker = CRIERD(NULL);
    struct player *ann = PLAYER(broker->address);
    struct ear *reply = ear_new(ann, "r"), *cancelled = ear_new(ann, "cancelled");
    crier_update(ann->client, "n", add_one, 0, 0, hear_reply, cancelled);
    crier_update(ann->client, "n", leave_alone, 0, 0, hear_reply, reply);
    crier_update(ann->client, "n", add_one, 0, 0, hear_reply, cancelled);
    crier_update(ann->client, "n", add_one, 0, 0, hear_reply, reply);
    crier_update(ann->client, "n", leave_alone, 0, 0, hear_reply, reply);
    ck_assert_int_eq(crier_unsubscribe_owner(ann->client, cancelled), 2);
    ck_assert_int_eq(crier_sync(ann->client, WAIT_LIMIT), CRIER_ERANGE);
    ck_assert_str_eq(take_log(ann), textf("r failed: %s\nr n [1] (reply)\nr n [1] (pull)\n",
                                          crier_strerror(CRIER_ERANGE)));

    crier_update(ann->client, "n", add_one, 0, 0, hear_reply, reply);
    ck_assert_int_eq(crier_close(ann->client, WAIT_LIMIT), 1);
    ck_assert_str_eq(take_log(ann), "r failed: the client was closed\n");
    crierd_stop(broker);
}

TEST(a_late_joiner_gets_the_history_in_order)
{
    struct crierd *broker = CRIERD(NULL);
    struct player *ann = PLAYER(broker->address);
    for (int line = 1; line <= 5; line++)
        assert_ok(crier_append(ann->client, "chat", CRIER_ARGS(line), 3, 0, 0));
    crier_subscribe_history(ann->client, "chat", hear, ear_new(ann, "all"), 20, 0);
    crier_subscribe_history(ann->client, "chat", hear, ear_new(ann, "two"), 2, 0);
    assert_heard(ann, "all chat [3] (replay)\nall chat [4] (replay)\nall chat [5] (replay)\n"
                      "two chat [4] (replay)\ntwo chat [5] (replay)\n");
    ck_assert_int_eq(crier_append(ann->client, "t", CRIER_NO_ARGS, 1001, 0, 0), CRIER_EINVAL);
    ck_assert_int_eq(crier_append(ann->client, "t", CRIER_NO_ARGS, 0, 0, 0), CRIER_EINVAL);
    ck_assert_int_eq(crier_append(ann->client, "t", CRIER_NO_ARGS, 2, 0, CRIER_OWNED),
                     CRIER_EINVAL);
    ck_assert_int_eq(crier_subscribe_history(ann->client, "t", hear, NULL, 1001, 0), CRIER_EINVAL);
    player_close(ann);
    crierd_stop(broker);
}

TEST_EACH(the_sender_the_version_and_the_time_come_only_on_request, 2)
{
    struct crierd *broker = CRIERD(NULL);
    struct player *ann = PLAYER(broker->address);
    struct peer *eve = peer_open(broker->address, "{'name': 'eve'}");
    crier_message *heard = NULL;
    crier_subscribe(ann->client, "t", keep_copy, &heard, _i ? CRIER_META : 0);
    assert_heard(ann, "");
    peer_send(eve, "[4, 0, 't', [1]]");
    play_until(ann, heard != NULL);
    ck_assert_str_eq(crier_message_sender(heard), _i ? "eve" : "");
    ck_assert_uint_eq(crier_message_version(heard), 0);

    peer_ask(eve, "[5, 1, 't', [2]]", "[64, 1, 0]");
    crier_pull(ann->client, "t", CRIER_KEEP, NULL, NULL);
    assert_heard(ann, "");
    ck_assert_str_eq(crier_message_sender(heard), _i ? "eve" : "");
    ck_assert_int_eq(crier_message_version(heard) > 0 && crier_message_time(heard) > 1e9, _i);
    crier_pull(ann->client, "t", CRIER_QUIET | CRIER_META, keep_reply, &heard);
    assert_heard(ann, "");
    ck_assert_str_eq(crier_message_sender(heard), "eve");
    crier_message_free(heard);
    player_close(ann);
    crierd_stop(broker);
}

TEST(meta_is_asked_for_only_while_a_handler_wants_it)
{
    struct stage *stage = stage_begin_with_features(STAGE());
    listen_to(stage->player, "t", "plain", 0);
    stage_grant(stage, "[2, '...', 't', {}]", "0");
    ck_assert_int_eq(json_object_object_length(json_at(stage->broker->last, "/3")), 2);
    crier_handle curious = listen_to(stage->player, "t", "curious", CRIER_META);
    stage_grant(stage, "[2, '...', 't', {'meta': true}]", "0");
    crier_unsubscribe(stage->client, curious);
    stage_grant(stage, "[2, '...', 't', {}]", "0");
    ck_assert_int_eq(json_object_object_length(json_at(stage->broker->last, "/3")), 2);
    stage_close(stage);
}
