/*
 * spell.c - MessagePack values as JSON.
 *
 * msgpack-c allocates by a container's declared count. That is safe here: libcrier has checked
 * that every value it hands over is whole.
 */
#include "client/cli/spelling.h"

#include "client/cli/command.h"
#include "client/cli/say.h"
#include "client/cli/text.h"

#include <float.h>
#include <math.h>
#include <string.h>

static json_object *tagged(const char *tag, json_object *content)
{
    json_object *object = must(json_object_new_object());
    json_object_object_add(object, tag, content);
    return object;
}

static json_object *pair(json_object *first, json_object *second)
{
    json_object *array = must(json_object_new_array_ext(2));
    json_object_array_add(array, first);
    json_object_array_add(array, second);
    return array;
}

static json_object *hex(const char *bytes, size_t size)
{
    static const char digits[] = "0123456789abcdef";
    char *text = must(malloc(2 * size + 1));
    for (size_t i = 0; i < size; i++) {
        text[2 * i] = digits[(unsigned char)bytes[i] >> 4];
        text[2 * i + 1] = digits[bytes[i] & 0xf];
    }
    json_object *string = must(json_object_new_string_len(text, (int)(2 * size)));
    free(text);
    return string;
}

/* The fewest digits that read back as the same value, and never the look of an integer. */
static json_object *finite_real(double real, bool is_single)
{
    char text[48];
    /* %g drops trailing zeros, so the first try also finds every spelling shorter than it. */
    for (int digits = is_single ? FLT_DIG : DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, sizeof(text), "%.*g", digits, real);
        double back = strtod(text, NULL);
        if ((is_single ? (float)back : back) == real)
            break;
    }
    if (strpbrk(text, ".e") == NULL)
        memcpy(text + strlen(text), ".0", sizeof(".0"));
    return must(json_object_new_double_s(real, text));
}

static json_object *spell_real(double real, bool is_single, enum fidelity fidelity)
{
    const char *tag = is_single ? TAG_FLOAT32 : TAG_FLOAT64;
    if (!isfinite(real)) {
        const char *negative = isnan(real) ? "-nan" : "-inf";
        return tagged(tag, must(json_object_new_string(signbit(real) ? negative : negative + 1)));
    }
    json_object *number = finite_real(real, is_single);
    return is_single && fidelity == FOR_REPLAY ? tagged(tag, number) : number;
}

static json_object *spell_string(msgpack_object_str string)
{
    if (!text_is_utf8(string.ptr, string.size))
        return tagged(TAG_STR, hex(string.ptr, string.size));
    return must(json_object_new_string_len(string.size > 0 ? string.ptr : "", (int)string.size));
}

static json_object *spell_array(msgpack_object_array array, enum fidelity fidelity)
{
    json_object *json = must(json_object_new_array_ext((int)array.size + 1));
    for (uint32_t i = 0; i < array.size; i++)
        json_object_array_add(json, spell(&array.ptr[i], fidelity));
    return json;
}

/* Add a key with no value yet, unless an object would lose it or be taken for a tag. */
static bool add_key(json_object *object, const msgpack_object *key, bool is_only)
{
    if (key->type != MSGPACK_OBJECT_STR || !text_is_utf8(key->via.str.ptr, key->via.str.size))
        return false;
    char *name = must(strndup(key->via.str.size > 0 ? key->via.str.ptr : "", key->via.str.size));
    bool fits = strlen(name) == key->via.str.size && !(is_only && is_tag(name)) &&
                !json_object_object_get_ex(object, name, NULL);
    if (fits)
        json_object_object_add(object, name, NULL);
    free(name);
    return fits;
}

static json_object *spell_pairs(msgpack_object_map map, enum fidelity fidelity)
{
    json_object *pairs = must(json_object_new_array_ext((int)map.size));
    for (const msgpack_object_kv *kv = map.ptr; kv < map.ptr + map.size; kv++)
        json_object_array_add(pairs, pair(spell(&kv->key, fidelity), spell(&kv->val, fidelity)));
    return tagged(TAG_MAP, pairs);
}

