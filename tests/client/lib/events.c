/*
 * events.c - receiving with crier_next_event(), and no callback.
 */
#include "tests/client/lib/stage.h"

#define TAG(text) ((void *)(text))

static const crier_event *await_event(crier *client, crier_event_kind kind)
{
    const crier_event *event;
    while (crier_next_event(&event, client) == 0)
        require(crier_wait(client, WAIT_LIMIT) >= 0, "no event came");
    require(event->kind == kind, "an event of kind %d came, and not of kind %d", event->kind, kind);
    return event;
}

/* The client has no callback at all, and has taken its CRIER_CONNECTED. */
static crier *open_with_events(const char *address, const char *name)
{
    crier *client;
    crier_options options = {sizeof(options), name, .status_owner = TAG("status"),
                             .timeout = WAIT_LIMIT, .events = 1};
    assert_ok(crier_open(&client, address, &options));
    const crier_event *event = await_event(client, CRIER_EVENT_STATUS);
    ck_assert_int_eq(event->status->kind, CRIER_CONNECTED);
    ck_assert_str_eq(event->status->server, address);
    ck_assert_str_eq(event->owner, "status");
    return client;
}

/* Returns "TAG TOPIC ARGS", or "TAG failed: WHY". */
static const char *describe(const crier_event *event)
{
    if (event->message == NULL)
        return textf("%s failed: %s", (char *)event->owner, event->failure_text);
    ck_assert_uint_eq(event->topic_size, strlen(crier_message_topic(event->message)));
    json_object *args = json_unpack((struct span){event->packed, event->packed_size});
    const char *text = textf("%s %s %s", (char *)event->owner, event->topic,
                             json_object_to_json_string_ext(args, JSON_C_TO_STRING_PLAIN));
    json_object_put(args);
    return text;
}

static const crier_event *expect_event(crier *client, crier_event_kind kind, const char *expected)
{
    const crier_event *event = await_event(client, kind);
    ck_assert_str_eq(describe(event), expected);
    return event;
}

static void expect_no_event(crier *client)
{
    const crier_event *event = NULL;
    assert_ok(crier_next_event(&event, client));
    assert_ok(crier_sync(client, WAIT_LIMIT));
    assert_ok(crier_next_event(&event, client));
    ck_assert_ptr_null(event);
}

static void close_both(crier *client, struct crierd *broker)
{
    assert_ok(crier_close(client, WAIT_LIMIT));
    crierd_stop(broker);
}

TEST(a_message_is_an_event_for_each_handler_with_its_tag_sender_and_version)
{
    struct crierd *broker = CRIERD(NULL);
    crier *ann = open_with_events(broker->address, "ann");
    long heard = 0;
    crier_cache(ann, "t", CRIER_ARGS("old"), 0, 0);
    crier_handle first = crier_subscribe(ann, "t", NULL, TAG("a"), CRIER_REPLAY | CRIER_META);
    crier_subscribe(ann, "t", count_message, &heard, 0);
    crier_handle second = crier_subscribe(ann, "#", NULL, TAG("b"), 0);
    crier_dispatch(ann, "t", CRIER_ARGS(crier_packed_args("\x92\x01\x02", 3)));

    const crier_event *event = expect_event(ann, CRIER_EVENT_MESSAGE, "a t [\"old\"]");
    ck_assert_int_eq(crier_message_origin(event->message), CRIER_FROM_REPLAY);
    ck_assert_uint_gt(event->version, 0);
    ck_assert_int_eq(expect_event(ann, CRIER_EVENT_MESSAGE, "a t [1,2]")->handle, first);
    event = expect_event(ann, CRIER_EVENT_MESSAGE, "b t [1,2]");
    ck_assert_int_eq(event->handle, second);
    ck_assert_str_eq(event->sender, "ann");
    ck_assert_int_eq(heard, 1);
    expect_no_event(ann);
    close_both(ann, broker);
}

TEST(an_event_outlasts_any_polls_until_the_next_is_taken)
{
    struct crierd *broker = CRIERD(NULL);
    crier *ann = open_with_events(broker->address, "ann");
    for (int i = 0; i < 1000; i++) /* The events of one message then span several chunks. */
        crier_subscribe(ann, "t", NULL, TAG("a"), 0);
    crier_dispatch(ann, "t", CRIER_ARGS("kept"));
    const crier_event *event = NULL;
    for (int i = 0; i < 1000; i++)
        event = await_event(ann, CRIER_EVENT_MESSAGE);
    for (int i = 0; i < 4; i++) {
        crier_dispatch(ann, "other", CRIER_ARGS(repeated("x", 60000)));
        crier_dispatch(ann, "t", CRIER_ARGS("next"));
    }
    assert_ok(crier_sync(ann, WAIT_LIMIT));
    ck_assert_str_eq(describe(event), "a t [\"kept\"]");
    close_both(ann, broker);
}

