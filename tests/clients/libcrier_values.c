/*
 * libcrier_values.c - converting between args and the JSON of README.md.
 */
#include "tests/clients/libcrier_values.h"

#include <stdio.h>

#define LARGEST_EXACT_INTEGER ((INT64_C(1) << 53) - 1)

static void pack_json(msgpack_packer *packer, json_object *json);

static void pack_tagged(msgpack_packer *packer, json_object *json)
{
    json_object *content;
    if (json_object_object_get_ex(json, "int", &content)) {
        const char *digits = json_object_get_string(content);
        if (digits[0] == '-')
            msgpack_pack_int64(packer, strtoll(digits, NULL, 10));
        else
            msgpack_pack_uint64(packer, strtoull(digits, NULL, 10));
    } else if (json_object_object_get_ex(json, "bytes", &content)) {
        const char *hex = json_object_get_string(content);
        msgpack_pack_bin(packer, strlen(hex) / 2);
        for (; *hex != '\0'; hex += 2) {
            uint8_t byte = (uint8_t)strtoul((char[]){hex[0], hex[1], '\0'}, NULL, 16);
            msgpack_pack_bin_body(packer, &byte, 1);
        }
    } else {
        content = json_object_object_get(json, "map");
        msgpack_pack_map(packer, (size_t)json_object_object_length(content));
        json_object_iter member;
        json_object_object_foreachC(content, member)
        {
            msgpack_pack_str_with_body(packer, member.key, strlen(member.key));
            pack_json(packer, member.val);
        }
    }
}

static void pack_json(msgpack_packer *packer, json_object *json)
{
    switch (json_object_get_type(json)) {
    case json_type_null:
        msgpack_pack_nil(packer);
        break;
    case json_type_boolean:
        (json_object_get_boolean(json) ? msgpack_pack_true : msgpack_pack_false)(packer);
        break;
    case json_type_int:
        msgpack_pack_int64(packer, json_object_get_int64(json));
        break;
    case json_type_double:
        msgpack_pack_double(packer, json_object_get_double(json));
        break;
    case json_type_string:
        msgpack_pack_str_with_body(packer, json_object_get_string(json),
                                   (size_t)json_object_get_string_len(json));
        break;
    case json_type_array:
        msgpack_pack_array(packer, json_object_array_length(json));
        for (size_t i = 0; i < json_object_array_length(json); i++)
            pack_json(packer, json_object_array_get_idx(json, i));
        break;
    case json_type_object:
        pack_tagged(packer, json);
        break;
    }
}

crier_value args_from_json(msgpack_sbuffer *buffer, json_object *args)
{
    msgpack_packer packer;
    msgpack_sbuffer_clear(buffer);
    msgpack_packer_init(&packer, buffer, msgpack_sbuffer_write);
    pack_json(&packer, args);
    return crier_packed_args(buffer->data, buffer->size);
}

static json_object *tag(const char *name, json_object *content)
{
    json_object *json = json_object_new_object();
    json_object_object_add(json, name, content);
    return json;
}

/* json-c gives a number's digits as its string. */
static json_object *tag_integer(json_object *number)
{
    json_object *digits = json_object_new_string(json_object_get_string(number));
    json_object_put(number);
    return tag("int", digits);
}

static json_object *bytes_to_json(const uint8_t *bytes, size_t size)
{
    char *hex = calloc(2 * size + 1, 1);
    for (size_t i = 0; i < size; i++)
        snprintf(&hex[2 * i], 3, "%02x", bytes[i]);
    json_object *json = tag("bytes", json_object_new_string(hex));
    free(hex);
    return json;
}

static json_object *value_to_json(const crier_value *value);

static json_object *container_to_json(const crier_value *container)
{
    bool is_map = crier_value_type(container) == CRIER_TYPE_MAP;
    json_object *json = is_map ? json_object_new_object() : json_object_new_array();
    char key[256] = "";
    crier_value element;
    for (size_t i = 0; crier_value_at(&element, container, i) == 0; i++) {
        if (!is_map)
            json_object_array_add(json, value_to_json(&element));
        else if (i % 2 == 0)
            crier_value_text(key, sizeof(key), &element);
        else
            json_object_object_add(json, key, value_to_json(&element));
    }
    return is_map ? tag("map", json) : json;
}

static json_object *value_to_json(const crier_value *value)
{
    switch (crier_value_type(value)) {
    case CRIER_TYPE_BOOL:
        return json_object_new_boolean(value->as.boolean);
    case CRIER_TYPE_INT:
        if (value->as.integer > LARGEST_EXACT_INTEGER || value->as.integer < -LARGEST_EXACT_INTEGER)
            return tag_integer(json_object_new_int64(value->as.integer));
        return json_object_new_int64(value->as.integer);
    case CRIER_TYPE_UINT:
        return tag_integer(json_object_new_uint64(value->as.unsigned_integer));
    case CRIER_TYPE_FLOAT:
    case CRIER_TYPE_DOUBLE:
        return json_object_new_double(value->as.floating);
    case CRIER_TYPE_STRING:
        return json_object_new_string_len(value->as.data, (int)value->size);
    case CRIER_TYPE_BYTES:
        return bytes_to_json(value->as.data, value->size);
    case CRIER_TYPE_ARRAY:
    case CRIER_TYPE_MAP:
        return container_to_json(value);
    default:
        return NULL;
    }
}

json_object *args_to_json(const crier_message *message)
{
    json_object *json = json_object_new_array();
    crier_value arg;
    for (size_t i = 0; crier_arg(&arg, message, i) == 0; i++)
        json_object_array_add(json, value_to_json(&arg));
    return json;
}
