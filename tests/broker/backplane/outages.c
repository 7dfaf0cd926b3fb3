/*
 * outages.c - every way of losing Redis, and of getting it back.
 */
#include "tests/broker/backplane/rig.h"

#include <unistd.h>

static void subscribe_both(struct rig *rig)
{
    subscribe(rig->ann, "room/+");
    subscribe(rig->bob, "room/+");
}

static void expect_local_service(struct crierd *broker)
{
    struct peer *peer = peer_open(broker->address, "{}");
    subscribe(peer, "local");
    peer_ask(peer, "[4, 0, 'local', [1]]", "[4, 0, 'local', [1]]");
    peer_ask(peer, "[5, 2, 'a', []]", "[65, 2, 'unavailable', '...']");
    peer_ask(peer, "[6, 3, 'a']", "[65, 3, 'unavailable', '...']");
    peer_ask(peer, "[2, 4, 'a', {'replay': true}]", "[65, 4, 'unavailable', '...']");
    peer_ask(peer, "[3, 5, 'a']", "[65, 5, 'not_found', '...']");
    peer_ask(peer, "[7, 6, 'cache']", "[65, 6, 'unavailable', '...']");
    peer_ask(peer, "[7, 7, 'topics', {'match': 'local'}]",
             "[64, 7, {'rows': [{'subscribers': 1}]}]");
    peer_close(peer);
}

static void expect_to_hear(struct peer *peer, const char *frame)
{
    while (json_matches(peer_receive(peer), GAP_OF_NIL))
        continue;
    assert_json(peer->last, "%s", frame);
}

/* Both clients get their GAP, and then hear each other. */
static void expect_recovery(struct rig *rig)
{
    await_gap(rig->ann);
    await_gap(rig->bob);
    await_health(rig->east, "ok");
    await_health(rig->west, "ok");
    peer_send(rig->ann, "[4, 0, 'room/a', ['back']]");
    expect_to_hear(rig->ann, "[4, 0, 'room/a', ['back']]");
    expect_to_hear(rig->bob, "[4, 0, 'room/a', ['back']]");
    peer_send(rig->bob, "[5, 0, 'room/b', ['back'], {'announce': true}]");
    expect_to_hear(rig->ann, "[4, 0, 'room/b', ['back']]");
}

TEST(redis_that_is_absent_at_the_start_is_joined_when_it_comes)
{
    int metrics = loopback_reserve_port();
    struct rig rig = {.redis = redis_reserve()};
    rig.east = LAUNCH(rig.redis->url, "--metrics", loopback_address(metrics));
    rig.west = LAUNCH(rig.redis->url, NULL);
    rig.ann = peer_open(rig.east->address, "{}");
    rig.bob = peer_open(rig.west->address, "{}");
    subscribe_both(&rig);

    process_await_errors(rig.east->process, "is down: Connection refused");
    expect_local_service(rig.east);
    assert_contains(ask_metrics_port(metrics, "/healthz"), " 503 ");
    struct process *stats = RUN("client/cli/crier", "-s", rig.east->address, "stats");
    assert_contains(process_output(stats), "failing");

    redis_start(rig.redis, STRINGS(NULL));
    expect_recovery(&rig);
    assert_contains(ask_metrics_port(metrics, "/healthz"), " 200 ");
    rig_stop(&rig);
}

TEST(redis_that_is_killed_is_joined_again_after_many_refusals)
{
    struct rig rig = RIG(NULL);
    struct peer *bystander = peer_open(rig.east->address, "{}");
    subscribe_both(&rig);
    process_end(rig.redis->process, SIGKILL);
    expect_local_service(await_health(rig.east, "failing"));
    sleep_seconds(1.7); /* By then the broker retries at its slowest rate. */

    redis_start(rig.redis, STRINGS(NULL));
    expect_recovery(&rig);
    peer_expect_nothing(bystander);
    const char *refusal = strstr(process_errors(rig.east->process), "Connection refused");
    assert_lacks(refusal + 1, "Connection refused");
    peer_close(bystander);
    rig_stop(&rig);
}

TEST(redis_that_is_stopped_holds_nobody_for_long_and_costs_little_memory)
{
    struct rig rig = RIG("--max-backlog", "1M");
    struct peer *asker = peer_open(rig.east->address, "{}");
    struct peer *joiner = peer_open(rig.east->address, "{}");
    subscribe_both(&rig);
    process_signal(rig.redis->process, SIGSTOP);
    peer_send(asker, "[5, 1, 'late', []]");
    peer_send(joiner, "[2, 1, 'other']");

    size_t before = process_memory(rig.east->process);
    send_copies(rig.ann, 6400, textf("[4, 0, 'flood', ['%s']]", repeated("x", 10000)));
    peer_ask(rig.ann, "[4, 0, 'room/a', [1]]", "[4, 0, 'room/a', [1]]");
    ck_assert_uint_lt(process_memory(rig.east->process), before + (16 << 20));

    json_object *refusal = peer_expect(asker, "[65, 1, 'unavailable', '...']");
    assert_contains(json_text_at(refusal, "/3"), "has not answered");
    peer_expect(joiner, "[64, 1, 0]");
    expect_local_service(await_health(rig.east, "failing"));

    process_signal(rig.redis->process, SIGCONT);
    expect_recovery(&rig);
    peer_close(asker);
    peer_close(joiner);
    rig_stop(&rig);
}

