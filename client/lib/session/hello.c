/*
 * hello.c - beginning or resuming a session.
 */
#include "client/lib/session/hello.h"

#include "client/lib/session/errors.h"
#include "client/lib/session/heartbeat.h"
#include "client/lib/session/owned.h"
#include "client/lib/session/pacing.h"
#include "client/lib/session/recovery.h"
#include "client/lib/session/report.h"
#include "client/lib/session/settings.h"
#include "client/lib/session/watches.h"
#include "proto/pack.h"

enum {
    HELLO_ID = 1,
    LARGEST_FRAME = 1 << 30
};

/* ---- The request ---- */

static void add_text(struct crier_hello *hello, const char *key, const char *text)
{
    if (text == NULL || text[0] == '\0')
        return;
    crier_pack_str_pair(&hello->options, key, span_of(text));
    hello->option_count++;
}

static void add_time(struct crier_hello *hello, const char *key, double seconds)
{
    if (seconds <= 0)
        return;
    crier_pack_uint_pair(&hello->options, key, crier_milliseconds(seconds));
    hello->option_count++;
}

static void add_flag(struct crier_hello *hello, const char *key, bool value)
{
    crier_pack_bool_pair(&hello->options, key, value);
    hello->option_count++;
}

int crier_hello_init(struct crier_hello *hello, const crier_options *options, bool is_in_process)
{
    add_text(hello, "name", options->name);
    add_text(hello, "key", options->key);
    add_flag(hello, "echo", options->echo == CRIER_ECHO_BROKER);
    add_flag(hello, "hold", !options->observer);
    add_time(hello, "gather_ms", options->gather);
    add_time(hello, "linger_ms", options->linger);
    /* The broker waits longer than we do: it cannot tell a dead connection from a paused game. */
    add_time(hello, "idle_ms", is_in_process ? 0 : 2 * options->timeout);
    return hello->options.failed ? CRIER_ENOMEM : 0;
}

void crier_hello_free(struct crier_hello *hello)
{
    crier_buffer_free(&hello->options);
    crier_buffer_free(&hello->frame);
}

static void pack_setting(struct crier_buffer *frame, const char *key, struct crier_setting *setting)
{
    setting->serial_in_hello = setting->serial;
    if (setting->newest.packed.size == 0)
        return;
    crier_pack_key(frame, key);
    crier_buffer_append(frame, crier_buffer_span(&setting->newest.packed));
}

int crier_hello_build(struct crier_engine *engine)
{
    struct crier_hello *hello = &engine->hello;
    struct crier_setting *token = &engine->settings.token, *will = &engine->settings.will;
    const struct crier_session *session = &engine->session;
    struct crier_buffer *frame = &hello->frame;
    crier_frame_begin(frame, CRIER_OP_HELLO, HELLO_ID, 2);
    crier_pack_uint(frame, CRIER_PROTOCOL_VERSION);
    crier_pack_map(frame, hello->option_count + (token->newest.packed.size > 0) +
                              (will->newest.packed.size > 0) + (session->is_resumable ? 2 : 0));
    crier_buffer_append(frame, crier_buffer_span(&hello->options));
    pack_setting(frame, "token", token);
    pack_setting(frame, "will", will);
    if (session->is_resumable) {
        crier_pack_key(frame, "session");
        crier_pack_bin(frame, (struct span){session->id, sizeof(session->id)});
        crier_pack_uint_pair(frame, "received", session->stream.received);
    }
    hello->unwritten = crier_frame_end(frame);
    crier_pacing_on_hello(engine);
    return frame->failed ? CRIER_ENOMEM : 0;
}

/* ---- The answer ---- */

struct welcome {
    uint64_t max_frame, max_send, received;
    unsigned features;
    bool resumed;
    struct span session; /* This is empty if the session is not resumable. */
};

static unsigned read_features(struct span list)
{
    /* The names are in the order of their bits. */
    static const char *const names[] = {"meta", "call", "watch", "will", "auth", "pace"};
    unsigned features = 0;
    uint32_t count = 0;
    struct span name;
    crier_take_array(&count, &list);
    while (count-- > 0 && crier_take_str(&name, &list))
        for (size_t bit = 0; bit < sizeof(names) / sizeof(*names); bit++)
            features |= (unsigned)span_is(name, names[bit]) << bit;
    return features;
}

