/*
 * libcrier_values.h - converting between args and the JSON of README.md.
 */
#ifndef CRIER_TESTS_LIBCRIER_VALUES_H
#define CRIER_TESTS_LIBCRIER_VALUES_H

#include <crier/crier.h>
#include <json.h>
#include <msgpack.h>

/* Returns the args that a JSON array stands for. They borrow their bytes from `buffer`. */
crier_value args_from_json(msgpack_sbuffer *buffer, json_object *args);

/* Returns a new JSON array. A value that the JSON cannot express becomes null. */
json_object *args_to_json(const crier_message *message);

#endif
