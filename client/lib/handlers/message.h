/*
 * message.h - a received message, which is a view of bytes that it does not own.
 */
#ifndef CRIER_HANDLERS_MESSAGE_H
#define CRIER_HANDLERS_MESSAGE_H

#include "proto/scan.h"
#include "proto/text.h"
#include "proto/topic.h"

#include <crier/crier.h>

struct crier_message {
    const char *topic;
    crier_origin origin;
    double ttl;
    const char *sender; /* This is NULL if the broker named none. */
    uint64_t version, time_ms;
    struct span args;     /* The whole array. */
    const uint8_t *first; /* Where arg 0 begins. */
    uint32_t count;
    /* The last getter stopped here, so that reading all the args in order takes one pass. */
    uint32_t next_index;
    const uint8_t *next;
};

/* `args` must be one well-formed value. Returns false if that is not an array. */
static inline bool crier_message_init(struct crier_message *out, const char *topic,
                                      struct span args, crier_origin origin)
{
    *out = (struct crier_message){.topic = topic, .origin = origin, .args = args};
    if (!crier_take_array(&out->count, &args))
        return false;
    out->first = out->next = args.data;
    return true;
}

/* Make a message that has no args. */
void crier_message_init_empty(struct crier_message *out, const char *topic, crier_origin origin);

/* A sender's name with a NUL after it, which a message can point to. */
struct crier_sender {
    char name[CRIER_MAX_NAME + 1];
};

/* Give the message the sender, version and times that the packed map `meta` has. */
void crier_message_read_meta(struct crier_message *message, struct crier_sender *sender,
                             struct span meta);

/* Take a frame's topic into `topic`, and its args. Returns false if either is missing. */
bool crier_message_take(struct crier_message *out, char topic[CRIER_MAX_TOPIC + 1],
                        struct span *fields, crier_origin origin);

/* Returns how many bytes crier_message_copy_to() needs for the topic, the sender and the args. */
size_t crier_message_size(const struct crier_message *message);
void crier_message_copy_to(struct crier_message *out, void *space,
                           const struct crier_message *message);

/* Returns a copy in one allocation, which free() releases, or NULL. */
struct crier_message *crier_message_clone(const struct crier_message *message);

#endif
