/*
 * pressure.c - floods, clients that do not read, and allocations that fail.
 */
#include "tests/client/lib/player.h"

TEST_EACH(a_flood_arrives_whole_and_in_order, 3)
{
    const size_t sizes[] = {10, 7001, 900000};
    const int64_t count = (int64_t)(4000000 / (sizes[_i] + 100));
    struct player *ann = PLAYER("memory:"), *bob = PLAYER("memory:");
    int64_t next = 0;
    crier_subscribe(bob->client, "flood", expect_in_order, &next, 0);
    assert_heard(bob, "");
    send_numbered(ann, "flood", 0, count, sizes[_i]);
    assert_heard(ann, "");
    assert_heard(bob, "");
    ck_assert_int_eq(next, count);
    player_close(ann);
    player_close(bob);
}

TEST(a_client_that_does_not_poll_holds_its_sender_only_briefly_and_is_told_what_it_lost)
{
    const int64_t count = 400;
    struct player *ann = PLAYER("memory:"), *bob = PLAYER("memory:");
    long received = 0;
    crier_subscribe(bob->client, "flood", count_message, &received, 0);
    assert_heard(bob, "");
    for (int64_t sent = 0; sent < count; sent += 50) {
        send_numbered(ann, "flood", sent, 50, 64 << 10);
        assert_heard(ann, "");
    }
    play_until(bob, received + bob->told[CRIER_GAP].total == count);
    ck_assert_int_gt(bob->told[CRIER_GAP].total, 0);
    player_close(ann);
    player_close(bob);
}

/* Each side's pool of chunks still follows its peak, which depends on when the ACKs go out. */
TEST(steady_traffic_reuses_its_memory_and_an_idle_poll_allocates_nothing)
{
    const int frames = 20000;
    struct player *ann = PLAYER("memory:");
    long count = 0;
    crier_subscribe(ann->client, "move", count_message, &count, 0);
    assert_heard(ann, "");
    unsigned long before = allocation_count();
    for (int frame = 0; frame < 10; frame++)
        crier_poll(ann->client, CRIER_FOREVER);
    ck_assert_uint_eq(allocation_count(), before);

    for (int frame = 0; frame < frames; frame++) {
        crier_dispatch(ann->client, "move", CRIER_ARGS(frame, 0.5));
        crier_poll(ann->client, CRIER_FOREVER);
    }
    ck_assert_uint_lt(allocation_count() - before, 500);
    assert_heard(ann, "");
    ck_assert_int_eq(count, frames);
    player_close(ann);
}

static void count_loss(crier *client, const crier_status *status, void *owner)
{
    (void)client;
    *(int *)owner += status->kind != CRIER_CONNECTED;
}

/* Some of these failures close the connection, so this also tests connecting and resuming again. */
TEST(a_failed_allocation_in_the_client_or_the_broker_is_overcome_or_reported)
{
    for (unsigned n = 1;; n++) {
        crier *client = NULL;
        long count = 0;
        int reports = 0;
        crier_options options = {sizeof(options), .on_status = count_loss,
                                 .status_owner = &reports};
        allocation_fail_at(n);
        bool is_sent = crier_open(&client, "memory:", &options) == 0 &&
                       crier_subscribe(client, "score", count_message, &count, 0) > 0 &&
                       crier_dispatch(client, "score", CRIER_ARGS(1)) == 0;
        int rc = is_sent ? crier_sync(client, WAIT_LIMIT) : CRIER_ENOMEM;
        bool has_failed = allocation_disarm();
        require(rc != CRIER_ETIMEDOUT, "allocation %u made the client hang", n);
        require(count == 1 || rc < 0 || reports > 0, "allocation %u lost a message in silence", n);
        crier_close(client, WAIT_LIMIT);
        if (!has_failed) {
            ck_assert_int_eq(count, 1);
            break;
        }
    }
}
