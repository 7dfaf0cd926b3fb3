/*
 * poll.c - the calls that drive a client: poll, wait, sync and close.
 *
 * All of them are made of steps. A step reads before it writes, so that a connection that has gone
 * is noticed before a message is written into it, and into doubt.
 */
#include "client/lib/client.h"

#include <limits.h>
#include <math.h>

#define SHORTEST_STEP 50e-6 /* So that a budget of 0 still gets somewhere. */
#define RETRY_PAUSE 2e-3
#define LONGEST_STEP 2e-3 /* So that ACKs and PINGs go out while slow handlers run. */

enum {
    MAX_READ_A_POLL = 16 << 20 /* A poll with no budget must end even under a flood. */
};

static double deadline_after(double now, double seconds)
{
    return seconds < 0 ? INFINITY : now + seconds;
}

static double sooner(double a, double b)
{
    return a < b ? a : b;
}

static void step(crier *client, double now, double deadline)
{
    /* The precise clock is a fifth of the cost of handling a message. A far deadline needs none. */
    bool is_far = deadline > now + LONGEST_STEP + 2 * CRIER_COARSE_TICK;
    deadline =
        deadline > now + SHORTEST_STEP ? sooner(deadline, now + LONGEST_STEP) : now + SHORTEST_STEP;
    crier_connection_advance(client, now);
    crier_read(client, is_far ? crier_now_coarse : crier_now, deadline);
    crier_pulse_advance(client, now);
    crier_drop_oversized(client);
    crier_write(client, deadline);
    crier_handlers_sweep(&client->subscriptions);
}

double crier_timeout(const crier *client)
{
    if (client == NULL || crier_queue_size(&client->local) > 0 || client->inbox.unfinished ||
        crier_writer_has_work(client))
        return 0;
    double now = crier_now(), due = client->pulse.next_tick;
    if (client->phase == CRIER_DIALING && client->link.state == CRIER_LINK_IDLE)
        due = sooner(due, client->servers.current->due);
    if (client->starved && client->phase == CRIER_ONLINE)
        due = sooner(due, now + RETRY_PAUSE);
    if (client->link.state == CRIER_LINK_RESOLVING)
        due = sooner(due, now + CRIER_RESOLVER_INTERVAL);
    return due > now ? due - now : 0;
}

/* Step and sleep until `is_done`. Returns 0, CRIER_ETIMEDOUT, or 1 if a signal came. */
static int run_until(crier *client, double deadline, bool is_done(const crier *))
{
    for (;;) {
        crier_deliver_local(client);
        step(client, crier_now(), deadline);
        if (is_done(client))
            return 0;
        double left = deadline - crier_now();
        if (left <= 0)
            return CRIER_ETIMEDOUT;
        double pause = sooner(left, crier_timeout(client));
        if (pause > 0 && !crier_waiter_wait(client->link.waiter, pause))
            return 1;
    }
}

static int run_through_signals(crier *client, double timeout, bool is_done(const crier *))
{
    double deadline = deadline_after(crier_now(), timeout);
    int rc;
    while ((rc = run_until(client, deadline, is_done)) > 0)
        continue;
    return rc;
}

static void set_barrier(crier *client)
{
    client->barrier = (struct crier_barrier){.state = CRIER_BARRIER_WANTED,
                                             .mark = client->outbox.end,
                                             .version = client->subscriptions.version};
}

void crier_barrier_extend(crier *client)
{
    if (!client->is_closing && client->barrier.state != CRIER_BARRIER_NONE)
        set_barrier(client);
}

/* ---- Closing ---- */

static bool is_hopeless(const crier *client)
{
    return client->phase == CRIER_ENDED || crier_servers_all_deny(&client->servers);
}

/* With nothing to send, a goodbye is worth one try, and only if there is a session to end. */
static bool is_closed(const crier *client)
{
    if (client->phase == CRIER_ONLINE)
        return false;
    bool may_have_session = client->session.is_resumable || client->phase == CRIER_GREETING;
    bool owes_goodbye = may_have_session && !crier_servers_all_failed(&client->servers);
    return is_hopeless(client) || (!owes_goodbye && !crier_session_has_messages(client));
}

