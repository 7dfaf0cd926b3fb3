/*
 * lease.c - renewing the lease, and acting on what each renewal finds in Redis.
 */
#include "broker/backplane/lease.h"

#include "broker/backplane/state.h"
#include "broker/base/minmax.h"
#include "proto/text.h"

enum {
    REJOIN_GRACE_MS = 3000
};

void lease_reset(struct backplane *backplane)
{
    struct lease *lease = &backplane->lease;
    lease->answered_at = broker_clock(backplane->broker);
    lease->granted = false;
    strcpy(lease->audit_cursor, "0");

    /* The others may have had the same outage, and are not dead just because they are later. */
    if (backplane->stats.outages > 0)
        lease->grace_until = MAX(lease->grace_until, after_ms(lease->answered_at, REJOIN_GRACE_MS));
}

static void mark_up(struct backplane *backplane)
{
    backplane->is_up = true;
    backplane->uplink.retry_ms = 0;
    backplane->logged_cause[0] = '\0';
    log_line(broker_logger(backplane->broker), LOG_LEVEL_INFO, "the back plane at %s is up",
             backplane->uplink.url.shown);
    backplane->needs_restoring = true;
    backplane->stats.gaps += backplane->stats.outages > 0; /* A start is no cause for an alert. */
    broker_report_gap(backplane->broker);
}

/* No broker can renew while Redis refuses writes, so each gets a full lease's time afterwards. */
static void note_refusal(struct backplane *backplane, struct span refusal)
{
    struct broker *broker = backplane->broker;
    struct lease *lease = &backplane->lease;
    bool refused = refusal.size > 0;
    if (refused)
        lease->grace_until = after_ms(broker_clock(broker), SHAPE_LEASE_S * UINT64_C(1000));
    if (refused && !lease->writes_refused)
        log_line(broker_logger(broker), LOG_LEVEL_ERROR,
                 "Redis refuses writes, so the cache cannot change, but live messages go on: %.*s",
                 SPAN_ARG(refusal));
    if (!refused && lease->writes_refused)
        log_line(broker_logger(broker), LOG_LEVEL_INFO, "Redis accepts writes again");
    lease->writes_refused = refused;
}

/* Nobody publishes for a shape that Redis lacks, so a GAP marks each end of that time. */
static void note_missing_shape(struct backplane *backplane, bool missing)
{
    if (missing == backplane->lease.shape_missing)
        return;
    backplane->lease.shape_missing = missing;
    if (missing)
        log_line(broker_logger(backplane->broker), LOG_LEVEL_WARNING,
                 "Redis cannot store a new shape of pattern, so its subscribers miss other "
                 "brokers' messages: subscribers get a GAP");
    report_gap(backplane);
}

static void on_renewed(struct backplane *backplane, void *context, const redisReply *result)
{
    (void)context;
    struct lease *lease = &backplane->lease;
    lease->renewals_pending--;
    if (result == NULL)
        return;
    bool was_held = redis_number(redis_element(result, 0)) > 0;
    bool more_to_remove = redis_number(redis_element(result, 1)) > 0;
    bool has_lapsed = redis_number(redis_element(result, 4)) > 0;
    crier_text_copy(lease->audit_cursor, sizeof(lease->audit_cursor),
                    redis_text(redis_element(result, 5)));
    lease->answered_at = broker_clock(backplane->broker);

    if (!backplane->is_up)
        mark_up(backplane);
    if (lease->granted && !was_held) {
        log_line(broker_logger(backplane->broker), LOG_LEVEL_WARNING,
                 "Redis forgot this broker, as after an eviction or a FLUSHALL: subscribers get a "
                 "GAP");
        backplane->needs_restoring = true;
        report_gap(backplane);
    } else if (lease->granted && has_lapsed && index_first(&backplane->owners.live) != NULL) {
        log_line(broker_logger(backplane->broker), LOG_LEVEL_WARNING,
                 "this broker renewed its lease too late, so its owned entries may be gone: "
                 "subscribers and owners get a GAP");
        report_gap(backplane);
    }
    note_refusal(backplane, redis_text(redis_element(result, 2)));
    note_missing_shape(backplane, redis_number(redis_element(result, 3)) > 0);
    lease->granted = was_held || !lease->writes_refused;
    if (more_to_remove && lease->renewals_pending == 0)
        lease_renew(backplane);
}

void lease_renew(struct backplane *backplane)
{
    if (backplane->uplink.stage != UPLINK_OPEN || backplane->channels.next_to_restore != NULL)
        return;
    bool in_grace = broker_clock(backplane->broker) < backplane->lease.grace_until;
    char seconds[NUMBER_TEXT_SIZE], origin[NUMBER_TEXT_SIZE];
    struct span words[3 + MAX_SHAPES] = {
        format_number(seconds, in_grace ? 0 : SHAPE_LEASE_S),
        format_number(origin, backplane->pipeline.last_sent.origin),
        span_of(backplane->lease.audit_cursor),
    };
    size_t count = 3 + shapes_list(words + 3, &backplane->shapes);
    if (pipeline_run_script(&backplane->pipeline, SCRIPT_RENEW, words, count, on_renewed, NULL))
        backplane->lease.renewals_pending++;
    else
        uplink_fail(&backplane->uplink, "out of memory");
}

/*
 * Once the lease may have ended, the feed may have a hole at an unknown place. This limit also ends
 * every wait for a Redis that is too slow to be useful but never falls silent.
 */
void lease_check_expiry(struct backplane *backplane)
{
    instant expiry = after_ms(backplane->lease.answered_at, SHAPE_LEASE_S * UINT64_C(1000));
    if (backplane->uplink.stage == UPLINK_OPEN && broker_clock(backplane->broker) > expiry)
        uplink_fail(&backplane->uplink, "this broker could not renew its lease for 30 s");
}
