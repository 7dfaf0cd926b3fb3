/*
 * transport.h - all that the session engine knows of the outside: a byte stream to one server.
 *
 * network.c implements this with sockets, and memory.c with a broker inside the process. An
 * implementation embeds the struct and keeps its members up to date. Only wait() may block.
 */
#ifndef CRIER_TRANSPORT_TRANSPORT_H
#define CRIER_TRANSPORT_TRANSPORT_H

#include "client/lib/transport/fault.h"
#include "proto/span.h"

enum {
    CRIER_MAX_SPANS = 16 /* One write() is given at most this many spans. */
};

/* Each state before CRIER_TRANSPORT_OPEN has a timeout of its own. A transport may skip any. */
enum crier_transport_state {
    CRIER_TRANSPORT_IDLE,
    CRIER_TRANSPORT_RESOLVING,
    CRIER_TRANSPORT_CONNECTING,
    CRIER_TRANSPORT_HANDSHAKING,
    CRIER_TRANSPORT_OPEN,
};

struct crier_transport {
    const struct crier_transport_ops *ops;
    enum crier_transport_state state;
    bool is_encrypted;
    bool has_more;   /* The last connect() or read() may get further if it is repeated at once. */
    bool is_blocked; /* Writes are refused for now, and wait() returns when that changes. */
    /*
     * While the engine sets `wants_arrival`, `arrival` is when the last read()'s bytes reached
     * this machine, on the engine's clock, or 0 if that is not known. disconnect() clears both.
     */
    bool wants_arrival;
    double arrival;
};

/* After a negative result the engine calls disconnect() before it uses the transport again. */
struct crier_transport_ops {
    /*
     * Go as far as is possible now toward the server with this index in the client's list.
     * Returns 1 once the stream is open, 0 until then, or a negative code.
     */
    int (*connect)(struct crier_transport *transport, size_t server, struct crier_fault *fault);

    /* Return to CRIER_TRANSPORT_IDLE. The next connect() goes to the same endpoint. */
    void (*disconnect)(struct crier_transport *transport);

    /* Choose the server's next endpoint. After false, connect() may be given any server. */
    bool (*next_endpoint)(struct crier_transport *transport);

    /* Returns a count of bytes, 0 if none has come, or a negative code. */
    int (*read)(struct crier_transport *transport, void *out, size_t capacity,
                struct crier_fault *fault);

    /*
     * Returns how many bytes were taken. After 0, the next write must begin with the same spans,
     * which may have grown. A failed write is reported by the first read() that finds nothing,
     * because the broker's last frames may say why it closed.
     */
    size_t (*write)(struct crier_transport *transport, const struct span *spans, size_t count);

    /*
     * Returns the seconds after which read() must be called, even if nothing has come. Call this
     * before each wait. It is NULL if the transport has no timers.
     */
    double (*timeout)(struct crier_transport *transport);

    /* Block until there may be work or the time has passed. Returns false if a signal came. */
    bool (*wait)(struct crier_transport *transport, double seconds);

    /* Returns the result of crier_fd(). */
    int (*descriptor)(const struct crier_transport *transport);

    /* Free the transport in any state. It sends nothing, so a forked child may call it. */
    void (*destroy)(struct crier_transport *transport);

    bool is_in_process; /* The stream cannot die unnoticed, so a silent client is only paused. */
};

#endif
