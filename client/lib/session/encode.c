/*
 * encode.c - typed values and messages as MessagePack, written by msgpack-c's packer.
 */
#include "client/lib/session/encode.h"

#include "proto/compiler.h"
#include "proto/pack.h"

#include <msgpack.h>

enum {
    LONGEST_HEAD = 9, /* No value has more bytes before its body. A number has no body. */
    MAX_ARGS_SIZE = 1 << 30
};

static struct span bytes_of(const crier_value *value)
{
    return (struct span){value->as.data, value->size};
}

static int check_packed(const crier_value *value, unsigned depth)
{
    enum crier_scan scan =
        value->size > 0 ? crier_scan(bytes_of(value), 1, depth) : CRIER_SCAN_MALFORMED;
    return scan == CRIER_SCAN_OK ? 0 : scan == CRIER_SCAN_TOO_DEEP ? CRIER_ETOOLARGE : CRIER_EINVAL;
}

static int check_borrowed(const crier_value *value, bool is_only_arg, unsigned depth)
{
    if (value->size > MAX_ARGS_SIZE)
        return CRIER_ETOOLARGE;
    if (value->as.data == NULL && value->size > 0)
        return CRIER_EINVAL;
    struct span array = bytes_of(value);
    uint32_t length;
    switch (value->type) {
    case CRIER_TYPE_STRING:
    case CRIER_TYPE_BYTES:
        return 0;
    case CRIER_TYPE_PACKED:
        return check_packed(value, depth - 1);
    case CRIER_TYPE_PACKED_ARGS:
        return is_only_arg && crier_take_array(&length, &array) ? check_packed(value, depth)
                                                                : CRIER_EINVAL;
    default:
        return CRIER_EINVAL;
    }
}

/*
 * Add the sizes of a container's values to *total. Depth and size are both limited, so this ends
 * even if a value contains itself.
 */
// NOLINTNEXTLINE(misc-no-recursion)
static int check_values(struct crier_args *total, const crier_value *values, size_t count,
                        unsigned depth)
{
    if (values == NULL && count > 0)
        return CRIER_EINVAL;
    if (depth == 0 || count > MAX_ARGS_SIZE / LONGEST_HEAD)
        return CRIER_ETOOLARGE;
    total->max_size += LONGEST_HEAD * count;
    for (size_t i = 0; i < count && total->max_size <= MAX_ARGS_SIZE; i++) {
        const crier_value *value = &values[i];
        if ((unsigned)value->type <= CRIER_TYPE_DOUBLE)
            continue;
        int rc;
        if (value->type == CRIER_TYPE_MAP && value->size % 2 != 0)
            rc = CRIER_EINVAL;
        else if (value->type == CRIER_TYPE_ARRAY || value->type == CRIER_TYPE_MAP)
            rc = check_values(total, value->as.data, value->size, depth - 1);
        else
            rc = check_borrowed(value, values == total->values && count == 1, depth);
        if (rc < 0)
            return rc;
        total->min_size += value->size;
        total->max_size += value->size;
    }
    return total->max_size <= MAX_ARGS_SIZE ? 0 : CRIER_ETOOLARGE;
}

int crier_args_check(struct crier_args *out, const crier_value *values, size_t count,
                     unsigned depth)
{
    *out = (struct crier_args){values, count, .max_size = LONGEST_HEAD};
    return check_values(out, values, count, depth);
}

/* The caller has reserved the space. Once this is inlined, packing a number is a store or two. */
static inline int write_at(void *cursor, const char *data, size_t size)
{
    uint8_t **at = cursor;
    *at += span_copy(*at, (struct span){(const uint8_t *)data, size}).size;
    return 0;
}

#define PACKER(cursor) (&(msgpack_packer){(cursor), write_at})

static uint8_t *pack_container(uint8_t *out, const crier_value *container);

// NOLINTNEXTLINE(misc-no-recursion): check_values() has limited the depth.
static inline void pack_value(uint8_t **at, const crier_value *value)
{
    switch (value->type) {
    case CRIER_TYPE_NIL:
        msgpack_pack_nil(PACKER(at));
        return;
    case CRIER_TYPE_BOOL:
        value->as.boolean ? msgpack_pack_true(PACKER(at)) : msgpack_pack_false(PACKER(at));
        return;
    case CRIER_TYPE_INT:
        msgpack_pack_int64(PACKER(at), value->as.integer);
        return;
    case CRIER_TYPE_UINT:
        msgpack_pack_uint64(PACKER(at), value->as.unsigned_integer);
        return;
    case CRIER_TYPE_FLOAT:
        msgpack_pack_float(PACKER(at), (float)value->as.floating);
        return;
    case CRIER_TYPE_DOUBLE:
        msgpack_pack_double(PACKER(at), value->as.floating);
        return;
    case CRIER_TYPE_STRING:
        msgpack_pack_str(PACKER(at), value->size);
        break;
    case CRIER_TYPE_BYTES:
        msgpack_pack_bin(PACKER(at), value->size);
        break;
    case CRIER_TYPE_PACKED:
    case CRIER_TYPE_PACKED_ARGS:
        break;
    case CRIER_TYPE_ARRAY:
    case CRIER_TYPE_MAP:
        *at = pack_container(*at, value);
        return;
    }
    write_at(at, value->as.data, value->size);
}

