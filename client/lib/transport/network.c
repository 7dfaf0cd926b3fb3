/*
 * network.c - a byte stream to a server, opened in steps: lookup, connection, TLS handshake.
 *
 * A lookup that takes longer than the client's timeout is not abandoned: the next attempt on that
 * server waits for the same answer. The system's resolver may give a silent name server 5 s before
 * it asks the next, so starting again each time would never succeed, and would pile up threads.
 */
#include "client/lib/transport/network.h"

#include "client/lib/platform/lookup.h"
#include "client/lib/platform/waiter.h"
#include "client/lib/transport/tls.h"

#include <assert.h>
#include <stdlib.h>

static_assert((int)CRIER_MAX_SPANS <= (int)CRIER_MAX_WRITE_SPANS, "a socket must take any write");

struct target {
    struct crier_address address;
    bool has_name; /* If this is false, `literal` is the one endpoint. */
    struct crier_endpoint literal;
    struct crier_socket lookup; /* This is open while an answer is awaited. */
};

struct network {
    struct crier_transport transport;
    struct crier_waiter waiter;
    struct crier_socket socket;
    struct crier_tls *tls;          /* This is NULL unless some server uses TLS. */
    struct crier_fault write_fault; /* A failed write is kept here for read() to report. */
    struct crier_endpoints endpoints;
    size_t endpoint; /* The index of the endpoint in use. */
    struct target *target;
    size_t target_count;
    struct target targets[];
};

static struct network *network_of(struct crier_transport *transport)
{
    return (struct network *)transport;
}

static int socket_failed(const struct crier_socket *socket, struct crier_fault *fault)
{
    return crier_fault_set(fault, CRIER_ECONNECT, "%s", socket->problem);
}

static void set_blocked(struct network *network, bool is_blocked)
{
    if (network->transport.is_blocked != is_blocked)
        crier_waiter_watch_output(&network->waiter, &network->socket, is_blocked);
    network->transport.is_blocked = is_blocked;
}

/* ---- Connecting. Each step returns 1 if it moved to a later state, 0 to wait, or a code. ---- */

static int begin_connecting(struct network *network, struct crier_fault *fault)
{
    if (!crier_socket_connect(&network->socket, &network->endpoints.at[network->endpoint]) ||
        !crier_waiter_add(&network->waiter, &network->socket))
        return socket_failed(&network->socket, fault);
    set_blocked(network, true);
    network->transport.state = CRIER_TRANSPORT_CONNECTING;
    return 1;
}

static int begin_resolving(struct network *network, struct crier_fault *fault)
{
    struct target *target = network->target;
    if ((!target->lookup.is_open && !crier_lookup_start(&target->lookup, &target->address)) ||
        !crier_waiter_add(&network->waiter, &target->lookup))
        return crier_fault_set(fault, CRIER_ECONNECT, "cannot look the name up: %s",
                               target->lookup.problem);
    network->transport.state = CRIER_TRANSPORT_RESOLVING;
    return 1;
}

static int begin_attempt(struct network *network, size_t server, struct crier_fault *fault)
{
    network->target = &network->targets[server];
    if (!network->target->has_name) {
        network->endpoints.at[0] = network->target->literal;
        network->endpoints.count = 1;
    }
    return network->endpoints.count > 0 ? begin_connecting(network, fault)
                                        : begin_resolving(network, fault);
}

static int finish_resolving(struct network *network, struct crier_fault *fault)
{
    struct crier_socket *lookup = &network->target->lookup;
    int rc = crier_lookup_read(&network->endpoints, lookup);
    if (rc == 0)
        return 0;
    crier_waiter_remove(&network->waiter, lookup);
    crier_socket_close(lookup);
    if (rc < 0)
        return crier_fault_set(fault, CRIER_ECONNECT, "the name does not resolve: %s",
                               lookup->problem);
    return begin_connecting(network, fault);
}

static int finish_connecting(struct network *network, struct crier_fault *fault)
{
    const struct target *target = network->target;
    int rc = crier_socket_check_connected(&network->socket);
    if (rc <= 0)
        return rc == 0 ? 0 : socket_failed(&network->socket, fault);
    if (target->address.transport != CRIER_TRANSPORT_TLS) {
        network->transport.state = CRIER_TRANSPORT_OPEN;
        return 1;
    }
    network->transport.state = CRIER_TRANSPORT_HANDSHAKING;
    network->transport.is_encrypted = true;
    if (!crier_tls_start(network->tls, &network->socket, target->address.host, target->has_name))
        return crier_fault_set_no_memory(fault);
    return 1;
}

static int finish_handshake(struct network *network, struct crier_fault *fault)
{
    enum crier_handshake status = crier_tls_continue_handshake(network->tls, fault);
    if (status == CRIER_HANDSHAKE_FAILED)
        return fault->error;
    set_blocked(network, status == CRIER_HANDSHAKE_WANTS_OUTPUT);
    network->transport.has_more = status == CRIER_HANDSHAKE_PAUSED;
    if (status == CRIER_HANDSHAKE_DONE)
        network->transport.state = CRIER_TRANSPORT_OPEN;
    return status == CRIER_HANDSHAKE_DONE;
}

