/*
 * uplink.c - find Redis, open both connections, and start again after a failure.
 */
#include "broker/backplane/uplink.h"

#include "broker/base/container.h"
#include "proto/text.h"

#include <openssl/ssl.h>
#include <stdio.h>

enum {
    FIRST_RETRY_MS = 50,
    LAST_RETRY_MS = 1000,
    /* Silence is counted in ticks, so that a broker that was suspended does not blame Redis. */
    MAX_SILENT_TICKS = 3,
};

void uplink_wake(struct uplink *uplink)
{
    event_active(uplink->wake, 0, 0);
}

void uplink_fail(struct uplink *uplink, const char *cause)
{
    if (!uplink->failing)
        crier_text_copy(uplink->cause, sizeof(uplink->cause), span_of(cause));
    uplink->failing = true;
    uplink_wake(uplink);
}

const redisReply *uplink_peek(struct uplink *uplink, struct redis *redis)
{
    const redisReply *reply = uplink->failing ? NULL : redis_peek(redis);
    if (reply == NULL || reply->type != REDIS_REPLY_ERROR)
        return reply;
    char cause[CAUSE_SIZE];
    dialer_describe_error(cause, &uplink->dialer, reply->str, uplink->stage == UPLINK_HANDSHAKE);
    uplink_fail(uplink, cause);
    return NULL;
}

void uplink_send_to_feed(struct uplink *uplink, const char *verb, struct span channel)
{
    redis_send(&uplink->feed, (struct span[]){span_of(verb), channel}, 2);
    uplink->feed_sent++;
    uplink_wake(uplink);
}

static void start_handshake(struct uplink *uplink)
{
    struct redis *redis = &uplink->commands;
    uplink->stage = UPLINK_HANDSHAKE;
    uplink->handshake_replies_due = dialer_connect(&uplink->dialer, redis) + SCRIPT_COUNT;
    if (uplink->sentinels.count > 0) { /* HELLO gives the role, and unlike ROLE needs no right. */
        redis_send(redis, (struct span[]){span_of("HELLO"), span_of("2")}, 2);
        uplink->handshake_replies_due++;
    }
    if (strcmp(uplink->url.db, "0") != 0) {
        redis_send(redis, (struct span[]){span_of("SELECT"), span_of(uplink->url.db)}, 2);
        uplink->handshake_replies_due++;
    }
    for (size_t i = 0; i < SCRIPT_COUNT; i++) {
        struct span load[] = {span_of("SCRIPT"), span_of("LOAD"), span_of(scripts[i].source)};
        redis_send(redis, load, 3);
    }
    uplink_wake(uplink);
}

/* Only the answer to HELLO has elements, which are names and values in turn. */
static bool says_replica(const redisReply *reply)
{
    for (size_t i = 0; redis_element(reply, i) != NULL; i += 2) {
        if (span_is(redis_text(redis_element(reply, i)), "role"))
            return span_is(redis_text(redis_element(reply, i + 1)), "replica");
    }
    return false;
}

static void read_handshake_replies(struct uplink *uplink)
{
    for (; uplink->handshake_replies_due > 0; uplink->handshake_replies_due--) {
        const redisReply *reply = uplink_peek(uplink, &uplink->commands);
        if (says_replica(reply))
            uplink_fail(uplink, "a sentinel names it as the master, but it is a replica");
        if (reply == NULL || uplink->failing)
            return;
        if (uplink->handshake_replies_due <= SCRIPT_COUNT)
            crier_text_copy(uplink->digests[SCRIPT_COUNT - uplink->handshake_replies_due],
                            SHA1_TEXT_SIZE, redis_text(reply));
        redis_pop(&uplink->commands);
    }
    uplink->stage = UPLINK_OPEN;
    uplink->failovers +=
        uplink->last_master[0] != '\0' && strcmp(uplink->last_master, uplink->url.shown) != 0;
    snprintf(uplink->last_master, sizeof(uplink->last_master), "%s", uplink->url.shown);
    uplink->feed_sent = dialer_connect(&uplink->dialer, &uplink->feed);
    uplink->feed_answered = 0;
    uplink->owner->opened(uplink);
}

