/*
 * outbox.c - queueing the program's requests. Each call does all of its work or none.
 */
#include "client/lib/session/outbox.h"

#include "proto/pack.h"

int crier_check_available(const struct crier_engine *engine, unsigned features)
{
    if (engine->is_closing)
        return CRIER_ECLOSED;
    if (engine->phase == CRIER_PHASE_ENDED)
        return engine->recovery.final_error;
    bool has_session = engine->phase == CRIER_PHASE_ONLINE || engine->session.is_resumable;
    return has_session && crier_session_lacks(&engine->session, features) ? CRIER_EOLDBROKER : 0;
}

/* One message may cross the limit, so that no size is refused for ever. */
static int check_space(const struct crier_engine *engine, unsigned features)
{
    int rc = crier_check_available(engine, features);
    const struct crier_stream *stream = &engine->session.stream;
    size_t held = crier_queue_size(&engine->outbox) + (size_t)(stream->end - stream->acknowledged);
    return rc < 0 || held < engine->options.max_queue ? rc : CRIER_EFULL;
}

int crier_outbox_begin_request(struct crier_request **out, struct crier_engine *engine,
                               enum crier_op op, struct span subject, unsigned features)
{
    /* A PING is how a program waits for space, so only the limit on requests applies to it. */
    int rc = op == CRIER_OP_PING ? crier_check_available(engine, 0) : check_space(engine, features);
    if (rc == 0)
        rc = crier_request_new(out, &engine->requests, op, subject);
    if (rc != 0)
        return rc;
    (*out)->features = features;
    (*out)->is_from_outbox = true;
    return 0;
}

bool crier_outbox_add_scratch(struct crier_engine *engine)
{
    return crier_queue_append(&engine->outbox, &engine->pool, crier_frame_end(&engine->scratch));
}

int crier_outbox_finish_request(struct crier_engine *engine, struct crier_request *request,
                                crier_reply_fn *on_reply, void *owner)
{
    if (!crier_outbox_add_scratch(engine)) {
        crier_request_release(&engine->requests, request);
        return CRIER_ENOMEM;
    }
    crier_request_set_callback(&engine->requests, request, on_reply, owner);
    return 0;
}

/* Build the frame at the end of the queue, without committing it. */
static int encode_in_place(struct span *out, struct crier_engine *engine, struct crier_queue *queue,
                           const struct crier_outgoing *message)
{
    if (message->args.min_size > engine->session.max_send)
        return CRIER_ETOOLARGE; /* We refuse it before spending memory on it. */
    uint8_t *space = crier_queue_reserve(queue, &engine->pool, crier_outgoing_max_size(message));
    if (space == NULL)
        return CRIER_ENOMEM;
    *out = (struct span){space, crier_outgoing_pack(space, message, engine->session.max_send)};
    return out->size > 0 ? 0 : CRIER_ETOOLARGE;
}

static int queue_for_broker(struct crier_engine *engine, const struct crier_outgoing *message)
{
    struct span frame;
    int rc = encode_in_place(&frame, engine, &engine->outbox, message);
    if (rc == 0)
        crier_queue_commit(&engine->outbox, frame.size);
    return rc;
}

static int queue_with_echo(struct crier_engine *engine, const struct crier_outgoing *message,
                           bool goes_to_broker)
{
    if (crier_queue_size(&engine->local) >= engine->options.max_local)
        return CRIER_EFULL;
    struct span frame;
    int rc = encode_in_place(&frame, engine, &engine->local, message);
    if (rc < 0)
        return rc;
    if (goes_to_broker && !crier_queue_append(&engine->outbox, &engine->pool, frame))
        return CRIER_ENOMEM;
    crier_queue_commit(&engine->local, frame.size);
    return goes_to_broker ? 0 : CRIER_LOCAL_ONLY;
}

int crier_outbox_add_message(struct crier_request **out, struct crier_engine *engine,
                             struct crier_outgoing *message, unsigned features, bool echoes)
{
    struct crier_request *request = NULL;
    int rc =
        crier_op_has_no_request(message->op)
            ? check_space(engine, features)
            : crier_outbox_begin_request(&request, engine, message->op, message->topic, features);
    if (request != NULL)
        message->id = request->id;

    if (echoes && (rc == 0 || rc == CRIER_EFULL || rc == CRIER_EREPLACED || rc == CRIER_EKICKED))
        rc = queue_with_echo(engine, message, rc == 0);
    else if (rc == 0)
        rc = queue_for_broker(engine, message);
    if (rc != 0)
        crier_request_release(&engine->requests, request);
    else if (out != NULL)
        *out = request;
    return rc;
}

void crier_barrier_set(struct crier_engine *engine)
{
    engine->barrier = (struct crier_barrier){.state = CRIER_BARRIER_WANTED,
                                             .position = engine->outbox.end,
                                             .version = engine->handlers.version};
}

void crier_barrier_extend(struct crier_engine *engine)
{
    if (!engine->is_closing && engine->barrier.state != CRIER_BARRIER_NONE)
        crier_barrier_set(engine);
}
