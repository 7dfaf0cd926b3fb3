/*
 * values.c - parses and prints each type of value that a setting can have.
 *
 * A parser fills its whole field, including unused bytes, because a reload compares fields with
 * memcmp().
 */
#include "broker/daemon/values.h"

#include "broker/daemon/stderr_log.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

static const char SIZE_UNITS[] = "KMG";

/*
 * strtoull() alone would accept a sign. On overflow it returns UINT64_MAX, which no setting allows.
 */
static bool parse_number(uint64_t *out, const char **text)
{
    if (!isdigit((unsigned char)**text))
        return false;
    char *end;
    *out = strtoull(*text, &end, 10);
    *text = end + strspn(end, " ");
    return true;
}

/* Returns the power of two for a unit such as "", "K", "mb" or "GiB", or -1 for a bad unit. */
static int unit_shift(const char *unit)
{
    if (*unit == '\0')
        return 0;
    const char *letter = strchr(SIZE_UNITS, toupper((unsigned char)*unit++));
    bool ends = *unit == '\0' || strcasecmp(unit, "B") == 0 || strcasecmp(unit, "iB") == 0;
    return letter != NULL && ends ? 10 * (int)(letter - SIZE_UNITS + 1) : -1;
}

static bool parse_size(void *field, const struct input *input, struct problem *problem)
{
    const char *rest = input->text;
    uint64_t number;
    int shift = parse_number(&number, &rest) ? unit_shift(rest) : -1;
    if (shift < 0)
        return problem_set(problem,
                           "a size is a whole number of bytes, or of K, M or G, as in 16M");
    if (number > input->max >> shift || number << shift < input->min)
        return problem_set(problem, "the value must be from %" PRIu64 "K to %" PRIu64 "G",
                           input->min >> 10, input->max >> 30);
    *(size_t *)field = number << shift;
    return true;
}

static void print_size(FILE *out, const void *field)
{
    size_t size = *(const size_t *)field;
    char unit[2] = "";
    for (const char *next = SIZE_UNITS; *next != '\0' && size > 0 && size % 1024 == 0; next++) {
        size /= 1024;
        unit[0] = *next;
    }
    fprintf(out, "%zu%s", size, unit);
}

static bool parse_count(void *field, const struct input *input, struct problem *problem)
{
    const char *rest = input->text;
    uint64_t number;
    if (!parse_number(&number, &rest) || *rest != '\0' || number < input->min ||
        number > input->max)
        return problem_set(problem,
                           "the value must be from %" PRIu64 " to %" PRIu64 ", in digits only",
                           input->min, input->max);
    *(uint32_t *)field = (uint32_t)number;
    return true;
}

static void print_count(FILE *out, const void *field)
{
    fprintf(out, "%" PRIu32, *(const uint32_t *)field);
}

static bool parse_seconds(void *field, const struct input *input, struct problem *problem)
{
    if (!parse_count(field, input, problem))
        return false;
    *(uint32_t *)field *= 1000;
    return true;
}

static void print_seconds(FILE *out, const void *field)
{
    fprintf(out, "%" PRIu32, *(const uint32_t *)field / 1000);
}

static bool parse_switch(void *field, const struct input *input, struct problem *problem)
{
    static const char *const words[] = {"no", "yes", "false", "true", "off", "on", "0", "1"};
    for (size_t i = 0; i < sizeof(words) / sizeof(*words); i++) {
        if (strcasecmp(input->text, words[i]) == 0) {
            *(bool *)field = i % 2 == 1;
            return true;
        }
    }
    return problem_set(problem, "the value must be yes or no");
}

static void print_switch(FILE *out, const void *field)
{
    fputs(*(const bool *)field ? "yes" : "no", out);
}

static bool parse_log_level(void *field, const struct input *input, struct problem *problem)
{
    for (enum log_level level = LOG_LEVEL_ERROR; level <= LOG_LEVEL_DEBUG; level++) {
        if (strcasecmp(input->text, log_level_name(level)) == 0) {
            *(enum log_level *)field = level;
            return true;
        }
    }
    return problem_set(problem, "the value must be error, warning, info or debug");
}

static void print_log_level(FILE *out, const void *field)
{
    fputs(log_level_name(*(const enum log_level *)field), out);
}

