/*
 * values.h - the types of value that a setting can have, each with its parser and its printer.
 */
#ifndef CRIER_DAEMON_VALUES_H
#define CRIER_DAEMON_VALUES_H

#include "broker/backplane/desc.h"
#include "broker/daemon/problem.h"
#include "broker/net/upgrade.h"
#include "proto/address.h"
#include "proto/topic.h"

#include <limits.h>
#include <stdio.h>

enum {
    MAX_LISTEN = 32
};

struct text {
    char chars[PATH_MAX]; /* Empty if not set. */
};

/* An address to listen on begins with this if a load balancer sends it PROXY headers. */
#define PROXY_PREFIX "proxy+"

struct addresses {
    size_t count;
    struct crier_address at[MAX_LISTEN];
    bool is_proxied[MAX_LISTEN];
};

struct sentinel_urls {
    size_t count;
    struct text at[MAX_SENTINELS];
};

struct local_patterns {
    size_t count;
    char at[MAX_LOCAL_PATTERNS][CRIER_MAX_TOPIC + 1];
};

/* A value as the operator typed it, with what is needed to validate it. */
struct input {
    const char *text;      /* Never empty. */
    struct span directory; /* The base of a relative path: empty, or ending in a slash. */
    uint64_t min, max;     /* A number's range, in the unit that is typed. */
};

/* An error never quotes the value, because a password may have been given to the wrong option. */
struct value_type {
    bool (*parse)(void *field, const struct input *input, struct problem *problem);
    void (*print)(FILE *out, const void *field);
    bool repeatable;
};

extern const struct value_type VALUE_SIZE;      /* size_t */
extern const struct value_type VALUE_COUNT;     /* uint32_t */
extern const struct value_type VALUE_SECONDS;   /* uint32_t, kept in milliseconds */
extern const struct value_type VALUE_SWITCH;    /* bool */
extern const struct value_type VALUE_LOG_LEVEL; /* enum log_level */
extern const struct value_type VALUE_TEXT;      /* struct text */
extern const struct value_type VALUE_PATH;      /* struct text */
extern const struct value_type VALUE_URL;       /* struct text, shown without its password */
extern const struct value_type VALUE_HOST_PORT; /* struct crier_address; unset if no host */
extern const struct value_type VALUE_ADDRESSES; /* struct addresses; each value adds one */
extern const struct value_type VALUE_ORIGINS;   /* struct origins; each value adds one */
extern const struct value_type VALUE_SENTINELS; /* struct sentinel_urls; each value adds one */
extern const struct value_type VALUE_PATTERNS;  /* struct local_patterns; each value adds one */

bool url_uses_tls(const struct text *url);

#endif
