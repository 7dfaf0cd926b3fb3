/*
 * entries.c - storing and pulling entries, with or without a condition.
 */
#include "client/lib/session/entries.h"

#include "client/lib/handlers/message.h"
#include "client/lib/session/outbox.h"
#include "client/lib/session/owned.h"
#include "client/lib/session/report.h"
#include "proto/pack.h"

static unsigned features_for(uint64_t if_version, unsigned history, unsigned flags)
{
    bool needs_watch = if_version != CRIER_ANY_VERSION || history > 0 || (flags & CRIER_OWNED);
    return (needs_watch ? CRIER_FEATURE_WATCH : 0U) |
           (flags & CRIER_META ? CRIER_FEATURE_META : 0U);
}

static bool is_echoed(const struct crier_engine *engine, unsigned flags)
{
    return engine->options.echo == CRIER_ECHO_LOCAL && (flags & CRIER_ANNOUNCE);
}

/* ---- Storing ---- */

static int queue_store(struct crier_request **out, struct crier_engine *engine,
                       struct crier_outgoing *message, const struct crier_store_options *options)
{
    crier_buffer_clear(&engine->scratch);
    crier_store_options_append(&engine->scratch, options);
    if (engine->scratch.failed)
        return CRIER_ENOMEM;
    message->options = crier_buffer_span(&engine->scratch);

    /*
     * A conditional store may fail, and one that is only echoed would never get its reply. So the
     * local echo of either waits for the OK.
     */
    bool is_conditional = options->if_version != CRIER_ANY_VERSION;
    bool echoes = is_echoed(engine, options->flags);
    bool echo_waits = is_conditional || options->has_reply;
    int rc = crier_outbox_add_message(
        out, engine, message, features_for(options->if_version, options->history, options->flags),
        echoes && !echo_waits);
    if (rc != 0)
        return rc;
    struct crier_request *request = *out;
    request->store.ttl = options->ttl;
    request->store.flags = options->flags;
    request->store.is_conditional = is_conditional;
    request->store.echoes_on_ok = echoes && echo_waits;
    if (options->flags & CRIER_META)
        crier_args_append(&request->subject, &message->args);
    request->is_withdrawn = request->subject.failed;
    return request->is_withdrawn ? CRIER_ENOMEM : 0;
}

int crier_store_begin(struct crier_request **out, struct crier_engine *engine,
                      struct crier_outgoing *message, const struct crier_store_options *options)
{
    struct crier_owned *owned =
        options->is_for_update ? NULL : crier_owned_find(engine, message->topic);
    int rc = options->flags & CRIER_OWNED ? crier_owned_get(&owned, engine, message->topic) : 0;
    if (rc == 0)
        rc = queue_store(out, engine, message, options);
    crier_owned_follow(engine, owned, rc == 0 ? *out : NULL);
    return rc;
}

static void echo_stored(struct crier_engine *engine, const crier_message *message)
{
    struct crier_buffer *frame = &engine->scratch;
    crier_frame_begin(frame, CRIER_OP_DISPATCH, 0, 2);
    crier_pack_str(frame, span_of(message->topic));
    crier_buffer_append(frame, message->args);
    if (!crier_queue_append(&engine->local, &engine->pool, crier_frame_end(frame)))
        crier_report_failure(engine, "echo", message->topic, crier_failure(CRIER_ENOMEM));
}

void crier_store_on_ok(struct crier_engine *engine, struct crier_request *request,
                       struct span result)
{
    const char *topic = crier_request_subject(request);
    struct crier_sender sender;
    crier_message message;
    if (!crier_message_init(&message, topic, crier_request_attachment(request), CRIER_FROM_REPLY))
        crier_message_init_empty(&message, topic, CRIER_FROM_REPLY);
    crier_message_read_meta(&message, &sender, result);
    if (request->store.echoes_on_ok)
        echo_stored(engine, &message);
    crier_complete_request(engine, request, crier_success(&message));
}

/* ---- Pulling ---- */

int crier_pull_begin(struct crier_request **out, struct crier_engine *engine, struct span topic,
                     uint64_t if_version, unsigned flags)
{
    int rc = crier_outbox_begin_request(out, engine, CRIER_OP_PULL, topic,
                                        features_for(if_version, 0, flags));
    if (rc < 0)
        return rc;
    struct crier_request *request = *out;
    bool is_conditional = if_version != CRIER_ANY_VERSION, wants_meta = flags & CRIER_META;
    request->store.flags = flags;

    struct crier_buffer *frame = &engine->scratch;
    crier_frame_begin(frame, CRIER_OP_PULL, request->id, 2);
    crier_pack_str(frame, topic);
    crier_pack_map(frame, 2 + (size_t)is_conditional + wants_meta);
    crier_pack_bool_pair(frame, "keep", flags & CRIER_KEEP);
    crier_pack_bool_pair(frame, "quiet", flags & CRIER_QUIET);
    if (is_conditional)
        crier_pack_uint_pair(frame, "if_version", if_version);
    if (wants_meta)
        crier_pack_bool_pair(frame, "meta", true);
    rc = crier_outbox_finish_request(engine, request, NULL, NULL);
    if (rc == 0 && !(flags & CRIER_KEEP))
        crier_owned_follow(engine, crier_owned_find(engine, topic), request);
    return rc;
}

void crier_pull_on_ok(struct crier_engine *engine, struct crier_request *request,
                      struct span result)
{
    struct span args;
    struct crier_sender sender;
    crier_message message;
    if (!crier_map_find(&args, result, "args") ||
        !crier_message_init(&message, crier_request_subject(request), args, CRIER_FROM_PULL)) {
        crier_complete_request(engine, request, crier_failure(CRIER_ENOTFOUND));
        return;
    }
    if (request->store.flags & CRIER_META)
        crier_message_read_meta(&message, &sender, result);
    crier_complete_request(engine, request, crier_success(&message));
}