// NOLINTNEXTLINE(misc-no-recursion)
static uint8_t *pack_container(uint8_t *out, const crier_value *container)
{
    const crier_value *elements = container->as.data;
    if (container->type == CRIER_TYPE_MAP)
        msgpack_pack_map(PACKER(&out), container->size / 2);
    else
        msgpack_pack_array(PACKER(&out), container->size);
    for (size_t i = 0; i < container->size; i++)
        pack_value(&out, &elements[i]);
    return out;
}

CRIER_INLINE_CALLEES uint8_t *crier_args_pack(uint8_t *out, const struct crier_args *args)
{
    if (args->count != 1 || args->values[0].type != CRIER_TYPE_PACKED_ARGS)
        msgpack_pack_array(PACKER(&out), args->count);
    for (size_t i = 0; i < args->count; i++)
        pack_value(&out, &args->values[i]);
    return out;
}

void crier_args_append(struct crier_buffer *out, const struct crier_args *args)
{
    uint8_t *space = crier_buffer_reserve(out, args->max_size);
    if (space != NULL)
        out->size += (size_t)(crier_args_pack(space, args) - space);
}

void crier_store_options_append(struct crier_buffer *out, const struct crier_store_options *options)
{
    bool is_conditional = options->if_version != CRIER_ANY_VERSION;
    bool announces = options->flags & CRIER_ANNOUNCE, is_owned = options->flags & CRIER_OWNED;
    bool wants_meta = options->flags & CRIER_META;
    crier_pack_map(out, (size_t)(options->ttl > 0) + (options->history > 0) + is_conditional +
                            announces + is_owned + wants_meta);
    if (options->ttl > 0)
        crier_pack_uint_pair(out, "ttl_ms", crier_milliseconds(options->ttl));
    if (options->history > 0)
        crier_pack_uint_pair(out, "history", options->history);
    if (is_conditional)
        crier_pack_uint_pair(out, "if_version", options->if_version);
    if (announces)
        crier_pack_bool_pair(out, "announce", true);
    if (is_owned)
        crier_pack_bool_pair(out, "owned", true);
    if (wants_meta)
        crier_pack_bool_pair(out, "meta", true);
}

static size_t length_width(size_t max_size)
{
    return max_size <= INT8_MAX ? 1 : max_size <= UINT16_MAX ? 3 : 5;
}

static inline void pack_length(uint8_t *out, size_t width, size_t length)
{
    if (width == 1)
        *out = (uint8_t)length;
    else if (width == 3)
        msgpack_pack_fix_uint16(PACKER(&out), (uint16_t)length);
    else
        msgpack_pack_fix_uint32(PACKER(&out), (uint32_t)length);
}

CRIER_INLINE_CALLEES size_t crier_outgoing_pack(uint8_t *out, const struct crier_outgoing *message,
                                                size_t max_frame)
{
    size_t width = length_width(crier_outgoing_max_size(message));
    uint8_t *at = out + width;
    msgpack_pack_array(PACKER(&at), message->options.size > 0 ? 5 : 4);
    msgpack_pack_uint8(PACKER(&at), (uint8_t)message->op);
    msgpack_pack_uint32(PACKER(&at), message->id);
    if (message->op == CRIER_OP_ANSWER)
        msgpack_pack_uint32(PACKER(&at), message->call);
    else
        msgpack_pack_str(PACKER(&at), message->topic.size);
    at += span_copy(at, message->topic).size;
    at = crier_args_pack(at, &message->args);
    at += span_copy(at, message->options).size;

    size_t size = (size_t)(at - out);
    pack_length(out, width, size - width);
    return size - width <= max_frame ? size : 0;
}

/* ---- Frames that are already encoded ---- */

void crier_own_frame_set_last(struct span frame, uint32_t number)
{
    uint8_t *end = (uint8_t *)span_end(frame); /* The frame lies in our own memory. */
    for (size_t i = 0; i < sizeof(number); i++, number >>= 8)
        *--end = (uint8_t)number;
}

bool crier_stream_walk_next(struct crier_own_frame *out, struct crier_stream_walk *walk)
{
    while (!crier_own_frame_take(out, &walk->rest, SIZE_MAX)) {
        if (walk->next_chunk == NULL)
            return false;
        walk->rest = crier_chunk_span(walk->next_chunk);
        walk->next_chunk = walk->next_chunk->next;
    }
    walk->offset += out->raw.size;
    return true;
}
