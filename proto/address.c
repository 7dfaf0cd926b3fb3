/*
 * address.c - addresses, parsed and not resolved.
 */
#include "proto/address.h"

#include "proto/text.h"

static bool take_prefix(struct span *text, const char *prefix)
{
    if (!span_starts_with(*text, span_of(prefix)))
        return false;
    *text = span_skip(*text, strlen(prefix));
    return true;
}

static struct span trim(struct span text)
{
    while (take_prefix(&text, " "))
        continue;
    while (text.size > 0 && text.data[text.size - 1] == ' ')
        text.size--;
    return text;
}

static bool parse_port(uint16_t *out, struct span digits)
{
    unsigned port = 0;
    for (size_t i = 0; i < digits.size; i++) {
        unsigned digit = digits.data[i] - (unsigned)'0';
        port = port * 10 + digit;
        if (digit > 9 || port > UINT16_MAX)
            return false;
    }
    *out = (uint16_t)port;
    return digits.size > 0;
}

/* Take the host from the front of *text, leaving nothing or ":PORT". */
static const char *take_host(struct span *host, struct span *text)
{
    bool bracketed = take_prefix(text, "[");
    const uint8_t *end = memchr(text->data, bracketed ? ']' : ':', text->size);
    if (bracketed && end == NULL)
        return "the [ has no ]";
    *host = end != NULL ? span_between(text->data, end) : *text;
    *text = span_skip(*text, host->size + bracketed);

    if (span_starts_with(*text, span_of("://")))
        return "the only schemes are tls:// and unix:";
    if (!bracketed && text->size > 0 && memchr(text->data + 1, ':', text->size - 1) != NULL)
        return "an IPv6 address goes in brackets, as in [::1]:7477";
    if (host->size == 0)
        return "the host is missing, as in 127.0.0.1:7477";
    if (host->size > CRIER_MAX_HOST)
        return "the host is longer than 253 bytes";
    if (memchr(host->data, ' ', host->size) != NULL || memchr(host->data, '/', host->size) != NULL)
        return "a host has no space or slash; a socket's path follows unix:";
    return NULL;
}

const char *crier_address_parse(struct crier_address *out, struct span text)
{
    struct crier_address address = {.port = CRIER_DEFAULT_PORT};
    text = trim(text);
    if (text.size == 0)
        return "it is empty";
    if (!crier_text_is_plain(text))
        return "it has a control character, or is not UTF-8";

    struct span host;
    if (take_prefix(&text, "unix:")) {
        if (text.size == 0 || text.size > CRIER_MAX_UNIX_PATH)
            return "a socket's path has 1 to 107 bytes";
        address.transport = CRIER_TRANSPORT_UNIX;
        host = text;
    } else {
        if (take_prefix(&text, "tls://"))
            address.transport = CRIER_TRANSPORT_TLS;
        const char *problem = take_host(&host, &text);
        if (problem != NULL)
            return problem;
        if (text.size > 0 && !(take_prefix(&text, ":") && parse_port(&address.port, text)))
            return "the port must be a number from 0 to 65535";
    }
    span_copy(address.host, host);
    *out = address;
    return NULL;
}
