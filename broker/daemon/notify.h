/*
 * notify.h - status notifications for systemd. They do nothing unless NOTIFY_SOCKET is set.
 */
#ifndef CRIER_DAEMON_NOTIFY_H
#define CRIER_DAEMON_NOTIFY_H

#include <stdint.h>

/* `status` is one line, which `systemctl status` shows. */
void notify_ready(const char *status);
void notify_reloading(void);
void notify_stopping(void);

/* The broker drains before it stops, and asks for this much time to exit. */
void notify_draining(uint64_t within_ms);

#endif
