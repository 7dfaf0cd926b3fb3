/*
 * servers.c - addresses, back-off and failover.
 */
#include "tests/client/lib/player.h"

#include <poll.h>
#include <unistd.h>

TEST(bad_addresses_are_refused_with_a_reason)
{
    const char *const lists[] = {
        "", "a:1,", "a:99999", "::1", "http://a", "a:1,b:0", textf("%sa", repeated("a,", 64))};
    crier *client;
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        ck_assert_int_eq(crier_open(&client, lists[i], NULL), CRIER_EADDRESS);
        ck_assert_ptr_nonnull(crier_servers_problem(lists[i]));
    }
    ck_assert_ptr_null(crier_servers_problem("a:1, [::1]:2 ,unix:/x,tls://b"));
}

TEST(a_unix_socket_is_reached)
{
    const char *path = textf("unix:%s", temp_path("s"));
    struct crierd *broker = CRIERD("--listen", path);
    player_close(PLAYER(path));
    crierd_stop(broker);
}

TEST(a_broker_that_starts_late_is_found_and_its_absence_is_reported_once)
{
    struct crierd *broker = CRIERD(NULL);
    crierd_stop(broker);
    struct player *ann = OFFLINE_PLAYER(broker->address);
    listen_to(ann, "t", "ann", 0);
    crier_dispatch(ann->client, "t", CRIER_NO_ARGS);
    play_until(ann, ann->told[CRIER_DISCONNECTED].times > 0);
    ck_assert_int_eq(crier_wait(ann->client, 0.2), CRIER_ETIMEDOUT);
    ck_assert_str_eq(ann->told[CRIER_DISCONNECTED].text,
                     textf("cannot connect to %s: Connection refused", broker->address));

    crierd_restart(broker);
    assert_heard(ann, "ann t []\n");
    ck_assert_int_eq(ann->told[CRIER_GAP].times, 0);
    player_close(ann);
    crierd_stop(broker);
}

TEST(tries_grow_further_apart)
{
    int port, listener = loopback_listen(&port);
    struct player *ann = OFFLINE_PLAYER(loopback_address(port));
    double began = seconds_now();
    for (int tries = 0; tries < 5; tries++) {
        play_until(ann, poll(&(struct pollfd){listener, POLLIN, 0}, 1, 0) == 1);
        close(loopback_accept(listener));
    }
    ck_assert_double_ge(seconds_now() - began, (0.04 + 0.08 + 0.16 + 0.32) / 2);
    crier_close(ann->client, 0);
}

TEST(a_dead_server_in_the_list_is_reported_only_if_all_are_dead)
{
    struct crierd *broker = CRIERD(NULL);
    const char *dead = loopback_address(loopback_reserve_port());
    struct player *ann = PLAYER(textf("%s, %s", dead, broker->address));
    ck_assert_str_eq(ann->told[CRIER_CONNECTED].server, broker->address);
    ck_assert_int_eq(ann->told[CRIER_DISCONNECTED].times, 0);
    player_close(ann);

    crierd_stop(broker);
    struct player *bob = OFFLINE_PLAYER(textf("%s, %s", dead, broker->address));
    play_until(bob, bob->told[CRIER_DISCONNECTED].times > 0);
    ck_assert_int_eq(bob->told[CRIER_DISCONNECTED].times, 2);
    player_close(bob);
}

TEST_EACH(when_its_broker_dies_or_freezes_it_moves_to_another_and_replays, 2)
{
    struct crierd *first = CRIERD(NULL), *second = CRIERD(NULL);
    peer_ask(peer_open(second->address, "{}"), "[5, 1, 't', ['cached']]", "[64, 1, 0]");
    struct player *ann =
        PLAYER(textf("%s,%s", first->address, second->address), .timeout = _i ? 1 : WAIT_LIMIT);
    listen_to(ann, "t", "board", CRIER_REPLAY);
    assert_ok(crier_sync(ann->client, WAIT_LIMIT));

    process_signal(first->process, _i ? SIGSTOP : SIGKILL);
    play_until(ann, ann->told[CRIER_GAP].times > 0);
    ck_assert_str_eq(ann->told[CRIER_GAP].server, second->address);
    crier_dispatch(ann->client, "t", CRIER_ARGS("live"));
    assert_heard(ann, "board t [\"cached\"] (replay)\nboard t [\"live\"]\n");
    player_close(ann);
    crierd_stop(second);
}

TEST(after_a_cut_it_returns_to_the_server_that_has_its_session)
{
    struct crierd *first = CRIERD(NULL), *second = CRIERD(NULL);
    struct relay *relay = relay_start(first->address);
    struct player *ann = PLAYER(textf("%s,%s", relay_address(relay), second->address));
    relay_cut(relay);
    play_until(ann, ann->told[CRIER_RESUMED].times + ann->told[CRIER_GAP].times > 0);
    ck_assert_int_eq(ann->told[CRIER_RESUMED].times, 1);
    player_close(ann);
    crierd_stop(first);
    crierd_stop(second);
}
