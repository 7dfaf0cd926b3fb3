/*
 * local.c - topics that --local keeps off the back plane.
 */
#include "tests/broker/backplane/rig.h"

#define LOCAL "--local", "room/#", "--local", "+/near"

static void use_every_operation(const struct crierd *broker, struct peer *peer)
{
    subscribe(peer, "room/7/+");
    peer_ask(peer, "[4, 0, 'room/7/pose', [1]]", "[4, 0, 'room/7/pose', [1]]");

    long long version = store(peer, "room/8/chat", "");
    store(peer, "room/8/chat", textf("'history': 2, 'if_version': %lld", version));
    peer_ask(peer, "[2, 2, 'room/8/#', {'replay': true, 'history': 2}]",
             "[5, 2, 'room/8/chat', []]");
    peer_expect(peer, "[5, 2, 'room/8/chat', []]");
    peer_expect(peer, "[64, 2, 2]");
    peer_ask(peer, "[7, 3, 'cache', {'match': 'room/#'}]",
             "[64, 3, {'rows': [{'topic': 'room/8/chat', 'history': 2}]}]");
    peer_ask(peer, "[7, 4, 'topics', {'match': '+/8/chat'}]",
             "[64, 4, {'rows': [{'topic': 'room/8/chat', 'cached': true}]}]");
    peer_ask(peer, "[7, 5, 'broker']", "[64, 5, {'cached': 1}]");
    peer_ask(peer, "[6, 6, 'room/8/chat', {'quiet': true}]", "[64, 6, {'args': []}]");

    struct peer *cat = peer_open(broker->address, "{'will': ['room/who', ['gone'], {}]}");
    peer_ask(cat, "[13, 1, 'room/job']", "[64, 1, null]");
    peer_send(peer, "[11, 7, 'room/job', []]");
    peer_send(cat, "[12, 0, %d, ['done']]",
              (int)json_int_at(peer_expect(cat, "[11, '...', 'room/job', [], {}]"), "/1"));
    peer_expect(peer, "[64, 7, ['done']]");
    peer_ask(peer, "[11, 8, 'room/other', []]", "[65, 8, 'no_worker', '...']");

    peer_ask(peer, "[15, 9, 'room/+']", "[64, 9, null]");
    store(cat, "room/seat", "'owned': true");
    peer_expect(peer, "[15, 9, 'room/seat', [], {}]");
    peer_close(cat);
    peer_expect(peer, "[15, 9, 'room/seat', null]");
    peer_expect(peer, "[15, 9, 'room/who', ['gone'], {}]");
}

TEST(no_operation_on_a_local_topic_reaches_redis_or_another_broker)
{
    struct rig rig = RIG(LOCAL);
    subscribe(rig.bob, "#");
    struct process *monitor =
        START("redis-cli", "-h", "127.0.0.1", "-p", textf("%d", rig.redis->port), "monitor");
    process_await_output(monitor, "OK");
    use_every_operation(rig.east, rig.ann);
    expect_nothing_from(rig.ann, rig.bob);
    peer_ask(rig.bob, "[6, 1, 'room/who']", "[64, 1, null]");

    store(rig.ann, "shared", "");
    process_await_output(monitor, "shared");
    assert_lacks(process_output(monitor), "room/");
    rig_stop(&rig);
}

TEST(local_topics_work_in_an_outage_and_get_no_gap_after_it)
{
    struct redis *redis = REDIS(NULL);
    struct relay *relay = relay_start(redis->address);
    struct rig rig = rig_start_relayed(redis, relay, STRINGS(LOCAL));
    struct peer *both = peer_open(rig.east->address, "{}");
    subscribe(both, "+/far");
    relay_refuse(relay, true);
    relay_cut(relay);
    await_health(rig.east, "failing");

    use_every_operation(rig.east, rig.ann);
    store(rig.ann, "ann/near", "'owned': true");
    peer_ask(rig.ann, "[15, 10, '#']", "[65, 10, 'unavailable', '...']");
    relay_refuse(relay, false);
    peer_expect(both, GAP_OF_NIL);
    peer_expect_nothing(rig.ann);
    rig_stop(&rig);
    relay_stop(relay);
}

TEST(pattern_of_both_kinds_gets_this_brokers_local_topics_and_everyones_others)
{
    struct rig rig = RIG(LOCAL);
    subscribe(rig.bob, "a/+");
    peer_ask(rig.bob, "[15, 9, 'b/+']", "[64, 9, null]");
    peer_send(rig.ann, "[4, 0, 'a/near', ['ann']]");
    peer_send(rig.ann, "[4, 0, 'a/far', ['ann']]");
    peer_expect(rig.bob, "[4, 0, 'a/far', ['ann']]");
    peer_ask(rig.bob, "[4, 0, 'a/near', ['bob']]", "[4, 0, 'a/near', ['bob']]");

    struct peer *cat = peer_open(rig.west->address, "{'will': ['b/near', ['gone'], {}]}");
    store(rig.ann, "b/near", "");
    store(cat, "b/near", "'owned': true");
    store(cat, "b/far", "'owned': true");
    peer_close(cat);
    peer_expect(rig.bob, "[15, 9, 'b/near', [], {'sender': ''}]");
    peer_expect(rig.bob, "[15, 9, 'b/far', [], {}]");
    peer_expect(rig.bob, "[15, 9, 'b/near', null]");
    peer_expect(rig.bob, "[15, 9, 'b/far', null]");
    peer_expect(rig.bob, "[15, 9, 'b/near', ['gone'], {}]");
    rig_stop(&rig);
}

