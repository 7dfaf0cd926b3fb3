/*
 * stopping.c - how a broker stops: it takes no more requests, waits for its back end, and then
 * dismisses its clients. A broker that keeps its sessions only disconnects the resumable ones.
 */
#include "broker/core/stopping.h"

#include "broker/core/drain.h"
#include "broker/core/ops/ending.h"
#include "broker/core/scheduler.h"
#include "broker/core/session/lifecycle.h"
#include "broker/core/session/registry.h"

/* A broker that stops waits this long for its disk or its back plane. */
enum {
    BACKEND_WAIT_MS = 2000
};

void broker_keep_sessions(struct broker *broker)
{
    broker->keeps_sessions = true;
}

void broker_stop(struct broker *broker)
{
    if (!broker->all.is_stopping)
        broker->stop_by = after_ms(broker->desc.clock(), BACKEND_WAIT_MS);
    broker->all.is_stopping = true;
}

static void dismiss_clients(struct broker *broker, bool all_is_carried_out)
{
    broker->stop_by = NEVER;
    scheduler_begin_turn(broker);
    drain_abandon(broker);
    routing_fail_calls(&broker->calls, CRIER_CODE_UNAVAILABLE,
                       "the broker is stopping, so no answer will come for");
    for (struct session *session = session_first(&broker->all); session != NULL;
         session = session_next(session)) {
        if (broker->keeps_sessions && session->state == SESSION_LIVE &&
            session_is_resumable(session))
            session_suspend(session);
        else
            session_shut_down(session, all_is_carried_out);
    }
}

/*
 * A client is told how much of its stream was carried out, and sends the rest to its next broker.
 * That is true, and keeps its messages in order, only once the back end has passed everything on.
 */
instant stopping_continue(struct broker *broker)
{
    if (broker->stop_by == NEVER)
        return NEVER;
    struct backend *backend = broker->router.backend;
    struct backend_status status = backend->status(backend);
    bool is_busy = status.is_busy || !STAILQ_EMPTY(&broker->all.ended);
    if (is_busy && broker->all.now < broker->stop_by)
        return broker->stop_by;
    dismiss_clients(broker, !status.is_busy && !status.has_lost);
    return AT_ONCE;
}

static bool has_dismissed_clients(const struct broker *broker)
{
    return broker->all.is_stopping && broker->stop_by == NEVER;
}

bool broker_is_ready_to_save(const struct broker *broker)
{
    return broker->keeps_sessions && has_dismissed_clients(broker);
}

bool broker_has_stopped(const struct broker *broker)
{
    const struct registry *registry = &broker->all.registry;
    return has_dismissed_clients(broker) &&
           registry->session_count == (broker->keeps_sessions ? registry->live_count : 0);
}

static void finish_ended_sessions(struct broker *broker)
{
    while (!STAILQ_EMPTY(&broker->all.ended)) {
        scheduler_begin_turn(broker);
        ops_finish_ended_sessions(broker);
    }
}

void broker_stop_now(struct broker *broker)
{
    broker_stop(broker);
    if (!has_dismissed_clients(broker))
        dismiss_clients(broker, false);
    finish_ended_sessions(broker);
}

void stopping_end_all_sessions(struct broker *broker)
{
    dismiss_clients(broker, false);
    for (struct session *session = session_first(&broker->all), *next; session; session = next) {
        next = session_next(session);
        session_forget_will(session);
        session_end(session, NULL);
        if (session->connection != NULL)
            session_drop_connection(session->connection, "the broker stopped");
    }
    finish_ended_sessions(broker);
}
