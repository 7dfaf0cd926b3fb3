# The game without its main() is a library, so that the tests can run it too.
noinst_LIBRARIES += client/patrol/libpatrol.a
client_patrol_libpatrol_a_SOURCES = \
	client/patrol/app.c client/patrol/app.h \
	client/patrol/backpack.c client/patrol/backpack.h \
	client/patrol/bot.c client/patrol/bot.h \
	client/patrol/camera.c client/patrol/camera.h \
	client/patrol/character.c client/patrol/character.h \
	client/patrol/event_log.c client/patrol/event_log.h \
	client/patrol/game.c client/patrol/game.h \
	client/patrol/guard.c client/patrol/guard.h \
	client/patrol/input.h \
	client/patrol/map.c client/patrol/map.h \
	client/patrol/messages.c client/patrol/messages.h \
	client/patrol/player.c client/patrol/player.h \
	client/patrol/posture.c client/patrol/posture.h \
	client/patrol/prng.h \
	client/patrol/rivals.c client/patrol/rivals.h \
	client/patrol/room.c client/patrol/room.h \
	client/patrol/scenes.c client/patrol/scenes.h \
	client/patrol/scoreboard.c client/patrol/scoreboard.h \
	client/patrol/top_ten.c client/patrol/top_ten.h \
	client/patrol/villager.c client/patrol/villager.h \
	client/patrol/window/window.h
PATROL_LIBS = client/patrol/libpatrol.a client/kit/libcrier-kit.la client/lib/libcrier.la -lm

if HAVE_SDL
client_patrol_libpatrol_a_SOURCES += \
	client/patrol/window/canvas.c client/patrol/window/canvas.h \
	client/patrol/window/draw.h \
	client/patrol/window/hud.c \
	client/patrol/window/minimap.c \
	client/patrol/window/people.c \
	client/patrol/window/scenery.c \
	client/patrol/window/text.c client/patrol/window/text.h \
	client/patrol/window/window.c
PATROL_LIBS += $(SDL_LIBS)
else
client_patrol_libpatrol_a_SOURCES += client/patrol/window/none.c
endif

bin_PROGRAMS += client/patrol/crier-patrol
client_patrol_crier_patrol_SOURCES = \
	client/patrol/main.c client/patrol/options.c client/patrol/options.h \
	client/patrol/system/posix.c client/patrol/system/system.h
client_patrol_crier_patrol_LDADD = $(PATROL_LIBS)

dist_man_MANS += man/crier-patrol.6
EXTRA_DIST += client/patrol/demo client/patrol/screenshot.png client/patrol/CMakeLists.txt \
	client/patrol/system/windows.c client/patrol/system/windows.manifest \
	client/patrol/system/windows.rc

.PHONY: demo
demo: broker/crierd$(EXEEXT) client/cli/crier$(EXEEXT) client/patrol/crier-patrol$(EXEEXT)
	@bash $(srcdir)/client/patrol/demo $(abs_top_builddir)
