/*
 * recent.c - changes survive a crash at every stage of their way into the rows of their topics.
 */
#include "tests/broker/store/helpers.h"

#include <stdlib.h>

enum {
    TOPICS = 60,
    ROUNDS = 6,
    WRITES_A_ROUND = 60,
    CHANGES_A_WRITE = 40,
    PADDING = 200,
};

/* The topic holds the messages [first] to [last], or none if `first` is the greater. */
static struct topic {
    int first, last;
} topics[TOPICS];

/* With this little memory, 128 KiB of changes are recent, and a group of 32 KiB is not. */
static struct crierd *start_small_broker(const char *directory)
{
    return CRIERD("--data-dir", directory, "--max-memory", "8M", "--max-backlog", "1M",
                  "--max-cache", "4M");
}

/* A few topics change often, and the others seldom. Long topics make the changes large. */
static const char *name_of(size_t index)
{
    return textf("%zu/%s", index, repeated("x", PADDING));
}

static void pack_random_change(struct crier_buffer *frames, struct rng *rng)
{
    size_t index = rng_below(rng, 50) == 0 ? rng_below(rng, TOPICS) : rng_below(rng, 5);
    struct topic *topic = &topics[index];
    if (rng_below(rng, 8) == 0) {
        json_pack_frame(frames, textf("[6, 0, '%s']", name_of(index)));
        topic->first = topic->last + 1;
        return;
    }
    int history = rng_below(rng, 2) == 0 ? 1 : 1 + (int)rng_below(rng, 5);
    topic->last++;
    if (topic->first <= topic->last - history)
        topic->first = topic->last - history + 1;
    json_pack_frame(
        frames, textf("[5, 0, '%s', [%d], {'history': %d}]", name_of(index), topic->last, history));
}

static void change_at_random(struct peer *peer, struct rng *rng)
{
    struct crier_buffer frames = {0};
    for (int write = 0; write < WRITES_A_ROUND; write++) {
        size_t count = rng_below(rng, 30) == 0 ? 5 * CHANGES_A_WRITE : CHANGES_A_WRITE;
        crier_buffer_clear(&frames);
        while (count-- > 0)
            pack_random_change(&frames, rng);
        peer_send_bytes(peer, crier_buffer_span(&frames));
        peer_expect_nothing(peer);
    }
    crier_buffer_free(&frames);
}

static long query_number(const char *directory, const char *sql)
{
    return strtol(run_sql(directory, sql), NULL, 10);
}

TEST(random_changes_are_all_there_after_each_crash_and_the_recent_ones_stay_few)
{
    const char *directory = temp_dir();
    struct rng rng = {1};
    for (size_t i = 0; i < TOPICS; i++)
        topics[i].first = 1;

    struct crierd *broker = start_small_broker(directory);
    long most_recent = 0;
    for (int round = 0; round < ROUNDS; round++) {
        struct peer *peer = peer_open(broker->address, "{}");
        change_at_random(peer, &rng);
        long recent = query_number(directory, "SELECT total(length(changes)) FROM recent");
        most_recent = recent > most_recent ? recent : most_recent;
        crierd_kill(broker);

        broker = start_small_broker(directory);
        peer = peer_open(broker->address, "{}");
        for (size_t i = 0; i < TOPICS; i++)
            assert_history(peer, name_of(i), topics[i].first, topics[i].last);
        peer_close(peer);
    }
    ck_assert_int_gt(most_recent, 64 << 10);
    ck_assert_int_le(most_recent, (128 + 32) << 10);
    crierd_stop(broker);
    ck_assert_int_eq(query_number(directory, "SELECT count(*) FROM recent"), 0);
}
