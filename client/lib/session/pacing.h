/*
 * pacing.h - telling the pacer what each poll read, and sending the PACE frames that it asks for.
 *
 * Pacing sleeps while no messages come, so that an idle poll does not pay for it.
 */
#ifndef CRIER_SESSION_PACING_H
#define CRIER_SESSION_PACING_H

#include "client/lib/session/state.h"

/* Call the first as HELLO goes out, and the second when the broker has accepted it. */
void crier_pacing_on_hello(struct crier_engine *engine);
void crier_pacing_on_welcome(struct crier_engine *engine);

/* A session is resuming, so turn each PACE that will be sent again into one that paces nothing. */
void crier_pacing_void_stale_frames(struct crier_engine *engine);

/* Count a frame that was read. `may_wait` says whether a pacing broker would have held it back. */
static inline void crier_pacing_on_frame(struct crier_pacing *pacing, size_t size, bool may_wait)
{
    if (may_wait) {
        pacing->bytes += size;
        pacing->is_awake = true;
    } else {
        pacing->has_urgent_frame = true;
    }
}

/*
 * Call this at the end of each crier_poll() while `is_awake`, with the time at which the poll
 * began. Returns true if a PACE was added to the stream, which must then be written at once.
 */
bool crier_pacing_on_poll(struct crier_engine *engine, double began);

/* The program is about to wait for messages, so end any pacing and forget its frames. */
void crier_pacing_interrupt(struct crier_engine *engine);

/* Never pace this client again. Its next poll is due at once if it is being paced. */
void crier_pacing_turn_off(struct crier_engine *engine);

#endif
