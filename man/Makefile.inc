dist_man_MANS += man/crier-protocol.7
dist_man_MANS += man/crier.7
dist_man_MANS += man/crier-public.7
dist_man_MANS += man/crier-operations.7
dist_man_MANS += man/crier-architecture.7
