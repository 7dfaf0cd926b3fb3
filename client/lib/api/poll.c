/*
 * poll.c - the calls that drive a client: poll, wait, sync and close.
 *
 * All of them repeat the engine's step. They differ in when they stop, and in whether they sleep.
 */
#include "client/lib/api/events.h"
#include "client/lib/session/calls.h"
#include "client/lib/session/events.h"
#include "client/lib/session/outbox.h"
#include "client/lib/session/pacing.h"
#include "client/lib/session/reader.h"
#include "client/lib/session/recovery.h"
#include "client/lib/session/updates.h"
#include "client/lib/session/writer.h"

#include <limits.h>
#include <math.h>

enum {
    MAX_READ_PER_POLL = 16 << 20 /* A poll without a budget must end even under a flood. */
};

typedef bool condition(const struct crier_engine *engine);

static double deadline_after(double now, double seconds)
{
    return seconds < 0 ? INFINITY : now + seconds;
}

static int clamp_to_int(size_t count)
{
    return count < INT_MAX ? (int)count : INT_MAX;
}

/* Step and sleep until `is_done`. Returns 0, CRIER_ETIMEDOUT, or 1 if a signal came. */
static int run_until(struct crier_engine *engine, double deadline, condition *is_done)
{
    struct crier_transport *transport = engine->environment.transport;
    crier_pacing_interrupt(engine);
    for (;;) {
        crier_read_local(engine);
        crier_engine_step(engine, engine->environment.now(), deadline);
        if (is_done(engine))
            return 0;
        double left = deadline - engine->environment.now();
        if (left <= 0)
            return CRIER_ETIMEDOUT;
        double timeout = crier_engine_timeout(engine);
        if (timeout > 0 && !transport->ops->wait(transport, timeout < left ? timeout : left))
            return 1;
    }
}

static int run_through_signals(struct crier_engine *engine, double timeout, condition *is_done)
{
    double deadline = deadline_after(engine->environment.now(), timeout);
    int rc;
    while ((rc = run_until(engine, deadline, is_done)) > 0)
        continue;
    return rc;
}

/* Returns whether the last session is over, and the program has been told all that it lost. */
static bool has_ended(const struct crier_engine *engine)
{
    return engine->phase == CRIER_PHASE_ENDED && crier_recovery_is_done(engine);
}

static bool is_waiting_pointless(const struct crier_engine *engine)
{
    if (engine->phase == CRIER_PHASE_RECOVERING)
        return false;
    return has_ended(engine) || crier_servers_all_deny(&engine->servers);
}

/* ---- Closing ---- */

/* With nothing to send, a BYE is worth one try, and only if there is a session to end. */
static bool is_closed(const struct crier_engine *engine)
{
    if (engine->phase == CRIER_PHASE_ONLINE || !crier_recovery_is_done(engine))
        return false;
    bool may_have_session = engine->session.is_resumable || engine->phase == CRIER_PHASE_HELLO;
    bool owes_bye = may_have_session && !crier_servers_all_failed(&engine->servers);
    return is_waiting_pointless(engine) || (!owes_bye && !crier_has_pending_messages(engine));
}

/* Fail all that still waits, and free the client. Returns the result of crier_close(). */
static int abandon_client(crier *client)
{
    crier_recovery_abandon(&client->engine, CRIER_ECLOSED);
    crier_recovery_continue(&client->engine, INFINITY);
    crier_updates_abandon(&client->engine);
    int lost = clamp_to_int(client->engine.lost);
    crier_client_free(client);
    return lost;
}

static int finish_closing(crier *client)
{
    if (crier_queue_size(&client->engine.local) > 0 || !is_closed(&client->engine))
        run_through_signals(&client->engine, client->close_timeout, is_closed);
    return abandon_client(client);
}

int crier_close(crier *client, double timeout)
{
    if (client == NULL)
        return 0;
    struct crier_engine *engine = &client->engine;
    if (!engine->is_closing) {
        engine->is_closing = true;
        client->close_timeout = isnan(timeout) ? 0 : timeout;
        crier_barrier_set(engine);
        crier_events_clear(engine);
    }
    if (client->is_polling) {
        crier_calls_close(engine);
        crier_updates_close(engine);
        engine->callbacks.is_muted = true;
        return 0;
    }
    client->is_polling = true;
    if (*client->owner == CRIER_THIS_PROCESS)
        return finish_closing(client);

    /* We are a forked child. The connection, the queued messages and the callbacks are not ours. */
    engine->callbacks.is_muted = true;
    engine->options.on_status = NULL;
    return abandon_client(client);
}

/* ---- Polling and waiting ---- */

static int begin_polling(crier *client, double seconds)
{
    if (client == NULL || isnan(seconds))
        return CRIER_EINVAL;
    if (client->is_polling)
        return CRIER_EBUSY;
    crier_client_claim(client);
    if (client->draft.update != NULL)
        crier_submit_draft(client);
    client->is_polling = true;
    client->engine.callbacks.count = 0;
    return 0;
}

