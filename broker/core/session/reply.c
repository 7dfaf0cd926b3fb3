/*
 * reply.c - answering a request: at once, later through a kept handle, or in steps as a job.
 */
#include "broker/core/session/reply.h"

#include "broker/core/auth/users.h"
#include "broker/core/session/lifecycle.h"
#include "broker/core/session/memory.h"
#include "broker/core/session/outbox.h"
#include "proto/pack.h"
#include "proto/text.h"

#include <inttypes.h>
#include <stdio.h>

/* This holds a sentence around a whole topic, within the slack that the broker's frames have. */
enum {
    MAX_CAUSE = 800
};

void broker_keep_handle(struct reply_handle handle)
{
    if (handle.session != NULL)
        handle.session->kept_handles++;
}

void broker_pause_session(struct reply_handle handle)
{
    if (handle.session != NULL && handle.session->kept_handles > 0)
        handle.session->awaits_handles = true;
}

void broker_release_handle(struct reply_handle handle)
{
    struct session *session = handle.session;
    if (session == NULL || --session->kept_handles > 0)
        return;
    if (session->awaits_handles)
        session_wake(session);
    session->awaits_handles = false;
    session_free_if_unused(session);
}

void broker_delay_ending(struct reply_handle handle)
{
    handle.session->extras->ending_delays++;
}

void broker_resume_ending(struct reply_handle handle)
{
    struct session_extras *extras = handle.session->extras;
    if (--extras->ending_delays > 0 || !extras->is_out_of_queue)
        return;
    extras->is_out_of_queue = false;
    STAILQ_INSERT_TAIL(&handle.session->all->ended, handle.session, in_ended);
}

struct crier_buffer *session_begin_reply(struct reply_handle handle)
{
    struct crier_buffer *frame = &handle.session->all->frame;
    crier_frame_begin(frame, CRIER_OP_OK, handle.id, 1);
    return frame;
}

void session_end_reply(struct reply_handle handle)
{
    if (handle.id != 0)
        session_queue_reply(handle.session, crier_frame_end(&handle.session->all->frame));
}

static bool wants_ok(struct reply_handle handle)
{
    return handle.id != 0 && session_is_listening(handle);
}

void broker_reply_nil(struct reply_handle handle)
{
    if (!wants_ok(handle))
        return;
    crier_pack_nil(session_begin_reply(handle));
    session_end_reply(handle);
}

void broker_reply_count(struct reply_handle handle, uint64_t count)
{
    if (!wants_ok(handle))
        return;
    crier_pack_uint(session_begin_reply(handle), count);
    session_end_reply(handle);
}

void broker_reply_stored(struct reply_handle handle, uint64_t version, uint64_t receivers,
                         bool with_meta)
{
    if (!with_meta || !wants_ok(handle)) {
        broker_reply_count(handle, receivers);
        return;
    }
    struct crier_buffer *result = session_begin_reply(handle);
    crier_pack_map(result, 2);
    crier_pack_uint_pair(result, "receivers", receivers);
    crier_pack_uint_pair(result, "version", version);
    session_end_reply(handle);
}

void session_pack_stamp(struct crier_buffer *out, const struct stamp *stamp, size_t more_pairs)
{
    crier_pack_map(out, (stamp->version > 0 ? 3 : 1) + more_pairs);
    crier_pack_str_pair(out, "sender", stamp->sender);
    if (stamp->version > 0) {
        crier_pack_uint_pair(out, "version", stamp->version);
        crier_pack_uint_pair(out, "time_ms", stamp->time_ms);
    }
}

void broker_reply_pulled(struct reply_handle handle, const struct cached_message *message,
                         uint64_t receivers, bool with_meta)
{
    if (!wants_ok(handle))
        return;
    struct crier_buffer *result = session_begin_reply(handle);
    if (with_meta)
        session_pack_stamp(result, &message->stamp, 2);
    else
        crier_pack_map(result, 2);
    crier_pack_key(result, "args");
    crier_buffer_append(result, message->args);
    crier_pack_uint_pair(result, "receivers", receivers);
    session_end_reply(handle);
}

void session_reply_after_messages(struct reply_handle handle)
{
    /* The request caught up before it ran, so only what has come since is left to move. */
    while (wants_ok(handle) && !session_catch_up(handle.session))
        continue;
    broker_reply_nil(handle);
}

static void log_refusal(struct session *session, enum crier_code code, const char *cause)
{
    bool concerns_operator =
        code == CRIER_CODE_DENIED || code == CRIER_CODE_EXPIRED || code == CRIER_CODE_FULL;
    session_count_refusal(session->all, code);
    session_log(session, concerns_operator ? LOG_LEVEL_WARNING : LOG_LEVEL_DEBUG, "refused: %s: %s",
                crier_code_name(code), cause);
}

bool broker_refuse(struct reply_handle handle, enum crier_code code, const char *format, ...)
{
    char raw[MAX_CAUSE], cause[MAX_CAUSE];
    va_list args;
    va_start(args, format);
    vsnprintf(raw, sizeof(raw), format, args);
    va_end(args);
    crier_text_copy(cause, sizeof(cause), span_of(raw)); /* It may quote a client's bad bytes. */

    struct session *session = handle.session;
    if (session == NULL)
        return false;
    if (session->state == SESSION_GREETING) {
        session_fail(session, handle.id, code, cause);
    } else if (session->state == SESSION_ENDED) {
        session_log(session, LOG_LEVEL_WARNING, "has gone, and its will or request failed: %s",
                    cause);
    } else {
        log_refusal(session, code, cause);
        session_queue_reply(
            session, crier_frame_end(session_begin_error(session->all, handle.id, code, cause, 0)));
    }
    return false;
}

bool broker_refuse_for_memory(struct reply_handle handle)
{
    return broker_refuse(handle, CRIER_CODE_FULL, "the broker is out of memory");
}

bool broker_check_version(struct reply_handle handle, struct span topic, uint64_t if_version,
                          uint64_t version)
{
    if (if_version == ANY_VERSION || if_version == version)
        return true;
    if (version == 0)
        return broker_refuse(handle, CRIER_CODE_CONFLICT, "nothing is cached under %.*s",
                             SPAN_ARG(topic));
    return broker_refuse(handle, CRIER_CODE_CONFLICT,
                         "%.*s is at version %" PRIu64 ", not %" PRIu64, SPAN_ARG(topic), version,
                         if_version);
}

bool broker_may_own(struct reply_handle owner, struct span topic)
{
    return session_is_listening(owner) && auth_allows(owner.session->user, RIGHT_CACHE, topic);
}

uint64_t broker_session_number(struct reply_handle handle)
{
    return session_number(handle.session);
}

struct crier_buffer *session_begin_revocation(struct session *session, const char *what,
                                              const char *cause)
{
    while (!session_catch_up(session))
        continue;
    log_refusal(session, CRIER_CODE_DENIED, cause);
    struct crier_buffer *error = session_begin_error(session->all, 0, CRIER_CODE_DENIED, cause, 1);
    crier_pack_map(error, 1);
    crier_pack_key(error, what);
    return error;
}

void *session_begin_job(struct session *session, size_t size, void (*step)(struct job *job))
{
    session->job = session_allocate(session->all, size);
    if (session->job != NULL)
        *session->job = (struct job){.step = step, .size = size};
    return session->job;
}

void session_end_job(struct session *session)
{
    session_deallocate(session->all, session->job, session->job->size);
    session->job = NULL;
}
