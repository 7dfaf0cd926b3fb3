/*
 * names.c - addresses, plain text, topics and patterns.
 */
#include "proto/address.h"
#include "proto/text.h"
#include "proto/topic.h"
#include "tests/fuzz/fuzz.h"

static void check_text(struct span text)
{
    struct crier_address address;
    if (crier_address_parse(&address, text) == NULL)
        assert(address.host[0] != '\0' && crier_text_is_plain(span_of(address.host)));

    char copy[64];
    bool whole = crier_text_copy(copy, sizeof(copy), text);
    assert(crier_text_is_plain(span_of(copy)));
    assert(!whole || span_is(text, copy) == crier_text_is_plain(text));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct span in = {data, size};
    check_text(in);

    struct span wide = take_chunk(&in), narrow = take_chunk(&in), topic = in;
    if (crier_pattern_check(wide) || crier_pattern_check(narrow) || crier_topic_check(topic))
        return 0;
    assert(crier_pattern_covers(wide, wide));
    if (crier_pattern_covers(narrow, topic)) {
        assert(span_starts_with(topic, crier_pattern_prefix(narrow)));
        assert(!crier_pattern_covers(wide, narrow) || crier_pattern_covers(wide, topic));
    }
    return 0;
}
