/*
 * rates.c - how many messages one process sends, and another handles.
 *
 * Three processes share the machine, so beside the rate from end to end is each client's rate for
 * a second of its own processor time, the kernel's part included. The cases take turns.
 */
#include "tests/bench/library/traffic.h"

#include <stdio.h>

enum {
    MESSAGES = 5000000,
    TURNS = 5
};

struct rates {
    const char *name;
    struct traffic traffic;
    double overall[TURNS], sending[TURNS], handling[TURNS]; /* Millions a second. */
};

static void take_turn(struct rates *rates, int turn)
{
    rates->traffic.count = MESSAGES;
    const struct side *receiver = traffic_receive(&rates->traffic);
    double began = seconds_now();
    const struct side *sender = traffic_send(&rates->traffic);
    traffic_finish(sender);
    while (receiver->done < MESSAGES && keep_waiting(began))
        continue;
    rates->overall[turn] = MESSAGES / 1e6 / (seconds_now() - began);
    traffic_finish(receiver);
    rates->sending[turn] = MESSAGES / 1e6 / sender->cpu_seconds;
    rates->handling[turn] = MESSAGES / 1e6 / receiver->cpu_seconds;
}

static void compare(struct rates *cases, size_t count)
{
    for (int turn = 0; turn < TURNS; turn++)
        for (size_t i = 0; i < count; i++)
            take_turn(&cases[i], turn);

    printf("\n%-34s %10s %13s %8s %8s %9s\n", "millions a second, median of 5", "end to end",
           "range", "ratio", "sending", "handling");
    for (struct rates *each = cases; each < cases + count; each++) {
        double median = percentile(each->overall, TURNS, 0.5);
        printf("%-34s %10.2f %6.2f-%-6.2f %8.2f %8.2f %9.2f\n", each->name, median,
               each->overall[0], each->overall[TURNS - 1],
               median / percentile(cases->overall, TURNS, 0.5),
               percentile(each->sending, TURNS, 0.5), percentile(each->handling, TURNS, 0.5));
    }
    fflush(stdout);
}

TEST(rates_with_sessions_off_and_on_and_with_tls)
{
    struct certificate *authority = certificate_authority();
    struct certificate *own = certificate_issue(authority, CERTIFICATE_GOOD);
    const char *secure = textf("tls://%s", loopback_address(loopback_reserve_port()));
    struct crierd *broker =
        CRIERD("--listen", secure, "--tls-cert", own->file, "--tls-key", own->key_file);
    struct rates cases[] = {
        {"sessions off", .traffic = {broker->address, .linger = -1}},
        {"sessions on", .traffic = {broker->address}},
        {"sessions on, TLS", .traffic = {secure, authority->file}},
    };
    compare(cases, COUNT_OF(cases));
    crierd_stop(broker);
}

TEST(rates_over_1000_topics_among_patterns_that_do_not_match)
{
    struct crierd *broker = CRIERD(NULL);
    struct rates cases[] = {
        {"1,000 topics, 10 other patterns",
         .traffic = {broker->address, .rooms = 1000, .unmatched = 10}},
        {"1,000 topics, 90,000 other patterns",
         .traffic = {broker->address, .rooms = 1000, .unmatched = 90000}},
    };
    compare(cases, COUNT_OF(cases));
    crierd_stop(broker);
}
