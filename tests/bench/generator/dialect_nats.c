/*
 * dialect_nats.c - the NATS client protocol, without acknowledgements or headers.
 *
 * A subscription's id is its topic's number, so a delivery is the same bytes for every receiver.
 */
#include "tests/bench/generator/client.h"
#include "tests/bench/generator/room.h"

#include <stdlib.h>

static struct topic subject_of(const struct topic *topic)
{
    struct topic subject = *topic;
    for (char *c = subject.name; (c = strpbrk(c, "/+")) != NULL;)
        *c = *c == '/' ? '.' : '*';
    return subject;
}

static void put_payload(struct crier_buffer *out, struct span payload)
{
    put_text(out, "%zu\r\n", payload.size);
    crier_buffer_append(out, payload);
    put_text(out, "\r\n");
}

static void encode_publication(struct crier_buffer *out, const struct topic *topic,
                               struct span payload)
{
    put_text(out, "PUB %s ", subject_of(topic).name);
    put_payload(out, payload);
}

static void encode_delivery(struct crier_buffer *out, const struct topic *topic,
                            struct span payload)
{
    put_text(out, "MSG %s %06u ", subject_of(topic).name, topic->number);
    put_payload(out, payload);
}

static void ping(struct client *client)
{
    put_text(client_output(client), "PING\r\n");
    client_expect_answer(client);
}

static void greet(struct client *client)
{
    put_text(client_output(client), "CONNECT {\"verbose\":false,\"pedantic\":false}\r\n");
    ping(client);
}

static void subscribe(struct client *client, const struct topic *topic)
{
    put_text(client_output(client), "SUB %s %06u\r\n", subject_of(topic).name, topic->number);
}

static size_t handle_frame(struct client *client, struct span in)
{
    struct span rest = in, line;
    if (!take_line(&line, &rest))
        return 0;
    size_t size = in.size - rest.size;

    if (span_starts_with(line, span_of("MSG "))) {
        size += strtoul(memrchr(line.data, ' ', line.size), NULL, 10) + dialect_nats.trailer;
        if (size > in.size)
            return 0;
        receiver_reject(client->receiver, (struct span){in.data, size});
    }
    if (span_is(line, "PONG"))
        client_take_answer(client);
    else if (span_is(line, "PING"))
        put_text(client_output(client), "PONG\r\n");
    else if (!span_starts_with(line, span_of("INFO ")))
        fail("the broker said %.*s", SPAN_ARG(line));
    return size;
}

const struct dialect dialect_nats = {
    .speaks_before_tls = true,
    .trailer = 2,
    .publication = encode_publication,
    .delivery = encode_delivery,
    .greet = greet,
    .subscribe = subscribe,
    .ping = ping,
    .handle_frame = handle_frame,
};
