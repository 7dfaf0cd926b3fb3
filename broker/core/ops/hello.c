/*
 * hello.c - HELLO: a connection resumes a session, or begins one.
 */
#include "broker/core/ops/hello.h"

#include "broker/base/minmax.h"
#include "broker/core/ops/hello_fields.h"
#include "broker/core/ops/rights.h"
#include "broker/core/ops/takeover.h"
#include "broker/core/session/connection.h"
#include "broker/core/session/lifecycle.h"
#include "broker/core/session/memory.h"
#include "broker/core/session/registry.h"
#include "broker/core/session/reply.h"
#include "proto/pack.h"

#include <inttypes.h>

static const char *const features[] = {"meta", "call", "watch", "will", "auth", "pace"};

/* Returns the answer that describes `session`, or NULL if memory is short. */
static struct crier_chunk *build_greeting(struct reply_handle handle, const struct session *session,
                                          bool resumed)
{
    struct crier_buffer *result = session_begin_reply(handle);
    crier_pack_map(result, 9);
    crier_pack_uint_pair(result, "version", CRIER_PROTOCOL_VERSION);
    crier_pack_uint_pair(result, "client", session_number(session));
    crier_pack_uint_pair(result, "max_frame", session->all->limits.max_frame);
    crier_pack_uint_pair(result, "max_send", session_max_frame(session));
    crier_pack_uint_pair(result, "linger_ms", session->linger_ms);
    crier_pack_bool_pair(result, "resumed", resumed);
    crier_pack_uint_pair(result, "received", session->stream.received);
    crier_pack_key(result, "features");
    crier_pack_array(result, sizeof(features) / sizeof(*features));
    for (size_t i = 0; i < sizeof(features) / sizeof(*features); i++)
        crier_pack_str(result, span_of(features[i]));
    crier_pack_key(result, "session");
    if (session_is_resumable(session))
        crier_pack_bin(result, (struct span){session->id, sizeof(session->id)});
    else
        crier_pack_nil(result);
    struct span frame = crier_frame_end(result);
    return frame.size > 0 ? crier_chunk_copy(&session->all->pool, frame) : NULL;
}

static void send_greeting(struct session *session, struct crier_chunk *greeting)
{
    session->connection->greeting = greeting;
    session_set_stranger(session->connection, false);
    session_restart_timeout(session->connection);
    session_wake(session);
}

static void resume_session(const struct request *request, struct session *session,
                           uint64_t received)
{
    struct session *greeter = request->handle.session;
    struct crier_chunk *greeting = build_greeting(request->handle, session, true);
    if (greeting == NULL) {
        broker_refuse_for_memory(request->handle);
        return;
    }
    struct login *login = session_login(greeter);
    if (login != NULL)
        login->references++;
    session_adopt_connection(session, greeter->connection);
    crier_stream_resume(&session->stream, &session->all->pool, received);
    send_greeting(session, greeting);
    session->all->total.resumed++;
    session_log(session, LOG_LEVEL_INFO, "resumed");
    ops_change_login(request->broker, session, login);
}

/* Returns whether the HELLO has been answered. If it has not, the client gets a fresh session. */
static bool try_to_resume(const struct request *request, const struct hello *hello)
{
    struct reply_handle handle = request->handle;
    const struct user_desc *user = handle.session->user;
    struct sessions *all = handle.session->all;
    struct session *session = session_find_by_id(all, hello->session);
    enum crier_code ended_with = session_find_tombstone(all, hello->session);
    if (ended_with == CRIER_CODE_REPLACED)
        return !broker_refuse(handle, CRIER_CODE_REPLACED, REPLACED_CAUSE);
    if (ended_with == CRIER_CODE_KICKED || (session != NULL && session_is_kicked(session)))
        return !broker_refuse(handle, CRIER_CODE_KICKED, "an administrator has kicked this user");
    if (session == NULL)
        return false;
    if (user != NULL && strcmp(session->user->name, user->name) != 0)
        return !broker_refuse(handle, CRIER_CODE_DENIED, "the session belongs to another user");

    enum crier_resume outcome = crier_stream_can_resume(&session->stream, hello->received);
    if (outcome == CRIER_RESUME_IMPOSSIBLE)
        return !broker_refuse(
            handle, CRIER_CODE_BAD_REQUEST,
            "HELLO: received is below the session's last ACK, or beyond what was sent");
    if (session_expiry(session) <= all->now && !ops_may_read_all(user, session)) {
        session_end(session, "its token expired, and the new one may not read what has gathered");
        return false;
    }
    if (outcome == CRIER_RESUME_DISCARDED) {
        session_forget_will(session);
        session_end(session, "the bytes that it needs to resume are no longer held");
        return false;
    }
    resume_session(request, session, hello->received);
    return true;
}

/* Returns false if memory is short. */
static bool configure_session(struct broker *broker, struct session *session,
                              const struct hello *hello)
{
    session->echo = hello->echo;
    session->wants_hold = hello->hold;
    session->gather_ms = (uint8_t)MIN(hello->gather_ms, CRIER_MAX_GATHER_MS);
    session->idle_ms = (uint32_t)MIN(hello->idle_ms, UINT32_MAX);
    session->linger_ms = (uint32_t)MIN(hello->linger_ms, broker->all.limits.max_linger_ms);
    if (session_is_resumable(session))
        broker->desc.random(session->id, sizeof(session->id));

    if (!session_set_name(session, hello->name, hello->key))
        return false;
    if (session->user == NULL)
        return true;

    const struct user_limits *own = &session->user->limits;
    const struct limits *limits = &broker->all.limits;
    session->has_own_limits = true;
    session->extras->max_frame =
        MIN(own->max_frame > 0 ? own->max_frame : SIZE_MAX, limits->max_frame);
    session->extras->max_backlog =
        MIN(own->max_backlog > 0 ? own->max_backlog : SIZE_MAX, limits->max_backlog);
    return true;
}

