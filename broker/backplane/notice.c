/*
 * notice.c - writing, sending and checking notices.
 */
#include "broker/backplane/notice.h"

#include "broker/backplane/state.h"
#include "proto/pack.h"
#include "proto/text.h"

static bool outcome_is_valid(const struct notice *notice)
{
    if (notice->amount == CALL_ANSWERED)
        return args_are_valid(notice->body);
    return notice->amount <= CALL_RETURNED && notice->body.size <= CRIER_MAX_FAILURE_TEXT;
}

static bool fields_are_valid(const struct notice *notice)
{
    switch (notice->type) {
    case NOTICE_SERVED:
    case NOTICE_UNSERVED:
        return crier_pattern_check(notice->name) == NULL;
    case NOTICE_CALL:
    case NOTICE_LAST_CALL:
        return crier_pattern_check(notice->name) == NULL && crier_text_is_name(notice->sender) &&
               message_is_valid(notice->topic, notice->body, SIZE_MAX) && notice->amount > 0 &&
               notice->amount <= CRIER_MAX_CALL_TIMEOUT_MS;
    case NOTICE_OUTCOME:
        return outcome_is_valid(notice);
    case NOTICE_KICK:
        return notice->name.size > 0 && crier_text_is_name(notice->name);
    case NOTICE_REPLACED:
        return notice->name.size == CRIER_SESSION_ID_SIZE;
    default:
        return true;
    }
}

bool notice_read(struct notice *out, struct span bytes)
{
    if (!crier_take_uint(&out->type, &bytes) || !crier_take_uint(&out->inbox, &bytes) ||
        !crier_take_uint(&out->serial, &bytes) || !crier_take_uint(&out->amount, &bytes) ||
        !crier_take_str(&out->name, &bytes) || !crier_take_str(&out->topic, &bytes) ||
        !crier_take_str(&out->sender, &bytes))
        return false;
    out->body = bytes;
    return out->inbox != ALL_PEERS && fields_are_valid(out);
}

void notice_pack(struct crier_buffer *out, struct backplane *backplane, const struct notice *notice)
{
    struct pipeline *pipeline = &backplane->pipeline;
    envelope_begin(out, &pipeline->last_sent, ENVELOPE_NOTICE);
    crier_pack_uint(out, notice->type);
    crier_pack_uint(out, pipeline->names.inbox_number);
    crier_pack_uint(out, notice->serial);
    crier_pack_uint(out, notice->amount);
    crier_pack_str(out, notice->name);
    crier_pack_str(out, notice->topic);
    crier_pack_str(out, notice->sender);
    crier_buffer_append(out, notice->body);
}

static bool queue_notice(struct backplane *backplane, const char *channel,
                         const struct notice *notice, command_done *done, void *context)
{
    struct pipeline *pipeline = &backplane->pipeline;
    struct crier_buffer envelope = {0};
    notice_pack(&envelope, backplane, notice);
    struct span words[] = {span_of(channel), crier_buffer_span(&envelope)};
    bool is_queued = !envelope.failed &&
                     pipeline_backlog(pipeline) <= backplane->limits->max_memory / 2 &&
                     pipeline_run_script(pipeline, done != NULL ? SCRIPT_PROBE : SCRIPT_SEND, words,
                                         2, done, context);
    if (!is_queued)
        uplink_fail(&backplane->uplink, "out of memory");
    crier_buffer_free(&envelope);
    return is_queued;
}

void notice_send(struct backplane *backplane, uint64_t inbox, const struct notice *notice)
{
    const struct redis_names *names = &backplane->pipeline.names;
    char buffer[MAX_REDIS_NAME];
    if (backplane->is_up)
        queue_notice(backplane,
                     inbox == ALL_PEERS ? names->peers : format_inbox(buffer, names, inbox), notice,
                     NULL, NULL);
}

bool notice_broadcast(struct backplane *backplane, const struct notice *notice, command_done *done,
                      void *context)
{
    return queue_notice(backplane, backplane->pipeline.names.peers, notice, done, context);
}
