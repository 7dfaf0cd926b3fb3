/*
 * pace.h - PACE.
 */
#ifndef CRIER_BROKER_OPS_PACE_H
#define CRIER_BROKER_OPS_PACE_H

#include "broker/core/ops/request.h"

void ops_pace(struct request *request);

#endif
