/*
 * cache_requests.c - CACHE, PULL and wills.
 *
 * The script publishes for the other brokers. This broker's clients get the message with the
 * script's result, which has the same place in the order, so every broker sees a topic's values
 * alike.
 */
#include "broker/backplane/cache_requests.h"

#include "broker/backplane/inbound.h"
#include "broker/backplane/outbound.h"
#include "broker/backplane/owners.h"
#include "broker/backplane/session_keys.h"
#include "broker/backplane/state.h"

/* This is thousands of years, and is still exact as a Lua number. */
#define MAX_TTL_MS (UINT64_C(1) << 47)

/* This is what is needed of a request when its result comes. */
struct request_copy {
    struct reply_handle handle;
    struct envelope entry;
    uint64_t if_version;
    size_t quota;
    struct span key_record; /* Unless this is empty, the request is the will of a key's holder. */
    bool quiet, is_will, with_meta;
    size_t size;
    uint8_t bytes[]; /* The entry's topic, args and sender. */
};

static struct request_copy *copy_request(struct backplane *backplane,
                                         const struct request_copy *model)
{
    const struct envelope *entry = &model->entry;
    size_t size = sizeof(*model) + entry->topic.size + entry->args.size + entry->stamp.sender.size;
    struct request_copy *copy = backplane_allocate(backplane, size);
    if (copy == NULL)
        return NULL;
    *copy = *model;
    copy->size = size;
    uint8_t *space = copy->bytes;
    copy->entry.topic = span_append(&space, entry->topic);
    copy->entry.args = span_append(&space, entry->args);
    copy->entry.stamp.sender = span_append(&space, entry->stamp.sender);
    return copy;
}

/* Queue the script, with an envelope's id as `*id_word` if it publishes, and pause the client. */
static void submit_script(struct backplane *backplane, const struct request_copy *model,
                          enum script_id script, struct span *words, size_t count,
                          struct span *id_word, command_done *done)
{
    struct crier_buffer id = {0};
    if (!model->quiet)
        envelope_pack_id(&id, &backplane->pipeline.last_sent);
    *id_word = crier_buffer_span(&id);

    struct request_copy *request = id.failed ? NULL : copy_request(backplane, model);
    if (request != NULL &&
        pipeline_run_keyed_script(&backplane->pipeline, script, model->key_record, words, count,
                                  done, request)) {
        if (model->key_record.size > 0)
            broker_delay_ending(model->handle);
        broker_keep_handle(model->handle);
        broker_pause_session(model->handle);
    } else {
        broker_refuse_for_memory(model->handle);
        backplane_deallocate(backplane, request, request != NULL ? request->size : 0);
    }
    crier_buffer_free(&id);
}

static void free_request(struct backplane *backplane, struct request_copy *request)
{
    if (request->key_record.size > 0)
        broker_resume_ending(request->handle);
    broker_release_handle(request->handle);
    backplane_deallocate(backplane, request, request->size);
}

static struct span format_condition(char buffer[NUMBER_TEXT_SIZE], uint64_t if_version)
{
    return if_version == ANY_VERSION ? span_of("") : format_number(buffer, if_version);
}

static size_t deliver_unless_quiet(struct backplane *backplane, const struct request_copy *request)
{
    return request->quiet
               ? 0
               : inbound_deliver_entry(backplane->broker, request->handle, &request->entry);
}

/* ---- Wills that are only dispatched ---- */

/* During an outage, only this broker's clients get the will. */
static void on_will_dispatched(struct backplane *backplane, void *context, const redisReply *result)
{
    struct request_copy *request = context;
    struct will_check check;
    if (result != NULL ? redis_number(redis_element(result, 0)) > 0
                       : session_keys_allow_will(&check, backplane, request->handle))
        deliver_unless_quiet(backplane, request);
    free_request(backplane, request);
}

void dispatch_will_through_redis(struct backend *backend, struct reply_handle handle,
                                 const struct store_request *will)
{
    struct backplane *backplane = backplane_of(backend);
    struct will_check check;
    struct failure failure;
    if (!session_keys_allow_will(&check, backplane, handle))
        return;
    if (check.record.size == 0 || !outbound_admits_request(backplane, &failure)) {
        broker_dispatch(backplane->broker, handle, will->topic, will->args, will->sender);
        return;
    }
    struct request_copy model = {
        .handle = handle,
        .entry = {ENVELOPE_ANNOUNCED, will->topic, .args = will->args,
                  .stamp.sender = will->sender},
        .key_record = check.record,
    };
    struct span words[6] = {span_of(check.since), span_of(check.age), will->topic, will->args,
                            will->sender};
    submit_script(backplane, &model, SCRIPT_DISPATCH_WILL, words, 6, &words[5], on_will_dispatched);
}

/* ---- CACHE ---- */

static void refuse_for_space(const struct backplane *backplane, const struct request_copy *request,
                             uint64_t result)
{
    struct reply_handle handle = request->handle;
    struct span topic = request->entry.topic;
    if (result == STORE_OVER_MAX_CACHE)
        broker_refuse(handle, CRIER_CODE_FULL,
                      "the cache is at its limit of %zu bytes, so %.*s is not stored",
                      backplane->limits->max_cache, SPAN_ARG(topic));
    else if (result == STORE_OVER_MAX_HISTORY)
        broker_refuse(handle, CRIER_CODE_FULL,
                      "the history of %.*s would pass its limit of %d bytes", SPAN_ARG(topic),
                      MAX_HISTORY_BYTES);
    else if (result == STORE_OVER_QUOTA)
        broker_refuse(handle, CRIER_CODE_FULL,
                      "user %.*s is at its limit of %zu bytes in the cache, so %.*s is not stored",
                      SPAN_ARG(request->entry.stamp.sender), request->quota, SPAN_ARG(topic));
    else
        broker_refuse(handle, CRIER_CODE_FULL, "Redis is at its maxmemory, so %.*s is not stored",
                      SPAN_ARG(topic));
}