static int finish_closing(crier *client)
{
    if (crier_queue_size(&client->local) > 0 || !is_closed(client))
        run_through_signals(client, client->close_timeout, is_closed);
    crier_session_abandon(client, CRIER_ECLOSED);
    int lost = client->lost < INT_MAX ? (int)client->lost : INT_MAX;
    crier_client_free(client);
    return lost;
}

int crier_close(crier *client, double timeout)
{
    if (client == NULL)
        return 0;
    if (!client->is_closing) {
        client->is_closing = true;
        client->close_timeout = isnan(timeout) ? 0 : timeout;
        set_barrier(client);
    }
    if (client->is_polling) {
        client->is_muted = true;
        return 0;
    }
    client->is_polling = true;
    return finish_closing(client);
}

/* ---- Polling and waiting ---- */

static int enter(crier *client, double seconds)
{
    if (client == NULL || isnan(seconds))
        return CRIER_EINVAL;
    if (client->is_polling)
        return CRIER_EBUSY;
    client->is_polling = true;
    client->callbacks = 0;
    return 0;
}

static int leave(crier *client, int result)
{
    if (client->is_closing) {
        finish_closing(client);
        return CRIER_ECLOSED;
    }
    client->is_polling = false;
    return result;
}

static int callbacks_run(const crier *client)
{
    return client->callbacks < INT_MAX ? (int)client->callbacks : INT_MAX;
}

int crier_poll(crier *client, double budget)
{
    int rc = enter(client, budget);
    if (rc < 0)
        return rc;
    crier_deliver_local(client);

    double now = crier_now(), deadline = deadline_after(now, budget);
    uint64_t enough = client->session.stream.received + MAX_READ_A_POLL;
    do {
        step(client, now, deadline);
    } while ((client->inbox.unfinished || crier_writer_has_work(client)) && !client->is_closing &&
             client->session.stream.received < enough && (now = crier_now()) < deadline);
    return leave(client, callbacks_run(client));
}

static bool has_run_a_callback(const crier *client)
{
    return client->callbacks > 0;
}

int crier_wait(crier *client, double timeout)
{
    int rc = enter(client, timeout);
    if (rc < 0)
        return rc;
    if (client->phase == CRIER_ENDED && timeout < 0 && crier_queue_size(&client->local) == 0)
        return leave(client, CRIER_EREPLACED); /* Nothing could ever end this wait. */
    rc = run_until(client, deadline_after(crier_now(), timeout), has_run_a_callback);
    return leave(client, rc < 0 ? rc : callbacks_run(client));
}

static bool is_synced(const crier *client)
{
    return client->barrier.state == CRIER_BARRIER_PASSED || client->is_closing ||
           is_hopeless(client);
}

/* What crier_sync() returns once it need wait no longer. */
static int take_verdict(crier *client)
{
    int verdict = client->first_failure;
    if (client->barrier.state != CRIER_BARRIER_PASSED)
        return client->phase == CRIER_ENDED ? CRIER_EREPLACED : CRIER_EDENIED;
    client->barrier.state = CRIER_BARRIER_NONE;
    client->first_failure = 0;
    client->lost = 0;
    return verdict;
}

int crier_sync(crier *client, double timeout)
{
    int rc = enter(client, timeout);
    if (rc < 0)
        return rc;
    /* One that timed out is continued, or short waits would never outlast a long round trip. */
    const struct crier_barrier *last = &client->barrier;
    if (last->state == CRIER_BARRIER_NONE || last->mark != client->outbox.end ||
        last->version != client->subscriptions.version)
        set_barrier(client);
    rc = run_through_signals(client, timeout, is_synced);
    return leave(client, rc < 0 ? rc : take_verdict(client));
}

int crier_flush(crier *client)
{
    if (client == NULL)
        return CRIER_EINVAL;
    crier_write(client, INFINITY);
    return 0;
}