TEST(each_request_has_one_reply_event_with_its_tag)
{
    struct crierd *broker = CRIERD(NULL);
    crier *ann = open_with_events(broker->address, "ann");
    crier_cache(ann, "plain", CRIER_ARGS(0), 0, 0);
    crier_cache_if(ann, "t", 0, CRIER_ARGS(1), 0, 0, NULL, TAG("store"));
    crier_cache_if(ann, "t", 0, CRIER_ARGS(2), 0, 0, NULL, TAG("again"));
    crier_pull(ann, "t", 0, NULL, TAG("pull"));
    crier_pull_if(ann, "t", 0, 0, NULL, TAG("gone"));
    crier_kick(ann, "nobody", 0, NULL, TAG("kick"));
    crier_inspect(ann, "workers", NULL, NULL, TAG("list"));
    crier_ping(ann, NULL, TAG("ping"));
    assert_ok(crier_sync(ann, WAIT_LIMIT));

    const crier_event *event = expect_event(ann, CRIER_EVENT_REPLY, "store t [1]");
    ck_assert_uint_gt(crier_message_version(event->message), 0);
    ck_assert_int_eq(await_event(ann, CRIER_EVENT_REPLY)->result, CRIER_ECONFLICT);
    expect_event(ann, CRIER_EVENT_REPLY, "pull t [1]");
    expect_event(ann, CRIER_EVENT_REPLY, "gone failed: nothing is cached there");
    expect_event(ann, CRIER_EVENT_REPLY, "kick nobody [0]");
    expect_event(ann, CRIER_EVENT_REPLY, "list workers []");
    expect_event(ann, CRIER_EVENT_REPLY, "ping  []");
    expect_no_event(ann);
    close_both(ann, broker);
}

TEST(a_ping_follows_earlier_requests_even_in_a_full_queue_and_is_in_doubt_if_the_session_ends)
{
    struct stage *stage = stage_begin(STAGE(.events = 1, .max_queue = 1024));
    crier_dispatch(stage->client, "t", CRIER_ARGS(repeated("x", 2000)));
    ck_assert_int_eq(crier_dispatch(stage->client, "t", CRIER_NO_ARGS), CRIER_EFULL);
    crier_subscribe(stage->client, "t", NULL, NULL, 0);
    assert_ok(crier_ping(stage->client, NULL, TAG("ping")));
    stage_expect(stage, "[4, 0, 't', ['...']]");
    stage_expect(stage, "[2, '...', 't', {}]");
    stage_expect(stage, "[8, '...']");
    stage_replace_session(stage);
    ck_assert_int_eq(await_event(stage->client, CRIER_EVENT_REPLY)->result, CRIER_EINDOUBT);
    stage_close(stage);
}

TEST(a_call_is_served_answered_and_failed_through_events)
{
    struct crierd *broker = CRIERD(NULL);
    crier *ann = open_with_events(broker->address, "ann");
    crier_handle service = crier_serve(ann, "api", NULL, TAG("api"), 0);
    crier_call(ann, "api", CRIER_ARGS(1), WAIT_LIMIT, 0, NULL, TAG("one"));
    const crier_event *event = expect_event(ann, CRIER_EVENT_CALL, "api api [1]");
    ck_assert_int_eq(event->handle, service);
    assert_ok(crier_answer(ann, event->call, CRIER_ARGS(2)));
    expect_event(ann, CRIER_EVENT_REPLY, "one api [2]");

    crier_call(ann, "api", CRIER_NO_ARGS, WAIT_LIMIT, 0, NULL, TAG("two"));
    ck_assert_int_eq(crier_wait(ann, WAIT_LIMIT), 1);
    crier_serve(ann, "api", NULL, TAG("new"), 0);
    assert_ok(crier_fail(ann, expect_event(ann, CRIER_EVENT_CALL, "new api []")->call, "no"));
    ck_assert_int_eq(expect_event(ann, CRIER_EVENT_REPLY, "two failed: no")->result, CRIER_EFAILED);

    crier_call(ann, "api", CRIER_NO_ARGS, WAIT_LIMIT, 0, NULL, TAG("three"));
    ck_assert_int_eq(crier_wait(ann, WAIT_LIMIT), 1);
    crier_unserve(ann, service);
    expect_event(ann, CRIER_EVENT_REPLY, "three failed: the worker no longer serves this topic");
    close_both(ann, broker);
}

