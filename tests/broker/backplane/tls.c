/*
 * tls.c - rediss://, and the certificates on both sides.
 */
#include "tests/broker/backplane/rig.h"

TEST(brokers_share_a_burst_over_tls_with_a_user_a_password_file_and_a_client_certificate)
{
    struct certificate *ca = certificate_authority();
    struct certificate *good = certificate_issue(ca, CERTIFICATE_GOOD);
    struct redis *redis = redis_start(redis_reserve_tls(ca, good), STRINGS(NULL));
    redis_ask(redis, "ACL SETUSER game on >s3cret ~crier:* &crier:* +@all -@dangerous");
    redis_ask(redis, "ACL SETUSER default off");
    redis->url = textf("rediss://game@localhost:%d", redis->tls_port);

    struct rig rig =
        rig_start(redis, STRINGS("--backplane-ca", ca->file, "--backplane-cert", good->file,
                                 "--backplane-key", good->key_file, "--backplane-password-file",
                                 temp_file("secret", "s3cret\n"), "--log-level", "debug"));
    subscribe(rig.bob, "t");
    const char *large = repeated("x", 700000);
    for (int i = 0; i < 8; i++)
        peer_send(rig.ann, "[4, 0, 't', [%d, '%s']]", i, large);
    send_copies(rig.ann, 2000, "[4, 0, 't', []]");
    for (int i = 0; i < 8; i++)
        peer_expect(rig.bob, "[4, 0, 't', [%d, '%s']]", i, large);
    for (int i = 0; i < 2000; i++)
        peer_expect(rig.bob, "[4, 0, 't', []]");
    store(rig.ann, "kept", "");
    peer_ask(rig.bob, "[6, 1, 'kept']", "[64, 1, {'args': []}]");
    rig_stop(&rig);
    assert_lacks(process_errors(rig.east->process), "s3cret");
}

static const struct {
    enum certificate_kind kind;
    bool trusts_ca;
    const char *host, *cause;
} untrusted[] = {
    {CERTIFICATE_GOOD, false, "127.0.0.1", "not trusted"},
    {CERTIFICATE_EXPIRED, true, "127.0.0.1", "not trusted: certificate has expired"},
    {CERTIFICATE_WRONG_NAME, true, "127.0.0.1", "not trusted: IP address mismatch"},
    {CERTIFICATE_WRONG_NAME, true, "localhost", "not trusted: hostname mismatch"},
};

TEST_EACH(server_that_is_not_trusted_never_gets_the_password, COUNT_OF(untrusted))
{
    struct certificate *ca = certificate_authority();
    struct redis *redis =
        redis_start(redis_reserve_tls(ca, certificate_issue(ca, untrusted[_i].kind)),
                    STRINGS("--tls-auth-clients", "no"));
    const char *url = textf("rediss://:s3cret@%s:%d", untrusted[_i].host, redis->tls_port);
    struct crierd *broker =
        untrusted[_i].trusts_ca ? LAUNCH(url, "--backplane-ca", ca->file) : LAUNCH(url, NULL);
    assert_contains(process_await_errors(broker->process, "is down"), untrusted[_i].cause);
    ck_assert_int_eq(redis_calls(redis, "auth"), 0);
    crierd_stop(broker);
}

TEST(missing_tls_and_missing_certificate_are_named_and_a_reload_adds_the_certificate)
{
    struct certificate *ca = certificate_authority();
    struct certificate *good = certificate_issue(ca, CERTIFICATE_GOOD);
    struct redis *redis = redis_start(redis_reserve_tls(ca, good), STRINGS(NULL));
    struct crierd *plain = LAUNCH(textf("redis://127.0.0.1:%d", redis->tls_port), NULL);
    assert_contains(process_await_errors(plain->process, "is down"), "rediss://");
    crierd_stop(plain);

    const char *config = temp_file("crierd.conf", "[broker]\n");
    struct crierd *broker = LAUNCH(redis->url, "--backplane-ca", ca->file, "--config", config);
    assert_contains(process_await_errors(broker->process, "is down"), "cert");
    temp_file("crierd.conf", textf("[broker]\nbackplane-cert = %s\nbackplane-key = %s\n",
                                   good->file, good->key_file));
    process_signal(broker->process, SIGHUP);
    crierd_stop(await_health(broker, "ok"));
}
