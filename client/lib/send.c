/*
 * send.c - the calls that queue a request. Each does all of its work or none.
 */
#include "client/lib/args.h"
#include "client/lib/client.h"
#include "proto/pack.h"

enum {
    ARGS_DEPTH = CRIER_REQUEST_DEPTH - 1,
    WILL_ARGS_DEPTH = CRIER_REQUEST_DEPTH - 3, /* Inside the frame, its options and the will. */
    MAX_WILL = CRIER_MAX_HELLO - (8 << 10),    /* The rest of a HELLO needs room too. */
};

#define LONGEST_TTL 1.0e12

/* A message may be the one that crosses the limit, so that no size can be refused for ever. */
static int check_room(const crier *client)
{
    if (client->is_closing)
        return CRIER_ECLOSED;
    if (client->phase == CRIER_ENDED)
        return CRIER_EREPLACED;
    const struct crier_stream *stream = &client->session.stream;
    size_t held = crier_queue_size(&client->outbox) + (size_t)(stream->end - stream->acknowledged);
    return held < client->options.max_queue ? 0 : CRIER_EFULL;
}

/* The check is half the cost of a small message, and the next is often to the same topic. */
static int check_topic(struct span *out, crier *client, const char *topic)
{
    if (client == NULL || topic == NULL)
        return CRIER_EINVAL;
    if (client->checked_size == 0 || strcmp(topic, client->checked_topic) != 0) {
        struct span name = span_of(topic);
        if (crier_topic_check(name) != NULL)
            return CRIER_ETOPIC;
        memcpy(client->checked_topic, topic, name.size + 1);
        client->checked_size = name.size;
    }
    *out = (struct span){(const uint8_t *)topic, client->checked_size};
    return 0;
}

/* Build the frame at the end of the queue, without committing it. */
static int draft(struct span *out, crier *client, struct crier_queue *queue,
                 const struct crier_letter *letter)
{
    if (letter->args.borrowed > client->session.max_frame)
        return CRIER_ETOOLARGE; /* Before any memory is spent on it. */
    uint8_t *room = crier_queue_reserve(queue, &client->pool, crier_letter_bound(letter));
    if (room == NULL)
        return CRIER_ENOMEM;
    *out = (struct span){room, crier_letter_pack(room, letter, client->session.max_frame)};
    return out->size > 0 ? 0 : CRIER_ETOOLARGE;
}

static int queue_frame(crier *client, struct span frame)
{
    uint8_t *room =
        frame.size > 0 ? crier_queue_reserve(&client->outbox, &client->pool, frame.size) : NULL;
    if (room == NULL)
        return CRIER_ENOMEM;
    crier_queue_commit(&client->outbox, span_copy(room, frame).size);
    return 0;
}

/* `room` is 0, or why the broker cannot be sent anything now. */
static int post(crier *client, const struct crier_letter *letter, int room)
{
    struct span frame;
    int rc = room < 0 ? room : draft(&frame, client, &client->outbox, letter);
    if (rc == 0)
        crier_queue_commit(&client->outbox, frame.size);
    return rc;
}

static int post_and_echo(crier *client, const struct crier_letter *letter, int room)
{
    if (room != 0 && room != CRIER_EFULL && room != CRIER_EREPLACED)
        return room;
    if (crier_queue_size(&client->local) >= client->options.max_local)
        return CRIER_EFULL;
    struct span frame;
    int rc = draft(&frame, client, &client->local, letter);
    if (rc == 0)
        rc = room == 0 ? queue_frame(client, frame) : CRIER_LOCAL_ONLY;
    if (rc >= 0)
        crier_queue_commit(&client->local, frame.size);
    return rc;
}

int crier_dispatch(crier *client, const char *topic, const crier_value *args, size_t count)
{
    struct crier_letter letter = {.op = CRIER_OP_DISPATCH};
    int rc = check_topic(&letter.topic, client, topic);
    if (rc == 0)
        rc = crier_args_check(&letter.args, args, count, ARGS_DEPTH);
    if (rc < 0)
        return rc;
    return client->options.echo == CRIER_ECHO_LOCAL
               ? post_and_echo(client, &letter, check_room(client))
               : post(client, &letter, check_room(client));
}

/* The options go in the scratch buffer. */
static int pack_cache_options(struct span *out, crier *client, double ttl, unsigned flags)
{
    if (!(ttl >= 0 && ttl <= LONGEST_TTL) || (flags & ~(unsigned)CRIER_ANNOUNCE) != 0)
        return CRIER_EINVAL;
    struct crier_buffer *options = &client->scratch;
    crier_buffer_clear(options);
    crier_pack_map(options, (ttl > 0) + (size_t)(flags != 0));
    if (ttl > 0)
        crier_pack_uint_pair(options, "ttl_ms", crier_milliseconds(ttl));
    if (flags != 0)
        crier_pack_bool_pair(options, "announce", true);
    *out = crier_buffer_span(options);
    return options->failed ? CRIER_ENOMEM : 0;
}

static int new_request(struct crier_request **out, crier *client, enum crier_op op,
                       const char *subject)
{
    int rc = check_room(client);
    return rc < 0 ? rc : crier_request_new(out, &client->requests, op, subject);
}

