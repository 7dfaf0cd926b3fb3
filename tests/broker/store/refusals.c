/*
 * refusals.c - data directories that stop the start and must be left unchanged.
 */
#include "tests/broker/store/helpers.h"

#include <errno.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/*
 * Returns a directory with a value that spans many pages. A crash leaves a later change in the WAL.
 */
static const char *used_directory(bool crashed)
{
    const char *directory = temp_dir();
    struct crierd *broker = CRIERD("--data-dir", directory);
    struct peer *peer = peer_open(broker->address, "{}");
    peer_ask(peer, textf("[5, 1, 'large', ['%s']]", repeated("x", 10 * PAGE)), "[64, 1, 0]");
    peer_close(peer);
    crierd_stop(broker);
    if (crashed) {
        broker = CRIERD("--data-dir", directory);
        peer = peer_open(broker->address, "{}");
        peer_ask(peer, "[5, 1, 'late', []]", "[64, 1, 0]");
        crierd_kill(broker);
    }
    return directory;
}

static const char *start_error(const char *directory)
{
    struct process *daemon =
        RUN("broker/crierd", "--listen", "127.0.0.1:0", "--data-dir", directory);
    ck_assert_int_eq(daemon->status, 1);
    assert_lacks(process_errors(daemon), "listening");
    return process_errors(daemon);
}

static const char *fingerprint(const char *directory)
{
    const char *script =
        "cd \"$0\" && for f in cache.db cache.db-wal; do [ ! -s $f ] || cksum $f; done";
    return process_output(RUN("sh", "-c", script, directory));
}

static void assert_refused_untouched(const char *directory, const char *advice)
{
    const char *before = fingerprint(directory), *errors = start_error(directory);
    assert_contains(errors, textf("%s/cache.db", directory));
    assert_contains(errors, advice);
    ck_assert_str_eq(fingerprint(directory), before);
}

enum damage {
    ZEROED,
    ZEROED_VALUE,
    ZEROED_PAGE,
    EMPTIED,
    HALVED,
    SHORT_OF_A_BYTE,
    CUT_IN_THE_HEADER,
    TEXT,
    DAMAGE_KINDS
};

static void damage_file(const char *path, enum damage damage)
{
    size_t size;
    char *bytes = read_file(path, &size);
    if (damage == ZEROED)
        memset(bytes, 0, size);
    if (damage == ZEROED_VALUE)
        memset(bytes + size - PAGE / 2 - 3 * PAGE, 0, 100);
    if (damage == ZEROED_PAGE)
        memset(bytes + size - 3 * PAGE, 0, PAGE);
    if (damage == TEXT)
        memset(bytes, 'x', size);
    const size_t sizes[DAMAGE_KINDS] = {
        [HALVED] = size / PAGE / 2 * PAGE, [SHORT_OF_A_BYTE] = size - 1, [CUT_IN_THE_HEADER] = 50};
    write_file(path, bytes, damage == EMPTIED ? 0 : sizes[damage] > 0 ? sizes[damage] : size);
}

TEST_EACH(a_damaged_file_stops_the_start_and_is_never_written_to, 2 * DAMAGE_KINDS)
{
    const char *directory = used_directory(_i >= DAMAGE_KINDS);
    damage_file(textf("%s/cache.db", directory), (enum damage)(_i % DAMAGE_KINDS));
    assert_refused_untouched(directory, "Restore it from a backup");
}

TEST(a_wal_file_without_its_database_stops_the_start)
{
    const char *directory = used_directory(true);
    unlink(textf("%s/cache.db", directory));
    assert_refused_untouched(directory, "the file is missing");
}

TEST(another_programs_database_is_refused)
{
    const char *directory = temp_dir();
    RUN("sqlite3", textf("%s/cache.db", directory),
        "CREATE TABLE cache (topic); PRAGMA user_version = 1");
    assert_refused_untouched(directory, "another program's database");
}

TEST(a_newer_format_is_refused_by_name)
{
    const char *directory = used_directory(false);
    run_sql(directory, "PRAGMA user_version = 4");
    assert_refused_untouched(directory, "has format 4, and this crierd knows formats up to 3");
}

