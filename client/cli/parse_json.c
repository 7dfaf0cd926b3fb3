/*
 * parse_json.c - parsing JSON text strictly, and without changing any value.
 *
 * json-c does the parsing, but neither of its modes fits. The default mode accepts text that is not
 * JSON, such as NaN, 007 and [1,], and clamps large integers. The strict mode still accepts some of
 * that, and in 0.18 refuses all non-ASCII text. Both modes lose a repeated key, cut a key at
 * \u0000, and decode some surrogate pairs as U+FFFD.
 *
 * So we copy the text token by token, which leaves only what every version reads correctly, and
 * give the copy to the default mode. In the copy, surrogate pairs have become UTF-8, and each
 * `"key": value` has become `"0": "key", "1": value`, because json-c keeps a value intact.
 */
#include "client/cli/parse_json.h"

#include "client/cli/text.h"
#include "client/cli/util.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <msgpack.h>
#include <stdio.h>
#include <string.h>

#define DIGITS "0123456789"
#define WHITESPACE " \t\r\n"

enum {
    MAX_DEPTH = 100 /* This exceeds the protocol's limit, even if $map triples every level. */
};

struct copier {
    const char *at; /* The next byte of the original text. */
    msgpack_sbuffer copy;
    unsigned next_serial;
    const char *syntax_error; /* Why the text is not JSON. Copying stops when this is set. */
    const char *value_error;  /* Why a value cannot be carried, which matters only in valid JSON. */
};

static void copy_bytes(struct copier *copier, size_t count)
{
    append_or_exit(&copier->copy, copier->at, count);
    copier->at += count;
}

static void append_text(struct copier *copier, const char *text)
{
    append_or_exit(&copier->copy, text, strlen(text));
}

static void append_serial_key(struct copier *copier)
{
    char key[16];
    snprintf(key, sizeof(key), "\"%u\"", copier->next_serial++);
    append_text(copier, key);
}

static char next_token_start(const char *text)
{
    return text[strspn(text, WHITESPACE)];
}

static void copy_number(struct copier *copier)
{
    const char *number = copier->at, *digits = number + (*number == '-');
    const char *after_digits = digits + strspn(digits, DIGITS);
    char *end;
    bool overflows_float = isinf(strtod(number, &end));
    bool is_float = end > after_digits;
    if (after_digits == digits || (*digits == '0' && after_digits > digits + 1) ||
        (is_float && strchr(".eE", *after_digits) == NULL) ||
        (*after_digits == '.' && !isdigit((unsigned char)after_digits[1]))) {
        copier->syntax_error = "a number is malformed";
        return;
    }

    errno = 0;
    if (*number == '-')
        (void)strtoll(number, NULL, 10);
    else
        (void)strtoull(number, NULL, 10);
    if (!is_float && errno == ERANGE)
        copier->value_error = "an integer does not fit in 64 bits";
    else if (overflows_float)
        copier->value_error = "a number is too large for a 64-bit float";
    copy_bytes(copier, (size_t)(end - number));
}

/* Returns the UTF-16 code unit of a \uXXXX escape at `at`, or -1 if there is no such escape. */
static long read_code_unit(const char *at)
{
    if (strncmp(at, "\\u", 2) != 0 || strspn(at + 2, DIGITS "abcdefABCDEF") < 4)
        return -1;
    return strtol((char[]){at[2], at[3], at[4], at[5], '\0'}, NULL, 16);
}

/* json-c checks and decodes every escape but a surrogate pair. */
static void copy_escape(struct copier *copier)
{
    long high = read_code_unit(copier->at);
    long low = high >= 0xd800 && high <= 0xdbff ? read_code_unit(copier->at + 6) : -1;
    if (low >= 0xdc00 && low <= 0xdfff) {
        char utf8[MB_LEN_MAX] = "";
        if (wctomb(utf8, (wchar_t)(0x10000 + (high - 0xd800) * 0x400 + (low - 0xdc00))) > 0)
            append_text(copier, utf8);
        copier->at += 12;
        return;
    }
    if (high >= 0xd800 && high <= 0xdfff)
        copier->value_error = "a string has half of a surrogate pair";
    copy_bytes(copier, 2);
}

