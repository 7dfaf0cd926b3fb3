/*
 * formats.c - a data directory of every format opens whole, however its upgrade is interrupted.
 *
 * The samples stand for the directories that users have, so never regenerate one. Each was left by
 * a killed broker, and so includes a write-ahead log (WAL).
 */
#include "tests/broker/store/helpers.h"

#include <errno.h>
#include <sys/syscall.h>

/* A WAL is a series of frames, each of which is a header and a page. */
enum {
    FRAME_HEADER = 24,
    PAGES_OF_UPGRADE = 5,
    WRITES_OF_UPGRADE = 2 * PAGES_OF_UPGRADE,
};

/* The sample of format 2 was upgraded from that of format 1, so both hold these. */
static void assert_messages_of_format_1(struct peer *peer)
{
    peer_ask(peer, "[6, 1, 'patrol/lobby/ann/score', {'keep': true, 'meta': true}]",
             "[64, 1, {'args': [12], 'sender': '', 'version': 1, 'time_ms': 0}]");
    assert_cached(peer, "patrol/lobby/zoë/status", "['caught', 0.5, true, null, {'k': [-1]}]");
    assert_cached(peer, "expires/in/a/century", "[]");
    assert_cached(peer, "only/in/the/log", "[1]");
    assert_cached(peer, "expired", NULL);
    assert_cached(peer, "pulled", NULL);
}

/* The second start reads the file that the first one upgraded and added to. */
static void assert_upgrades_whole(const char *directory)
{
    struct crierd *broker = CRIERD("--data-dir", directory);
    assert_contains(process_errors(broker->process), "from format 1 to format 3");
    struct peer *peer = peer_open(broker->address, "{}");
    assert_messages_of_format_1(peer);
    peer_ask(peer, "[5, 1, 'new', [1]]", "[64, 1, 0]");
    crierd_kill(broker);

    broker = CRIERD("--data-dir", directory);
    assert_lacks(process_errors(broker->process), "upgraded");
    peer = peer_open(broker->address, "{}");
    assert_messages_of_format_1(peer);
    assert_cached(peer, "new", "[1]");
    peer_close(peer);
    crierd_stop(broker);
}

TEST(a_data_directory_of_format_1_opens_whole)
{
    assert_upgrades_whole(copy_sample(1));
}

TEST(a_backup_of_format_1_opens_whole)
{
    const char *directory = temp_dir();
    run_sql(copy_sample(1), textf("VACUUM INTO '%s/cache.db'", directory));
    assert_upgrades_whole(directory);
}

TEST(a_message_of_format_1_can_begin_a_history)
{
    struct crierd *broker = CRIERD("--data-dir", copy_sample(1));
    struct peer *peer = peer_open(broker->address, "{}");
    peer_ask(peer, "[5, 1, 'only/in/the/log', [2], {'history': 5, 'if_version': 1}]", "[64, 1, 0]");
    peer_close(peer);
    crierd_restart(broker);
    peer = peer_open(broker->address, "{}");
    assert_history(peer, "only/in/the/log", 1, 2);
    peer_close(peer);
    crierd_stop(broker);
}

/* Returns a fault in one of the writes with which the upgrade extends the directory's WAL. */
static struct disk_fault fault_in_upgrade(const char *directory, int write, int error)
{
    size_t wal_size;
    read_file(textf("%s/cache.db-wal", directory), &wal_size);
    unsigned frame = (unsigned)wal_size + (unsigned)write / 2 * (FRAME_HEADER + PAGE);
    return write % 2 == 0 ? (struct disk_fault){SYS_pwrite64, FRAME_HEADER, frame, error}
                          : (struct disk_fault){SYS_pwrite64, PAGE, frame + FRAME_HEADER, error};
}

TEST_EACH(a_kill_at_any_write_of_the_upgrade_loses_nothing, WRITES_OF_UPGRADE)
{
    const char *directory = copy_sample(1);
    struct process *daemon = run_with_fault(directory, fault_in_upgrade(directory, _i, 0));
    ck_assert_int_eq(daemon->status, 128 + SIGSYS);
    assert_upgrades_whole(directory);
}

TEST_EACH(a_full_disk_at_any_write_of_the_upgrade_is_named_and_loses_nothing, WRITES_OF_UPGRADE)
{
    const char *directory = copy_sample(1);
    struct process *daemon = run_with_fault(directory, fault_in_upgrade(directory, _i, ENOSPC));
    ck_assert_int_eq(daemon->status, 1);
    assert_contains(process_errors(daemon), "from format 1 to format 3: database or disk is full");
    assert_upgrades_whole(directory);
}

TEST(a_data_directory_of_format_2_opens_whole)
{
    struct crierd *broker = CRIERD("--data-dir", copy_sample(2));
    struct peer *peer = peer_open(broker->address, "{}");
    assert_messages_of_format_1(peer);
    assert_history(peer, "chat/whole", 1, 3);
    assert_history(peer, "chat/trimmed", 3, 5);
    assert_cached(peer, "owned", NULL);
    peer_ask(peer, "[6, 1, 'top10', {'meta': true}]",
             "[64, 1, {'args': [7], 'sender': 'zoë', 'version': 250335521412524, 'time_ms': "
             "1798273480353}]");
    peer_close(peer);
    crierd_stop(broker);
}

/* The sample was upgraded from that of format 2, and its last changes are all still recent. */
TEST(a_data_directory_of_format_3_opens_whole)
{
    struct crierd *broker = CRIERD("--data-dir", copy_sample(3));
    struct peer *peer = peer_open(broker->address, "{}");
    assert_messages_of_format_1(peer);
    assert_history(peer, "chat/whole", 1, 4);
    assert_history(peer, "chat/trimmed", 5, 6);
    assert_cached(peer, "top10", NULL);
    assert_cached(peer, "recent/expired", NULL);
    peer_ask(peer, "[6, 1, 'recent/twice', {'meta': true}]",
             "[64, 1, {'args': [2], 'sender': 'zoë', 'version': 250370992237176, 'time_ms': "
             "1798282348059}]");
    peer_close(peer);
    crierd_stop(broker);
}
