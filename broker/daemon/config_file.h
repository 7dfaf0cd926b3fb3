/*
 * config_file.h - the settings and users in a configuration file. See crierd.conf(5).
 */
#ifndef CRIER_DAEMON_CONFIG_FILE_H
#define CRIER_DAEMON_CONFIG_FILE_H

#include "broker/core/users.h"
#include "broker/daemon/settings.h"

/* Only on success: apply the file to `settings`, and give its users, or NULL if it has none. */
bool config_file_read(const char *path, struct settings *settings, struct users **users,
                      struct problem *problem);

#endif
