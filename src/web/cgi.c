#include "web/gateway.h"

#include "base/file.h"
#include "base/log.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool web_is_cgi(void)
{
    return getenv("GATEWAY_INTERFACE") && !web_is_fastcgi();
}

static ssize_t read_standard_input(struct web_input *input, char *into, size_t size)
{
    (void)input;
    return read(STDIN_FILENO, into, size);
}

static void cgi_serve(const struct web_application *application)
{
    AUTO(arena) struct arena arena = { 0 };
    struct web_input input = { .read = read_standard_input, .variables = environ };
    const struct gateway_output output = gateway_exchange(&arena, application, &input);

    if (!file_write_fd(STDOUT_FILENO, output.head) || !file_write_fd(STDOUT_FILENO, output.body))
        log_line("cannot answer the web server: %s", strerror(errno));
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

    if (web_is_fastcgi())
        fastcgi_serve(application);
    else
        cgi_serve(application);
}
