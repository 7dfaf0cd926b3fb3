/*
 * client.c - a client's options and token, and making and freeing it.
 */
#include "client/lib/api/client.h"

#include "client/lib/api/jwt.h"
#include "client/lib/platform/system.h"
#include "client/lib/session/events.h"
#include "client/lib/session/outbox.h"
#include "client/lib/session/settings.h"
#include "proto/text.h"

#include <stdlib.h>

#define DEFAULT_LINGER 30.0
#define DEFAULT_TIMEOUT 4.0
#define SHORTEST_TIMEOUT 0.01
#define LONGEST_TIME 1.0e6 /* This is 11 days. */

enum {
    DEFAULT_MAX_QUEUE = 16 << 20,
    DEFAULT_MAX_LOCAL = 1 << 20,
    DEFAULT_MAX_EVENTS = 1 << 20,
    SMALLEST_QUEUE = 1 << 10, /* The library's own frames must not fill the queue. */
    FIRST_OPTIONS_SIZE = offsetof(crier_options, max_local) + sizeof(size_t),
    LARGEST_OPTIONS_SIZE = 4 << 10,
};

void crier_client_queue_event(crier *client, const crier_event *event)
{
    if (crier_events_add(&client->engine, event) == NULL)
        client->lost_events++;
}

static void queue_status(crier *client, const crier_status *status, void *owner)
{
    crier_event event = {.kind = CRIER_EVENT_STATUS, .owner = owner, .status = status};
    crier_client_queue_event(client, &event);
}

/* A program built for a later version may pass more members, as long as it has set none of them. */
static bool copy_options(crier_options *out, const crier_options *given)
{
    if (given->size < FIRST_OPTIONS_SIZE || given->size > LARGEST_OPTIONS_SIZE)
        return false;
    for (size_t at = sizeof(*out); at < given->size; at++)
        if (((const uint8_t *)given)[at] != 0)
            return false;
    memcpy(out, given, given->size < sizeof(*out) ? given->size : sizeof(*out));
    return true;
}

static void fill_in_defaults(crier_options *options)
{
    if (options->linger == 0)
        options->linger = DEFAULT_LINGER;
    if (options->timeout == 0)
        options->timeout = DEFAULT_TIMEOUT;
    if (options->max_queue == 0)
        options->max_queue = DEFAULT_MAX_QUEUE;
    if (options->max_local == 0)
        options->max_local = DEFAULT_MAX_LOCAL;
    if (options->max_events == 0)
        options->max_events = DEFAULT_MAX_EVENTS;
    if (options->events && options->on_status == NULL)
        options->on_status = queue_status;
}

/* Each comparison is written so that a NaN fails it. */
static bool are_in_range(const crier_options *options)
{
    return (unsigned)options->echo <= CRIER_ECHO_NONE && options->linger <= LONGEST_TIME &&
           options->timeout >= SHORTEST_TIMEOUT && options->timeout <= LONGEST_TIME &&
           options->gather >= 0 && options->gather <= CRIER_MAX_GATHER_MS / 1000.0 &&
           options->max_queue >= SMALLEST_QUEUE;
}

static bool is_name(const char *text)
{
    return text == NULL || crier_text_is_name(span_of(text));
}

int crier_options_complete(crier_options *out, const crier_options *given)
{
    *out = (crier_options){0};
    if (given != NULL && !copy_options(out, given))
        return CRIER_EINVAL;
    fill_in_defaults(out);
    if (!are_in_range(out))
        return CRIER_EINVAL;
    if (!is_name(out->name) || !is_name(out->key))
        return CRIER_ENAME;
    return out->token == NULL || strlen(out->token) <= CRIER_MAX_TOKEN ? 0 : CRIER_EINVAL;
}

static int use_token(crier *client, const char *token)
{
    double lifetime = crier_jwt_lifetime(token, crier_system_date());
    return crier_settings_set_token(&client->engine, token, lifetime);
}

int crier_set_token(crier *client, const char *token)
{
    if (client == NULL || token == NULL || token[0] == '\0' || strlen(token) > CRIER_MAX_TOKEN)
        return CRIER_EINVAL;
    struct crier_engine *engine = &client->engine;
    int rc = crier_check_available(engine, CRIER_FEATURE_AUTH);
    if (rc == 0)
        rc = use_token(client, token);
    if (rc < 0)
        return rc;
    crier_setting_send(engine, &engine->settings.token);
    crier_servers_on_new_token(&engine->servers, engine->environment.now());
    return 0;
}

int crier_client_new(crier **out, const struct crier_addresses *servers,
                     const crier_options *options, const struct crier_environment *environment)
{
    crier *client = calloc(1, sizeof(*client));
    if (client == NULL) {
        environment->transport->ops->destroy(environment->transport);
        return CRIER_ENOMEM;
    }
    client->owner = crier_owner_new();
    bool has_token = options->token != NULL && options->token[0] != '\0';
    if (crier_engine_init(&client->engine, client, servers, options, environment) < 0 ||
        client->owner == NULL || (has_token && use_token(client, options->token) < 0)) {
        crier_client_free(client);
        return CRIER_ENOMEM;
    }
    crier_client_claim(client);
    *out = client;
    return 0;
}

void crier_client_free(crier *client)
{
    crier_engine_free(&client->engine);
    crier_owner_free(client->owner);
    free(client);
}
