/*
 * pace.c - when a paced client is written to, on a clock that the test moves.
 */
#include "tests/broker/core/rig.h"

static struct broker *broker;
static struct wire *sender, *player;

/* The player's moments are 5 ms from now, and then every 10 ms. */
static void start_player(const char *options)
{
    struct limits limits = limits_default();
    broker = rig_broker(&limits, 1);
    sender = rig_client(broker, "{}");
    player = rig_client(broker, options);
    wire_send(player, "[2, 0, 't']");
    wire_ask(player, "[20, 1, 5000, 10000]", "[64, 1, null]");
    wire_expect_nothing(player); /* This takes the ACK that follows the reply. */
}

static void send_number(int number)
{
    wire_send(sender, "[4, 0, 't', [%d]]", number);
}

static void expect_number_after(int number, uint64_t ms)
{
    rig_pass(broker, ms - 1);
    wire_expect_nothing(player);
    rig_pass(broker, 1);
    wire_expect(player, "[4, 0, 't', [%d]]", number);
}

TEST(messages_wait_together_for_the_next_moment_also_after_an_idle_time)
{
    start_player("{'gather_ms': 1}");
    send_number(1);
    rig_pass(broker, 2);
    send_number(2);
    expect_number_after(1, 3);
    wire_expect(player, "[4, 0, 't', [2]]");

    rig_pass(broker, 3003);
    send_number(3);
    expect_number_after(3, 7);
    rig_free(broker);
}

TEST(a_moment_is_used_once)
{
    start_player("{}");
    send_number(1);
    expect_number_after(1, 5);
    send_number(2);
    expect_number_after(2, 10);
    rig_free(broker);
}

TEST(an_idle_paced_client_never_wakes_the_broker)
{
    start_player("{}");
    send_number(1);
    expect_number_after(1, 5);
    ck_assert_uint_eq(timers_next(&broker->all.pace_timers), NEVER);
    rig_free(broker);
}

TEST(a_later_pace_moves_the_messages_that_wait_and_a_period_of_0_sends_them)
{
    start_player("{}");
    send_number(1);
    wire_send(player, "[20, 0, 30000, 40000]");
    expect_number_after(1, 30);
    send_number(2);
    wire_send(player, "[20, 0, 0, 0]");
    wire_expect(player, "[4, 0, 't', [2]]");
    send_number(3);
    wire_expect(player, "[4, 0, 't', [3]]");
    rig_free(broker);
}

TEST(a_refused_pace_changes_nothing)
{
    start_player("{}");
    wire_send(player, "[20, 2, 0, 999]");
    ck_assert_str_eq(json_object_get_string(json_object_array_get_idx(wire_receive(player), 2)),
                     "bad_request");
    send_number(1);
    expect_number_after(1, 5);
    rig_free(broker);
}

TEST(sixteen_kib_do_not_wait)
{
    start_player("{}");
    wire_send(sender, "[4, 0, 't', ['%s']]", repeated("x", 16000));
    ck_assert_uint_eq(player->output.size, 0);
    wire_send(sender, "[4, 0, 't', ['%s']]", repeated("x", 400));
    ck_assert_uint_gt(player->output.size, 16400);
    rig_free(broker);
}

TEST(an_ack_that_is_due_goes_with_the_messages_and_costs_no_write_of_its_own)
{
    start_player("{'linger_ms': 1000}");
    wire_send(player, "[4, 0, 'other', []]");
    rig_pass(broker, 498);
    send_number(1);
    rig_pass(broker, 6);
    ck_assert_uint_eq(player->output.size, 0);
    rig_pass(broker, 1);
    ck_assert(!player->connection->session->stream.owes_ack);
    wire_expect(player, "[4, 0, 't', [1]]");
    rig_free(broker);
}

TEST(pacing_ends_with_its_connection)
{
    start_player("{'linger_ms': 1000}");
    send_number(1);
    player = rig_resume(broker, player);
    ck_assert_uint_eq(timers_next(&broker->all.pace_timers), NEVER);
    while (wire_receive(player) != NULL)
        continue;
    send_number(2);
    wire_expect(player, "[4, 0, 't', [2]]");
    rig_free(broker);
}
