/*
 * deadlines.c - holds, `latest`, gathering and the other deadlines, to the millisecond.
 */
#include "tests/broker/core/rig.h"

static struct broker *small_broker(void)
{
    struct limits limits = limits_default();
    limits.max_frame = 2048;
    limits.max_backlog = 16384;
    return rig_broker(&limits, 1);
}

static struct wire *stalled_subscriber(struct broker *broker, const char *options)
{
    struct wire *wire = rig_client(broker, "{}");
    wire_send(wire, "[2, 0, 't', %s]", options);
    wire->window = 0;
    return wire;
}

/* Returns how many of `most` messages the broker read. */
static int send_until_held(struct wire *sender, int most)
{
    int sent = 0;
    while (sent < most && wire_send(sender, "[4, 0, 't', [%d, '%s']]", sent, repeated("x", 500)))
        sent++;
    return sent;
}

TEST(stalled_clients_hold_a_sender_for_just_under_250_ms_together_and_only_once)
{
    struct broker *broker = small_broker();
    struct wire *sender = rig_client(broker, "{}");
    for (int i = 0; i < 3; i++)
        stalled_subscriber(broker, "{}");

    ck_assert_int_eq(send_until_held(sender, 100), 8);
    rig_pass(broker, 242);
    ck_assert_int_eq(send_until_held(sender, 100), 0);
    rig_pass(broker, 1);
    ck_assert_int_eq(send_until_held(sender, 100), 100);
    rig_free(broker);
}

TEST(a_client_that_has_caught_up_may_hold_again)
{
    struct broker *broker = small_broker();
    struct wire *sender = rig_client(broker, "{}"), *slow = stalled_subscriber(broker, "{}");
    send_until_held(sender, 100);
    rig_pass(broker, 250);
    slow->window = 1 << 20;
    while (wire_receive(slow) != NULL)
        continue;
    slow->window = 0;
    ck_assert_int_eq(send_until_held(sender, 100), 8);
    rig_free(broker);
}

TEST(bursts_from_many_senders_add_one_message_each_to_a_backlog_that_holds_them)
{
    struct broker *broker = small_broker();
    stalled_subscriber(broker, "{}");
    struct crier_buffer burst = {0};
    for (int i = 0; i < 30; i++)
        json_pack_frame(&burst, textf("[4, 0, 't', ['%s']]", repeated("x", 100)));
    for (int i = 0; i < 50; i++)
        wire_feed(rig_client(broker, "{}"), crier_buffer_span(&burst));
    ck_assert_uint_eq(broker->all.total.dropped, 0);
    ck_assert_uint_lt(broker->all.total.delivered, 40 + 50);
    crier_buffer_free(&burst);
    rig_free(broker);
}

TEST(no_message_overtakes_a_gap_that_is_still_to_be_sent)
{
    struct broker *broker = small_broker();
    struct wire *sender = rig_client(broker, "{}"), *slow = stalled_subscriber(broker, "{}");
    wire_send(sender, "[4, 0, 't', [1]]");
    broker_deliver_batch(broker, &(struct message_batch){.topic = span_of("t"), .count = 2});
    wire_send(sender, "[4, 0, 't', [4]]");
    slow->window = 1 << 20;
    wire_expect(slow, "[4, 0, 't', [1]]");
    wire_expect(slow, "[66, 0, 2]");
    wire_expect(slow, "[4, 0, 't', [4]]");
    rig_free(broker);
}

TEST(a_waiting_latest_message_is_not_overtaken_when_latest_is_turned_off)
{
    struct broker *broker = small_broker();
    struct wire *sender = rig_client(broker, "{}");
    struct wire *slow = stalled_subscriber(broker, "{'latest': true}");
    for (int i = 1; i <= 3; i++)
        wire_send(sender, "[4, 0, 't', [%d]]", i);
    wire_send(slow, "[2, 0, '#']");
    wire_send(sender, "[4, 0, 't', [4]]");
    slow->window = 1 << 20;
    wire_expect(slow, "[4, 0, 't', [1]]");
    wire_expect(slow, "[4, 0, 't', [3]]");
    wire_expect(slow, "[4, 0, 't', [4]]");
    wire_expect_nothing(slow);
    rig_free(broker);
}

