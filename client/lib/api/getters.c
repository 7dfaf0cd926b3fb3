/*
 * getters.c - a message's args and the values nested in them, read where they lie.
 */
#include "client/lib/handlers/message.h"
#include "proto/compiler.h"
#include "proto/text.h"

size_t crier_arg_count(const crier_message *message)
{
    return message->count;
}

static crier_value borrowed(crier_type type, struct span bytes)
{
    return (crier_value){type, (uint32_t)bytes.size, {.data = bytes.data}};
}

static crier_value take_arg(struct span *in)
{
    struct crier_token token;
    struct span start = *in, whole = {0};
    if (!crier_take_token(&token, in))
        return (crier_value){.type = CRIER_TYPE_NIL}; /* Only a program's own bytes can be cut. */
    switch (token.type) {
    case CRIER_TOKEN_NIL:
        return (crier_value){.type = CRIER_TYPE_NIL};
    case CRIER_TOKEN_BOOL:
        return (crier_value){CRIER_TYPE_BOOL, .as.boolean = token.boolean};
    case CRIER_TOKEN_UINT:
        return (crier_value){token.uint > INT64_MAX ? CRIER_TYPE_UINT : CRIER_TYPE_INT,
                             .as.unsigned_integer = token.uint};
    case CRIER_TOKEN_NEGATIVE:
        return (crier_value){CRIER_TYPE_INT, .as.integer = token.negative};
    case CRIER_TOKEN_FLOAT:
        return (crier_value){CRIER_TYPE_FLOAT, .as.floating = token.floating};
    case CRIER_TOKEN_DOUBLE:
        return (crier_value){CRIER_TYPE_DOUBLE, .as.floating = token.floating};
    case CRIER_TOKEN_STR:
        return borrowed(CRIER_TYPE_STRING, token.bytes);
    case CRIER_TOKEN_BIN:
        return borrowed(CRIER_TYPE_BYTES, token.bytes);
    default:
        *in = start;
        crier_take_value(&whole, in);
        return borrowed(CRIER_TYPE_PACKED, whole);
    }
}

static uint32_t load_big_endian(const uint8_t *at)
{
    return (uint32_t)at[0] << 24 | (uint32_t)at[1] << 16 | (uint32_t)at[2] << 8 | at[3];
}

/*
 * This shortcut decodes the four commonest encodings in line. In bench-library it nearly doubles
 * the rate at which small messages are handled. Returns the arg's end, or NULL for any other.
 */
static inline const uint8_t *take_common_arg(crier_value *out, const uint8_t *at)
{
    enum {
        LAST_FIXINT = 0x7f,
        FIXSTR = 0xa0,
        FIXSTR_SIZE = 0x1f,
        FLOAT_32 = 0xca,
        UINT_32 = 0xce
    };
    uint8_t tag = *at++;
    if ((tag & ~FIXSTR_SIZE) == FIXSTR) {
        *out = borrowed(CRIER_TYPE_STRING, (struct span){at, tag & FIXSTR_SIZE});
        return at + out->size;
    }
    if (tag <= LAST_FIXINT) {
        *out = (crier_value){CRIER_TYPE_INT, .as.integer = tag};
        return at;
    }
    if (tag != FLOAT_32 && tag != UINT_32)
        return NULL;
    union {
        uint32_t bits;
        float number;
    } word = {load_big_endian(at)};
    *out = tag == UINT_32 ? (crier_value){CRIER_TYPE_INT, .as.integer = word.bits}
                          : (crier_value){CRIER_TYPE_FLOAT, .as.floating = word.number};
    return at + sizeof(word);
}

static const uint8_t *seek_arg(const crier_message *message, size_t index)
{
    bool is_ahead = index >= message->next_index;
    struct span rest =
        span_between(is_ahead ? message->next : message->first, span_end(message->args));
    struct span skipped;
    for (size_t at = is_ahead ? message->next_index : 0; at < index; at++)
        crier_take_value(&skipped, &rest);
    return rest.data;
}

static CRIER_ALWAYS_INLINE int find_arg(crier_value *out, const crier_message *message,
                                        size_t index)
{
    if (message == NULL || index >= message->count)
        return CRIER_ERANGE;
    const uint8_t *at = index == message->next_index ? message->next : seek_arg(message, index);
    const uint8_t *end = take_common_arg(out, at);
    if (end == NULL) {
        struct span rest = span_between(at, span_end(message->args));
        *out = take_arg(&rest);
        end = rest.data;
    }
    crier_message *writable = (crier_message *)message; /* No message is defined as const. */
    writable->next = end;
    writable->next_index = (uint32_t)index + 1;
    return 0;
}

static inline int find_arg_of_type(crier_value *out, const crier_message *message, size_t index,
                                   crier_type type)
{
    int rc = find_arg(out, message, index);
    return rc == 0 && out->type != type ? CRIER_ETYPE : rc;
}

int crier_arg(crier_value *out, const crier_message *message, size_t index)
{
    return find_arg(out, message, index);
}

int crier_arg_bool(bool *out, const crier_message *message, size_t index)
{
    crier_value arg;
    int rc = find_arg_of_type(&arg, message, index, CRIER_TYPE_BOOL);
    if (rc == 0)
        *out = arg.as.boolean;
    return rc;
}

static inline int convert_to_int(int64_t *out, const crier_value *value)
{
    if (value->type != CRIER_TYPE_INT && value->type != CRIER_TYPE_UINT)
        return CRIER_ETYPE;
    if (value->type == CRIER_TYPE_UINT && value->as.unsigned_integer > INT64_MAX)
        return CRIER_ERANGE;
    *out = value->as.integer;
    return 0;
}

