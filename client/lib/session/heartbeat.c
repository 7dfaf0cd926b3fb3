/*
 * heartbeat.c - timeouts, and the PINGs and ACKs that are due by the clock.
 */
#include "client/lib/session/heartbeat.h"

#include "client/lib/session/control.h"
#include "client/lib/session/outbox.h"
#include "client/lib/session/report.h"

#define LONGEST_PERIOD (CRIER_ACK_WITHIN_MS / 2000.0)

void crier_heartbeat_init(struct crier_engine *engine)
{
    double period = engine->options.timeout / 8;
    engine->heartbeat.period = period < LONGEST_PERIOD ? period : LONGEST_PERIOD;
    engine->heartbeat.next_tick = engine->environment.now() + engine->heartbeat.period;
}

void crier_heartbeat_restart(struct crier_engine *engine)
{
    engine->heartbeat.is_stalled = false;
    engine->heartbeat.next_ping = engine->environment.now() + engine->options.timeout / 4;
}

void crier_heartbeat_stall(struct crier_engine *engine, const char *reason)
{
    if (engine->heartbeat.is_stalled)
        return;
    engine->heartbeat.is_stalled = true;
    crier_send_ping(engine);
    crier_report(engine, (crier_status){.kind = CRIER_STALLED}, "%s", reason);
}

void crier_heartbeat_on_answer(struct crier_engine *engine)
{
    engine->heartbeat.ping_id = 0;
    if (!engine->heartbeat.is_stalled)
        return;
    engine->heartbeat.is_stalled = false;
    crier_report(engine, (crier_status){.kind = CRIER_RESUMED}, "the broker answers again");
}

static int explain_timeout(const struct crier_engine *engine, struct crier_fault *fault)
{
    static const char *const awaited[] = {
        [CRIER_TRANSPORT_RESOLVING] = "the name does not resolve: no name server answered",
        [CRIER_TRANSPORT_CONNECTING] = "the host did not answer",
        [CRIER_TRANSPORT_HANDSHAKING] = "the TLS handshake did not finish",
        [CRIER_TRANSPORT_OPEN] = "the broker said nothing",
    };
    enum crier_transport_state state = engine->environment.transport->state;
    int error = state == CRIER_TRANSPORT_HANDSHAKING ? CRIER_ETLS : CRIER_ECONNECT;
    crier_fault_set(fault, error, "%s in %g s", awaited[state], engine->options.timeout);
    if (state == CRIER_TRANSPORT_RESOLVING)
        fault->cause = CRIER_ESLOWLOOKUP;
    return error;
}

static void tick_online(struct crier_engine *engine, double now)
{
    struct crier_heartbeat *heartbeat = &engine->heartbeat;
    if (engine->session.stream.owes_ack)
        crier_send_ack(engine);

    if (now + heartbeat->period / 2 >= heartbeat->next_ping) {
        heartbeat->next_ping = now + engine->options.timeout / 4;
        crier_send_ping(engine);
    }
    if (heartbeat->silence > engine->options.timeout / 2)
        crier_heartbeat_stall(engine, "the broker is silent");
}

int crier_heartbeat_tick(struct crier_engine *engine, double now, struct crier_fault *fault)
{
    struct crier_heartbeat *heartbeat = &engine->heartbeat;
    heartbeat->next_tick = now + heartbeat->period;
    if (crier_barrier_has_passed(engine) && engine->barrier.ticks++ > 0)
        engine->barrier.state = CRIER_BARRIER_NONE; /* No crier_sync() came back for it. */

    /* In these states we are not listening, so silence means nothing. */
    if (engine->environment.transport->state == CRIER_TRANSPORT_IDLE ||
        engine->phase == CRIER_PHASE_RECOVERING || engine->phase == CRIER_PHASE_ENDED)
        return 0;
    heartbeat->silence += heartbeat->period;
    if (heartbeat->silence > engine->options.timeout)
        return explain_timeout(engine, fault);
    if (engine->phase == CRIER_PHASE_ONLINE)
        tick_online(engine, now);
    return 0;
}
