/*
 * scheduler.c - whose turn it is, and for how long.
 *
 * Work is done in turns of under a millisecond. One message's fan-out is never split, and nor is
 * checking sessions against new rights. A connection that has work waits in a queue:
 *
 *     prompt      A client with little to do, such as a player's frame. Its turn is very short,
 *                 and each pass serves all of them.
 *     bulk        A client that needed more than that, the receivers of a large fan-out, and
 *                 connections that are closing.
 *     greeting    A new connection, for its first turn: a HELLO, or the costly half of a TLS
 *                 handshake. Later turns are in the bulk queue, so that few are half done.
 *
 * Each pass gives the last two a share of its time. So a quiet client waits for one pass, however
 * much work others have queued.
 *
 * The receivers that a bulk turn wakes are deferred until the sender has got through what it read,
 * so that each gets one large write and not many small ones. The sender then goes to the back of
 * the bulk queue behind them, so they are written to before more is read for them.
 */
#include "broker/core/scheduler.h"

#include "broker/core/ops/ending.h"
#include "broker/core/ops/input.h"
#include "broker/core/pressure.h"
#include "broker/core/session/connection.h"
#include "broker/core/session/hold.h"
#include "broker/core/session/lifecycle.h"
#include "broker/core/session/memory.h"
#include "broker/core/session/pace.h"
#include "broker/core/session/registry.h"

enum {
    SLOW_QUEUE_US = 100,
    MAX_DEFERRAL_MS = 50,
    MIN_STRANGERS = 16,
    MAX_SLOW_TURNS = 1024, /* This ends a pass even if the clock stands still. */

    /* A turn may send this many receivers to the prompt queue; any more go to the bulk queue. */
    PROMPT_WAKES_OF_CLIENT = 32,
    PROMPT_WAKES_OF_BROKER = 256,
};

static void begin_turn(struct broker *broker, int64_t work, unsigned prompt_wakes)
{
    broker->all.work_left = work;
    broker->all.prompt_wakes_left = prompt_wakes;
}

void scheduler_begin_turn(struct broker *broker)
{
    broker->all.now = broker->desc.clock();
    begin_turn(broker, WORK_OF_TURN, PROMPT_WAKES_OF_BROKER);
}

void scheduler_queue(struct connection *connection)
{
    if (ops_has_work(connection))
        session_enqueue(connection, !connection->is_heavy);
    else if (connection->wants_write && !connection->is_in_prompt_queue)
        session_enqueue(connection, false);
}

static void finish_ended_sessions(struct broker *broker)
{
    begin_turn(broker, WORK_OF_TURN, PROMPT_WAKES_OF_BROKER);
    ops_finish_ended_sessions(broker);
}

static void relieve_pressure(struct broker *broker)
{
    if (!session_memory_is_over(&broker->all))
        return;
    begin_turn(broker, WORK_OF_TURN, 0);
    pressure_relieve(broker);
}

/* Returns false if the connection has been closed. */
static bool write_output(struct broker *broker, struct connection *connection)
{
    struct session *session = connection->session;
    session_write(connection);
    if (session->was_passed_over && session->state == SESSION_LIVE)
        routing_set_hungry(&broker->calls.workers, routing_worker_of(session), true);
    return session_close_if_done(connection);
}

static void note_if_caught_up(struct connection *connection)
{
    if (connection->input == NULL && !connection->has_unflushed &&
        connection->session->state == SESSION_LIVE)
        connection->caught_up_ms = session_clock_ms(connection->session->all);
}

/* A prompt turn either reads or writes, so that a pass reads first and writes only once. */
static void give_prompt_turn(struct broker *broker, struct connection *connection)
{
    session_leave_prompt_queue(connection);
    note_if_caught_up(connection);
    begin_turn(broker, WORK_OF_PROMPT_TURN, PROMPT_WAKES_OF_CLIENT);
    bool reads = !connection->is_heavy && ops_has_work(connection);
    if (reads) {
        ops_do_work(broker, connection, true);
        if (connection->wants_write && connection->session->state == SESSION_LIVE)
            session_enqueue(connection, true);
    } else if (!write_output(broker, connection)) {
        return;
    }
    session_update_pause(connection);
    if (ops_has_work(connection))
        connection->is_heavy |= reads; /* It has had its prompt turn for this pass. */
    scheduler_queue(connection);
}

/*
 * A stranger has begun to speak but has not said who it is, and may hold a handshake's buffers or
 * most of a HELLO. Strangers get a quarter of the memory limit, after which the oldest is closed.
 */
static void add_stranger(struct connection *connection)
{
    struct sessions *all = connection->session->all;
    session_set_stranger(connection, true);
    if (all->stranger_count <= MIN_STRANGERS + all->limits.max_memory / 4 / CRIER_MAX_HELLO)
        return;
    struct connection *oldest = TAILQ_FIRST(&all->strangers);
    session_set_stranger(oldest, false);
    session_fail(oldest->session, 0, CRIER_CODE_OVERLOADED,
                 "too many connections have yet to finish their HELLO, and this one is the oldest");
}

