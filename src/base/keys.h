/* keys.h - public-key signatures from OpenSSL. */
#pragma once

#include "base/bytes.h"

/* RSA PKCS#1 v1.5 over SHA-256. NO_BYTES unless `pem` is an RSA private key. */
struct bytes keys_sign_rsa(struct arena *arena, struct bytes pem, struct bytes message);
