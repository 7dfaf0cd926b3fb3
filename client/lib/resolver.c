/*
 * resolver.c - names, through the hosts file and evdns.
 *
 * Each lookup reads the system's files afresh: a player who has lost the connection has often
 * moved to another network, with other name servers.
 */
#include "client/lib/resolver.h"

#include <event2/dns.h>
#include <event2/event.h>
#include <stdio.h>

enum {
    LOOP_DESCRIPTORS = 4 /* For epoll, a timer and both ends of a pipe. */
};

int crier_resolver_open(struct crier_resolver *resolver, int descriptor)
{
    /* libevent ends the process if it cannot make its pipe. */
    if (!crier_descriptors_are_spare(descriptor, LOOP_DESCRIPTORS))
        return CRIER_ESYSTEM;
    resolver->loop = event_base_new();
    return resolver->loop != NULL ? 0 : CRIER_ENOMEM;
}

void crier_resolver_close(struct crier_resolver *resolver)
{
    crier_resolver_stop(resolver);
    if (resolver->loop != NULL)
        event_base_free(resolver->loop);
}

static void on_answer(int error, struct evutil_addrinfo *list, void *context)
{
    struct crier_resolver *resolver = context;
    struct crier_endpoints *found = resolver->found;
    resolver->request = NULL;
    resolver->error = error;
    for (struct evutil_addrinfo *each = list; each != NULL; each = each->ai_next) {
        if (found->count == CRIER_MAX_ENDPOINTS)
            break;
        struct crier_endpoint *endpoint = &found->at[found->count++];
        endpoint->size = each->ai_addrlen;
        memcpy(&endpoint->address, each->ai_addr, endpoint->size);
    }
    if (list != NULL)
        evutil_freeaddrinfo(list);
}

void crier_resolver_start(struct crier_resolver *resolver, struct crier_endpoints *out,
                          const struct crier_address *address)
{
    out->count = 0;
    resolver->found = out;
    resolver->error = EVUTIL_EAI_MEMORY;
    resolver->dns = evdns_base_new(resolver->loop, 0);
    if (resolver->dns == NULL)
        return;

    /* The defaults, 5 s and 3 s, would use up a whole attempt on one lost packet. */
    evdns_base_set_option(resolver->dns, "timeout", "1");
    evdns_base_set_option(resolver->dns, "getaddrinfo-allow-skew", "0.25");
    evdns_base_resolv_conf_parse(resolver->dns, DNS_OPTIONS_ALL, "/etc/resolv.conf");

    char port[sizeof("65535")];
    snprintf(port, sizeof(port), "%u", address->port);
    struct evutil_addrinfo hints = {.ai_socktype = SOCK_STREAM};
    resolver->request =
        evdns_getaddrinfo(resolver->dns, address->host, port, &hints, on_answer, resolver);
}

static void run_loop_once(struct crier_resolver *resolver)
{
    event_base_loop(resolver->loop, EVLOOP_NONBLOCK | EVLOOP_ONCE);
}

int crier_resolver_advance(struct crier_resolver *resolver, struct crier_fault *fault)
{
    if (resolver->request != NULL)
        run_loop_once(resolver);
    if (resolver->request != NULL)
        return 0;
    crier_resolver_stop(resolver);
    if (resolver->found->count > 0)
        return 1;
    return crier_fault_set(fault, CRIER_ECONNECT, "the name does not resolve: %s",
                           evutil_gai_strerror(resolver->error));
}

void crier_resolver_stop(struct crier_resolver *resolver)
{
    if (resolver->dns == NULL)
        return;
    if (resolver->request != NULL)
        evdns_getaddrinfo_cancel(resolver->request);
    run_loop_once(resolver); /* A cancelled query is freed by a callback. */
    evdns_base_free(resolver->dns, 0);
    resolver->dns = NULL;
    resolver->request = NULL;
}
