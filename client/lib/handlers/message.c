/*
 * message.c - reading a message and its meta from a frame, and copying a message.
 */
#include "client/lib/handlers/message.h"

#include <stdlib.h>

void crier_message_init_empty(struct crier_message *out, const char *topic, crier_origin origin)
{
    static const uint8_t empty_array[] = {0x90};
    crier_message_init(out, topic, (struct span){empty_array, sizeof(empty_array)}, origin);
}

void crier_message_read_meta(struct crier_message *message, struct crier_sender *sender,
                             struct span meta)
{
    uint32_t pairs = 0;
    uint64_t timeout_ms;
    struct span key, value, name;
    crier_take_map(&pairs, &meta);
    while (pairs-- > 0 && crier_take_str(&key, &meta) && crier_take_value(&value, &meta)) {
        if (span_is(key, "sender") && crier_take_str(&name, &value)) {
            crier_text_copy(sender->name, sizeof(sender->name), name);
            message->sender = sender->name;
        } else if (span_is(key, "version")) {
            crier_take_uint(&message->version, &value);
        } else if (span_is(key, "time_ms")) {
            crier_take_uint(&message->time_ms, &value);
        } else if (span_is(key, "timeout_ms") && crier_take_uint(&timeout_ms, &value)) {
            message->ttl = (double)timeout_ms / 1000;
        }
    }
}

bool crier_message_take(struct crier_message *out, char topic[CRIER_MAX_TOPIC + 1],
                        struct span *fields, crier_origin origin)
{
    struct span name, args;
    if (!crier_take_str(&name, fields) || name.size == 0 || name.size > CRIER_MAX_TOPIC)
        return false;
    topic[span_copy(topic, name).size] = '\0';
    return crier_take_value(&args, fields) && crier_message_init(out, topic, args, origin);
}

static const char *sender_of(const struct crier_message *message)
{
    return message->sender != NULL ? message->sender : "";
}

size_t crier_message_size(const struct crier_message *message)
{
    return strlen(message->topic) + 1 + strlen(sender_of(message)) + 1 + message->args.size;
}

void crier_message_copy_to(struct crier_message *out, void *space,
                           const struct crier_message *message)
{
    size_t topic_size = strlen(message->topic) + 1, sender_size = strlen(sender_of(message)) + 1;
    char *topic = memcpy(space, message->topic, topic_size);
    char *sender = memcpy(topic + topic_size, sender_of(message), sender_size);
    crier_message_init(out, topic, span_copy(sender + sender_size, message->args), message->origin);
    out->sender = sender;
    out->ttl = message->ttl;
    out->version = message->version;
    out->time_ms = message->time_ms;
}

struct crier_message *crier_message_clone(const struct crier_message *message)
{
    struct crier_message *copy = malloc(sizeof(*copy) + crier_message_size(message));
    if (copy != NULL)
        crier_message_copy_to(copy, copy + 1, message);
    return copy;
}
