/*
 * calls.c - calls whose workers are on other brokers.
 */
#include "tests/broker/backplane/rig.h"

static void serve(struct peer *worker, const char *pattern, int concurrency)
{
    peer_send(worker, "[13, 1, '%s', {'concurrency': %d}]", pattern, concurrency);
    peer_expect(worker, "[64, 1, null]");
}

/* Expect a call with these args, and return its number. */
static int take_call(struct peer *worker, const char *args)
{
    return (int)json_int_at(peer_expect(worker, "[11, '...', '...', %s, {}]", args), "/1");
}

static void answer_call(struct peer *worker, int call, const char *args)
{
    peer_send(worker, "[12, 0, %d, %s]", call, args);
}

TEST(call_reaches_another_broker_and_brings_back_an_answer_or_a_failure)
{
    struct rig rig = RIG(NULL);
    serve(rig.bob, "api/+", 16);
    peer_send(rig.ann, "[11, 1, 'api/add', [1, 2], {'timeout_ms': 60000}]");
    json_object *call = peer_expect(rig.bob, "[11, '...', 'api/add', [1, 2], {'sender': 'ann'}]");
    ck_assert_int_gt(json_int_at(call, "/4/timeout_ms"), 5000);
    answer_call(rig.bob, (int)json_int_at(call, "/1"), "[3]");
    peer_expect(rig.ann, "[64, 1, [3]]");

    peer_send(rig.ann, "[11, 2, 'api/add', []]");
    peer_send(rig.bob, "[12, 0, %d, null, 'nothing to add']", take_call(rig.bob, "[]"));
    peer_expect(rig.ann, "[65, 2, 'failed', 'nothing to add']");

    peer_ask(rig.ann, "[11, 3, 'api/add', [], {'timeout_ms': 200}]", "[65, 3, 'timeout', '...']");
    answer_call(rig.bob, take_call(rig.bob, "[]"), "['late']");
    expect_nothing_from(rig.bob, rig.ann);
    rig_stop(&rig);
}

TEST(serve_and_unserve_are_in_force_on_every_broker)
{
    struct rig rig = RIG(NULL);
    for (int i = 0; i < 100; i++) {
        peer_ask(rig.ann, "[11, 1, 'job', []]", "[65, 1, 'no_worker', '...']");
        serve(rig.bob, "job", 1);
        peer_send(rig.ann, "[11, 2, 'job', []]");
        answer_call(rig.bob, take_call(rig.bob, "[]"), "[]");
        peer_expect(rig.ann, "[64, 2, []]");
        peer_ask(rig.bob, "[14, 1, 'job']", "[64, 1, null]");
    }
    rig_stop(&rig);
}

TEST(no_worker_comes_before_the_answer_to_a_later_ping)
{
    struct rig rig = RIG(NULL);
    peer_send(rig.ann, "[11, 1, 'job', []]");
    peer_ask(rig.ann, "[8, 2]", "[65, 1, 'no_worker', '...']");
    peer_expect(rig.ann, "[64, 2, null]");
    rig_stop(&rig);
}

TEST(broker_that_joins_later_learns_every_pattern_before_it_says_no_worker)
{
    struct rig rig = RIG(NULL);
    for (int i = 0; i < 2000; i++)
        serve(rig.bob, textf("job/%04d", i), 1);

    process_signal(rig.west->process, SIGSTOP);
    struct crierd *north = JOIN(rig.redis->url, NULL);
    struct peer *cat = peer_open(north->address, "{}");
    peer_send(cat, "[11, 1, 'job/1999', []]");
    peer_send(cat, "[11, 2, 'job/1999', ['younger'], {'retry': true}]");
    peer_ask(cat, "[6, 3, 'nothing']", "[64, 3, null]");
    process_signal(rig.west->process, SIGCONT);
    answer_call(rig.bob, take_call(rig.bob, "[]"), "[]");
    peer_expect(cat, "[64, 1, []]");
    take_call(rig.bob, "['younger']");
    peer_close(cat);
    crierd_stop(north);
    rig_stop(&rig);
}

TEST(own_worker_comes_first_and_a_waiting_call_goes_to_whichever_gains_capacity)
{
    struct rig rig = RIG(NULL);
    struct peer *near = peer_open(rig.east->address, "{}");
    serve(rig.bob, "#", 1);
    serve(near, "job", 1);
    for (int i = 1; i <= 4; i++)
        peer_send(rig.ann, "[11, %d, 'job', [%d]]", i, i);
    int first = take_call(near, "[1]"), second = take_call(rig.bob, "[2]");
    expect_nothing_from(rig.ann, rig.bob);

    answer_call(rig.bob, second, "[]");
    peer_expect(rig.ann, "[64, 2, []]");
    take_call(rig.bob, "[3]");
    answer_call(near, first, "[]");
    peer_expect(rig.ann, "[64, 1, []]");
    take_call(near, "[4]");
    peer_close(near);
    rig_stop(&rig);
}

