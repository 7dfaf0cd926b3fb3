/*
 * system.c - time, a seed and fork detection on Linux and macOS.
 */
#include "client/lib/platform/system.h"

#include "client/lib/platform/posix/helpers.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>

static double read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return seconds_of(now);
}

double crier_system_now(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

double crier_system_now_coarse(void)
{
#ifdef CLOCK_MONOTONIC_COARSE
    return read_clock(CLOCK_MONOTONIC_COARSE);
#else
    return crier_system_now();
#endif
}

double crier_system_date(void)
{
    return read_clock(CLOCK_REALTIME);
}

#ifdef __APPLE__

uint64_t crier_system_seed(void)
{
    uint64_t seed;
    arc4random_buf(&seed, sizeof(seed));
    return seed;
}

int *crier_owner_new(void)
{
    return calloc(1, sizeof(int));
}

void crier_owner_free(int *owner)
{
    free(owner);
}

#else

uint64_t crier_system_seed(void)
{
    uint64_t seed;
    return getrandom(&seed, sizeof(seed), GRND_NONBLOCK) > 0 ? seed : (uint64_t)getpid();
}

/* The owner has a page to itself, which the kernel zeroes in a child. Using it costs no call. */
int *crier_owner_new(void)
{
    void *page =
        mmap(NULL, sizeof(int), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED)
        return NULL;
    madvise(page, sizeof(int), MADV_WIPEONFORK);
    return page;
}

void crier_owner_free(int *owner)
{
    if (owner != NULL)
        munmap(owner, sizeof(*owner));
}

#endif

const char *crier_file_problem(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return strerror(errno);
    close(fd);
    return NULL;
}
