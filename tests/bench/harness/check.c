/*
 * check.c - tests that the benchmarks notice what they claim to. No result depends on timing.
 */
#include "tests/bench/harness/results.h"

#include "tests/support/support.h"

enum {
    MESSAGES = 5
};

static const struct dialect *const dialects[] = {&dialect_crier, &dialect_nats, &dialect_redis,
                                                 &dialect_mqtt, &dialect_zeromq};

/* A room, and the bytes that a faultless broker would give its receiver. */
static struct {
    struct dialect dialect;
    struct room room;
    struct crier_buffer stream;
    size_t size; /* A delivery has this size. */
    unsigned arrivals;
} fixture;

static void count_arrivals(void *context, const struct receiver *receiver, int64_t delay,
                           int64_t due, unsigned count)
{
    (void)context, (void)receiver, (void)delay, (void)due;
    fixture.arrivals += count;
}

static void set_up(const struct dialect *dialect)
{
    fixture.dialect = *dialect;
    fixture.dialect.publication = dialect->delivery;
    fixture.room = (struct room){.topic_count = 3,
                                 .sender_count = 1,
                                 .receiver_count = 1,
                                 .payload_size = SMALL_PAYLOAD,
                                 .on_arrival = count_arrivals};
    room_prepare(&fixture.room, &fixture.dialect);
    sender_send(&fixture.stream, &fixture.room.senders[0], MESSAGES, 0);
    fixture.size = fixture.room.deliveries.size;
}

static bool accepts(size_t number)
{
    struct span frame = {fixture.stream.data + number * fixture.size, fixture.size};
    return receiver_take(&fixture.room.receivers[0], frame, 0) == fixture.size;
}

TEST_EACH(only_the_next_message_is_accepted, COUNT_OF(dialects))
{
    set_up(dialects[_i]);
    for (size_t due = 0; due < MESSAGES; due++) {
        ck_assert_uint_eq(sender_in_flight(&fixture.room.senders[0]), MESSAGES - due);
        for (size_t other = 0; other < MESSAGES; other++)
            ck_assert(other == due || !accepts(other));
        ck_assert(accepts(due));
    }
    ck_assert_uint_eq(fixture.arrivals, MESSAGES);
}

TEST_EACH(a_change_to_any_byte_but_the_time_is_noticed, COUNT_OF(dialects))
{
    set_up(dialects[_i]);
    size_t time_at = fixture.room.deliveries.stamp_at + 2 * sizeof(uint32_t);
    for (size_t at = 0; at < fixture.size; at++) {
        if (at >= time_at && at < time_at + sizeof(int64_t))
            continue;
        fixture.stream.data[at] ^= 1;
        ck_assert_msg(!accepts(0), "byte %zu", at);
        fixture.stream.data[at] ^= 1;
    }
    ck_assert(accepts(0));
}

TEST(a_gap_must_be_of_exactly_the_right_size)
{
    set_up(&dialect_crier);
    fixture.room.receivers[0].lags = true;
    receiver_skip(&fixture.room.receivers[0], 2);
    ck_assert(!accepts(1) && !accepts(3) && accepts(2));
}

TEST(quantiles_are_within_one_percent)
{
    static struct histogram histogram;
    for (int64_t i = 1; i <= 1000; i++)
        histogram_add(&histogram, i * i * 1000, 3);
    ck_assert_double_eq_tol(histogram_quantile(&histogram, 0.1), 1e7, 1e5);
    ck_assert_double_eq_tol(histogram_quantile(&histogram, 0.5), 2.5e8, 2.5e6);
    ck_assert_double_eq(histogram_quantile(&histogram, 1), 1e9);
}

static void add_line(struct results *results, const struct broker *broker, const double cpu[3])
{
    struct entrant *entrant = scratch_alloc(sizeof(*entrant));
    *entrant = (struct entrant){.name = broker->name, .broker = broker};
    struct line *line = &results->lines[results->count++];
    *line = (struct line){.entrant = entrant, .count = 3};
    for (int i = 0; i < 3; i++) {
        line->runs[i].figures[0] = (struct figure){"CPU", UNIT_NANOSECONDS, cpu[i]};
        line->runs[i].count = cpu[i] > 0; /* 0 stands for a run that failed. */
    }
}