TEST(a_watch_tells_each_change_as_it_was_although_the_mirror_has_moved_on)
{
    struct crierd *broker = CRIERD(NULL);
    crier *ann = open_with_events(broker->address, "ann");
    crier_handle watch = crier_watch(ann, "who/+", NULL, TAG("w"));
    crier_cache(ann, "who/a", CRIER_ARGS(1), 0, 0);
    crier_cache(ann, "who/a", CRIER_ARGS(2), 0, 0);
    assert_ok(crier_sync(ann, WAIT_LIMIT));
    crier_pull(ann, "who/a", 0, hear_reply, ear_new(scratch_alloc(sizeof(struct player)), "r"));
    assert_ok(crier_sync(ann, WAIT_LIMIT));
    ck_assert_uint_eq(crier_watch_count(ann, watch), 0);

    const char *log = "";
    int completions = 0;
    for (const crier_event *event; crier_next_event(&event, ann) > 0;) {
        ck_assert(event->kind == CRIER_EVENT_WATCH && event->handle == watch);
        if (event->change == CRIER_WATCH_COMPLETE)
            completions++;
        else
            log = textf("%s%d %s\n", log, event->change, describe(event));
    }
    ck_assert_str_eq(log, "1 w who/a [1]\n2 w who/a [2]\n3 w who/a [2]\n");
    ck_assert_int_eq(completions, 1);
    close_both(ann, broker);
}

TEST(an_update_asks_by_an_event_and_asks_again_after_a_conflict)
{
    struct crierd *broker = CRIERD(NULL);
    crier *ann = open_with_events(broker->address, "ann");
    struct peer *eve = peer_open(broker->address, "{}");
    crier_update(ann, "n", NULL, 0, 0, NULL, TAG("first"));
    crier_update(ann, "n", NULL, 0, 0, NULL, TAG("second"));
    ck_assert_int_eq(crier_sync(ann, WAIT_LIMIT), CRIER_EPENDING);

    crier_draft *draft = expect_event(ann, CRIER_EVENT_UPDATE, "first n []")->draft;
    peer_ask(eve, "[5, 1, 'n', [10]]", "[64, 1, 0]");
    assert_ok(crier_draft_set(draft, CRIER_ARGS(1)));
    ck_assert_double_eq(crier_timeout(ann), 0);
    ck_assert_int_eq(crier_sync(ann, WAIT_LIMIT), CRIER_EPENDING);
    ck_assert_int_eq(crier_draft_set(draft, CRIER_ARGS(2)), CRIER_EINVAL);

    draft = expect_event(ann, CRIER_EVENT_UPDATE, "first n [10]")->draft;
    assert_ok(crier_draft_set(draft, CRIER_ARGS(11)));
    assert_ok(expect_event(ann, CRIER_EVENT_REPLY, "first n [11]")->result);
    expect_event(ann, CRIER_EVENT_UPDATE, "second n [11]");
    ck_assert_int_eq(expect_event(ann, CRIER_EVENT_REPLY, "second n [11]")->result,
                     CRIER_UNCHANGED);
    expect_no_event(ann);
    close_both(ann, broker);
}

TEST_EACH(closing_counts_an_update_that_waits_for_the_program_as_lost, 2)
{
    struct crierd *broker = CRIERD(NULL);
    crier *ann = open_with_events(broker->address, "ann");
    crier_update(ann, "n", NULL, 0, 0, NULL, TAG("u"));
    ck_assert_int_eq(crier_sync(ann, WAIT_LIMIT), CRIER_EPENDING);
    if (_i == 1)
        await_event(ann, CRIER_EVENT_UPDATE);
    ck_assert_int_eq(crier_close(ann, WAIT_LIMIT), 1);
    crierd_stop(broker);
}