static void on_resolved(struct dialer *dialer, const char *problem)
{
    struct uplink *uplink = CONTAINER_OF(dialer, struct uplink, dialer);
    if (problem != NULL)
        uplink_fail(uplink, problem);
    else
        start_handshake(uplink);
}

static void resolve_server(struct uplink *uplink)
{
    uplink->stage = UPLINK_RESOLVING;
    dialer_resolve(&uplink->dialer);
}

static void on_master_named(struct sentinels *sentinels, const char *host, int port)
{
    struct uplink *uplink = CONTAINER_OF(sentinels, struct uplink, sentinels);
    if (uplink->sentinel_health == HEALTH_FAILING)
        log_line(uplink->logger, LOG_LEVEL_INFO, "a sentinel answers again");
    uplink->sentinel_health = HEALTH_OK;
    struct redis_url named = uplink->url;
    bool has_moved = redis_url_set_server(&named, host, port);
    if (uplink->stage == UPLINK_LOCATING) {
        uplink->url = named;
        resolve_server(uplink);
    } else if (has_moved && uplink->stage != UPLINK_WAITING) {
        uplink->is_following_sentinel = true;
        uplink_fail(uplink, "the sentinels have chosen another master");
    }
}

/* A master that answers is kept without the sentinels. Only a new connection needs them. */
static void on_sentinels_failed(struct sentinels *sentinels, const char *cause)
{
    struct uplink *uplink = CONTAINER_OF(sentinels, struct uplink, sentinels);
    if (uplink->stage == UPLINK_LOCATING)
        uplink_fail(uplink, cause);
    else if (uplink->sentinel_health != HEALTH_FAILING)
        log_line(uplink->logger, LOG_LEVEL_WARNING, "a failover would go unnoticed: %s", cause);
    uplink->sentinel_health = HEALTH_FAILING;
}

/* Each attempt finds the server anew, because Redis may have moved. */
static void on_retry(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    struct uplink *uplink = context;
    if (uplink->sentinels.count == 0) {
        resolve_server(uplink);
        return;
    }
    uplink->stage = UPLINK_LOCATING;
    sentinels_ask(&uplink->sentinels);
}

static void disconnect(struct uplink *uplink)
{
    dialer_cancel(&uplink->dialer);
    redis_close(&uplink->commands);
    redis_close(&uplink->feed);
    uplink->failing = uplink->is_following_sentinel = false;
    uplink->stage = UPLINK_WAITING;
}

static void retry_later(struct uplink *uplink)
{
    unsigned ms = uplink->retry_ms > 0 ? 2 * uplink->retry_ms : FIRST_RETRY_MS;
    uplink->retry_ms = ms = ms < LAST_RETRY_MS ? ms : LAST_RETRY_MS;
    event_add(uplink->retry, &(struct timeval){ms / 1000, ms % 1000 * 1000L});
}

static void handle_failure(struct uplink *uplink)
{
    bool follows_sentinel = uplink->is_following_sentinel;
    bool doubts_sentinel =
        uplink->sentinels.count > 0 && uplink->stage != UPLINK_LOCATING && !follows_sentinel;
    bool has_next = uplink->stage == UPLINK_HANDSHAKE && !follows_sentinel &&
                    dialer_try_next(&uplink->dialer, &uplink->commands);
    disconnect(uplink);
    if (has_next) {
        start_handshake(uplink);
        return;
    }
    if (doubts_sentinel)
        sentinels_move_on(&uplink->sentinels);
    if (follows_sentinel)
        uplink->retry_ms = 0;
    retry_later(uplink);
    uplink->owner->failed(uplink);
}

static void flush_connection(struct uplink *uplink, struct redis *redis)
{
    redis_flush(redis);
    if (redis->problem[0] != '\0')
        uplink_fail(uplink, redis->problem);
}

