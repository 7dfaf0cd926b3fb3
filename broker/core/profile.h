/*
 * profile.h - the parts of a HELLO that have no fixed size: the name, the key and the will.
 */
#ifndef CRIER_BROKER_PROFILE_H
#define CRIER_BROKER_PROFILE_H

#include "broker/core/backend.h"
#include "broker/core/index.h"

struct will {
    struct store_request message;
    bool cached; /* Else it is only dispatched. */
};

struct profile {
    struct index_node by_key; /* Its name is the user's, a NUL and the key; empty: no key. */
    struct session *session;
    struct span name;
    struct will will;
    bool has_will;
    uint8_t bytes[];
};

/* Copies everything; `will` may be NULL. Returns NULL if memory is short. For free(). */
struct profile *profile_new(struct session *session, struct span name, struct span key,
                            const struct will *will);

static inline struct span profile_name(const struct profile *profile)
{
    return profile != NULL ? profile->name : span_of("");
}

static inline struct span profile_key(const struct profile *profile)
{
    return profile != NULL ? profile->by_key.name : span_of("");
}

/* Accepts NULL, and a profile with no will. */
void profile_send_will(struct broker *broker, const struct profile *profile);

#endif
