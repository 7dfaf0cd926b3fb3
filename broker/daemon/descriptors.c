/*
 * descriptors.c - the limit on open files.
 */
#include "broker/daemon/descriptors.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    RESERVE = 16,
    OUR_OWN = 48, /* An allowance for the loop, listeners and database. */
};

void descriptors_raise_limit(uint32_t max_clients, struct logger *logger)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return;
    if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max}) == 0)
        limit.rlim_cur = limit.rlim_max;

    uint64_t needed = (uint64_t)max_clients + RESERVE + OUR_OWN;
    if (limit.rlim_cur < needed)
        log_line(logger, LOG_LEVEL_WARNING,
                 "max-clients %" PRIu32 " cannot be reached: it takes %" PRIu64 " descriptors, and "
                 "the limit is %" PRIu64 " (ulimit -Hn, or LimitNOFILE under systemd)",
                 max_clients, needed, (uint64_t)limit.rlim_cur);
}

/* A new descriptor is always the lowest one free, so the reserve is the highest numbers. */
bool descriptors_have_room(int open_fd)
{
    int lowest_free = fcntl(open_fd, F_DUPFD_CLOEXEC, 0);
    if (lowest_free < 0)
        return false;
    close(lowest_free);
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) != 0 ||
           (rlim_t)lowest_free < limit.rlim_cur - MIN(RESERVE, limit.rlim_cur / 8);
}
