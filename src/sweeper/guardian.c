#include "sweeper/guardian.h"

#include "base/file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MOST_GROUPS = 4096,
    MOST_INHERITED_FDS = 8192,
};

/* The guardian is forked from a program that may have threads, so it allocates nothing. */
struct ward {
    pid_t groups[MOST_GROUPS];
    size_t count;
    usec deadline;
    char order; /* of the line being read: +GROUP, -GROUP or @DEADLINE */
    int64_t number;
};

static void kill_groups(struct ward *ward)
{
    while (ward->count)
        kill(-ward->groups[--ward->count], SIGKILL);
}

static void obey(struct ward *ward)
{
    if (ward->order == '@')
        ward->deadline = ward->number;
    if (ward->order == '+' && ward->number > 1 && ward->count < MOST_GROUPS)
        ward->groups[ward->count++] = (pid_t)ward->number;
    for (size_t i = 0; ward->order == '-' && i < ward->count; i++)
        if (ward->groups[i] == ward->number)
            ward->groups[i] = ward->groups[--ward->count];
}

static void take_byte(struct ward *ward, char byte)
{
    if (byte >= '0' && byte <= '9') {
        ward->number = ward->number * 10 + (byte - '0');
    } else if (byte == '\n') {
        obey(ward);
    } else {
        ward->order = byte;
        ward->number = 0;
    }
}

static _Noreturn void guard(int orders)
{
    static struct ward ward = { .deadline = NEVER };
    char bytes[4 * KIB];

    setsid(); /* out of reach of what is sent to the sweeper's group */
    signal(SIGTERM, SIG_IGN);
    signal(SIGINT, SIG_IGN);
    signal(SIGHUP, SIG_IGN);
    for (int fd = 0; fd < MOST_INHERITED_FDS; fd++)
        if (fd != orders)
            close(fd);

    for (ssize_t got = 1; got > 0;) {
        struct pollfd watch = { .fd = orders, .events = POLLIN };
        const int ready = poll(&watch, 1, clock_poll_timeout(ward.count ? ward.deadline : NEVER));
        if (ready == 0 && clock_monotonic() >= ward.deadline)
            kill_groups(&ward);
        if (ready <= 0)
            continue;
        got = read(orders, bytes, sizeof bytes);
        for (ssize_t i = 0; i < got; i++)
            take_byte(&ward, bytes[i]);
    }
    kill_groups(&ward);
    _exit(0);
}

static void tell(const struct guardian *guardian, char order, int64_t number)
{
    if (guardian->pid)
        dprintf(guardian->pipe, "%c%" PRId64 "\n", order, number);
}

bool guardian_ensure(struct guardian *guardian, struct error *err)
{
    int ends[2];

    if (guardian->pid && waitpid(guardian->pid, NULL, WNOHANG) == 0)
        return true;
    if (guardian->pid)
        close(guardian->pipe);
    guardian->pid = 0;
    if (pipe2(ends, O_CLOEXEC) != 0)
        return file_error(err, "make", "a pipe");

    const pid_t pid = fork();
    if (pid == 0)
        guard(ends[0]);
    if (pid < 0) {
        file_error(err, "start", "a process");
        close(ends[1]);
    } else {
        *guardian = (struct guardian){ pid, ends[1], guardian->deadline };
        tell(guardian, '@', guardian->deadline ? guardian->deadline : NEVER);
    }
    close(ends[0]);
    return pid > 0;
}

void guardian_sign_out(const struct guardian *guardian, pid_t group)
{
    tell(guardian, '-', group);
}

void guardian_set_deadline(struct guardian *guardian, usec monotonic)
{
    guardian->deadline = monotonic;
    tell(guardian, '@', monotonic);
}

void guardian_cleanup(struct guardian *guardian)
{
    if (!guardian->pid)
        return;
    close(guardian->pipe);
    waitpid(guardian->pid, NULL, 0);
    guardian->pid = 0;
}
