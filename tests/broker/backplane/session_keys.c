/*
 * session_keys.c - one session for each key, on all brokers together.
 */
#include "tests/broker/backplane/rig.h"

#define REPLACED "[65, 0, 'replaced', '...']"
#define OFFLINE "[4, 0, 'status', ['offline']]"
#define ONLINE "[4, 0, 'status', ['online']]"

static const char *const wills[] = {
    "['status', ['offline']]",
    "['status', ['offline'], {'announce': true}]",
};

static const char *options_of_cat(const char *will)
{
    return textf("'key': 'cat', 'linger_ms': 60000, 'will': %s", will);
}

/* The PING is answered once the session has its key. */
static struct peer *join(const struct crierd *broker, const char *options)
{
    struct peer *peer = peer_open(broker->address, "{%s}", options);
    peer_expect_nothing(peer);
    return peer;
}

static const char *options_to_resume(const struct peer *peer)
{
    return textf("'received': 0, 'session': {'$bin': '%s'}",
                 json_text_at(peer->welcome, "/session/$bin"));
}

/* Say HELLO and announce "online" in one go, without waiting for the broker. */
static struct peer *come_online(const struct crierd *broker, const char *options)
{
    struct peer *peer = peer_connect(broker->address);
    peer_send(peer, "[1, 1, 1, {%s}]", options);
    peer_send(peer, "[5, 2, 'status', ['online'], {'announce': true}]");
    return peer;
}

static void await_online(struct peer *peer)
{
    peer_expect(peer, "[64, 1, {'resumed': false}]");
    peer_expect(peer, "[64, 2, '...']");
}

static void await_clients(struct peer *peer, int count)
{
    eventually(json_int_at(peer_ask(peer, "[7, 1, 'broker']", "[64, 1, {}]"), "/2/clients") ==
               count);
}

static void expect_online_and_nothing_else(struct peer *peer)
{
    peer_ask(peer, "[6, 1, 'status', {'keep': true, 'quiet': true}]",
             "[64, 1, {'args': ['online']}]");
}

TEST_EACH(new_session_ends_the_old_one_on_another_broker_will_first, 2)
{
    struct rig rig = RIG(NULL);
    subscribe(rig.ann, "status");
    subscribe(rig.bob, "status");
    peer_ask(rig.bob, "[15, 9, 'who']", "[64, 9, null]");
    struct peer *old = join(rig.east, options_of_cat(wills[_i]));
    store(old, "who", "'owned': true");
    peer_expect(rig.bob, "[15, 9, 'who', [], {}]");

    struct peer *cat = come_online(rig.west, "'key': 'cat'");
    await_online(cat);
    peer_expect(old, REPLACED);
    peer_expect(rig.bob, "[15, 9, 'who', null]");
    peer_expect(rig.bob, OFFLINE);
    peer_expect(rig.bob, ONLINE);
    peer_expect(rig.ann, OFFLINE);
    peer_expect(rig.ann, ONLINE);

    /* The old client cannot take the key back by resuming, wherever it tries. */
    struct peer *ghost = peer_connect(rig.west->address);
    peer_send(ghost, "[1, 1, 1, {'key': 'cat', %s}]", options_to_resume(old));
    peer_expect(ghost, "[65, 1, 'replaced', '...']");
    peer_ask(cat, "[10, 3]", "[64, 3, null]");
    eventually(strcmp(redis_ask(rig.redis, "KEYS crier:3:*"), "") == 0);
    rig_stop(&rig);
}

TEST_EACH(client_that_comes_back_through_another_broker_is_never_seen_to_leave, 2)
{
    struct rig rig = RIG(NULL);
    subscribe(rig.bob, "status");
    peer_ask(rig.bob, "[15, 9, 'who/+']", "[64, 9, null]");
    struct peer *old = join(rig.east, options_of_cat(wills[_i]));
    store(old, "who/cat", "'owned': true");
    peer_expect(rig.bob, "[15, 9, 'who/cat', [], {}]");
    if (_i == 0) {
        store(old, "who/forgotten", "'owned': true");
        peer_expect(rig.bob, "[15, 9, 'who/forgotten', [], {}]");
    }

    struct peer *cat =
        join(rig.west, textf("%s, %s", options_of_cat(wills[_i]), options_to_resume(old)));
    peer_expect_closed(old);
    store(cat, "who/cat", "'owned': true");
    peer_expect(rig.bob, "[15, 9, 'who/cat', [], {}]");
    if (_i == 0)
        peer_expect(rig.bob, "[15, 9, 'who/forgotten', null]");
    await_clients(rig.ann, 1);
    expect_nothing_from(rig.ann, rig.bob);
    peer_close(cat);
    rig_stop(&rig);
}

