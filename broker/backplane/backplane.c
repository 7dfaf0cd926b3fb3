/*
 * backplane.c - the back plane's life: joining, the renewal each second, outages, and leaving.
 */
#include "broker/backplane/backplane.h"

#include "broker/backplane/changes.h"
#include "broker/backplane/inbound.h"
#include "broker/backplane/interests.h"
#include "broker/backplane/listing.h"
#include "broker/backplane/state.h"
#include "broker/core/local.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* How long starting and stopping wait for Redis, give or take a tick. */
enum {
    PATIENCE_MS = 1000
};

void refuse_for_outage(struct ticket ticket)
{
    refuse(ticket, FAULT_UNAVAILABLE, "the back plane is down: %s",
           backplane_of(ticket.broker)->uplink.cause);
}

void refuse_for_junk(struct ticket ticket, struct span topic)
{
    refuse(ticket, FAULT_UNAVAILABLE,
           "what Redis holds for %.*s is not a message of at most %zu bytes", SPAN_ARG(topic),
           ticket.broker->limits.max_frame);
}

bool backplane_admits(struct ticket ticket)
{
    const struct backplane *backplane = backplane_of(ticket.broker);
    if (!backplane_is_up(backplane)) {
        refuse_for_outage(ticket);
        return false;
    }
    return !outbound_is_full(backplane) ||
           refuse(ticket, FAULT_UNAVAILABLE, "the back plane is too far behind");
}

static void come_up(struct backplane *backplane)
{
    backplane->broker->backplane_health = HEALTH_OK;
    backplane->uplink.retry_ms = 0;
    backplane->logged_cause[0] = '\0';
    log_line(backplane->broker->logger, LOG_LEVEL_INFO, "the back plane at %s is up",
             backplane->uplink.url.shown);
    inbound_report_gap(backplane->broker);
}

static void on_renewed(struct backplane *backplane, void *context, const redisReply *result)
{
    (void)context;
    backplane->renewals--;
    if (result == NULL)
        return;
    bool lease_held = redis_number(redis_element(result, 0)) > 0;
    bool more_to_expire = redis_number(redis_element(result, 1)) > 0;

    if (!backplane_is_up(backplane)) {
        come_up(backplane);
    } else if (!lease_held) {
        log_line(backplane->broker->logger, LOG_LEVEL_WARNING,
                 "Redis forgot this broker, as after a FLUSHALL: subscribers get a GAP");
        inbound_report_gap(backplane->broker);
    }
    if (more_to_expire && backplane->renewals == 0)
        backplane_renew(backplane);
}

void backplane_renew(struct backplane *backplane)
{
    if (backplane->uplink.stage != UPLINK_OPEN)
        return;
    char lease[NUMBER_TEXT_SIZE], origin[NUMBER_TEXT_SIZE];
    struct span words[2 + MAX_SHAPES] = {number_word(lease, SHAPE_LEASE_S),
                                         number_word(origin, backplane->own.origin)};
    size_t count = 2 + shapes_list(words + 2, &backplane->shapes);
    if (calls_run(backplane, SCRIPT_RENEW, words, count, on_renewed, NULL))
        backplane->renewals++;
    else
        uplink_fail(&backplane->uplink, "out of memory");
}

static void on_tick(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    struct backplane *backplane = context;
    uplink_tick(&backplane->uplink);
    shapes_tick(&backplane->shapes);
    if (backplane->renewals == 0)
        backplane_renew(backplane);
}

static void on_opened(struct uplink *uplink)
{
    struct backplane *backplane = CONTAINER_OF(uplink, struct backplane, uplink);
    struct names *names = &backplane->names;
    uint64_t number;
    backplane->broker->random(&number, sizeof(number));
    snprintf(names->inbox, sizeof(names->inbox), "%s" CHANNEL_OF_INBOX "%016" PRIx64, names->root,
             number);
    uplink_tune(uplink, "SUBSCRIBE", span_of(names->inbox));
    interests_restore(backplane);
    backplane_renew(backplane);
}

static void on_work(struct uplink *uplink)
{
    struct backplane *backplane = CONTAINER_OF(uplink, struct backplane, uplink);
    broker_tick(backplane->broker);
    bool at_mark;
    do {
        at_mark = inbound_read(backplane);
        calls_send(backplane);
    } while (calls_finish_one(backplane, at_mark));
    outbound_catch_up(backplane);
}

static void go_down(struct backplane *backplane)
{
    broker_tick(backplane->broker);
    backplane->owes_gap |= backplane_is_up(backplane);
    backplane->broker->backplane_health = HEALTH_FAILING;
    calls_abandon(backplane);
    outbound_catch_up(backplane);
}