static void end_deferral(struct sessions *all)
{
    struct connection *connection;
    while ((connection = TAILQ_FIRST(&all->queues[QUEUE_DEFERRED])) != NULL)
        session_enqueue(connection, false);
}

/* Returns false if the connection has been closed. */
static bool do_slow_work(struct broker *broker, struct connection *connection)
{
    struct sessions *all = &broker->all;
    begin_turn(broker, WORK_OF_TURN, 0);
    all->defers_wakes = true;
    bool is_open = ops_do_work(broker, connection, false);
    all->defers_wakes = false;

    bool goes_on = is_open && connection->has_frames && ops_has_work(connection);
    if (!goes_on || all->now >= after_ms(all->deferred_since, MAX_DEFERRAL_MS) ||
        session_memory_is_over(all))
        end_deferral(all);
    return is_open;
}

static void give_slow_turn(struct broker *broker, struct connection *connection)
{
    session_leave_slow_queue(connection);
    note_if_caught_up(connection);
    begin_turn(broker, WORK_OF_TURN, 0);
    if ((connection->wants_write && !write_output(broker, connection)) ||
        (ops_has_work(connection) && !do_slow_work(broker, connection)))
        return;
    if (connection->session->state == SESSION_GREETING)
        add_stranger(connection);
    session_update_pause(connection);
    scheduler_queue(connection);
}

static void serve_prompt_queue(struct broker *broker)
{
    struct connection *connection;
    while ((connection = TAILQ_FIRST(&broker->all.queues[QUEUE_PROMPT])) != NULL) {
        give_prompt_turn(broker, connection);
        relieve_pressure(broker);
    }
}

static void serve_slow_queue(struct broker *broker, enum queue queue, instant duration)
{
    struct sessions *all = &broker->all;
    instant end = all->now + duration;
    struct connection *connection;
    for (int turns = 0; turns < MAX_SLOW_TURNS && all->now < end &&
                        (connection = TAILQ_FIRST(&all->queues[queue])) != NULL;
         turns++) {
        give_slow_turn(broker, connection);
        relieve_pressure(broker);
        all->now = broker->desc.clock();
    }
}

static void run_timers(struct broker *broker)
{
    struct sessions *all = &broker->all;
    struct timer *timer;
    begin_turn(broker, WORK_OF_TURN, PROMPT_WAKES_OF_BROKER);
    while (session_has_work_left(all)) {
        if ((timer = timers_pop(&all->hold_timers, all->now)) != NULL)
            session_on_hold_timer(timer);
        else if ((timer = timers_pop(&all->timers, all->now)) != NULL)
            session_on_timer(CONTAINER_OF(timer, struct session, timer));
        else if (!session_wake_next_paced(all) && !session_expire_tombstone(all, all->now) &&
                 !session_expire_account(all, all->now))
            break;
        session_spend_work(all, WORK_OF_TURN / PROMPT_WAKES_OF_BROKER);
    }
}

static instant next_deadline(struct sessions *all)
{
    bool has_work = !STAILQ_EMPTY(&all->ended);
    for (enum queue queue = 0; queue < QUEUE_COUNT; queue++)
        has_work |= !TAILQ_EMPTY(&all->queues[queue]);
    if (has_work)
        return all->now;
    instant next = earlier(timers_next(&all->timers), timers_next(&all->hold_timers));
    next = earlier(next, timers_next(&all->pace_timers));
    next = earlier(next, timers_next(&all->registry.tombstone_timers));
    return earlier(next, timers_next(&all->registry.account_timers));
}

instant scheduler_run_pass(struct broker *broker)
{
    struct sessions *all = &broker->all;
    struct backend *backend = broker->router.backend;
    instant start = all->now = broker->desc.clock();
    all->memory.elsewhere = broker->desc.host_memory + backend->status(backend).memory_bytes;

    run_timers(broker);
    finish_ended_sessions(broker);
    relieve_pressure(broker);
    serve_prompt_queue(broker);

    if (!TAILQ_EMPTY(&all->queues[QUEUE_GREETING]) || !TAILQ_EMPTY(&all->queues[QUEUE_BULK])) {
        /* When prompt turns alone keep the broker busy, the others still get a third of it. */
        all->now = broker->desc.clock();
        instant duration = SLOW_QUEUE_US + (all->now - start) / 4;
        serve_slow_queue(broker, QUEUE_GREETING, duration);
        serve_slow_queue(broker, QUEUE_BULK, duration);
    }
    if (TAILQ_EMPTY(&all->queues[QUEUE_BULK]) ||
        all->now >= after_ms(all->deferred_since, MAX_DEFERRAL_MS))
        end_deferral(all);
    begin_turn(broker, WORK_OF_TURN, PROMPT_WAKES_OF_BROKER);
    instant next = routing_run_calls(&broker->calls);
    begin_turn(broker, WORK_OF_TURN, PROMPT_WAKES_OF_BROKER);
    next = earlier(next, earlier(cache_run(&broker->cache), pressure_review(broker)));
    return earlier(next, next_deadline(all));
}
