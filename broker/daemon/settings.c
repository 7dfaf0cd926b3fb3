/*
 * settings.c - the table of settings, their defaults, and the checks that involve several of them.
 */
#include "broker/daemon/settings.h"

#include "broker/backplane/backplane.h"

#include <strings.h>
#include <sys/param.h>

#define FIELD(member) \
    .offset = offsetof(struct settings, member), .size = sizeof(((struct settings *)NULL)->member)

#define KIB (UINT64_C(1) << 10)
#define GIB (UINT64_C(1) << 30)
#define MAX_SIZE (SIZE_MAX < 65536 * GIB ? 2 * GIB : 65536 * GIB)

const struct setting SETTINGS[SETTING_COUNT] = {
    {"listen", "ADDR", &VALUE_ADDRESSES, FIELD(listen), "an address to serve; repeatable"},
    {"tls-cert", "FILE", &VALUE_PATH, FIELD(tls_cert), "the certificate and its chain, in PEM",
     .reloadable = true},
    {"tls-key", "FILE", &VALUE_PATH, FIELD(tls_key), "the certificate's private key, in PEM",
     .reloadable = true},
    {"allow-anonymous", NULL, &VALUE_SWITCH, FIELD(allow_anonymous),
     "allow non-loopback addresses without users", .reloadable = true},
    {"allow-origin", "ORIGIN", &VALUE_ORIGINS, FIELD(allow_origin),
     "a web site that may connect; repeatable", .reloadable = true},
    {"data-dir", "DIR", &VALUE_PATH, FIELD(data_dir), "keep the cache on disk in this directory"},
    {"keep-sessions", NULL, &VALUE_SWITCH, FIELD(keep_sessions),
     "carry sessions over a restart, in data-dir"},
    {"backplane", "URL", &VALUE_URL, FIELD(backplane),
     "join other brokers through Redis or Valkey"},
    {"backplane-password-file", "FILE", &VALUE_PATH, FIELD(backplane_password_file),
     "read the Redis password from this file"},
    {"backplane-prefix", "NAME", &VALUE_TEXT, FIELD(backplane_prefix),
     "the prefix of Redis keys and channels"},
    {"backplane-ca", "FILE", &VALUE_PATH, FIELD(backplane_ca),
     "trust only these certificates for rediss://", .reloadable = true},
    {"backplane-cert", "FILE", &VALUE_PATH, FIELD(backplane_cert),
     "a client certificate for Redis, in PEM", .reloadable = true},
    {"backplane-key", "FILE", &VALUE_PATH, FIELD(backplane_key),
     "that certificate's private key, in PEM", .reloadable = true},
    {"backplane-sentinel", "URL", &VALUE_SENTINELS, FIELD(sentinels),
     "ask this sentinel for Redis; repeatable"},
    {"backplane-sentinel-password-file", "FILE", &VALUE_PATH, FIELD(sentinel_password_file),
     "read the sentinels' password from this file"},
    {"local", "PATTERN", &VALUE_PATTERNS, FIELD(local),
     "topics that stay off the back plane; repeatable"},
    {"drain-on-stop", NULL, &VALUE_SWITCH, FIELD(drain_on_stop), "on SIGTERM, drain and then stop",
     .reloadable = true},
    {"drain-time", "SECONDS", &VALUE_SECONDS, FIELD(drain_ms),
     "the time over which a drain moves clients", .max = 86400, .reloadable = true},
    {"metrics", "HOST:PORT", &VALUE_HOST_PORT, FIELD(metrics), "serve /metrics and health checks"},
    {"log-level", "LEVEL", &VALUE_LOG_LEVEL, FIELD(log_level), "error, warning, info or debug",
     .reloadable = true},
    {"max-frame", "SIZE", &VALUE_SIZE, FIELD(limits.max_frame), "the largest request", .min = KIB,
     .max = GIB},
    {"max-backlog", "SIZE", &VALUE_SIZE, FIELD(limits.max_backlog),
     "the output queued for one client", .min = KIB, .max = MAX_SIZE},
    {"max-memory", "SIZE", &VALUE_SIZE, FIELD(limits.max_memory), "the whole process", .min = KIB,
     .max = MAX_SIZE},
    {"max-cache", "SIZE", &VALUE_SIZE, FIELD(limits.max_cache), "all cached messages together",
     .max = MAX_SIZE},
    {"max-hold", "MS", &VALUE_COUNT, FIELD(limits.max_hold_ms),
     "how long a stalled client holds senders", .max = INT32_MAX},
    {"max-linger", "SECONDS", &VALUE_SECONDS, FIELD(limits.max_linger_ms),
     "how long a session waits for a reconnect", .max = INT32_MAX / 1000},
    {"max-clients", "N", &VALUE_COUNT, FIELD(limits.max_clients),
     "clients, including lingering sessions", .min = 1, .max = INT32_MAX},
    {"max-subscriptions", "N", &VALUE_COUNT, FIELD(limits.max_subscriptions),
     "subscriptions for each client", .min = 1, .max = INT32_MAX},
    {"max-complex-patterns", "N", &VALUE_COUNT, FIELD(limits.max_complex_patterns),
     "subscriptions that are costly to match", .max = INT32_MAX},
};