TEST(a_verdict_holds_the_median_against_the_best_peer_that_never_failed)
{
    static struct results results;
    struct target target = {"crier", "CPU", RULE_LEADS_BY, 5, NULL};
    add_line(&results, &broker_crier, (double[]){900, 100, 10});
    add_line(&results, &broker_relay, (double[]){1, 1, 1});
    ck_assert_int_eq(results_judge(&results, &target).judgement, JUDGEMENT_NONE);

    add_line(&results, &broker_nats, (double[]){700, 700, 700});
    add_line(&results, &broker_valkey, (double[]){1, 1, 0});
    ck_assert_int_eq(results_judge(&results, &target).judgement, JUDGEMENT_MET);

    add_line(&results, &broker_redis, (double[]){400, 5000, 300});
    struct verdict verdict = results_judge(&results, &target);
    ck_assert_int_eq(verdict.judgement, JUDGEMENT_MISSED);
    ck_assert_double_eq(verdict.value, 4);
    ck_assert_str_eq(verdict.other->entrant->name, "redis");
}

TEST(the_worst_line_is_judged_and_a_baseline_never_is)
{
    static struct results results;
    struct target target = {WORST_ENTRANT, "CPU", RULE_AT_MOST, 20, NULL};
    add_line(&results, &broker_crier, (double[]){5, 5, 5});
    add_line(&results, &broker_crier, (double[]){50, 50, 50});
    results.lines[1].is_baseline = true;
    ck_assert_double_eq(line_ratio(&results.lines[0], &results.lines[1], "CPU"), 0.1);
    ck_assert_int_eq(results_judge(&results, &target).judgement, JUDGEMENT_MET);

    add_line(&results, &broker_crier, (double[]){30, 30, 1});
    add_line(&results, &broker_crier, (double[]){10, 10, 900});
    ck_assert_int_eq(results_judge(&results, &target).judgement, JUDGEMENT_MISSED);
    ck_assert_ptr_eq(results_judge(&results, &target).line, &results.lines[2]);

    add_line(&results, &broker_crier, (double[]){1, 1, 0});
    results.lines[4].runs[2].failure[0] = '!';
    ck_assert_ptr_eq(results_judge(&results, &target).line, &results.lines[4]);
}

/* The baseline here refuses the subscriptions, which shows that its line runs another command. */
TEST(a_neighbour_that_could_not_do_its_work_has_no_pause)
{
    struct process *bench = RUN("tests/bench/bench", "-b", "crier", "-r", "1", "-o", temp_dir(),
                                "--baseline", "crierd --max-subscriptions 5", "leaver");
    ck_assert_int_eq(bench->status, 1);
    assert_contains(process_output(bench), "baseline        FAILED: there were 5 subscriptions");
    assert_contains(process_output(bench), "the worst is leaver, pause: ");
    assert_contains(process_output(bench), " 100000 ");
}

TEST(the_generator_speaks_to_every_broker_that_is_installed)
{
    const char *folder = temp_path("results");
    struct process *bench = RUN("tests/bench/bench", "-s", "0.01", "-r", "1", "-w", "4", "-o",
                                folder, "round-trip", "large");
    ck_assert_msg(bench->status == 0, "%s%s", process_output(bench), process_errors(bench));
    assert_contains(read_file(textf("%s/table.txt", folder), NULL), "\n  relay ");
    assert_contains(read_file(textf("%s/chart.svg", folder), NULL), ">crier</text>");
}

TEST(players_play_on_every_broker_that_is_installed_and_over_every_transport)
{
    struct process *bench = RUN("tests/bench/bench", "-s", "0.02", "-r", "1", "-p", "10", "-o",
                                temp_dir(), "players-half", "players-tls", "players-ws");
    ck_assert_msg(bench->status == 0, "%s%s", process_output(bench), process_errors(bench));
    assert_contains(process_output(bench), "mean age");
}

TEST(a_run_that_loses_messages_has_no_speed)
{
    struct process *bench =
        RUN("tests/bench/bench", "-b", "crier", "-s", "0.01", "-r", "1", "-w", "8000", "-o",
            temp_dir(), "-c", "crierd --max-frame 32K --max-backlog 64K --max-hold 0", "fan-in");
    ck_assert_int_eq(bench->status, 1);
    assert_contains(process_output(bench), "FAILED: the broker dropped");
    assert_lacks(process_output(bench), "deliveries/s");
}
