/*
 * game.c - players who each read once and send once in every frame.
 *
 * The loop spins between players, because a sleep is less exact than the gaps between them.
 * A paced player runs libcrier's own pacer, on the kernel's times of arrival, as libcrier does.
 */
#include "tests/bench/generator/game.h"

#include "broker/base/container.h"
#include "broker/base/timers.h"
#include "client/lib/session/pacer.h"
#include "tests/bench/generator/dialect_crier.h"

#include <stdlib.h>

#define FRAME (SECOND / FRAME_RATE)
#define WARM_UP (18 * FRAME)

/* A pacer takes a while to begin and to settle, so paced rooms open one after another. */
#define PACED_OPENING (48 * FRAME)
#define PACED_WARM_UP (PACED_OPENING + 78 * FRAME)
#define COOL_DOWN (6 * FRAME)

/* One half of a player's frame: its read, or its send. */
struct step {
    struct timer timer; /* This counts nanoseconds. */
    struct sender *sender;
    bool sends;
    int64_t frame;             /* When the frame is due. */
    int64_t crossing;          /* How long the network takes in this frame. */
    struct crier_pacer *pacer; /* This is NULL if the player does not pace. */
};

struct play {
    struct game *game;
    struct timers steps;
    int64_t crossing;    /* This is that of the step that is reading. */
    int64_t epoch;       /* This is the wall clock less now(). */
    int64_t from, until; /* The measured time. */
    int64_t busy;
    uint64_t expected; /* These deliveries are due, even if the generator never gets to them. */
    unsigned short seed[3];
};

static bool is_measured(const struct play *play, int64_t frame)
{
    return frame >= play->from && frame < play->until;
}

static void count_ages(void *context, const struct receiver *receiver, int64_t delay, int64_t due,
                       unsigned count)
{
    (void)receiver;
    struct play *play = context;
    if (!is_measured(play, due))
        return;
    int64_t age = delay + play->crossing;
    histogram_add(&play->game->ages, age, count);
    play->game->total_age += (double)age * count;
}

static void schedule_step(struct play *play, struct step *step, int64_t frame)
{
    struct network network = play->game->network;
    step->frame = frame;
    step->crossing = network.delay + (int64_t)(erand48(play->seed) * (double)network.jitter);
    int64_t due = step->sends ? frame + step->crossing : frame - step->crossing;
    timers_schedule(&play->steps, &step->timer, (instant)due);
}

static double seconds_of(int64_t time)
{
    return (double)time / SECOND;
}

/* The pacer is given the times that a player at the far end of the network would see. */
static void read_in_frame(struct play *play, struct step *step, int64_t time)
{
    struct client *client = step->sender->client;
    bool awaits_answer = client->awaited > 0;
    play->crossing = step->crossing;
    client_poll(client);
    if (step->pacer == NULL)
        return;
    crier_pacer_on_poll(step->pacer, seconds_of(time + step->crossing));
    if (client->arrival != 0 && !awaits_answer)
        crier_pacer_on_arrival(step->pacer,
                               seconds_of(client->arrival - play->epoch + step->crossing));
}

static void send_in_frame(struct step *step, int64_t time)
{
    struct client *client = step->sender->client;
    struct crier_pace pace;
    sender_send(client_output(client), step->sender, 1, step->frame);
    if (step->pacer != NULL &&
        crier_pacer_decide(&pace, step->pacer, seconds_of(time - step->crossing))) {
        request_pace(client, pace.first_us, pace.period_us);
        if (pace.needs_flush)
            client->dialect->ping(client);
    }
    client_write(client);
}

static void play_until(struct play *play, int64_t end)
{
    for (int64_t time = now(); time < end;) {
        int64_t due = (int64_t)timers_next(&play->steps), began = time;
        struct timer *timer = timers_pop(&play->steps, (instant)time);
        if (timer != NULL) {
            struct step *step = CONTAINER_OF(timer, struct step, timer);
            if (is_measured(play, step->frame))
                histogram_add(&play->game->lateness, time - due, 1);
            if (step->sends)
                send_in_frame(step, time);
            else
                read_in_frame(play, step, time);
            schedule_step(play, step, step->frame + FRAME);
        }
        time = now();
        play->busy += timer != NULL ? time - began : 0;
    }
}

static struct crier_pacer *new_pacer(struct network network)
{
    struct crier_pacer *pacer = allocate(1, sizeof(*pacer));
    crier_pacer_init(pacer, seconds_of(2 * network.delay + network.jitter));
    return pacer;
}

static void add_players(struct play *play, int64_t start)
{
    struct traffic *traffic = play->game->traffic;
    struct step *steps = allocate(2 * (size_t)traffic->sender_count, sizeof(*steps));
    for (unsigned i = 0; i < traffic->sender_count; i++) {
        struct sender *sender = traffic->senders[i];
        sender->room->on_arrival = count_ages;
        sender->room->context = play;
        bool is_paced = sender->client->server->entrant->is_paced;
        struct crier_pacer *pacer = is_paced ? new_pacer(play->game->network) : NULL;
        int64_t phase = (int64_t)(erand48(play->seed) * FRAME);
        if (is_paced)
            phase += (sender->room - traffic->rooms) * PACED_OPENING / traffic->shape.rooms;
        for (int64_t frame = start + phase; frame < play->until; frame += FRAME)
            play->expected += is_measured(play, frame) ? sender->room->receiver_count : 0;
        for (int sends = 0; sends <= 1; sends++, steps++) {
            *steps = (struct step){.sender = sender, .sends = sends, .pacer = pacer};
            schedule_step(play, steps, start + phase);
        }
    }
}

void game_play(struct game *game, const struct server *server, int64_t duration)
{
    /* Deliveries that come after the game are still checked, and refer to this. */
    struct play *play = allocate(1, sizeof(*play));
    crowd_set_polling(game->traffic->crowd, true);
    int64_t start = now() + FRAME;
    int64_t from = start + (server->entrant->is_paced ? PACED_WARM_UP : WARM_UP);
    *play = (struct play){.game = game,
                          .epoch = read_clock(CLOCK_REALTIME) - now(),
                          .from = from,
                          .until = from + duration,
                          .seed = {1}};
    add_players(play, start);

    play_until(play, play->from);
    int64_t cpu = server_cpu(server), busy = play->busy;
    play_until(play, play->until);
    game->broker_share = (double)(server_cpu(server) - cpu) / (double)duration;
    game->generator_share = (double)(play->busy - busy) / (double)duration;
    play_until(play, play->until + COOL_DOWN);

    uint64_t missing = play->expected - game->ages.count;
    if (missing > 0)
        histogram_add(&game->ages, SECOND, missing);
    game->total_age += (double)missing * SECOND;
    play->until = play->from;
    crowd_set_polling(game->traffic->crowd, false);
}
