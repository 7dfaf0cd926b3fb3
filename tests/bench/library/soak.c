/*
 * soak.c - ten million deliveries through a relay that keeps cutting every connection.
 *
 * The sender is paced. A receiver that is cut off holds nobody back, so flat out it could overflow
 * its backlog before it returned, and be told of a gap.
 */
#include "tests/bench/library/traffic.h"

#include <stdio.h>

#define CUT_EVERY 0.2

enum {
    RECEIVERS = 2,
    MESSAGES = 5000000
};

TEST(soak_through_a_relay_that_cuts)
{
    struct crierd *broker = CRIERD(NULL);
    struct relay *relay = relay_start(broker->address);
    struct traffic traffic = {relay_address(relay), .count = MESSAGES, .rate = 500000};
    const struct side *receivers[RECEIVERS];
    for (int i = 0; i < RECEIVERS; i++)
        receivers[i] = traffic_receive(&traffic);

    relay_cut_every(relay, CUT_EVERY);
    const struct side *sender = traffic_send(&traffic);
    traffic_finish(sender);
    long long delivered = 0;
    int resumes = sender->resumes;
    for (int i = 0; i < RECEIVERS; i++) {
        traffic_finish(receivers[i]);
        delivered += receivers[i]->done;
        resumes += receivers[i]->resumes;
    }
    ck_assert_int_gt(resumes, RECEIVERS);
    printf("\n%lld deliveries, each checked and in order, across %d resumed connections\n",
           delivered, resumes);
    fflush(stdout);
    crierd_stop(broker);
}
