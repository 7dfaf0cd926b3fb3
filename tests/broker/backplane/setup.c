/*
 * setup.c - the URL, the prefix and the password. No name here needs a name server.
 */
#include "tests/broker/backplane/rig.h"

#include <unistd.h>

TEST(prefixes_and_databases_keep_games_apart)
{
    struct redis *redis = REDIS(NULL);
    struct crierd *brokers[] = {
        JOIN(textf("%s/3", redis->url), "--backplane-prefix", "chess"),
        JOIN(textf("%s/03", redis->url), "--backplane-prefix", "chess"),
        JOIN(textf("%s/3", redis->url), NULL),
        JOIN(redis->url, "--backplane-prefix", "chess"),
    };
    struct peer *peers[COUNT_OF(brokers)];
    for (size_t i = 0; i < COUNT_OF(brokers); i++) {
        peers[i] = peer_open(brokers[i]->address, "{}");
        subscribe(peers[i], "move");
    }
    peer_ask(peers[0], "[5, 0, 'move', ['e4'], {'announce': true}]", "[4, 0, 'move', ['e4']]");
    peer_expect(peers[1], "[4, 0, 'move', ['e4']]");
    peer_ask(peers[2], "[6, 2, 'move']", "[64, 2, null]");
    peer_ask(peers[3], "[6, 2, 'move']", "[64, 2, null]");

    ck_assert_str_eq(redis_ask(redis, "PUBSUB NUMSUB chess:1:3:topic:move"),
                     "chess:1:3:topic:move\n2\n");
    ck_assert_str_eq(redis_ask(redis, "KEYS *"), "chess:1:shapes\n");
    for (size_t i = 0; i < COUNT_OF(brokers); i++) {
        peer_close(peers[i]);
        crierd_stop(brokers[i]);
    }
}

TEST(host_name_comes_from_the_hosts_file)
{
    /* A name that is not in that file would go to a name server. */
    require(strstr(process_output(RUN("cat", "/etc/hosts")), "localhost") != NULL,
            "/etc/hosts has no localhost");
    crierd_stop(JOIN(textf("redis://localhost:%d", REDIS(NULL)->port), NULL));
}

TEST(user_needs_only_its_prefix_and_no_dangerous_command)
{
    struct redis *redis = REDIS(NULL);
    redis_ask(redis, "ACL SETUSER game on >s3cret/@: ~crier:* &crier:* +@all -@dangerous");
    redis_ask(redis, "ACL SETUSER default off");
    redis->url = textf("redis://game:s3cret%%2F%%40:@%s/1", redis->address);

    struct rig rig = rig_start(redis, STRINGS("--log-level", "debug"));
    subscribe(rig.bob, "a/+");
    peer_ask(rig.ann, "[5, 1, 'a/b', [], {'announce': true, 'ttl_ms': 60000}]", "[64, 1, 0]");
    peer_expect(rig.bob, "[4, 0, 'a/b', []]");
    peer_ask(rig.ann, "[7, 2, 'cache']", "[64, 2, {'rows': [{'topic': 'a/b'}]}]");
    peer_ask(rig.ann, "[6, 3, 'a/b']", "[64, 3, {'args': []}]");
    rig_stop(&rig);
    assert_lacks(process_errors(rig.east->process), "s3cret");
}

TEST(password_alone_is_enough)
{
    struct redis *redis = REDIS("--requirepass", "s3cret");
    crierd_stop(JOIN(textf("redis://:s3cret@%s", redis->address), NULL));
}

static const struct {
    const char *flags[4];
    const char *credentials, *db, *cause;
} refusals[] = {
    {{"--requirepass", "other"}, ":s3cret@", "", "wrong password"},
    {{"--requirepass", "s3cret"}, "nobody:s3cret@", "", "wrong user"},
    {{"--requirepass", "s3cret"}, "", "", "Redis wants a password"},
    {{NULL}, ":s3cret@", "", "Redis wants none"},
    {{"--rename-command", "AUTH", "LOGIN"}, ":s3cret@", "", "unknown command"},
    {{"--requirepass", "s3cret"}, ":s3cret@", "/99", "DB index is out of range"},
};