static void on_stored(struct backplane *backplane, void *context, const redisReply *result)
{
    struct request_copy *request = context;
    struct reply_handle handle = request->handle;
    const struct envelope *entry = &request->entry;
    uint64_t outcome = redis_number(redis_element(result, 0));
    uint64_t version = redis_number(redis_element(result, 1));

    if (pipeline_failed(result))
        refuse_as_unavailable(handle, describe_failure(backplane, result));
    else if (outcome == STORE_DONE)
        broker_reply_stored(handle, version, deliver_unless_quiet(backplane, request),
                            request->with_meta);
    else if (outcome == STORE_CONFLICT)
        broker_check_version(handle, entry->topic, request->if_version, version);
    else if (outcome != STORE_TOO_LATE)
        refuse_for_space(backplane, request, outcome);

    if (outcome != STORE_DONE && outcome != STORE_TOO_LATE && request->is_will && !request->quiet)
        dispatch_will_through_redis(&backplane->backend, handle,
                                    &(struct store_request){.topic = entry->topic,
                                                            .args = entry->args,
                                                            .sender = entry->stamp.sender});
    free_request(backplane, request);
}

static void submit_store(struct backplane *backplane, struct reply_handle handle,
                         const struct store_request *request, struct span owner,
                         const struct will_check *check)
{
    struct request_copy model = {
        .handle = handle,
        .entry = {ENVELOPE_ANNOUNCED, request->topic, .stamp.sender = request->sender},
        .if_version = request->if_version,
        .quota = request->max_of_sender,
        .key_record = check->record,
        .quiet = !request->announce,
        .is_will = request->is_will,
        .with_meta = request->with_meta,
    };
    if (request->announce) /* Only an announcement needs the args again. */
        model.entry.args = request->args;
    char numbers[6][NUMBER_TEXT_SIZE];
    struct span words[] = {
        request->topic,
        request->args,
        request->sender,
        owner,
        span_of(request->is_will ? "will" : ""),
        {0}, /* This is the id. */
        format_number(numbers[0], request->ttl_ms < MAX_TTL_MS ? request->ttl_ms : MAX_TTL_MS),
        format_condition(numbers[1], request->if_version),
        format_number(numbers[2], request->history),
        format_number(numbers[3], backplane->limits->max_cache),
        format_number(numbers[4], MAX_HISTORY_BYTES),
        format_number(numbers[5], model.quota),
        span_of(check->since),
        span_of(check->age),
    };
    size_t count = sizeof(words) / sizeof(*words) - (check->record.size > 0 ? 0 : 2);
    submit_script(backplane, &model, SCRIPT_STORE, words, count, &words[5], on_stored);
}

void store_in_redis(struct backend *backend, struct reply_handle handle,
                    const struct store_request *request)
{
    struct backplane *backplane = backplane_of(backend);
    struct failure failure;
    struct span owner = span_of("");
    struct will_check check = {0};
    if (request->is_will && !session_keys_allow_will(&check, backplane, handle))
        return;
    if (!outbound_admits_request(backplane, &failure)) {
        refuse_as_unavailable(handle, failure);
        if (request->is_will && request->announce)
            broker_dispatch(backplane->broker, handle, request->topic, request->args,
                            request->sender);
    } else if (request->is_owned && !owners_note_entry(&owner, backplane, handle, request->topic)) {
        broker_refuse_for_memory(handle);
    } else {
        submit_store(backplane, handle, request, owner, &check);
    }
}

/* ---- PULL ---- */

static void reply_pulled(struct backplane *backplane, struct request_copy *request,
                         const struct cached_message *message)
{
    struct span topic = request->entry.topic;
    request->entry.args = message->args;
    request->entry.stamp = message->stamp;
    if (message->stamp.version == 0)
        broker_reply_nil(request->handle);
    else if (stamp_is_valid(&message->stamp) &&
             message_is_valid(topic, message->args, backplane->limits->max_frame))
        broker_reply_pulled(request->handle, message, deliver_unless_quiet(backplane, request),
                            request->with_meta);
    else
        refuse_as_unavailable(request->handle, describe_invalid_entry(backplane, topic));
}

static void on_pulled(struct backplane *backplane, void *context, const redisReply *result)
{
    struct request_copy *request = context;
    struct cached_message message = read_message(result);
    if (pipeline_failed(result))
        refuse_as_unavailable(request->handle, describe_failure(backplane, result));
    else if (broker_check_version(request->handle, request->entry.topic, request->if_version,
                                  message.stamp.version))
        reply_pulled(backplane, request, &message);
    free_request(backplane, request);
}

void pull_from_redis(struct backend *backend, struct reply_handle handle,
                     const struct pull_request *request)
{
    struct backplane *backplane = backplane_of(backend);
    struct failure failure;
    if (!outbound_admits_request(backplane, &failure)) {
        refuse_as_unavailable(handle, failure);
        return;
    }
    struct request_copy model = {
        .handle = handle,
        .entry = {ENVELOPE_PULLED, request->topic},
        .if_version = request->if_version,
        .quiet = request->quiet,
        .with_meta = request->with_meta,
    };
    char condition[NUMBER_TEXT_SIZE];
    struct span words[] = {
        request->topic,
        span_of(request->keep ? "keep" : ""),
        {0}, /* This is the id. */
        format_condition(condition, request->if_version),
    };
    submit_script(backplane, &model, SCRIPT_PULL, words, 4, &words[2], on_pulled);
}
