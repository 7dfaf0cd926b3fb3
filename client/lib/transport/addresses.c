/*
 * addresses.c - splitting and checking a list of servers.
 */
#include "client/lib/transport/addresses.h"

#include "proto/address.h"
#include "proto/text.h"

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

/* A number is no name, because memory:7477 is a port of a host that is called "memory". */
static bool find_memory_name(struct span *name, struct span item)
{
    const struct span scheme = span_of("memory:");
    if (!span_starts_with(item, scheme))
        return false;
    *name = span_skip(item, scheme.size);
    while (name->size > 0 && name->data[name->size - 1] == ' ')
        name->size--;
    size_t digits = 0;
    while (digits < name->size && name->data[digits] >= '0' && name->data[digits] <= '9')
        digits++;
    return name->size == 0 || digits < name->size;
}

static const char *add_memory_address(struct crier_addresses *out, struct span item, bool is_last)
{
    if (out->count > 0 || !is_last)
        return "memory: must be the only address";
    if (!crier_text_is_name(out->memory_name))
        return "the name after memory: is over 128 bytes, or is not plain UTF-8 text";
    out->at[out->count++] = item;
    out->is_memory = true;
    return NULL;
}

const char *crier_addresses_split(struct crier_addresses *out, const char *list)
{
    out->count = 0;
    out->has_tls = out->is_memory = false;
    struct span rest = span_of(list);
    do {
        struct crier_address address;
        struct span item = take_item(&rest);
        if (find_memory_name(&out->memory_name, item))
            return add_memory_address(out, item, rest.data == NULL);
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
