/*
 * lookup.c - getaddrinfo() on a short-lived thread.
 *
 * The thread shares no memory with the client. It owns its query, and sends the answer as one
 * datagram over a socket pair. So the client can be freed, or the process can fork, at any moment:
 * there is no lock to hold and no thread to join.
 */
#include "client/lib/platform/lookup.h"

#include "client/lib/platform/native.h"

#include <assert.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

static_assert(sizeof(((struct crier_endpoint *)NULL)->address) >= sizeof(struct sockaddr_storage),
              "an endpoint must hold any address");

struct query {
    struct crier_job job;
    struct crier_address address;
    struct crier_socket reply;
};

struct answer {
    int status;       /* What getaddrinfo() returned. */
    int system_error; /* The value of errno, which explains EAI_SYSTEM. */
    struct crier_endpoints endpoints;
};

static void set_endpoint(struct crier_endpoint *out, const void *address, size_t size)
{
    memset(out, 0, sizeof(*out));
    memcpy(out->address, address, size);
    out->size = (uint32_t)size;
}

static void resolve(struct answer *out, const struct crier_address *address, int flags)
{
    char port[sizeof("65535")];
    snprintf(port, sizeof(port), "%u", address->port);
    struct addrinfo hints = {.ai_flags = flags | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM}, *list;
    memset(out, 0, sizeof(*out));
    out->status = getaddrinfo(address->host, port, &hints, &list);
    out->system_error = errno;
    if (out->status != 0)
        return;
    struct crier_endpoints *found = &out->endpoints;
    for (const struct addrinfo *each = list; each != NULL && found->count < CRIER_MAX_ENDPOINTS;
         each = each->ai_next)
        set_endpoint(&found->at[found->count++], each->ai_addr, each->ai_addrlen);
    freeaddrinfo(list);
}

bool crier_endpoint_from_literal(struct crier_endpoint *out, const struct crier_address *address)
{
    if (address->transport == CRIER_TRANSPORT_UNIX) {
        /* The longest path that we accept overruns sun_path on macOS, but fits an endpoint. */
        set_endpoint(out, &(struct sockaddr_un){.sun_family = AF_UNIX}, sizeof(struct sockaddr_un));
        size_t path_at = offsetof(struct sockaddr_un, sun_path);
        struct span path = span_copy(out->address + path_at, span_of(address->host));
        out->size = (uint32_t)(path_at + path.size + 1);
        return true;
    }
    struct answer answer;
    resolve(&answer, address, AI_NUMERICHOST);
    *out = answer.endpoints.at[0];
    return answer.status == 0;
}

static void run_query(struct crier_job *job)
{
    struct query query = *(struct query *)job;
    free(job);
    struct answer answer;
    resolve(&answer, &query.address, 0);
    /* This fails if the lookup was abandoned, and then nobody wants the answer. */
    crier_socket_write(&query.reply, &(struct span){(const uint8_t *)&answer, sizeof(answer)}, 1);
    crier_socket_close(&query.reply);
}

/* Returns NULL, after which the thread owns `reply`, or else the reason. */
static const char *start_query(const struct crier_address *address, struct crier_socket reply)
{
    struct query *query = malloc(sizeof(*query));
    if (query == NULL)
        return strerror(ENOMEM);
    *query = (struct query){{run_query}, *address, reply};
    const char *problem = crier_thread_start(&query->job);
    if (problem != NULL)
        free(query);
    return problem;
}

bool crier_lookup_start(struct crier_socket *channel, const struct crier_address *address)
{
    struct crier_socket ends[2] = {{0}};
    const char *problem =
        crier_socket_open_pair(ends) ? start_query(address, ends[1]) : ends[0].problem;
    if (problem != NULL) {
        crier_socket_close(&ends[0]);
        crier_socket_close(&ends[1]);
    }
    *channel = ends[0];
    channel->problem = problem;
    return problem == NULL;
}

int crier_lookup_read(struct crier_endpoints *out, struct crier_socket *channel)
{
    struct answer answer;
    int size = crier_socket_read(channel, &answer, sizeof(answer));
    if (size <= 0)
        return size;
    *out = answer.endpoints;
    return answer.status == 0
               ? 1
               : crier_socket_fail_lookup(channel, answer.status, answer.system_error);
}