static void on_wake(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    struct uplink *uplink = context;
    if (uplink->stage == UPLINK_HANDSHAKE)
        read_handshake_replies(uplink);
    if (uplink->stage == UPLINK_OPEN && uplink->owner->work(uplink)) {
        /* An activated event runs again in the same pass, but a timer waits for the next. */
        event_del(uplink->wake);
        event_add(uplink->wake, &(struct timeval){0});
    }
    flush_connection(uplink, &uplink->feed);
    flush_connection(uplink, &uplink->commands);
    if (uplink->failing)
        handle_failure(uplink);
}

/* Returns true after too long a silence. A connection whose reply waits for us is not silent. */
static bool count_silent_tick(struct redis *redis)
{
    if (redis->next != NULL)
        redis->silent_ticks = 0;
    return redis->readable != NULL && ++redis->silent_ticks > MAX_SILENT_TICKS;
}

void uplink_tick(struct uplink *uplink)
{
    if (count_silent_tick(&uplink->commands) || count_silent_tick(&uplink->feed))
        uplink_fail(uplink, uplink->url.uses_tls && !uplink->commands.has_answered
                                ? "Redis has not answered for 3 s; it may have no TLS on this port"
                                : "Redis has not answered for 3 s");
    sentinels_tick(&uplink->sentinels);
}

const char *uplink_configure(struct uplink *uplink, const struct backplane_desc *desc,
                             const char **setting)
{
    struct sentinels *sentinels = &uplink->sentinels;
    *setting = "backplane";
    const char *problem = redis_url_parse(&uplink->url, desc->url,
                                          desc->sentinel_count > 0 ? URL_OF_MASTER : URL_OF_SERVER);
    snprintf(sentinels->master_name, sizeof(sentinels->master_name), "%s", uplink->url.host);
    for (; problem == NULL && sentinels->count < desc->sentinel_count; sentinels->count++) {
        *setting = "backplane-sentinel";
        problem = redis_url_parse(&sentinels->urls[sentinels->count],
                                  desc->sentinels[sentinels->count], URL_OF_SENTINEL);
    }
    return problem;
}

void uplink_set_tls(struct uplink *uplink, SSL_CTX *context)
{
    if (context != NULL)
        SSL_CTX_up_ref(context);
    SSL_CTX_free(uplink->dialer.tls);
    uplink->dialer.tls = uplink->sentinels.dialer.tls = context;
}

bool uplink_start(struct uplink *uplink, struct event_base *loop, const struct uplink_owner *owner,
                  struct logger *logger)
{
    uplink->owner = owner;
    uplink->logger = logger;
    uplink->dialer.url = &uplink->url;
    uplink->dialer.resolved = on_resolved;
    uplink->sentinels.answered = on_master_named;
    uplink->sentinels.failed = on_sentinels_failed;
    uplink->wake = uplink->dialer.wake = event_new(loop, -1, 0, on_wake, uplink);
    uplink->retry = evtimer_new(loop, on_retry, uplink);
    return uplink->wake != NULL && uplink->retry != NULL &&
           sentinels_start(&uplink->sentinels, loop) &&
           evtimer_add(uplink->retry, &(struct timeval){0}) == 0;
}

void uplink_reconnect_now(struct uplink *uplink)
{
    disconnect(uplink);
    evtimer_del(uplink->retry);
    uplink->dialer.address = uplink->dialer.addresses;
    if (uplink->dialer.address != NULL)
        start_handshake(uplink);
}

void uplink_stop(struct uplink *uplink)
{
    disconnect(uplink);
    dialer_free(&uplink->dialer);
    sentinels_stop(&uplink->sentinels);
    uplink_set_tls(uplink, NULL);
    if (uplink->wake != NULL)
        event_free(uplink->wake);
    if (uplink->retry != NULL)
        event_free(uplink->retry);
}
