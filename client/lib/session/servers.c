/*
 * servers.c - the back-off between attempts to connect.
 */
#include "client/lib/session/servers.h"

#include "proto/table.h"
#include "proto/text.h"

#include <math.h>
#include <stdlib.h>

#define FIRST_DELAY 0.02
#define LONGEST_DELAY 2.0
#define DELAY_AFTER_DENIAL 60.0 /* Only a change to the broker's users can help. */

int crier_servers_init(struct crier_servers *servers, const struct crier_addresses *addresses,
                       uint64_t seed)
{
    struct crier_server *all = calloc(addresses->count, sizeof(*all));
    if (all == NULL)
        return CRIER_ENOMEM;
    *servers = (struct crier_servers){all, all, addresses->count, .jitter = seed};
    for (size_t i = 0; i < addresses->count; i++)
        crier_text_copy(all[i].text, sizeof(all[i].text), addresses->at[i]);
    return 0;
}

void crier_servers_free(struct crier_servers *servers)
{
    free(servers->all);
}

static double backoff(unsigned failures)
{
    double delay = FIRST_DELAY;
    while (failures-- > 0 && delay < LONGEST_DELAY)
        delay *= 2;
    return delay < LONGEST_DELAY ? delay : LONGEST_DELAY;
}

double crier_servers_random(struct crier_servers *servers)
{
    return (double)(uint16_t)crier_hash(span_of("delay"), servers->jitter++) / 65536;
}

/* Wait between half the delay and all of it, so that a broker's clients do not return at once. */
static void postpone(struct crier_servers *servers, double now, double delay)
{
    servers->current->due = now + delay * (1 + crier_servers_random(servers)) / 2;
}

void crier_servers_on_connected(struct crier_servers *servers)
{
    for (size_t i = 0; i < servers->count; i++) {
        servers->all[i].failures = 0;
        servers->all[i].last_error.error = 0;
    }
}

void crier_servers_on_lost(struct crier_servers *servers, const struct crier_fault *fault,
                           double now)
{
    servers->protocol_errors = fault->error == CRIER_ECONNECT ? 0 : servers->protocol_errors + 1;
    postpone(servers, now, backoff(servers->protocol_errors));
}

static struct crier_server *first_due(const struct crier_servers *servers)
{
    struct crier_server *first = servers->all;
    for (size_t i = 1; i < servers->count; i++)
        if (servers->all[i].due < first->due)
            first = &servers->all[i];
    return first;
}

void crier_servers_on_failed(struct crier_servers *servers, const struct crier_fault *fault,
                             double now)
{
    struct crier_server *server = servers->current;
    server->is_unreported |=
        server->failures == 0 || strcmp(server->last_error.text, fault->text) != 0;
    server->last_error = *fault;
    server->failures++;
    postpone(servers, now,
             fault->error == CRIER_EDENIED ? DELAY_AFTER_DENIAL : backoff(server->failures));
    if (fault->error == CRIER_EEXPIRED)
        server->due = INFINITY; /* Only a new token can help. */
    servers->current = first_due(servers);
}

static bool has_refused_token(const struct crier_server *server)
{
    return server->last_error.error == CRIER_EDENIED || server->last_error.error == CRIER_EEXPIRED;
}

/* The back-off still grows, in case the program answers each refusal with another bad token. */
void crier_servers_on_new_token(struct crier_servers *servers, double now)
{
    for (size_t i = 0; i < servers->count; i++) {
        struct crier_server *server = &servers->all[i];
        if (has_refused_token(server)) {
            server->last_error = (struct crier_fault){0};
            server->due = now + backoff(server->failures - 1);
        }
    }
}

bool crier_servers_all_failed(const struct crier_servers *servers)
{
    for (size_t i = 0; i < servers->count; i++)
        if (servers->all[i].failures == 0)
            return false;
    return true;
}

bool crier_servers_all_deny(const struct crier_servers *servers)
{
    for (size_t i = 0; i < servers->count; i++)
        if (!has_refused_token(&servers->all[i]))
            return false;
    return true;
}
