/*
 * roster.c - every session, by number, id and key.
 */
#include "broker/core/roster.h"

#include "broker/core/profile.h"

#include <endian.h>
#include <openssl/crypto.h>
#include <stdlib.h>

struct grave {
    struct index_node by_id;
    struct timer timer;
    uint8_t id[CRIER_SESSION_ID_SIZE];
};

void roster_free(struct roster *roster)
{
    roster_expire(roster, NEVER, SIZE_MAX);
    table_free(&roster->by_id);
}

void roster_add(struct roster *roster, struct session *session)
{
    uint64_t number = htobe64(++roster->last_number);
    struct span name =
        span_copy(session->number, (struct span){(uint8_t *)&number, sizeof(number)});
    index_add(&roster->by_number, &session->by_number, name);
}

void roster_remove(struct roster *roster, struct session *session)
{
    index_remove(&roster->by_number, &session->by_number);
}

static struct span id_of(const struct session *session)
{
    return (struct span){session->id, sizeof(session->id)};
}

/* Ids are the broker's own random bytes, so their hash needs no secret seed. */
static uint64_t hash_of(struct span id)
{
    return table_hash(id, 0);
}

static bool has_id(const void *session, const void *id)
{
    return CRYPTO_memcmp(((const struct session *)session)->id, id, CRIER_SESSION_ID_SIZE) == 0;
}

bool roster_admit(struct roster *roster, struct session *session)
{
    if (session_is_resumable(session) &&
        !table_add(&roster->by_id, hash_of(id_of(session)), session))
        return false;
    struct span key = profile_key(session->profile);
    if (key.size > 0)
        index_add(&roster->by_key, &session->profile->by_key, key);
    session->state = SESSION_LIVE;
    roster->live_count++;
    return true;
}

void roster_retire(struct roster *roster, struct session *session)
{
    if (session_is_resumable(session))
        table_remove(&roster->by_id, hash_of(id_of(session)), session);
    if (profile_key(session->profile).size > 0)
        index_remove(&roster->by_key, &session->profile->by_key);
    roster->live_count--;
}

struct session *roster_find_id(const struct roster *roster, struct span id)
{
    if (id.size != CRIER_SESSION_ID_SIZE)
        return NULL;
    return table_find(&roster->by_id, hash_of(id), has_id, id.data);
}

struct session *roster_find_key(const struct roster *roster, struct span key)
{
    struct index_node *node = index_find(&roster->by_key, key);
    return node != NULL ? CONTAINER_OF(node, struct profile, by_key)->session : NULL;
}

struct session *roster_first(const struct roster *roster)
{
    return CONTAINER_OR_NULL(index_first(&roster->by_number), struct session, by_number);
}

struct session *roster_next(struct session *session)
{
    return CONTAINER_OR_NULL(index_next(&session->by_number), struct session, by_number);
}

void roster_bury(struct roster *roster, const struct session *session, instant until, size_t limit)
{
    if (roster->grave_count >= limit)
        roster_expire(roster, NEVER, 1);
    struct grave *grave = calloc(1, sizeof(*grave));
    if (grave == NULL)
        return;
    index_add(&roster->graves, &grave->by_id, span_copy(grave->id, id_of(session)));
    timers_advance(&roster->grave_timers, &grave->timer, until);
    roster->grave_count++;
}

bool roster_is_buried(const struct roster *roster, struct span id)
{
    return index_find(&roster->graves, id) != NULL;
}

void roster_expire(struct roster *roster, instant now, size_t count)
{
    struct timer *timer;
    while (count-- > 0 && (timer = timers_pop(&roster->grave_timers, now)) != NULL) {
        struct grave *grave = CONTAINER_OF(timer, struct grave, timer);
        index_remove(&roster->graves, &grave->by_id);
        roster->grave_count--;
        free(grave);
    }
}
