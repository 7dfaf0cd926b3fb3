/*
 * settings.c - changing the will and the token, expiry, revoked rights, and being kicked.
 */
#include "tests/client/lib/stage.h"

#include <openssl/hmac.h>
#include <time.h>

#define SECRET "a secret of at least thirty-two bytes"

static const char *to_base64url(const void *bytes, size_t size)
{
    char *text = scratch_alloc(2 * size + 4);
    EVP_EncodeBlock((unsigned char *)text, bytes, (int)size);
    for (char *at = text; *at != '\0'; at++)
        *at = (char)(*at == '+' ? '-' : *at == '/' ? '_' : *at == '=' ? '\0' : *at);
    return text;
}

static const char *sign(const char *claims)
{
    static const char header[] = "{\"alg\":\"HS256\"}";
    const char *body =
        textf("%s.%s", to_base64url(header, strlen(header)), to_base64url(claims, strlen(claims)));
    unsigned char mac[32];
    HMAC(EVP_sha256(), SECRET, strlen(SECRET), (const unsigned char *)body, strlen(body), mac,
         NULL);
    return textf("%s.%s", body, to_base64url(mac, sizeof(mac)));
}

static const char *token_for(const char *user, int room, long lifetime)
{
    return sign(
        textf("{\"sub\":\"%s\",\"room\":%d,\"exp\":%ld}", user, room, time(NULL) + lifetime));
}

static struct crierd *start_broker(void)
{
    return CRIERD("--config",
                  temp_file("crierd.conf",
                            textf("[tokens]\nsecret-file = %s\ndefault-role = player\n"
                                  "[role player]\nread = room/{room}/#\nwrite = room/{room}/#\n"
                                  "serve = room/{room}/#\nmax-frame = 4K\n",
                                  temp_file("secret", SECRET))));
}

static void take_call(crier *client, crier_call_id call, const crier_message *message, void *owner)
{
    (void)message, (void)owner;
    crier_answer(client, call, CRIER_NO_ARGS);
}

TEST(a_changed_will_is_the_will_of_this_session_and_of_later_ones)
{
    struct stage *stage = stage_begin_with_features(STAGE());
    assert_ok(crier_change_will(stage->client, "t", CRIER_ARGS(1), 5, CRIER_STORE));
    stage_grant(stage, "[17, '...', ['t', [1], {'ttl_ms': 5000}]]", "null");
    assert_ok(crier_change_will(stage->client, "denied", CRIER_ARGS(2), 0, 0));
    int id = stage_expect_id(stage, "[17, '...', ['denied', [2]]]");
    peer_send(stage->broker, "[65, %d, 'denied', 'not yours']", id);
    play_until(stage->player, stage->player->told[CRIER_ERROR].error == CRIER_EDENIED);
    assert_contains(stage_replace_session(stage), "\"will\": [ \"t\", [ 1 ]");

    assert_ok(crier_remove_will(stage->client));
    stage_expect(stage, "[17, '...', null]");
    assert_lacks(stage_replace_session(stage), "will");
    stage_expect_nothing(stage);
    stage_close(stage);
}

TEST_EACH(a_will_with_history_joins_the_topics_earlier_messages, 2)
{
    struct crierd *broker = CRIERD(NULL);
    struct player *ann = OFFLINE_PLAYER(broker->address, .name = "ann");
    struct player *bob = PLAYER(broker->address);
    if (_i == 1)
        player_connect(ann);
    ck_assert_int_eq(crier_change_will_history(ann->client, "chat", CRIER_NO_ARGS, 0, 0, 0),
                     CRIER_EINVAL);
    assert_ok(crier_change_will_history(ann->client, "chat", CRIER_ARGS("gone"), 5, 0, 0));
    crier_append(ann->client, "chat", CRIER_ARGS("hi"), 5, 0, 0);
    assert_heard(ann, "");

    assert_ok(crier_kick(bob->client, "ann", 0, NULL, NULL));
    assert_heard(bob, "");
    crier_subscribe_history(bob->client, "chat", hear, ear_new(bob, "bob"), 5, 0);
    assert_heard(bob, "bob chat [\"hi\"] (replay)\nbob chat [\"gone\"] (replay)\n");
    crier_close(ann->client, 0);
    player_close(bob);
    crierd_stop(broker);
}

