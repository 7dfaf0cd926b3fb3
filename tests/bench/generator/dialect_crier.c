/*
 * dialect_crier.c - crier's protocol. A payload travels as the one `bin` in args.
 *
 * Sessions are resumable and acknowledged as libcrier's are, so the broker does all that it would
 * for a game. The generator itself keeps nothing to send again: it resumes only when idle.
 */
#include "tests/bench/generator/dialect_crier.h"

#include "proto/pack.h"
#include "tests/bench/generator/room.h"

#include <inttypes.h>

#define EVERY_TOPIC "room/+/move"

enum {
    NO_ANSWER = 0,
    ANSWER = 1, /* Answers are only counted, so one id serves all requests. */
    LINGER_MS = 30000,
};

static _Thread_local struct crier_buffer frame;

struct crier_buffer *begin_frame(enum crier_op op, uint32_t id, size_t fields)
{
    crier_frame_begin(&frame, op, id, fields);
    return &frame;
}

void end_frame(struct crier_buffer *out)
{
    struct span bytes = crier_frame_end(&frame);
    if (bytes.size == 0)
        fail("out of memory");
    crier_buffer_append(out, bytes);
}

void end_request(struct client *client)
{
    end_frame(client_output(client));
    client_expect_answer(client);
}

static void pack_message(const struct topic *topic, struct span payload)
{
    crier_pack_str(&frame, span_of(topic->name));
    crier_pack_array(&frame, 1);
    crier_pack_bin(&frame, payload);
}

static void encode_message(struct crier_buffer *out, const struct topic *topic, struct span payload)
{
    crier_frame_begin(&frame, CRIER_OP_DISPATCH, NO_ANSWER, 2);
    pack_message(topic, payload);
    end_frame(out);
}

static void greet(struct client *client)
{
    const struct entrant *entrant = client->server->entrant;
    crier_frame_begin(&frame, CRIER_OP_HELLO, ANSWER, 2);
    crier_pack_uint(&frame, CRIER_PROTOCOL_VERSION);
    bool has_token = client->server->make_token != NULL;
    crier_pack_map(&frame, (client->resumable ? 4U : 2U) + has_token);
    if (has_token)
        crier_pack_str_pair(&frame, "token", span_of(client->server->make_token(&client->role)));
    crier_pack_uint_pair(&frame, "linger_ms", entrant->plain ? 0 : LINGER_MS);
    crier_pack_uint_pair(&frame, "gather_ms", entrant->gather_ms);
    if (client->resumable) {
        crier_pack_key(&frame, "session");
        crier_pack_bin(&frame, (struct span){client->session, sizeof(client->session)});
        crier_pack_uint_pair(&frame, "received", client->received);
    }
    end_request(client);
}

static void subscribe(struct client *client, const struct topic *topic)
{
    crier_frame_begin(&frame, CRIER_OP_SUBSCRIBE, NO_ANSWER, 1);
    crier_pack_str(&frame, span_of(topic->name));
    end_frame(client_output(client));
}

static void ping(struct client *client)
{
    crier_frame_begin(&frame, CRIER_OP_PING, ANSWER, 0);
    end_request(client);
}

static void store(struct client *client, const struct topic *topic, struct span payload)
{
    crier_frame_begin(&frame, CRIER_OP_CACHE, ANSWER, 2);
    pack_message(topic, payload);
    end_request(client);
}

static void acknowledge(struct client *client)
{
    crier_frame_begin(&frame, CRIER_OP_ACK, NO_ANSWER, 1);
    crier_pack_uint(&frame, client->received);
    end_frame(client_output(client));
}

static struct span find_value(struct span map, const char *key)
{
    struct span value;
    if (!crier_map_find(&value, map, key))
        fail("an answer has no \"%s\"", key);
    return value;
}

static uint64_t read_number(struct span value)
{
    uint64_t number;
    if (!crier_take_uint(&number, &value))
        fail("the broker gave no number where one belongs");
    return number;
}

/* The run fails if the broker did not grant a resumable session, or did not resume one. */
static void handle_hello_result(struct client *client, struct span result)
{
    if (client->server->entrant->plain)
        return;
    struct span value = find_value(result, "session"), session;
    if (!crier_take_bin(&session, &value) || session.size != sizeof(client->session))
        fail("the broker granted no resumable session");
    if (client->resumable && (memcmp(client->session, session.data, session.size) != 0 ||
                              read_number(find_value(result, "received")) != client->sent))
        fail("a session was not resumed where it left off");
    span_copy(client->session, session);
    client->resumable = true;
}

static void handle_ok(struct client *client, struct span result)
{
    if (!client->greeted) {
        handle_hello_result(client, result);
    } else {
        crier_buffer_clear(&client->result);
        crier_buffer_append(&client->result, result);
    }
    client_take_answer(client);
}

static _Noreturn void fail_with_error(struct span fields)
{
    struct span code = span_of(""), text = code;
    if (crier_take_str(&code, &fields))
        crier_take_str(&text, &fields);
    fail("the broker said %.*s: %.*s", SPAN_ARG(code), SPAN_ARG(text));
}

static void handle_gap(struct client *client, struct span fields)
{
    uint64_t dropped;
    if (client->receiver == NULL || !crier_take_uint(&dropped, &fields))
        fail("the broker reported a gap of unknown size");
    receiver_skip(client->receiver, dropped);
}

