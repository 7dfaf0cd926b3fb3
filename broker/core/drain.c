/*
 * drain.c - sending a broker's clients to the other brokers, a few at a time.
 *
 * A client that has been picked goes through three stages, each with a limit on its time:
 *
 *  1. It goes on as usual but is given no new calls, until it has no call or snapshot under way.
 *  2. It is not read, until the back end has passed on all that it sent.
 *  3. It is told `shutting_down`, and goes elsewhere. Its owned entries and served patterns stay
 *     meanwhile, so that the others see no departure and get no `no_worker`.
 *
 * A session that lingers is left alone: it resumes and is picked then, or its client is really
 * gone.
 */
#include "broker/core/drain.h"

#include "broker/base/minmax.h"
#include "broker/core/routing/watches.h"
#include "broker/core/scheduler.h"
#include "broker/core/session/lifecycle.h"
#include "broker/core/session/memory.h"
#include "broker/core/session/registry.h"

enum {
    MAX_FINISHING_MS = 3000,
    MAX_PAUSED_MS = 2000,
    HANDOVER_MS = 5000,
    CHECK_EVERY_MS = 5,
    MAX_INTERVAL_MS = 100,
};

struct departure {
    STAILQ_ENTRY(departure) in_order;
    uint8_t number[SESSION_NUMBER_SIZE];
    bool is_paused; /* It is in the second stage, and keeps a reply handle of the session. */
    bool has_barrier;
    instant check_at, stage_ends_at;
};

void broker_drain(struct broker *broker, uint32_t duration_ms)
{
    struct drain *drain = &broker->drain;
    if (drain->has_begun)
        return;
    instant now = broker->desc.clock();
    *drain = (struct drain){
        .has_begun = true,
        .interval_us = MIN((instant)duration_ms * 1000 / (broker->all.registry.live_count + 1),
                           MAX_INTERVAL_MS * 1000),
        .next_pick_at = now,
        .done_at = after_ms(now, MAX(duration_ms, HANDOVER_MS)),
        .deadline = after_ms(now, (uint64_t)duration_ms + MAX_DRAIN_OVERRUN_MS),
    };
    STAILQ_INIT(&drain->departures);
}

_Static_assert(MAX_FINISHING_MS + MAX_PAUSED_MS + HANDOVER_MS <= MAX_DRAIN_OVERRUN_MS,
               "the last client must have time for all three stages");

bool broker_is_drained(const struct broker *broker)
{
    const struct drain *drain = &broker->drain;
    return drain->has_begun && (broker->all.registry.live_count == 0 ||
                                broker->desc.clock() >= earlier(drain->done_at, drain->deadline));
}

/* ---- One client ---- */

static bool can_be_sent_away(const struct session *session)
{
    return session->state == SESSION_LIVE && session->connection != NULL && !session->closes_later;
}

static bool has_open_calls(const struct session *session)
{
    const struct caller *caller = session->extras != NULL ? session->extras->caller : NULL;
    return caller != NULL && caller->open_count > 0;
}

static bool holds_calls(const struct session *session)
{
    const struct worker *worker = routing_worker_of(session);
    return worker != NULL && worker->held_count > 0;
}

static void stop_receiving(struct router *router, struct session *session)
{
    while (routing_first_subscription(session) != NULL)
        routing_unsubscribe(router, routing_first_subscription(session));
    while (routing_next_watch(session, NULL) != NULL)
        routing_unwatch(router, routing_next_watch(session, NULL));
}

static void send_away(struct broker *broker, struct session *session, bool all_is_carried_out)
{
    const struct session_extras *extras = session->extras;
    bool is_missed = extras != NULL && (extras->owns_shared_entries ||
                                        !LIST_EMPTY(&extras->owned) || extras->served_count > 0);
    broker->all.total.drained++;
    if (!is_missed || !session_hand_over(session, all_is_carried_out, HANDOVER_MS)) {
        session_shut_down(session, all_is_carried_out);
        return;
    }
    stop_receiving(&broker->router, session);

    /* The calls that it has failed to answer in time must not wait for the handover too. */
    while (holds_calls(session) && !routing_leave_calls(&broker->calls, session))
        scheduler_begin_turn(broker);
}

static void pause_client(struct broker *broker, struct departure *departure,
                         struct session *session)
{
    struct backend *backend = broker->router.backend;
    struct reply_handle handle = {session, 0};
    broker_keep_handle(handle);
    broker_pause_session(handle);
    departure->is_paused = true;
    departure->has_barrier =
        backend->await_earlier == NULL || backend->await_earlier(backend, handle, NULL);
    departure->stage_ends_at = after_ms(broker->all.now, MAX_PAUSED_MS);
}

