/*
 * pace.c - the moments at which a client that reads once a frame wants to be written to.
 */
#include "broker/core/session/pace.h"

#include "broker/base/container.h"
#include "broker/core/session/registry.h"

enum {
    /* A broker that is awake anyway writes this early, which saves it waking for each client. */
    EARLY_US = 400
};

void session_await_moment(struct connection *connection)
{
    struct sessions *all = connection->session->all;
    struct pace *pace = &connection->session->extras->pace;
    if (pace->next < all->now)
        pace->next = all->now + pace->period_us - 1 - (all->now - pace->next - 1) % pace->period_us;
    timers_schedule(&all->pace_timers, &pace->timer, pace->next);
    connection->awaits_moment = true;
}

bool session_start_pacing(struct connection *connection, uint32_t first_us, uint32_t period_us)
{
    struct sessions *all = connection->session->all;
    struct session_extras *extras = session_open_extras(connection->session);
    if (extras == NULL)
        return false;
    timers_cancel(&all->pace_timers, &extras->pace.timer);
    extras->pace.next = all->now + first_us;
    extras->pace.period_us = period_us;
    connection->is_paced = true;
    if (connection->awaits_moment)
        session_await_moment(connection);
    return true;
}

void session_stop_pacing(struct connection *connection)
{
    struct session *session = connection->session;
    if (connection->awaits_moment) {
        timers_cancel(&session->all->pace_timers, &session->extras->pace.timer);
        session_wake(session);
    }
    connection->is_paced = connection->awaits_moment = false;
}

bool session_wake_next_paced(struct sessions *all)
{
    struct timer *timer = timers_pop(&all->pace_timers, all->now + EARLY_US);
    if (timer == NULL)
        return false;
    struct session_extras *extras = CONTAINER_OF(timer, struct session_extras, pace.timer);
    extras->pace.next += extras->pace.period_us; /* Even if it is early, a moment is used once. */
    extras->session->connection->awaits_moment = false;
    session_wake(extras->session);
    return true;
}