static bool read_welcome(struct welcome *out, struct span result)
{
    struct span value;
    *out = (struct welcome){.max_send = UINT64_MAX};
    if (crier_map_find(&value, result, "features"))
        out->features = read_features(value);
    if (crier_map_find(&value, result, "max_send"))
        crier_take_uint(&out->max_send, &value);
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

static void go_online(struct crier_engine *engine)
{
    engine->phase = CRIER_PHASE_ONLINE;
    engine->endpoint_error.error = 0;
    crier_heartbeat_restart(engine);
    crier_servers_on_connected(&engine->servers);
}

/* A session may resume on a restarted broker that has other limits and features. */
static void adopt_limits(struct crier_engine *engine, const struct welcome *welcome)
{
    struct crier_session *session = &engine->session;
    size_t max_frame = welcome->max_frame < LARGEST_FRAME ? welcome->max_frame : LARGEST_FRAME;
    session->max_send = welcome->max_send < max_frame ? welcome->max_send : max_frame;
    /* The rest of a resumed stream may hold frames from before the limit was lowered. */
    if (!welcome->resumed || max_frame > session->max_frame)
        session->max_frame = max_frame;
    session->features = welcome->features;
    engine->delivery.trusts_meta = welcome->features & CRIER_FEATURE_META;
}

static int resume_session(struct crier_engine *engine, const struct welcome *welcome,
                          struct crier_fault *fault)
{
    struct crier_session *session = &engine->session;
    uint64_t offset = welcome->received;
    if (!session->is_resumable ||
        crier_stream_can_resume(&session->stream, offset) != CRIER_RESUME_OK) {
        session->is_resumable = false;
        return crier_fault_set(fault, CRIER_EPROTOCOL,
                               "the broker resumed at an impossible offset");
    }
    crier_stream_resume(&session->stream, &engine->pool, offset);
    crier_pacing_void_stale_frames(engine);
    adopt_limits(engine, welcome);
    go_online(engine);
    crier_report(engine, (crier_status){.kind = CRIER_RESUMED},
                 "connected again, with nothing missing");
    return 0;
}

static void accept_new_session(struct crier_engine *engine, const struct welcome *welcome)
{
    struct crier_session *session = &engine->session;
    crier_recovery_begin(engine);
    engine->phase = CRIER_PHASE_RECOVERING;
    engine->pacing.last_pace_end = 0;
    session->number++;
    session->is_resumable = span_copy(session->id, welcome->session).size > 0;
    adopt_limits(engine, welcome);
}

void crier_hello_open_session(struct crier_engine *engine)
{
    go_online(engine);
    crier_owned_renew(engine);
    crier_watches_renew(engine, true);
    crier_report(engine, (crier_status){.kind = CRIER_CONNECTED}, "connected");
    if (engine->session.number > 1)
        crier_report(engine, (crier_status){.kind = CRIER_GAP, .count = -1},
                     "the last session ended: messages may be missing");
}

/* We still send such a token, since a broker without users accepts any. */
static const char *find_token_flaw(struct span packed)
{
    static const char white_space[] = " \t\n\v\f\r";
    struct span token;
    if (!crier_take_str(&token, &packed) || token.size == 0)
        return NULL;
    int last = token.data[token.size - 1];
    if (last == '\n' || last == '\r')
        return "the token ends with a newline";
    if (strchr(white_space, last) != NULL)
        return "the token ends with white space";
    return strchr(white_space, token.data[0]) != NULL ? "the token begins with white space" : NULL;
}

static int explain_refusal(struct crier_engine *engine, const struct crier_frame *frame,
                           struct crier_fault *fault)
{
    struct crier_fault reason;
    enum crier_code code = crier_error_read(&reason, frame).code;
    const char *flaw = find_token_flaw(crier_buffer_span(&engine->settings.token.newest.packed));
    if (code == CRIER_CODE_DENIED && flaw != NULL)
        return crier_fault_set(fault, reason.error, "%s (%s)", reason.text, flaw);
    *fault = reason;
    if (code == CRIER_CODE_BAD_REQUEST)
        engine->session.is_resumable = false; /* Asking in the same way again would not help. */
    /* With id 0 our HELLO was not even read, because the port expects TLS. */
    if (code == CRIER_CODE_UNSUPPORTED)
        fault->error = frame->id == 0 ? CRIER_ETLS : CRIER_EPROTOCOL;
    return fault->error;
}

int crier_hello_on_answer(struct crier_engine *engine, const struct crier_frame *frame,
                          struct crier_fault *fault)
{
    if (frame->op == CRIER_OP_ERROR)
        return explain_refusal(engine, frame, fault);
    struct welcome welcome;
    if (frame->op != CRIER_OP_OK || frame->id != HELLO_ID || engine->hello.unwritten.size > 0 ||
        !read_welcome(&welcome, frame->fields))
        return crier_fault_set(fault, CRIER_EPROTOCOL, "%s (it did not answer HELLO)",
                               crier_strerror(CRIER_EPROTOCOL));
    crier_settings_on_welcome(&engine->settings, welcome.resumed);
    crier_pacing_on_welcome(engine);
    if (welcome.resumed)
        return resume_session(engine, &welcome, fault);
    accept_new_session(engine, &welcome);
    return 0;
}
