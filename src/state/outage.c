#include "state/outage.h"

#include "base/file.h"
#include "state/folder.h"

#include <fcntl.h>
#include <unistd.h>

#define MARK "database-away"
#define PROBE_EVERY (5 * SECOND)

enum outage outage_check(const struct config *config)
{
    AUTO(arena) struct arena arena = { 0 };
    const char *path = path_resolve(&arena, config->state_dir, MARK);
    struct stat status;

    if (stat(path, &status) != 0)
        return OUTAGE_NONE;
    /* A mark from the future is as good as an old one. */
    if ((clock_now() - status.st_mtime * SECOND) / PROBE_EVERY == 0)
        return OUTAGE_STANDING;
    utimensat(AT_FDCWD, path, NULL, 0);
    return OUTAGE_TO_PROBE;
}

void outage_begin(const struct config *config)
{
    struct error ignored; /* the spool will fail too, and say why */
    AUTO(fd) int fd = state_open(config->state_dir, MARK, O_WRONLY, &ignored);

    if (fd >= 0)
        futimens(fd, NULL);
}

void outage_end(const struct config *config)
{
    AUTO(arena) struct arena arena = { 0 };
    unlink(path_resolve(&arena, config->state_dir, MARK));
}
