/* embedded.h - a file that build-aux/embed compiled into the program.
 *
 * An array of them ends in one without a name. The content is followed by a NUL. */
#pragma once

#include "base/bytes.h"

struct embedded {
    const char *name;
    struct bytes content;
};
