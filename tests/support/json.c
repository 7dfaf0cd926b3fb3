/*
 * json.c - converting between JSON and MessagePack, and comparing values.
 */
#include "tests/support/json.h"

#include "proto/pack.h"
#include "tests/support/runner.h"
#include "tests/support/scratch.h"

#include <ctype.h>
#include <msgpack.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_DEPTH = 128
};

struct span from_hex(const char *hex)
{
    uint8_t *bytes = scratch_alloc(strlen(hex) / 2);
    size_t size = 0;
    for (const char *at = hex; *(at += strspn(at, " ")) != '\0'; at += 2) {
        require(isxdigit(at[0]) && isxdigit(at[1]), "not hex: %s", hex);
        bytes[size++] = (uint8_t)strtoul((char[]){at[0], at[1], '\0'}, NULL, 16);
    }
    return (struct span){bytes, size};
}

json_object *json_parse(const char *text)
{
    json_tokener *tokener = json_tokener_new_ex(MAX_DEPTH);
    json_object *value = json_tokener_parse_ex(tokener, text, -1);
    require(json_tokener_get_error(tokener) == json_tokener_success, "not JSON: %s", text);
    json_tokener_free(tokener);
    return value;
}

/* ---- To MessagePack ---- */

static int append_bytes(void *buffer, const char *bytes, size_t size)
{
    crier_buffer_append(buffer, (struct span){(const uint8_t *)bytes, size});
    return 0;
}

static void pack_value(struct crier_buffer *out, json_object *value);

static void pack_object(struct crier_buffer *out, json_object *object)
{
    json_object *hex;
    if (json_object_object_get_ex(object, "$bin", &hex)) {
        crier_pack_bin(out, from_hex(json_object_get_string(hex)));
    } else if (json_object_object_get_ex(object, "$raw", &hex)) {
        crier_buffer_append(out, from_hex(json_object_get_string(hex)));
    } else {
        crier_pack_map(out, (size_t)json_object_object_length(object));
        json_object_object_foreach (object, key, value) {
            crier_pack_key(out, key);
            pack_value(out, value);
        }
    }
}

static void pack_value(struct crier_buffer *out, json_object *value)
{
    msgpack_packer packer = {out, append_bytes};
    switch (json_object_get_type(value)) {
    case json_type_null:
        crier_pack_nil(out);
        break;
    case json_type_boolean:
        crier_pack_bool(out, json_object_get_boolean(value));
        break;
    case json_type_int:
        if (json_object_get_int64(value) < 0)
            msgpack_pack_int64(&packer, json_object_get_int64(value));
        else
            crier_pack_uint(out, json_object_get_uint64(value));
        break;
    case json_type_double:
        msgpack_pack_double(&packer, json_object_get_double(value));
        break;
    case json_type_string:
        crier_pack_str(out, (struct span){(const uint8_t *)json_object_get_string(value),
                                          (size_t)json_object_get_string_len(value)});
        break;
    case json_type_array:
        crier_pack_array(out, json_object_array_length(value));
        for (size_t i = 0; i < json_object_array_length(value); i++)
            pack_value(out, json_object_array_get_idx(value, i));
        break;
    case json_type_object:
        pack_object(out, value);
        break;
    }
}

void json_pack(struct crier_buffer *out, const char *text)
{
    json_object *value = json_parse(text);
    pack_value(out, value);
    json_object_put(value);
}

void json_pack_frame(struct crier_buffer *out, const char *text)
{
    struct crier_buffer body = {0};
    json_pack(&body, text);
    crier_pack_uint(out, body.size);
    crier_buffer_append(out, crier_buffer_span(&body));
    crier_buffer_free(&body);
}

/* ---- From MessagePack ---- */

static json_object *tagged_hex(const char *tag, const char *bytes, size_t size)
{
    char *hex = scratch_alloc(2 * size + 1);
    for (size_t i = 0; i < size; i++)
        snprintf(hex + 2 * i, 3, "%02x", (uint8_t)bytes[i]);
    json_object *object = json_object_new_object();
    json_object_object_add(object, tag, json_object_new_string(hex));
    return object;
}

static json_object *convert_value(const msgpack_object *value);

static json_object *convert_array(const msgpack_object_array *array)
{
    json_object *converted = json_object_new_array();
    for (uint32_t i = 0; i < array->size; i++)
        json_object_array_add(converted, convert_value(&array->ptr[i]));
    return converted;
}

