/* libFuzzer's entry. $FUZZ_TARGET names the target. */
#include "fuzz.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO(arena) struct arena arena = { 0 };
    const struct target *target = fuzz_targets;

    while (target->name && !bytes_is(bytes_of(getenv("FUZZ_TARGET")), target->name))
        target++;
    REQUIRE(target->name);
    target->run(&arena, (struct bytes){ (const char *)data, size });
    return 0;
}
