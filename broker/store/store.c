/*
 * store.c - the data directory, and the writer thread that keeps disk waits off the event loop.
 *
 * The two threads take turns: the loop submits a batch, and touches neither the batch nor the rows
 * until the writer signals that it has finished.
 */
#include "broker/store/store.h"

#include "broker/base/container.h"
#include "broker/core/broker.h"
#include "broker/store/loader.h"
#include "broker/store/saved_sessions.h"

#include <errno.h>
#include <event2/event.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
    MAX_MEMORY = 16 << 20
};

struct store {
    struct disk disk;
    struct broker *broker;
    struct rows rows;
    int directory_fd; /* The directory is locked while this is open. */
    char directory[PATH_MAX];
    bool keeps_sessions, has_discarded_sessions;

    pthread_t writer;
    bool has_writer;
    sem_t submitted;
    struct transaction batch; /* A batch whose `changes` is NULL tells the writer to exit. */
    int done_fd;
    struct event *done_event;
};

static int64_t epoch_us(const struct broker *broker)
{
    struct timespec wall;
    clock_gettime(CLOCK_REALTIME, &wall);
    return (int64_t)wall.tv_sec * 1000000 + wall.tv_nsec / 1000 - (int64_t)broker_clock(broker);
}

static void *write_batches(void *context)
{
    struct store *store = context;
    for (;;) {
        if (sem_wait(&store->submitted) != 0)
            continue; /* A signal interrupted the wait. */
        if (store->batch.changes == NULL)
            return NULL;
        rows_write(&store->rows, &store->batch);
        eventfd_write(store->done_fd, 1);
    }
}

static void submit_batch(struct disk *disk, const struct disk_row *changes, size_t count,
                         uint64_t version_floor)
{
    struct store *store = CONTAINER_OF(disk, struct store, disk);
    store->batch =
        (struct transaction){changes, count, version_floor, .epoch_us = epoch_us(store->broker)};
    sem_post(&store->submitted);
}

/* Report the result of the current batch, blocking until the writer has finished it. */
static void finish_batch(struct store *store)
{
    eventfd_t count;
    if (eventfd_read(store->done_fd, &count) != 0)
        return;
    broker_on_written(store->broker, store->rows.problem[0] != '\0' ? store->rows.problem : NULL);
}

static void on_done(evutil_socket_t fd, short what, void *store)
{
    (void)fd;
    (void)what;
    finish_batch(store);
}

static bool lock_directory(struct store *store, const char *directory)
{
    struct logger *logger = broker_logger(store->broker);
    if (mkdir(directory, 0700) == 0 || errno == EEXIST)
        store->directory_fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (store->directory_fd >= 0 && flock(store->directory_fd, LOCK_EX | LOCK_NB) == 0)
        return true;
    if (errno == EWOULDBLOCK)
        log_line(logger, LOG_LEVEL_ERROR, "the data directory %s is in use by another crierd",
                 directory);
    else
        log_line(logger, LOG_LEVEL_ERROR, "cannot use %s as the data directory: %s", directory,
                 strerror(errno));
    return false;
}

static bool load_cache(struct store *store, const char *directory)
{
    struct broker *broker = store->broker;
    char path[PATH_MAX + sizeof("/cache.db")];
    /* Debian's SQLite reads a name that begins with "file:" as a URI. */
    snprintf(path, sizeof(path), "%s%s/cache.db", strncmp(directory, "file:", 5) == 0 ? "./" : "",
             directory);
    if (!loader_open(&store->rows, broker, path, store->disk.memory_bytes, epoch_us(broker)))
        return false;
    fsync(store->directory_fd); /* The file may be new. */

    struct stats stats = broker_stats(broker);
    log_line(broker_logger(broker), LOG_LEVEL_INFO, "loaded %zu cached messages from %s",
             (size_t)stats.cached, path);
    if (stats.cache_bytes > broker_limits(broker)->max_cache)
        log_line(broker_logger(broker), LOG_LEVEL_WARNING,
                 "the loaded messages take %zu bytes, more than max-cache: new topics are refused "
                 "until there is space",
                 (size_t)stats.cache_bytes);
    return true;
}