/* The worker's own broker always has another call waiting. */
TEST(calls_of_the_workers_own_broker_do_not_starve_another_brokers)
{
    struct rig rig = RIG(NULL);
    struct peer *near = peer_open(rig.west->address, "{}");
    serve(rig.bob, "job", 1);
    for (int i = 0; i < 50; i++)
        peer_send(near, "[11, 0, 'job', ['near'], {'timeout_ms': 60000}]");
    peer_expect_nothing(near);
    for (int i = 0; i < 50; i++)
        peer_send(rig.ann, "[11, 0, 'job', ['far'], {'timeout_ms': 60000}]");

    int far_count = 0;
    for (int i = 0; i < 40; i++) {
        json_object *call = peer_expect(rig.bob, "[11, '...', 'job', '...', {}]");
        far_count += strcmp(json_text_at(call, "/3/0"), "far") == 0;
        int number = (int)json_int_at(call, "/1");
        expect_nothing_from(near, rig.ann);
        expect_nothing_from(rig.ann, near);
        answer_call(rig.bob, number, "[]");
    }
    ck_assert_int_ge(far_count, 5);
    ck_assert_int_le(far_count, 20);
    rig_stop(&rig);
}

TEST_EACH(call_that_waits_on_another_broker_comes_back_if_its_worker_goes_or_stalls, 2)
{
    struct rig rig = RIG(NULL);
    struct peer *near = peer_open(rig.west->address, "{}");
    serve(rig.bob, "job", 1);
    peer_send(near, "[11, 1, 'job', [1], {'timeout_ms': 60000}]");
    peer_send(near, "[11, 2, 'job', [2], {'timeout_ms': 60000}]");
    int first = take_call(rig.bob, "[1]");
    peer_send(rig.ann, "[11, 3, 'job', [3], {'timeout_ms': %d}]", _i == 0 ? 60000 : 8000);
    for (int i = 0; i < 2; i++)
        expect_nothing_from(rig.ann, near);
    answer_call(rig.bob, first, "[]");
    take_call(rig.bob, "[2]");
    peer_expect(near, "[64, 1, []]");
    for (int i = 0; i < 2; i++)
        expect_nothing_from(near, rig.ann);
    expect_nothing_from(rig.ann, near);

    if (_i == 0) {
        peer_close(rig.bob);
        peer_expect(rig.ann, "[65, 3, 'no_worker', '...']");
        rig.bob = near;
    } else {
        peer_send(rig.ann, "[13, 0, 'job']");
        take_call(rig.ann, "[3]");
    }
    rig_stop(&rig);
}

TEST(callers_on_two_brokers_share_a_worker_and_each_call_is_answered_once)
{
    struct rig rig = RIG(NULL);
    struct crierd *north = JOIN(rig.redis->url, NULL);
    struct peer *callers[] = {rig.ann, peer_open(north->address, "{}")};
    serve(rig.bob, "echo", 3);
    for (int i = 0; i < 400; i++)
        peer_send(callers[i % 2], "[11, %d, 'echo', [%d], {'timeout_ms': 60000}]", i + 1, i + 1);
    for (int i = 0; i < 400; i++) {
        json_object *call = peer_expect(rig.bob, "[11, '...', 'echo', '...', {}]");
        answer_call(rig.bob, (int)json_int_at(call, "/1"), json_text_at(call, "/3"));
    }
    bool is_answered[401] = {false};
    for (int i = 0; i < 400; i++) {
        json_object *reply = peer_expect(callers[i % 2], "[64, '...', '...']");
        int id = (int)json_int_at(reply, "/1");
        require(json_int_at(reply, "/2/0") == id && !is_answered[id], "wrong answer to %d", id);
        is_answered[id] = true;
    }
    expect_nothing_from(rig.ann, rig.bob);
    peer_close(callers[1]);
    crierd_stop(north);
    rig_stop(&rig);
}

TEST(calls_that_are_more_than_redis_takes_at_once_all_arrive)
{
    struct rig rig = RIG(NULL);
    const char *large = repeated("x", 700000);
    serve(rig.bob, "job", 16);
    for (int i = 1; i <= 10; i++)
        peer_send(rig.ann, "[11, %d, 'job', ['%s'], {'timeout_ms': 60000}]", i, large);
    for (int i = 1; i <= 10; i++)
        take_call(rig.bob, "'...'");
    rig_stop(&rig);
}

