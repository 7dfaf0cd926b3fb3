/*
 * link.h - a byte stream to one server: its lookup, its socket and its TLS. Knows no frames.
 *
 * A failure leaves the link as it is, with `fault` set, until crier_link_hang_up(). A failed write
 * shows only in the read that finds nothing more: the broker's last words may say why it closed.
 */
#ifndef CRIER_LIB_LINK_H
#define CRIER_LIB_LINK_H

#include "client/lib/resolver.h"
#include "client/lib/servers.h"
#include "client/lib/tls.h"

enum crier_link_state {
    CRIER_LINK_IDLE,
    CRIER_LINK_RESOLVING,
    CRIER_LINK_CONNECTING,
    CRIER_LINK_HANDSHAKING,
    CRIER_LINK_OPEN,
};

struct crier_link {
    enum crier_link_state state;
    int waiter, socket;
    bool drained; /* The last read took all that there was. */
    bool blocked; /* The socket takes no more for now, and the waiter watches for room. */
    bool broken;  /* A write failed. */
    struct crier_fault fault;
    struct crier_tls tls;
    struct crier_resolver resolver;
    struct crier_endpoints endpoints; /* Of the server; none until it is looked up. */
    size_t endpoint;                  /* Which of them is in use. */
};

/* Prepare for what these servers need. A link must be closed even if this fails. */
int crier_link_open(struct crier_link *link, const struct crier_servers *servers,
                    const char *ca_file);
void crier_link_close(struct crier_link *link);

/* Go as far toward the server as is possible now. 1 once open, 0 until then, or a negative code. */
int crier_link_dial(struct crier_link *link, const struct crier_server *server);

/* Back to idle. The next dial goes to the same endpoint. */
void crier_link_hang_up(struct crier_link *link);

/* False if the server has no other; the next dial then begins with a lookup, of any server. */
bool crier_link_next_endpoint(struct crier_link *link);

/* A count of bytes, 0 if none has come, or a negative code. */
ssize_t crier_link_read(struct crier_link *link, void *out, size_t capacity);

/* Returns how many bytes were taken. After 0, the next write must begin with the same ones. */
size_t crier_link_write(struct crier_link *link, const struct iovec *vectors, size_t count);

#endif
