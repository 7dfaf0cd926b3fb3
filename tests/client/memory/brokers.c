/*
 * brokers.c - which clients share a broker in memory, how long it lasts, and what it offers.
 */
#include "tests/client/lib/player.h"

#include <sys/wait.h>
#include <unistd.h>

TEST(clients_share_a_broker_only_if_they_give_the_same_name)
{
    struct player *ann = PLAYER("memory:"), *bob = PLAYER(" memory: ");
    struct player *eve = PLAYER("memory:other"), *joe = PLAYER("memory:other");
    listen_to(bob, "score", "bob", 0);
    listen_to(joe, "score", "joe", 0);
    assert_heard(bob, "");
    assert_heard(joe, "");

    crier_dispatch(ann->client, "score", CRIER_ARGS(1));
    crier_dispatch(eve->client, "score", CRIER_ARGS(2));
    player_close(ann);
    player_close(eve);
    assert_heard(bob, "bob score [1]\n");
    assert_heard(joe, "joe score [2]\n");
    player_close(bob);
    player_close(joe);
}

static const char *pull_level(void)
{
    struct player *player = PLAYER("memory:");
    crier_pull(player->client, "level", CRIER_KEEP, hear_reply, ear_new(player, "got"));
    const char *log = await_log(player);
    player_close(player);
    return log;
}

TEST(the_cache_lasts_until_the_last_client_closes)
{
    struct player *keeper = OFFLINE_PLAYER("memory:"), *ann = PLAYER("memory:");
    crier_cache(ann->client, "level", CRIER_ARGS(3), 0, 0);
    player_close(ann);
    assert_contains(pull_level(), "[3]");
    player_close(keeper);
    assert_contains(pull_level(), "nothing is cached");
}

TEST(one_poll_of_each_client_delivers_a_message_whatever_the_pacing)
{
    struct player *ann = PLAYER("memory:"), *bob = PLAYER("memory:", .gather = 0.1);
    long count = 0;
    crier_subscribe(bob->client, "move", count_message, &count, 0);
    assert_heard(bob, "");
    for (long frame = 1; frame <= 100; frame++) {
        crier_dispatch(ann->client, "move", CRIER_ARGS(frame));
        crier_poll(ann->client, CRIER_FOREVER);
        crier_poll(bob->client, CRIER_FOREVER);
        ck_assert_int_eq(count, frame);
        sleep_seconds(0.005); /* Over a network, such steady frames would switch pacing on. */
    }
    player_close(ann);
    player_close(bob);
}

static void greet(crier *client, crier_call_id call, const crier_message *message, void *owner)
{
    (void)owner;
    crier_answer(client, call, CRIER_ARGS(crier_message_sender(message)));
}

TEST(a_call_is_answered_and_a_token_is_ignored)
{
    struct player *ann = PLAYER("memory:", .name = "ann", .token = "for the real broker");
    crier_serve(ann->client, "greet", greet, NULL, 0);
    assert_heard(ann, "");
    crier_call(ann->client, "greet", CRIER_NO_ARGS, WAIT_LIMIT, 0, hear_reply, ear_new(ann, "got"));
    assert_contains(await_log(ann), "[\"ann\"]");
    assert_ok(crier_set_token(ann->client, "another"));
    assert_heard(ann, "");
    player_close(ann);
}

TEST(a_replaced_client_leaves_its_will_and_loses_its_entries)
{
    struct player *ann = PLAYER("memory:", .key = "ann"), *bob = PLAYER("memory:");
    crier_change_will(ann->client, "left", CRIER_ARGS("ann"), 0, 0);
    crier_cache(ann->client, "who/ann", CRIER_NO_ARGS, 0, CRIER_OWNED);
    assert_heard(ann, "");
    listen_to(bob, "left", "bob", 0);
    crier_handle who = crier_watch(bob->client, "who/+", NULL, NULL);
    assert_heard(bob, "");
    ck_assert_uint_eq(crier_watch_count(bob->client, who), 1);

    struct player *successor = PLAYER("memory:", .key = "ann");
    assert_heard(bob, "bob left [\"ann\"]\n");
    ck_assert_uint_eq(crier_watch_count(bob->client, who), 0);
    play_until(ann, ann->told[CRIER_DISCONNECTED].error == CRIER_EREPLACED);
    crier_close(ann->client, 0);
    player_close(successor);
    player_close(bob);
}

TEST(a_forked_child_has_a_copy_of_the_broker)
{
    struct player *ann = PLAYER("memory:");
    crier_cache(ann->client, "level", CRIER_ARGS(3), 0, 0);
    assert_heard(ann, "");
    pid_t child = fork();
    if (child == 0) {
        bool has_copy = strstr(pull_level(), "[3]") != NULL;
        crier_close(ann->client, WAIT_LIMIT);
        _exit(has_copy ? 0 : 1);
    }
    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_int_eq(status, 0);
    assert_contains(pull_level(), "[3]");
    assert_heard(ann, "");
    ck_assert_int_eq(ann->told[CRIER_DISCONNECTED].times, 0);
    player_close(ann);
}

static const char *const bad_addresses[][2] = {
    {"memory:,127.0.0.1:7477", "the only address"},
    {"127.0.0.1:7477,memory:", "the only address"},
    {"memory:a,memory:b", "the only address"},
    {"memory:a\nb", "128 bytes"},
    {"memory:99999", "port"},
};

TEST_EACH(a_bad_address_is_refused_with_the_reason, COUNT_OF(bad_addresses))
{
    crier *client;
    ck_assert_int_eq(crier_open(&client, bad_addresses[_i][0], NULL), CRIER_EADDRESS);
    assert_contains(crier_servers_problem(bad_addresses[_i][0]), bad_addresses[_i][1]);
}

TEST(a_host_that_is_called_memory_is_still_a_host)
{
    ck_assert_ptr_null(crier_servers_problem("memory:7477,memory"));
}
