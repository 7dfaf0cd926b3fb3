/*
 * replay.c - snapshots of the cache in Redis, which are read in slices.
 */
#include "tests/broker/backplane/rig.h"

TEST(replay_looks_only_under_its_prefix_and_never_scans)
{
    struct rig rig = RIG(NULL);
    fill_cache(rig.ann, "a", 600);
    fill_cache(rig.ann, "b", 600);
    fill_cache(rig.ann, "c", 600);

    peer_send(rig.bob, "[2, 1, 'b/+', {'replay': true}]");
    for (int i = 0; i < 600; i++)
        peer_expect(rig.bob, "[5, 1, 'b/%04d', [%d]]", i, i);
    peer_expect(rig.bob, "[64, 1, 600]");
    ck_assert_int_eq(redis_calls(rig.redis, "zrangebylex"), 3);
    ck_assert_int_eq(redis_calls(rig.redis, "keys") + redis_calls(rig.redis, "scan"), 0);
    rig_stop(&rig);
}

/* Take frames up to the last value of 'k/0000'. Each value must be the one after the one before. */
static void expect_an_unbroken_count(struct peer *peer, int last)
{
    int64_t seen = json_int_at(peer_expect(peer, "[5, 1, 'k/0000', '...']"), "/3/0");
    for (bool is_complete = false; !is_complete || seen < last;) {
        if (json_matches(peer_receive(peer), "[64, 1, 1000]"))
            is_complete = true;
        else if (is_complete || !json_matches(peer->last, "[5, 1, '...', '...']"))
            assert_json(peer->last, "[4, 0, 'k/0000', [%d]]", (int)++seen);
    }
}

TEST(nothing_falls_between_a_replay_and_live_messages_and_no_value_goes_back)
{
    struct rig rig = RIG(NULL);
    fill_cache(rig.ann, "k", 1000);

    /* There are more replays than are read at once, on the announcer's broker and the other. */
    struct peer *joiners[40];
    for (size_t i = 0; i < COUNT_OF(joiners); i++)
        joiners[i] = peer_open((i % 8 == 0 ? rig.east : rig.west)->address, "{}");
    for (int i = 1; i <= 300; i++)
        peer_send(rig.ann, "[5, 0, 'k/0000', [%d], {'announce': true}]", i);
    for (size_t i = 0; i < COUNT_OF(joiners); i++)
        peer_send(joiners[i], "[2, 1, 'k/#', {'replay': true}]");

    for (size_t i = 0; i < COUNT_OF(joiners); i++) {
        expect_an_unbroken_count(joiners[i], 300);
        peer_close(joiners[i]);
    }
    rig_stop(&rig);
}

TEST(entry_pulled_during_a_replay_is_left_out_or_seen_to_be_pulled)
{
    struct rig rig = RIG(NULL);
    fill_cache(rig.ann, "k", 1500);
    for (int i = 0; i < 200; i++)
        peer_send(rig.ann, "[6, 0, 'k/%04d']", i);
    peer_send(rig.bob, "[2, 1, 'k/#', {'replay': true}]");

    int next_pulled = (int)json_int_at(peer_expect(rig.bob, "[5, 1, '...', '...']"), "/3/0");
    for (bool is_complete = false; !is_complete || next_pulled < 200;) {
        if (json_matches(peer_receive(rig.bob), "[64, 1, '...']")) {
            is_complete = true;
        } else if (is_complete || !json_matches(rig.bob->last, "[5, 1, '...', '...']")) {
            assert_json(rig.bob->last, "[5, 0, 'k/%04d', [%d]]", next_pulled, next_pulled);
            next_pulled++;
        }
    }
    rig_stop(&rig);
}

TEST(replay_larger_than_the_backlog_arrives_whole)
{
    struct rig rig = RIG("--max-frame", "1K", "--max-backlog", "2K");
    fill_cache(rig.ann, "k", 700);
    peer_send(rig.bob, "[2, 1, 'k/#', {'replay': true}]");
    for (int i = 0; i < 700; i++)
        peer_expect(rig.bob, "[5, 1, 'k/%04d', [%d]]", i, i);
    peer_expect(rig.bob, "[64, 1, 700]");
    rig_stop(&rig);
}

TEST(session_may_end_while_redis_has_its_request)
{
    static const char *const requests[] = {
        "[2, 1, 'a', {'replay': true}]",
        "[2, 1, 'b']",
        "[5, 1, 'c', [], {'announce': true}]",
        "[6, 1, 'k/0000']",
        "[7, 1, 'cache']",
        "[7, 1, 'topics']",
    };
    struct rig rig = RIG(NULL);
    fill_cache(rig.ann, "k", 1);
    subscribe(rig.bob, "c");
    struct peer *askers[COUNT_OF(requests)];
    for (size_t i = 0; i < COUNT_OF(requests); i++) {
        askers[i] = peer_open(rig.east->address, "{'key': '%zu'}", i);
        peer_expect_nothing(askers[i]);
    }

    process_signal(rig.redis->process, SIGSTOP);
    for (size_t i = 0; i < COUNT_OF(requests); i++) {
        struct peer *old = askers[i];
        peer_send(old, "%s", requests[i]);
        peer_expect_nothing(rig.ann);
        peer_close(peer_open(rig.east->address, "{'key': '%zu'}", i));
        peer_expect(old, "[65, 0, 'replaced', '...']");
        peer_close(old);
    }
    process_signal(rig.redis->process, SIGCONT);

    peer_expect(rig.bob, "[4, 0, 'c', []]");
    eventually(strcmp(redis_ask(rig.redis, "PUBSUB CHANNELS *:topic:*"), "crier:1:0:topic:c\n") ==
               0);
    rig_stop(&rig);
}
