/*
 * player.c - a game that has a key and a will, and plays until it is killed or replaced.
 *
 * Usage: player ADDRESS TOPIC. It uses only what release 0.1.0 has.
 */
#include <crier/crier.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    crier *bus;
    crier_options options = {.size = sizeof(options), .name = "ann", .key = "ann"};
    if (argc != 3 || crier_open(&bus, argv[1], &options) < 0 ||
        crier_set_will(bus, argv[2], CRIER_ARGS("offline"), 0, 0) < 0 ||
        crier_dispatch(bus, argv[2], CRIER_ARGS("online")) < 0) {
        fputs("player: cannot start\n", stderr);
        return 1;
    }
    while (crier_wait(bus, 1) >= 0)
        continue;
    return 0;
}