static void copy_string(struct copier *copier)
{
    const char *end = copier->at + 1;
    for (; *end != '"'; end += end[0] == '\\' && end[1] != '\0' ? 2 : 1) {
        if ((unsigned char)*end < 0x20) {
            copier->syntax_error = *end == '\0' ? "a string has no closing quote"
                                                : "a string has an unescaped control character";
            return;
        }
    }
    bool is_key = next_token_start(end + 1) == ':';
    if (is_key) {
        append_serial_key(copier);
        append_text(copier, ":");
    }
    while (copier->at <= end) {
        if (*copier->at == '\\')
            copy_escape(copier);
        else
            copy_bytes(copier, 1);
    }
    if (is_key) {
        append_text(copier, ",");
        append_serial_key(copier);
    }
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static void copy_token(struct copier *copier)
{
    const char *at = copier->at;
    if (starts_with(at, "NaN") || starts_with(at + (*at == '-'), "Infinity"))
        copier->syntax_error = "JSON has no NaN or Infinity; write {\"$float64\": \"nan\"}";
    else if (*at == '\'')
        copier->syntax_error = "a string needs double quotes";
    else if (*at == ',' && (next_token_start(at + 1) == ']' || next_token_start(at + 1) == '}'))
        copier->syntax_error = "a comma follows the last element";
    else if (*at == '"')
        copy_string(copier);
    else if (*at == '-' || isdigit((unsigned char)*at))
        copy_number(copier);
    else if (starts_with(at, "true") || starts_with(at, "null") || starts_with(at, "false"))
        copy_bytes(copier, *at == 'f' ? 5 : 4);
    else if (strchr("[]{}:," WHITESPACE, *at) != NULL)
        copy_bytes(copier, 1);
    else
        copier->syntax_error = "unexpected character";
}

static struct problem parse_copy(json_object **out, msgpack_sbuffer *copy)
{
    size_t length = copy->size;
    append_or_exit(copy, "", 1);
    json_tokener *tokener = check_alloc(json_tokener_new_ex(MAX_DEPTH));
    *out = json_tokener_parse_ex(tokener, copy->data, (int)copy->size);
    enum json_tokener_error error = json_tokener_get_error(tokener);
    size_t parsed = json_tokener_get_parse_end(tokener);
    json_tokener_free(tokener);

    if (error == json_tokener_error_depth)
        return (struct problem){"the value nests too deeply", .is_syntax = false};
    if (error == json_tokener_error_parse_eof)
        return (struct problem){"the value does not end on this line, as it must",
                                .is_syntax = true};
    if (error != json_tokener_success)
        return (struct problem){json_tokener_error_desc(error), .is_syntax = true};
    if (parsed < length)
        return (struct problem){"more text follows the value", .is_syntax = true};
    return (struct problem){0};
}

struct problem parse_json(json_object **out, const char *text, size_t size)
{
    if (strlen(text) != size || !text_is_utf8(text, size))
        return (struct problem){"the text is not UTF-8, or has a NUL byte", .is_syntax = true};

    struct copier copier = {.at = text};
    while (*copier.at != '\0' && copier.syntax_error == NULL) {
        copy_token(&copier);
        append_text(&copier, " "); /* Otherwise json-c could read two tokens as one. */
    }
    json_object *json = NULL;
    struct problem problem = {copier.syntax_error, .is_syntax = true};
    if (problem.text == NULL)
        problem = parse_copy(&json, &copier.copy);
    if (problem.text == NULL)
        problem.text = copier.value_error;
    msgpack_sbuffer_destroy(&copier.copy);

    if (problem.text == NULL)
        *out = json;
    else
        json_object_put(json);
    return problem;
}

bool string_equals(json_object *json, const char *text)
{
    return json_object_is_type(json, json_type_string) &&
           (size_t)json_object_get_string_len(json) == strlen(text) &&
           strcmp(json_object_get_string(json), text) == 0;
}

bool find_member(json_object **out, json_object *object, const char *key)
{
    bool is_found = false;
    *out = NULL;
    if (!json_object_is_type(object, json_type_object))
        return false;
    for (struct lh_entry *entry = lh_table_head(json_object_get_object(object)); entry != NULL;
         entry = lh_entry_next(lh_entry_next(entry))) {
        if (string_equals(lh_entry_v(entry), key)) {
            *out = lh_entry_v(lh_entry_next(entry));
            is_found = true;
        }
    }
    return is_found;
}
