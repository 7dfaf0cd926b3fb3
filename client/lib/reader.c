/*
 * reader.c - from the link's bytes to frames, and from each frame to what acts on it.
 *
 * The socket is read only when no whole frame is left. So a program that is slow holds no backlog
 * of its own: that stays with the broker, which can thin it out or say what it dropped.
 */
#include "client/lib/client.h"

#include <inttypes.h>

enum {
    READ_SIZE = 64 << 10
};

static int malformed(struct crier_fault *fault, const char *problem)
{
    return crier_fault_set(fault, CRIER_EPROTOCOL, "%s (%s)", crier_strerror(CRIER_EPROTOCOL),
                           problem);
}

static int on_ack(crier *client, const struct crier_frame *frame, struct crier_fault *fault)
{
    struct span fields = frame->fields;
    uint64_t offset;
    if (!crier_take_uint(&offset, &fields) ||
        !crier_stream_acknowledge(&client->session.stream, &client->pool, offset))
        return malformed(fault, "it acknowledged what was never sent");
    return 0;
}

static void on_gap(crier *client, const struct crier_frame *frame)
{
    struct span fields = frame->fields;
    uint64_t dropped;
    if (crier_take_uint(&dropped, &fields) && dropped <= INT64_MAX) {
        crier_reportf(client, (crier_status){.kind = CRIER_GAP, .count = (int64_t)dropped},
                      "the broker dropped %" PRIu64 " message%s: this client fell behind", dropped,
                      dropped == 1 ? "" : "s");
        return;
    }
    /* The back plane is back. Only a replay can show what was cached elsewhere meanwhile. */
    crier_subscriptions_replay(&client->subscriptions);
    crier_barrier_extend(client);
    crier_report(client, (crier_status){.kind = CRIER_GAP,
                                        .count = -1,
                                        .text = "messages from other brokers may be missing"});
}

static int act(crier *client, const struct crier_frame *frame, struct crier_fault *fault)
{
    if (client->phase == CRIER_GREETING)
        return crier_hello_answered(client, frame, fault);

    crier_stream_receive(&client->session.stream, frame->raw.size, frame->op == CRIER_OP_ACK);
    switch (frame->op) {
    case CRIER_OP_DISPATCH:
    case CRIER_OP_CACHE:
        return crier_deliver(client, frame) ? 0 : malformed(fault, "a message lacks topic or args");
    case CRIER_OP_ACK:
        return on_ack(client, frame, fault);
    case CRIER_OP_OK:
        return crier_on_ok(client, frame, fault);
    case CRIER_OP_ERROR:
        return crier_on_error(client, frame, fault);
    case CRIER_OP_GAP:
        on_gap(client, frame);
        return 0;
    case CRIER_OP_HELD:
        crier_pulse_stall(client, "the broker is holding this client back for a slow receiver");
        return 0;
    default:
        return 0; /* A later broker's. */
    }
}

static struct span unread(const struct crier_inbox *inbox)
{
    return span_skip(crier_buffer_span(&inbox->bytes), inbox->used);
}

/* Any text passes for a short length, so another kind of server is known by its second byte. */
static int check_first_bytes(struct span bytes, struct crier_fault *fault)
{
    enum {
        TLS_ALERT = 0x15,
        TLS_MAJOR_VERSION = 3,
        FIRST_NOT_ASCII = 0x80
    };
    if (bytes.size < 2 || bytes.data[0] >= FIRST_NOT_ASCII || bytes.data[1] >= FIRST_NOT_ASCII)
        return 0;
    if (bytes.data[0] == TLS_ALERT && bytes.data[1] == TLS_MAJOR_VERSION)
        return crier_fault_set(fault, CRIER_ETLS, "this port speaks TLS: use tls://");
    return malformed(fault, "another kind of server is on this port");
}

static int explain_hang_up(const crier *client, struct crier_fault *fault)
{
    *fault = client->link.fault;
    if (client->phase != CRIER_GREETING || client->link.tls.connection != NULL)
        return fault->error;
    return crier_fault_set(fault, fault->error,
                           "it hung up without an answer; if it speaks TLS, use tls://");
}

/* 1 if bytes came, 0 if not, or a negative code. */
static int fill(crier *client, struct crier_fault *fault)
{
    struct crier_buffer *bytes = &client->inbox.bytes;
    crier_buffer_consume(bytes, client->inbox.used);
    client->inbox.used = 0;
    uint8_t *room = crier_buffer_reserve(bytes, READ_SIZE);
    if (room == NULL)
        return crier_fault_no_memory(fault);
    ssize_t size = crier_link_read(&client->link, room, READ_SIZE);
    if (size < 0)
        return explain_hang_up(client, fault);
    bytes->size += (size_t)size;
    return size > 0;
}

/* 1 if a frame was acted on, 0 if no whole one is there, or a negative code. */
static int take_frame(crier *client, struct crier_fault *fault)
{
    bool is_first = client->phase == CRIER_GREETING;
    if (is_first && check_first_bytes(unread(&client->inbox), fault) < 0)
        return fault->error;
    size_t limit = is_first ? CRIER_MAX_HELLO : client->session.max_frame + CRIER_FRAME_SLACK;
    struct crier_frame frame;
    enum crier_frame_status status =
        crier_frame_read(&frame, unread(&client->inbox), limit, CRIER_REPLY_DEPTH);
    if (status != CRIER_FRAME_OK)
        return status == CRIER_FRAME_PARTIAL ? 0 : malformed(fault, crier_frame_problem(status));
    client->inbox.used += frame.raw.size;
    int rc = act(client, &frame, fault);
    return rc < 0 ? rc : 1;
}

/* 1 if the deadline came first, 0 if all is read, or a negative code. */
static int read_until(crier *client, double clock(void), double deadline, struct crier_fault *fault)
{
    bool may_have_more = true;
    do {
        int rc = take_frame(client, fault);
        if (rc == 0 && may_have_more) {
            rc = fill(client, fault);
            may_have_more = !client->link.drained;
        }
        if (rc <= 0 || client->phase == CRIER_ENDED)
            return rc < 0 ? rc : 0;
        client->pulse.silence = 0;
    } while (clock() < deadline);
    return 1;
}

void crier_read(crier *client, double clock(void), double deadline)
{
    if (client->phase != CRIER_GREETING && client->phase != CRIER_ONLINE)
        return;
    struct crier_fault fault;
    int rc = read_until(client, clock, deadline, &fault);
    client->inbox.unfinished = rc > 0;
    if (rc == CRIER_EPROTOCOL && client->phase == CRIER_ONLINE)
        client->session.is_resumable = false; /* It would only bring the same bytes again. */
    if (rc < 0)
        crier_connection_fail(client, &fault);
}
