/*
 * notify.c - status notifications for systemd. See sd_notify(3).
 */
#include "broker/daemon/notify.h"

#include <inttypes.h>
#include <time.h>

#ifdef HAVE_SYSTEMD
#include <systemd/sd-daemon.h>
#else
__attribute__((format(printf, 2, 3))) static void sd_notifyf(int unset, const char *format, ...)
{
    (void)unset, (void)format;
}
#endif

void notify_ready(const char *status)
{
    sd_notifyf(0, "READY=1\nSTATUS=%s", status);
}

/* Type=notify-reload needs the time to tell this reload from an earlier one. */
void notify_reloading(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    sd_notifyf(0, "RELOADING=1\nMONOTONIC_USEC=%" PRId64,
               (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000);
}

void notify_stopping(void)
{
    sd_notifyf(0, "STOPPING=1\nSTATUS=stopping");
}

void notify_draining(uint64_t within_ms)
{
    sd_notifyf(0, "STOPPING=1\nSTATUS=draining\nEXTEND_TIMEOUT_USEC=%" PRIu64, within_ms * 1000);
}
