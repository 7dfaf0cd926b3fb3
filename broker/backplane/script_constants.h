/*
 * script_constants.h - names and numbers that both C and the scripts use, as macros for their text.
 */
#ifndef CRIER_BACKPLANE_SCRIPT_CONSTANTS_H
#define CRIER_BACKPLANE_SCRIPT_CONSTANTS_H

/* These channels follow the root "PREFIX:1:DB:". */
#define CHANNEL_OF_PATTERN "topic:"
#define CHANNEL_OF_INBOX "broker:"
#define CHANNEL_OF_ALL "brokers"

/* These channels follow "PREFIX:2:DB:". */
#define CHANNEL_OF_CHANGES "change:"
#define CHANNEL_OF_PEERS "brokers"
#define CHANNEL_OF_CENSUS "census" /* Nothing is published here; only its subscribers count. */

/* One script removes this many owned entries at most. */
#define MAX_RELEASED 100

/* A broker that has not renewed its lease for this long loses its owned entries. */
#define OWNER_LEASE_MS 6000

/* The record of a session's key expires this long after its last renewal. */
#define KEY_RECORD_S 3600

#define TEXT_OF(macro) TEXT_OF_VALUE(macro)
#define TEXT_OF_VALUE(value) #value

#endif