int crier_arg_int(int64_t *out, const crier_message *message, size_t index)
{
    crier_value arg;
    int rc = find_arg(&arg, message, index);
    return rc < 0 ? rc : convert_to_int(out, &arg);
}

int crier_arg_uint(uint64_t *out, const crier_message *message, size_t index)
{
    crier_value arg;
    int rc = find_arg(&arg, message, index);
    if (rc < 0)
        return rc;
    if (arg.type != CRIER_TYPE_INT && arg.type != CRIER_TYPE_UINT)
        return CRIER_ETYPE;
    if (arg.type == CRIER_TYPE_INT && arg.as.integer < 0)
        return CRIER_ERANGE;
    *out = arg.as.unsigned_integer;
    return 0;
}

static inline int convert_to_double(double *out, const crier_value *value)
{
    if (value->type == CRIER_TYPE_FLOAT || value->type == CRIER_TYPE_DOUBLE)
        *out = value->as.floating;
    else if (value->type == CRIER_TYPE_INT)
        *out = (double)value->as.integer;
    else if (value->type == CRIER_TYPE_UINT)
        *out = (double)value->as.unsigned_integer;
    else
        return CRIER_ETYPE;
    return 0;
}

int crier_arg_double(double *out, const crier_message *message, size_t index)
{
    crier_value arg;
    int rc = find_arg(&arg, message, index);
    return rc < 0 ? rc : convert_to_double(out, &arg);
}

bool crier_arg_equals(const crier_message *message, size_t index, const char *text)
{
    crier_value arg;
    return text != NULL && find_arg_of_type(&arg, message, index, CRIER_TYPE_STRING) == 0 &&
           span_is((struct span){arg.as.data, arg.size}, text);
}

int crier_arg_text(char *out, size_t capacity, const crier_message *message, size_t index)
{
    crier_value arg;
    int rc = capacity > 0 ? find_arg(&arg, message, index) : CRIER_EINVAL;
    return rc < 0 ? rc : crier_value_text(out, capacity, &arg);
}

size_t crier_message_args(crier_value *out, size_t capacity, const crier_message *message)
{
    size_t count = 0;
    while (count < capacity && crier_arg(&out[count], message, count) == 0)
        count++;
    return count;
}

/* ---- Nested values ---- */

/* A walk over the elements of a container, which is either packed or built from values. */
struct elements {
    crier_type type;
    size_t left;
    const crier_value *built;
    struct span packed;
};

static struct elements open_container(const crier_value *value)
{
    if (value->type == CRIER_TYPE_ARRAY || value->type == CRIER_TYPE_MAP)
        return (struct elements){value->type, value->size, .built = value->as.data};
    if (value->type != CRIER_TYPE_PACKED && value->type != CRIER_TYPE_PACKED_ARGS)
        return (struct elements){.type = value->type};
    struct span packed = {value->as.data, value->size};
    uint32_t count;
    if (crier_take_array(&count, &packed) && count <= packed.size)
        return (struct elements){CRIER_TYPE_ARRAY, count, .packed = packed};
    if (crier_take_map(&count, &packed) && count <= packed.size / 2)
        return (struct elements){CRIER_TYPE_MAP, 2 * (size_t)count, .packed = packed};
    return (struct elements){.type = value->type};
}

static bool take_element(crier_value *out, struct elements *elements)
{
    if (elements->left == 0)
        return false;
    elements->left--;
    *out = elements->built != NULL ? *elements->built++ : take_arg(&elements->packed);
    return true;
}

crier_type crier_value_type(const crier_value *value)
{
    return open_container(value).type;
}

size_t crier_value_count(const crier_value *value)
{
    return open_container(value).left;
}

size_t crier_value_elements(crier_value *out, size_t capacity, const crier_value *value)
{
    struct elements elements = open_container(value);
    size_t count = 0;
    while (count < capacity && take_element(&out[count], &elements))
        count++;
    return count;
}

int crier_value_at(crier_value *out, const crier_value *container, size_t index)
{
    struct elements elements = open_container(container);
    if (elements.type != CRIER_TYPE_ARRAY && elements.type != CRIER_TYPE_MAP)
        return CRIER_ETYPE;
    if (index >= elements.left)
        return CRIER_ERANGE;
    for (size_t at = 0; at <= index; at++)
        take_element(out, &elements);
    return 0;
}

int crier_value_find(crier_value *out, const crier_value *map, const char *key)
{
    struct elements elements = open_container(map);
    if (elements.type != CRIER_TYPE_MAP)
        return CRIER_ETYPE;
    crier_value name, value;
    while (key != NULL && take_element(&name, &elements) && take_element(&value, &elements)) {
        if (name.type == CRIER_TYPE_STRING &&
            span_is((struct span){name.as.data, name.size}, key)) {
            *out = value;
            return 0;
        }
    }
    return CRIER_ERANGE;
}

int crier_value_int(int64_t *out, const crier_value *value)
{
    return convert_to_int(out, value);
}

int crier_value_double(double *out, const crier_value *value)
{
    return convert_to_double(out, value);
}

int crier_value_text(char *out, size_t capacity, const crier_value *value)
{
    if (capacity == 0)
        return CRIER_EINVAL;
    if (value->type != CRIER_TYPE_STRING)
        return CRIER_ETYPE;
    struct span bytes = {value->as.data, value->size};
    return crier_text_copy(out, capacity, bytes) ? 0 : CRIER_TRUNCATED;
}
