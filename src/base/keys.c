#include "base/keys.h"

#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/pem.h>

static void key_cleanup(EVP_PKEY **key)
{
    EVP_PKEY_free(*key);
    ERR_clear_error(); /* or libpq and libcurl would find our errors in their thread's queue */
}

static void digest_cleanup(EVP_MD_CTX **context)
{
    EVP_MD_CTX_free(*context);
}

static void stream_cleanup(BIO **stream)
{
    BIO_free(*stream);
}

struct bytes keys_sign_rsa(struct arena *arena, struct bytes pem, struct bytes message)
{
    AUTO(stream) BIO *stream = BIO_new_mem_buf(pem.data, (int)pem.len);
    /* With a passphrase given, OpenSSL never asks the terminal for one. */
    AUTO(key) EVP_PKEY *key = PEM_read_bio_PrivateKey(stream, NULL, NULL, (char[]){ "" });
    AUTO(digest) EVP_MD_CTX *context = EVP_MD_CTX_new();

    if (!key || EVP_PKEY_base_id(key) != EVP_PKEY_RSA)
        return NO_BYTES;

    size_t size = (size_t)EVP_PKEY_size(key);
    unsigned char *signature = NEW_ARRAY(arena, unsigned char, size);
    if (EVP_DigestSignInit(context, NULL, EVP_sha256(), NULL, key) != 1 ||
        EVP_DigestSign(context, signature, &size, (const unsigned char *)message.data,
                       message.len) != 1)
        return NO_BYTES;
    return (struct bytes){ (const char *)signature, size };
}
