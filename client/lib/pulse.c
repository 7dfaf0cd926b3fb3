/*
 * pulse.c - noticing a silent broker, and letting the broker hear from us.
 *
 * Silence is counted in ticks, and a poll makes one tick at most, however late it comes. So time
 * for which the program itself was stopped is never held against the broker.
 */
#include "client/lib/client.h"

#define LONGEST_PERIOD (CRIER_ACK_WITHIN_MS / 2000.0)

void crier_pulse_start(crier *client)
{
    double period = client->options.timeout / 8;
    client->pulse.period = period < LONGEST_PERIOD ? period : LONGEST_PERIOD;
    client->pulse.next_tick = crier_now() + client->pulse.period;
}

void crier_pulse_stall(crier *client, const char *why)
{
    if (client->pulse.stalled)
        return;
    client->pulse.stalled = true;
    crier_send_ping(client); /* Its answer ends the stall. */
    crier_report(client, (crier_status){.kind = CRIER_STALLED, .text = why});
}

void crier_pulse_answered(crier *client)
{
    client->pulse.ping_id = 0;
    if (!client->pulse.stalled)
        return;
    client->pulse.stalled = false;
    crier_report(client, (crier_status){.kind = CRIER_RESUMED, .text = "the broker answers again"});
}

static void time_out(crier *client)
{
    static const char *const awaited[] = {
        [CRIER_LINK_RESOLVING] = "the name does not resolve: no name server answered",
        [CRIER_LINK_CONNECTING] = "the host did not answer",
        [CRIER_LINK_HANDSHAKING] = "the TLS handshake did not finish",
        [CRIER_LINK_OPEN] = "the broker said nothing",
    };
    struct crier_fault fault;
    crier_fault_set(&fault,
                    client->link.state == CRIER_LINK_HANDSHAKING ? CRIER_ETLS : CRIER_ECONNECT,
                    "%s in %g s", awaited[client->link.state], client->options.timeout);
    crier_connection_fail(client, &fault);
}

static void tick_online(crier *client, double now)
{
    struct crier_pulse *pulse = &client->pulse;
    if (client->session.stream.owes_ack)
        crier_send_ack(client);

    if (now + pulse->period / 2 >= pulse->next_ping) {
        pulse->next_ping = now + client->options.timeout / 4;
        crier_send_ping(client);
    }
    if (pulse->silence > client->options.timeout / 2)
        crier_pulse_stall(client, "the broker is silent");
}

void crier_pulse_advance(crier *client, double now)
{
    struct crier_pulse *pulse = &client->pulse;
    if (now < pulse->next_tick)
        return;
    pulse->next_tick = now + pulse->period;
    if (client->barrier.state == CRIER_BARRIER_PASSED && client->barrier.ticks++ > 0)
        client->barrier.state = CRIER_BARRIER_NONE; /* No crier_sync() came back for it. */
    if (client->link.state == CRIER_LINK_IDLE || client->phase == CRIER_ENDED)
        return;

    pulse->silence += pulse->period;
    if (pulse->silence > client->options.timeout)
        time_out(client);
    else if (client->phase == CRIER_ONLINE)
        tick_online(client, now);
}
