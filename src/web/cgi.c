#include "web/gateway.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DISCARD_TIME (10 * SECOND)

bool web_is_cgi(void)
{
    return getenv("GATEWAY_INTERFACE") && !web_is_fastcgi();
}

static ssize_t read_standard_input(struct web_input *input, char *into, size_t size)
{
    (void)input;
    return read(STDIN_FILENO, into, size);
}

/* mod_cgid speaks over a socket. Closing that with input unread resets it, and Apache then drops
 * the answer. */
static void discard_input(void)
{
    const usec deadline = clock_monotonic() + DISCARD_TIME;
    struct pollfd watch = { .fd = STDIN_FILENO, .events = POLLIN };
    char unwanted[64 * KIB];

    while (clock_monotonic() < deadline && poll(&watch, 1, clock_poll_timeout(deadline)) > 0)
        if (read(STDIN_FILENO, unwanted, sizeof unwanted) <= 0)
            break;
}

static void cgi_serve(const struct web_application *application)
{
    AUTO(arena) struct arena arena = { 0 };
    struct web_input input = { .read = read_standard_input, .variables = environ };
    const struct gateway_output output = gateway_exchange(&arena, application, &input);

    if (!file_write_fd(STDOUT_FILENO, output.head) || !file_write_fd(STDOUT_FILENO, output.body))
        log_line("cannot answer the web server: %s", strerror(errno));
    if (!input.exhausted)
        discard_input();
    if (application->answered)
        application->answered();
}

void web_serve(const struct web_application *application)
{
    /* A signal that interrupts a read would cut a body short, so these stay blocked. CGI ends by
     * itself, and FastCGI looks at what is pending between requests. */
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGTERM);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGUSR1);
    sigprocmask(SIG_SETMASK, &stops, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); /* a host's limit on file size is then like a full disk */

    if (web_is_fastcgi())
        fastcgi_serve(application);
    else
        cgi_serve(application);
}