TEST(the_events_of_what_was_removed_never_come_out)
{
    struct crierd *broker = CRIERD(NULL);
    crier *ann = open_with_events(broker->address, "ann");
    void *gone = TAG("gone");
    crier_handle handler = crier_subscribe(ann, "t", NULL, TAG("by handle"), 0);
    crier_handle watch = crier_watch(ann, "t", NULL, TAG("watch"));
    crier_subscribe(ann, "+", NULL, TAG("by pattern"), CRIER_ONCE);
    crier_subscribe(ann, "t", NULL, gone, 0);
    crier_subscribe(ann, "t", NULL, TAG("once"), CRIER_ONCE);
    crier_cache(ann, "t", CRIER_ARGS(1), 0, CRIER_ANNOUNCE);
    crier_dispatch(ann, "t", CRIER_ARGS(2));
    crier_pull(ann, "t", CRIER_KEEP | CRIER_QUIET, NULL, gone);
    crier_update(ann, "t", NULL, 0, 0, NULL, gone);
    ck_assert_int_eq(crier_sync(ann, WAIT_LIMIT), CRIER_EPENDING);

    ck_assert_int_eq(crier_unsubscribe(ann, handler), 1);
    ck_assert_int_eq(crier_unwatch(ann, watch), 1);
    ck_assert_int_eq(crier_unsubscribe_pattern(ann, "+"), 1);
    ck_assert_int_eq(crier_unsubscribe_owner(ann, gone), 3);
    handler = expect_event(ann, CRIER_EVENT_MESSAGE, "once t [1]")->handle;
    ck_assert_int_eq(crier_unsubscribe(ann, handler), 0);
    expect_no_event(ann);
    close_both(ann, broker);
}

TEST_EACH(a_full_queue_stops_the_reading_and_loses_nothing, 2)
{
    enum {
        COUNT = 3000,
        LIMIT = 10000,
        SIZE = 100
    };
    struct crierd *broker = CRIERD(NULL);
    struct player *ann =
        PLAYER(broker->address, .echo = (crier_echo)_i, .events = 1, .max_events = LIMIT);
    crier_subscribe(ann->client, "t", NULL, NULL, 0);
    send_numbered(ann, "t", 0, COUNT, SIZE);
    ck_assert_int_eq(crier_sync(ann->client, WAIT_LIMIT), CRIER_EPENDING);
    for (int i = 0; i < 100; i++)
        ck_assert_int_eq(crier_poll(ann->client, CRIER_FOREVER), 0);

    int64_t next = 0;
    for (int rc = CRIER_EPENDING;; rc = crier_sync(ann->client, WAIT_LIMIT)) {
        int64_t before = next;
        for (const crier_event *event; crier_next_event(&event, ann->client) > 0;)
            expect_in_order(ann->client, event->message, &next);
        ck_assert_int_le(next - before, LIMIT / SIZE);
        if (rc == 0)
            break;
        ck_assert_int_eq(rc, CRIER_EPENDING);
    }
    ck_assert_int_eq(next, COUNT);

    send_numbered(ann, "t", 0, COUNT, SIZE);
    ck_assert_int_eq(crier_sync(ann->client, WAIT_LIMIT), CRIER_EPENDING);
    close_both(ann->client, broker);
}

TEST(a_client_with_a_full_queue_still_sends_and_does_not_blame_the_broker)
{
    struct stage *stage = stage_begin(STAGE(.timeout = 0.4, .events = 1, .max_events = 1));
    crier_pull(stage->client, "t", 0, NULL, TAG("pull"));
    json_object *frame;
    while (json_int_at(frame = stage_receive(stage), "/0") != CRIER_OP_PULL)
        continue;
    peer_send(stage->broker, "[64, %d, null]", (int)json_int_at(frame, "/1"));
    ck_assert_int_eq(crier_sync(stage->client, WAIT_LIMIT), CRIER_EPENDING);
    for (int pings = 0; pings < 8; pings++) /* These take twice the timeout. */
        stage_expect(stage, "[8, '...']");
    stage_expect_nothing(stage);
    ck_assert_int_eq(stage->player->told[CRIER_DISCONNECTED].times, 0);
    stage_close(stage);
}

TEST(a_sync_that_is_answered_succeeds_although_later_messages_fill_the_queue)
{
    struct stage *stage = stage_begin(STAGE(.events = 1, .max_events = 1));
    crier_subscribe(stage->client, "t", NULL, NULL, 0);
    ck_assert_int_eq(crier_sync(stage->client, 0), CRIER_ETIMEDOUT);
    stage_grant(stage, "[2, '...', 't', {}]", "0");
    struct crier_buffer frames = {0};
    json_pack_frame(&frames, textf("[64, %d, null]", stage_expect_id(stage, "[8, '...']")));
    json_pack_frame(&frames, "[4, 0, 't', []]");
    peer_send_bytes(stage->broker, crier_buffer_span(&frames));
    assert_ok(crier_sync(stage->client, WAIT_LIMIT));
    await_event(stage->client, CRIER_EVENT_MESSAGE);
    crier_buffer_free(&frames);
    stage_close(stage);
}

