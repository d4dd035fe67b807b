/* Runs each target on its files under $HOOKWELL_CORPUS, whole and cut short at every byte. */
#include "fuzz.h"

#include "base/file.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void run(const struct target *target, struct bytes input)
{
    AUTO(arena) struct arena arena = { 0 };
    char *copy = NEW_ARRAY(&arena, char, input.len); /* no NUL, so that ASan sees an overrun */

    memcpy(copy, input.data, input.len);
    target->run(&arena, (struct bytes){ copy, input.len });
}

static void replay(const struct target *target, const char *corpus)
{
    AUTO(arena) struct arena arena = { 0 };
    glob_t files;
    struct error err;

    REQUIRE(glob(arena_printf(&arena, "%s/%s/*", corpus, target->name), 0, NULL, &files) == 0);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        struct bytes input;
        fprintf(stderr, "%s\n", files.gl_pathv[i]);
        REQUIRE(file_read(&arena, files.gl_pathv[i], MIB, &input, &err));
        for (size_t len = 0; len <= input.len; len++)
            run(target, (struct bytes){ input.data, len });
    }
    globfree(&files);
}

int main(void)
{
    const char *corpus = getenv("HOOKWELL_CORPUS");

    REQUIRE(corpus);
    for (const struct target *target = fuzz_targets; target->name; target++)
        replay(target, corpus);
    return EXIT_SUCCESS;
}
