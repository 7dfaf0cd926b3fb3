/*
 * values.h - the kinds of value that an option takes: how each is read, and how it is shown.
 */
#ifndef CRIER_DAEMON_VALUES_H
#define CRIER_DAEMON_VALUES_H

#include "broker/daemon/problem.h"
#include "proto/address.h"

#include <limits.h>
#include <stdio.h>

enum {
    MAX_LISTEN = 32
};

struct text {
    char chars[PATH_MAX]; /* Empty: not set. */
};

struct addresses {
    size_t count;
    struct crier_address at[MAX_LISTEN];
};

/* A value as it was typed, and what is needed to judge it. */
struct input {
    const char *text;      /* Never empty. */
    struct span directory; /* What a relative path starts from: empty, or ending in a slash. */
    uint64_t min, max;     /* Of a number, in the unit typed. */
};

/* A problem never quotes the text: a password may have been given to the wrong option. */
struct value_kind {
    bool (*parse)(void *field, const struct input *input, struct problem *problem);
    void (*show)(FILE *out, const void *field);
    bool repeats;
};

extern const struct value_kind VALUE_SIZE;      /* size_t */
extern const struct value_kind VALUE_COUNT;     /* uint32_t */
extern const struct value_kind VALUE_SECONDS;   /* uint32_t, kept in milliseconds */
extern const struct value_kind VALUE_SWITCH;    /* bool */
extern const struct value_kind VALUE_LOG_LEVEL; /* enum log_level */
extern const struct value_kind VALUE_TEXT;      /* struct text */
extern const struct value_kind VALUE_PATH;      /* struct text */
extern const struct value_kind VALUE_URL;       /* struct text, shown without its password */
extern const struct value_kind VALUE_HOST_PORT; /* struct crier_address; no host: not set */
extern const struct value_kind VALUE_ADDRESSES; /* struct addresses; each value adds one */

#endif
