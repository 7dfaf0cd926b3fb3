/*
 * uplink.c - look the name up, try each address, greet, and start again after a failure.
 */
#include "broker/backplane/uplink.h"

#include "proto/text.h"

#include <event2/dns.h>
#include <stdio.h>

enum {
    FIRST_RETRY_MS = 50,
    LAST_RETRY_MS = 1000,
    /* Ticks, not time: a broker that was itself suspended must not blame Redis. */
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

static void fail_for_error(struct uplink *uplink, const char *error)
{
    static const struct {
        const char *start, *meaning;
    } known[] = {
        {"WRONGPASS", "wrong password, or wrong user"},
        {"NOAUTH", "Redis wants a password, and the URL has none"},
        {"ERR AUTH", "the URL has a password, and Redis wants none"},
        {"DROPPED", "Redis closed the connection"},
    };
    for (size_t i = 0; i < sizeof(known) / sizeof(*known); i++) {
        if (span_starts_with(span_of(error), span_of(known[i].start))) {
            uplink_fail(uplink, known[i].meaning);
            return;
        }
    }
    /* A server that does not know AUTH quotes its arguments back. */
    bool may_quote_password = uplink->url.password[0] != '\0' && uplink->stage == UPLINK_GREETING;
    char cause[CAUSE_SIZE];
    snprintf(cause, sizeof(cause), "Redis says: %.*s",
             (int)strcspn(error, may_quote_password ? "'`\"" : ""), error);
    uplink_fail(uplink, cause);
}

const redisReply *uplink_peek(struct uplink *uplink, struct redis *redis)
{
    const redisReply *reply = uplink->failing ? NULL : redis_peek(redis);
    if (reply == NULL || reply->type != REDIS_REPLY_ERROR)
        return reply;
    fail_for_error(uplink, reply->str);
    return NULL;
}

void uplink_tune(struct uplink *uplink, const char *verb, struct span channel)
{
    redis_send(&uplink->feed, (struct span[]){span_of(verb), channel}, 2);
    uplink->feed_asked++;
    uplink_wake(uplink);
}

/* Returns the number of replies that are due. */
static size_t connect_and_log_in(struct uplink *uplink, struct redis *redis)
{
    struct span auth = span_of("AUTH"), user = span_of(uplink->url.user);
    struct span password = span_of(uplink->url.password);
    redis_open(redis, uplink->address, uplink->wake);
    if (user.size > 0)
        redis_send(redis, (struct span[]){auth, user, password}, 3);
    else if (password.size > 0)
        redis_send(redis, (struct span[]){auth, password}, 2);
    return password.size > 0;
}

static void greet(struct uplink *uplink)
{
    struct redis *redis = &uplink->commands;
    uplink->stage = UPLINK_GREETING;
    uplink->greetings_due = connect_and_log_in(uplink, redis) + SCRIPT_COUNT;
    if (strcmp(uplink->url.db, "0") != 0) {
        redis_send(redis, (struct span[]){span_of("SELECT"), span_of(uplink->url.db)}, 2);
        uplink->greetings_due++;
    }
    for (size_t i = 0; i < SCRIPT_COUNT; i++) {
        struct span load[] = {span_of("SCRIPT"), span_of("LOAD"), span_of(scripts[i].source)};
        redis_send(redis, load, 3);
    }
    uplink_wake(uplink);
}

static void take_greetings(struct uplink *uplink)
{
    for (; uplink->greetings_due > 0; uplink->greetings_due--) {
        const redisReply *reply = uplink_peek(uplink, &uplink->commands);
        if (reply == NULL)
            return;
        if (uplink->greetings_due <= SCRIPT_COUNT)
            crier_text_copy(uplink->digests[SCRIPT_COUNT - uplink->greetings_due], SHA1_TEXT_SIZE,
                            redis_text(reply));
        redis_pop(&uplink->commands);
    }
    uplink->stage = UPLINK_OPEN;
    uplink->feed_asked = connect_and_log_in(uplink, &uplink->feed);
    uplink->feed_answered = 0;
    uplink->owner->opened(uplink);
}

static void on_resolved(int result, struct evutil_addrinfo *addresses, void *context)
{
    struct uplink *uplink = context;
    uplink->lookup = NULL;
    uplink->addresses = uplink->address = addresses;
    if (result == 0) {
        greet(uplink);
    } else if (result != EVUTIL_EAI_CANCEL) {
        char cause[CAUSE_SIZE];
        snprintf(cause, sizeof(cause), "its name is not found: %s", evutil_gai_strerror(result));
        uplink_fail(uplink, cause);
    }
}

static void forget_names(struct uplink *uplink)
{
    if (uplink->addresses != NULL)
        evutil_freeaddrinfo(uplink->addresses);
    if (uplink->dns != NULL)
        evdns_base_free(uplink->dns, 0);
    uplink->addresses = uplink->address = NULL;
    uplink->dns = NULL;
}

/* Each attempt reads the hosts file and resolv.conf afresh: Redis may have moved. */
static void on_retry(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    struct uplink *uplink = context;
    forget_names(uplink);
    uplink->stage = UPLINK_RESOLVING;
    uplink->dns = evdns_base_new(event_get_base(uplink->wake), 0);
    if (uplink->dns == NULL) {
        uplink_fail(uplink, "out of memory");
        return;
    }
    evdns_base_resolv_conf_parse(uplink->dns, DNS_OPTIONS_ALL, "/etc/resolv.conf");
    struct evutil_addrinfo hints = {.ai_socktype = SOCK_STREAM};
    uplink->lookup = evdns_getaddrinfo(uplink->dns, uplink->url.host, uplink->url.port, &hints,
                                       on_resolved, uplink);
}

static void retry_later(struct uplink *uplink)
{
    unsigned ms = uplink->retry_ms > 0 ? 2 * uplink->retry_ms : FIRST_RETRY_MS;
    uplink->retry_ms = ms = ms < LAST_RETRY_MS ? ms : LAST_RETRY_MS;
    uplink->stage = UPLINK_WAITING;
    event_add(uplink->retry, &(struct timeval){ms / 1000, ms % 1000 * 1000L});
}

static void start_over(struct uplink *uplink)
{
    /* Where Redis has refused us, the next address could only hide the reason. */
    bool unanswered = uplink->stage == UPLINK_GREETING && uplink->commands.next == NULL;
    redis_close(&uplink->commands);
    redis_close(&uplink->feed);
    uplink->failing = false;
    if (unanswered && uplink->address->ai_next != NULL) {
        uplink->address = uplink->address->ai_next;
        greet(uplink);
    } else {
        retry_later(uplink);
        uplink->owner->failed(uplink);
    }
}

static void flush(struct uplink *uplink, struct redis *redis)
{
    redis_flush(redis);
    if (redis->problem != NULL)
        uplink_fail(uplink, redis->problem);
}

static void on_wake(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    struct uplink *uplink = context;
    if (uplink->stage == UPLINK_GREETING)
        take_greetings(uplink);
    if (uplink->stage == UPLINK_OPEN)
        uplink->owner->work(uplink);
    flush(uplink, &uplink->feed);
    flush(uplink, &uplink->commands);
    if (uplink->failing)
        start_over(uplink);
}

/* One whose reply is left waiting is not being read, and the other is the one to watch. */
static bool is_mute(struct redis *redis)
{
    if (redis->next != NULL)
        redis->silent_ticks = 0;
    return redis->readable != NULL && ++redis->silent_ticks > MAX_SILENT_TICKS;
}

void uplink_tick(struct uplink *uplink)
{
    if (is_mute(&uplink->commands) || is_mute(&uplink->feed))
        uplink_fail(uplink, "Redis has not answered for 3 s");
}

bool uplink_start(struct uplink *uplink, struct event_base *loop, const struct uplink_owner *owner)
{
    uplink->owner = owner;
    uplink->wake = event_new(loop, -1, 0, on_wake, uplink);
    uplink->retry = evtimer_new(loop, on_retry, uplink);
    return uplink->wake != NULL && uplink->retry != NULL &&
           evtimer_add(uplink->retry, &(struct timeval){0}) == 0;
}

void uplink_stop(struct uplink *uplink)
{
    /* evdns frees a cancelled lookup only when it calls back, which it does from the loop. */
    if (uplink->lookup != NULL) {
        evdns_getaddrinfo_cancel(uplink->lookup);
        event_base_loop(event_get_base(uplink->wake), EVLOOP_NONBLOCK | EVLOOP_ONCE);
    }
    redis_close(&uplink->commands);
    redis_close(&uplink->feed);
    forget_names(uplink);
    if (uplink->wake != NULL)
        event_free(uplink->wake);
    if (uplink->retry != NULL)
        event_free(uplink->retry);
    uplink->stage = UPLINK_WAITING;
}
