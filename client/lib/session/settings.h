/*
 * settings.h - the token and the will, which HELLO states and a request can change.
 *
 * HELLO always states the newest value. If a session refuses a change, the value that was accepted
 * last becomes the newest again, because a HELLO with the refused one would be refused too.
 */
#ifndef CRIER_SESSION_SETTINGS_H
#define CRIER_SESSION_SETTINGS_H

#include "client/lib/session/encode.h"
#include "client/lib/session/state.h"

void crier_settings_init(struct crier_settings *settings);
void crier_settings_free(struct crier_settings *settings);

/*
 * Both set the value for the connections that begin from now on, and return 0, or a negative code
 * with nothing done. `lifetime` is how long the token has left, or 0 if that is not known. A NULL
 * `will` removes the will; the op and the id of any other are not used.
 */
int crier_settings_set_token(struct crier_engine *engine, const char *token, double lifetime);
int crier_settings_set_will(struct crier_engine *engine, const struct crier_outgoing *will,
                            const struct crier_store_options *options);

/* Send the setting's newest value to the current session too. */
void crier_setting_send(struct crier_engine *engine, struct crier_setting *setting);

/* The broker has accepted our HELLO. */
void crier_settings_on_welcome(struct crier_settings *settings, bool is_resumed);

/* The broker has dropped the will, which this user may no longer leave. */
void crier_settings_on_will_revoked(struct crier_settings *settings, struct span topic);

/* Report CRIER_TOKEN_EXPIRING. Call this once `warning_time` has come. */
void crier_settings_warn(struct crier_engine *engine);

#endif
