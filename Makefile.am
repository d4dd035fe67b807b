WARNINGS = -Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wwrite-strings -Wcast-qual -Wundef -Wvla $(WERROR)

AM_CPPFLAGS = -I$(srcdir)/src -D_GNU_SOURCE \
	-DSYSCONFDIR='"$(sysconfdir)"' -DLOCALSTATEDIR='"$(localstatedir)"' \
	$(CRYPTO_CFLAGS) $(PQ_CFLAGS) $(FCGI_CFLAGS) $(YAJL_CFLAGS) $(CURL_CFLAGS) $(ZLIB_CFLAGS)
AM_CFLAGS = -std=c11 -pthread $(WARNINGS) $(SANITIZE)
AM_LDFLAGS = -Wl,--as-needed
ARFLAGS = cr
LDADD = libhookwell.a $(PQ_LIBS) $(CRYPTO_LIBS) $(YAJL_LIBS) $(ZLIB_LIBS)

noinst_LIBRARIES = libhookwell.a
libhookwell_a_SOURCES = \
	src/base/arena.c src/base/arena.h src/base/bytes.c src/base/bytes.h src/base/clock.c \
	src/base/clock.h src/base/crypto.c src/base/crypto.h src/base/embedded.h src/base/encoding.c \
	src/base/encoding.h src/base/error.c src/base/error.h src/base/file.c src/base/file.h \
	src/base/http.c src/base/http.h src/base/json.c src/base/json.h src/base/json_write.c \
	src/base/json_write.h src/base/log.c src/base/log.h src/base/macros.h src/base/text.c \
	src/base/text.h src/base/units.c src/base/units.h \
	src/web/arguments.c src/web/cgi.c src/web/fastcgi.c src/web/gateway.c src/web/gateway.h \
	src/web/web.h \
	src/provider/event.c src/provider/event.h src/provider/github.c src/provider/mercadopago.c \
	src/provider/meta.c src/provider/presets.c src/provider/presets.h src/provider/provider.c \
	src/provider/provider.h src/provider/sample.c src/provider/scheme.c src/provider/scheme.h \
	src/provider/shopify.c src/provider/standard_webhooks.c src/provider/stripe.c \
	src/provider/template.c src/provider/template.h \
	src/config/checks.c src/config/config.c src/config/config.h src/config/find.c \
	src/config/ini.c src/config/ini.h src/config/routing.c src/config/routing.h \
	src/config/settings.c src/config/settings.h src/config/values.c src/config/watch.c \
	src/config/watch.h \
	src/store/connect.c src/store/connect.h src/store/db.c src/store/db.h src/store/event_row.h \
	src/store/events.c src/store/events.h src/store/failure.c src/store/figures.c \
	src/store/figures.h src/store/inbox.c src/store/inbox.h src/store/migrate.c \
	src/store/query.h src/store/queue.c src/store/queue.h src/store/schema.c src/store/schema.h \
	src/store/sql_handler.c src/store/sql_handler.h src/store/upkeep.c src/store/upkeep.h \
	src/store/wire.c
nodist_libhookwell_a_SOURCES = migrations.c

# Without libcurl: under CGI, loading it would cost every request 2 ms.
pkglibexec_PROGRAMS = hookwell-receiver
hookwell_receiver_LDADD = $(LDADD) $(FCGI_LIBS)
hookwell_receiver_SOURCES = \
	src/receiver/intake.c src/receiver/intake.h src/receiver/main.c src/receiver/receive.c \
	src/receiver/receive.h

bin_PROGRAMS = hookwell
hookwell_LDADD = $(LDADD) $(CURL_LIBS)
hookwell_SOURCES =

migration_files = \
	sql/0001_tables.sql sql/0002_inbox.sql sql/0003_queue.sql sql/0004_handlers.sql \
	sql/0005_upkeep.sql

embed = (cd $(srcdir) && $(SHELL) build-aux/embed $$name $$files) >$@.new && mv $@.new $@

migrations.c: $(migration_files) build-aux/embed Makefile
	$(AM_V_GEN)name=migrations files='$(migration_files)'; $(embed)

CLEANFILES = migrations.c

if HAVE_CHECK
TESTS = unit-tests
check_PROGRAMS = unit-tests
endif
unit_tests_CFLAGS = -std=gnu11 -pthread -Wall $(WERROR) $(SANITIZE) $(CHECK_CFLAGS)
unit_tests_LDADD = $(LDADD) $(CURL_LIBS) $(CHECK_LIBS)
unit_tests_SOURCES =

EXTRA_DIST = LICENSE README.md build-aux/embed $(migration_files) .clang-format .clang-tidy \
	apache docs examples lighttpd scripts tests

dist-hook:
	find $(distdir) -name __pycache__ -o -name node_modules -o -name .deps -o -name '*.o' \
	    -o -name .dirstamp | xargs rm -rf