static bool join_path(char *out, size_t capacity, struct span directory, const char *path,
                      struct problem *problem)
{
    if (path[0] == '/')
        directory.size = 0;
    if (directory.size + strlen(path) >= capacity)
        return problem_set(problem, "the value is longer than %zu bytes", capacity - 1);
    memset(out, 0, capacity);
    span_copy(out + span_copy(out, directory).size, span_of(path));
    return true;
}

static bool parse_text(void *field, const struct input *input, struct problem *problem)
{
    return join_path(field, sizeof(struct text), (struct span){0}, input->text, problem);
}

static bool parse_path(void *field, const struct input *input, struct problem *problem)
{
    return join_path(field, sizeof(struct text), input->directory, input->text, problem);
}

static void print_text(FILE *out, const void *field)
{
    fputs(field, out);
}

bool url_uses_tls(const struct text *url)
{
    return strncasecmp(url->chars, "rediss://", strlen("rediss://")) == 0;
}

static void print_url(FILE *out, const void *field)
{
    const char *host = strrchr(field, '@');
    if (host != NULL)
        fprintf(out, "%s://***%s", url_uses_tls(field) ? "rediss" : "redis", host);
    else
        fputs(field, out);
}

static bool parse_sentinels(void *field, const struct input *input, struct problem *problem)
{
    struct sentinel_urls *urls = field;
    if (urls->count == MAX_SENTINELS)
        return problem_set(problem, "at most %d sentinels are allowed", MAX_SENTINELS);
    return parse_text(&urls->at[urls->count++], input, problem);
}

static void print_sentinels(FILE *out, const void *field)
{
    const struct sentinel_urls *urls = field;
    for (size_t i = 0; i < urls->count; i++) {
        fputs(i > 0 ? "\nbackplane-sentinel = " : "", out);
        print_url(out, &urls->at[i]);
    }
}

static bool parse_patterns(void *field, const struct input *input, struct problem *problem)
{
    struct local_patterns *patterns = field;
    if (patterns->count == MAX_LOCAL_PATTERNS)
        return problem_set(problem, "at most %d patterns are allowed", MAX_LOCAL_PATTERNS);
    const char *error = crier_pattern_check(span_of(input->text));
    if (error != NULL)
        return problem_set(problem, "this is not a pattern: %s", error);
    return join_path(patterns->at[patterns->count++], CRIER_MAX_TOPIC + 1, (struct span){0},
                     input->text, problem);
}

static void print_patterns(FILE *out, const void *field)
{
    const struct local_patterns *patterns = field;
    for (size_t i = 0; i < patterns->count; i++)
        fprintf(out, "%s%s", i > 0 ? "\nlocal = " : "", patterns->at[i]);
}

static bool parse_address(struct crier_address *out, const struct input *input,
                          struct problem *problem)
{
    struct crier_address typed;
    const char *error = crier_address_parse_listener(&typed, span_of(input->text));
    if (error != NULL)
        return problem_set(problem, "%s", error);
    /* The resolver would read "9000" as the address 0.0.35.40. */
    if (typed.transport != CRIER_TRANSPORT_UNIX &&
        typed.host[strspn(typed.host, "0123456789")] == 0)
        return problem_set(problem, "a port needs a host before it, as in 127.0.0.1:%s",
                           typed.host);
    *out = typed;
    return typed.transport != CRIER_TRANSPORT_UNIX ||
           join_path(out->host, CRIER_MAX_UNIX_PATH + 1, input->directory, typed.host, problem);
}

static void print_address(FILE *out, const void *field)
{
    const struct crier_address *address = field;
    const char *scheme = crier_scheme_prefix(address->transport);
    if (address->transport == CRIER_TRANSPORT_UNIX)
        fprintf(out, "unix:%s", address->host);
    else if (strchr(address->host, ':') != NULL)
        fprintf(out, "%s[%s]:%u", scheme, address->host, address->port);
    else
        fprintf(out, "%s%s:%u", scheme, address->host, address->port);
}

static bool parse_host_port(void *field, const struct input *input, struct problem *problem)
{
    struct crier_address *address = field;
    if (!parse_address(address, input, problem))
        return false;
    const char *colon = strrchr(input->text, ':');
    if (address->transport != CRIER_TRANSPORT_TCP || colon == NULL || strchr(colon, ']') != NULL)
        return problem_set(problem, "the value must be HOST:PORT, as in 127.0.0.1:9477");
    return true;
}

