/*
 * pacer.c - the pacer alone, and the arrival times that it relies on. tests/sim/pacing.c has games.
 */
#include "client/lib/api/client.h"
#include "tests/client/lib/player.h"

TEST_EACH(whatever_the_polls_and_arrivals_every_pace_is_one_that_a_broker_accepts, 20)
{
    struct rng rng = {(uint64_t)_i};
    struct crier_pacer pacer;
    crier_pacer_init(&pacer, rng_up_to(&rng, 2) - 1); /* A change of date can make it negative. */
    double now = rng_up_to(&rng, 1e7), period = 0, noise = 0;
    unsigned schedules = 0;
    bool is_paced = false;
    for (int poll = 0; poll < 100000; poll++) {
        if (poll % 100 == 0) {
            period = rng_up_to(&rng, rng_one_in(&rng, 2) ? 0.11 : 0.006);
            noise = rng_up_to(&rng, period / 4);
        }
        now += rng_one_in(&rng, 500) ? rng_up_to(&rng, 1e4) : period + rng_up_to(&rng, noise);
        crier_pacer_on_poll(&pacer, now);
        if (!rng_one_in(&rng, 3))
            crier_pacer_on_arrival(&pacer, now - rng_up_to(&rng, period));
        struct crier_pace pace;
        if (!crier_pacer_decide(&pace, &pacer, now))
            continue;
        require(pace.period_us > 0 || is_paced, "poll %d ends pacing that never began", poll);
        is_paced = pace.period_us > 0;
        schedules += is_paced;
        require(pace.first_us <= pace.period_us && pace.period_us <= CRIER_MAX_PACE_US &&
                    (!is_paced || pace.period_us >= CRIER_MIN_PERIOD_US),
                "poll %d asks for %u and %u", poll, pace.first_us, pace.period_us);
    }
    ck_assert_uint_gt(schedules, 100);
}

TEST(a_steady_game_sends_one_pace_which_allows_for_the_round_trip_and_the_lead)
{
    struct crier_pacer pacer;
    struct crier_pace pace;
    crier_pacer_init(&pacer, 0.045);
    int polls = 0;
    for (bool has_sent = false; !has_sent; polls++) {
        crier_pacer_on_poll(&pacer, polls * 0.02);
        crier_pacer_on_arrival(&pacer, polls * 0.02);
        has_sent = crier_pacer_decide(&pace, &pacer, polls * 0.02 + 0.001);
    }
    ck_assert_int_eq(polls, 16);
    ck_assert_uint_eq(pace.period_us, 20000);
    /* Three frames, less the round trip, the lead and what is gone of this frame. */
    ck_assert_double_eq_tol(pace.first_us, 60000 - 45000 - 2000 - 1000, 1.5);
    for (; polls < 1000; polls++) {
        crier_pacer_on_poll(&pacer, polls * 0.02);
        pacer.traffic = 1;
        require(!crier_pacer_decide(&pace, &pacer, polls * 0.02), "poll %d sends again", polls);
    }
}

/* Returns the second PACE of a game whose frames come ever so slightly later. */
static struct crier_pace follow_slower_frames(double round_trip)
{
    struct crier_pacer pacer;
    struct crier_pace pace;
    crier_pacer_init(&pacer, round_trip);
    double now = 0;
    for (int paces = 0; paces < 2; paces += crier_pacer_decide(&pace, &pacer, now)) {
        now += paces == 0 ? 0.02 : 0.02002;
        crier_pacer_on_poll(&pacer, now);
        pacer.traffic = 1;
    }
    return pace;
}

TEST(only_a_schedule_that_skips_a_write_needs_a_flush)
{
    /* The old write is about to happen, and the new one has just been missed. */
    struct crier_pacer pacer = {.rhythm = {1, 1, 0.02, .beats = 32},
                                .route = {.delay = 0.0195},
                                .schedule = {.origin = 1.0005, .period = 0.02},
                                .traffic = 1};
    struct crier_pace pace;
    ck_assert(crier_pacer_decide(&pace, &pacer, 1) && pace.needs_flush);
    ck_assert(!follow_slower_frames(-0.0003).needs_flush); /* An early broker gives this delay. */
    ck_assert(!follow_slower_frames(0.01).needs_flush);
}

TEST_EACH(a_read_tells_when_its_bytes_arrived_and_not_when_they_were_read, 2)
{
    struct certificate *ca = certificate_authority();
    struct certificate *good = certificate_issue(ca, CERTIFICATE_GOOD);
    const char *secure = textf("tls://%s", loopback_address(loopback_reserve_port()));
    struct crierd *broker =
        CRIERD("--listen", secure, "--tls-cert", good->file, "--tls-key", good->key_file);
    struct player *ann = PLAYER(_i == 0 ? broker->address : secure, .ca_file = ca->file);
    struct peer *eve = peer_open(broker->address, "{}");
    struct crier_transport *transport = ann->client->engine.environment.transport;
    listen_to(ann, "t", "ann", 0);
    assert_heard(ann, "");

    double sent = 0, polled = 0;
    /* The stamps begin a moment after the first socket asks for them. */
    for (transport->arrival = 0; transport->arrival == 0;) {
        sent = seconds_now();
        peer_ask(eve, "[4, 1, 't', []]", "[64, 1, 1]");
        ck_assert(transport->ops->wait(transport, WAIT_LIMIT));
        sleep_seconds(0.05);
        polled = seconds_now();
        transport->wants_arrival = true;
        crier_poll(ann->client, CRIER_FOREVER);
    }
    ck_assert_double_gt(transport->arrival, sent);
    ck_assert_double_lt(transport->arrival, polled);
    player_close(ann);
    crierd_stop(broker);
}
