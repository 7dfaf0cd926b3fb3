/*
 * spelling.h - MessagePack values as JSON, and back. crier(1) lists the spellings.
 *
 * What JSON lacks is an object with a single key, such as {"$bin": "00ff"}. Scripts and recordings
 * depend on these, so none may ever change.
 */
#ifndef CRIER_CLI_SPELLING_H
#define CRIER_CLI_SPELLING_H

#include <crier/crier.h>
#include <json.h>
#include <msgpack.h>
#include <stdio.h>

#define TAG_BIN "$bin"
#define TAG_STR "$str"
#define TAG_EXT "$ext"
#define TAG_MAP "$map"
#define TAG_FLOAT32 "$float32"
#define TAG_FLOAT64 "$float64"

bool is_tag(const char *key);

enum fidelity {
    FOR_READING, /* A 32-bit float is a number like any other. */
    FOR_REPLAY,  /* It keeps its type. */
};

/* ---- MessagePack to JSON. The caller owns each result; json-c's null is NULL. ---- */

/* Unpack a value that libcrier gave. Its strings point into `bytes`. Exits if memory is short. */
msgpack_object unpack_or_exit(msgpack_zone *zone, const char *bytes, size_t size);

json_object *spell(const msgpack_object *value, enum fidelity fidelity);
json_object *spell_args(const crier_message *message, enum fidelity fidelity);

/* JSON on one line, with every control character escaped. Takes the object; free the result. */
char *spelt_text(json_object *json);

/* Write that text and a newline. Takes the object. */
void spelt_print(FILE *out, json_object *json);

/* Write a message to stdout as sub and pull do. */
void print_message(const crier_message *message);

/* ---- JSON to MessagePack ---- */

/* Why some text was not read. `text` is a fixed string, or NULL if all is well. */
struct problem {
    const char *text;
    bool is_syntax; /* It is not JSON at all, as opposed to JSON that we cannot keep exactly. */
};

/* Parse one value of strict JSON, which has a NUL after it. *out is set on success only. */
struct problem strict_parse(json_object **out, const char *text, size_t size);

/* Append the value that `json` spells. Returns NULL, or what is wrong with the spelling. */
const char *unspell(msgpack_packer *out, json_object *json);

/* Append to the msgpack_sbuffer that is `buffer`; exits if memory is short. */
int pack_or_exit(void *buffer, const char *bytes, size_t size);

#endif
