/*
 * lookahead.c - finding the DISPATCHes that were read behind the current one.
 *
 * Among many topics a lookup is two cache misses in a row, and those of a group of frames overlap.
 */
#include "broker/core/ops/lookahead.h"

/* Recognise [4, 0, topic, args] in its usual encoding, whose topic is a fixstr or a str 8. */
static inline bool recognise_frame(struct dispatch_frame *out, struct span input, size_t max_frame)
{
    static const uint8_t head[] = {0x94, CRIER_OP_DISPATCH, 0};
    struct span body;
    if (crier_frame_split(&body, input, max_frame) != CRIER_FRAME_OK ||
        body.size < sizeof(head) + 2 || memcmp(body.data, head, sizeof(head)) != 0)
        return false;
    const uint8_t *str = body.data + sizeof(head), *end = span_end(body);
    bool is_fixstr = (str[0] & 0xe0) == 0xa0;
    out->frame = span_between(input.data, end);
    out->topic = is_fixstr ? (struct span){str + 1, str[0] & 0x1f} : (struct span){str + 2, str[1]};
    return (is_fixstr || str[0] == 0xd9) && out->topic.size <= (size_t)(end - out->topic.data) &&
           ops_are_sound_args(span_between(span_end(out->topic), end));
}

static bool accept_any(const void *item, const void *key)
{
    (void)item;
    (void)key;
    return true;
}

size_t ops_look_ahead(struct dispatch_frame out[FRAMES_AHEAD], const struct topics *topics,
                      struct span input, size_t max_frame)
{
    const struct crier_table *table = &topics->by_hash;
    size_t count = 0;
    for (; count < FRAMES_AHEAD && recognise_frame(&out[count], input, max_frame); count++) {
        uint64_t hash = out[count].hash = routing_hash_topic(topics, out[count].topic);
        if (count > 0 && hash == out[count - 1].hash)
            break;
        if (table->count > 0)
            CRIER_PREFETCH(&table->slots.at[hash & (table->slots.capacity - 1)]);
        input = span_skip(input, out[count].frame.size);
    }
    for (size_t i = 0; i < count; i++) {
        const struct topic *topic = crier_table_find(table, out[i].hash, accept_any, NULL);
        if (topic != NULL) {
            CRIER_PREFETCH(&topic->dispatched);
            CRIER_PREFETCH(topic->name + 31); /* memcmp() reads 32 bytes at a time. */
        }
    }
    return count;
}
