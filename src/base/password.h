/* password.h - a password's scrypt hash, as scrypt$LOG2N$R$P$SALT$HASH with the last two in hex. */
#pragma once

#include "base/bytes.h"

const char *password_hash(struct arena *arena, struct bytes password);
bool password_is_hash(const char *text);
bool password_matches(const char *hash, struct bytes password);