static bool parse_addresses(void *field, const struct input *input, struct problem *problem)
{
    struct addresses *addresses = field;
    if (addresses->count == MAX_LISTEN)
        return problem_set(problem, "at most %d addresses are allowed", MAX_LISTEN);
    struct input rest = *input;
    if (span_starts_with(span_of(rest.text), span_of(PROXY_PREFIX))) {
        rest.text += strlen(PROXY_PREFIX);
        addresses->is_proxied[addresses->count] = true;
    }
    return parse_address(&addresses->at[addresses->count++], &rest, problem);
}

/* Print each address on its own line, as in the file. */
static void print_addresses(FILE *out, const void *field)
{
    const struct addresses *addresses = field;
    for (size_t i = 0; i < addresses->count; i++) {
        fputs(i > 0 ? "\nlisten = " : "", out);
        fputs(addresses->is_proxied[i] ? PROXY_PREFIX : "", out);
        print_address(out, &addresses->at[i]);
    }
}

/* Returns NULL, or why no browser would ever send this origin. */
static const char *check_origin(const char *origin)
{
    if (strcmp(origin, "*") == 0 || strcmp(origin, "null") == 0)
        return NULL;
    const char *host = strstr(origin, "://");
    if (host == NULL || host == origin || host[3] == '\0' || strpbrk(host + 3, "/?#@, ") != NULL)
        return "an origin is a scheme, a host and perhaps a port, as in https://game.example";
    if (strchr(origin, '*') != NULL)
        return "a * stands only alone, for every origin";
    for (const char *next = origin; *next != '\0'; next++)
        if (!isgraph((unsigned char)*next))
            return "an origin is in ASCII, so write an international name in its xn-- form";
    const char *port = strrchr(origin, ':');
    if ((strncasecmp(origin, "https:", 6) == 0 && strcmp(port, ":443") == 0) ||
        (strncasecmp(origin, "http:", 5) == 0 && strcmp(port, ":80") == 0))
        return "leave the scheme's default port out, as browsers do";
    return NULL;
}

static bool parse_origins(void *field, const struct input *input, struct problem *problem)
{
    struct origins *origins = field;
    if (origins->count == MAX_ORIGINS)
        return problem_set(problem, "at most %d origins are allowed", MAX_ORIGINS);
    char *origin = origins->at[origins->count++];
    if (!join_path(origin, MAX_ORIGIN + 1, (struct span){0}, input->text, problem))
        return false;
    char *last = origin + strlen(origin) - 1;
    if (*last == '/') /* A browser's address bar adds this slash. */
        *last = '\0';
    const char *error = check_origin(origin);
    return error == NULL || problem_set(problem, "%s", error);
}

static void print_origins(FILE *out, const void *field)
{
    const struct origins *origins = field;
    for (size_t i = 0; i < origins->count; i++)
        fprintf(out, "%s%s", i > 0 ? "\nallow-origin = " : "", origins->at[i]);
}

const struct value_type VALUE_SIZE = {.parse = parse_size, .print = print_size};
const struct value_type VALUE_COUNT = {.parse = parse_count, .print = print_count};
const struct value_type VALUE_SECONDS = {.parse = parse_seconds, .print = print_seconds};
const struct value_type VALUE_SWITCH = {.parse = parse_switch, .print = print_switch};
const struct value_type VALUE_LOG_LEVEL = {.parse = parse_log_level, .print = print_log_level};
const struct value_type VALUE_TEXT = {.parse = parse_text, .print = print_text};
const struct value_type VALUE_PATH = {.parse = parse_path, .print = print_text};
const struct value_type VALUE_URL = {.parse = parse_text, .print = print_url};
const struct value_type VALUE_HOST_PORT = {.parse = parse_host_port, .print = print_address};
const struct value_type VALUE_ADDRESSES = {
    .parse = parse_addresses, .print = print_addresses, .repeatable = true};
const struct value_type VALUE_ORIGINS = {
    .parse = parse_origins, .print = print_origins, .repeatable = true};
const struct value_type VALUE_SENTINELS = {
    .parse = parse_sentinels, .print = print_sentinels, .repeatable = true};
const struct value_type VALUE_PATTERNS = {
    .parse = parse_patterns, .print = print_patterns, .repeatable = true};
