/*
 * recovery.c - accounting for every request when a session ends, one stage after another.
 */
#include "client/lib/session/recovery.h"

#include "client/lib/session/encode.h"
#include "client/lib/session/events.h"
#include "client/lib/session/report.h"
#include "client/lib/session/worker.h"

enum {
    BYTES_PER_SLICE = 4 << 10 /* We look at the clock after handling about this much of a queue. */
};

bool crier_has_pending_messages(const struct crier_engine *engine)
{
    if (crier_queue_size(&engine->outbox) > 0 ||
        engine->requests.messages[CRIER_REQUEST_IN_SESSION] > 0)
        return true;
    const struct crier_stream *stream = &engine->session.stream;
    struct crier_own_frame frame;
    for (struct crier_stream_walk walk = crier_stream_walk_begin(stream);
         crier_stream_walk_next(&frame, &walk);)
        if (crier_op_has_no_request(frame.op) && walk.offset > stream->acknowledged)
            return true;
    return false;
}

void crier_recovery_begin(struct crier_engine *engine)
{
    engine->recovery =
        (struct crier_recovery){.stage = CRIER_RECOVERY_SORT_FRAMES,
                                .walk = crier_stream_walk_begin(&engine->session.stream)};
    engine->session.is_resumable = false;
    engine->heartbeat.ping_id = 0;
    if (engine->barrier.state == CRIER_BARRIER_SENT)
        engine->barrier.state = CRIER_BARRIER_WANTED;
    crier_handlers_end_session(&engine->handlers);
    crier_worker_end_session(engine);
}

void crier_recovery_abandon(struct crier_engine *engine, int error)
{
    engine->phase = CRIER_PHASE_ENDED;
    if (crier_recovery_is_done(engine))
        crier_recovery_begin(engine);
    if (engine->recovery.final_error == 0)
        engine->recovery.final_error = error;
}

/* ---- What the session had taken ---- */

/* The frame ends at `offset`. If memory is too short to keep it, it counts as being in doubt. */
static void sort_frame(struct crier_engine *engine, struct crier_own_frame *frame, uint64_t offset)
{
    struct crier_recovery *recovery = &engine->recovery;
    const struct crier_stream *stream = &engine->session.stream;
    struct crier_request *request =
        crier_request_find(&engine->requests, crier_own_frame_take_id(frame));
    bool is_from_outbox =
        crier_op_has_no_request(frame->op) || (request != NULL && request->is_from_outbox);
    if (!is_from_outbox || offset <= stream->acknowledged)
        return;

    bool is_unread = offset > stream->sent || engine->session.was_stopped;
    if (!is_unread || !crier_queue_append(&recovery->unread, &engine->pool, frame->raw)) {
        recovery->in_doubt += crier_op_has_no_request(frame->op);
        return;
    }
    crier_request_move(&engine->requests, request, CRIER_REQUEST_QUEUED);
}

static void report_in_doubt(struct crier_engine *engine)
{
    size_t count = engine->recovery.in_doubt + engine->requests.messages[CRIER_REQUEST_IN_SESSION];
    if (count == 0)
        return;
    crier_record_failure(engine, CRIER_EINDOUBT, count);
    crier_report(
        engine,
        (crier_status){.kind = CRIER_IN_DOUBT, .error = CRIER_EINDOUBT, .count = (int64_t)count},
        "the session ended: %zu request%s may or may not have been carried out", count,
        count == 1 ? "" : "s");
}

static void sort_frames(struct crier_engine *engine)
{
    struct crier_recovery *recovery = &engine->recovery;
    struct crier_own_frame frame;
    uint64_t slice_end = recovery->walk.offset + BYTES_PER_SLICE;
    while (crier_stream_walk_next(&frame, &recovery->walk)) {
        sort_frame(engine, &frame, recovery->walk.offset);
        if (recovery->walk.offset >= slice_end)
            return;
    }
    crier_queue_put_back(&engine->outbox, &recovery->unread);
    crier_stream_reset(&engine->session.stream, &engine->pool);
    engine->session.was_stopped = false;
    recovery->stage = CRIER_RECOVERY_FAIL_IN_DOUBT;
    report_in_doubt(engine);
}

/* A callback may add requests meanwhile. Those are only queued, so this stage never fails them. */
static void fail_request_in_doubt(struct crier_engine *engine)
{
    struct crier_request *request =
        crier_request_oldest(&engine->requests, CRIER_REQUEST_IN_SESSION);
    if (request == NULL) {
        bool is_final = engine->recovery.final_error != 0;
        engine->recovery.stage = is_final ? CRIER_RECOVERY_EMPTY_OUTBOX : CRIER_RECOVERY_DONE;
    } else if (request->op == CRIER_OP_INSPECT) {
        /* A listing changes nothing, so it is not in doubt. It has simply failed. */
        crier_record_failure(engine, CRIER_ECONNECT, 0);
        crier_complete_request(engine, request, crier_failure(CRIER_ECONNECT));
    } else {
        crier_complete_request(engine, request, crier_failure(CRIER_EINDOUBT));
    }
}

/* ---- What will never be sent. The outbox takes nothing new once the client has ended. ---- */

static void report_unsent(struct crier_engine *engine)
{
    int error = engine->recovery.final_error;
    size_t count = engine->recovery.unsent + engine->requests.messages[CRIER_REQUEST_QUEUED];
    if (count == 0)
        return;
    crier_record_failure(engine, error, count);
    crier_report(engine,
                 (crier_status){.kind = CRIER_ERROR, .error = error, .count = (int64_t)count},
                 "%zu message%s never sent: %s", count, count == 1 ? " was" : "s were",
                 crier_strerror(error));
}

static void empty_outbox(struct crier_engine *engine)
{
    if (crier_queue_size(&engine->outbox) == 0) {
        engine->recovery.stage = CRIER_RECOVERY_FAIL_UNSENT;
        report_unsent(engine);
        return;
    }
    struct span front = crier_queue_front(&engine->outbox, &engine->pool), rest = front;
    struct crier_own_frame frame;
    while (front.size - rest.size < BYTES_PER_SLICE &&
           crier_own_frame_take(&frame, &rest, SIZE_MAX))
        engine->recovery.unsent += crier_op_has_no_request(frame.op);
    crier_queue_take(&engine->outbox, &engine->pool, front.size - rest.size);
}

static void fail_unsent_request(struct crier_engine *engine)
{
    struct crier_request *request = crier_request_oldest(&engine->requests, CRIER_REQUEST_QUEUED);
    if (request != NULL)
        crier_complete_request(engine, request, crier_failure(engine->recovery.final_error));
    else
        engine->recovery.stage = CRIER_RECOVERY_DONE;
}

void crier_recovery_continue(struct crier_engine *engine, double deadline)
{
    static void (*const stages[])(struct crier_engine *) = {
        [CRIER_RECOVERY_SORT_FRAMES] = sort_frames,
        [CRIER_RECOVERY_FAIL_IN_DOUBT] = fail_request_in_doubt,
        [CRIER_RECOVERY_EMPTY_OUTBOX] = empty_outbox,
        [CRIER_RECOVERY_FAIL_UNSENT] = fail_unsent_request,
    };
    while (!crier_recovery_is_done(engine)) {
        unsigned stage = engine->recovery.stage;
        stages[stage](engine);
        /* Every call makes progress, and one with nothing to account for finishes at once. */
        if (engine->recovery.stage == stage && crier_must_pause(engine, deadline))
            return;
    }
}