/* Returns `result`, unless a callback has closed the client. */
static int end_polling(crier *client, int result)
{
    if (client->engine.is_closing) {
        finish_closing(client);
        return CRIER_ECLOSED;
    }
    client->is_polling = false;
    return result;
}

int crier_poll(crier *client, double budget)
{
    int rc = begin_polling(client, budget);
    if (rc < 0)
        return rc;
    struct crier_engine *engine = &client->engine;
    if (crier_queue_size(&engine->local) > 0)
        crier_read_local(engine);

    double began = engine->environment.now(), now = began, deadline = deadline_after(now, budget);
    uint64_t enough = engine->session.stream.received + MAX_READ_PER_POLL;
    do {
        crier_engine_step(engine, now, deadline);
    } while (crier_engine_has_work(engine) && !engine->is_closing &&
             engine->session.stream.received < enough &&
             (now = engine->environment.now()) < deadline);
    if (engine->pacing.is_awake && crier_pacing_on_poll(engine, began))
        crier_write_frames(engine, deadline);
    return end_polling(client, clamp_to_int(engine->callbacks.count));
}

static bool has_run_callback(const struct crier_engine *engine)
{
    return engine->callbacks.count > 0;
}

static bool has_run_callback_or_ended(const struct crier_engine *engine)
{
    return has_run_callback(engine) || has_ended(engine);
}

int crier_wait(crier *client, double timeout)
{
    int rc = begin_polling(client, timeout);
    if (rc < 0)
        return rc;
    struct crier_engine *engine = &client->engine;
    engine->callbacks.count = (unsigned)clamp_to_int(engine->events.count);
    /* Once the client has ended, nothing could ever end a wait that has no timeout. */
    rc = run_until(engine, deadline_after(engine->environment.now(), timeout),
                   timeout < 0 ? has_run_callback_or_ended : has_run_callback);
    if (rc == 0 && !has_run_callback(engine))
        rc = engine->recovery.final_error;
    return end_polling(client, rc < 0 ? rc : clamp_to_int(engine->callbacks.count));
}

static bool waits_for_program(const struct crier_engine *engine)
{
    return engine->events.is_full || engine->updates.postponed_count > 0;
}

static bool is_synced(const struct crier_engine *engine)
{
    return crier_barrier_has_passed(engine) || waits_for_program(engine) || engine->is_closing ||
           is_waiting_pointless(engine);
}

static int take_sync_result(struct crier_engine *engine)
{
    if (!crier_barrier_has_passed(engine) && waits_for_program(engine))
        return CRIER_EPENDING;
    if (!crier_barrier_has_passed(engine))
        return engine->phase == CRIER_PHASE_ENDED ? engine->recovery.final_error
                                                  : engine->servers.current->last_error.error;
    int result = engine->first_failure;
    engine->barrier.state = CRIER_BARRIER_NONE;
    engine->first_failure = 0;
    engine->lost = 0;
    return result;
}

int crier_sync(crier *client, double timeout)
{
    int rc = begin_polling(client, timeout);
    if (rc < 0)
        return rc;
    struct crier_engine *engine = &client->engine;
    /* We continue a sync that timed out. Otherwise short waits never outlast a long round trip. */
    const struct crier_barrier *last = &engine->barrier;
    if (last->state == CRIER_BARRIER_NONE || last->position != engine->outbox.end ||
        last->version != engine->handlers.version)
        crier_barrier_set(engine);
    rc = run_through_signals(engine, timeout, is_synced);
    return end_polling(client, rc < 0 ? rc : take_sync_result(engine));
}

int crier_flush(crier *client)
{
    if (client == NULL)
        return CRIER_EINVAL;
    crier_client_claim(client);
    crier_write_frames(&client->engine, INFINITY);
    return 0;
}

/* ---- For a loop of the program's own ---- */

int crier_fd(const crier *client)
{
    if (client == NULL)
        return CRIER_EINVAL;
    /* A program that sleeps until a message comes must get each message at once. */
    crier_pacing_turn_off(&((crier *)client)->engine);
    const struct crier_transport *transport = client->engine.environment.transport;
    return transport->ops->descriptor(transport);
}

double crier_timeout(const crier *client)
{
    if (client == NULL || client->engine.events.count > 0 || client->draft.update != NULL)
        return 0;
    return crier_engine_timeout(&client->engine);
}

size_t crier_max_send(const crier *client)
{
    return client != NULL && client->engine.session.number > 0 ? client->engine.session.max_send
                                                               : 0;
}

const char *crier_failure_text(const crier *client)
{
    const char *text = client != NULL ? client->engine.callbacks.failure_text : NULL;
    return text != NULL ? text : "";
}

bool crier_is_connected(const crier *client)
{
    return client != NULL && client->engine.phase == CRIER_PHASE_ONLINE;
}