TEST(what_a_stall_drops_is_a_gap_in_its_place)
{
    struct redis *redis = REDIS(NULL);
    struct rig rig = {
        .east = JOIN(redis->url, "--max-frame", "4K", "--max-backlog", "16K", "--max-hold", "0"),
        .west = JOIN(redis->url, NULL),
    };
    rig.ann = peer_open(rig.east->address, "{}");
    rig.bob = peer_open(rig.west->address, "{}");
    subscribe(rig.bob, "move");

    process_signal(redis->process, SIGSTOP);
    send_copies(rig.ann, 100, textf("[4, 0, 'move', ['%s']]", repeated("x", 1000)));
    peer_expect_nothing(rig.ann);
    process_signal(redis->process, SIGCONT);

    ck_assert_uint_lt(await_gap(rig.bob), 100);
    peer_send(rig.ann, "[4, 0, 'move', ['after']]");
    peer_expect(rig.bob, "[4, 0, 'move', ['after']]");
    rig_stop(&rig);
}

TEST_EACH(connection_that_one_broker_loses_is_a_gap_on_both, 2)
{
    struct redis *redis = REDIS(NULL);
    struct relay *relay = relay_start(redis->address);
    struct rig rig = rig_start_relayed(redis, relay, STRINGS(NULL));
    subscribe_both(&rig);

    relay_refuse(relay, true);
    (_i == 0 ? relay_cut : relay_swallow)(relay);
    peer_ask(rig.ann, "[4, 0, 'room/a', ['lost']]", "[4, 0, 'room/a', ['lost']]");
    await_health(rig.east, "failing");
    peer_expect_nothing(rig.bob);

    relay_refuse(relay, false);
    expect_recovery(&rig);
    assert_lacks(process_errors(rig.west->process), "is down");
    rig_stop(&rig);
    relay_stop(relay);
}

/* With _i == 0 the receiver's broker loses Redis, and with _i == 1 the sender's broker does. */
TEST_EACH(gap_comes_before_the_first_message_after_a_hole, 2)
{
    struct redis *redis = REDIS(NULL);
    struct relay *relay = relay_start(redis->address);
    struct rig rig = rig_start_relayed(redis, relay, STRINGS(NULL));
    struct peer *receiver = _i == 0 ? rig.ann : rig.bob, *sender = _i == 0 ? rig.bob : rig.ann;

    /* Restoring these takes a while, during which the first channel already has messages. */
    subscribe(receiver, "count");
    for (int i = 0; i < 3000; i++)
        peer_send(receiver, "[2, 0, 'other/%d']", i);
    subscribe(receiver, "other/last");

    int sent = 0, expected = 0;
    for (int holes = 0; holes < 3; holes++) {
        relay_cut(relay);
        bool told = false;
        for (bool past_hole = false; !past_hole;) {
            peer_send(sender, "[4, 0, 'count', [%d]]", sent++);
            while (!past_hole && peer_has_input(receiver, 0.0002)) {
                if (json_matches(peer_receive(receiver), GAP_OF_NIL)) {
                    told = true;
                    continue;
                }
                int number = (int)json_int_at(receiver->last, "/3/0");
                require(told || number == expected, "%d came before the GAP", number);
                expected = number + 1;
                past_hole = told;
            }
        }
    }
    rig_stop(&rig);
    relay_stop(relay);
}

TEST(announcement_does_not_overtake_the_gap_of_dropped_messages)
{
    struct redis *redis = REDIS(NULL);
    struct relay *relay = relay_start(redis->address);
    struct rig rig = rig_start_relayed(
        redis, relay, STRINGS("--max-frame", "4K", "--max-backlog", "64K", "--max-hold", "0"));
    subscribe(rig.bob, "move");
    const char *frame = textf("[4, 0, 'move', ['%s']]", repeated("x", 1000));

    /* Redis gets only the first messages, which takes the backlog just under its limit again. */
    relay_stall_after(relay, 0);
    for (int i = 0; i < 100; i++) {
        peer_send(rig.ann, "%s", frame);
        peer_expect_nothing(rig.ann);
    }
    relay_stall_after(relay, 10000);
    peer_expect(rig.bob, "%s", frame);
    do
        peer_send(rig.ann, "[5, 1, 'move', ['after'], {'announce': true}]");
    while (peer_has_input(rig.ann, 0.1) && peer_expect(rig.ann, "[65, 1, 'unavailable', '...']"));
    relay_stall_after(relay, SIZE_MAX);

    while (!json_matches(peer_receive(rig.bob), GAP_OF_NIL))
        assert_json(rig.bob->last, "%s", frame);
    peer_expect(rig.bob, "[4, 0, 'move', ['after']]");
    rig_stop(&rig);
    relay_stop(relay);
}

