/*
 * backplane.c - opening the back plane, its work in each pass of the loop, outages, and closing.
 */
#include "broker/backplane/backplane.h"

#include "broker/backplane/cache_requests.h"
#include "broker/backplane/cache_scan.h"
#include "broker/backplane/channels.h"
#include "broker/backplane/inbound.h"
#include "broker/backplane/lease.h"
#include "broker/backplane/outbound.h"
#include "broker/backplane/owners.h"
#include "broker/backplane/peer_requests.h"
#include "broker/backplane/served.h"
#include "broker/backplane/session_keys.h"
#include "broker/backplane/state.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    TICKS_PER_SECOND = 2, /* Each tick removes what has expired, which watches learn within 1 s. */
    WORK_BUDGET_MS = 2,   /* After this long, the back plane lets the clients have their turn. */
    MAX_UNSENT_SUBSCRIBES = 512 << 10, /* A client that subscribes is paused above this. */

    /* These are checked at least once a second, so a wait may be up to a second longer. */
    CONNECT_TIMEOUT_MS = 1000,
    DRAIN_TIMEOUT_MS = 3000,
};

static void on_tick(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    struct backplane *backplane = context;
    if (++backplane->ticks % TICKS_PER_SECOND == 0) {
        uplink_tick(&backplane->uplink);
        shapes_tick(&backplane->shapes);
        peers_tick(backplane);
    }
    lease_check_expiry(backplane);
    if (backplane->lease.renewals_pending == 0)
        lease_renew(backplane);
}

static void on_eviction_policy(struct backplane *backplane, void *context, const redisReply *result)
{
    (void)context;
    struct span policy = redis_text(result);
    if (result != NULL && result->type == REDIS_REPLY_NIL)
        log_line(broker_logger(backplane->broker), LOG_LEVEL_INFO,
                 "Redis refuses INFO, so its maxmemory-policy is not checked");
    else if (policy.size > 0 && !span_is(policy, "noeviction"))
        log_line(broker_logger(backplane->broker), LOG_LEVEL_WARNING,
                 "Redis may evict keys (maxmemory-policy %.*s), and losing one of the cache's keys "
                 "loses the whole cache; set maxmemory-policy to noeviction",
                 SPAN_ARG(policy));
}

static void on_opened(struct uplink *uplink)
{
    struct backplane *backplane = CONTAINER_OF(uplink, struct backplane, uplink);
    struct redis_names *names = &backplane->pipeline.names;
    broker_random(backplane->broker, &names->inbox_number, sizeof(names->inbox_number));
    names->inbox_number |= 1; /* It must not be ALL_PEERS. */
    format_inbox(names->inbox, names, names->inbox_number);
    uplink_send_to_feed(uplink, "SUBSCRIBE", span_of(names->inbox));
    if (!pipeline_run_script(&backplane->pipeline, SCRIPT_EVICTION_POLICY, NULL, 0,
                             on_eviction_policy, NULL))
        uplink_fail(uplink, "out of memory");
    lease_reset(backplane);
    channels_start_restoring(backplane);
}

/* What Redis holds may be older than what it has confirmed, as after a failover. */
static void restore_if_due(struct backplane *backplane)
{
    if (!backplane->needs_restoring)
        return;
    backplane->needs_restoring = false;
    session_keys_restore(backplane);
    owners_find_orphans(backplane);
}

static bool on_work(struct uplink *uplink)
{
    struct backplane *backplane = CONTAINER_OF(uplink, struct backplane, uplink);
    struct broker *broker = backplane->broker;
    broker_begin_turn(broker);
    lease_check_expiry(backplane);

    instant deadline = after_ms(broker_clock(broker), WORK_BUDGET_MS);
    bool progressed = true;
    while (progressed && !broker_turn_is_over(broker) && broker_clock(broker) < deadline) {
        enum feed_step step = inbound_read_one(backplane);
        if (step == FEED_ADVANCED) {
            progressed = true;
        } else {
            pipeline_send(&backplane->pipeline);
            progressed = pipeline_finish_one(&backplane->pipeline, step == FEED_AT_MARKER) ||
                         channels_restore_one(backplane) || owners_release_one(backplane) ||
                         peers_resume_one(backplane) || served_list_one(backplane) ||
                         session_keys_renew_one(backplane);
            peers_join(backplane);
            restore_if_due(backplane);
        }
    }
    outbound_catch_up(backplane);
    pipeline_send(&backplane->pipeline);
    return progressed;
}

