/*
 * scan.c - MessagePack, read in place.
 *
 * Every value is a tag, then a big-endian number of 0 to 8 bytes, then perhaps a body. One table
 * says what the number means for each tag that does not carry it in its own low bits.
 */
#include "proto/scan.h"

#include "proto/compiler.h"

#include <assert.h>

enum {
    FIXARRAY_TAG = 0x90,
    FIRST_LONG_TAG = 0xc0,
    NEVER_USED_TAG = 0xc1,
    TRUE_TAG = 0xc3,
    BIN_8_TAG = 0xc4,
    STR_8_TAG = 0xd9,
    FIRST_NEGATIVE_TAG = 0xe0
};

static const struct layout {
    uint8_t type;  /* This is an enum crier_token_type. */
    uint8_t width; /* The number takes this many bytes. */
    uint8_t extra; /* The body has this many more bytes than the number counts. */
} layouts[FIRST_NEGATIVE_TAG - FIRST_LONG_TAG] = {
    /* c0 */ {CRIER_TOKEN_NIL, 0, 0},      {CRIER_TOKEN_NIL, 0, 0},
    /* c2 */ {CRIER_TOKEN_BOOL, 0, 0},     {CRIER_TOKEN_BOOL, 0, 0},
    /* c4 */ {CRIER_TOKEN_BIN, 1, 0},      {CRIER_TOKEN_BIN, 2, 0},
    /* c6 */ {CRIER_TOKEN_BIN, 4, 0},      {CRIER_TOKEN_EXT, 1, 1},
    /* c8 */ {CRIER_TOKEN_EXT, 2, 1},      {CRIER_TOKEN_EXT, 4, 1},
    /* ca */ {CRIER_TOKEN_FLOAT, 4, 0},    {CRIER_TOKEN_DOUBLE, 8, 0},
    /* cc */ {CRIER_TOKEN_UINT, 1, 0},     {CRIER_TOKEN_UINT, 2, 0},
    /* ce */ {CRIER_TOKEN_UINT, 4, 0},     {CRIER_TOKEN_UINT, 8, 0},
    /* d0 */ {CRIER_TOKEN_NEGATIVE, 1, 0}, {CRIER_TOKEN_NEGATIVE, 2, 0},
    /* d2 */ {CRIER_TOKEN_NEGATIVE, 4, 0}, {CRIER_TOKEN_NEGATIVE, 8, 0},
    /* d4 */ {CRIER_TOKEN_EXT, 0, 2},      {CRIER_TOKEN_EXT, 0, 3},
    /* d6 */ {CRIER_TOKEN_EXT, 0, 5},      {CRIER_TOKEN_EXT, 0, 9},
    /* d8 */ {CRIER_TOKEN_EXT, 0, 17},     {CRIER_TOKEN_STR, 1, 0},
    /* da */ {CRIER_TOKEN_STR, 2, 0},      {CRIER_TOKEN_STR, 4, 0},
    /* dc */ {CRIER_TOKEN_ARRAY, 2, 0},    {CRIER_TOKEN_ARRAY, 4, 0},
    /* de */ {CRIER_TOKEN_MAP, 2, 0},      {CRIER_TOKEN_MAP, 4, 0},
};

/* This is a value as it is encoded, before its number is interpreted. */
struct head {
    enum crier_token_type type;
    unsigned width;
    uint64_t number;
};

/* Returns the end of a scalar or of a container's head, or NULL if it is cut short or invalid. */
static CRIER_ALWAYS_INLINE const uint8_t *read_head(struct head *out, const uint8_t *at,
                                                    const uint8_t *end)
{
    if (at == end)
        return NULL;
    unsigned tag = *at++;
    uint64_t body = 0;

    if (tag < 0x80) {
        *out = (struct head){CRIER_TOKEN_UINT, 0, tag};
    } else if (tag < 0xa0) {
        *out = (struct head){tag < 0x90 ? CRIER_TOKEN_MAP : CRIER_TOKEN_ARRAY, 0, tag & 0x0f};
    } else if (tag < FIRST_LONG_TAG) {
        *out = (struct head){CRIER_TOKEN_STR, 0, body = tag & 0x1f};
    } else if (tag >= FIRST_NEGATIVE_TAG) {
        *out = (struct head){CRIER_TOKEN_NEGATIVE, 1, tag};
    } else {
        const struct layout *layout = &layouts[tag - FIRST_LONG_TAG];
        if (tag == NEVER_USED_TAG || layout->width > end - at)
            return NULL;
        *out = (struct head){layout->type, layout->width, tag == TRUE_TAG};
        for (unsigned i = 0; i < layout->width; i++)
            out->number = out->number << 8 | *at++;
        if (out->type >= CRIER_TOKEN_STR && out->type <= CRIER_TOKEN_EXT)
            body = out->number += layout->extra;
    }
    return body <= (uint64_t)(end - at) ? at + body : NULL;
}