static const struct {
    int format;
    const char *sql;
} alterations[] = {
    {1, "UPDATE cache SET args = x'9100'"},
    {1, "UPDATE cache SET expires_ms = 1"},
    {1, "PRAGMA user_version = 0"},
    {2, "UPDATE cache SET sender = 'eve' WHERE version = 1"},
    {2, "UPDATE cache SET sender = 'eve' WHERE version > 1"},
    {2, "UPDATE cache SET version = version + 1"},
    {2, "UPDATE cache SET time_ms = time_ms + 1"},
    {2, "UPDATE appended SET args = x'9100'"},
    {2, "UPDATE appended SET topic = topic || 's'"},
    {2, "UPDATE appended SET version = version - 1"},
    {2, "UPDATE version_floor SET version = 2"},
    {2, "PRAGMA user_version = 1"},
    {3, "UPDATE recent SET changes = substr(changes, 2)"},
    {3, "UPDATE recent SET id = 0 WHERE id = 2"},
    {3, "UPDATE appended SET args = x'9100'"},
};

TEST_EACH(an_altered_value_stops_the_start_before_any_upgrade, COUNT_OF(alterations))
{
    const char *directory = copy_sample(alterations[_i].format);
    run_sql(directory, alterations[_i].sql);
    assert_refused_untouched(directory, "Restore it from a backup");
}

static void assert_not_called_damage(const char *errors, const char *cause)
{
    assert_contains(errors, cause);
    assert_lacks(errors, "damaged");
    assert_lacks(errors, "backup");
}

static void assert_opens_whole(const char *directory)
{
    struct crierd *broker = CRIERD("--data-dir", directory);
    assert_contains(process_errors(broker->process), "loaded 1 cached");
    crierd_stop(broker);
}

TEST(a_locked_file_is_not_called_damaged)
{
    const char *directory = used_directory(false);
    struct process *holder = process_start(&(struct command){
        .argv = STRINGS("sqlite3", textf("%s/cache.db", directory)), .piped_input = true});
    process_write(holder, "PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE;\n.shell echo held\n");
    process_await_output(holder, "held");
    assert_not_called_damage(start_error(directory),
                             "database is locked (another program is using it)");
    process_end(holder, SIGKILL);
    assert_opens_whole(directory);
}

static void limit_file_size(void *context)
{
    (void)context;
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){PAGE, PAGE});
}

TEST(an_io_error_is_not_called_damage)
{
    const char *directory = used_directory(false);
    struct process *daemon = process_run(&(struct command){
        .argv = STRINGS("broker/crierd", "--listen", "127.0.0.1:0", "--data-dir", directory),
        .prepare = limit_file_size});
    ck_assert_int_eq(daemon->status, 1);
    assert_not_called_damage(process_errors(daemon), "disk I/O error (File too large)");
    assert_opens_whole(directory);
}

/* The first pages hold the schema, the tables, their indexes and the start of the large value. */
TEST_EACH(a_page_that_cannot_be_read_is_not_called_damage, 7)
{
    const char *directory = used_directory(false);
    struct process *daemon =
        run_with_fault(directory, (struct disk_fault){SYS_pread64, PAGE, (unsigned)_i * PAGE, EIO});
    ck_assert_int_eq(daemon->status, 1);
    assert_not_called_damage(process_errors(daemon), "Input/output error");
    assert_opens_whole(directory);
}

TEST(a_wal_file_that_cannot_be_opened_is_not_called_damage)
{
    const char *directory = used_directory(false), *wal = textf("%s/cache.db-wal", directory);
    ck_assert_int_eq(mkdir(wal, 0700), 0);
    assert_not_called_damage(start_error(directory), "unable to open database file");
    ck_assert_int_eq(rmdir(wal), 0);
    assert_opens_whole(directory);
}

TEST(a_second_daemon_on_the_directory_is_refused)
{
    const char *directory = temp_dir();
    struct crierd *first = CRIERD("--data-dir", directory);
    assert_contains(start_error(directory), textf("%s is in use by another crierd", directory));
    crierd_stop(first);
}

TEST(a_file_in_the_place_of_the_directory_is_named)
{
    const char *path = temp_file("plain", "text");
    assert_contains(start_error(path), textf("%s as the data directory: Not a directory", path));
}

TEST(a_crash_while_creating_the_file_does_no_harm)
{
    const char *directory = temp_dir();
    write_file(textf("%s/cache.db.new", directory), "half", 4);
    crierd_stop(CRIERD("--data-dir", directory));
    ck_assert_int_eq(access(textf("%s/cache.db", directory), F_OK), 0);
}