static const char *field_of(const struct setting *setting, const struct settings *settings)
{
    return (const char *)settings + setting->offset;
}

const struct setting *setting_find(const char *name)
{
    for (size_t i = 0; i < SETTING_COUNT; i++)
        if (strcasecmp(name, SETTINGS[i].name) == 0)
            return &SETTINGS[i];
    return NULL;
}

bool setting_is_set(const struct setting *setting, const struct settings *settings)
{
    static const struct settings blank;
    bool zero_is_a_value = setting->size <= sizeof(uint64_t); /* A number, level or switch. */
    return zero_is_a_value || setting_differs(setting, settings, &blank);
}

bool setting_differs(const struct setting *setting, const struct settings *a,
                     const struct settings *b)
{
    return memcmp(field_of(setting, a), field_of(setting, b), setting->size) != 0;
}

void setting_copy(const struct setting *setting, struct settings *to, const struct settings *from)
{
    memcpy((char *)to + setting->offset, field_of(setting, from), setting->size);
}

void setting_print(FILE *out, const struct setting *setting, const struct settings *settings)
{
    setting->type->print(out, field_of(setting, settings));
}

bool overrides_add(struct overrides *overrides, const struct setting *setting, const char *text,
                   struct span directory, struct problem *problem)
{
    if (text[0] == '\0')
        return problem_set(problem, "the value is missing");
    struct input input = {text, directory, setting->min, setting->max};
    overrides->is_set[setting - SETTINGS] = true;
    return setting->type->parse((char *)&overrides->values + setting->offset, &input, problem);
}

void settings_set_defaults(struct settings *settings)
{
    *settings = (struct settings){
        .listen = {.count = 1, .at = {{.host = "127.0.0.1", .port = CRIER_DEFAULT_PORT}}},
        .backplane_prefix = {"crier"},
        .drain_ms = 10000,
        .log_level = LOG_LEVEL_INFO,
        .limits = limits_default(),
    };
}

static bool has_cache_in_process(const struct settings *settings)
{
    return !text_is_set(&settings->backplane) || settings->local.count > 0;
}

void settings_apply(struct settings *settings, const struct overrides *overrides)
{
    for (size_t i = 0; i < SETTING_COUNT; i++)
        if (overrides->is_set[i])
            setting_copy(&SETTINGS[i], settings, &overrides->values);

    /* Unless max-cache is set, a cache in this process takes at most half of max-memory. */
    struct limits *limits = &settings->limits;
    settings->has_max_cache |= overrides->is_set[setting_find("max-cache") - SETTINGS];
    if (!settings->has_max_cache)
        limits->max_cache = MIN(limits_default().max_cache,
                                has_cache_in_process(settings) ? limits->max_memory / 2 : SIZE_MAX);
}

