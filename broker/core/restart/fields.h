/*
 * fields.h - reading the fields of saved records, which may be any bytes.
 *
 * A field that is missing or wrong sets `is_malformed` and reads as zero or empty, so the caller
 * takes all the fields of a record and checks once.
 */
#ifndef CRIER_BROKER_FIELDS_H
#define CRIER_BROKER_FIELDS_H

#include "proto/scan.h"
#include "proto/text.h"
#include "proto/topic.h"

struct fields {
    struct span rest;
    bool is_malformed;
};

/* Returns whether everything so far was well formed, including this condition. */
static inline bool fields_require(struct fields *fields, bool condition)
{
    fields->is_malformed |= !condition;
    return !fields->is_malformed;
}

static inline uint64_t fields_take_uint(struct fields *fields, uint64_t max)
{
    uint64_t value = 0;
    return fields_require(fields, crier_take_uint(&value, &fields->rest) && value <= max) ? value
                                                                                          : 0;
}

static inline uint32_t fields_take_uint32(struct fields *fields)
{
    return (uint32_t)fields_take_uint(fields, UINT32_MAX);
}

static inline bool fields_take_bool(struct fields *fields)
{
    bool value = false;
    return fields_require(fields, crier_take_bool(&value, &fields->rest)) && value;
}

static inline struct span fields_take_text(struct fields *fields)
{
    struct span text = span_of("");
    fields_require(fields, crier_take_str(&text, &fields->rest));
    return text;
}

static inline struct span fields_take_bytes(struct fields *fields)
{
    struct span bytes = span_of("");
    fields_require(fields, crier_take_bin(&bytes, &fields->rest));
    return bytes;
}

/* Take exactly `size` bytes. */
static inline void fields_take_into(void *out, size_t size, struct fields *fields)
{
    struct span bytes = fields_take_bytes(fields);
    if (fields_require(fields, bytes.size == size))
        span_copy(out, bytes);
}

static inline struct span fields_take_name(struct fields *fields)
{
    struct span name = fields_take_text(fields);
    return fields_require(fields, crier_text_is_name(name)) ? name : span_of("");
}

static inline struct span fields_take_topic(struct fields *fields)
{
    struct span topic = fields_take_text(fields);
    fields_require(fields, crier_topic_check(topic) == NULL);
    return topic;
}

static inline struct span fields_take_pattern(struct fields *fields)
{
    struct span pattern = fields_take_text(fields);
    fields_require(fields, crier_pattern_check(pattern) == NULL);
    return pattern;
}

static inline struct span fields_take_args(struct fields *fields)
{
    struct span args = span_of("");
    fields_require(fields, crier_is_array(fields->rest) && crier_take_value(&args, &fields->rest));
    return args;
}

#endif
