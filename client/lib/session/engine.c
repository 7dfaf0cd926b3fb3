/*
 * engine.c - one step of the session engine, and when the next is due.
 */
#include "client/lib/session/engine.h"

#include "client/lib/session/calls.h"
#include "client/lib/session/connection.h"
#include "client/lib/session/events.h"
#include "client/lib/session/heartbeat.h"
#include "client/lib/session/hello.h"
#include "client/lib/session/owned.h"
#include "client/lib/session/reader.h"
#include "client/lib/session/recovery.h"
#include "client/lib/session/settings.h"
#include "client/lib/session/updates.h"
#include "client/lib/session/watches.h"
#include "client/lib/session/worker.h"
#include "client/lib/session/writer.h"

#define SHORTEST_STEP 50e-6 /* A budget of 0 must still get somewhere. */
#define LONGEST_STEP 2e-3   /* ACKs and PINGs must go out while slow handlers run. */
#define RETRY_DELAY 2e-3
#define CALL_GRACE 0.5

enum {
    INBOX_SIZE = 128 << 10
};

int crier_engine_init(struct crier_engine *engine, crier *client,
                      const struct crier_addresses *servers, const crier_options *options,
                      const struct crier_environment *environment)
{
    engine->environment = *environment;
    engine->options = *options;
    engine->options.name = engine->options.key = NULL;
    engine->options.token = engine->options.ca_file = NULL;
    engine->session.max_send = SIZE_MAX; /* No broker has stated its limit yet. */
    engine->pacing.is_off = options->no_pacing || options->gather > 0;
    engine->callbacks.client = client;
    engine->delivery.handlers = &engine->handlers;
    engine->delivery.callbacks = &engine->callbacks;
    crier_handlers_init(&engine->handlers, &engine->outbox.end, environment->seed);
    crier_requests_init(&engine->requests);
    crier_heartbeat_init(engine);
    crier_settings_init(&engine->settings);
    crier_worker_init(&engine->worker, environment->seed);
    crier_watches_init(&engine->watches);
    crier_list_init(&engine->deferred);
    crier_list_init(&engine->calls.open);
    crier_list_init(&engine->owned.all);
    crier_list_init(&engine->updates.all);
    crier_list_init(&engine->updates.paused);
    crier_events_init(&engine->events);

    if (crier_hello_init(&engine->hello, options, environment->transport->ops->is_in_process) < 0 ||
        crier_servers_init(&engine->servers, servers, environment->seed) < 0 ||
        crier_buffer_reserve(&engine->inbox.bytes, INBOX_SIZE) == NULL)
        return CRIER_ENOMEM;
    return 0;
}

void crier_engine_free(struct crier_engine *engine)
{
    engine->environment.transport->ops->destroy(engine->environment.transport);
    crier_servers_free(&engine->servers);
    crier_hello_free(&engine->hello);
    crier_settings_free(&engine->settings);
    crier_events_clear(engine);
    crier_updates_free(&engine->updates);
    crier_owned_free_all(&engine->owned);
    crier_worker_free(&engine->worker);
    crier_watches_free(&engine->watches);
    crier_delivery_free(&engine->delivery);
    crier_handlers_free(&engine->handlers);
    crier_requests_free(&engine->requests);
    crier_stream_reset(&engine->session.stream, &engine->pool);
    crier_queue_clear(&engine->outbox, &engine->pool);
    crier_queue_clear(&engine->local, &engine->pool);
    crier_pool_trim(&engine->pool);
    crier_buffer_free(&engine->scratch);
    crier_buffer_free(&engine->inbox.bytes);
}

static double sooner(double a, double b)
{
    return a < b ? a : b;
}

static void recover(struct crier_engine *engine, double deadline)
{
    crier_recovery_continue(engine, deadline);
    if (engine->phase == CRIER_PHASE_RECOVERING && crier_recovery_is_done(engine))
        crier_hello_open_session(engine);
    engine->has_more = true; /* Either work remains, or frames may have come meanwhile. */
}

