dist_man_MANS += man/crier-protocol.7