static inline bool is_container(const struct head *head)
{
    return head->type >= CRIER_TOKEN_ARRAY;
}

static inline uint64_t values_inside(const struct head *container)
{
    return container->type == CRIER_TOKEN_MAP ? 2 * container->number : container->number;
}

#define ONES_8 1, 1, 1, 1, 1, 1, 1, 1
#define ONES_32 ONES_8, ONES_8, ONES_8, ONES_8

/* This has the size of each value whose tag alone determines it, and 0 for the others. */
/* clang-format off */
static const uint8_t fixed_sizes[256] = {
    [0x00] = ONES_32, ONES_32, ONES_32, ONES_32,
    [0xa0] =  1,  2,  3,  4,  5,  6,  7,  8,  9, 10, 11, 12, 13, 14, 15, 16,
    [0xb0] = 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32,
    [0xc0] =  1,  0,  1,  1,  0,  0,  0,  0,  0,  0,  5,  9,  2,  3,  5,  9,
    [0xd0] =  2,  3,  5,  9,  3,  4,  6, 10, 18,
    [0xe0] = ONES_32,
};
/* clang-format on */

static CRIER_NOINLINE enum crier_scan scan_fully(struct span bytes, uint64_t count, unsigned depth)
{
    uint64_t outer_counts[CRIER_SCAN_MAX_DEPTH];
    unsigned level = 0;
    const uint8_t *at = bytes.data, *end = span_end(bytes);

    assert(depth <= CRIER_SCAN_MAX_DEPTH);
    for (;;) {
        while (count == 0) {
            if (level == 0)
                return at == end ? CRIER_SCAN_OK : CRIER_SCAN_MALFORMED;
            count = outer_counts[--level];
        }
        struct head head;
        at = read_head(&head, at, end);
        if (at == NULL)
            return CRIER_SCAN_MALFORMED;
        count--;
        if (is_container(&head)) {
            if (level == depth)
                return CRIER_SCAN_TOO_DEEP;
            outer_counts[level++] = count;
            count = values_inside(&head);
        }
    }
}

/*
 * A small message has short values, and too few arrays to be too deep however they nest. Such a
 * one is counted off here in a third of the instructions; any other is scanned from the start.
 */
enum crier_scan crier_scan(struct span bytes, uint64_t count, unsigned depth)
{
    size_t used = 0;
    uint64_t left = count;
    for (unsigned arrays = 0; left > 0 && used < bytes.size; left--) {
        uint8_t tag = bytes.data[used];
        if (fixed_sizes[tag] > 0) {
            used += fixed_sizes[tag];
        } else if ((tag & 0xf0) == FIXARRAY_TAG && arrays++ < depth) {
            left += tag & 0x0f;
            used++;
        } else if ((tag == STR_8_TAG || tag == BIN_8_TAG) && used + 1 < bytes.size) {
            used += 2U + bytes.data[used + 1];
        } else {
            break;
        }
    }
    return left == 0 && used == bytes.size ? CRIER_SCAN_OK : scan_fully(bytes, count, depth);
}

static struct crier_token signed_token(const struct head *head)
{
    assert(head->width > 0);
    unsigned unused_bits = 64 - 8 * head->width;
    int64_t value = (int64_t)(head->number << unused_bits) >> unused_bits;
    if (value >= 0)
        return (struct crier_token){.type = CRIER_TOKEN_UINT, .uint = (uint64_t)value};
    return (struct crier_token){.type = CRIER_TOKEN_NEGATIVE, .negative = value};
}