/* Returns whether the departure is over. */
static bool advance_departure(struct broker *broker, struct departure *departure,
                              struct session *session)
{
    if (session == NULL || !can_be_sent_away(session))
        return true;
    if (routing_worker_of(session) != NULL)
        routing_worker_of(session)->is_leaving = true;
    if (!departure->is_paused) {
        bool is_busy = holds_calls(session) || has_open_calls(session) || session->job != NULL;
        if (is_busy && broker->all.now < departure->stage_ends_at)
            return false;
        pause_client(broker, departure, session);
    }

    bool awaits_backend = session->kept_handles > 1;
    if ((awaits_backend || has_open_calls(session)) && broker->all.now < departure->stage_ends_at)
        return false;
    struct backend *backend = broker->router.backend;
    send_away(broker, session,
              departure->has_barrier && !awaits_backend && !backend->status(backend).has_lost);
    return true;
}

static struct session *find_session(const struct sessions *all, const struct departure *departure)
{
    return CONTAINER_OR_NULL(
        index_find(&all->registry.by_number, SPAN_OF_OBJECT(&departure->number)), struct session,
        by_number);
}

static void free_departure(struct sessions *all, struct departure *departure)
{
    if (departure->is_paused)
        broker_release_handle((struct reply_handle){find_session(all, departure), 0});
    session_deallocate(all, departure, sizeof(*departure));
}

/* The departure is in no queue. */
static void check_departure(struct broker *broker, struct departure *departure)
{
    struct drain *drain = &broker->drain;
    struct sessions *all = &broker->all;
    drain->done_at = MAX(drain->done_at, after_ms(all->now, HANDOVER_MS));
    session_spend_work(all, 4 * WORK_OF_UPDATE);
    if (advance_departure(broker, departure, find_session(all, departure))) {
        free_departure(all, departure);
        return;
    }
    departure->check_at = after_ms(all->now, CHECK_EVERY_MS);
    STAILQ_INSERT_TAIL(&drain->departures, departure, in_order);
}

/* ---- All clients ---- */

/* A client that is skipped for lack of memory is found again by the next search. */
static void begin_departure(struct broker *broker, const struct session *session)
{
    struct departure *departure = session_allocate(&broker->all, sizeof(*departure));
    if (departure == NULL)
        return;
    memcpy(departure->number, session->number, sizeof(departure->number));
    departure->stage_ends_at = after_ms(broker->all.now, MAX_FINISHING_MS);
    check_departure(broker, departure);
}

/* Look at the next session. The search starts again once nobody is leaving, for those who resume.
 */
static void pick_next_client(struct broker *broker)
{
    struct drain *drain = &broker->drain;
    struct sessions *all = &broker->all;
    struct session *session = session_at_or_after(all, SPAN_OF_OBJECT(&drain->next_number));
    session_spend_work(all, WORK_OF_UPDATE);
    if (session == NULL) {
        if (STAILQ_EMPTY(&drain->departures))
            memset(drain->next_number, 0, sizeof(drain->next_number));
        drain->next_pick_at = after_ms(all->now, MAX_INTERVAL_MS);
        return;
    }
    session_encode_number(drain->next_number, session_number(session) + 1);
    if (can_be_sent_away(session)) {
        drain->next_pick_at += drain->interval_us;
        begin_departure(broker, session);
    }
}

instant drain_continue(struct broker *broker)
{
    struct drain *drain = &broker->drain;
    struct sessions *all = &broker->all;
    if (!drain->has_begun || all->is_stopping)
        return NEVER;
    scheduler_begin_turn(broker);
    bool has_worked = false;
    for (; session_has_work_left(all); has_worked = true) {
        struct departure *first = STAILQ_FIRST(&drain->departures);
        instant pick_at = all->registry.live_count > 0 ? drain->next_pick_at : NEVER;
        if (first != NULL && first->check_at <= all->now) {
            STAILQ_REMOVE_HEAD(&drain->departures, in_order);
            check_departure(broker, first);
        } else if (pick_at <= all->now) {
            pick_next_client(broker);
        } else if (!has_worked) {
            return earlier(pick_at, first != NULL ? first->check_at : NEVER);
        } else {
            break;
        }
    }
    return AT_ONCE; /* The next pass writes what was queued. */
}

void drain_abandon(struct broker *broker)
{
    struct departure *departure;
    while ((departure = STAILQ_FIRST(&broker->drain.departures)) != NULL) {
        STAILQ_REMOVE_HEAD(&broker->drain.departures, in_order);
        free_departure(&broker->all, departure);
    }
}