static void mark_down(struct backplane *backplane)
{
    broker_begin_turn(backplane->broker);
    backplane->pipeline.owes_gap |= backplane->is_up;
    backplane->stats.outages += backplane->is_up;
    backplane->is_up = false;
    pipeline_abandon(&backplane->pipeline);
    session_keys_resume_all(backplane);
    peers_lose_all(backplane);
    outbound_catch_up(backplane);
}

static void on_failed(struct uplink *uplink)
{
    struct backplane *backplane = CONTAINER_OF(uplink, struct backplane, uplink);
    if (strcmp(backplane->logged_cause, uplink->cause) != 0)
        log_line(broker_logger(backplane->broker), LOG_LEVEL_ERROR,
                 "the back plane at %s is down: %s; trying again", uplink->url.shown,
                 uplink->cause);
    memcpy(backplane->logged_cause, uplink->cause, sizeof(uplink->cause));
    mark_down(backplane);
}

static bool add_interest(struct backend *backend, enum interest_kind kind, struct span pattern)
{
    struct backplane *backplane = backplane_of(backend);
    return kind == INTEREST_CALLS ? served_add(backplane, pattern)
                                  : channels_add(backplane, kind, pattern);
}

static void remove_interest(struct backend *backend, enum interest_kind kind, struct span pattern)
{
    if (kind == INTEREST_CALLS)
        served_remove(backplane_of(backend), pattern);
    else
        channels_remove(backplane_of(backend), kind, pattern);
}

/* During an outage a subscription works on this broker only, and a GAP follows the outage. */
static bool await_earlier(struct backend *backend, struct reply_handle handle,
                          void (*then)(struct reply_handle handle))
{
    struct backplane *backplane = backplane_of(backend);
    if (backplane->uplink.stage != UPLINK_OPEN) {
        if (then != NULL)
            then(handle);
        return true;
    }
    if (!pipeline_add_barrier(&backplane->pipeline, handle, then))
        return false;
    /* A client is not paused as a rule, so that many subscriptions share one round trip. */
    if (outbound_is_behind(backplane) ||
        redis_unsent_bytes(&backplane->uplink.feed) > MAX_UNSENT_SUBSCRIBES)
        broker_pause_session(handle);
    return true;
}

static struct backend_status report_status(const struct backend *backend)
{
    const struct backplane *backplane = backplane_of(backend);
    const struct pipeline *pipeline = &backplane->pipeline;
    const struct uplink *uplink = &backplane->uplink;
    return (struct backend_status){
        .cached = pipeline->cached,
        .cache_bytes = pipeline->cache_bytes,
        .memory_bytes = pipeline_backlog(pipeline) + backplane->allocated_bytes +
                        redis_unsent_bytes(&uplink->feed) + redis_input_bytes(&uplink->feed) +
                        redis_input_bytes(&uplink->commands),
        .is_failing = !backplane->is_up,
        .is_busy = backplane->is_up && !pipeline_is_drained(pipeline),
        .has_lost = pipeline->owes_gap,
    };
}

struct backplane_stats backplane_stats(const struct backplane *backplane)
{
    struct backplane_stats stats = backplane->stats;
    stats.backlog_bytes = pipeline_backlog(&backplane->pipeline);
    stats.failovers = backplane->uplink.failovers;
    if (backplane->uplink.sentinels.count > 0)
        stats.sentinel =
            backplane->uplink.sentinel_health == HEALTH_OK ? HEALTH_OK : HEALTH_FAILING;
    stats.peers = backplane->peers.count;
    return stats;
}

