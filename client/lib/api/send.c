/*
 * send.c - the calls that queue a request. Each does all of its work or none.
 */
#include "client/lib/api/events.h"
#include "client/lib/session/calls.h"
#include "client/lib/session/entries.h"
#include "client/lib/session/inspect.h"
#include "client/lib/session/outbox.h"
#include "client/lib/session/settings.h"
#include "client/lib/session/updates.h"
#include "proto/pack.h"
#include "proto/text.h"

enum {
    WILL_ARGS_DEPTH = CRIER_REQUEST_DEPTH - 3 /* They lie in a will, in options, in a frame. */
};

#define LONGEST_TTL 1.0e12
#define DEFAULT_CALL_TIMEOUT 5.0
#define LONGEST_BAN (30 * 24 * 3600.0)
#define HIGHEST_VERSION ((UINT64_C(1) << 53) - 1)

/* ---- Checking arguments ---- */

/* Every call that sends to a topic begins here. */
static int check_topic(struct span *out, crier *client, const char *topic)
{
    if (client == NULL || topic == NULL)
        return CRIER_EINVAL;
    crier_client_claim(client);
    /* Not checking a repeated topic again lets bench-library send a fifth more messages. */
    if (client->checked_size == 0 || strcmp(topic, client->checked_topic) != 0) {
        struct span name = span_of(topic);
        if (crier_topic_check(name) != NULL)
            return CRIER_ETOPIC;
        memcpy(client->checked_topic, topic, name.size + 1);
        client->checked_size = name.size;
    }
    *out = (struct span){(const uint8_t *)topic, client->checked_size};
    return 0;
}

static int check_message(struct crier_outgoing *out, crier *client, const char *topic,
                         const crier_value *args, size_t count, unsigned depth)
{
    int rc = check_topic(&out->topic, client, topic);
    return rc < 0 ? rc : crier_args_check(&out->args, args, count, depth);
}

static bool has_only(unsigned flags, unsigned known)
{
    return (flags & ~known) == 0;
}

/* A NaN is not within any limit. */
static bool is_within(double seconds, double limit)
{
    return seconds >= 0 && seconds <= limit;
}

static bool is_version(uint64_t version)
{
    return version <= HIGHEST_VERSION || version == CRIER_ANY_VERSION;
}

/* ---- Messages and calls ---- */

int crier_dispatch(crier *client, const char *topic, const crier_value *args, size_t count)
{
    struct crier_outgoing message = {.op = CRIER_OP_DISPATCH};
    int rc = check_message(&message, client, topic, args, count, CRIER_ARGS_DEPTH);
    if (rc < 0)
        return rc;
    bool echoes = client->engine.options.echo == CRIER_ECHO_LOCAL;
    return crier_outbox_add_message(NULL, &client->engine, &message, 0, echoes);
}

int crier_call(crier *client, const char *topic, const crier_value *args, size_t count,
               double timeout, unsigned flags, crier_reply_fn *on_answer, void *owner)
{
    struct crier_outgoing message = {.op = CRIER_OP_CALL};
    int rc = check_message(&message, client, topic, args, count, CRIER_ARGS_DEPTH);
    if (rc < 0)
        return rc;
    if (!is_within(timeout, CRIER_MAX_CALL_TIMEOUT_MS / 1000.0) || !has_only(flags, CRIER_RETRY))
        return CRIER_EINVAL;
    return crier_call_begin(&client->engine, &message, timeout > 0 ? timeout : DEFAULT_CALL_TIMEOUT,
                            flags & CRIER_RETRY,
                            CRIER_OR_EVENT(client, on_answer, crier_queue_reply), owner);
}

int crier_ping(crier *client, crier_reply_fn *on_reply, void *owner)
{
    on_reply = CRIER_OR_EVENT(client, on_reply, crier_queue_reply);
    if (client == NULL || on_reply == NULL)
        return CRIER_EINVAL;
    crier_client_claim(client);
    struct crier_engine *engine = &client->engine;
    struct crier_request *request;
    /* The library's own PINGs may use ids beyond the limit, but the program's may not. */
    int rc = engine->requests.in_use < CRIER_MAX_REQUESTS
                 ? crier_outbox_begin_request(&request, engine, CRIER_OP_PING, span_of(""), 0)
                 : CRIER_EFULL;
    if (rc < 0)
        return rc;
    crier_frame_begin(&engine->scratch, CRIER_OP_PING, request->id, 0);
    return crier_outbox_finish_request(engine, request, on_reply, owner);
}