TEST(the_failures_of_an_ended_session_keep_to_the_limit_too)
{
    struct stage *stage = stage_begin(STAGE(.events = 1, .max_events = 1));
    for (int i = 0; i < 50; i++) {
        crier_pull(stage->client, "t", 0, NULL, TAG("pull"));
        stage_expect(stage, "[6, '...', 't', {}]");
    }
    peer_close(stage->broker);
    stage_accept(stage);
    stage_send_welcome(stage);
    for (int i = 0; i < 50; i++) {
        ck_assert_int_eq(await_event(stage->client, CRIER_EVENT_REPLY)->result, CRIER_EINDOUBT);
        const crier_event *event;
        assert_ok(crier_next_event(&event, stage->client));
    }
    player_connect(stage->player);
    stage_close(stage);
}

static void take_event_in_callback(crier *client, const crier_message *message, void *owner)
{
    (void)message;
    const crier_event *event;
    *(int *)owner = crier_next_event(&event, client);
}

TEST(taking_events_needs_the_option_and_is_refused_in_a_callback)
{
    const crier_event *event;
    struct stage *plain = STAGE(), *stage = STAGE(.echo = CRIER_ECHO_LOCAL, .events = 1);
    ck_assert_int_eq(crier_next_event(&event, plain->client), CRIER_EINVAL);
    ck_assert_int_eq(crier_subscribe(plain->client, "t", NULL, NULL, 0), CRIER_EINVAL);
    ck_assert_int_eq(crier_next_event(&event, NULL), CRIER_EINVAL);
    ck_assert_int_eq(crier_next_event(NULL, stage->client), CRIER_EINVAL);

    int result = 0;
    crier_subscribe(stage->client, "t", take_event_in_callback, &result, 0);
    crier_dispatch(stage->client, "t", CRIER_NO_ARGS);
    crier_poll(stage->client, 0);
    ck_assert_int_eq(result, CRIER_EBUSY);
    stage_close(plain);
    stage_close(stage);
}

TEST(an_event_that_finds_no_memory_is_reported_and_a_reply_still_comes)
{
    struct stage *stage = stage_begin(STAGE(.echo = CRIER_ECHO_LOCAL, .events = 1));
    crier_pull(stage->client, "t", 0, NULL, TAG("pull"));
    stage_grant(stage, "[6, '...', 't', {}]", textf("{'args': ['%s']}", repeated("x", 65400)));
    for (int count = 0; count == 0; allocation_disarm()) {
        allocation_fail_at(1);
        count = crier_poll(stage->client, CRIER_FOREVER);
    }
    expect_event(stage->client, CRIER_EVENT_REPLY, "pull failed: out of memory");

    crier_subscribe(stage->client, "t", NULL, NULL, 0);
    crier_dispatch(stage->client, "t", CRIER_ARGS(repeated("x", 200000)));
    allocation_fail_at(1);
    crier_poll(stage->client, CRIER_FOREVER);
    ck_assert(allocation_disarm());
    const crier_status *status = await_event(stage->client, CRIER_EVENT_STATUS)->status;
    ck_assert(status->kind == CRIER_GAP && status->error == CRIER_ENOMEM && status->count == 1);
    stage_close(stage);
}

/* A frame sends a message, a store and a call, and takes their five events. */
static void play_frame(crier *client, int number)
{
    crier_dispatch(client, "room/1", CRIER_ARGS(number));
    crier_cache_if(client, "who/a", CRIER_ANY_VERSION, CRIER_ARGS(number), 0, 0, NULL, NULL);
    crier_call(client, "api", CRIER_ARGS(number), WAIT_LIMIT, 0, NULL, NULL);
    for (int taken = 0; taken < 5;) {
        require(crier_wait(client, WAIT_LIMIT) >= 0, "no event came");
        for (const crier_event *event; crier_next_event(&event, client) > 0; taken++)
            if (event->kind == CRIER_EVENT_CALL)
                crier_answer(client, event->call, CRIER_ARGS(number));
    }
}

TEST(steady_traffic_through_events_allocates_nothing)
{
    struct crierd *broker = CRIERD(NULL);
    crier *ann = open_with_events(broker->address, "ann");
    crier_subscribe(ann, "room/+", NULL, NULL, CRIER_META);
    crier_serve(ann, "api", NULL, NULL, 0);
    crier_watch(ann, "who/+", NULL, NULL);
    await_event(ann, CRIER_EVENT_WATCH);
    for (int frame = 0; frame < 3000; frame++)
        play_frame(ann, 1000 + frame % 2);
    unsigned long before = allocation_count();
    for (int frame = 0; frame < 1000; frame++)
        play_frame(ann, 1000 + frame % 2);
    ck_assert_uint_eq(allocation_count(), before);
    close_both(ann, broker);
}
