#include "base/log.h"

#include "base/text.h"

#include <stdio.h>

static _Thread_local struct buffer *captured;

void log_capture(struct buffer *buffer)
{
    captured = buffer;
}

void log_line(const char *format, ...)
{
    AUTO(arena) struct arena scratch = { 0 };
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vprintf(&scratch, format, arguments);
    va_end(arguments);

    const char *line = arena_printf(&scratch, "hookwell: %s\n",
                                    text_printable(&scratch, bytes_of(message), TEXT_LINE));
    if (captured)
        buffer_add_text(captured, line);
    else
        fputs(line, stderr);
}

void log_error(const struct error *err)
{
    if (err->hint[0])
        log_line("%s; %s", err->message, err->hint);
    else
        log_line("%s", err->message);
}
