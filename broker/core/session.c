/*
 * session.c - how a session begins, lingers and ends.
 */
#include "broker/core/session.h"

#include "broker/core/broker.h"
#include "broker/core/hold.h"
#include "broker/core/outbox.h"
#include "broker/core/profile.h"
#include "broker/core/subscribe.h"

#include <arpa/inet.h>
#include <endian.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    LOG_TEXT_SIZE = 1024
};

uint64_t session_number(const struct session *session)
{
    uint64_t big_endian;
    memcpy(&big_endian, session->number, sizeof(big_endian));
    return be64toh(big_endian);
}

const char *session_address(char out[ADDRESS_TEXT_SIZE], const struct session *session)
{
    if (session->address.port == 0)
        return "unix";
    struct in6_addr ip;
    char host[INET6_ADDRSTRLEN];
    memcpy(&ip, session->address.ip, sizeof(ip));
    bool v4 = IN6_IS_ADDR_V4MAPPED(&ip);
    inet_ntop(v4 ? AF_INET : AF_INET6, &ip.s6_addr[v4 ? 12 : 0], host, sizeof(host));
    snprintf(out, ADDRESS_TEXT_SIZE, v4 ? "%s:%u" : "[%s]:%u", host, session->address.port);
    return out;
}

void session_log(const struct broker *broker, const struct session *session, enum log_level level,
                 const char *format, ...)
{
    char text[LOG_TEXT_SIZE], address[ADDRESS_TEXT_SIZE];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof(text), format, args);
    va_end(args);

    struct span name = profile_name(session->profile);
    log_line(broker->logger, level, "client %" PRIu64 " (%.*s%s%s%s%s) %s", session_number(session),
             SPAN_ARG(name), name.size > 0 ? ", " : "", session_address(address, session),
             session->user != NULL ? ", user " : "",
             session->user != NULL ? session->user->name : "", text);
}

struct session *session_new(struct broker *broker)
{
    struct session *session = calloc(1, sizeof(*session));
    if (session != NULL)
        roster_add(&broker->roster, session);
    return session;
}

void session_collect(struct broker *broker, struct session *session)
{
    if (session->state != SESSION_ENDED || session->link != NULL)
        return;
    crier_stream_reset(&session->stream, &broker->pool);
    timers_cancel(&broker->session_timers, &session->timer);
    if (session->tickets > 0)
        return;
    roster_remove(&broker->roster, session);
    free(session->profile);
    free(session);
}

void session_forget_will(struct session *session)
{
    if (session->profile != NULL)
        session->profile->has_will = false;
}

/* All of the ending but the last frame: after this, nothing else is queued for the session. */
static void retire(struct broker *broker, struct session *session)
{
    if (session->state == SESSION_LIVE)
        roster_retire(&broker->roster, session);
    else
        session_forget_will(session); /* Its HELLO was refused. */
    subscribe_remove_all(broker, session);
    hold_release(broker, session);
    outbox_catch_up(broker, session);
    session->state = SESSION_ENDED;
    session->user = NULL; /* A reload frees the users, and looks at live sessions only. */
}

static void finish(struct broker *broker, struct session *session)
{
    if (session->link != NULL)
        link_begin_closing(broker, session->link);
    profile_send_will(broker, session->profile);
    session_collect(broker, session);
}

void session_end(struct broker *broker, struct session *session, const char *reason)
{
    if (session->state == SESSION_ENDED)
        return;
    session_log(broker, session, LOG_LEVEL_INFO, "closed: %s", reason);
    retire(broker, session);
    finish(broker, session);
}

void session_fail(struct broker *broker, struct session *session, uint32_t id, enum fault fault,
                  const char *cause)
{
    if (session->state == SESSION_ENDED)
        return;
    bool routine = fault == FAULT_SHUTTING_DOWN || fault == FAULT_REPLACED;
    session_log(broker, session, routine ? LOG_LEVEL_INFO : LOG_LEVEL_WARNING, "closed: %s: %s",
                fault_code(fault), cause);
    retire(broker, session);
    crier_stream_append(&session->stream, &broker->pool, error_frame(broker, id, fault, cause));
    broker->total.refused += !routine;
    finish(broker, session);
}

void session_on_disconnect(struct broker *broker, struct session *session, const char *reason)
{
    if (session->state == SESSION_ENDED) {
        session_collect(broker, session);
    } else if (session->state == SESSION_LIVE && session_is_resumable(session)) {
        session_log(broker, session, LOG_LEVEL_INFO, "disconnected: %s; it may resume", reason);
        hold_release(broker, session);
        if (!session->doomed)
            timers_cancel(&broker->session_timers, &session->timer);
        session_wake_at(broker, session, after_ms(broker->now, session->linger_ms));
    } else {
        session_end(broker, session, reason);
    }
}

void session_wake_at(struct broker *broker, struct session *session, instant due)
{
    timers_advance(&broker->session_timers, &session->timer, due);
}

void session_doom(struct broker *broker, struct session *session)
{
    session->doomed = true;
    session_wake_at(broker, session, broker->now);
}

void session_on_timer(struct broker *broker, struct session *session)
{
    if (session->doomed && session->state != SESSION_ENDED)
        session_fail(broker, session, 0, FAULT_OVERLOADED, "the broker is out of memory");
    else if (session->link != NULL)
        link_on_timer(broker, session->link);
    else
        session_end(broker, session, "it did not resume in time");
}