TEST(key_of_another_user_ends_nothing)
{
    const char *users = temp_file("users.conf", "[user a]\ntoken = the-token-of-a-0123456789\n"
                                                "[user b]\ntoken = the-token-of-b-0123456789\n");
    struct redis *redis = REDIS(NULL);
    struct crierd *east = LAUNCH(redis->url, "--config", users);
    struct crierd *west = LAUNCH(redis->url, "--config", users);
    process_await_errors(east->process, "is up");
    process_await_errors(west->process, "is up");
    struct peer *a = join(east, "'key': 'k', 'token': 'the-token-of-a-0123456789'");
    struct peer *b = join(west, "'key': 'k', 'token': 'the-token-of-b-0123456789'");
    ck_assert_str_eq(redis_ask(redis, "EXISTS crier:3:key:a/k crier:3:key:b/k"), "2");
    peer_expect_nothing(a);

    join(west, "'key': 'k', 'token': 'the-token-of-a-0123456789'");
    peer_expect(a, REPLACED);
    peer_expect_nothing(b);
    crierd_stop(east);
    crierd_stop(west);
}

/* Each session announces its number, and its will is the negative of that. */
TEST(one_of_many_sessions_that_race_stays_and_no_will_follows_a_later_request)
{
    enum {
        COUNT = 60
    };
    struct rig rig = RIG(NULL);
    struct crierd *north = JOIN(rig.redis->url, NULL), *brokers[] = {rig.east, rig.west, north};
    struct peer *peers[COUNT];
    struct rng rng = {18};
    subscribe(rig.bob, "status");
    for (int i = 0; i < COUNT; i++)
        peers[i] = peer_connect(brokers[rng_below(&rng, 3)]->address);
    for (int i = 0; i < COUNT; i++) {
        peer_send(peers[i], "[1, 1, 1, {'key': 'cat', 'will': ['status', [%d]%s]}]", -1 - i,
                  i % 2 == 0 ? "" : ", {'announce': true}");
        peer_send(peers[i], "[4, 0, 'status', [%d]]", 1 + i);
        peer_send(peers[i], "[8, 2]");
        if (rng_below(&rng, 4) == 0)
            peer_has_input(peers[i], WAIT_LIMIT);
        if (rng_below(&rng, 8) == 0)
            sleep_seconds(0.005);
    }
    for (int i = 0; i < COUNT; i++) {
        peer_expect(peers[i], "[64, 1, {}]");
        peer_receive(peers[i]);
    }
    struct peer *last = come_online(north, "'key': 'cat'");
    await_online(last);

    /* A will may only be that of the last session that spoke, or of one that never did. */
    bool has_spoken[COUNT + 1] = {false};
    int64_t speaker = 0;
    while (!json_matches(peer_receive(rig.bob), ONLINE)) {
        int64_t number = json_int_at(rig.bob->last, "/3/0");
        require(number > 0 || -number == speaker || !has_spoken[-number],
                "the will of %d followed a request of %d", (int)-number, (int)speaker);
        if (number > 0)
            has_spoken[speaker = number] = true;
    }
    await_clients(rig.ann, 1);
    await_clients(rig.bob, 1);
    expect_nothing_from(rig.ann, rig.bob);
    peer_ask(last, "[10, 3]", "[64, 3, null]");
    crierd_stop(north);
    rig_stop(&rig);
}