/* Runs of either kind are longer than a slice, and a small backlog cuts slices short. */
TEST_EACH(snapshot_and_listings_of_both_kinds_have_each_entry_once_and_in_order, 2)
{
    enum {
        COUNT = 4000
    };
    struct rig rig =
        RIG("--local", "t/+/near", "--max-frame", "4K", "--max-backlog", _i == 0 ? "16M" : "16K");
    const char **topics = scratch_alloc(COUNT * sizeof(*topics));
    struct rng rng = {7};
    for (int i = 0; i < COUNT; i++) {
        bool is_local = i < 1500 || (i >= 2100 && rng_one_in(&rng, 2)) || i >= COUNT - 300;
        topics[i] = textf("t/%04d/%s", i, is_local ? "near" : "far");
        peer_send(rig.ann, "[5, 0, '%s', []]", topics[i]);
    }
    peer_send(rig.ann, "[2, 1, 't/#', {'replay': true}]");
    for (int i = 0; i < COUNT; i++)
        peer_expect(rig.ann, "[5, 1, '%s', []]", topics[i]);
    peer_expect(rig.ann, "[64, 1, %d]", COUNT);

    int seen = 0;
    for (const char *after = "null"; after != NULL;) {
        peer_send(rig.ann, "[7, 2, '%s', {'after': %s}]", _i == 0 ? "topics" : "cache", after);
        json_object *page = json_object_array_get_idx(peer_expect(rig.ann, "[64, 2, {}]"), 2);
        json_object *rows = json_object_object_get(page, "rows");
        for (size_t i = 0; i < json_object_array_length(rows); i++, seen++)
            require(seen < COUNT &&
                        strcmp(json_text_at(rows, textf("/%zu/topic", i)), topics[seen]) == 0,
                    "row %d is wrong", seen);
        after = json_object_object_get(page, "next") != NULL
                    ? textf("{'$bin': '%s'}", json_text_at(page, "/next/$bin"))
                    : NULL;
    }
    ck_assert_int_eq(seen, COUNT);
    rig_stop(&rig);
}

TEST(local_call_waits_for_a_worker_here_while_others_go_to_another_broker)
{
    struct rig rig = RIG(LOCAL);
    peer_ask(rig.bob, "[13, 1, 'job/+']", "[64, 1, null]");
    peer_ask(rig.ann, "[11, 1, 'job/near', []]", "[65, 1, 'no_worker', '...']");

    struct peer *worker = peer_open(rig.east->address, "{}");
    peer_ask(worker, "[13, 1, 'job/+', {'concurrency': 1}]", "[64, 1, null]");
    peer_send(rig.ann, "[11, 2, 'job/near', [2], {'timeout_ms': 60000}]");
    peer_send(rig.ann, "[11, 3, 'job/near', [3], {'timeout_ms': 60000}]");
    peer_send(rig.ann, "[11, 4, 'job/far', [4], {'timeout_ms': 60000}]");
    peer_expect(worker, "[11, '...', 'job/near', [2], {}]");
    peer_expect(rig.bob, "[11, '...', 'job/far', [4], {}]");

    peer_ask(worker, "[14, 2, 'job/+']", "[64, 2, null]");
    peer_expect(rig.ann, "[65, 3, 'no_worker', '...']");
    expect_nothing_from(rig.ann, rig.bob);
    rig_stop(&rig);
}

TEST(broker_with_other_local_patterns_cannot_reach_a_local_topic)
{
    struct redis *redis = REDIS(NULL);
    struct relay *relay = relay_start(redis->address);
    struct rig rig = rig_start_relayed(redis, relay, STRINGS(LOCAL));
    subscribe(rig.ann, "#");
    peer_ask(rig.ann, "[13, 1, '#']", "[64, 1, null]");
    store(rig.bob, "room/7", "'announce': true");
    json_object *refusal = peer_ask(rig.bob, "[11, 2, 'room/7', []]", "[65, 2, 'full', '...']");
    assert_contains(json_text_at(refusal, "/3"), "local");
    peer_ask(rig.ann, "[15, 3, '#']", "[64, 3, null]");
    rig_stop(&rig);
    relay_stop(relay);
}

TEST(local_will_tells_the_old_brokers_room_that_its_client_has_moved)
{
    struct rig rig = RIG(LOCAL);
    subscribe(rig.ann, "room/left");
    struct peer *old = peer_open(rig.east->address,
                                 "{'key': 'cat', 'linger_ms': 60000, 'will': ['room/left', []]}");
    peer_expect_nothing(old);
    peer_open(rig.west->address, "{'key': 'cat', 'received': 0, 'session': {'$bin': '%s'}}",
              json_text_at(old->welcome, "/session/$bin"));
    peer_expect(rig.ann, "[4, 0, 'room/left', []]");
    rig_stop(&rig);
}
