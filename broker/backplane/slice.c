/*
 * slice.c - reading the cache a little at a time.
 */
#include "broker/backplane/slice.h"

#include "broker/core/page.h"

/* An end of a range, as ZRANGEBYLEX spells it: '[' includes the name, and '(' does not. */
static struct span bound(uint8_t *room, char bracket, struct span name, const char *suffix)
{
    room[0] = (uint8_t)bracket;
    size_t size = 1 + span_copy(room + 1, name).size;
    return (struct span){room, size + span_copy(room + size, span_of(suffix)).size};
}

bool slice_ask(struct backplane *backplane, const struct slice_request *request, call_done *done,
               void *context)
{
    struct span prefix = crier_pattern_prefix(request->pattern);
    bool exact = prefix.size == request->pattern.size;
    bool begun = span_compare(request->after, prefix) >= 0;

    uint8_t from[MAX_CURSOR + 1], to[CRIER_MAX_TOPIC + 2];
    char most[NUMBER_TEXT_SIZE];
    struct span words[] = {
        request->pattern,
        begun ? bound(from, '(', request->after, "") : bound(from, '[', prefix, ""),
        bound(to, '[', prefix, exact ? "" : "\xff"), /* UTF-8 has no such byte. */
        number_word(most, MAX_SLICE_TOPICS),
        span_of(request->names_only ? "" : "args"),
    };
    return calls_run(backplane, SCRIPT_SLICE, words, sizeof(words) / sizeof(*words), done, context);
}

struct span slice_end(const redisReply *slice)
{
    struct span end = redis_text(redis_element(slice, 0));
    if (end.size > CRIER_MAX_TOPIC)
        end.size = 0; /* No broker stored that. */
    return end;
}

bool slice_row(struct slice_row *out, const redisReply *slice, size_t index)
{
    size_t first = 1 + 3 * index;
    out->topic = redis_text(redis_element(slice, first));
    out->args = redis_text(redis_element(slice, first + 1));
    out->ttl_ms = redis_number(redis_element(slice, first + 2));
    return redis_element(slice, first) != NULL;
}
