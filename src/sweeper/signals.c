#include "sweeper/signals.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

static int wake_pipe[2] = { -1, -1 };
static volatile sig_atomic_t asked_to_stop;

static void on_signal(int number)
{
    const int saved = errno;

    if (number != SIGCHLD)
        asked_to_stop = 1;
    const ssize_t written = write(wake_pipe[1], "", 1);
    (void)written; /* a full pipe wakes the loop as well */
    errno = saved;
}

bool signals_catch(struct error *err)
{
    const struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_RESTART };
    struct sigaction hangup;
    sigset_t none;

    if (pipe2(wake_pipe, O_CLOEXEC | O_NONBLOCK) != 0)
        return file_error(err, "make", "a pipe");
    sigaction(SIGCHLD, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGHUP, NULL, &hangup);
    if (hangup.sa_handler != SIG_IGN) /* as it is under nohup */
        sigaction(SIGHUP, &action, NULL);
    signal(SIGPIPE, SIG_IGN);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    return true;
}

void signals_watch(struct waiting *waiting)
{
    waiting_for(waiting, (struct pollfd){ .fd = wake_pipe[0], .events = POLLIN });
}

void signals_acknowledge(void)
{
    char bytes[256];
    while (read(wake_pipe[0], bytes, sizeof bytes) == sizeof bytes)
        continue;
}

bool signals_asked_to_stop(void)
{
    return asked_to_stop;
}
