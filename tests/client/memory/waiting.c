/*
 * waiting.c - time and threads, for a broker that runs only while a client calls the library.
 */
#include "tests/client/lib/player.h"

#include <poll.h>
#include <pthread.h>

static bool is_readable(const struct player *player)
{
    return poll(&(struct pollfd){.fd = crier_fd(player->client), .events = POLLIN}, 1, 0) == 1;
}

TEST(the_descriptor_is_readable_while_a_message_waits)
{
    struct player *ann = PLAYER("memory:"), *bob = PLAYER("memory:");
    listen_to(bob, "score", "bob", 0);
    assert_heard(bob, "");
    crier_poll(bob->client, CRIER_FOREVER);
    ck_assert(!is_readable(bob));

    crier_dispatch(ann->client, "score", CRIER_ARGS(1));
    crier_flush(ann->client);
    ck_assert(is_readable(bob));
    ck_assert_int_eq(crier_poll(bob->client, CRIER_FOREVER), 1);
    ck_assert(!is_readable(bob));
    player_close(ann);
    player_close(bob);
}

TEST(a_sleeping_client_hears_of_a_timer_that_another_has_set)
{
    struct player *ann = PLAYER("memory:", .linger = -1), *bob = PLAYER("memory:", .linger = -1);
    assert_heard(bob, "");
    crier_poll(bob->client, CRIER_FOREVER);
    crier_timeout(bob->client);
    ck_assert(!is_readable(bob));

    crier_cache(ann->client, "flash", CRIER_NO_ARGS, 0.05, 0);
    double stored = seconds_now();
    crier_flush(ann->client);
    ck_assert(is_readable(bob));
    crier_poll(bob->client, CRIER_FOREVER);
    double timeout = crier_timeout(bob->client);
    bool may_have_expired = seconds_now() >= stored + 0.05;
    ck_assert(timeout <= 0.051 || may_have_expired);
    player_close(ann);
    player_close(bob);
}

TEST(an_entry_expires_while_its_only_client_waits)
{
    struct player *ann = PLAYER("memory:");
    watch_as(ann, "flash", "w");
    assert_heard(ann, "w complete flash []\n");
    double began = seconds_now();
    crier_cache(ann->client, "flash", CRIER_ARGS(1), 0.05, 0);
    while (strstr(ann->log, "w removed flash") == NULL)
        ck_assert_int_gt(crier_wait(ann->client, WAIT_LIMIT), 0);
    ck_assert_double_ge(seconds_now() - began, 0.049);
    player_close(ann);
}

static void ignore_call(crier *client, crier_call_id call, const crier_message *message,
                        void *owner)
{
    (void)client, (void)call, (void)message, (void)owner;
}

static void keep_result(crier *client, int result, const crier_message *message, void *owner)
{
    (void)client, (void)message;
    *(int *)owner = result;
}

TEST(a_call_to_a_worker_that_never_polls_times_out)
{
    struct player *ann = PLAYER("memory:"), *worker = PLAYER("memory:");
    crier_serve(worker->client, "job", ignore_call, NULL, 0);
    assert_heard(worker, "");
    int result = 0;
    crier_call(ann->client, "job", CRIER_NO_ARGS, 0.05, 0, keep_result, &result);
    play_until(ann, result != 0);
    ck_assert_int_eq(result, CRIER_ETIMEDOUT);
    player_close(ann);
    player_close(worker);
}

/* Over a network, a client that is silent for twice its timeout is disconnected. */
TEST(a_paused_client_keeps_its_connection)
{
    struct player *ann = PLAYER("memory:"),
                  *paused = PLAYER("memory:", .timeout = 0.05, .linger = -1);
    listen_to(paused, "score", "heard", 0);
    assert_heard(paused, "");
    ck_assert_int_eq(crier_wait(ann->client, 0.3), CRIER_ETIMEDOUT);
    crier_dispatch(ann->client, "score", CRIER_ARGS(1));
    player_close(ann);
    assert_heard(paused, "heard score [1]\n");
    ck_assert_int_eq(paused->told[CRIER_DISCONNECTED].times + paused->told[CRIER_STALLED].times, 0);
    player_close(paused);
}

/* ---- Threads ---- */

enum {
    ROUNDS = 2000,
    THREADS = 4
};

static void return_ball(crier *client, const crier_message *message, void *owner)
{
    int64_t *last = owner, round = -1;
    crier_arg_int(&round, message, 0);
    require(round == *last + 1, "round %ld came after %ld", (long)round, (long)*last);
    *last = round;
    crier_dispatch(client, crier_message_topic(message), CRIER_ARGS(round + 1));
}

struct side {
    const char *topic;
    int64_t last;
    crier *client;
    pthread_t thread;
};

static void *play_side(void *argument)
{
    struct side *side = argument;
    while (side->last < ROUNDS) {
        require(crier_wait(side->client, WAIT_LIMIT) > 0, "the ball did not come back");
        side->last++; /* The other side has the next round. */
    }
    crier_close(side->client, WAIT_LIMIT);
    return NULL;
}

/* A thread that missed its wakeups would sleep until each heartbeat, and the test would time out.
 */
TEST(a_message_wakes_a_client_that_waits_in_another_thread)
{
    struct side sides[THREADS];
    for (int i = 0; i < THREADS; i++) {
        struct player *player = PLAYER("memory:", .echo = CRIER_ECHO_NONE);
        sides[i] = (struct side){
            .topic = textf("table/%d", i / 2), .last = i % 2, .client = player->client};
        crier_subscribe(player->client, sides[i].topic, return_ball, &sides[i].last, 0);
        assert_heard(player, "");
    }
    for (int i = 0; i < THREADS; i++) {
        if (i % 2 == 1)
            crier_dispatch(sides[i].client, sides[i].topic, CRIER_ARGS(1));
        ck_assert_int_eq(pthread_create(&sides[i].thread, NULL, play_side, &sides[i]), 0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(sides[i].thread, NULL);
}
