/*
 * client.h - the client, and how its parts call one another.
 *
 *     send.c -> outbox -> writer.c -> stream -> link -> inbox -> reader.c -> deliver.c, replies.c
 *
 * The outbox belongs to the client and the stream to one session. The writer moves frames across
 * only as fast as the socket takes them, so an ACK or PING never waits behind the whole queue, and
 * a session that ends takes little with it.
 *
 * Any function that runs a callback may find afterwards that handlers have come or gone, frames
 * have been queued or written, or the client is closing. The connection and the session change
 * only in crier_poll() itself, which a callback cannot enter.
 */
#ifndef CRIER_LIB_CLIENT_H
#define CRIER_LIB_CLIENT_H

#include "client/lib/link.h"
#include "client/lib/message.h"
#include "client/lib/queue.h"
#include "client/lib/requests.h"
#include "client/lib/subscriptions.h"
#include "proto/stream.h"
#include "proto/text.h"
#include "proto/topic.h"

#define CRIER_LONGEST_TIME 1.0e6 /* For an option: 11 days. */

enum crier_phase {
    CRIER_DIALING,  /* Or waiting for a server's turn. */
    CRIER_GREETING, /* HELLO is not yet answered. */
    CRIER_ONLINE,
    CRIER_ENDED, /* For good: replaced, or after BYE. */
};

struct crier_session {
    struct crier_stream stream;
    bool has_begun; /* This one, or an earlier one. */
    bool is_resumable;
    uint8_t id[CRIER_SESSION_ID_SIZE];
    size_t max_frame;
};

struct crier_pulse {
    double period, next_tick, next_ping;
    double silence;   /* Since the last sign of life. Counted in ticks: see pulse.c. */
    uint32_t ping_id; /* Of the one that is unanswered, or 0. */
    bool stalled;
};

/* The PING of crier_sync(), or the BYE of crier_close(). */
struct crier_barrier {
    enum {
        CRIER_BARRIER_NONE,
        CRIER_BARRIER_WANTED,
        CRIER_BARRIER_ASKED,
        CRIER_BARRIER_PASSED
    } state;
    uint32_t id;
    uint64_t mark;    /* It goes out after this much of the outbox, */
    uint64_t version; /* and covers the subscriptions as they then were. */
    unsigned ticks;   /* Since it was passed. */
};

/* The handlers for the last topic, since the next message is often on the same one. */
struct crier_audience {
    char topic[CRIER_MAX_TOPIC + 1];
    size_t topic_size;
    uint64_t version;                /* Of the subscriptions. */
    struct crier_handler **handlers; /* By handle. Has room for all that there are. */
    size_t count, capacity;
};

struct crier_inbox {
    struct crier_buffer bytes;
    size_t used;     /* What comes before this has been acted on. */
    bool unfinished; /* The last poll ran out of time with more, perhaps, to read. */
};

struct crier {
    crier_options options; /* With defaults filled in, and no strings. */
    enum crier_phase phase;
    struct crier_servers servers;
    struct crier_link link;
    struct crier_fault setback; /* Why the current server's endpoints have failed so far. */
    struct crier_session session;
    struct crier_pulse pulse;
    struct crier_barrier barrier;

    struct crier_buffer introduction; /* The options of HELLO that never change, packed. */
    size_t introduction_count;
    struct crier_buffer will;  /* Packed, or empty. */
    struct crier_buffer hello; /* The frame. */
    struct span hello_left;    /* What is not yet written of it. */

    struct crier_pool pool;
    struct crier_queue outbox, local;
    struct crier_buffer scratch; /* For building one frame. */
    bool starved;                /* The writer lacked memory or an id, or met an oversized frame. */
    char checked_topic[CRIER_MAX_TOPIC + 1]; /* The last that was sent to. */
    size_t checked_size;
    struct crier_inbox inbox;
    struct crier_requests requests;
    struct crier_subscriptions subscriptions;
    struct crier_audience audience;

    int first_failure; /* Since the last crier_sync(), */
    size_t lost;       /* and how many messages were refused or are in doubt since then. */

    unsigned callbacks; /* Run by this call. */
    bool is_polling;
    bool is_closing;
    bool is_muted; /* A callback closed the client, and may have freed the owners. */
    double close_timeout;
};

