/*
 * settings.h - all that an operator can set, and the one table that describes it.
 *
 * A row is a long option, a key under [broker], a line of --help and a line of --check.
 */
#ifndef CRIER_DAEMON_SETTINGS_H
#define CRIER_DAEMON_SETTINGS_H

#include "broker/core/limits.h"
#include "broker/core/log.h"
#include "broker/daemon/values.h"

/* Plain data: it owns nothing, and may be copied. */
struct settings {
    struct addresses listen;
    struct text tls_cert, tls_key;
    bool allow_anonymous;
    struct text data_dir, backplane, backplane_prefix;
    struct crier_address metrics;
    enum log_level log_level;
    struct limits limits;
};

struct setting {
    const char *name;
    const char *argument; /* NULL: on the command line, the name alone means yes. */
    const struct value_kind *kind;
    size_t offset, size; /* Of its field in struct settings. */
    const char *help;
    uint64_t min, max;
    bool reloads;
};

enum {
    SETTING_COUNT = 17
};

extern const struct setting SETTINGS[SETTING_COUNT];

/* What one source, the command line or the file, has to say. Zeroed, it says nothing. */
struct choices {
    struct settings values;
    bool made[SETTING_COUNT];
};

/* Whatever the letter case; or NULL. */
const struct setting *setting_find(const char *name);

bool choices_add(struct choices *choices, const struct setting *setting, const char *text,
                 struct span directory, struct problem *problem);

void settings_set_defaults(struct settings *settings);
void settings_apply(struct settings *settings, const struct choices *choices);

/* Whether the settings make sense together. */
bool settings_check(const struct settings *settings, struct problem *problem);

/* Whether it has a value, which may be a default. */
bool setting_is_set(const struct setting *setting, const struct settings *settings);
bool setting_differs(const struct setting *setting, const struct settings *a,
                     const struct settings *b);
void setting_copy(const struct setting *setting, struct settings *to, const struct settings *from);
void setting_show(FILE *out, const struct setting *setting, const struct settings *settings);

static inline bool text_is_set(const struct text *text)
{
    return text->chars[0] != '\0';
}

#endif