TEST(gathered_messages_wait_for_gather_ms_from_the_first_or_for_a_reply)
{
    struct broker *broker = small_broker();
    struct wire *sender = rig_client(broker, "{}"),
                *client = rig_client(broker, "{'gather_ms': 4}");
    wire_send(client, "[2, 0, 't']");
    for (int i = 1; i <= 4; i++) {
        wire_send(sender, "[4, 0, 't', [%d]]", i);
        ck_assert_uint_eq(client->output.size, 0);
        rig_pass(broker, 1);
    }
    for (int i = 1; i <= 4; i++)
        wire_expect(client, "[4, 0, 't', [%d]]", i);

    wire_send(sender, "[4, 0, 't', [5]]");
    wire_expect_nothing(client);
    wire_ask(client, "[8, 1]", "[4, 0, 't', [5]]");
    rig_free(broker);
}

TEST(a_closing_client_that_takes_nothing_is_closed_after_2_seconds)
{
    struct broker *broker = small_broker();
    struct wire *client = stalled_subscriber(broker, "{}");
    wire_send(client, "[10, 1]");
    rig_pass(broker, 1999);
    ck_assert_ptr_nonnull(client->broker);
    rig_pass(broker, 1);
    ck_assert_ptr_null(client->broker);
    rig_free(broker);
}

TEST(a_client_that_dies_while_it_is_not_read_for_its_unread_replies_is_closed)
{
    struct broker *broker = small_broker();
    struct wire *client = stalled_subscriber(broker, "{}");
    wire_send(client, "[5, 0, 'large', ['%s']]", repeated("x", 2000));
    for (int sent = 0; wire_send(client, "[6, 1, 'large', {'keep': true}]"); sent++)
        require(sent < 10, "replies pile up with no bound");
    client->reset = true;
    broker_on_writable(client->connection);
    rig_run(broker);
    ck_assert_ptr_null(client->broker);
    rig_free(broker);
}

TEST(the_requests_of_a_client_that_cannot_be_written_to_are_still_carried_out)
{
    struct broker *broker = small_broker();
    struct wire *sender = rig_client(broker, "{}"), *listener = rig_client(broker, "{}");
    wire_send(listener, "[2, 0, 't']");
    sender->reset = true;
    for (int i = 1; i <= 2; i++) {
        wire_send(sender, "[4, 1, 't', [%d]]", i);
        wire_expect(listener, "[4, 0, 't', [%d]]", i);
    }
    rig_free(broker);
}

TEST(a_mass_expiry_is_spread_over_passes)
{
    struct broker *broker = small_broker();
    for (int i = 0; i < 2000; i++)
        broker_load_row(broker, &(struct disk_row){span_of(textf("t/%d", i)), span_of("\x90"),
                                                   .expiry = AT_ONCE});
    ck_assert_uint_eq(broker_run(broker), AT_ONCE);
    ck_assert_uint_gt(broker_stats(broker).cached, 1000);
    rig_pass(broker, 0);
    ck_assert_uint_eq(broker_stats(broker).cached, 0);
    rig_free(broker);
}

TEST(the_longest_times_that_a_client_can_ask_for_do_not_wrap_around)
{
    struct broker *broker = small_broker();
    struct wire *client = rig_client(broker, "{'idle_ms': 18446744073709551615}");
    wire_ask(client, "[5, 1, 't', [1], {'ttl_ms': 18446744073709551615}]", "[64, 1, 0]");
    rig_pass(broker, 86400000);
    wire_ask(client, "[6, 2, 't']", "[64, 2, {'args': [1]}]");
    rig_free(broker);
}