enum loss {
    WORKER_LEAVES,
    BROKER_STOPS,
    BROKER_IS_KILLED,
    LOSS_COUNT
};

TEST_EACH(calls_of_a_lost_worker_are_retried_or_get_worker_lost, LOSS_COUNT)
{
    struct rig rig = RIG(NULL);
    serve(rig.bob, "job", 2);
    peer_send(rig.ann, "[11, 1, 'job', [1], {'timeout_ms': 60000}]");
    peer_send(rig.ann, "[11, 2, 'job', [2], {'timeout_ms': 60000, 'retry': true}]");
    take_call(rig.bob, "[1]");
    take_call(rig.bob, "[2]");

    if (_i == WORKER_LEAVES)
        peer_close(rig.bob);
    else
        (_i == BROKER_STOPS ? crierd_stop : crierd_kill)(rig.west);
    ck_assert(peer_has_input(rig.ann, 10));
    peer_expect(rig.ann, "[65, 1, 'worker_lost', '...']");
    peer_ask(rig.ann, "[11, 3, 'job', []]", "[65, 3, 'no_worker', '...']");

    struct crierd *north = JOIN(rig.redis->url, NULL);
    struct peer *cat = peer_open(north->address, "{}");
    serve(cat, "+", 1);
    answer_call(cat, take_call(cat, "[2]"), "[]");
    peer_expect(rig.ann, "[64, 2, []]");
    peer_close(cat);
    peer_close(rig.ann);
    crierd_stop(north);
    crierd_stop(rig.east);
}

TEST(during_an_outage_calls_reach_only_this_brokers_workers)
{
    struct redis *redis = REDIS(NULL);
    struct relay *relay = relay_start(redis->address);
    struct rig rig = rig_start_relayed(redis, relay, STRINGS(NULL));
    serve(rig.bob, "far", 16);
    peer_send(rig.ann, "[11, 1, 'far', [1], {'timeout_ms': 60000}]");
    int held = take_call(rig.bob, "[1]");

    relay_refuse(relay, true);
    relay_cut(relay);
    peer_expect(rig.ann, "[65, 1, 'worker_lost', '...']");
    peer_ask(rig.ann, "[11, 2, 'far', []]", "[65, 2, 'no_worker', '...']");
    peer_send(rig.ann, "[11, 3, 'far', [3], {'timeout_ms': 60000, 'retry': true}]");
    serve(rig.ann, "near", 16);
    peer_send(rig.ann, "[11, 4, 'near', [4]]");
    answer_call(rig.ann, take_call(rig.ann, "[4]"), "[]");
    peer_expect(rig.ann, "[64, 4, []]");

    relay_refuse(relay, false);
    int retried = take_call(rig.bob, "[3]");
    answer_call(rig.bob, held, "['late']");
    answer_call(rig.bob, retried, "[]");
    peer_expect(rig.ann, "[64, 3, []]");
    peer_send(rig.bob, "[11, 5, 'near', [5], {'retry': true}]");
    take_call(rig.ann, "[5]");
    rig_stop(&rig);
    relay_stop(relay);
}

TEST(call_or_answer_that_is_too_large_for_the_other_broker_is_refused)
{
    struct redis *redis = REDIS(NULL);
    struct rig rig = {.east = JOIN(redis->url, "--max-frame", "1K"),
                      .west = JOIN(redis->url, NULL)};
    rig.ann = peer_open(rig.east->address, "{}");
    rig.bob = peer_open(rig.west->address, "{}");
    const char *large = textf("['%s']", repeated("x", 2000));
    serve(rig.ann, "small", 1);
    serve(rig.bob, "large", 1);
    peer_send(rig.bob, "[11, 1, 'small', %s]", large);
    peer_expect(rig.bob, "[65, 1, 'full', '...']");
    peer_send(rig.ann, "[11, 1, 'large', []]");
    answer_call(rig.bob, take_call(rig.bob, "[]"), large);
    peer_expect(rig.ann, "[65, 1, 'full', '...']");
    rig_stop(&rig);
}

static long long memory_of(struct peer *peer)
{
    return json_int_at(peer_ask(peer, "[7, 1, 'broker']", "[64, 1, {}]"), "/2/memory_bytes");
}

TEST(patterns_of_other_brokers_count_as_memory_until_they_go)
{
    struct rig rig = RIG(NULL);
    struct peer *worker = peer_open(rig.west->address, "{}");
    long long before = memory_of(rig.ann);
    for (int i = 0; i < 500; i++)
        serve(worker, textf("%d/%s", i, repeated("x", 500)), 1);
    eventually(memory_of(rig.ann) > before + 500000);
    peer_close(worker);
    eventually(memory_of(rig.ann) < before + 100000);
    rig_stop(&rig);
}
