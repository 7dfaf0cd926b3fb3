/*
 * recording.h - the file that record writes and replay reads. crier(1) describes it.
 *
 * A reader passes over keys that it does not know, so adding one needs no new version.
 */
#ifndef CRIER_CLI_RECORDING_H
#define CRIER_CLI_RECORDING_H

#define RECORDING_FORMAT "crier-recording"
#define RECORDING_VERSION 1

#endif
