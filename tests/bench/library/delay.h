/*
 * delay.h - a proxy that delays the bytes of one connection, as a distant network would.
 */
#ifndef CRIER_BENCH_LIBRARY_DELAY_H
#define CRIER_BENCH_LIBRARY_DELAY_H

/*
 * Returns an address for one client. Each way, a packet takes `delay` and a random part of
 * `jitter`, and none overtakes another. The proxy's thread ends when either side closes.
 */
const char *delay_start(const char *server, double delay, double jitter);

#endif