static bool start_writer(struct store *store, struct event_base *loop)
{
    store->done_fd = eventfd(0, EFD_CLOEXEC);
    if (store->done_fd >= 0)
        store->done_event = event_new(loop, store->done_fd, EV_READ | EV_PERSIST, on_done, store);
    if (store->done_event != NULL && event_add(store->done_event, NULL) == 0) {
        errno = pthread_create(&store->writer, NULL, write_batches, store);
        store->has_writer = errno == 0;
    }
    if (!store->has_writer)
        log_line(broker_logger(store->broker), LOG_LEVEL_ERROR,
                 "cannot start the disk writer thread: %s", strerror(errno));
    return store->has_writer;
}

static bool attach_to_broker(struct store *store, bool keeps_sessions)
{
    if (!broker_set_disk(store->broker, &store->disk)) {
        log_line(broker_logger(store->broker), LOG_LEVEL_ERROR, "cannot open %s: out of memory",
                 store->directory);
        return false;
    }
    if (keeps_sessions)
        broker_keep_sessions(store->broker);
    struct data_directory directory = {store->directory_fd, store->directory,
                                       store->rows.floor_at_open};
    enum saved_sessions outcome = saved_sessions_take(store->broker, &directory, keeps_sessions);
    if (outcome == SESSIONS_STUCK)
        return false;
    store->has_discarded_sessions = outcome == SESSIONS_DISCARDED;
    store->keeps_sessions = keeps_sessions;
    return true;
}

struct store *store_open(struct broker *broker, struct event_base *loop, const char *directory,
                         bool keeps_sessions)
{
    struct store *store = malloc(sizeof(*store));
    if (store == NULL) {
        log_line(broker_logger(broker), LOG_LEVEL_ERROR, "cannot open %s: out of memory",
                 directory);
        return NULL;
    }
    *store =
        (struct store){.disk = {submit_batch}, .broker = broker, .directory_fd = -1, .done_fd = -1};
    store->disk.memory_bytes = MIN(MAX_MEMORY, broker_limits(broker)->max_memory / 16);
    sem_init(&store->submitted, 0, 0);
    snprintf(store->directory, sizeof(store->directory), "%s", directory);
    if (lock_directory(store, directory) && load_cache(store, directory) &&
        start_writer(store, loop) && attach_to_broker(store, keeps_sessions))
        return store;
    store_close(store);
    return NULL;
}

bool store_has_discarded_sessions(const struct store *store)
{
    return store != NULL && store->has_discarded_sessions;
}

static void stop_writer(struct store *store)
{
    while (broker_save_now(store->broker, false))
        finish_batch(store);
    /* The changes that a failure left unsaved get one more try. */
    for (bool retry = true; broker_save_now(store->broker, retry); retry = false)
        finish_batch(store);
    broker_set_disk(store->broker, NULL);

    submit_batch(&store->disk, NULL, 0, 0);
    pthread_join(store->writer, NULL);

    /* If this fails, the changes are safe where they are. */
    rows_write(&store->rows,
               &(struct transaction){.version_floor = store->rows.version_floor, .is_last = true});
}

/* Give cache.db a version floor that none of its earlier backups has. */
static bool mark_database(struct store *store)
{
    struct rows *rows = &store->rows;
    rows_write(rows, &(struct transaction){.version_floor = rows->version_floor + 1});
    if (rows->problem[0] != '\0')
        log_line(broker_logger(store->broker), LOG_LEVEL_ERROR,
                 "cannot save the sessions in %s: %s", store->directory, rows->problem);
    return rows->problem[0] == '\0';
}

bool store_close(struct store *store)
{
    if (store == NULL)
        return true;
    if (store->keeps_sessions)
        broker_stop_now(store->broker);
    if (store->has_writer)
        stop_writer(store);
    if (store->done_event != NULL)
        event_free(store->done_event);
    if (store->done_fd >= 0)
        close(store->done_fd);

    bool is_marked = store->keeps_sessions && mark_database(store);
    struct data_directory directory = {store->directory_fd, store->directory,
                                       store->rows.version_floor};
    rows_close(&store->rows);
    bool succeeded =
        !store->keeps_sessions || (is_marked && saved_sessions_write(store->broker, &directory));
    if (store->directory_fd >= 0)
        close(store->directory_fd);
    sem_destroy(&store->submitted);
    free(store);
    return succeeded;
}
