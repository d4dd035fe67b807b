#include "sweeper/chores.h"

#include "base/text.h"
#include "state/ring.h"
#include "store/endpoints.h"
#include "store/figures.h"

#include <sys/utsname.h>

static bool note_sweep(struct db *db, struct error *err)
{
    AUTO(arena) struct arena arena = { 0 };
    struct utsname machine = { 0 };

    uname(&machine);
    return figures_note_sweep(db, text_escape(&arena, bytes_of(machine.nodename), TEXT_ASCII), err);
}

bool chores_step(struct chores *chores, const struct config *config, struct db *db,
                 struct error *err)
{
    if (clock_monotonic() >= chores->next_round) {
        if (!note_sweep(db, err))
            return false;
        chores->next_round = clock_monotonic() + config->sweep_every;
        chores->pruning = chores->forgetting = chores->tallying = true;
        ring_expire(config);
    }
    if (chores->forgetting) {
        int64_t given_up = 0;
        const bool fine = endpoints_forget_removed(db, &given_up, err);
        chores->forgetting = given_up;
        return fine;
    }
    if (chores->tallying)
        return figures_tally(db, &chores->tallying, err);
    if (!chores->pruning)
        return true;

    const bool pruned = upkeep_prune(db, &chores->retention, config->keep, config->keep_keys, err);
    chores->pruning = chores->retention.started;
    return pruned;
}

bool chores_are_pending(const struct chores *chores)
{
    return chores->pruning;
}

void chores_cleanup(struct chores *chores)
{
    arena_cleanup(&chores->retention.arena);
}
