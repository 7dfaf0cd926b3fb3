/*
 * pace.c - PACE.
 */
#include "broker/core/ops/pace.h"

#include "broker/core/session/pace.h"

void ops_pace(struct request *request)
{
    struct reply_handle handle = request->handle;
    struct connection *connection = handle.session->connection;
    uint64_t first_us, period_us;
    if (!ops_take_number(&first_us, request, "first_us") ||
        !ops_take_number(&period_us, request, "period_us"))
        return;
    if (first_us > CRIER_MAX_PACE_US || period_us > CRIER_MAX_PACE_US ||
        (period_us > 0 && period_us < CRIER_MIN_PERIOD_US)) {
        broker_refuse(handle, CRIER_CODE_BAD_REQUEST,
                      "PACE takes a first_us of at most %d, and a period_us of 0 or from %d to %d",
                      CRIER_MAX_PACE_US, CRIER_MIN_PERIOD_US, CRIER_MAX_PACE_US);
        return;
    }
    if (period_us == 0) {
        session_stop_pacing(connection);
    } else if (!session_start_pacing(connection, (uint32_t)first_us, (uint32_t)period_us)) {
        broker_refuse_for_memory(handle);
        return;
    }
    broker_reply_nil(handle);
}