/* All keys come first: to start again after spelling values would double the work at each level. */
static json_object *spell_map(msgpack_object_map map, enum fidelity fidelity)
{
    json_object *object = must(json_object_new_object());
    for (uint32_t i = 0; i < map.size; i++) {
        if (!add_key(object, &map.ptr[i].key, map.size == 1)) {
            json_object_put(object);
            return spell_pairs(map, fidelity);
        }
    }
    struct lh_entry *entry = lh_table_head(json_object_get_object(object));
    for (uint32_t i = 0; i < map.size; i++, entry = lh_entry_next(entry))
        lh_entry_set_val(entry, spell(&map.ptr[i].val, fidelity));
    return object;
}

json_object *spell(const msgpack_object *value, enum fidelity fidelity)
{
    const msgpack_object_union *as = &value->via;
    switch (value->type) {
    case MSGPACK_OBJECT_NIL:
        break;
    case MSGPACK_OBJECT_BOOLEAN:
        return must(json_object_new_boolean(as->boolean));
    case MSGPACK_OBJECT_POSITIVE_INTEGER:
        return must(json_object_new_uint64(as->u64));
    case MSGPACK_OBJECT_NEGATIVE_INTEGER:
        return must(json_object_new_int64(as->i64));
    case MSGPACK_OBJECT_FLOAT32:
    case MSGPACK_OBJECT_FLOAT64:
        return spell_real(as->f64, value->type == MSGPACK_OBJECT_FLOAT32, fidelity);
    case MSGPACK_OBJECT_STR:
        return spell_string(as->str);
    case MSGPACK_OBJECT_ARRAY:
        return spell_array(as->array, fidelity);
    case MSGPACK_OBJECT_MAP:
        return spell_map(as->map, fidelity);
    case MSGPACK_OBJECT_BIN:
        return tagged(TAG_BIN, hex(as->bin.ptr, as->bin.size));
    case MSGPACK_OBJECT_EXT:
        return tagged(
            TAG_EXT, pair(must(json_object_new_int(as->ext.type)), hex(as->ext.ptr, as->ext.size)));
    }
    return NULL;
}

json_object *spell_args(const crier_message *message, enum fidelity fidelity)
{
    msgpack_zone *zone = must(msgpack_zone_new(512));
    size_t size;
    const char *packed = crier_message_packed(&size, message);
    msgpack_object args = unpack_or_exit(zone, packed, size);
    json_object *json = spell(&args, fidelity);
    msgpack_zone_free(zone);
    return json;
}

msgpack_object unpack_or_exit(msgpack_zone *zone, const char *bytes, size_t size)
{
    msgpack_object value;
    msgpack_unpack_return result = msgpack_unpack(bytes, size, NULL, zone, &value);
    return *(msgpack_object *)must(result == MSGPACK_UNPACK_SUCCESS ? &value : NULL);
}

/* json-c escapes the C0 controls, but leaves DEL and C1, which terminals obey too. */
char *spelt_text(json_object *json)
{
    size_t size;
    const char *raw = json_object_to_json_string_length(
        json, JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE, &size);
    const unsigned char *in = must((void *)raw);
    char *text = must(malloc(size * strlen("\\u007f") + 1)), *out = text;
    for (; *in != '\0'; in++) {
        if (in[0] == 0x7f || (in[0] == 0xc2 && in[1] <= 0x9f)) {
            in += in[0] == 0xc2;
            out += sprintf(out, "\\u%04x", *in);
        } else {
            *out++ = (char)*in;
        }
    }
    *out = '\0';
    json_object_put(json);
    return text;
}

void spelt_print(FILE *out, json_object *json)
{
    char *text = spelt_text(json);
    fprintf(out, "%s\n", text);
    free(text);
}

void print_message(const crier_message *message)
{
    json_object *json = spell_args(message, FOR_READING);
    char *topic = must(strdup(crier_message_topic(message)));
    text_make_safe(topic);
    if (common.json) {
        json_object *args = json;
        json = must(json_object_new_object());
        json_object_object_add(json, "topic", must(json_object_new_string(topic)));
        json_object_object_add(json, "args", args);
    } else {
        printf("%s ", topic);
    }
    spelt_print(stdout, json);
    free(topic);
}
