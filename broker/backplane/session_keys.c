/*
 * session_keys.c - acquiring, renewing, losing and releasing the keys of this broker's sessions.
 *
 * A holder is in at most one queue, and in none while its script is under way or once it has lost
 * its key. Its session's ending is delayed during a script or a pause, so the holder outlives both.
 */
#include "broker/backplane/session_keys.h"

#include "broker/backplane/outbound.h"
#include "broker/backplane/owners.h"
#include "broker/backplane/state.h"
#include "proto/scan.h"

enum {
    HANDOVER_TIMEOUT_MS = 2000,
    RENEWAL_MS = KEY_RECORD_S * 1000 / 3,
    REFUSAL_RETRY_MS = 1000,
    MAX_SCRIPTS_PENDING = 32, /* After an outage, clients' requests queue behind only this many. */
};

struct holder {
    struct index_node by_number;
    uint64_t number;
    struct reply_handle handle;
    struct holder_queue *queue; /* This may be NULL. */
    TAILQ_ENTRY(holder) in_queue;
    instant began_at, queued_at;
    uint64_t since; /* This is the start that Redis recorded for the session; 0 until it has. */
    uint64_t successor_inbox, successor_number; /* This session of a peer waits for the release. */
    bool is_paused;
    bool is_recorded; /* The last script stored the record. */
    bool loses_will;
    struct span record;
    uint8_t record_bytes[];
};

static struct holder *find_holder(const struct backplane *backplane, uint64_t number)
{
    struct index_node *node = index_find(&backplane->session_keys.holders, SPAN_OF_OBJECT(&number));
    return CONTAINER_OR_NULL(node, struct holder, by_number);
}

/* `queue` may be NULL. */
static void move_to_queue(struct backplane *backplane, struct holder *holder,
                          struct holder_queue *queue)
{
    if (holder->queue != NULL)
        TAILQ_REMOVE(holder->queue, holder, in_queue);
    if (queue != NULL)
        TAILQ_INSERT_TAIL(queue, holder, in_queue);
    holder->queue = queue;
    holder->queued_at = broker_clock(backplane->broker);
}

static void set_paused(struct holder *holder, bool is_paused)
{
    if (is_paused == holder->is_paused)
        return;
    holder->is_paused = is_paused;
    if (is_paused) {
        broker_delay_ending(holder->handle);
        broker_keep_handle(holder->handle);
        broker_pause_session(holder->handle);
    } else {
        broker_resume_ending(holder->handle);
        broker_release_handle(holder->handle);
    }
}

/* Let the session go on, and queue the holder for its next script. */
static void resume_holder(struct backplane *backplane, struct holder *holder)
{
    struct session_keys *keys = &backplane->session_keys;
    move_to_queue(backplane, holder, holder->is_recorded ? &keys->recorded : &keys->unrecorded);
    set_paused(holder, false);
}

static struct span format_age(char buffer[NUMBER_TEXT_SIZE], const struct backplane *backplane,
                              const struct holder *holder)
{
    return format_number(buffer, (broker_clock(backplane->broker) - holder->began_at) / 1000);
}

/* ---- Losing a key ---- */

/* Returns false if the session had given its key up already, and so is left alone. */
static bool end_session(struct backplane *backplane, struct holder *holder, struct span resumed_id,
                        bool is_too_late)
{
    enum takeover takeover = broker_end_for_successor(holder->handle, resumed_id);
    if (takeover == TAKEOVER_NONE)
        return false;
    backplane->stats.takeovers += takeover != TAKEOVER_ENDING;
    if (takeover == TAKEOVER_MOVED || is_too_late) {
        holder->loses_will = true;
        owners_keep_for_successor(backplane, holder->handle);
    }
    return true;
}

static void notify_successor(struct backplane *backplane, uint64_t inbox, uint64_t number)
{
    notice_send(backplane, inbox, &(struct notice){.type = NOTICE_KEY_RELEASED, .serial = number});
}

void session_keys_on_taken(struct backplane *backplane, const struct notice *notice)
{
    struct span body = notice->body;
    uint64_t number;
    struct holder *holder = crier_take_uint(&number, &body) ? find_holder(backplane, number) : NULL;
    bool is_awaited = notice->amount > 0;
    bool is_ending = holder != NULL && end_session(backplane, holder, notice->name, !is_awaited);
    if (is_awaited && is_ending) {
        holder->successor_inbox = notice->inbox;
        holder->successor_number = notice->serial;
    } else if (is_awaited) {
        notify_successor(backplane, notice->inbox, notice->serial);
    }
}