/* ---- Entries ---- */

static int store(crier *client, const char *topic, const crier_value *args, size_t count,
                 struct crier_store_options options, crier_reply_fn *on_reply, void *owner)
{
    struct crier_outgoing message = {.op = CRIER_OP_CACHE};
    int rc = check_message(&message, client, topic, args, count, CRIER_ARGS_DEPTH);
    if (rc < 0)
        return rc;
    if (!is_within(options.ttl, LONGEST_TTL) || !is_version(options.if_version) ||
        !has_only(options.flags, CRIER_ANNOUNCE | CRIER_OWNED))
        return CRIER_EINVAL;
    options.has_reply = on_reply != NULL;
    if (options.has_reply || options.if_version != CRIER_ANY_VERSION ||
        (options.flags & CRIER_OWNED))
        options.flags |= CRIER_META;
    struct crier_request *request;
    rc = crier_store_begin(&request, &client->engine, &message, &options);
    if (rc == 0)
        crier_request_set_callback(&client->engine.requests, request, on_reply, owner);
    return rc;
}

int crier_cache(crier *client, const char *topic, const crier_value *args, size_t count, double ttl,
                unsigned flags)
{
    struct crier_store_options options = {CRIER_ANY_VERSION, ttl, .flags = flags};
    return store(client, topic, args, count, options, NULL, NULL);
}

int crier_cache_if(crier *client, const char *topic, uint64_t version, const crier_value *args,
                   size_t count, double ttl, unsigned flags, crier_reply_fn *on_reply, void *owner)
{
    struct crier_store_options options = {version, ttl, .flags = flags};
    on_reply = CRIER_OR_EVENT(client, on_reply, crier_queue_reply);
    return store(client, topic, args, count, options, on_reply, owner);
}

int crier_append(crier *client, const char *topic, const crier_value *args, size_t count,
                 unsigned history, double ttl, unsigned flags)
{
    if (history < 1 || history > CRIER_MAX_HISTORY || (flags & CRIER_OWNED))
        return CRIER_EINVAL;
    struct crier_store_options options = {CRIER_ANY_VERSION, ttl, history, .flags = flags};
    return store(client, topic, args, count, options, NULL, NULL);
}

static int pull(crier *client, const char *topic, uint64_t version, unsigned flags,
                crier_reply_fn *on_reply, void *owner)
{
    struct span name;
    int rc = check_topic(&name, client, topic);
    if (rc < 0)
        return rc;
    if (!has_only(flags, CRIER_KEEP | CRIER_QUIET | CRIER_META) || !is_version(version))
        return CRIER_EINVAL;
    struct crier_request *request;
    on_reply = CRIER_OR_EVENT(client, on_reply, crier_queue_reply);
    rc = crier_pull_begin(&request, &client->engine, name, version, flags);
    if (rc == 0)
        crier_request_set_callback(&client->engine.requests, request, on_reply, owner);
    return rc;
}

int crier_pull(crier *client, const char *topic, unsigned flags, crier_reply_fn *on_reply,
               void *owner)
{
    return pull(client, topic, CRIER_ANY_VERSION, flags, on_reply, owner);
}

int crier_pull_if(crier *client, const char *topic, uint64_t version, unsigned flags,
                  crier_reply_fn *on_reply, void *owner)
{
    return pull(client, topic, version, flags | CRIER_META, on_reply, owner);
}

int crier_update(crier *client, const char *topic, crier_update_fn *change, double ttl,
                 unsigned flags, crier_reply_fn *on_done, void *owner)
{
    struct span name;
    int rc = check_topic(&name, client, topic);
    if (rc < 0)
        return rc;
    change = CRIER_OR_EVENT(client, change, crier_queue_update);
    on_done = CRIER_OR_EVENT(client, on_done, crier_queue_reply);
    if (change == NULL || !is_within(ttl, LONGEST_TTL) || !has_only(flags, CRIER_ANNOUNCE))
        return CRIER_EINVAL;
    struct crier_update_request request = {change, ttl, flags, on_done, owner};
    return crier_update_begin(&client->engine, name, &request);
}

int crier_draft_set(crier_draft *draft, const crier_value *args, size_t count)
{
    if (draft == NULL || draft->update == NULL)
        return CRIER_EINVAL;
    struct crier_args checked;
    draft->error = crier_args_check(&checked, args, count, CRIER_ARGS_DEPTH);
    if (draft->error < 0)
        return draft->error;
    crier_buffer_clear(draft->args);
    crier_args_append(draft->args, &checked);
    draft->error = draft->args->failed ? CRIER_ENOMEM : 0;
    return draft->error;
}

