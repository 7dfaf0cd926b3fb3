bin_PROGRAMS += broker/crierd
broker_crierd_SOURCES = \
	broker/daemon/command_line.c broker/daemon/command_line.h \
	broker/daemon/config_file.c broker/daemon/config_file.h \
	broker/daemon/configuration.c broker/daemon/configuration.h \
	broker/daemon/descriptors.c broker/daemon/descriptors.h \
	broker/daemon/endpoints.c broker/daemon/endpoints.h \
	broker/daemon/environment.c broker/daemon/environment.h \
	broker/daemon/exposition.c broker/daemon/exposition.h \
	broker/daemon/health_check.c broker/daemon/health_check.h \
	broker/daemon/ini_file.c broker/daemon/ini_file.h \
	broker/daemon/main.c \
	broker/daemon/metrics.c broker/daemon/metrics.h \
	broker/daemon/nearest.c broker/daemon/nearest.h \
	broker/daemon/notify.c broker/daemon/notify.h \
	broker/daemon/problem.c broker/daemon/problem.h \
	broker/daemon/secret_file.c broker/daemon/secret_file.h \
	broker/daemon/service.c broker/daemon/service.h \
	broker/daemon/settings.c broker/daemon/settings.h \
	broker/daemon/stderr_log.c broker/daemon/stderr_log.h \
	broker/daemon/tls_context.c broker/daemon/tls_context.h \
	broker/daemon/tokens_section.c broker/daemon/tokens_section.h \
	broker/daemon/user_section.c broker/daemon/user_section.h \
	broker/daemon/values.c broker/daemon/values.h
broker_crierd_LDADD = $(BROKER_LIBS) $(BROKER_SYSTEM_LIBS) $(SYSTEMD_LIBS)
broker_crierd_DEPENDENCIES = $(BROKER_LIBS)

dist_man_MANS += man/crierd.8 man/crierd.conf.5

# The sample goes with the documentation, so that an install never overwrites an operator's own file.
sampledir = $(docdir)
dist_sample_DATA = broker/daemon/crierd.conf broker/daemon/alerts.yml

# The unit is Type=notify, which a crierd built without libsystemd would never satisfy.
if HAVE_SYSTEMD
unitdir = $(prefix)/lib/systemd/system
unit_DATA = broker/daemon/systemd/crierd.service
sysusersdir = $(prefix)/lib/sysusers.d
dist_sysusers_DATA = broker/daemon/systemd/crier.conf
endif
EXTRA_DIST += broker/daemon/Containerfile broker/daemon/systemd/crierd.service.in
CLEANFILES += broker/daemon/systemd/crierd.service

broker/daemon/systemd/crierd.service: broker/daemon/systemd/crierd.service.in Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && \
	sed -e 's|@bindir[@]|$(bindir)|g' -e 's|@sysconfdir[@]|$(sysconfdir)|g' \
		$(srcdir)/broker/daemon/systemd/crierd.service.in >$@