static json_object *convert_map(const msgpack_object_map *map)
{
    json_object *converted = json_object_new_object();
    for (uint32_t i = 0; i < map->size; i++) {
        json_object *key = convert_value(&map->ptr[i].key);
        json_object_object_add(converted, key != NULL ? json_object_get_string(key) : "null",
                               convert_value(&map->ptr[i].val));
        json_object_put(key);
    }
    return converted;
}

static json_object *convert_value(const msgpack_object *value)
{
    switch (value->type) {
    case MSGPACK_OBJECT_BOOLEAN:
        return json_object_new_boolean(value->via.boolean);
    case MSGPACK_OBJECT_POSITIVE_INTEGER:
        return json_object_new_uint64(value->via.u64);
    case MSGPACK_OBJECT_NEGATIVE_INTEGER:
        return json_object_new_int64(value->via.i64);
    case MSGPACK_OBJECT_FLOAT32:
    case MSGPACK_OBJECT_FLOAT64:
        return json_object_new_double(value->via.f64);
    case MSGPACK_OBJECT_STR:
        return json_object_new_string_len(value->via.str.ptr, (int)value->via.str.size);
    case MSGPACK_OBJECT_BIN:
        return tagged_hex("$bin", value->via.bin.ptr, value->via.bin.size);
    case MSGPACK_OBJECT_EXT:
        return tagged_hex("$ext", value->via.ext.ptr, value->via.ext.size);
    case MSGPACK_OBJECT_ARRAY:
        return convert_array(&value->via.array);
    case MSGPACK_OBJECT_MAP:
        return convert_map(&value->via.map);
    default:
        return NULL;
    }
}

json_object *json_unpack(struct span value)
{
    msgpack_unpacked unpacked;
    msgpack_unpacked_init(&unpacked);
    size_t used = 0;
    int result = msgpack_unpack_next(&unpacked, (const char *)value.data, value.size, &used);
    require(result == MSGPACK_UNPACK_SUCCESS && used == value.size, "not one MessagePack value");
    json_object *converted = convert_value(&unpacked.data);
    msgpack_unpacked_destroy(&unpacked);
    return converted;
}

/* ---- Comparing ---- */

static bool matches(json_object *actual, json_object *expected)
{
    json_type type = json_object_get_type(expected);
    if (type == json_type_string && strcmp(json_object_get_string(expected), "...") == 0)
        return true;
    if (type != json_object_get_type(actual))
        return false;

    if (type == json_type_object) {
        json_object_object_foreach (expected, key, wanted) {
            json_object *found;
            if (!json_object_object_get_ex(actual, key, &found) || !matches(found, wanted))
                return false;
        }
        return true;
    }
    if (type == json_type_array) {
        size_t count = json_object_array_length(expected);
        bool same = count == json_object_array_length(actual);
        for (size_t i = 0; same && i < count; i++)
            same = matches(json_object_array_get_idx(actual, i),
                           json_object_array_get_idx(expected, i));
        return same;
    }
    return json_object_equal(actual, expected);
}

bool json_matches(json_object *actual, const char *expected)
{
    json_object *parsed = json_parse(expected);
    bool same = matches(actual, parsed);
    json_object_put(parsed);
    return same;
}

static const char *to_text(json_object *value)
{
    return json_object_to_json_string_ext(value, JSON_C_TO_STRING_NOSLASHESCAPE);
}

void assert_json_at(const char *file, int line, json_object *actual, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *expected = vtextf(format, args);
    va_end(args);
    if (!json_matches(actual, expected))
        fail_at(file, line, "expected %.900s, got %.900s", expected, to_text(actual));
}

json_object *json_at(json_object *value, const char *pointer)
{
    json_object *part;
    require(json_pointer_get(value, pointer, &part) == 0, "no %s in %s", pointer, to_text(value));
    return part;
}

int64_t json_int_at(json_object *value, const char *pointer)
{
    json_object *part = json_at(value, pointer);
    require(json_object_is_type(part, json_type_int), "no integer at %s in %s", pointer,
            to_text(value));
    return json_object_get_int64(part);
}

const char *json_text_at(json_object *value, const char *pointer)
{
    json_object *part = json_at(value, pointer);
    bool is_string = json_object_is_type(part, json_type_string);
    return textf("%s", is_string ? json_object_get_string(part) : to_text(part));
}