TEST(metrics_count_a_takeover_and_are_all_in_the_manual)
{
    int port = loopback_reserve_port();
    struct redis *redis = REDIS(NULL);
    struct crierd *east = JOIN(redis->url, "--metrics", loopback_address(port));
    struct crierd *west = JOIN(redis->url, NULL);
    join(east, "'key': 'cat'");
    join(west, "'key': 'cat'");

    const char *page = ask_metrics_port(port, "/metrics");
    assert_contains(page, "\ncrier_backplane_takeovers_total 1\n");
    assert_contains(page, "\ncrier_backplane_peers 1\n");
    assert_contains(page, "\ncrier_backplane_gaps_total 0\n");
    const char *manual = read_file(source_path("man/crierd.8"), NULL);
    while ((page = strstr(page, "# TYPE crier_")) != NULL) {
        page += strlen("# TYPE crier_");
        assert_contains(manual, textf("\n.It Li %.*s Ta ", (int)strcspn(page, " "), page));
    }
    crierd_stop(east);
    crierd_stop(west);
}

TEST(key_of_a_killed_broker_is_free)
{
    struct rig rig = RIG(NULL);
    struct peer *old = join(rig.east, options_of_cat(wills[1]));
    crierd_kill(rig.east);
    await_online(come_online(rig.west, textf("'key': 'cat', %s", options_to_resume(old))));
    expect_online_and_nothing_else(rig.bob);
    crierd_stop(rig.west);
}

TEST_EACH(will_of_a_suspended_broker_is_not_sent_once_the_new_session_has_gone_on, 2)
{
    struct rig rig = RIG(NULL);
    subscribe(rig.ann, "status");
    subscribe(rig.bob, "status");
    struct peer *old = join(rig.east, textf("'key': 'cat', 'will': %s", wills[_i]));
    process_signal(rig.east->process, SIGSTOP);
    peer_close(old);
    struct peer *cat = come_online(rig.west, "'key': 'cat'");
    await_online(cat);
    peer_ask(cat, "[10, 3]", "[64, 3, null]");
    peer_expect(rig.bob, ONLINE);

    process_signal(rig.east->process, SIGCONT);
    peer_expect(rig.ann, ONLINE);
    await_clients(rig.ann, 1);
    expect_nothing_from(rig.ann, rig.bob);
    expect_online_and_nothing_else(rig.bob);
    rig_stop(&rig);
}

/* East is cut off, and has the older session or the newer one. */
TEST_EACH(later_session_stays_after_an_outage_and_the_other_ends_without_its_will, 2)
{
    struct redis *redis = REDIS(NULL);
    struct relay *relay = relay_start(redis->address);
    struct rig rig = rig_start_relayed(redis, relay, STRINGS(NULL));
    struct peer *old = join(_i == 0 ? rig.east : rig.west, options_of_cat(wills[1]));
    relay_refuse(relay, true);
    relay_cut(relay);
    await_health(rig.east, "failing");
    struct peer *cat = join(_i == 0 ? rig.west : rig.east, "'key': 'cat'");
    store(rig.bob, "status", "");
    peer_expect_nothing(old);

    relay_refuse(relay, false);
    peer_expect(old, REPLACED);
    peer_expect_nothing(cat);
    expect_nothing_from(rig.ann, rig.bob);
    peer_ask(rig.bob, "[6, 1, 'status']", "[64, 1, {'args': []}]");
    rig_stop(&rig);
    relay_stop(relay);
}

TEST(keys_hold_again_after_redis_has_lost_them)
{
    struct rig rig = RIG(NULL);
    struct peer *old = join(rig.east, "'key': 'cat'");
    redis_ask(rig.redis, "FLUSHALL");
    eventually(strcmp(redis_ask(rig.redis, "EXISTS crier:3:key:/cat"), "1") == 0);
    join(rig.west, "'key': 'cat'");
    peer_expect(old, REPLACED);
    rig_stop(&rig);
}

TEST(key_is_taken_over_and_its_will_is_announced_while_redis_is_full)
{
    struct rig rig = RIG(NULL);
    subscribe(rig.bob, "status");
    struct peer *old = join(rig.east, options_of_cat(wills[1]));
    redis_ask(rig.redis, "CONFIG SET maxmemory 1");
    struct peer *cat = peer_open(rig.west->address, "{'key': 'cat'}");
    peer_send(cat, "[4, 0, 'status', ['online']]");
    peer_expect(old, REPLACED);
    peer_expect(rig.bob, OFFLINE);
    peer_expect(rig.bob, ONLINE);

    redis_ask(rig.redis, "CONFIG SET maxmemory 0");
    eventually(strcmp(redis_ask(rig.redis, "EXISTS crier:3:key:/cat"), "1") == 0);
    peer_expect_nothing(cat);
    rig_stop(&rig);
}
