/*
 * burst.c - the DISPATCHes that were read behind the one being handled.
 *
 * Frames on one topic become a run, for one lookup and one copy. Frames on many topics are looked
 * up a batch at a time: a lookup is two cache misses in a row, which would be half the cost of a
 * message, and a batch's misses overlap.
 */
#include "broker/core/burst.h"

#include "broker/core/input.h"
#include "proto/topic.h"

enum {
    BATCH = 32
};

static inline bool are_args(struct span bytes)
{
    return bytes.size > 0 && is_array_tag(bytes.data[0]) &&
           crier_scan(bytes, 1, CRIER_REQUEST_DEPTH - 1) == CRIER_SCAN_OK;
}

/* The size of the frame at the front of `input` if it is `head` and then sound args; else 0. */
static inline size_t sibling_size(struct span input, struct span head, size_t max_frame)
{
    struct span body;
    if (crier_frame_split(&body, input, max_frame) != CRIER_FRAME_OK ||
        !span_starts_with(body, head) || !are_args(span_skip(body, head.size)))
        return 0;
    return (size_t)(span_end(body) - input.data);
}

void burst_extend(struct broker *broker, struct run *run, struct span input)
{
    size_t max_frame = broker->limits.max_frame;
    struct span body = run->frames;
    crier_frame_split(&body, run->frames, max_frame);
    struct span head = span_between(body.data, span_end(run->name));

    size_t total = run->frames.size;
    size_t size = sibling_size(span_skip(input, total), head, max_frame);
    size_t headroom = size > 0 ? deliver_headroom(broker, run) : 0;
    while (size > 0 && total + size <= headroom) {
        total += size;
        run->count++;
        size = sibling_size(span_skip(input, total), head, max_frame);
    }
    run->frames.size = total;
}

/* A frame whose head is read, and whose topic and args are yet to be checked. */
struct letter {
    struct span frame, topic;
    uint64_t hash;
};

/* Takes [4, 0, topic, ...] in its shortest spelling only, with a fixstr or a str 8. */
static inline bool read_letter(struct letter *out, struct span input, size_t max_frame)
{
    static const uint8_t head[] = {0x94, CRIER_OP_DISPATCH, 0};
    struct span body;
    if (crier_frame_split(&body, input, max_frame) != CRIER_FRAME_OK ||
        body.size < sizeof(head) + 2 || memcmp(body.data, head, sizeof(head)) != 0)
        return false;
    const uint8_t *str = body.data + sizeof(head);
    bool is_fixstr = (str[0] & 0xe0) == 0xa0;
    out->frame = span_between(input.data, span_end(body));
    out->topic = is_fixstr ? (struct span){str + 1, str[0] & 0x1f} : (struct span){str + 2, str[1]};
    return (is_fixstr || str[0] == 0xd9) &&
           out->topic.size <= (size_t)(span_end(body) - out->topic.data);
}

/* Ends before two neighbours on one topic, which are better off as a run. */
static size_t read_batch(struct letter *batch, const struct broker *broker, struct span input)
{
    const struct topics *topics = &broker->router.topics;
    size_t count = 0;
    while (count < BATCH && read_letter(&batch[count], input, broker->limits.max_frame)) {
        struct letter *letter = &batch[count];
        letter->hash = topics_hash(topics, letter->topic);
        if (count > 0 && letter->hash == letter[-1].hash)
            return count - 1;
        table_prefetch(&topics->by_hash, letter->hash);
        input = span_skip(input, letter->frame.size);
        count++;
    }
    return count;
}

static bool prefetch_topic(const void *item, const void *key)
{
    (void)key;
    const struct topic *topic = item;
    __builtin_prefetch(&topic->dispatched, 1);
    __builtin_prefetch(topic->name + 31); /* memcmp() reads 32 bytes at a time. */
    return true;
}

static inline bool dispatch_letter(struct ticket from, const struct letter *letter)
{
    struct topics *topics = &from.broker->router.topics;
    struct span name = letter->topic;
    struct topic *topic = table_find(&topics->by_hash, letter->hash, topic_is_named, &name);
    const struct user *user = from.session->user;
    if ((topic == NULL ? crier_topic_check(name) != NULL : crier_topic_is_reserved(name)) ||
        !are_args(span_between(span_end(name), span_end(letter->frame))) ||
        (user != NULL && !user_may_write(user, name)))
        return false;
    struct run run = run_of_frame(from, name, topic, letter->frame);
    dispatch(from, &run);
    return true;
}

size_t burst_dispatch(struct ticket from, struct span input)
{
    struct broker *broker = from.broker;
    struct letter batch[BATCH];
    size_t used = 0, count = BATCH;
    while (count == BATCH) {
        count = read_batch(batch, broker, span_skip(input, used));
        for (size_t i = 0; i < count; i++)
            table_find(&broker->router.topics.by_hash, batch[i].hash, prefetch_topic, NULL);
        for (size_t i = 0; i < count; i++) {
            if (!input_may_go_on(broker, from.session->link) || !dispatch_letter(from, &batch[i]))
                return used;
            used += batch[i].frame.size;
        }
    }
    return used;
}