bool session_keys_allow_will(struct will_check *out, const struct backplane *backplane,
                             struct reply_handle handle)
{
    const struct holder *holder = find_holder(backplane, broker_session_number(handle));
    *out = (struct will_check){0};
    if (holder == NULL)
        return true;
    out->record = holder->record;
    format_number(out->since, holder->since);
    format_age(out->age, backplane, holder);

    /* Without Redis's check, the will could follow what the successor has sent to clients here. */
    struct failure failure;
    bool has_successor = holder->successor_inbox != ALL_PEERS;
    return !holder->loses_will && (!has_successor || outbound_admits_request(backplane, &failure));
}

/* ---- Acquiring a key ---- */

static void on_acquired(struct backplane *backplane, void *context, const redisReply *result)
{
    struct session_keys *keys = &backplane->session_keys;
    struct holder *holder = context;
    uint64_t outcome = redis_number(redis_element(result, 0));
    uint64_t since = redis_number(redis_element(result, 1));
    keys->scripts_pending--;
    holder->is_recorded = since > 0;
    if (holder->is_recorded)
        holder->since = since;
    else if (outcome == KEY_HELD)
        keys->retry_at = after_ms(broker_clock(backplane->broker), REFUSAL_RETRY_MS);

    if (outcome == KEY_LOST) {
        end_session(backplane, holder, span_of(""), true);
        set_paused(holder, false);
    } else if (outcome == KEY_IN_HANDOVER) {
        move_to_queue(backplane, holder, &keys->waiting);
    } else {
        resume_holder(backplane, holder);
    }
    broker_resume_ending(holder->handle);
}

/* A session `is_new` if it has made no request yet, so that the old one's will may still be sent.
 */
static void run_acquire(struct backplane *backplane, struct holder *holder, bool is_new,
                        struct span resumed_id)
{
    struct crier_buffer notice = {0};
    notice_pack(&notice, backplane,
                &(struct notice){.type = NOTICE_KEY_TAKEN,
                                 .serial = holder->number,
                                 .amount = is_new,
                                 .name = resumed_id});
    bool is_renewal = holder->queue == &backplane->session_keys.recorded;
    char numbers[4][NUMBER_TEXT_SIZE];
    struct span words[] = {
        format_number(numbers[0], backplane->pipeline.last_sent.origin),
        format_number(numbers[1], holder->number),
        format_number(numbers[2], holder->since),
        format_age(numbers[3], backplane, holder),
        span_of(is_new       ? "new"
                : is_renewal ? ""
                             : "unsure"),
        crier_buffer_span(&notice),
    };
    move_to_queue(backplane, holder, NULL);
    broker_delay_ending(holder->handle);
    backplane->session_keys.scripts_pending++;
    if (notice.failed ||
        !pipeline_run_keyed_script(&backplane->pipeline, SCRIPT_ACQUIRE_KEY, holder->record, words,
                                   sizeof(words) / sizeof(*words), on_acquired, holder)) {
        uplink_fail(&backplane->uplink, "out of memory");
        on_acquired(backplane, holder, NULL);
    }
    crier_buffer_free(&notice);
}

bool session_keys_acquire(struct backend *backend, struct reply_handle handle, struct span key,
                          struct span resumed_id)
{
    struct backplane *backplane = backplane_of(backend);
    struct span prefix = span_of(backplane->pipeline.names.key_records);
    struct holder *holder = backplane_allocate(backplane, sizeof(*holder) + prefix.size + key.size);
    if (holder == NULL)
        return false;
    uint8_t *end = holder->record_bytes;
    span_append(&end, prefix);
    uint8_t *separator = memchr(span_append(&end, key).data, '\0', key.size);
    *separator = '/'; /* No user's name has a slash. */
    holder->record = span_between(holder->record_bytes, end);
    holder->number = broker_session_number(handle);
    holder->handle = handle;
    holder->began_at = broker_clock(backplane->broker);
    index_add(&backplane->session_keys.holders, &holder->by_number,
              SPAN_OF_OBJECT(&holder->number));

