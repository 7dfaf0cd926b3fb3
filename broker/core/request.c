/*
 * request.c - reading the fields of a request.
 */
#include "broker/core/request.h"

#include "broker/core/users.h"
#include "proto/topic.h"

/* What an error quotes of a bad value, so that there is room left for the reason. */
static struct span excerpt(struct span text)
{
    enum {
        MAX_QUOTED = 100
    };
    return (struct span){text.data, text.size < MAX_QUOTED ? text.size : MAX_QUOTED};
}

bool take_text(struct span *out, struct request *request, const char *what)
{
    return crier_take_str(out, &request->fields) ||
           refuse(request->ticket, FAULT_BAD_REQUEST, "%s: the %s must be a str", request->name,
                  what);
}

static bool check_name(const struct request *request, const char *what, struct span name,
                       const char *problem)
{
    return problem == NULL || refuse(request->ticket, FAULT_BAD_TOPIC, "%s: bad %s \"%.*s\": %s",
                                     request->name, what, SPAN_ARG(excerpt(name)), problem);
}

bool check_topic(const struct request *request, struct span topic)
{
    return check_name(request, "topic", topic, crier_topic_check(topic));
}

bool check_pattern(const struct request *request, struct span pattern)
{
    return check_name(request, "pattern", pattern, crier_pattern_check(pattern));
}

bool take_topic(struct span *out, struct request *request)
{
    return take_text(out, request, "topic") && check_topic(request, *out);
}

bool take_pattern(struct span *out, struct request *request)
{
    return take_text(out, request, "pattern") && check_pattern(request, *out);
}

bool take_args(struct span *out, struct request *request)
{
    struct span head = request->fields;
    uint32_t count;
    return (crier_take_array(&count, &head) && crier_take_value(out, &request->fields)) ||
           refuse(request->ticket, FAULT_BAD_REQUEST, "%s: the args must be an array",
                  request->name);
}

/* Returns NULL, or the type that the value should have had. */
static const char *set_option(const struct option_spec *spec, struct span value)
{
    if (spec->flag != NULL)
        return crier_take_bool(spec->flag, &value) ? NULL : "true or false";
    if (spec->number != NULL)
        return crier_take_uint(spec->number, &value) ? NULL : "an unsigned integer";
    if (crier_take_nil(&value))
        return NULL;
    if (spec->text != NULL)
        return crier_take_str(spec->text, &value) ? NULL : "a str";
    if (spec->bytes != NULL)
        return crier_take_bin(spec->bytes, &value) ? NULL : "a bin";
    *spec->packed = value;
    return NULL;
}

static bool take_map(struct request *request, const struct option_spec *specs, bool strict)
{
    uint32_t count = 0;
    if (request->fields.size > 0 && !crier_take_map(&count, &request->fields))
        return refuse(request->ticket, FAULT_BAD_REQUEST, "%s: the options must be a map",
                      request->name);

    for (struct span name, value; count > 0; count--) {
        if (!take_text(&name, request, "name of an option") ||
            !crier_take_value(&value, &request->fields))
            return false;
        const struct option_spec *spec = specs;
        while (spec->name != NULL && !span_is(name, spec->name))
            spec++;
        if (spec->name == NULL && strict)
            return refuse(request->ticket, FAULT_BAD_REQUEST, "%s has no option \"%.*s\"",
                          request->name, SPAN_ARG(excerpt(name)));
        const char *expected = spec->name != NULL ? set_option(spec, value) : NULL;
        if (expected != NULL)
            return refuse(request->ticket, FAULT_BAD_REQUEST, "%s: the option %s must be %s",
                          request->name, spec->name, expected);
    }
    return true;
}

bool take_options(struct request *request, const struct option_spec *specs)
{
    return take_map(request, specs, true);
}

bool take_options_ignoring_unknown(struct request *request, const struct option_spec *specs)
{
    return take_map(request, specs, false);
}

bool take_store_request(struct store_request *out, struct request *request)
{
    *out = (struct store_request){0};
    const struct option_spec options[] = {
        {"ttl_ms", .number = &out->ttl_ms},
        {"announce", .flag = &out->announce},
        {0},
    };
    return take_topic(&out->topic, request) && take_args(&out->args, request) &&
           take_options(request, options) && check_may_write(request, out->topic);
}

bool check_may_read(const struct request *request, struct span pattern)
{
    const struct user *user = request->ticket.session->user;
    return user == NULL || user_may_read(user, pattern) ||
           refuse(request->ticket, FAULT_DENIED, "user %s may not read %.*s", user->name,
                  SPAN_ARG(pattern));
}

bool check_may_write(const struct request *request, struct span topic)
{
    const struct user *user = request->ticket.session->user;
    return user == NULL || user_may_write(user, topic) ||
           refuse(request->ticket, FAULT_DENIED, "user %s may not write %.*s", user->name,
                  SPAN_ARG(topic));
}
