#include "cli/prompt.h"

#include "base/text.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

static struct termios usual;

static void restore_and_end(int number)
{
    tcsetattr(STDIN_FILENO, TCSANOW, &usual); /* NOLINT(bugprone-signal-handler): POSIX allows it */
    _exit(128 + number);
}

bool prompt_has_terminal(void)
{
    return isatty(STDIN_FILENO);
}

const char *prompt_ask(struct arena *arena, const char *question, bool secret)
{
    const bool hides = secret && tcgetattr(STDIN_FILENO, &usual) == 0;
    char *line = NULL;
    size_t size = 0;

    if (hides) {
        struct termios silent = usual;
        silent.c_lflag = (silent.c_lflag & ~(tcflag_t)ECHO) | ECHONL;
        signal(SIGINT, restore_and_end);
        tcsetattr(STDIN_FILENO, TCSANOW, &silent);
    }
    fflush(stdout);
    if (prompt_has_terminal())
        fprintf(stderr, "%s: ", question);

    const bool answered = getline(&line, &size, stdin) > 0;
    const struct bytes text =
        answered ? text_without_bom((struct bytes){ line, strcspn(line, "\r\n") }) : NO_BYTES;
    const char *answer = bytes_dup(arena, secret ? text : bytes_trim(text));
    free(line);
    if (hides) {
        tcsetattr(STDIN_FILENO, TCSANOW, &usual);
        signal(SIGINT, SIG_DFL);
    }
    return answer;
}
