/*
 * addresses.c - splitting and checking a list of servers.
 */
#include "client/lib/transport/addresses.h"

#include "proto/address.h"

/* An item may be empty, so the end of the list is a *rest whose data is NULL. */
static struct span take_item(struct span *rest)
{
    const uint8_t *comma = memchr(rest->data, ',', rest->size);
    struct span item = comma != NULL ? span_between(rest->data, comma) : *rest;
    *rest = comma != NULL ? span_skip(*rest, item.size + 1) : (struct span){0};
    while (item.size > 0 && item.data[0] == ' ')
        item = span_skip(item, 1);
    return item;
}

const char *crier_addresses_split(struct crier_addresses *out, const char *list)
{
    out->count = 0;
    out->has_tls = false;
    struct span rest = span_of(list);
    do {
        struct crier_address address;
        struct span item = take_item(&rest);
        const char *problem = crier_address_parse(&address, item);
        if (problem != NULL)
            return problem;
        if (address.transport != CRIER_TRANSPORT_UNIX && address.port == 0)
            return "no broker is at port 0";
        if (out->count == CRIER_MAX_SERVERS)
            return "there are more than 64 addresses";
        out->at[out->count++] = item;
        out->has_tls |= address.transport == CRIER_TRANSPORT_TLS;
    } while (rest.data != NULL);
    return NULL;
}