struct limits settings_broker_limits(const struct settings *settings, struct logger *logger)
{
    struct limits limits = settings->limits;
    if (limits.max_cache > limits.max_memory / 2 && has_cache_in_process(settings)) {
        limits.max_memory += limits.max_cache;
        log_line(logger, LOG_LEVEL_INFO,
                 "max-cache is more than half of max-memory, so it comes on top: the broker may "
                 "take %zu bytes",
                 limits.max_memory);
    }
    return limits;
}

struct backplane_desc settings_backplane(const struct settings *settings)
{
    struct backplane_desc desc = {
        .url = settings->backplane.chars,
        .prefix = settings->backplane_prefix.chars,
        .sentinel_count = settings->sentinels.count,
        .local_pattern_count = settings->local.count,
    };
    for (size_t i = 0; i < desc.sentinel_count; i++)
        desc.sentinels[i] = settings->sentinels.at[i].chars;
    for (size_t i = 0; i < desc.local_pattern_count; i++)
        desc.local_patterns[i] = settings->local.at[i];
    return desc;
}

static bool check_limits(const struct limits *limits, struct problem *problem)
{
    if (limits->max_frame > limits->max_backlog)
        return problem_set(problem, "max-frame (%zu bytes) must not exceed max-backlog (%zu)",
                           limits->max_frame, limits->max_backlog);
    if (limits->max_backlog > limits->max_memory)
        return problem_set(problem, "max-backlog (%zu bytes) must not exceed max-memory (%zu)",
                           limits->max_backlog, limits->max_memory);
    return true;
}

static bool check_tls(const struct settings *settings, struct problem *problem)
{
    if (text_is_set(&settings->tls_cert) != text_is_set(&settings->tls_key))
        return problem_set(problem, "tls-cert and tls-key go together, and %s is missing",
                           text_is_set(&settings->tls_cert) ? "tls-key" : "tls-cert");
    for (size_t i = 0; i < settings->listen.count; i++) {
        enum crier_scheme scheme = settings->listen.at[i].transport;
        if ((scheme == CRIER_TRANSPORT_TLS || scheme == CRIER_TRANSPORT_WSS) &&
            !text_is_set(&settings->tls_cert))
            return problem_set(problem, "listening on %s needs tls-cert and tls-key",
                               crier_scheme_prefix(scheme));
    }
    return true;
}

static bool check_backplane(const struct settings *settings, struct problem *problem)
{
    if (text_is_set(&settings->backplane_cert) != text_is_set(&settings->backplane_key))
        return problem_set(problem, "backplane-cert and backplane-key go together");
    if (!text_is_set(&settings->backplane))
        return settings->sentinels.count == 0 ||
               problem_set(problem, "backplane-sentinel needs backplane with the master's name, as "
                                    "in redis://mymaster");
    if (text_is_set(&settings->data_dir))
        return problem_set(problem, "backplane and data-dir cannot be used together: with a back "
                                    "plane the cache is in Redis, so make it durable there");
#ifdef HAVE_HIREDIS
    struct backplane_desc desc = settings_backplane(settings);
    struct backplane_verdict verdict = backplane_check(&desc);
    return verdict.problem == NULL ||
           problem_set(problem, "%s: %s", verdict.setting, verdict.problem);
#else
    return problem_set(problem, "backplane: this crierd was built without hiredis");
#endif
}

static bool check_restart(const struct settings *settings, struct problem *problem)
{
    if (settings->keep_sessions && text_is_set(&settings->backplane))
        return problem_set(problem, "keep-sessions and backplane cannot be used together: with a "
                                    "back plane, drain each broker before you restart it");
    if (settings->keep_sessions && !text_is_set(&settings->data_dir))
        return problem_set(problem, "keep-sessions needs data-dir, where the sessions are saved");
    if (settings->keep_sessions && settings->drain_on_stop)
        return problem_set(problem, "keep-sessions and drain-on-stop cannot be used together: a "
                                    "drain leaves no session to keep");
    return true;
}

bool settings_check(const struct settings *settings, struct problem *problem)
{
    return check_limits(&settings->limits, problem) && check_tls(settings, problem) &&
           check_restart(settings, problem) && check_backplane(settings, problem);
}
