/*
 * sentinel.c - finding the master through real sentinels, and following a failover.
 */
#include "tests/broker/backplane/rig.h"

/* A sentinel and its master either both have TLS, or neither has. */
static struct redis *start_sentinel(struct redis *sentinel, const struct redis *master,
                                    const char *more_config)
{
    bool has_tls = master->tls_port != 0;
    sentinel->config = temp_file(textf("sentinel-%d.conf", sentinel->port),
                                 textf("sentinel monitor game 127.0.0.1 %d 1\n"
                                       "sentinel failover-timeout game 3000\n%s%s",
                                       has_tls ? master->tls_port : master->port,
                                       has_tls ? "tls-replication yes\n" : "", more_config));
    return redis_start(sentinel, STRINGS("--sentinel"));
}

static struct redis *start_replica(const struct redis *master)
{
    redis_ask(master, "CONFIG SET repl-diskless-sync-delay 0");
    struct redis *replica = REDIS("--replicaof", "127.0.0.1", textf("%d", master->port));
    eventually(strstr(redis_ask(master, "INFO replication"), "state=online") != NULL);
    return replica;
}

static void await_replica_known(const struct redis *sentinel)
{
    eventually(
        strstr(process_output(RUN("redis-cli", "-h", "127.0.0.1", "-p", textf("%d", sentinel->port),
                                  "sentinel", "replicas", "game")),
               "master-link-status\nok") != NULL);
}

static void expect_service(struct rig *rig)
{
    store(rig->ann, "t", "'announce': true");
    while (json_matches(peer_receive(rig->bob), GAP_OF_NIL))
        continue;
    assert_json(rig->bob->last, "[4, 0, 't', []]");
}

TEST(what_is_lost_with_a_killed_master_is_a_gap_and_no_owned_entry_comes_back)
{
    struct redis *master = REDIS(NULL), *replica = start_replica(master);
    struct redis *sentinel = start_sentinel(redis_reserve(), master, "");
    await_replica_known(sentinel);
    int metrics = loopback_reserve_port();
    struct rig rig = {
        .east = JOIN("redis://game", "--backplane-sentinel", sentinel->url, "--metrics",
                     loopback_address(metrics)),
        .west = JOIN("redis://game", "--backplane-sentinel", sentinel->url),
    };
    rig.ann = peer_open(rig.east->address, "{}");
    rig.bob = peer_open(rig.west->address, "{}");
    struct peer *cat = peer_open(rig.east->address, "{}");
    struct peer *dan = peer_open(rig.east->address, "{}");
    subscribe(rig.bob, "t");
    store(rig.ann, "kept", "");
    store(cat, "who/cat", "'owned': true");
    store(dan, "who/dan", "'owned': true");
    eventually(strcmp(redis_ask(replica, "ZCARD crier:1:topics"), "3") == 0);

    /* The replica is refused from now on, so it misses a removal and a store. */
    redis_ask(master, "ACL SETUSER default -psync -sync");
    redis_ask(master, "CLIENT KILL TYPE replica");
    peer_close(cat);
    eventually(strcmp(redis_ask(master, "ZCARD crier:1:topics"), "2") == 0);
    long long lost_version = store(rig.ann, "lost", "");
    process_end(master->process, SIGKILL);
    redis_ask(sentinel, "SENTINEL SET game down-after-milliseconds 1000");

    peer_expect(rig.bob, GAP_OF_NIL);
    peer_expect(dan, GAP_OF_NIL);
    eventually(json_matches(peer_ask(rig.ann, "[7, 1, 'cache']", "['...', 1, '...']"),
                            "[64, 1, {'rows': [{'topic': 'kept'}, {'topic': 'who/dan'}]}]"));
    ck_assert_int_gt(store(rig.ann, "lost", ""), lost_version);
    expect_service(&rig);

    const char *page = ask_metrics_port(metrics, "/metrics");
    assert_contains(page, "\ncrier_backplane_failovers_total 1\n");
    assert_contains(page, "\ncrier_backplane_sentinel_up 1\n");
    assert_lacks(page, "\ncrier_backplane_outages_total 0\n");
    assert_lacks(page, "\ncrier_backplane_gaps_total 0\n");
    rig_stop(&rig);
}

