/*
 * link.c - a byte stream to one server, opened a step at a time.
 */
#include "client/lib/link.h"

#include <errno.h>

int crier_link_open(struct crier_link *link, const struct crier_servers *servers,
                    const char *ca_file)
{
    bool needs_names = false, needs_tls = false;
    for (size_t i = 0; i < servers->count; i++) {
        needs_names |= servers->all[i].has_name;
        needs_tls |= servers->all[i].address.transport == CRIER_TRANSPORT_TLS;
    }
    link->waiter = crier_waiter_open();
    if (link->waiter < 0)
        return CRIER_ESYSTEM;
    int rc = needs_names ? crier_resolver_open(&link->resolver, link->waiter) : 0;
    return rc == 0 && needs_tls ? crier_tls_open(&link->tls, ca_file) : rc;
}

void crier_link_close(struct crier_link *link)
{
    crier_link_hang_up(link);
    crier_tls_close(&link->tls);
    crier_resolver_close(&link->resolver);
    crier_descriptor_close(link->waiter);
}

static void set_blocked(struct crier_link *link, bool blocked)
{
    if (link->blocked != blocked)
        crier_waiter_watch_output(link->waiter, link->socket, blocked);
    link->blocked = blocked;
}

/* Each step returns 1 if it has moved the link to a later state, 0 to wait, or a negative code. */

static int begin_connecting(struct crier_link *link)
{
    link->socket = crier_socket_connect(&link->endpoints.at[link->endpoint]);
    int rc = link->socket < 0 ? link->socket : crier_waiter_add(link->waiter, link->socket);
    if (rc < 0)
        return crier_fault_from_errno(&link->fault, -rc);
    set_blocked(link, true);
    link->state = CRIER_LINK_CONNECTING;
    return 1;
}

static int begin(struct crier_link *link, const struct crier_server *server)
{
    if (!server->has_name) {
        link->endpoints.at[0] = server->literal;
        link->endpoints.count = 1;
    }
    if (link->endpoints.count > 0)
        return begin_connecting(link);
    crier_resolver_start(&link->resolver, &link->endpoints, &server->address);
    link->state = CRIER_LINK_RESOLVING;
    return 1;
}

static int finish_resolving(struct crier_link *link)
{
    int rc = crier_resolver_advance(&link->resolver, &link->fault);
    return rc > 0 ? begin_connecting(link) : rc;
}

static int finish_connecting(struct crier_link *link, const struct crier_server *server)
{
    int rc = crier_socket_connected(link->socket);
    if (rc < 0)
        return rc == -EAGAIN ? 0 : crier_fault_from_errno(&link->fault, -rc);
    if (server->address.transport != CRIER_TRANSPORT_TLS) {
        link->state = CRIER_LINK_OPEN;
        return 1;
    }
    link->state = CRIER_LINK_HANDSHAKING;
    rc = crier_tls_start(&link->tls, link->socket, server->address.host, server->has_name,
                         &link->fault);
    return rc < 0 ? rc : 1;
}

static int finish_handshake(struct crier_link *link)
{
    int rc = crier_tls_handshake(&link->tls, &link->fault);
    set_blocked(link, crier_tls_wants_to_write(&link->tls));
    if (rc > 0)
        link->state = CRIER_LINK_OPEN;
    return rc;
}

int crier_link_dial(struct crier_link *link, const struct crier_server *server)
{
    int rc = 1;
    if (link->state == CRIER_LINK_IDLE)
        rc = begin(link, server);
    if (rc > 0 && link->state == CRIER_LINK_RESOLVING)
        rc = finish_resolving(link);
    if (rc > 0 && link->state == CRIER_LINK_CONNECTING)
        rc = finish_connecting(link, server);
    if (rc > 0 && link->state == CRIER_LINK_HANDSHAKING)
        rc = finish_handshake(link);
    return rc;
}

void crier_link_hang_up(struct crier_link *link)
{
    crier_resolver_stop(&link->resolver);
    crier_tls_stop(&link->tls);
    if (link->socket >= 0)
        crier_waiter_remove(link->waiter, link->socket);
    crier_descriptor_close(link->socket);
    link->socket = -1;
    link->blocked = link->broken = false;
    link->state = CRIER_LINK_IDLE;
}

bool crier_link_next_endpoint(struct crier_link *link)
{
    if (++link->endpoint < link->endpoints.count)
        return true;
    link->endpoint = link->endpoints.count = 0;
    return false;
}

static ssize_t read_plain(struct crier_link *link, void *out, size_t capacity)
{
    ssize_t size = crier_socket_read(link->socket, out, capacity);
    if (size == 0)
        return crier_fault_set(&link->fault, CRIER_ECONNECT, "the broker closed the connection");
    if (size < 0)
        return size == -EAGAIN ? 0 : crier_fault_from_errno(&link->fault, (int)-size);
    return size;
}

static ssize_t write_plain(struct crier_link *link, const struct iovec *vectors, size_t count)
{
    ssize_t size = crier_socket_write(link->socket, vectors, count);
    if (size < 0)
        return size == -EAGAIN ? 0 : crier_fault_from_errno(&link->fault, (int)-size);
    return size;
}

ssize_t crier_link_read(struct crier_link *link, void *out, size_t capacity)
{
    bool secure = link->tls.connection != NULL;
    ssize_t size = secure ? crier_tls_read(&link->tls, out, capacity, &link->fault)
                          : read_plain(link, out, capacity);
    /* OpenSSL gives one record at a time, and may hold more that the waiter cannot see. */
    link->drained = secure ? size == 0 : size < (ssize_t)capacity;
    return size == 0 && link->broken ? link->fault.error : size;
}

size_t crier_link_write(struct crier_link *link, const struct iovec *vectors, size_t count)
{
    if (link->broken)
        return 0;
    ssize_t size = link->tls.connection != NULL
                       ? crier_tls_write(&link->tls, vectors[0], &link->fault)
                       : write_plain(link, vectors, count);
    link->broken = size < 0;
    set_blocked(link, size <= 0);
    return size > 0 ? (size_t)size : 0;
}