/* Past its user's max-sessions, a session replaces one that lingers, which is *evicted. */
static bool check_user_limit(struct session **evicted, struct reply_handle handle)
{
    const struct user_desc *user = handle.session->user;
    const struct account *account = session_account(handle.session);
    if (user == NULL || user->limits.max_sessions == 0 ||
        account->session_count < user->limits.max_sessions)
        return true;
    *evicted = session_longest_disconnected(account);
    return *evicted != NULL ||
           broker_refuse(handle, CRIER_CODE_FULL, "user %s is at its limit of %" PRIu32 " sessions",
                         user->name, user->limits.max_sessions);
}

/* A session that takes the place of a live one adds no client, so those limits do not refuse it. */
static bool check_limits(struct session **evicted, struct reply_handle handle,
                         const struct session *old)
{
    const struct sessions *all = handle.session->all;
    if (old != NULL && old->extras->predecessor_count >= MAX_PREDECESSORS)
        return broker_refuse(handle, CRIER_CODE_FULL,
                             "%d replaced sessions with this key have yet to finish ending",
                             MAX_PREDECESSORS);
    bool replaces = old != NULL && old->state == SESSION_LIVE;
    if (!replaces && !check_user_limit(evicted, handle))
        return false;
    if (!replaces && *evicted == NULL && all->registry.live_count >= all->limits.max_clients)
        return broker_refuse(handle, CRIER_CODE_FULL,
                             "the broker is at its limit of %" PRIu32 " clients",
                             all->limits.max_clients);
    if (replaces && handle.session->charged <= old->charged)
        return true;
    const char *problem = session_memory_check(handle.session, 0);
    return problem == NULL || broker_refuse(handle, CRIER_CODE_FULL, "%s", problem);
}

/* A HELLO is never throttled, so its will must not be a way round the user's limits. */
static bool accept_will(const struct request *request, const struct hello *hello)
{
    struct session *session = request->handle.session;
    size_t size = hello->packed_will.size;
    if (size == 0 || session->user == NULL)
        return size == 0 || ops_set_will(request, hello->will);
    if (size > session->extras->max_frame)
        return broker_refuse(request->handle, CRIER_CODE_TOO_LARGE,
                             "HELLO: the will is larger than this user's max-frame of %zu bytes",
                             session->extras->max_frame);
    if (session_is_far_over_rate(session))
        return broker_refuse(request->handle, CRIER_CODE_FULL,
                             "user %s leaves wills faster than its rate allows",
                             session->user->name);
    session_count_against_rate(session, 1, size);
    return ops_set_will(request, hello->will);
}

static void begin_session(const struct request *request, const struct hello *hello)
{
    struct broker *broker = request->broker;
    struct reply_handle handle = request->handle;
    struct session *session = handle.session;
    if (broker->drain.has_begun) {
        broker_refuse(handle, CRIER_CODE_SHUTTING_DOWN, "the broker is draining: use another");
        return;
    }
    if (!configure_session(broker, session, hello) || !routing_reserve_receiver(&broker->router)) {
        broker_refuse_for_memory(handle);
        return;
    }
    struct session *old = session_find_same_key(session), *evicted = NULL;
    if (!accept_will(request, hello) || !check_limits(&evicted, handle, old))
        return;
    struct crier_chunk *greeting = build_greeting(handle, session, false);
    if (greeting != NULL && old != NULL)
        ops_replace_session(session, old);
    if (greeting != NULL && evicted != NULL)
        session_end(evicted, "its user has too many sessions");
    if (greeting == NULL || !session_register(session)) {
        crier_chunk_release(&broker->all.pool, greeting);
        broker_refuse_for_memory(handle);
        return;
    }
    send_greeting(session, greeting);
    session_apply_login(session, &broker->desc);
    session_log(session, LOG_LEVEL_INFO, "connected");
    if (old == NULL)
        ops_acquire_key(broker->router.backend, session, hello->session);
}

static bool check_ban(struct reply_handle handle, const struct hello *hello)
{
    const struct session *session = handle.session;
    const struct account *account = session_find_account(
        session->all, session->user != NULL ? span_of(session->user->name) : hello->name);
    return account == NULL || account->banned_until <= session->all->now ||
           broker_refuse(handle, CRIER_CODE_KICKED,
                         "this user is banned for %" PRIu64 " more seconds",
                         (account->banned_until - session->all->now + 999999) / 1000000);
}

void ops_hello(struct request *request)
{
    struct reply_handle handle = request->handle;
    struct hello hello;
    if (handle.session->state != SESSION_GREETING)
        broker_refuse(handle, CRIER_CODE_BAD_REQUEST, "this session has had its HELLO");
    else if (ops_take_hello(&hello, request) && check_ban(handle, &hello) &&
             !(hello.session.size > 0 && try_to_resume(request, &hello)))
        begin_session(request, &hello);
}
