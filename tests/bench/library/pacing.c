/*
 * pacing.c - what pacing costs a game at a light load: the age that it adds to messages.
 *
 * Two players poll in the same frames and get the same messages, and only one of them is paced.
 * A message that misses its frame is a period older, so the lead explains the missing of a share
 * of lead / period. Each player has its own jitter, so either may get a message first, and the
 * share that is printed is the difference.
 */
#include "client/lib/api/client.h"
#include "tests/bench/library/delay.h"
#include "tests/bench/library/traffic.h"

#include <pthread.h>
#include <stdio.h>

#define PERIOD (1.0 / 60)

enum {
    MESSAGES_PER_FRAME = 9,
    WARM_UP_FRAMES = 120,
    FRAMES = 420
};

struct receiver {
    crier *client;
    double frame_time; /* When the current frame was due. */
    double total_age;
    long messages;
};

struct room {
    crier *client;
    _Atomic bool is_over;
};

static void *send_at_random_times(void *context)
{
    static const char pose[55];
    struct room *room = context;
    for (struct rng rng = {0}; !room->is_over;) {
        sleep_seconds(rng_up_to(&rng, 2 * PERIOD / MESSAGES_PER_FRAME));
        crier_dispatch(room->client, "room",
                       CRIER_ARGS(seconds_now(), crier_bytes(pose, sizeof(pose))));
        crier_poll(room->client, CRIER_FOREVER);
    }
    return NULL;
}

static void add_age(crier *client, const crier_message *message, void *owner)
{
    (void)client;
    struct receiver *receiver = owner;
    double sent = 0;
    crier_arg_double(&sent, message, 0);
    receiver->total_age += receiver->frame_time - sent;
    receiver->messages++;
}

static void play_frame(struct receiver *receiver, double frame_time, int frame)
{
    if (frame == 0)
        *receiver = (struct receiver){.client = receiver->client};
    receiver->frame_time = frame_time;
    crier_dispatch(receiver->client, "pose", CRIER_ARGS(frame));
    crier_poll(receiver->client, CRIER_FOREVER);
}

static double mean_age(const struct receiver *receiver)
{
    ck_assert_int_gt(receiver->messages, FRAMES);
    return receiver->total_age / (double)receiver->messages;
}

static void play_and_print(struct receiver *paced, struct receiver *plain)
{
    const struct crier_pacer *pacer = &paced->client->engine.pacing.pacer;
    double began = seconds_now(), lead = 0;
    int paced_frames = 0;
    for (int frame = -WARM_UP_FRAMES; frame < FRAMES; frame++) {
        double frame_time = began + (WARM_UP_FRAMES + frame) * PERIOD;
        double left = frame_time - seconds_now();
        sleep_seconds(left > 0 ? left : 0);
        play_frame(paced, frame_time, frame);
        play_frame(plain, frame_time, frame);
        if (frame >= 0 && crier_pacer_is_pacing(pacer)) {
            paced_frames++;
            lead += crier_pacer_lead(pacer) / FRAMES;
        }
    }
    double added = mean_age(paced) - mean_age(plain);
    printf("  paced in %d of %d frames; mean age %.2f ms, and %.2f ms unpaced: %.2f ms more\n"
           "  %.1f%% of the messages miss their frame, and the lead of %.2f ms explains %.1f%%\n",
           paced_frames, FRAMES, mean_age(paced) * 1e3, mean_age(plain) * 1e3, added * 1e3,
           100 * added / PERIOD, lead * 1e3, 100 * lead / PERIOD);
    fflush(stdout);
}

TEST_EACH(pacing_at_a_light_load, 4)
{
    static const double networks[][2] = {{0, 0}, {0.010, 0}, {0.010, 0.002}, {0.040, 0.004}};
    double delay = networks[_i][0], jitter = networks[_i][1];
    struct crierd *broker = CRIERD(NULL);
    struct receiver receivers[2] = {0};
    for (int i = 0; i < 2; i++) {
        const char *address =
            delay > 0 ? delay_start(broker->address, delay, jitter) : broker->address;
        receivers[i].client = traffic_connect(address, (crier_options){.no_pacing = i});
        crier_subscribe(receivers[i].client, "room", add_age, &receivers[i], 0);
    }
    struct room room = {.client = traffic_connect(broker->address, (crier_options){0})};
    pthread_t sender;
    ck_assert_int_eq(pthread_create(&sender, NULL, send_at_random_times, &room), 0);

    printf("\neach way a delay of %g ms, and up to %g ms of jitter:\n", delay * 1e3, jitter * 1e3);
    play_and_print(&receivers[0], &receivers[1]);

    room.is_over = true;
    pthread_join(sender, NULL);
    crier_close(room.client, WAIT_LIMIT);
    for (int i = 0; i < 2; i++)
        ck_assert_int_eq(crier_close(receivers[i].client, 1), 0);
    crierd_stop(broker);
}