static const struct uplink_owner uplink_owner = {on_opened, on_work, on_failed};

static const struct backend backend = {
    .store = store_in_redis,
    .pull = pull_from_redis,
    .scan = scan_redis,
    .remove_owned = owners_remove_entries,
    .status = report_status,
    .forward = outbound_forward,
    .dispatch_will = dispatch_will_through_redis,
    .acquire_key = session_keys_acquire,
    .release_key = session_keys_release,
    .kick = send_kick_to_peers,
    .add_interest = add_interest,
    .remove_interest = remove_interest,
    .await_earlier = await_earlier,
    .send_call = send_call_to_peer,
    .send_outcome = send_outcome_to_peer,
    .announce_capacity = served_announce_capacity,
    .check_patterns = peers_check_patterns,
};

struct backplane_verdict backplane_check(const struct backplane_desc *desc)
{
    /* With a colon, one prefix's names could be another's. */
    static const char allowed[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";
    size_t size = strlen(desc->prefix);
    if (size == 0 || size > MAX_PREFIX || strspn(desc->prefix, allowed) != size)
        return (struct backplane_verdict){
            .setting = "backplane",
            .problem = "the prefix must be 1 to 64 letters, digits, dots, hyphens or underscores"};
    struct uplink uplink = {0};
    struct backplane_verdict verdict;
    verdict.problem = uplink_configure(&uplink, desc, &verdict.setting);
    return verdict;
}

void backplane_set_tls(struct backplane *backplane, SSL_CTX *tls)
{
    uplink_set_tls(&backplane->uplink, tls);
}

static void choose_names(struct redis_names *names, const char *prefix, const char *db)
{
    for (size_t i = 0; i < KEY_COUNT; i++)
        snprintf(names->keys[i], sizeof(names->keys[i]), "%s:%s", prefix, key_names[i]);
    snprintf(names->key_records, sizeof(names->key_records), "%s:3:key:", prefix);
    snprintf(names->root, sizeof(names->root), "%s:1:%s:", prefix, db);
    snprintf(names->root2, sizeof(names->root2), "%s:2:%s:", prefix, db);
    snprintf(names->all, sizeof(names->all), "%s" CHANNEL_OF_ALL, names->root);
    snprintf(names->peers, sizeof(names->peers), "%s" CHANNEL_OF_PEERS, names->root2);
    snprintf(names->census, sizeof(names->census), "%s" CHANNEL_OF_CENSUS, names->root2);
}

static void run_loop_until(struct backplane *backplane, bool (*done)(const struct backplane *),
                           uint64_t timeout_ms)
{
    struct broker *broker = backplane->broker;
    instant deadline = after_ms(broker_clock(broker), timeout_ms);
    struct event_base *loop = event_get_base(backplane->ticker);
    while (!done(backplane) && broker_clock(broker) < deadline) {
        if (event_base_loop(loop, EVLOOP_ONCE) != 0 || event_base_got_break(loop))
            return;
    }
}

static bool first_attempt_is_over(const struct backplane *backplane)
{
    return backplane->is_up || backplane->logged_cause[0] != '\0';
}

/*
 * hiredis allocates a block for each command and each reply. By default, glibc would give those
 * pages back to the system and fault them in again at every round trip.
 */
static void keep_freed_pages(void)
{
    mallopt(M_MMAP_THRESHOLD, 2 << 20);
    mallopt(M_TRIM_THRESHOLD, 4 << 20);
}

static bool init_backplane(struct backplane *backplane, struct broker *broker,
                           struct event_base *loop)
{
    keep_freed_pages();
    backplane->broker = broker;
    backplane->limits = broker_limits(broker);
    backplane->backend = backend;
    broker_set_backend(broker, &backplane->backend);
    pipeline_init(&backplane->pipeline, backplane, broker, &backplane->uplink);
    STAILQ_INIT(&backplane->scans.waiting);
    STAILQ_INIT(&backplane->owners.ended);
    STAILQ_INIT(&backplane->owners.kept);
    session_keys_init(backplane);
    snprintf(backplane->uplink.cause, CAUSE_SIZE, "Redis has not answered yet");

