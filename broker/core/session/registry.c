/*
 * registry.c - making and freeing sessions, and finding them again.
 */
#include "broker/core/session/registry.h"

#include "broker/core/session/memory.h"

struct session *session_new(struct sessions *all)
{
    struct session *session = session_allocate(all, sizeof(*session));
    if (session == NULL)
        return NULL;
    session->all = all;
    session_encode_number(session->number, ++all->registry.last_number);
    all->registry.session_count++;
    index_add(&all->registry.by_number, &session->by_number,
              (struct span){session->number, sizeof(session->number)});
    return session;
}

void session_free(struct session *session)
{
    struct sessions *all = session->all;
    index_remove(&all->registry.by_number, &session->by_number);
    all->registry.session_count--;
    timers_cancel(&all->timers, &session->timer);
    crier_stream_reset(&session->stream, &all->pool);
    session_forget_will(session);
    session_set_login(session, NULL);
    session_release_account(all, session_account(session));
    if (session->extras != NULL)
        session_deallocate(all, session->extras, session->extras->size);
    if (session->job != NULL)
        session_deallocate(all, session->job, session->job->size);
    session_deallocate(all, session, sizeof(*session));
}

void session_set_login(struct session *session, struct login *login)
{
    struct login *old = session_login(session);
    size_t old_size = old != NULL ? old->size : 0, size = login != NULL ? login->size : 0;
    session->all->memory.standing += size - old_size;
    session_charge(session, old_size, -1);
    session_charge(session, size, 1);
    session->user = login != NULL ? &login->user : NULL;
    session->has_rate = false;
    auth_release_login(old);
}

void session_apply_login(struct session *session, const struct broker_desc *clocks)
{
    const struct login *login = session_login(session);
    if (login == NULL) {
        if (session->extras != NULL)
            session->extras->expires_at = 0;
        return;
    }
    /* The turn's own time may be stale, and would make the token expire early. */
    uint64_t wall_us = clocks->wall_clock();
    uint64_t left_ms = login->expires_us > wall_us ? (login->expires_us - wall_us + 999) / 1000 : 0;
    session->extras->expires_at = login->expires_us > 0 ? after_ms(clocks->clock(), left_ms) : 0;
    session->has_rate = login->user.limits.max_rate > 0 || login->user.limits.max_byte_rate > 0;
    if (session->connection != NULL)
        session_set_timer(session, session_expiry(session));
}

static struct session_extras *new_extras(struct session *session, size_t text_size)
{
    size_t size = sizeof(struct session_extras) + text_size;
    struct session_extras *extras = session_allocate(session->all, size);
    if (extras == NULL)
        return NULL;
    extras->size = (uint32_t)size;
    extras->session = session;
    extras->name = extras->by_key.name = span_of("");
    session_charge(session, size, 1);
    return session->extras = extras;
}

struct session_extras *session_open_extras(struct session *session)
{
    return session->extras != NULL ? session->extras : new_extras(session, 0);
}

bool session_set_name(struct session *session, struct span name, struct span key)
{
    if (name.size == 0 && key.size == 0 && session->user == NULL)
        return true;
    /* A key is prefixed with its user's name, so that nobody can end another user's session. */
    struct span user = span_of(session->user != NULL ? session->user->name : "");
    user.size++;

    struct session_extras *extras =
        new_extras(session, name.size + (key.size > 0 ? user.size + key.size : 0));
    if (extras == NULL)
        return false;
    uint8_t *space = extras->bytes;
    extras->name = span_append(&space, name);
    if (key.size > 0) {
        extras->by_key.name = span_append(&space, user);
        extras->by_key.name.size += span_append(&space, key).size;
    }
    struct span sender = session_sender(session);
    return sender.size == 0 ||
           (extras->account = session_open_account(session->all, sender)) != NULL;
}

size_t session_will_size(const struct store_request *message)
{
    return sizeof(struct will) + message->topic.size + message->args.size + message->sender.size;
}

bool session_set_will(struct session *session, const struct store_request *message, bool is_cached)
{
    size_t size = session_will_size(message);
    struct will *will =
        session_open_extras(session) != NULL ? session_allocate(session->all, size) : NULL;
    if (will == NULL)
        return false;
    *will = (struct will){.message = *message, .is_cached = is_cached, .size = size};
    uint8_t *space = will->bytes;
    will->message.topic = span_append(&space, message->topic);
    will->message.args = span_append(&space, message->args);
    will->message.sender = span_append(&space, message->sender);
    session_forget_will(session);
    session->extras->will = will;
    session_charge(session, size, 1);
    return true;
}

void session_forget_will(struct session *session)
{
    struct will *will = session_will(session);
    if (will == NULL)
        return;
    session_charge(session, will->size, -1);
    session_deallocate(session->all, will, will->size);
    session->extras->will = NULL;
}

/* Ids are the broker's own random bytes, so their hash needs no secret seed. */
static uint64_t hash_id(struct span id)
{
    return crier_hash(id, 0);
}

/* An id is a secret, so the time that this takes must not show where two ids differ. */
static bool has_id(const void *session, const void *id)
{
    const volatile uint8_t *own = ((const struct session *)session)->id, *other = id;
    unsigned difference = 0;
    for (size_t i = 0; i < CRIER_SESSION_ID_SIZE; i++)
        difference |= own[i] ^ other[i];
    return difference == 0;
}

