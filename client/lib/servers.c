/*
 * servers.c - the list of brokers, and the back-off between tries.
 */
#include "client/lib/servers.h"

#include "proto/text.h"

#include <stdlib.h>

#define FIRST_DELAY 0.02
#define LONGEST_DELAY 2.0
#define DELAY_AFTER_DENIAL 60.0 /* Only a change to the broker's users can help. */

/* As with the levels of a topic, the end is a *rest whose data is NULL. */
static struct span take_item(struct span *rest)
{
    const uint8_t *comma = memchr(rest->data, ',', rest->size);
    struct span item = comma != NULL ? span_between(rest->data, comma) : *rest;
    *rest = comma != NULL ? span_skip(*rest, item.size + 1) : (struct span){0};
    while (item.size > 0 && item.data[0] == ' ')
        item = span_skip(item, 1);
    return item;
}

static const char *check_list(size_t *count, const char *list)
{
    *count = 0;
    struct span rest = span_of(list);
    do {
        struct crier_address address;
        const char *problem = crier_address_parse(&address, take_item(&rest));
        if (problem != NULL)
            return problem;
        if (address.transport != CRIER_TRANSPORT_UNIX && address.port == 0)
            return "no broker is at port 0";
        if (++*count > CRIER_MAX_SERVERS)
            return "there are more than 64 addresses";
    } while (rest.data != NULL);
    return NULL;
}

const char *crier_servers_problem(const char *servers)
{
    size_t count;
    return servers != NULL ? check_list(&count, servers) : NULL;
}

int crier_servers_parse(struct crier_servers *out, const char *list)
{
    size_t count;
    if (check_list(&count, list) != NULL)
        return CRIER_EADDRESS;
    out->all = out->current = calloc(count, sizeof(*out->all));
    if (out->all == NULL)
        return CRIER_ENOMEM;

    for (struct span rest = span_of(list); rest.data != NULL;) {
        struct crier_server *server = &out->all[out->count++];
        struct span item = take_item(&rest);
        crier_address_parse(&server->address, item);
        crier_text_copy(server->text, sizeof(server->text), item);
        server->has_name = !crier_endpoint_from_literal(&server->literal, &server->address);
    }
    uint64_t seed = crier_random_seed();
    memcpy(out->jitter, &seed, sizeof(out->jitter));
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

/* From half the delay to all of it, so that a broker's clients do not all return at once. */
static void postpone(struct crier_servers *servers, double delay)
{
    servers->current->due = crier_now() + delay * (1 + erand48(servers->jitter)) / 2;
}

void crier_servers_connected(struct crier_servers *servers)
{
    for (size_t i = 0; i < servers->count; i++) {
        servers->all[i].failures = 0;
        servers->all[i].fault.error = 0;
    }
}

void crier_servers_lost(struct crier_servers *servers, const struct crier_fault *fault)
{
    servers->quarrels = fault->error == CRIER_ECONNECT ? 0 : servers->quarrels + 1;
    postpone(servers, backoff(servers->quarrels));
}

static struct crier_server *first_due(const struct crier_servers *servers)
{
    struct crier_server *first = servers->all;
    for (size_t i = 1; i < servers->count; i++)
        if (servers->all[i].due < first->due)
            first = &servers->all[i];
    return first;
}

void crier_servers_failed(struct crier_servers *servers, const struct crier_fault *fault)
{
    struct crier_server *server = servers->current;
    server->is_news |= server->failures == 0 || strcmp(server->fault.text, fault->text) != 0;
    server->fault = *fault;
    server->failures++;
    postpone(servers,
             fault->error == CRIER_EDENIED ? DELAY_AFTER_DENIAL : backoff(server->failures));
    servers->current = first_due(servers);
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
        if (servers->all[i].fault.error != CRIER_EDENIED)
            return false;
    return true;
}
