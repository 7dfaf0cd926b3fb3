/*
 * hello.c - reading a HELLO.
 */
#include "broker/core/hello.h"

#include "broker/core/broker.h"
#include "proto/text.h"

#include <inttypes.h>

/* Before all else, since another version's HELLO may have another shape. */
static bool take_version(struct request *request)
{
    uint64_t version;
    if (!crier_take_uint(&version, &request->fields))
        return refuse(request->ticket, FAULT_BAD_REQUEST, "HELLO: the version must be an integer");
    if (version != CRIER_PROTOCOL_VERSION)
        return refuse(request->ticket, FAULT_UNSUPPORTED,
                      "this broker speaks version %d of the protocol, not %" PRIu64,
                      CRIER_PROTOCOL_VERSION, version);
    return crier_scan(request->fields, 1, CRIER_REQUEST_DEPTH) == CRIER_SCAN_OK ||
           refuse(request->ticket, FAULT_BAD_REQUEST, "after its version, HELLO takes options");
}

static bool check_is_name(const struct request *request, const char *option, struct span text)
{
    return crier_text_is_name(text) ||
           refuse(request->ticket, FAULT_BAD_REQUEST,
                  "HELLO: the %s must be at most %d bytes of UTF-8 with no control character",
                  option, CRIER_MAX_NAME);
}

static bool authenticate(const struct request *request, struct span token)
{
    const struct users *users = request->ticket.broker->users;
    if (users == NULL)
        return true;
    if (token.size == 0)
        return refuse(request->ticket, FAULT_DENIED, "this broker asks for a token");
    struct token_digest digest = token_digest(token);
    request->ticket.session->user = users_find_by_digest(users, &digest);
    return request->ticket.session->user != NULL ||
           refuse(request->ticket, FAULT_DENIED, "the token is not that of any user");
}

static bool take_will(struct will *out, const struct request *hello, struct span packed)
{
    struct request request = {.ticket = hello->ticket, .name = "the will", .fields = packed};
    uint32_t count;
    if (!crier_take_array(&count, &request.fields) || count < 2 || count > 3)
        return refuse(hello->ticket, FAULT_BAD_REQUEST,
                      "HELLO: the will must be an array of a topic, args, and perhaps options");
    out->cached = count == 3;
    return take_store_request(&out->message, &request);
}

bool take_hello(struct hello *out, struct request *request)
{
    *out = (struct hello){.echo = true, .hold = true};
    struct span token = {0}, will = {0};
    const struct option_spec options[] = {
        {"name", .text = &out->name},
        {"token", .text = &token},
        {"echo", .flag = &out->echo},
        {"will", .packed = &will},
        {"key", .text = &out->key},
        {"hold", .flag = &out->hold},
        {"gather_ms", .number = &out->gather_ms},
        {"idle_ms", .number = &out->idle_ms},
        {"linger_ms", .number = &out->linger_ms},
        {"session", .bytes = &out->session},
        {"received", .number = &out->received},
        {0},
    };
    if (!take_version(request) || !take_options_ignoring_unknown(request, options) ||
        !check_is_name(request, "name", out->name) || !check_is_name(request, "key", out->key) ||
        !authenticate(request, token))
        return false;
    out->has_will = will.size > 0;
    return !out->has_will || take_will(&out->will, request, will);
}