bool session_register(struct session *session)
{
    struct registry *registry = &session->all->registry;
    if (session_is_resumable(session) &&
        !crier_table_add(&registry->by_id, hash_id(session_id(session)), session))
        return false;
    if (session_key(session).size > 0) {
        index_add(&registry->by_key, &session->extras->by_key, session_key(session));
        session->extras->is_key_registered = true;
    }
    struct account *account = session_account(session);
    if (account != NULL) {
        TAILQ_INSERT_TAIL(&account->sessions, session->extras, in_account);
        account->session_count++;
    }
    session->state = SESSION_LIVE;
    registry->live_count++;
    return true;
}

static void remove_id(struct session *session)
{
    if (session_is_resumable(session))
        crier_table_remove(&session->all->registry.by_id, hash_id(session_id(session)), session);
}

void session_forget_id(struct session *session)
{
    remove_id(session);
    session->linger_ms = 0;
}

void session_unregister(struct session *session)
{
    struct registry *registry = &session->all->registry;
    remove_id(session);
    struct account *account = session_account(session);
    if (account != NULL) {
        TAILQ_REMOVE(&account->sessions, session->extras, in_account);
        account->session_count--;
        account->pattern_count -= session->pattern_count;
    }
    registry->live_count--;
}

void session_note_disconnection(struct session *session)
{
    struct account *account = session_account(session);
    if (account == NULL)
        return;
    TAILQ_REMOVE(&account->sessions, session->extras, in_account);
    TAILQ_INSERT_TAIL(&account->sessions, session->extras, in_account);
}

struct session *session_longest_disconnected(const struct account *account)
{
    const struct session_extras *extras;
    TAILQ_FOREACH (extras, &account->sessions, in_account) {
        if (extras->session->connection == NULL)
            return extras->session;
    }
    return NULL;
}

void session_release_key(struct session *session)
{
    struct session_extras *extras = session->extras;
    if (extras == NULL || !extras->is_key_registered)
        return;
    index_remove(&session->all->registry.by_key, &extras->by_key);
    extras->is_key_registered = false;
}

struct session *session_find_by_id(const struct sessions *all, struct span id)
{
    if (id.size != CRIER_SESSION_ID_SIZE)
        return NULL;
    return crier_table_find(&all->registry.by_id, hash_id(id), has_id, id.data);
}

struct session *session_find_same_key(const struct session *session)
{
    struct index_node *node = index_find(&session->all->registry.by_key, session_key(session));
    return node != NULL ? CONTAINER_OF(node, struct session_extras, by_key)->session : NULL;
}

struct session *session_first(const struct sessions *all)
{
    return CONTAINER_OR_NULL(index_first(&all->registry.by_number), struct session, by_number);
}

struct session *session_next(struct session *session)
{
    return CONTAINER_OR_NULL(index_next(&session->by_number), struct session, by_number);
}

struct session *session_at_or_after(const struct sessions *all, struct span number)
{
    struct index_node *node = index_at_or_after(&all->registry.by_number, number);
    return CONTAINER_OR_NULL(node, struct session, by_number);
}

bool session_put_tombstone(struct sessions *all, struct span id, enum crier_code code, instant end)
{
    struct registry *registry = &all->registry;
    struct tombstone *tombstone = session_allocate(all, sizeof(*tombstone));
    if (tombstone == NULL)
        return false;
    tombstone->code = code;
    index_add(&registry->tombstones, &tombstone->by_id, span_copy(tombstone->id, id));
    timers_schedule(&registry->tombstone_timers, &tombstone->timer, end);
    registry->tombstone_count++;
    return true;
}

void session_add_tombstone(const struct session *session, enum crier_code code)
{
    if (session->state == SESSION_LIVE && session_is_resumable(session))
        session_add_tombstone_for_id(session->all, session_id(session), code, session->linger_ms);
}

void session_add_tombstone_for_id(struct sessions *all, struct span id, enum crier_code code,
                                  uint32_t linger_ms)
{
    if (all->registry.tombstone_count >= all->limits.max_clients ||
        !session_memory_has_space(all, sizeof(struct tombstone)))
        session_expire_tombstone(all, NEVER);
    session_put_tombstone(all, id, code, after_ms(all->now, linger_ms));
}

enum crier_code session_find_tombstone(const struct sessions *all, struct span id)
{
    struct index_node *node = index_find(&all->registry.tombstones, id);
    return node != NULL ? CONTAINER_OF(node, struct tombstone, by_id)->code : CRIER_CODE_UNKNOWN;
}

bool session_expire_tombstone(struct sessions *all, instant now)
{
    struct registry *registry = &all->registry;
    struct timer *timer = timers_pop(&registry->tombstone_timers, now);
    if (timer == NULL)
        return false;
    struct tombstone *tombstone = CONTAINER_OF(timer, struct tombstone, timer);
    index_remove(&registry->tombstones, &tombstone->by_id);
    registry->tombstone_count--;
    session_deallocate(all, tombstone, sizeof(*tombstone));
    return true;
}

void session_free_registry(struct sessions *all)
{
    while (session_expire_tombstone(all, NEVER) || session_expire_account(all, NEVER))
        continue;
    crier_table_free(&all->registry.by_id);
}