TEST(broker_that_redis_drops_as_slow_comes_back_with_a_gap)
{
    struct rig rig = RIG("--max-hold", "60000");
    redis_ask(rig.redis, "CONFIG SET client-output-buffer-limit %s", "pubsub 2mb 0 0");
    subscribe_both(&rig);
    subscribe(rig.bob, "flood");

    process_signal(rig.west->process, SIGSTOP);
    const char *frame = textf("[4, 0, 'flood', ['%s']]", repeated("x", 10000));
    for (int i = 0; strstr(redis_ask(rig.redis, "PUBSUB CHANNELS"), "flood") != NULL; i++) {
        require(i < 200, "Redis has not dropped a broker that is 200 MB behind");
        /* Valkey 9 hardly counts a large message against the limit, so these must not be joined. */
        for (int copies = 0; copies < 100; copies++) {
            send_copies(rig.ann, 1, frame);
            send_copies(rig.ann, 1, "[4, 0, 'unheard', []]");
        }
    }
    expect_nothing_from(rig.ann, rig.ann);
    process_signal(rig.west->process, SIGCONT);

    process_await_errors(rig.west->process, "is down");
    expect_recovery(&rig);
    rig_stop(&rig);
}

TEST(burst_that_comes_back_to_its_own_broker_does_not_get_it_dropped)
{
    struct rig rig = RIG("--max-hold", "60000");
    redis_ask(rig.redis, "CONFIG SET client-output-buffer-limit %s", "pubsub 8mb 0 0");
    struct peer *sender = peer_open(rig.east->address, "{'echo': false}");
    static const char *const patterns[] = {"a/b", "a/+", "+/b", "+/+", "a/#", "+/#", "#", "a/b/#"};
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        subscribe(sender, patterns[i]);

    send_copies(sender, 1500, textf("[4, 0, 'a/b', ['%s']]", repeated("x", 10000)));
    expect_nothing_from(sender, sender);
    peer_close(sender);
    rig_stop(&rig);
}

TEST_EACH(redis_that_is_wiped_costs_a_gap_and_no_more, 2)
{
    struct rig rig = RIG(NULL);
    subscribe_both(&rig);
    redis_ask(rig.redis, _i == 0 ? "FLUSHALL" : "SCRIPT FLUSH");
    expect_recovery(&rig);
    rig_stop(&rig);
}

TEST(shapes_of_a_broker_that_died_go_away)
{
    struct rig rig = RIG(NULL);
    subscribe(rig.ann, "room/+");
    redis_ask(rig.redis, "ZADD crier:1:shapes 1000 %s -1000 12345", "%1/#");
    eventually(strcmp(redis_ask(rig.redis, "ZCARD crier:1:shapes"), "3") == 0);
    ck_assert_str_eq(redis_ask(rig.redis, "ZRANGEBYSCORE crier:1:shapes 0 +inf"), "%1/+\n");
    rig_stop(&rig);
}

TEST(announced_will_is_heard_locally_during_an_outage)
{
    struct crierd *broker = LAUNCH(redis_reserve()->url, NULL);
    struct peer *ann = peer_open(broker->address, "{}");
    subscribe(ann, "left");
    peer_close(peer_open(broker->address, "{'will': ['left', [1], {'announce': true}]}"));
    peer_expect(ann, "[4, 0, 'left', [1]]");
    process_await_errors(broker->process, "its will or request failed: the back plane is down");
    peer_close(ann);
    crierd_stop(broker);
}

TEST(broker_stops_while_redis_has_requests_and_does_not_answer)
{
    struct rig rig = RIG(NULL);
    struct peer *askers[20];
    process_signal(rig.redis->process, SIGSTOP);
    for (size_t i = 0; i < COUNT_OF(askers); i++) {
        askers[i] = peer_open(rig.east->address, "{}");
        peer_send(askers[i], i == 0 ? "[6, 1, 'a']" : "[2, 1, 'a', {'replay': true}]");
    }
    peer_expect_nothing(rig.ann);
    for (size_t i = 0; i < COUNT_OF(askers); i++)
        peer_close(askers[i]);
    rig_stop(&rig);
}