/*
 * The reader looks at the clock after each message. Where the deadline is far enough for the coarse
 * clock, using it lets bench-library handle a quarter more messages.
 */
static crier_clock *choose_clock(const struct crier_environment *environment, double time_left)
{
    bool is_far = time_left > LONGEST_STEP + 2 * CRIER_COARSE_CLOCK_LAG;
    return is_far && environment->now_coarse != NULL ? environment->now_coarse : environment->now;
}

/* With no space for events we do not listen, so silence means nothing. We still send. */
static void step_without_reading(struct crier_engine *engine, double now, double deadline)
{
    struct crier_fault unused;
    engine->has_more = true;
    engine->heartbeat.silence = 0;
    if (now >= engine->heartbeat.next_tick)
        crier_heartbeat_tick(engine, now, &unused);
    crier_write_frames(engine, deadline);
}

/* We read before we write, so that no message goes into a dead connection and so into doubt. */
void crier_engine_step(struct crier_engine *engine, double now, double deadline)
{
    crier_clock *clock = choose_clock(&engine->environment, deadline - now);
    deadline =
        deadline > now + SHORTEST_STEP ? sooner(deadline, now + LONGEST_STEP) : now + SHORTEST_STEP;
    if (engine->events.is_full) {
        step_without_reading(engine, now, deadline);
        return;
    }

    struct crier_fault fault;
    bool can_connect_further =
        engine->phase == CRIER_PHASE_CONNECTING && crier_connection_advance(engine, now);
    int rc = crier_read_frames(engine, clock, deadline, &fault);
    engine->has_more = can_connect_further || rc > 0;
    if (rc < 0)
        crier_connection_fail(engine, &fault);
    if (!crier_recovery_is_done(engine))
        recover(engine, deadline);
    if (now >= engine->heartbeat.next_tick && crier_heartbeat_tick(engine, now, &fault) < 0)
        crier_connection_fail(engine, &fault);

    /* Each test below is cheaper than the call that it saves, which an idle poll would notice. */
    if (engine->calls.count > 0) /* An answer may be among the frames that we have not read yet. */
        crier_calls_expire(engine, rc > 0 ? now - CALL_GRACE : now, deadline);
    if (engine->updates.count > 0)
        crier_updates_continue(engine, now, deadline);
    if (now >= engine->settings.warning_time)
        crier_settings_warn(engine);
    if (crier_watches_have_work(&engine->watches))
        engine->has_more |= crier_watches_continue(engine, deadline);
    if (!crier_writer_is_idle(engine)) {
        crier_drop_unsendable(engine, deadline);
        crier_write_frames(engine, deadline);
    }
    if (!crier_list_is_empty(&engine->handlers.removed))
        crier_handlers_free_removed(&engine->handlers);
}

bool crier_engine_has_work(const struct crier_engine *engine)
{
    return (engine->has_more && !engine->events.is_full) || crier_writer_has_work(engine);
}

double crier_engine_timeout(const struct crier_engine *engine)
{
    if (crier_queue_size(&engine->local) > 0 || crier_engine_has_work(engine))
        return 0;
    struct crier_transport *transport = engine->environment.transport;
    double now = engine->environment.now(),
           due = sooner(engine->heartbeat.next_tick, crier_calls_next_deadline(engine));
    due = sooner(due, crier_updates_next_time(&engine->updates));
    if (engine->phase == CRIER_PHASE_CONNECTING && transport->state == CRIER_TRANSPORT_IDLE)
        due = sooner(due, engine->servers.current->due);
    if (engine->phase == CRIER_PHASE_ONLINE && engine->is_writer_stuck)
        due = sooner(due, now + RETRY_DELAY);
    if (transport->ops->timeout != NULL)
        due = sooner(due, now + transport->ops->timeout(transport));
    return due > now ? due - now : 0;
}
