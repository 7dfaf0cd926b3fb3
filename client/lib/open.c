/*
 * open.c - making and freeing a client.
 */
#include "client/lib/client.h"

#define DEFAULT_LINGER 30.0
#define DEFAULT_TIMEOUT 4.0
#define SHORTEST_TIMEOUT 0.01

enum {
    DEFAULT_MAX_QUEUE = 16 << 20,
    DEFAULT_MAX_LOCAL = 1 << 20,
    SMALLEST_QUEUE = 1 << 10, /* The library's own frames must not fill it. */
    INBOX_SIZE = 128 << 10,
    FIRST_OPTIONS_SIZE = offsetof(crier_options, max_local) + sizeof(size_t),
    LARGEST_OPTIONS_SIZE = 4 << 10,
};

/* A program built for a later version may pass more members, as long as it has set none. */
static int copy_options(crier_options *out, const crier_options *given)
{
    *out = (crier_options){0};
    if (given == NULL)
        return 0;
    if (given->size < FIRST_OPTIONS_SIZE || given->size > LARGEST_OPTIONS_SIZE)
        return CRIER_EINVAL;
    for (size_t at = sizeof(*out); at < given->size; at++)
        if (((const uint8_t *)given)[at] != 0)
            return CRIER_EINVAL;
    memcpy(out, given, given->size < sizeof(*out) ? given->size : sizeof(*out));
    return 0;
}

static int settle_options(crier_options *options)
{
    if (options->linger == 0)
        options->linger = DEFAULT_LINGER;
    if (options->timeout == 0)
        options->timeout = DEFAULT_TIMEOUT;
    if (options->max_queue == 0)
        options->max_queue = DEFAULT_MAX_QUEUE;
    if (options->max_local == 0)
        options->max_local = DEFAULT_MAX_LOCAL;
    bool in_range = (unsigned)options->echo <= CRIER_ECHO_NONE &&
                    options->linger <= CRIER_LONGEST_TIME && options->timeout >= SHORTEST_TIMEOUT &&
                    options->timeout <= CRIER_LONGEST_TIME && options->gather >= 0 &&
                    options->gather <= CRIER_MAX_GATHER_MS / 1000.0 &&
                    options->max_queue >= SMALLEST_QUEUE;
    return in_range ? 0 : CRIER_EINVAL;
}

static int set_up(crier *client, const char *servers, const crier_options *options)
{
    client->link.waiter = client->link.socket = -1;
    client->options = *options;
    client->options.name = client->options.key = NULL;
    client->options.token = client->options.ca_file = NULL;
    client->session.max_frame = SIZE_MAX; /* Until a broker says otherwise. */
    crier_subscriptions_init(&client->subscriptions, crier_random_seed());
    crier_pulse_start(client);

    int rc = crier_hello_prepare(client, options);
    if (rc == 0)
        rc = crier_servers_parse(&client->servers, servers);
    if (rc == 0)
        rc = crier_link_open(&client->link, &client->servers, options->ca_file);
    if (rc == 0 && crier_buffer_reserve(&client->inbox.bytes, INBOX_SIZE) == NULL)
        rc = CRIER_ENOMEM;
    return rc;
}

int crier_open(crier **out, const char *servers, const crier_options *options)
{
    crier_options settled;
    if (out == NULL || copy_options(&settled, options) < 0 || settle_options(&settled) < 0)
        return CRIER_EINVAL;
    crier *client = calloc(1, sizeof(*client));
    if (client == NULL)
        return CRIER_ENOMEM;
    int rc = set_up(client, servers != NULL ? servers : CRIER_DEFAULT_SERVER, &settled);
    if (rc < 0) {
        crier_client_free(client);
        return rc;
    }
    *out = client;
    return 0;
}

void crier_client_free(crier *client)
{
    crier_link_close(&client->link);
    crier_servers_free(&client->servers);
    crier_subscriptions_free(&client->subscriptions);
    crier_requests_free(&client->requests);
    crier_stream_reset(&client->session.stream, &client->pool);
    crier_queue_clear(&client->outbox, &client->pool);
    crier_queue_clear(&client->local, &client->pool);
    crier_pool_trim(&client->pool);
    crier_buffer_free(&client->introduction);
    crier_buffer_free(&client->will);
    crier_buffer_free(&client->hello);
    crier_buffer_free(&client->scratch);
    crier_buffer_free(&client->inbox.bytes);
    free(client->audience.handlers);
    free(client);
}

int crier_fd(const crier *client)
{
    return client != NULL ? client->link.waiter : CRIER_EINVAL;
}

bool crier_is_connected(const crier *client)
{
    return client != NULL && client->phase == CRIER_ONLINE;
}