static void on_failed(struct uplink *uplink)
{
    struct backplane *backplane = CONTAINER_OF(uplink, struct backplane, uplink);
    if (strcmp(backplane->logged_cause, uplink->cause) != 0)
        log_line(backplane->broker->logger, LOG_LEVEL_ERROR,
                 "the back plane at %s is down: %s; trying again", uplink->url.shown,
                 uplink->cause);
    memcpy(backplane->logged_cause, uplink->cause, sizeof(uplink->cause));
    go_down(backplane);
}

static bool want(struct broker *broker, struct span pattern)
{
    return interests_add(backplane_of(broker), pattern);
}

static void unwant(struct broker *broker, struct span pattern)
{
    interests_remove(backplane_of(broker), pattern);
}

static const struct uplink_owner uplink_owner = {on_opened, on_work, on_failed};

static const struct backend backend = {
    .store = changes_store,
    .pull = changes_pull,
    .subscribe = subscribing_answer,
    .list = listing_of_cache,
    .list_topics = listing_of_topics,
    .await_will = changes_await_will,
    .forward = outbound_forward,
    .want = want,
    .unwant = unwant,
};

const char *backplane_check(const char *url, const char *prefix)
{
    /* With a colon, one prefix's names could be another's. */
    static const char allowed[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";
    size_t size = strlen(prefix);
    if (size == 0 || size > MAX_PREFIX || strspn(prefix, allowed) != size)
        return "the prefix must be 1 to 64 letters, digits, dots, hyphens or underscores";
    struct redis_url parsed;
    return redis_url_parse(&parsed, url);
}

static void choose_names(struct names *names, const char *prefix, const char *db)
{
    for (size_t i = 0; i < KEY_COUNT; i++)
        snprintf(names->keys[i], sizeof(names->keys[i]), "%s:" BACKPLANE_FORMAT ":%s", prefix,
                 key_names[i]);
    snprintf(names->root, sizeof(names->root), "%s:" BACKPLANE_FORMAT ":%s:", prefix, db);
}

static void run_loop_until(struct backplane *backplane, bool (*done)(const struct backplane *))
{
    struct broker *broker = backplane->broker;
    instant deadline = after_ms(broker->clock(), PATIENCE_MS);
    while (!done(backplane) && broker->clock() < deadline &&
           event_base_loop(event_get_base(backplane->ticker), EVLOOP_ONCE) == 0)
        continue;
}

static bool has_tried(const struct backplane *backplane)
{
    return backplane_is_up(backplane) || backplane->logged_cause[0] != '\0';
}

static bool has_passed_all_on(const struct backplane *backplane)
{
    return !backplane_is_up(backplane) || calls_backlog(&backplane->calls) == 0;
}

static bool start(struct backplane *backplane, struct broker *broker, struct event_base *loop)
{
    backplane->broker = broker;
    broker->backend = &backend;
    broker->backend_state = backplane;
    broker->backplane_health = HEALTH_FAILING;
    broker->random(&backplane->own.origin, sizeof(backplane->own.origin));
    calls_init(&backplane->calls);
    snapshots_init(&backplane->snapshots);
    snprintf(backplane->uplink.cause, CAUSE_SIZE, "Redis has not answered yet");

    backplane->ticker = event_new(loop, -1, EV_PERSIST, on_tick, backplane);
    return backplane->ticker != NULL &&
           event_add(backplane->ticker, &(struct timeval){.tv_sec = 1}) == 0 &&
           outbound_init(backplane, loop) && uplink_start(&backplane->uplink, loop, &uplink_owner);
}

struct backplane *backplane_open(struct broker *broker, struct event_base *loop, const char *url,
                                 const char *prefix)
{
    const char *problem = backplane_check(url, prefix);
    struct backplane *backplane = problem == NULL ? calloc(1, sizeof(*backplane)) : NULL;
    if (backplane == NULL || !start(backplane, broker, loop) ||
        redis_url_parse(&backplane->uplink.url, url) != NULL) {
        log_line(broker->logger, LOG_LEVEL_ERROR, "cannot use the back plane: %s",
                 problem != NULL ? problem : "out of memory");
        backplane_close(backplane);
        return NULL;
    }
    choose_names(&backplane->names, prefix, backplane->uplink.url.db);

    /* Or the first clients would be refused the cache, and get a GAP, with nothing wrong. */
    run_loop_until(backplane, has_tried);
    return backplane;
}

void backplane_close(struct backplane *backplane)
{
    if (backplane == NULL)
        return;
    run_loop_until(backplane, has_passed_all_on);
    uplink_stop(&backplane->uplink);
    snprintf(backplane->uplink.cause, CAUSE_SIZE, "the broker is stopping");
    go_down(backplane);

    backplane->broker->backend = &local_backend;
    backplane->broker->backend_state = NULL;
    outbound_free(backplane);
    interests_free(backplane);
    crier_buffer_free(&backplane->calls.batch.bytes);
    if (backplane->ticker != NULL)
        event_free(backplane->ticker);
    free(backplane);
}
