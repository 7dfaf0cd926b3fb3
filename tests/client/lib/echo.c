/*
 * echo.c - how a client's own messages come back to it.
 */
#include "tests/client/lib/player.h"

static struct player *lone_player(crier_options options)
{
    options.echo = CRIER_ECHO_LOCAL;
    return player_open(loopback_address(loopback_reserve_port()), options);
}

TEST_EACH(own_messages_come_back_once_or_not_at_all_and_always_reach_others, 3)
{
    static const char *const expected[] = {
        [CRIER_ECHO_BROKER] = "ann t [1]\nann t [2]\nann t [3] (pull)\n",
        [CRIER_ECHO_LOCAL] = "ann t [1] (self)\nann t [2] (self)\nann t [3] (pull)\n",
        [CRIER_ECHO_NONE] = "ann t [3] (pull)\n",
    };
    struct crierd *broker = CRIERD(NULL);
    struct player *ann = PLAYER(broker->address, .echo = (crier_echo)_i);
    struct player *bob = PLAYER(broker->address);
    listen_to(ann, "t", "ann", 0);
    listen_to(bob, "t", "bob", 0);
    assert_heard(bob, "");

    crier_dispatch(ann->client, "t", CRIER_ARGS(1));
    crier_cache(ann->client, "t", CRIER_ARGS(2), 0, CRIER_ANNOUNCE);
    crier_cache(ann->client, "t", CRIER_ARGS(3), 0, 0);
    crier_pull(ann->client, "t", 0, NULL, NULL);
    assert_heard(ann, expected[_i]);
    assert_heard(bob, "bob t [1]\nbob t [2]\nbob t [3] (pull)\n");
    player_close(ann);
    player_close(bob);
    crierd_stop(broker);
}

TEST(local_messages_all_come_in_the_next_poll_with_no_broker_and_no_budget)
{
    struct player *ann = lone_player((crier_options){0});
    int64_t next = 0;
    crier_subscribe(ann->client, "t", expect_in_order, &next, 0);
    send_numbered(ann, "t", 0, 20000, 10);
    ck_assert_int_eq(next, 0);
    ck_assert_double_eq(crier_timeout(ann->client), 0);
    ck_assert_int_ge(crier_poll(ann->client, 0), 20000);
    ck_assert_int_eq(next, 20000);
    ck_assert_int_eq(crier_close(ann->client, 0), 20000);
}

static void send_again(crier *client, const crier_message *message, void *owner)
{
    count_message(client, message, owner);
    crier_dispatch(client, "t", CRIER_NO_ARGS);
}

TEST(what_a_local_handler_sends_waits_for_the_next_poll)
{
    struct player *ann = lone_player((crier_options){0});
    long heard = 0;
    crier_subscribe(ann->client, "t", send_again, &heard, 0);
    crier_dispatch(ann->client, "t", CRIER_NO_ARGS);
    for (long polls = 1; polls <= 3; polls++) {
        crier_poll(ann->client, CRIER_FOREVER);
        ck_assert_int_eq(heard, polls);
    }
    crier_close(ann->client, 0);
}

TEST(with_the_queue_to_the_broker_full_the_game_plays_on_locally)
{
    struct player *ann = lone_player((crier_options){.max_queue = 1024});
    send_numbered(ann, "filler", 0, 1, 1024);
    listen_to(ann, "t", "ann", 0);
    ck_assert_int_eq(crier_dispatch(ann->client, "t", CRIER_ARGS(1)), CRIER_LOCAL_ONLY);
    ck_assert_int_eq(crier_cache(ann->client, "t", CRIER_ARGS(2), 0, CRIER_ANNOUNCE),
                     CRIER_LOCAL_ONLY);
    ck_assert_int_eq(crier_cache(ann->client, "t", CRIER_ARGS(3), 0, 0), CRIER_EFULL);
    crier_poll(ann->client, 0);
    ck_assert_str_eq(ann->log, "ann t [1] (self)\nann t [2] (self)\n");
    ck_assert_int_eq(crier_close(ann->client, 0), 1);
}

TEST(a_store_that_awaits_a_reply_is_never_only_echoed)
{
    struct player *ann = lone_player((crier_options){.max_queue = 1024});
    send_numbered(ann, "filler", 0, 1, 1024);
    listen_to(ann, "t", "ann", 0);
    ck_assert_int_eq(crier_cache_if(ann->client, "t", CRIER_ANY_VERSION, CRIER_ARGS(1), 0,
                                    CRIER_ANNOUNCE, hear_reply, ear_new(ann, "r")),
                     CRIER_EFULL);
    crier_poll(ann->client, 0);
    ck_assert_str_eq(ann->log, "");
    ck_assert_int_eq(crier_close(ann->client, 0), 1);
}

TEST(a_store_that_awaits_a_reply_is_echoed_once_it_has_succeeded)
{
    struct crierd *broker = CRIERD(NULL);
    struct player *ann = PLAYER(broker->address, .echo = CRIER_ECHO_LOCAL);
    listen_to(ann, "t", "ann", 0);
    assert_ok(crier_cache_if(ann->client, "t", CRIER_ANY_VERSION, CRIER_ARGS(1), 0, CRIER_ANNOUNCE,
                             hear_reply, ear_new(ann, "r")));
    play_until(ann, strstr(ann->log, "self") != NULL);
    assert_heard(ann, "r t [1] (reply)\nann t [1] (self)\n");
    player_close(ann);
    crierd_stop(broker);
}

TEST(with_the_local_queue_full_nothing_is_done)
{
    struct player *ann = lone_player((crier_options){.max_local = 100});
    send_numbered(ann, "t", 0, 1, 100);
    ck_assert_int_eq(crier_dispatch(ann->client, "t", CRIER_NO_ARGS), CRIER_EFULL);
    ck_assert_int_eq(crier_cache(ann->client, "t", CRIER_NO_ARGS, 0, CRIER_ANNOUNCE), CRIER_EFULL);
    crier_poll(ann->client, 0);
    assert_ok(crier_dispatch(ann->client, "t", CRIER_NO_ARGS));
    ck_assert_int_eq(crier_close(ann->client, 0), 2);
}