static inline uint64_t crier_milliseconds(double seconds)
{
    uint64_t rounded = (uint64_t)(seconds * 1000 + 0.5);
    return rounded == 0 && seconds > 0 ? 1 : rounded; /* To the broker, 0 often means never. */
}

/* Whether a frame with this op is something of the program's that could be lost. */
static inline bool crier_op_is_message(uint64_t op)
{
    return op == CRIER_OP_DISPATCH || op == CRIER_OP_CACHE || op == CRIER_OP_PULL;
}

/* ---- open.c ---- */

void crier_client_free(crier *client);

/* ---- status.c ---- */

/* Tell the program. `server` and `topic` may be left NULL. */
void crier_report(crier *client, crier_status status);

/* The same with a text to format, which may hold any bytes. */
__attribute__((format(printf, 3, 4))) void crier_reportf(crier *client, crier_status status,
                                                         const char *format, ...);

/* Keep a failure for crier_sync() and crier_close() to return. */
void crier_note_failure(crier *client, int error, size_t lost);

/* Release a request, and give the result to its callback. */
void crier_conclude(crier *client, struct crier_request *request, int result,
                    const crier_message *message);

/* ---- connection.c ---- */

/* Go as far toward a broker as is possible now. */
void crier_connection_advance(crier *client, double now);

/* Give up this connection, or this attempt at one. */
void crier_connection_fail(crier *client, const struct crier_fault *fault);

/* ---- hello.c ---- */

/* Each returns 0 or a negative code. */
int crier_hello_prepare(crier *client, const crier_options *options);
int crier_hello_build(crier *client);
int crier_hello_answered(crier *client, const struct crier_frame *frame, struct crier_fault *fault);

/* ---- session.c ---- */

/* Report what is in doubt, and put what was never written back for the next session. */
void crier_session_end(crier *client);

/* There will be no other session: fail all that waits with `error`. */
void crier_session_abandon(crier *client, int error);

/* Whether a message is still to be sent, or to be confirmed. */
bool crier_session_has_messages(const crier *client);

/* ---- pulse.c ---- */

void crier_pulse_start(crier *client);
void crier_pulse_advance(crier *client, double now);
void crier_pulse_stall(crier *client, const char *why);
void crier_pulse_answered(crier *client);

/* ---- writer.c ---- */

/* Write until all is written, the socket is full or the deadline has passed. Runs no callback. */
void crier_write(crier *client, double deadline);

/* Report and drop the frames at the front of the outbox that this broker would not take. */
void crier_drop_oversized(crier *client);

bool crier_writer_has_work(const crier *client);

/* ---- control.c. These add to the stream; false means for lack of memory or an id. ---- */

bool crier_session_append(crier *client, struct span frames);

/* The SUBSCRIBE or UNSUBSCRIBE that the change calls for, if any. */
bool crier_send_change(crier *client, const struct crier_change *change);
bool crier_send_barrier(crier *client);

/* To learn that the broker lives and has all before it. If these two fail, they stay due. */
void crier_send_ping(crier *client);
void crier_send_ack(crier *client);

/* ---- reader.c ---- */

/* Read and act on frames until there are no more, or `clock` has passed the deadline. */
void crier_read(crier *client, double clock(void), double deadline);

/* ---- replies.c. Both return 0, or a negative code if the connection cannot go on. ---- */

int crier_on_ok(crier *client, const struct crier_frame *frame, struct crier_fault *fault);
int crier_on_error(crier *client, const struct crier_frame *frame, struct crier_fault *fault);

/* What an ERROR frame says. Returns its code as it is on the wire. */
struct span crier_error_read(struct crier_fault *out, const struct crier_frame *frame);

/* ---- deliver.c ---- */

/* Run the handlers for a DISPATCH or CACHE frame of the broker's. False if it is malformed. */
bool crier_deliver(crier *client, const struct crier_frame *frame);

/* Run the handlers for the client's own messages that are queued now. */
void crier_deliver_local(crier *client);

/* ---- send.c ---- */

/* Queue the request for the page after `cursor`, a packed value. Returns 0 or a negative code. */
int crier_ask_next_page(crier *client, struct crier_request *request, struct span cursor);

/* ---- poll.c ---- */

/* Work has been queued on behalf of an earlier request, and crier_sync() must wait for it too. */
void crier_barrier_extend(crier *client);

#endif
