/*
 * sentinels.c - asking Redis Sentinel where the master is.
 */
#include "broker/backplane/sentinels.h"

#include "broker/base/container.h"
#include "proto/text.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_SILENT_TICKS = 1,
    MAX_QUOTED_CAUSE = 200,
};

static void fail_sentinel(struct sentinels *sentinels, const char *cause)
{
    if (!sentinels->is_failing)
        crier_text_copy(sentinels->cause, sizeof(sentinels->cause), span_of(cause));
    sentinels->is_failing = true;
    event_active(sentinels->dialer.wake, 0, 0);
}

static void send_question(struct sentinels *sentinels)
{
    struct span words[] = {span_of("SENTINEL"), span_of("GET-MASTER-ADDR-BY-NAME"),
                           span_of(sentinels->master_name)};
    redis_send(&sentinels->connection, words, 3);
    sentinels->replies_due++;
    event_active(sentinels->dialer.wake, 0, 0);
}

static void on_resolved(struct dialer *dialer, const char *problem)
{
    struct sentinels *sentinels = CONTAINER_OF(dialer, struct sentinels, dialer);
    if (problem != NULL) {
        fail_sentinel(sentinels, problem);
        return;
    }
    sentinels->replies_due = dialer_connect(dialer, &sentinels->connection);
    send_question(sentinels);
}

void sentinels_ask(struct sentinels *sentinels)
{
    if (sentinels->dialer.lookup != NULL || sentinels->replies_due > 0 || sentinels->is_failing)
        return;
    if (sentinels->connection.readable != NULL)
        send_question(sentinels);
    else
        dialer_resolve(&sentinels->dialer);
}

static void disconnect(struct sentinels *sentinels)
{
    dialer_cancel(&sentinels->dialer);
    redis_close(&sentinels->connection);
    sentinels->replies_due = 0;
    sentinels->is_failing = false;
}

void sentinels_move_on(struct sentinels *sentinels)
{
    disconnect(sentinels);
    if (++sentinels->dialer.url == sentinels->urls + sentinels->count)
        sentinels->dialer.url = sentinels->urls;
}

static void handle_answer(struct sentinels *sentinels, const redisReply *reply)
{
    const redisReply *host = redis_element(reply, 0), *port = redis_element(reply, 1);
    struct span name = redis_text(host);
    long number = redis_text(port).size > 0 ? strtol(port->str, NULL, 10) : 0;
    if (reply->type == REDIS_REPLY_NIL) {
        fail_sentinel(sentinels, "it monitors no master of that name");
    } else if (name.size == 0 || name.size > CRIER_MAX_HOST || number < 1 || number > UINT16_MAX) {
        fail_sentinel(sentinels, "its answer is not an address");
    } else {
        sentinels->failures = 0;
        sentinels->answered(sentinels, host->str, (int)number);
    }
}

static void read_replies(struct sentinels *sentinels)
{
    const redisReply *reply;
    while (!sentinels->is_failing && (reply = redis_peek(&sentinels->connection)) != NULL) {
        if (reply->type == REDIS_REPLY_ERROR) {
            char cause[CAUSE_SIZE];
            dialer_describe_error(cause, &sentinels->dialer, reply->str, true);
            fail_sentinel(sentinels, cause);
        } else if (sentinels->replies_due == 0) {
            fail_sentinel(sentinels, "it sent a reply that was not asked for");
        } else if (--sentinels->replies_due == 0) {
            handle_answer(sentinels, reply);
        }
        redis_pop(&sentinels->connection);
    }
}

/* A refusal, such as of a password, says more than that another sentinel is down. */
static void handle_failure(struct sentinels *sentinels)
{
    if (dialer_try_next(&sentinels->dialer, &sentinels->connection)) {
        disconnect(sentinels);
        on_resolved(&sentinels->dialer, NULL);
        return;
    }
    if (sentinels->failures == 0 || sentinels->connection.has_answered)
        snprintf(sentinels->report, sizeof(sentinels->report),
                 "no sentinel names the master (%s: %.*s)", sentinels->dialer.url->shown,
                 MAX_QUOTED_CAUSE, sentinels->cause);
    sentinels_move_on(sentinels);
    if (++sentinels->failures < sentinels->count) {
        sentinels_ask(sentinels);
    } else {
        sentinels->failures = 0;
        sentinels->failed(sentinels, sentinels->report);
    }
}

static void on_wake(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    struct sentinels *sentinels = context;
    read_replies(sentinels);
    redis_flush(&sentinels->connection);
    if (sentinels->connection.problem[0] != '\0')
        fail_sentinel(sentinels, sentinels->connection.problem);
    if (sentinels->is_failing)
        handle_failure(sentinels);
}

void sentinels_tick(struct sentinels *sentinels)
{
    if (sentinels->replies_due > 0 && ++sentinels->connection.silent_ticks > MAX_SILENT_TICKS)
        fail_sentinel(sentinels, "it has not answered for a second");
    else if (sentinels->count > 0)
        sentinels_ask(sentinels);
}

bool sentinels_start(struct sentinels *sentinels, struct event_base *loop)
{
    sentinels->dialer.url = sentinels->urls;
    sentinels->dialer.resolved = on_resolved;
    sentinels->dialer.wake = event_new(loop, -1, 0, on_wake, sentinels);
    return sentinels->dialer.wake != NULL;
}

void sentinels_stop(struct sentinels *sentinels)
{
    disconnect(sentinels);
    dialer_free(&sentinels->dialer);
    if (sentinels->dialer.wake != NULL)
        event_free(sentinels->dialer.wake);
}
