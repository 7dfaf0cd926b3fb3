/*
 * owners.c - owned entries, when their session, their broker or the back plane goes.
 */
#include "tests/broker/backplane/rig.h"

static void watch_everything(struct peer *peer)
{
    peer_ask(peer, "[15, 9, '#']", "[64, 9, null]");
}

static void own(struct peer *owner, struct peer *watcher, const char *topic)
{
    store(owner, topic, "'owned': true");
    peer_expect(watcher, "[15, 9, '%s', [], {}]", topic);
}

/* One script removes 100 entries. The owner is on the watcher's broker, or on the other. */
TEST_EACH(owned_entries_go_before_the_will, 4)
{
    struct rig rig = RIG(NULL);
    int count = _i % 2 == 0 ? 2 : 250;
    struct peer *cat = peer_open((_i < 2 ? rig.east : rig.west)->address, "{'will': ['gone', []]}");
    watch_everything(rig.bob);
    subscribe(rig.bob, "gone");
    for (int i = 0; i < count; i++)
        own(cat, rig.bob, textf("who/%03d", i));
    own(cat, rig.bob, "taken");
    own(rig.ann, rig.bob, "taken");

    peer_close(cat);
    for (int i = 0; i < count; i++)
        peer_expect(rig.bob, "[15, 9, 'who/%03d', null]", i);
    peer_expect(rig.bob, "[4, 0, 'gone', []]");
    peer_ask(rig.bob, "[7, 1, 'cache']",
             "[64, 1, {'rows': [{'topic': 'taken', 'owned': true, 'ttl_ms': null}]}]");
    rig_stop(&rig);
    ck_assert(cache_left_nothing(rig.redis));
}

TEST(ending_owner_costs_no_cpu_while_it_waits_for_redis)
{
    struct rig rig = RIG(NULL);
    struct peer *cat = peer_open(rig.east->address, "{'will': ['gone', []]}");
    subscribe(rig.ann, "gone");
    store(cat, "who/cat", "'owned': true");
    process_signal(rig.redis->process, SIGSTOP);
    double before = process_cpu_seconds(rig.east->process);
    peer_close(cat);
    ck_assert(!peer_has_input(rig.ann, 1));
    ck_assert_double_lt(process_cpu_seconds(rig.east->process) - before, 0.1);
    process_signal(rig.redis->process, SIGCONT);
    peer_expect(rig.ann, "[4, 0, 'gone', []]");
    rig_stop(&rig);
}

TEST(owned_entries_of_a_killed_broker_go_and_the_others_stay)
{
    struct rig rig = RIG(NULL);
    struct peer *cat = peer_open(rig.west->address, "{}");
    watch_everything(rig.bob);
    own(cat, rig.bob, "who/cat");
    own(rig.ann, rig.bob, "who/ann");
    crierd_kill(rig.east);
    ck_assert(peer_has_input(rig.bob, 10));
    peer_expect(rig.bob, "[15, 9, 'who/ann', null]");
    peer_ask(rig.bob, "[7, 1, 'cache']", "[64, 1, {'rows': [{'topic': 'who/cat'}]}]");
    peer_close(cat);
    peer_close(rig.bob);
    crierd_stop(rig.west);
}

TEST(broker_that_was_taken_for_dead_tells_its_owners)
{
    struct rig rig = RIG(NULL);
    watch_everything(rig.bob);
    own(rig.ann, rig.bob, "who/ann");
    process_signal(rig.east->process, SIGSTOP);
    ck_assert(peer_has_input(rig.bob, 10));
    peer_expect(rig.bob, "[15, 9, 'who/ann', null]");
    process_signal(rig.east->process, SIGCONT);
    peer_expect(rig.ann, GAP_OF_NIL);
    rig_stop(&rig);
}

TEST(entries_of_a_session_that_ends_in_an_outage_go_when_it_is_over)
{
    struct redis *redis = REDIS(NULL);
    struct relay *relay = relay_start(redis->address);
    struct rig rig = rig_start_relayed(redis, relay, STRINGS(NULL));
    struct peer *cat = peer_open(rig.east->address, "{}");
    store(rig.ann, "who/ann", "'owned': true");
    store(cat, "who/cat", "'owned': true");

    relay_refuse(relay, true);
    relay_cut(relay);
    await_health(rig.east, "failing");
    peer_close(cat);
    peer_ask(rig.ann, "[15, 1, '#']", "[65, 1, 'unavailable', '...']");
    relay_refuse(relay, false);
    peer_expect(rig.ann, GAP_OF_NIL);
    eventually(json_matches(peer_ask(rig.bob, "[7, 1, 'cache']", "[64, 1, {}]"),
                            "[64, 1, {'rows': [{'topic': 'who/ann'}]}]"));
    rig_stop(&rig);
    relay_stop(relay);
}

TEST(reload_removes_the_owned_entries_that_are_no_longer_allowed)
{
    static const char format[] = "[user ann]\ntoken = the-token-of-ann-0123456789\ncache = %s\n";
    struct redis *redis = REDIS(NULL);
    const char *users = temp_file("users.conf", textf(format, "#"));
    struct rig rig = {.east = LAUNCH(redis->url, "--config", users),
                      .west = JOIN(redis->url, NULL)};
    process_await_errors(rig.east->process, "is up");
    rig.ann = peer_open(rig.east->address, "{'token': 'the-token-of-ann-0123456789'}");
    rig.bob = peer_open(rig.west->address, "{}");
    watch_everything(rig.bob);
    for (int i = 0; i < 150; i++)
        own(rig.ann, rig.bob, textf("lobby/%d", i));
    own(rig.ann, rig.bob, "a");
    own(rig.ann, rig.bob, "z");

    const char *narrower = textf(format, "lobby/#");
    write_file(users, narrower, strlen(narrower));
    process_signal(rig.east->process, SIGHUP);
    peer_expect(rig.bob, "[15, 9, 'a', null]");
    peer_expect(rig.bob, "[15, 9, 'z', null]");
    peer_ask(rig.bob, "[6, 1, 'nothing']", "[64, 1, null]");
    peer_ask(rig.bob, "[7, 2, 'broker']", "[64, 2, {'cached': 150}]");
    rig_stop(&rig);
}