TEST_EACH(a_will_that_changed_during_an_outage_reaches_a_resumed_session, 2)
{
    struct crierd *broker = CRIERD(NULL);
    struct relay *relay = relay_start(broker->address);
    struct player *ann = OFFLINE_PLAYER(relay_address(relay), .name = "ann");
    struct player *bob = PLAYER(broker->address);
    crier_set_will(ann->client, "will", CRIER_ARGS("first"), 0, 0);
    assert_heard(ann, "");
    relay_cut(relay);
    play_until(ann, !crier_is_connected(ann->client));
    assert_ok(_i ? crier_remove_will(ann->client)
                 : crier_change_will(ann->client, "will", CRIER_ARGS("second"), 0, 0));
    assert_heard(ann, "");

    listen_to(bob, "will", "bob", 0);
    assert_ok(crier_kick(bob->client, "ann", 0, NULL, NULL));
    assert_ok(crier_sync(bob->client, WAIT_LIMIT)); /* The will may follow the reply to a kick. */
    assert_heard(bob, _i ? "" : "bob will [\"second\"]\n");
    crier_close(ann->client, 0);
    player_close(bob);
    crierd_stop(broker);
}

TEST(a_new_token_changes_the_rights_without_a_reconnect_and_revokes_the_old_ones)
{
    struct crierd *broker = start_broker();
    struct relay *relay = relay_start(broker->address);
    struct player *ann = PLAYER(relay_address(relay), .token = token_for("ann", 1, 1000));
    crier_handle watch = watch_as(ann, "room/1/+", "w");
    crier_serve(ann->client, "room/1/api", take_call, NULL, 0);
    crier_change_will(ann->client, "room/1/left", CRIER_NO_ARGS, 0, 0);
    assert_heard(ann, "w complete room/1/+ []\n");

    assert_ok(crier_set_token(ann->client, token_for("ann", 2, 1000)));
    listen_to(ann, "room/2/chat", "ann", 0);
    crier_dispatch(ann->client, "room/2/chat", CRIER_ARGS(1));
    ck_assert_int_eq(crier_sync(ann->client, WAIT_LIMIT), CRIER_EDENIED);
    ck_assert_str_eq(take_log(ann), "w failed room/1/+ []\nann room/2/chat [1]\n");
    ck_assert_int_eq(crier_watch_state(ann->client, watch), CRIER_EDENIED);
    ck_assert_int_eq(ann->told[CRIER_ERROR].times, 3);
    ck_assert_uint_eq(relay_connections(relay), 1);

    /* Neither the refused token nor the revoked will may lock the client out of a new session. */
    assert_ok(crier_set_token(ann->client, token_for("bob", 2, 1000)));
    ck_assert_int_eq(crier_sync(ann->client, WAIT_LIMIT), CRIER_EDENIED);
    assert_contains(ann->told[CRIER_ERROR].text, "cannot renew the token: ");
    crier_unwatch(ann->client, watch);
    ck_assert_int_eq(crier_unsubscribe_owner(ann->client, NULL), 1);
    crierd_restart(broker);
    play_until(ann, ann->told[CRIER_CONNECTED].times == 2);
    crier_dispatch(ann->client, "room/2/chat", CRIER_ARGS(2));
    assert_heard(ann, "ann room/2/chat [2]\n");
    player_close(ann);
    crierd_stop(broker);
}

TEST(an_expiring_token_is_announced_and_an_expired_one_waits_for_the_next)
{
    struct crierd *broker = start_broker();
    struct relay *relay = relay_start(broker->address);
    struct player *ann = PLAYER(relay_address(relay), .token = token_for("ann", 1, 3));
    listen_to(ann, "room/1/chat", "ann", 0);
    play_until(ann, ann->told[CRIER_TOKEN_EXPIRING].times == 1);
    ck_assert(crier_is_connected(ann->client));

    play_until(ann, ann->told[CRIER_DISCONNECTED].error == CRIER_EEXPIRED);
    assert_ok(crier_dispatch(ann->client, "room/1/chat", CRIER_ARGS(1)));
    ck_assert_int_eq(crier_sync(ann->client, CRIER_FOREVER), CRIER_EEXPIRED);
    ck_assert_int_eq(crier_wait(ann->client, 0.5), CRIER_ETIMEDOUT);
    ck_assert_uint_eq(relay_connections(relay), 2);

    assert_ok(crier_set_token(ann->client, token_for("ann", 1, 1000)));
    assert_heard(ann, "ann room/1/chat [1]\n");
    ck_assert(ann->told[CRIER_RESUMED].times == 1 && ann->told[CRIER_GAP].times == 0);
    ck_assert_int_eq(ann->told[CRIER_TOKEN_EXPIRING].times, 1);
    player_close(ann);
    crierd_stop(broker);
}

TEST(a_token_that_comes_while_the_expired_one_is_being_refused_is_used)
{
    struct stage *stage = STAGE(.token = "old");
    stage_accept(stage);
    assert_ok(crier_set_token(stage->client, "new"));
    peer_send(stage->broker, "[65, 1, 'expired', 'too old']");
    assert_json(stage_accept(stage), "[1, 1, 1, {'token': 'new'}]");
    stage_welcome(stage);
    stage_expect_nothing(stage);
    stage_close(stage);
}

