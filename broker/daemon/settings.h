/*
 * settings.h - everything that an operator can set, and the table that describes it.
 *
 * Each row of the table defines a long option, a key under [broker], an environment variable, a
 * line of --help and a line of --check.
 */
#ifndef CRIER_DAEMON_SETTINGS_H
#define CRIER_DAEMON_SETTINGS_H

#include "broker/base/log.h"
#include "broker/core/broker.h"
#include "broker/daemon/values.h"

/* This struct owns no memory, so it can be copied. */
struct settings {
    struct addresses listen;
    struct text tls_cert, tls_key;
    bool allow_anonymous;
    struct origins allow_origin;
    struct text data_dir, backplane, backplane_password_file, backplane_prefix;
    struct text backplane_ca, backplane_cert, backplane_key, sentinel_password_file;
    struct sentinel_urls sentinels;
    struct local_patterns local;
    bool keep_sessions, drain_on_stop;
    uint32_t drain_ms;
    struct crier_address metrics;
    enum log_level log_level;
    struct limits limits;
    bool has_max_cache; /* The operator has set max-cache. */
};

struct setting {
    const char *name;
    const char *argument; /* NULL for a switch, whose option needs no value. */
    const struct value_type *type;
    size_t offset, size; /* These locate the field in struct settings. */
    const char *help;
    uint64_t min, max;
    bool reloadable;
};

enum {
    SETTING_COUNT = 29
};

extern const struct setting SETTINGS[SETTING_COUNT];

/* These are the settings from one source, such as the file. A zeroed struct has none. */
struct overrides {
    struct settings values;
    bool is_set[SETTING_COUNT];
};

/* Find a setting by name, ignoring case. Returns NULL if there is none. */
const struct setting *setting_find(const char *name);

bool overrides_add(struct overrides *overrides, const struct setting *setting, const char *text,
                   struct span directory, struct problem *problem);

void settings_set_defaults(struct settings *settings);
void settings_apply(struct settings *settings, const struct overrides *overrides);

/* Returns the limits that the broker runs with, and logs it if they differ from those set. */
struct limits settings_broker_limits(const struct settings *settings, struct logger *logger);

/* The result points into the settings. */
struct backplane_desc settings_backplane(const struct settings *settings);

/* Check that the settings are consistent with each other. */
bool settings_check(const struct settings *settings, struct problem *problem);

/* Returns true if the setting has a value, even a default one. */
bool setting_is_set(const struct setting *setting, const struct settings *settings);
bool setting_differs(const struct setting *setting, const struct settings *a,
                     const struct settings *b);
void setting_copy(const struct setting *setting, struct settings *to, const struct settings *from);
void setting_print(FILE *out, const struct setting *setting, const struct settings *settings);

static inline bool text_is_set(const struct text *text)
{
    return text->chars[0] != '\0';
}

#endif