static double float_of(const struct head *head)
{
    union {
        uint32_t bits;
        float value;
    } narrow = {(uint32_t)head->number};
    union {
        uint64_t bits;
        double value;
    } wide = {head->number};
    return head->type == CRIER_TOKEN_FLOAT ? narrow.value : wide.value;
}

static CRIER_ALWAYS_INLINE bool take_token(struct crier_token *out, struct span *in)
{
    struct head head;
    const uint8_t *next = in->size > 0 ? read_head(&head, in->data, span_end(*in)) : NULL;
    if (next == NULL)
        return false;

    out->type = head.type;
    switch (head.type) {
    case CRIER_TOKEN_NIL:
    case CRIER_TOKEN_BOOL:
        out->boolean = head.number != 0;
        break;
    case CRIER_TOKEN_UINT:
        out->uint = head.number;
        break;
    case CRIER_TOKEN_NEGATIVE:
        *out = signed_token(&head);
        break;
    case CRIER_TOKEN_FLOAT:
    case CRIER_TOKEN_DOUBLE:
        out->floating = float_of(&head);
        break;
    case CRIER_TOKEN_STR:
    case CRIER_TOKEN_BIN:
    case CRIER_TOKEN_EXT:
        out->bytes = span_between(next - head.number, next);
        break;
    case CRIER_TOKEN_ARRAY:
    case CRIER_TOKEN_MAP:
        out->count = (uint32_t)head.number;
        break;
    }
    *in = span_between(next, span_end(*in));
    return true;
}

bool crier_take_token(struct crier_token *out, struct span *in)
{
    return take_token(out, in);
}

bool crier_take_value(struct span *out, struct span *in)
{
    if (in->size == 0)
        return false;
    const uint8_t *at = in->data, *end = span_end(*in);
    for (uint64_t left = 1; left > 0; left--) {
        struct head head;
        at = read_head(&head, at, end);
        if (at == NULL)
            return false;
        if (is_container(&head))
            left += values_inside(&head);
    }
    *out = span_between(in->data, at);
    *in = span_between(at, end);
    return true;
}

static CRIER_ALWAYS_INLINE bool take(struct crier_token *out, struct span *in,
                                     enum crier_token_type type)
{
    struct span rest = *in;
    if (!take_token(out, &rest) || out->type != type)
        return false;
    *in = rest;
    return true;
}

bool crier_take_nil(struct span *in)
{
    struct crier_token token;
    return take(&token, in, CRIER_TOKEN_NIL);
}

bool crier_take_bool(bool *out, struct span *in)
{
    struct crier_token token;
    if (!take(&token, in, CRIER_TOKEN_BOOL))
        return false;
    *out = token.boolean;
    return true;
}

bool crier_take_uint(uint64_t *out, struct span *in)
{
    struct crier_token token;
    if (!take(&token, in, CRIER_TOKEN_UINT))
        return false;
    *out = token.uint;
    return true;
}

bool crier_take_str(struct span *out, struct span *in)
{
    struct crier_token token;
    if (!take(&token, in, CRIER_TOKEN_STR))
        return false;
    *out = token.bytes;
    return true;
}

bool crier_take_bin(struct span *out, struct span *in)
{
    struct crier_token token;
    if (!take(&token, in, CRIER_TOKEN_BIN))
        return false;
    *out = token.bytes;
    return true;
}

bool crier_take_array(uint32_t *count, struct span *in)
{
    struct crier_token token;
    if (!take(&token, in, CRIER_TOKEN_ARRAY))
        return false;
    *count = token.count;
    return true;
}

bool crier_take_map(uint32_t *count, struct span *in)
{
    struct crier_token token;
    if (!take(&token, in, CRIER_TOKEN_MAP))
        return false;
    *count = token.count;
    return true;
}

bool crier_map_find(struct span *out, struct span map, const char *key)
{
    uint32_t count;
    if (!crier_take_map(&count, &map))
        return false;
    struct span packed_name, name, value;
    while (count-- > 0 && crier_take_value(&packed_name, &map) && crier_take_value(&value, &map)) {
        if (crier_take_str(&name, &packed_name) && span_is(name, key)) {
            *out = value;
            return true;
        }
    }
    return false;
}
