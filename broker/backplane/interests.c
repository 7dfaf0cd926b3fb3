/*
 * interests.c - what this broker subscribes to in Redis.
 */
#include "broker/backplane/interests.h"

#include "broker/backplane/state.h"

#include <stdlib.h>

struct interest {
    struct index_node by_pattern;
    size_t users;
    struct shape *shape; /* NULL: it has no channel, and uses that of shapes_widen(). */
    uint8_t pattern[];
};

static struct interest *find(struct backplane *backplane, struct span pattern)
{
    struct index_node *node = index_find(&backplane->interests, pattern);
    return CONTAINER_OR_NULL(node, struct interest, by_pattern);
}

static void tune(struct backplane *backplane, const char *verb, const char *kind, struct span name)
{
    if (backplane->uplink.stage != UPLINK_OPEN)
        return;
    uint8_t channel[MAX_REDIS_NAME + CRIER_MAX_TOPIC];
    size_t size = span_copy(channel, span_of(backplane->names.root)).size;
    size += span_copy(channel + size, span_of(kind)).size;
    size += span_copy(channel + size, name).size;
    uplink_tune(&backplane->uplink, verb, (struct span){channel, size});
}

bool interests_add(struct backplane *backplane, struct span pattern)
{
    struct interest *interest = find(backplane, pattern);
    if (interest != NULL) {
        interest->users++;
        return true;
    }
    interest = malloc(sizeof(*interest) + pattern.size);
    if (interest == NULL)
        return false;
    *interest = (struct interest){.users = 1, .shape = shapes_use(&backplane->shapes, pattern)};

    uint8_t room[CRIER_MAX_TOPIC];
    if (interest->shape != NULL) {
        if (interest->shape->users == 1)
            backplane_renew(backplane);
        tune(backplane, "SUBSCRIBE", CHANNEL_OF_PATTERN, pattern);
    } else if (!interests_add(backplane, shapes_widen(room, pattern))) {
        free(interest);
        return false;
    }
    index_add(&backplane->interests, &interest->by_pattern, span_copy(interest->pattern, pattern));
    return true;
}

void interests_remove(struct backplane *backplane, struct span pattern)
{
    struct interest *interest = find(backplane, pattern);
    if (--interest->users > 0)
        return;
    uint8_t room[CRIER_MAX_TOPIC];
    if (interest->shape != NULL) {
        interest->shape->users--;
        tune(backplane, "UNSUBSCRIBE", CHANNEL_OF_PATTERN, pattern);
    } else {
        interests_remove(backplane, shapes_widen(room, pattern));
    }
    index_remove(&backplane->interests, &interest->by_pattern);
    free(interest);
}

void interests_restore(struct backplane *backplane)
{
    tune(backplane, "SUBSCRIBE", CHANNEL_OF_ALL, span_of(""));
    for (struct index_node *node = index_first(&backplane->interests); node != NULL;
         node = index_next(node)) {
        if (CONTAINER_OF(node, struct interest, by_pattern)->shape != NULL)
            tune(backplane, "SUBSCRIBE", CHANNEL_OF_PATTERN, node->name);
    }
}

void interests_free(struct backplane *backplane)
{
    struct index_node *node;
    while ((node = index_pop(&backplane->interests)) != NULL)
        free(CONTAINER_OF(node, struct interest, by_pattern));
}