/* ---- The will ---- */

/* `history` is 0 for a will that keeps none. */
static int set_will(crier *client, const char *topic, const crier_value *args, size_t count,
                    unsigned history, double ttl, unsigned flags)
{
    struct crier_outgoing will = {0};
    int rc = check_message(&will, client, topic, args, count, WILL_ARGS_DEPTH);
    if (rc < 0)
        return rc;
    bool is_stored = flags & CRIER_STORE;
    if (!has_only(flags, CRIER_STORE | CRIER_ANNOUNCE) ||
        !is_within(ttl, is_stored ? LONGEST_TTL : 0))
        return CRIER_EINVAL;
    struct crier_store_options options = {CRIER_ANY_VERSION, ttl, history,
                                          .flags = flags & CRIER_ANNOUNCE};
    return crier_settings_set_will(&client->engine, &will, is_stored ? &options : NULL);
}

static int change_will(crier *client, const char *topic, const crier_value *args, size_t count,
                       unsigned history, double ttl, unsigned flags)
{
    int rc =
        client != NULL ? crier_check_available(&client->engine, CRIER_FEATURE_WILL) : CRIER_EINVAL;
    if (rc == 0)
        rc = set_will(client, topic, args, count, history, ttl, flags);
    if (rc == 0)
        crier_setting_send(&client->engine, &client->engine.settings.will);
    return rc;
}

int crier_set_will(crier *client, const char *topic, const crier_value *args, size_t count,
                   double ttl, unsigned flags)
{
    return set_will(client, topic, args, count, 0, ttl, flags);
}

int crier_change_will(crier *client, const char *topic, const crier_value *args, size_t count,
                      double ttl, unsigned flags)
{
    return change_will(client, topic, args, count, 0, ttl, flags);
}

int crier_change_will_history(crier *client, const char *topic, const crier_value *args,
                              size_t count, unsigned history, double ttl, unsigned flags)
{
    if (history < 1 || history > CRIER_MAX_HISTORY)
        return CRIER_EINVAL;
    return change_will(client, topic, args, count, history, ttl, flags | CRIER_STORE);
}

int crier_remove_will(crier *client)
{
    int rc =
        client != NULL ? crier_check_available(&client->engine, CRIER_FEATURE_WILL) : CRIER_EINVAL;
    if (rc == 0)
        rc = crier_settings_set_will(&client->engine, NULL, NULL);
    if (rc == 0)
        crier_setting_send(&client->engine, &client->engine.settings.will);
    return rc;
}

/* ---- Running a broker ---- */

int crier_inspect(crier *client, const char *what, const char *match, crier_reply_fn *on_page,
                  void *owner)
{
    on_page = CRIER_OR_EVENT(client, on_page, crier_queue_reply);
    if (client == NULL || what == NULL || on_page == NULL || !crier_text_is_name(span_of(what)))
        return CRIER_EINVAL;
    struct span pattern = span_of(match != NULL ? match : "");
    if (match != NULL && crier_pattern_check(pattern) != NULL)
        return CRIER_ETOPIC;
    crier_client_claim(client);
    return crier_inspect_begin(&client->engine, span_of(what), pattern, on_page, owner);
}

int crier_kick(crier *client, const char *user, double ban, crier_reply_fn *on_reply, void *owner)
{
    if (client == NULL || user == NULL || user[0] == '\0' || !is_within(ban, LONGEST_BAN))
        return CRIER_EINVAL;
    if (!crier_text_is_name(span_of(user)))
        return CRIER_ENAME;
    crier_client_claim(client);
    struct crier_engine *engine = &client->engine;
    struct crier_request *request;
    int rc = crier_outbox_begin_request(&request, engine, CRIER_OP_KICK, span_of(user),
                                        CRIER_FEATURE_AUTH);
    if (rc < 0)
        return rc;
    crier_frame_begin(&engine->scratch, CRIER_OP_KICK, request->id, 2);
    crier_pack_str(&engine->scratch, span_of(user));
    crier_pack_map(&engine->scratch, ban > 0);
    if (ban > 0)
        crier_pack_uint_pair(&engine->scratch, "ban_ms", crier_milliseconds(ban));
    on_reply = CRIER_OR_EVENT(client, on_reply, crier_queue_reply);
    return crier_outbox_finish_request(engine, request, on_reply, owner);
}
