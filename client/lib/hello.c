/*
 * hello.c - HELLO and its answer, which are outside the session's stream.
 *
 * Nothing else is written until the answer has come. That costs a round trip, and in return a
 * refusal puts nothing in doubt, and no frame is sent before the broker's limit on it is known.
 */
#include "client/lib/client.h"
#include "proto/pack.h"

enum {
    HELLO_ID = 1,
    MAX_TOKEN = 4 << 10,
    LARGEST_FRAME = 1 << 30
};

static void introduce_text(crier *client, const char *key, const char *text)
{
    if (text == NULL || text[0] == '\0')
        return;
    crier_pack_str_pair(&client->introduction, key, span_of(text));
    client->introduction_count++;
}

static void introduce_time(crier *client, const char *key, double seconds)
{
    if (seconds <= 0)
        return;
    crier_pack_uint_pair(&client->introduction, key, crier_milliseconds(seconds));
    client->introduction_count++;
}

static void introduce_flag(crier *client, const char *key, bool value)
{
    crier_pack_bool_pair(&client->introduction, key, value);
    client->introduction_count++;
}

static bool is_name(const char *text)
{
    return text == NULL || crier_text_is_name(span_of(text));
}

int crier_hello_prepare(crier *client, const crier_options *options)
{
    if (!is_name(options->name) || !is_name(options->key))
        return CRIER_ENAME;
    if (options->token != NULL && strlen(options->token) > MAX_TOKEN)
        return CRIER_EINVAL;
    introduce_text(client, "name", options->name);
    introduce_text(client, "key", options->key);
    introduce_text(client, "token", options->token);
    introduce_flag(client, "echo", options->echo == CRIER_ECHO_BROKER);
    introduce_flag(client, "hold", !options->observer);
    introduce_time(client, "gather_ms", options->gather);
    introduce_time(client, "linger_ms", options->linger);
    /* The broker waits longer than we do: it cannot tell a dead link from a game that is paused. */
    introduce_time(client, "idle_ms", 2 * options->timeout);
    return client->introduction.failed ? CRIER_ENOMEM : 0;
}

int crier_hello_build(crier *client)
{
    const struct crier_session *session = &client->session;
    struct crier_buffer *frame = &client->hello;
    crier_frame_begin(frame, CRIER_OP_HELLO, HELLO_ID, 2);
    crier_pack_uint(frame, CRIER_PROTOCOL_VERSION);
    crier_pack_map(frame, client->introduction_count + (client->will.size > 0) +
                              (session->is_resumable ? 2 : 0));
    crier_buffer_append(frame, crier_buffer_span(&client->introduction));
    if (client->will.size > 0) {
        crier_pack_key(frame, "will");
        crier_buffer_append(frame, crier_buffer_span(&client->will));
    }
    if (session->is_resumable) {
        crier_pack_key(frame, "session");
        crier_pack_bin(frame, (struct span){session->id, sizeof(session->id)});
        crier_pack_uint_pair(frame, "received", session->stream.received);
    }
    client->hello_left = crier_frame_end(frame);
    return frame->failed ? CRIER_ENOMEM : 0;
}

struct welcome {
    uint64_t max_frame, received;
    bool resumed;
    struct span session; /* Empty if it is not resumable. */
};

static bool read_welcome(struct welcome *out, struct span result)
{
    struct span value;
    *out = (struct welcome){0};
    if (crier_map_find(&value, result, "resumed"))
        crier_take_bool(&out->resumed, &value);
    if (crier_map_find(&value, result, "received"))
        crier_take_uint(&out->received, &value);
    if (crier_map_find(&value, result, "session"))
        crier_take_bin(&out->session, &value);
    return crier_map_find(&value, result, "max_frame") &&
           crier_take_uint(&out->max_frame, &value) &&
           (out->session.size == 0 || out->session.size == CRIER_SESSION_ID_SIZE);
}

static void go_online(crier *client)
{
    client->phase = CRIER_ONLINE;
    client->pulse.stalled = false;
    client->pulse.next_ping = crier_now() + client->options.timeout / 4;
    client->setback.error = 0;
    crier_servers_connected(&client->servers);
}

static int resume(crier *client, uint64_t offset, struct crier_fault *fault)
{
    struct crier_session *session = &client->session;
    if (!session->is_resumable ||
        crier_stream_can_resume(&session->stream, offset) != CRIER_RESUME_OK) {
        session->is_resumable = false;
        return crier_fault_set(fault, CRIER_EPROTOCOL, "the broker resumed at an impossible place");
    }
    crier_stream_resume(&session->stream, &client->pool, offset);
    go_online(client);
    crier_report(client, (crier_status){.kind = CRIER_RESUMED,
                                        .text = "connected again, with nothing missing"});
    return 0;
}

static void begin(crier *client, const struct welcome *welcome)
{
    struct crier_session *session = &client->session;
    bool follows_another = session->has_begun;
    crier_session_end(client);
    session->has_begun = true;
    session->is_resumable = span_copy(session->id, welcome->session).size > 0;
    session->max_frame = welcome->max_frame < LARGEST_FRAME ? welcome->max_frame : LARGEST_FRAME;
    go_online(client);

    crier_report(client, (crier_status){.kind = CRIER_CONNECTED, .text = "connected"});
    if (follows_another)
        crier_report(client,
                     (crier_status){.kind = CRIER_GAP,
                                    .count = -1,
                                    .text = "the last session ended: messages may be missing"});
}

static int refused(crier *client, const struct crier_frame *frame, struct crier_fault *fault)
{
    struct span code = crier_error_read(fault, frame);
    if (span_is(code, "bad_request"))
        client->session.is_resumable = false; /* Asking in the same way again would not help. */
    if (span_is(code, "unsupported"))         /* With id 0: our HELLO was not even read. */
        fault->error = frame->id == 0 ? CRIER_ETLS : CRIER_EPROTOCOL;
    return fault->error;
}

int crier_hello_answered(crier *client, const struct crier_frame *frame, struct crier_fault *fault)
{
    if (frame->op == CRIER_OP_ERROR)
        return refused(client, frame, fault);
    struct welcome welcome;
    if (frame->op != CRIER_OP_OK || frame->id != HELLO_ID || !read_welcome(&welcome, frame->fields))
        return crier_fault_set(fault, CRIER_EPROTOCOL, "%s (it did not answer HELLO)",
                               crier_strerror(CRIER_EPROTOCOL));
    if (welcome.resumed)
        return resume(client, welcome.received, fault);
    begin(client, &welcome);
    return 0;
}
