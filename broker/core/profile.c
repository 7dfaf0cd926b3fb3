/*
 * profile.c - a session's name, key and will, in one allocation.
 */
#include "broker/core/profile.h"

#include "broker/core/broker.h"
#include "broker/core/deliver.h"

#include <stdlib.h>

static struct span keep(uint8_t **room, struct span bytes)
{
    struct span copy = span_copy(*room, bytes);
    *room += copy.size;
    return copy;
}

struct profile *profile_new(struct session *session, struct span name, struct span key,
                            const struct will *will)
{
    /* Keys are told apart by user, so that nobody can end another user's session. */
    struct span user = span_of(session->user != NULL ? session->user->name : "");
    user.size++;

    size_t will_size = will != NULL ? will->message.topic.size + will->message.args.size : 0;
    struct profile *profile =
        calloc(1, sizeof(*profile) + name.size + user.size + key.size + will_size);
    if (profile == NULL)
        return NULL;

    uint8_t *room = profile->bytes;
    profile->session = session;
    profile->name = keep(&room, name);
    if (key.size > 0) {
        profile->by_key.name = keep(&room, user);
        profile->by_key.name.size += keep(&room, key).size;
    }
    if (will != NULL) {
        profile->has_will = true;
        profile->will = *will;
        profile->will.message.topic = keep(&room, will->message.topic);
        profile->will.message.args = keep(&room, will->message.args);
    }
    return profile;
}

void profile_send_will(struct broker *broker, const struct profile *profile)
{
    if (profile == NULL || !profile->has_will)
        return;
    const struct store_request *message = &profile->will.message;
    struct ticket nobody = {.broker = broker};
    if (profile->will.cached)
        broker->backend->store(nobody, message);
    else
        dispatch_one(nobody, message->topic, message->args);
}
