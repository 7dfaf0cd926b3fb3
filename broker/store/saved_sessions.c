/*
 * saved_sessions.c - the file in which a broker that stops leaves its sessions for the next one.
 *
 * The file is these, in order. Every format keeps the first two and the last as they are.
 *
 *     MAGIC
 *     the format, the version floor and the origin, as MessagePack integers
 *     the core's records
 *     the XXH3 of all that came before, in 8 bytes, big-endian
 *
 * Sessions that have run on elsewhere since they were saved would resume with messages missing or
 * repeated. Two values rule that out. Every broker that opens cache.db raises its version floor,
 * so the floor shows whether the database was used or replaced. The origin is the time at which
 * the file was created, which no copy shares, so it shows a backup of the whole directory.
 */
#include "broker/store/saved_sessions.h"

#include "broker/base/container.h"
#include "proto/pack.h"
#include "proto/scan.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define NAME "saved-sessions"
#define TEMPORARY_NAME NAME ".new"
#define MAGIC "crier sessions\n"

/*
 * Returns the file's origin, or 0. Unlike the time of the last change, the time of creation stays
 * the same when an installer or a container's runtime sets the owner. On a file system that does
 * not keep it, the time at which cache.db last changed has to serve.
 */
static uint64_t read_origin(const struct data_directory *directory, int fd)
{
    struct statx status;
    if (statx(fd, "", AT_EMPTY_PATH, STATX_BTIME, &status) != 0)
        return 0;
    bool has_birth = (status.stx_mask & STATX_BTIME) != 0 && status.stx_btime.tv_sec > 0;
    if (!has_birth && statx(directory->fd, "cache.db", 0, STATX_CTIME, &status) != 0)
        return 0;
    struct statx_timestamp time = has_birth ? status.stx_btime : status.stx_ctime;
    return (uint64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

/* ---- Reading. Each function returns NULL, or why the sessions cannot be used. ---- */

static bool take_checksum(struct span *bytes)
{
    XXH64_canonical_t expected;
    if (bytes->size < sizeof(expected))
        return false;
    bytes->size -= sizeof(expected);
    XXH64_canonicalFromHash(&expected, XXH3_64bits(bytes->data, bytes->size));
    return memcmp(&expected, span_end(*bytes), sizeof(expected)) == 0;
}

static const char *restore_from_bytes(struct broker *broker, const struct data_directory *directory,
                                      uint64_t real_origin, struct span bytes)
{
    uint64_t format, version_floor, origin;
    if (!take_checksum(&bytes) || !span_starts_with(bytes, span_of(MAGIC)))
        return "the file is damaged or truncated";
    bytes = span_skip(bytes, strlen(MAGIC));
    if (!crier_take_uint(&format, &bytes) || format > SAVED_SESSIONS_FORMAT)
        return "a newer crierd wrote the file, in a format that this one does not know";
    if (!crier_take_uint(&version_floor, &bytes) || !crier_take_uint(&origin, &bytes))
        return "the file's header is malformed";
    if (version_floor != directory->version_floor)
        return "the file is stale: cache.db has been used or replaced since it was written";
    if (origin != real_origin || origin == 0)
        return "the file is a copy, such as a restored backup, and so may be stale";
    return broker_restore_sessions(broker, bytes);
}

static const char *restore_from_file(struct broker *broker, const struct data_directory *directory,
                                     int fd, uint64_t origin)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return strerror(errno);
    size_t size = (size_t)status.st_size;
    if (size == 0)
        return "the file is empty";
    void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (bytes == MAP_FAILED)
        return strerror(errno);
    const char *problem = restore_from_bytes(broker, directory, origin, (struct span){bytes, size});
    munmap(bytes, size);
    return problem;
}

static void log_outcome(struct broker *broker, const struct data_directory *directory,
                        const char *problem)
{
    if (problem == NULL)
        log_line(broker_logger(broker), LOG_LEVEL_INFO,
                 "restored %" PRIu64 " sessions from %s/" NAME, broker_stats(broker).total.restored,
                 directory->path);
    else
        log_line(broker_logger(broker), LOG_LEVEL_ERROR,
                 "%s/" NAME " was removed without being used: %s. Its clients will get new "
                 "sessions, and be told of a gap",
                 directory->path, problem);
}

/* The file is gone for good before it is read, so that no crash can bring its sessions back. */
enum saved_sessions saved_sessions_take(struct broker *broker,
                                        const struct data_directory *directory, bool are_wanted)
{
    unlinkat(directory->fd, TEMPORARY_NAME, 0);
    int fd = openat(directory->fd, NAME, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    int open_error = errno;
    if (fd < 0 && open_error == ENOENT)
        return SESSIONS_ABSENT;
    uint64_t origin = fd >= 0 ? read_origin(directory, fd) : 0;

    enum saved_sessions outcome = SESSIONS_STUCK;
    if (unlinkat(directory->fd, NAME, 0) == 0 && fsync(directory->fd) == 0) {
        const char *problem = !are_wanted ? "keep-sessions is not set"
                              : fd < 0    ? strerror(open_error)
                                          : restore_from_file(broker, directory, fd, origin);
        log_outcome(broker, directory, problem);
        outcome = problem == NULL ? SESSIONS_RESTORED : SESSIONS_DISCARDED;
    } else {
        log_line(broker_logger(broker), LOG_LEVEL_ERROR,
                 "cannot remove %s/" NAME ": %s. Saved sessions must be used once only, so remove "
                 "the file or the cause, and start again",
                 directory->path, strerror(errno));
    }
    if (fd >= 0)
        close(fd);
    return outcome;
}

/* ---- Writing ---- */

struct writer {
    XXH3_state_t checksum;
    struct byte_sink sink;
    int fd;
    int error; /* The first failure had this errno. Nothing is written after it. */
};

static void write_bytes(struct byte_sink *sink, struct span bytes)
{
    struct writer *writer = CONTAINER_OF(sink, struct writer, sink);
    XXH3_64bits_update(&writer->checksum, bytes.data, bytes.size);
    while (bytes.size > 0 && writer->error == 0) {
        ssize_t count = write(writer->fd, bytes.data, bytes.size);
        if (count >= 0)
            bytes = span_skip(bytes, (size_t)count);
        else if (errno != EINTR)
            writer->error = errno;
    }
}

/* Returns 0 or an errno. */
static int write_contents(struct broker *broker, const struct data_directory *directory, int fd)
{
    struct writer writer = {.sink = {write_bytes}, .fd = fd};
    XXH3_64bits_reset(&writer.checksum);

    uint8_t space[64]; /* This exceeds the longest header, so the buffer never grows. */
    struct crier_buffer header = {.data = space, .capacity = sizeof(space)};
    crier_buffer_append(&header, span_of(MAGIC));
    crier_pack_uint(&header, SAVED_SESSIONS_FORMAT);
    crier_pack_uint(&header, directory->version_floor);
    crier_pack_uint(&header, read_origin(directory, fd));
    write_bytes(&writer.sink, crier_buffer_span(&header));
    if (!broker_save_sessions(broker, &writer.sink))
        return ENOMEM;

    XXH64_canonical_t checksum;
    XXH64_canonicalFromHash(&checksum, XXH3_64bits_digest(&writer.checksum));
    write_bytes(&writer.sink, SPAN_OF_OBJECT(&checksum));
    return writer.error != 0 || fsync(fd) == 0 ? writer.error : errno;
}

bool saved_sessions_write(struct broker *broker, const struct data_directory *directory)
{
    int fd = openat(directory->fd, TEMPORARY_NAME, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    int error = fd >= 0 ? write_contents(broker, directory, fd) : errno;
    if (fd >= 0)
        close(fd);
    if (error == 0 && (renameat(directory->fd, TEMPORARY_NAME, directory->fd, NAME) != 0 ||
                       fsync(directory->fd) != 0))
        error = errno;

    if (error == 0)
        return true;
    unlinkat(directory->fd, TEMPORARY_NAME, 0);
    log_line(broker_logger(broker), LOG_LEVEL_ERROR, "cannot save the sessions in %s/" NAME ": %s",
             directory->path, strerror(error));
    return false;
}