int crier_cache(crier *client, const char *topic, const crier_value *args, size_t count, double ttl,
                unsigned flags)
{
    struct crier_letter letter = {.op = CRIER_OP_CACHE};
    int rc = check_topic(&letter.topic, client, topic);
    if (rc == 0)
        rc = crier_args_check(&letter.args, args, count, ARGS_DEPTH);
    if (rc == 0)
        rc = pack_cache_options(&letter.options, client, ttl, flags);
    if (rc < 0)
        return rc;

    struct crier_request *request = NULL;
    int room = new_request(&request, client, CRIER_OP_CACHE, topic);
    if (room == 0)
        letter.id = request->id;
    bool echoes = client->options.echo == CRIER_ECHO_LOCAL && (flags & CRIER_ANNOUNCE);
    rc = echoes ? post_and_echo(client, &letter, room) : post(client, &letter, room);
    if (rc != 0)
        crier_request_release(&client->requests, request);
    return rc;
}

static void pack_will(struct crier_buffer *out, const struct crier_letter *letter)
{
    crier_pack_array(out, letter->options.size > 0 ? 3 : 2);
    crier_pack_str(out, letter->topic);
    uint8_t *room = crier_buffer_reserve(out, letter->args.bound);
    if (room != NULL)
        out->size += (size_t)(crier_args_pack(room, &letter->args) - room);
    crier_buffer_append(out, letter->options);
}

int crier_set_will(crier *client, const char *topic, const crier_value *args, size_t count,
                   double ttl, unsigned flags)
{
    struct crier_letter letter = {0};
    int rc = check_topic(&letter.topic, client, topic);
    if (rc == 0)
        rc = crier_args_check(&letter.args, args, count, WILL_ARGS_DEPTH);
    if (rc == 0 && (flags & CRIER_STORE))
        rc = pack_cache_options(&letter.options, client, ttl, flags & ~(unsigned)CRIER_STORE);
    else if (rc == 0 && ((flags & ~(unsigned)CRIER_ANNOUNCE) != 0 || ttl != 0))
        rc = CRIER_EINVAL;
    if (rc < 0)
        return rc;

    struct crier_buffer will = {0};
    pack_will(&will, &letter);
    if (will.failed || will.size > MAX_WILL) {
        rc = will.failed ? CRIER_ENOMEM : CRIER_ETOOLARGE;
        crier_buffer_free(&will);
        return rc;
    }
    crier_buffer_free(&client->will);
    client->will = will;
    return 0;
}

/* Queue the frame in the scratch buffer, or release its request. */
static int ask(crier *client, struct crier_request *request, crier_reply_fn *on_reply, void *owner)
{
    int rc = queue_frame(client, crier_frame_end(&client->scratch));
    if (rc == 0)
        crier_request_await(&client->requests, request, on_reply, owner);
    else
        crier_request_release(&client->requests, request);
    return rc;
}

int crier_pull(crier *client, const char *topic, unsigned flags, crier_reply_fn *on_reply,
               void *owner)
{
    struct span name;
    struct crier_request *request;
    int rc = check_topic(&name, client, topic);
    if (rc == 0 && (flags & ~(unsigned)(CRIER_KEEP | CRIER_QUIET)) != 0)
        rc = CRIER_EINVAL;
    if (rc == 0)
        rc = new_request(&request, client, CRIER_OP_PULL, topic);
    if (rc < 0)
        return rc;

    struct crier_buffer *frame = &client->scratch;
    crier_frame_begin(frame, CRIER_OP_PULL, request->id, 2);
    crier_pack_str(frame, name);
    crier_pack_map(frame, 2);
    crier_pack_bool_pair(frame, "keep", flags & CRIER_KEEP);
    crier_pack_bool_pair(frame, "quiet", flags & CRIER_QUIET);
    return ask(client, request, on_reply, owner);
}

/* An INSPECT's subject is `what` and its NUL, and then its pattern if it has one. */
static void build_inspect(crier *client, const struct crier_request *request, struct span cursor)
{
    struct span what = span_of(crier_request_subject(request));
    struct span match = span_skip(crier_buffer_span(&request->subject), what.size + 1);
    size_t options = (match.size > 0) + (size_t)(cursor.size > 0);

    struct crier_buffer *frame = &client->scratch;
    crier_frame_begin(frame, CRIER_OP_INSPECT, request->id, options > 0 ? 2 : 1);
    crier_pack_str(frame, what);
    if (options > 0)
        crier_pack_map(frame, options);
    if (match.size > 0)
        crier_pack_str_pair(frame, "match", match);
    if (cursor.size > 0) {
        crier_pack_key(frame, "after");
        crier_buffer_append(frame, cursor);
    }
}

int crier_inspect(crier *client, const char *what, const char *match, crier_reply_fn *on_page,
                  void *owner)
{
    if (client == NULL || what == NULL || on_page == NULL || !crier_text_is_name(span_of(what)))
        return CRIER_EINVAL;
    if (match != NULL && crier_pattern_problem(match) != NULL)
        return CRIER_ETOPIC;
    struct crier_request *request;
    int rc = new_request(&request, client, CRIER_OP_INSPECT, what);
    if (rc < 0)
        return rc;

    if (match != NULL)
        crier_buffer_append(&request->subject, span_of(match));
    build_inspect(client, request, (struct span){0});
    client->scratch.failed |= request->subject.failed;
    return ask(client, request, on_page, owner);
}

int crier_ask_next_page(crier *client, struct crier_request *request, struct span cursor)
{
    if (client->is_closing)
        return CRIER_ECLOSED;
    build_inspect(client, request, cursor);
    request->in_session = false;
    return queue_frame(client, crier_frame_end(&client->scratch));
}