    if (backplane->is_up) {
        set_paused(holder, true);
        run_acquire(backplane, holder, true, resumed_id);
    } else {
        resume_holder(backplane, holder);
    }
    return true;
}

void session_keys_on_released(struct backplane *backplane, const struct notice *notice)
{
    struct holder *holder = find_holder(backplane, notice->serial);
    if (holder != NULL && holder->queue == &backplane->session_keys.waiting)
        resume_holder(backplane, holder);
}

/* ---- Renewals and outages ---- */

static struct holder *find_due_holder(const struct session_keys *keys, instant now)
{
    struct holder *holder = TAILQ_FIRST(&keys->waiting);
    if (holder != NULL && after_ms(holder->queued_at, HANDOVER_TIMEOUT_MS) <= now)
        return holder;
    holder = TAILQ_FIRST(&keys->unrecorded);
    if (holder != NULL)
        return holder->is_paused || keys->retry_at <= now ? holder : NULL;
    holder = TAILQ_FIRST(&keys->recorded);
    bool is_stale = holder != NULL && (holder->queued_at < keys->restored_at ||
                                       after_ms(holder->queued_at, RENEWAL_MS) <= now);
    return is_stale ? holder : NULL;
}

bool session_keys_renew_one(struct backplane *backplane)
{
    struct session_keys *keys = &backplane->session_keys;
    if (!backplane->is_up || backplane->uplink.failing ||
        keys->scripts_pending >= MAX_SCRIPTS_PENDING)
        return false;
    struct holder *holder = find_due_holder(keys, broker_clock(backplane->broker));
    if (holder != NULL)
        run_acquire(backplane, holder, false, span_of(""));
    return holder != NULL;
}

/* Until Redis has a session's record, an older session's will could follow its requests. */
void session_keys_restore(struct backplane *backplane)
{
    struct session_keys *keys = &backplane->session_keys;
    keys->restored_at = broker_clock(backplane->broker);
    struct holder *holder;
    TAILQ_FOREACH (holder, &keys->unrecorded, in_queue)
        set_paused(holder, true);
}

void session_keys_resume_all(struct backplane *backplane)
{
    struct session_keys *keys = &backplane->session_keys;
    struct holder *holder;
    TAILQ_FOREACH (holder, &keys->unrecorded, in_queue)
        set_paused(holder, false);
    while ((holder = TAILQ_FIRST(&keys->waiting)) != NULL) {
        holder->is_recorded = false;
        resume_holder(backplane, holder);
    }
}

/* ---- Releasing a key ---- */

static void free_holder(struct backplane *backplane, struct holder *holder)
{
    move_to_queue(backplane, holder, NULL);
    index_remove(&backplane->session_keys.holders, &holder->by_number);
    backplane_deallocate(backplane, holder, sizeof(*holder) + holder->record.size);
}

/* A record that is left behind, as during an outage, expires by itself. */
void session_keys_release(struct backend *backend, struct reply_handle handle,
                          struct span replaced_id, uint32_t linger_ms)
{
    struct backplane *backplane = backplane_of(backend);
    struct holder *holder = find_holder(backplane, broker_session_number(handle));
    if (holder == NULL)
        return;
    char since[NUMBER_TEXT_SIZE];
    struct span word = format_number(since, holder->since);
    if (backplane->is_up && holder->since > 0)
        pipeline_run_keyed_script(&backplane->pipeline, SCRIPT_RELEASE_KEY, holder->record, &word,
                                  1, NULL, NULL);
    if (replaced_id.size > 0)
        notice_send(
            backplane, ALL_PEERS,
            &(struct notice){.type = NOTICE_REPLACED, .amount = linger_ms, .name = replaced_id});
    if (holder->successor_inbox != ALL_PEERS)
        notify_successor(backplane, holder->successor_inbox, holder->successor_number);
    free_holder(backplane, holder);
}

void session_keys_init(struct backplane *backplane)
{
    struct session_keys *keys = &backplane->session_keys;
    TAILQ_INIT(&keys->waiting);
    TAILQ_INIT(&keys->unrecorded);
    TAILQ_INIT(&keys->recorded);
}

void session_keys_free(struct backplane *backplane)
{
    struct index_node *node;
    while ((node = index_first(&backplane->session_keys.holders)) != NULL)
        free_holder(backplane, CONTAINER_OF(node, struct holder, by_number));
}
