/*
 * burst.h - the DISPATCHes that were read behind the one being handled.
 *
 * Senders send in bursts, and these shortcuts take the frames that need no reply and raise no
 * error. They stop at any other, and leave it to the table of operations.
 */
#ifndef CRIER_BROKER_BURST_H
#define CRIER_BROKER_BURST_H

#include "broker/core/deliver.h"

static inline bool is_array_tag(uint8_t tag)
{
    return (tag & 0xf0) == 0x90 || tag == 0xdc || tag == 0xdd;
}

/* `run` is the frame at the front of `input`. Add those behind it that differ only in args. */
void burst_extend(struct broker *broker, struct run *run, struct span input);

/* Dispatch the frames at the front of `input` while their topics vary. Returns their size. */
size_t burst_dispatch(struct ticket from, struct span input);

#endif