    backplane->ticker = event_new(loop, -1, EV_PERSIST, on_tick, backplane);
    return backplane->ticker != NULL &&
           event_add(backplane->ticker, &(struct timeval){.tv_usec = 1000000 / TICKS_PER_SECOND}) ==
               0 &&
           outbound_init(backplane, loop) && peers_init(backplane, loop) &&
           uplink_start(&backplane->uplink, loop, &uplink_owner, broker_logger(broker));
}

static void configure_backplane(struct backplane *backplane, const struct backplane_desc *desc)
{
    const char *setting;
    uplink_configure(&backplane->uplink, desc, &setting);
    choose_names(&backplane->pipeline.names, desc->prefix, backplane->uplink.url.db);
    for (size_t i = 0; i < desc->local_pattern_count; i++)
        backplane->local_patterns[i] =
            span_copy(backplane->local_pattern_bytes[i], span_of(desc->local_patterns[i]));
    backplane->backend.local_patterns = backplane->local_patterns;
    backplane->backend.local_pattern_count = desc->local_pattern_count;
}

struct backplane *backplane_open(struct broker *broker, struct event_base *loop,
                                 const struct backplane_desc *desc, SSL_CTX *tls)
{
    struct backplane *backplane = calloc(1, sizeof(*backplane));
    if (backplane == NULL || !init_backplane(backplane, broker, loop)) {
        log_line(broker_logger(broker), LOG_LEVEL_ERROR,
                 "cannot use the back plane: out of memory");
        backplane_close(backplane);
        return NULL;
    }
    configure_backplane(backplane, desc);
    backplane_set_tls(backplane, tls);

    /* Without this wait, the first clients would be refused the cache and get a needless GAP. */
    run_loop_until(backplane, first_attempt_is_over, CONNECT_TIMEOUT_MS);
    return backplane;
}

static bool is_drained_or_disconnected(const struct backplane *backplane)
{
    enum uplink_stage stage = backplane->uplink.stage;
    return pipeline_is_drained(&backplane->pipeline) || stage < UPLINK_HANDSHAKE;
}

/* Pass on all that is queued. Failing that, announce the gap on a new connection. */
static void drain_pipeline(struct backplane *backplane)
{
    struct pipeline *pipeline = &backplane->pipeline;
    run_loop_until(backplane, is_drained_or_disconnected, DRAIN_TIMEOUT_MS);
    if (pipeline_is_drained(pipeline))
        return;
    log_line(broker_logger(backplane->broker), LOG_LEVEL_WARNING,
             "the broker is stopping, and Redis may not have all of its messages");
    snprintf(backplane->uplink.cause, CAUSE_SIZE, "the broker is stopping");
    uplink_reconnect_now(&backplane->uplink);
    mark_down(backplane);
    run_loop_until(backplane, is_drained_or_disconnected, CONNECT_TIMEOUT_MS);
    if (!pipeline_is_drained(pipeline))
        log_line(broker_logger(backplane->broker), LOG_LEVEL_ERROR,
                 "Redis cannot be reached, so the other brokers' subscribers get no GAP for what "
                 "they may have missed");
}

void backplane_close(struct backplane *backplane)
{
    if (backplane == NULL)
        return;
    drain_pipeline(backplane);
    uplink_stop(&backplane->uplink);
    snprintf(backplane->uplink.cause, CAUSE_SIZE, "the broker is stopping");
    mark_down(backplane);
    peers_free(backplane);

    broker_set_backend(backplane->broker, NULL);
    outbound_free(backplane);
    channels_free(backplane);
    owners_free(backplane);
    session_keys_free(backplane);
    served_free(backplane);
    crier_buffer_free(&backplane->pipeline.batch.bytes);
    if (backplane->ticker != NULL)
        event_free(backplane->ticker);
    free(backplane);
}