bool read_frame(struct crier_frame *out, struct span in)
{
    enum crier_frame_status status =
        crier_frame_read(out, in, CRIER_DEFAULT_MAX_FRAME + CRIER_FRAME_SLACK, CRIER_REPLY_DEPTH);
    if (status != CRIER_FRAME_OK && status != CRIER_FRAME_PARTIAL)
        fail("the broker sent a bad frame: %s", crier_frame_problem(status));
    return status == CRIER_FRAME_OK;
}

static size_t handle_frame(struct client *client, struct span in)
{
    struct crier_frame taken;
    if (!read_frame(&taken, in))
        return 0;
    switch (taken.op) {
    case CRIER_OP_DISPATCH:
        if (client->ignores_live)
            break;
        receiver_reject(client->receiver, taken.raw);
    case CRIER_OP_ERROR:
        fail_with_error(taken.fields);
    case CRIER_OP_CACHE:
        client->replayed++;
        break;
    case CRIER_OP_ACK:
        if (!client->resumable || read_number(taken.fields) > client->sent)
            fail("the broker acknowledged what was not sent");
        client->acks_received += taken.raw.size;
        break;
    case CRIER_OP_OK:
        handle_ok(client, taken.fields);
        break;
    case CRIER_OP_GAP:
        handle_gap(client, taken.fields);
        break;
    default:
        break;
    }
    return taken.raw.size;
}

const struct dialect dialect_crier = {
    .publication = encode_message,
    .delivery = encode_message,
    .greet = greet,
    .subscribe = subscribe,
    .ping = ping,
    .store = store,
    .acknowledge = acknowledge,
    .handle_frame = handle_frame,
};

void request_cache(struct client *client, const struct topic *topic, struct span payload,
                   uint64_t ttl_ms)
{
    crier_frame_begin(&frame, CRIER_OP_CACHE, NO_ANSWER, 3);
    pack_message(topic, payload);
    crier_pack_map(&frame, 1);
    crier_pack_uint_pair(&frame, "ttl_ms", ttl_ms);
    end_frame(client_output(client));
}

void request_pace(struct client *client, uint64_t first_us, uint64_t period_us)
{
    crier_frame_begin(&frame, CRIER_OP_PACE, NO_ANSWER, 2);
    crier_pack_uint(&frame, first_us);
    crier_pack_uint(&frame, period_us);
    end_frame(client_output(client));
}

void request_bye(struct client *client)
{
    crier_frame_begin(&frame, CRIER_OP_BYE, ANSWER, 0);
    end_request(client);
    client->leaving = true;
}

void request_serve(struct client *client, const char *pattern)
{
    crier_frame_begin(&frame, CRIER_OP_SERVE, ANSWER, 2);
    crier_pack_str(&frame, span_of(pattern));
    crier_pack_map(&frame, 1);
    crier_pack_uint_pair(&frame, "concurrency", CRIER_MAX_CONCURRENCY);
    end_request(client);
}

void echo_call(struct client *client, const struct crier_frame *call)
{
    struct span fields = call->fields, topic, args;
    if (!crier_take_str(&topic, &fields) || !crier_take_value(&args, &fields))
        fail("the broker sent a call without args");
    crier_frame_begin(&frame, CRIER_OP_ANSWER, NO_ANSWER, 2);
    crier_pack_uint(&frame, call->id);
    crier_buffer_append(&frame, args);
    end_frame(client_output(client));
}

static struct span await_result(struct client *client)
{
    end_request(client);
    crowd_await_answers(client->crowd);
    return crier_buffer_span(&client->result);
}

uint64_t replay_cache(struct client *client)
{
    client->replayed = 0;
    client->ignores_live = true;
    crier_frame_begin(&frame, CRIER_OP_SUBSCRIBE, ANSWER, 2);
    crier_pack_str(&frame, span_of(EVERY_TOPIC));
    crier_pack_map(&frame, 1);
    crier_pack_bool_pair(&frame, "replay", true);
    uint64_t claimed = read_number(await_result(client));
    if (claimed != client->replayed)
        fail("%" PRIu64 " messages of a replay of %" PRIu64 " came", client->replayed, claimed);

    crier_frame_begin(&frame, CRIER_OP_UNSUBSCRIBE, ANSWER, 1);
    crier_pack_str(&frame, span_of(EVERY_TOPIC));
    await_result(client);
    return claimed;
}

uint64_t list_topics(struct client *client)
{
    uint64_t total = 0;
    struct span next = {0};
    do {
        crier_frame_begin(&frame, CRIER_OP_INSPECT, ANSWER, 2);
        crier_pack_str(&frame, span_of("topics"));
        crier_pack_map(&frame, next.size > 0 ? 2 : 1);
        crier_pack_uint_pair(&frame, "limit", TOPIC_NUMBERS); /* The broker caps this. */
        if (next.size > 0) {
            crier_pack_key(&frame, "after");
            crier_buffer_append(&frame, next);
        }
        struct span page = await_result(client), rows = find_value(page, "rows");
        uint32_t count;
        if (crier_take_array(&count, &rows))
            total += count;
        next = find_value(page, "next");
    } while (!crier_take_nil(&next));
    return total;
}

uint64_t read_stat(struct client *client, const char *name)
{
    crier_frame_begin(&frame, CRIER_OP_INSPECT, ANSWER, 1);
    crier_pack_str(&frame, span_of("broker"));
    return read_number(find_value(await_result(client), name));
}
