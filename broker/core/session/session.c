/*
 * session.c - a session's log lines, its timer, and its connection's place in the queues.
 */
#include "broker/core/session/session.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    LOG_TEXT_SIZE = 1024,
    WORK_OF_LOG_LINE = 64,
    MAX_PROMPT_WRITE = 32 << 10,
};

void session_init_all(struct sessions *all, const struct limits *limits, struct logger *logger)
{
    *all = (struct sessions){.limits = *limits, .logger = logger};
    all->memory.ceiling = limits->max_memory;
    for (enum queue queue = 0; queue < QUEUE_COUNT; queue++)
        TAILQ_INIT(&all->queues[queue]);
    TAILQ_INIT(&all->strangers);
    STAILQ_INIT(&all->ended);
}

uint64_t session_number(const struct session *session)
{
    uint64_t number = 0;
    for (size_t i = 0; i < sizeof(session->number); i++)
        number = number << 8 | session->number[i];
    return number;
}

void session_encode_number(uint8_t out[SESSION_NUMBER_SIZE], uint64_t number)
{
    for (size_t i = SESSION_NUMBER_SIZE; i > 0; i--, number >>= 8)
        out[i - 1] = (uint8_t)number;
}

void session_log(const struct session *session, enum log_level level, const char *format, ...)
{
    char text[LOG_TEXT_SIZE], address[PEER_ADDRESS_TEXT_SIZE];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof(text), format, args);
    va_end(args);

    struct span name = session_name(session);
    const struct user_desc *user = session->user;
    log_line(session->all->logger, level, "client %" PRIu64 " (%.*s%s%s%s%s) %s",
             session_number(session), SPAN_ARG(name), name.size > 0 ? ", " : "",
             peer_address_format(address, &session->address), user != NULL ? ", user " : "",
             user != NULL ? user->name : "", text);
    session_spend_work(session->all, WORK_OF_LOG_LINE);
}

void session_set_timer(struct session *session, instant due)
{
    timers_schedule(&session->all->timers, &session->timer, due);
}

void session_close_later(struct session *session)
{
    session->closes_later = true;
    session_set_timer(session, session->all->now);
}

static void join_slow_queue(struct connection *connection, enum queue queue)
{
    struct sessions *all = connection->session->all;
    if (queue == QUEUE_DEFERRED && TAILQ_EMPTY(&all->queues[queue]))
        all->deferred_since = all->now;
    connection->slow_queue = queue & 3;
    TAILQ_INSERT_TAIL(&all->queues[queue], connection, in_slow_queue);
    all->bulk_joined += queue == QUEUE_BULK;
}

void session_enqueue(struct connection *connection, bool promptly)
{
    const struct session *session = connection->session;
    if (promptly && connection->held_by == NULL && !connection->is_stranger) {
        if (!connection->is_in_prompt_queue)
            TAILQ_INSERT_TAIL(&session->all->queues[QUEUE_PROMPT], connection, in_prompt_queue);
        connection->is_in_prompt_queue = true;
        return;
    }
    if (connection->slow_queue == QUEUE_DEFERRED)
        session_leave_slow_queue(connection);
    bool is_new = session->state == SESSION_GREETING && !connection->is_stranger;
    if (connection->slow_queue == NO_SLOW_QUEUE)
        join_slow_queue(connection, is_new ? QUEUE_GREETING : QUEUE_BULK);
}

void session_leave_prompt_queue(struct connection *connection)
{
    struct connection_list *queues = connection->session->all->queues;
    if (connection->is_in_prompt_queue)
        TAILQ_REMOVE(&queues[QUEUE_PROMPT], connection, in_prompt_queue);
    connection->is_in_prompt_queue = false;
}

void session_leave_slow_queue(struct connection *connection)
{
    struct connection_list *queues = connection->session->all->queues;
    if (connection->slow_queue != NO_SLOW_QUEUE)
        TAILQ_REMOVE(&queues[connection->slow_queue], connection, in_slow_queue);
    connection->session->all->bulk_left += connection->slow_queue == QUEUE_BULK;
    connection->slow_queue = NO_SLOW_QUEUE;
}

void session_set_stranger(struct connection *connection, bool is_stranger)
{
    struct sessions *all = connection->session->all;
    if (is_stranger && !connection->is_stranger) {
        TAILQ_INSERT_TAIL(&all->strangers, connection, in_strangers);
        all->stranger_count++;
    } else if (!is_stranger && connection->is_stranger) {
        TAILQ_REMOVE(&all->strangers, connection, in_strangers);
        all->stranger_count--;
    }
    connection->is_stranger = is_stranger;
}

void session_wake(struct session *session)
{
    struct connection *connection = session->connection;
    if (connection == NULL)
        return;
    connection->wants_write = true;
    if (connection->is_in_prompt_queue)
        return;
    struct sessions *all = session->all;
    if (all->defers_wakes) {
        if (connection->slow_queue == NO_SLOW_QUEUE)
            join_slow_queue(connection, QUEUE_DEFERRED);
        return;
    }
    bool promptly = all->prompt_wakes_left > 0 && session->state == SESSION_LIVE &&
                    crier_stream_backlog(&session->stream) <= MAX_PROMPT_WRITE;
    all->prompt_wakes_left -= promptly;
    session_enqueue(connection, promptly);
}