TEST(brokers_leave_a_master_that_still_answers_when_the_sentinel_chooses_another)
{
    struct redis *master = REDIS(NULL), *replica = start_replica(master);
    struct redis *sentinel = start_sentinel(redis_reserve(), master, "");
    await_replica_known(sentinel);
    struct rig rig = rig_start(&(struct redis){.url = "redis://game"},
                               STRINGS("--backplane-sentinel", sentinel->url));
    subscribe(rig.bob, "t");

    /* The sentinel can never demote the old master, nor close its connections. */
    redis_ask(master, "ACL SETUSER default -slaveof -replicaof -client");
    redis_ask(sentinel, "SENTINEL FAILOVER game");
    peer_expect(rig.bob, GAP_OF_NIL);
    process_await_errors(rig.east->process, textf("%s is up", replica->address));
    expect_service(&rig);
    ck_assert_str_eq(redis_ask(replica, "HEXISTS crier:1:values t"), "1");
    ck_assert_str_eq(redis_ask(master, "HEXISTS crier:1:values t"), "0");
    rig_stop(&rig);
}

TEST(sentinels_that_are_down_silent_or_wrong_are_passed_over)
{
    struct redis *master = REDIS(NULL), *replica = start_replica(master);
    struct redis *wrong = start_sentinel(redis_reserve(), replica, "");
    struct redis *right = start_sentinel(redis_reserve(), master, "");
    int silent_port;
    loopback_listen(&silent_port);
    struct crierd *broker =
        JOIN("redis://game", "--backplane-sentinel", redis_reserve()->url, "--backplane-sentinel",
             textf("redis://127.0.0.1:%d", silent_port), "--backplane-sentinel", wrong->url,
             "--backplane-sentinel", right->url);
    assert_contains(process_errors(broker->process), "it is a replica");
    assert_contains(process_errors(broker->process), textf("%s is up", master->address));
    crierd_stop(broker);
}

TEST(sentinel_has_tls_and_its_own_password_and_the_master_is_kept_without_it)
{
    struct certificate *ca = certificate_authority();
    struct certificate *good = certificate_issue(ca, CERTIFICATE_GOOD);
    struct redis *master =
        redis_start(redis_reserve_tls(ca, good), STRINGS("--requirepass", "m-s3cret"));
    struct redis *sentinel =
        start_sentinel(redis_reserve_tls(ca, good), master,
                       "sentinel auth-pass game m-s3cret\n"
                       "user default off\n"
                       "user crier on >s-s3cret +sentinel|get-master-addr-by-name\n");
    const char *config =
        temp_file("crierd.conf",
                  textf("[broker]\nbackplane-ca = %s\nbackplane-cert = %s\nbackplane-key = %s\n"
                        "backplane-sentinel = rediss://crier@127.0.0.1:%d\n"
                        "backplane-password-file = %s\nbackplane-sentinel-password-file = %s\n",
                        ca->file, good->file, good->key_file, sentinel->tls_port,
                        temp_file("master", "m-s3cret\n"), temp_file("sentinel", "s-s3cret\n")));
    struct rig rig = rig_start(&(struct redis){.url = "rediss://game"},
                               STRINGS("--config", config, "--log-level", "debug"));
    subscribe(rig.bob, "t");
    process_end(sentinel->process, SIGKILL);
    process_await_errors(rig.east->process, "a failover would go unnoticed");
    store(rig.ann, "t", "'announce': true");
    peer_expect(rig.bob, "[4, 0, 't', []]");
    rig_stop(&rig);
    assert_lacks(process_errors(rig.east->process), "s3cret");

    const char *printed = process_output(
        RUN("broker/crierd", "--check", "--backplane", "rediss://game", "--config", config));
    assert_contains(printed, "backplane-sentinel = rediss://***@127.0.0.1");
    assert_lacks(printed, "s3cret");
}

TEST(refusal_by_a_sentinel_is_named_although_another_is_down)
{
    struct redis *sentinel =
        start_sentinel(redis_reserve(), redis_reserve(), "requirepass s3cret\n");
    static const char *const cases[][3] = {
        {"redis://game", ":other@", "wrong password"},
        {"redis://game", "", "wants a password"},
        {"redis://typo", ":s3cret@", "no master of that name"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct crierd *broker = LAUNCH(cases[i][0], "--backplane-sentinel",
                                       textf("redis://%s%s", cases[i][1], sentinel->address),
                                       "--backplane-sentinel", redis_reserve()->url);
        assert_contains(process_await_errors(broker->process, "is down"), cases[i][2]);
        crierd_stop(broker);
    }
}