static const struct {
    const char *claims;
    bool is_expiring;
} claims[] = {
    {"{\"a\": {\"exp\": 1}, \"b\": \"\\\"exp\\\": 1\", \"c\": \"exp\", \"exp\": 99999999999}",
     false},
    {"{\"n\": \"}?>~\xc3\xbf\\\\\", \"exp\"\n: 1.5}", true},
    {"{\"iat\": 99999999998, \"exp\": 99999999999}", true}, /* This machine's clock is slow. */
    {"{\"exp", false},
};

TEST_EACH(only_the_tokens_own_exp_claim_counts, COUNT_OF(claims))
{
    struct stage *stage = stage_begin(STAGE(.token = sign(claims[_i].claims)));
    if (claims[_i].is_expiring)
        play_until(stage->player, stage->player->told[CRIER_TOKEN_EXPIRING].times == 1);
    ck_assert_int_eq(crier_wait(stage->client, 0.8), CRIER_ETIMEDOUT);
    stage_close(stage);
}

TEST(max_send_limits_what_is_sent_but_not_what_is_received)
{
    struct crierd *broker = start_broker();
    struct player *ann = OFFLINE_PLAYER(broker->address, .token = token_for("ann", 1, 1000));
    const char *large = repeated("x", 5000);
    ck_assert_uint_eq(crier_max_send(ann->client), 0);
    assert_ok(crier_dispatch(ann->client, "room/1/t", CRIER_ARGS(large)));
    ck_assert_int_eq(crier_sync(ann->client, WAIT_LIMIT), CRIER_ETOOLARGE);
    ck_assert_uint_eq(crier_max_send(ann->client), 4096);
    ck_assert_int_eq(crier_dispatch(ann->client, "room/1/t", CRIER_ARGS(large)), CRIER_ETOOLARGE);
    assert_ok(crier_change_will(ann->client, "room/1/t", CRIER_ARGS(large), 0, 0));
    ck_assert_int_eq(crier_sync(ann->client, WAIT_LIMIT), CRIER_ETOOLARGE);
    ck_assert_int_eq(ann->told[CRIER_DISCONNECTED].times, 0);
    player_close(ann);
    crierd_stop(broker);

    struct stage *stage = STAGE();
    long heard = 0;
    crier_subscribe(stage->client, "t", count_message, &heard, 0);
    stage_accept(stage);
    peer_send(stage->broker, "[64, 1, {'max_frame': 65536, 'max_send': 1024}]");
    peer_send(stage->broker, "[4, 0, 't', ['%s']]", large);
    play_until(stage->player, heard == 1);
    stage_close(stage);
}

TEST(a_kicked_client_stays_away_and_a_ban_keeps_the_next_one_out)
{
    struct crierd *broker = CRIERD(NULL);
    struct relay *relay = relay_start(broker->address);
    struct player *ann = PLAYER(relay_address(relay), .name = "ann"),
                  *admin = PLAYER(broker->address);
    assert_ok(crier_kick(admin->client, "ann", 100, hear_reply, ear_new(admin, "kick")));
    assert_heard(admin, "kick ann [1] (reply)\n");
    play_until(ann, ann->told[CRIER_DISCONNECTED].error == CRIER_EKICKED);
    ck_assert_int_eq(crier_dispatch(ann->client, "t", CRIER_NO_ARGS), CRIER_EKICKED);
    ck_assert_int_eq(crier_set_token(ann->client, "x"), CRIER_EKICKED);
    ck_assert_int_eq(crier_wait(ann->client, 0.3), CRIER_ETIMEDOUT);
    ck_assert_int_eq(crier_wait(ann->client, CRIER_FOREVER), CRIER_EKICKED);
    ck_assert_uint_eq(relay_connections(relay), 1);
    player_close(ann);

    ann = OFFLINE_PLAYER(broker->address, .name = "ann");
    ck_assert_int_eq(crier_sync(ann->client, WAIT_LIMIT), CRIER_EKICKED);
    player_close(ann);
    assert_ok(crier_kick(admin->client, "ann", 0, NULL, NULL));
    assert_heard(admin, "");
    player_close(PLAYER(broker->address, .name = "ann"));

    ck_assert_int_eq(crier_kick(admin->client, "", 0, NULL, NULL), CRIER_EINVAL);
    ck_assert_int_eq(crier_kick(admin->client, "a", 31 * 86400, NULL, NULL), CRIER_EINVAL);
    ck_assert_int_eq(crier_kick(admin->client, "a\n", 0, NULL, NULL), CRIER_ENAME);
    player_close(admin);
    crierd_stop(broker);
}