TEST_EACH(refusal_by_redis_is_named_without_the_password, COUNT_OF(refusals))
{
    struct redis *redis = redis_start(redis_reserve(), refusals[_i].flags);
    const char *url =
        textf("redis://%s%s%s", refusals[_i].credentials, redis->address, refusals[_i].db);
    struct crierd *broker = LAUNCH(url, "--log-level", "debug");
    assert_contains(process_await_errors(broker->process, "is down"), refusals[_i].cause);

    struct peer *ann = peer_open(broker->address, "{}");
    const char *text =
        json_text_at(peer_ask(ann, "[6, 1, 'a']", "[65, 1, 'unavailable', '...']"), "/3");
    assert_contains(text, refusals[_i].cause);
    assert_lacks(text, "s3cret");
    peer_close(ann);
    crierd_stop(broker);
    assert_lacks(process_errors(broker->process), "s3cret");
}

TEST(server_that_is_not_redis_is_named_as_such)
{
    static const char answer[] = "HTTP/1.1 400 Bad Request\r\n\r\n";
    int port, listener = loopback_listen(&port);
    struct process *broker = START("broker/crierd", "--listen", "127.0.0.1:0", "--backplane",
                                   textf("redis://127.0.0.1:%d", port));
    int fd = loopback_accept(listener);
    ck_assert_int_gt(write(fd, answer, strlen(answer)), 0);
    process_await_errors(broker, "is not Redis");
    ck_assert_int_eq(process_end(broker, SIGTERM), 0);
}

TEST(bad_settings_are_refused_with_the_cause_and_without_the_password)
{
    static const struct {
        const char *url, *flag, *value, *cause;
    } cases[] = {
        {"127.0.0.1:6379", .cause = "must begin with redis://"},
        {"rediss://:s3cret@127.0.0.1", "--backplane-ca", "/dev/null", "holds no certificate"},
        {"rediss://:s3cret@127.0.0.1", "--backplane-cert", "cert.pem", "go together"},
        {"redis://:s3cret@127.0.0.1", "--backplane-ca", "ca.pem", "rediss://"},
        {"redis://game:6379", "--backplane-sentinel", "redis://127.0.0.1", "master's name"},
        {"redis://game", "--backplane-sentinel", ":s3cret@127.0.0.1", "sentinel: it must begin"},
        {"redis://game", "--backplane-sentinel", "redis://:s3cret@127.0.0.1/2", "no database"},
        {"redis://127.0.0.1", "--local", "room/#/pose", "not a pattern"},
        {"redis://:s3cret@", .cause = "needs a host"},
        {"redis://s3cret@127.0.0.1", .cause = "follows a colon"},
        {"redis://:s3cret@x@127.0.0.1", .cause = "percent-encoded"},
        {"redis://:s3cret/x@127.0.0.1", .cause = "percent-encoded"},
        {"redis://:s3cret%00@127.0.0.1", .cause = "%00"},
        {"redis://:s3cret@127.0.0.1:0", .cause = "port"},
        {"redis://:s3cret@127.0.0.1:65536", .cause = "port"},
        {"redis://127.0.0.1/s3cret", .cause = "number of a database"},
        {"redis://127.0.0.1?password=s3cret", .cause = "number of a database"},
        {"redis://127.0.0.1", "--backplane-prefix", "a:b", "prefix"},
        {"redis://127.0.0.1", "--data-dir", "data", "data-dir"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct process *check = RUN("broker/crierd", "--check", "--backplane", cases[i].url,
                                    cases[i].flag, cases[i].value);
        ck_assert_msg(check->status != 0, "%s is accepted", cases[i].url);
        assert_contains(process_errors(check), cases[i].cause);
        assert_lacks(process_errors(check), "s3cret");
    }
    ck_assert_int_eq(RUN("broker/crierd", "--check", "--backplane", "redis://[::1]/")->status, 0);
}
