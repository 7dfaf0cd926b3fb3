noinst_LIBRARIES += broker/store/libstore.a
BACKEND_LIBS += broker/store/libstore.a
broker_store_libstore_a_SOURCES = \
	broker/store/datafile.c broker/store/datafile.h \
	broker/store/loader.c broker/store/loader.h \
	broker/store/recent.c broker/store/recent.h \
	broker/store/rows.c broker/store/rows.h \
	broker/store/saved_sessions.c broker/store/saved_sessions.h \
	broker/store/store.c broker/store/store.h
