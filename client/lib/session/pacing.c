/*
 * pacing.c - the engine's side of pacing: which polls the pacer may learn from, and PACE itself.
 *
 * A PACE counts from the moment at which the broker reads it. So a new schedule is sent only into
 * an empty stream, and one that a resume would send again is first made harmless.
 */
#include "client/lib/session/pacing.h"

#include "client/lib/session/control.h"
#include "client/lib/session/outbox.h"
#include "proto/pack.h"

enum {
    BYTES_WRITTEN_EARLY = 16 << 10, /* A broker does not let this many bytes wait. */
    QUIET_POLLS_BEFORE_SLEEP = 64
};

void crier_pacing_on_hello(struct crier_engine *engine)
{
    engine->pacing.hello_time = engine->environment.now();
    engine->environment.transport->wants_arrival = !engine->pacing.is_off;
}

void crier_pacing_on_welcome(struct crier_engine *engine)
{
    struct crier_transport *transport = engine->environment.transport;
    struct crier_pacing *pacing = &engine->pacing;
    double arrival = transport->arrival > 0 ? transport->arrival : engine->environment.now();
    crier_pacer_init(&pacing->pacer, arrival - pacing->hello_time);
    transport->wants_arrival = false;
}

void crier_pacing_void_stale_frames(struct crier_engine *engine)
{
    const struct crier_stream *stream = &engine->session.stream;
    if (engine->pacing.last_pace_end <= stream->written)
        return;
    struct crier_stream_walk walk = crier_stream_walk_begin(stream);
    struct crier_own_frame frame;
    while (walk.offset < engine->pacing.last_pace_end && crier_stream_walk_next(&frame, &walk))
        if (frame.op == CRIER_OP_PACE)
            crier_own_frame_set_last(frame.raw, 0);
}

static bool send_pace(struct crier_engine *engine, struct crier_pace pace)
{
    struct crier_buffer *frame = &engine->scratch;
    crier_frame_begin(frame, CRIER_OP_PACE, 0, 2);
    crier_pack_uint(frame, pace.first_us);
    crier_pack_uint(frame, UINT32_MAX); /* The period has a fixed width, so it can be replaced. */
    if (!frame->failed)
        crier_own_frame_set_last(crier_buffer_span(frame), pace.period_us);
    if (!crier_send_scratch(engine, NULL))
        return false;
    engine->pacing.last_pace_end = engine->session.stream.end;
    if (pace.needs_flush)
        crier_send_ping(engine);
    return true;
}

/* Returns whether a PACE was sent. One that finds no memory is asked for again at the next poll. */
static bool update_broker(struct crier_engine *engine)
{
    struct crier_pacer *pacer = &engine->pacing.pacer;
    struct crier_schedule before = pacer->schedule;
    struct crier_pace pace;
    if (engine->phase != CRIER_PHASE_ONLINE || !crier_stream_is_open(engine) ||
        !crier_pacer_decide(&pace, pacer, engine->environment.now()))
        return false;
    if (send_pace(engine, pace))
        return true;
    pacer->schedule = before;
    return false;
}

static bool can_pace(const struct crier_engine *engine)
{
    return !engine->pacing.is_off && !crier_session_lacks(&engine->session, CRIER_FEATURE_PACE) &&
           !engine->heartbeat.is_stalled && !crier_stream_has_output(&engine->session.stream);
}

/* Returns whether the newest bytes that this poll read can only have come in a paced write. */
static bool has_clean_arrival(const struct crier_engine *engine)
{
    const struct crier_transport *transport = engine->environment.transport;
    const struct crier_pacing *pacing = &engine->pacing;
    return transport->wants_arrival && transport->arrival > 0 && !engine->has_more &&
           !pacing->has_urgent_frame && pacing->bytes > 0 && pacing->bytes < BYTES_WRITTEN_EARLY;
}

bool crier_pacing_on_poll(struct crier_engine *engine, double began)
{
    struct crier_transport *transport = engine->environment.transport;
    struct crier_pacing *pacing = &engine->pacing;
    pacing->quiet_polls = pacing->bytes > 0 ? 0 : pacing->quiet_polls + 1;
    bool is_quiet = pacing->quiet_polls >= QUIET_POLLS_BEFORE_SLEEP;
    if (is_quiet || !can_pace(engine))
        crier_pacer_interrupt(&pacing->pacer);
    else
        crier_pacer_on_poll(&pacing->pacer, began);
    if (has_clean_arrival(engine))
        crier_pacer_on_arrival(&pacing->pacer, transport->arrival);
    pacing->bytes = 0;
    pacing->has_urgent_frame = false;

    bool has_sent = update_broker(engine);
    pacing->is_awake = !is_quiet || crier_pacer_is_pacing(&pacing->pacer);
    if (engine->phase == CRIER_PHASE_ONLINE)
        transport->wants_arrival = crier_pacer_has_rhythm(&pacing->pacer);
    return has_sent;
}

void crier_pacing_interrupt(struct crier_engine *engine)
{
    crier_pacer_interrupt(&engine->pacing.pacer);
    if (engine->phase == CRIER_PHASE_ONLINE)
        engine->environment.transport->wants_arrival = false;
    if (crier_pacer_is_pacing(&engine->pacing.pacer))
        update_broker(engine);
}

void crier_pacing_turn_off(struct crier_engine *engine)
{
    engine->pacing.is_off = true;
    engine->has_more |= crier_pacer_is_pacing(&engine->pacing.pacer);
}