static int network_connect(struct crier_transport *transport, size_t server,
                           struct crier_fault *fault)
{
    struct network *network = network_of(transport);
    int rc = 1;
    if (transport->state == CRIER_TRANSPORT_IDLE)
        rc = begin_attempt(network, server, fault);
    if (rc > 0 && transport->state == CRIER_TRANSPORT_RESOLVING)
        rc = finish_resolving(network, fault);
    if (rc > 0 && transport->state == CRIER_TRANSPORT_CONNECTING)
        rc = finish_connecting(network, fault);
    if (rc > 0 && transport->state == CRIER_TRANSPORT_HANDSHAKING)
        rc = finish_handshake(network, fault);
    crier_waiter_refresh(&network->waiter);
    return rc;
}

static void network_disconnect(struct crier_transport *transport)
{
    struct network *network = network_of(transport);
    if (transport->state == CRIER_TRANSPORT_RESOLVING)
        crier_waiter_remove(&network->waiter, &network->target->lookup);
    if (transport->is_encrypted)
        crier_tls_stop(network->tls);
    crier_waiter_remove(&network->waiter, &network->socket);
    crier_socket_close(&network->socket);
    network->write_fault.error = 0;
    *transport = (struct crier_transport){.ops = transport->ops};
}

static bool network_next_endpoint(struct crier_transport *transport)
{
    struct network *network = network_of(transport);
    if (++network->endpoint < network->endpoints.count)
        return true;
    network->endpoint = network->endpoints.count = 0;
    return false;
}

/* ---- The open stream ---- */

static int network_read(struct crier_transport *transport, void *out, size_t capacity,
                        struct crier_fault *fault)
{
    struct network *network = network_of(transport);
    network->socket.wants_arrival = transport->wants_arrival;
    int size;
    if (transport->is_encrypted) {
        size = crier_tls_read(network->tls, out, capacity, fault);
        /* OpenSSL gives one record at a time, and may hold more that the waiter cannot see. */
        transport->has_more = size > 0;
    } else {
        size = crier_socket_read(&network->socket, out, capacity);
        transport->has_more = size == (int)capacity;
        if (size < 0)
            return socket_failed(&network->socket, fault);
    }
    crier_waiter_refresh(&network->waiter);
    transport->arrival = network->socket.arrival;
    if (size != 0 || network->write_fault.error == 0)
        return size;
    *fault = network->write_fault;
    return fault->error;
}

static size_t network_write(struct crier_transport *transport, const struct span *spans,
                            size_t count)
{
    struct network *network = network_of(transport);
    if (network->write_fault.error != 0)
        return 0;
    int size;
    if (transport->is_encrypted)
        size = crier_tls_write(network->tls, spans[0], &network->write_fault);
    else if ((size = crier_socket_write(&network->socket, spans, count)) < 0)
        socket_failed(&network->socket, &network->write_fault);
    set_blocked(network, size <= 0);
    return size > 0 ? (size_t)size : 0;
}

static bool network_wait(struct crier_transport *transport, double seconds)
{
    return crier_waiter_wait(&network_of(transport)->waiter, seconds);
}

static int network_descriptor(const struct crier_transport *transport)
{
    return crier_waiter_descriptor(&((const struct network *)transport)->waiter);
}

/* This leaves the waiter's watches alone: in a forked child they are the parent's too. */
static void network_destroy(struct crier_transport *transport)
{
    struct network *network = network_of(transport);
    for (size_t i = 0; i < network->target_count; i++)
        crier_socket_close(&network->targets[i].lookup);
    crier_tls_free(network->tls);
    crier_socket_close(&network->socket);
    crier_waiter_close(&network->waiter);
    free(network);
}

static const struct crier_transport_ops network_ops = {
    .connect = network_connect,
    .disconnect = network_disconnect,
    .next_endpoint = network_next_endpoint,
    .read = network_read,
    .write = network_write,
    .wait = network_wait,
    .descriptor = network_descriptor,
    .destroy = network_destroy,
};

int crier_network_new(struct crier_transport **out, const struct crier_addresses *servers,
                      const char *ca_file)
{
    struct network *network = calloc(1, sizeof(*network) + servers->count * sizeof(struct target));
    if (network == NULL)
        return CRIER_ENOMEM;
    network->transport.ops = &network_ops;
    network->target_count = servers->count;

    int rc = crier_waiter_open(&network->waiter) ? 0 : CRIER_ESYSTEM;
    for (size_t i = 0; i < servers->count; i++) {
        struct target *target = &network->targets[i];
        crier_address_parse(&target->address, servers->at[i]);
        target->has_name = !crier_endpoint_from_literal(&target->literal, &target->address);
    }
    if (rc == 0 && servers->has_tls)
        rc = crier_tls_new(&network->tls, ca_file);
    if (rc < 0) {
        network_destroy(&network->transport);
        return rc;
    }
    *out = &network->transport;
    return 0;
}
