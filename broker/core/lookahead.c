/*
 * lookahead.c - fetching the topics of the next few frames into the processor's cache.
 */
#include "broker/core/lookahead.h"

#include "proto/frame.h"

enum {
    FRAMES_AHEAD = 16,
    FEW_TOPICS = 1024, /* These stay in the cache by themselves. */
};

/* Takes only a DISPATCH with id 0 in its shortest spelling, which is what senders stream. */
static bool take_dispatch(struct span *topic, struct span *input)
{
    static const uint8_t head[] = {0x94, CRIER_OP_DISPATCH, 0};
    struct span body;
    if (crier_frame_split(&body, *input, SIZE_MAX) != CRIER_FRAME_OK)
        return false;
    *input = span_between(span_end(body), span_end(*input));
    if (!span_starts_with(body, (struct span){head, sizeof(head)}))
        return false;
    body = span_skip(body, sizeof(head));
    return crier_take_str(topic, &body);
}

static bool fetch(const void *topic, const void *key)
{
    (void)key;
    __builtin_prefetch(&((const struct topic *)topic)->dispatched, 1);
    __builtin_prefetch(((const struct topic *)topic)->name + 31); /* memcmp() reads 32 bytes. */
    return true;
}

const uint8_t *look_ahead(const struct topics *topics, struct span input)
{
    if (topics->by_hash.count <= FEW_TOPICS)
        return span_end(input);

    uint64_t hashes[FRAMES_AHEAD];
    size_t count = 0;
    struct span topic;
    while (count < FRAMES_AHEAD && take_dispatch(&topic, &input)) {
        hashes[count] = table_hash(topic, topics->seed);
        table_prefetch(&topics->by_hash, hashes[count++]);
    }
    for (size_t i = 0; i < count; i++)
        table_find(&topics->by_hash, hashes[i], fetch, NULL);
    return input.data;
}
