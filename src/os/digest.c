#include "os/digest.h"

#include <openssl/evp.h>
#include <stdio.h>

#include "base/checked.h"
#include "os/file.h"

static const char *in_hex(arena *memory, const unsigned char *sum, size_t length, error *err)
{
    char *hex = arena_new(memory, char, 2 * length + 1);
    if (!hex)
        return no_memory(err);
    for (size_t i = 0; i < length; i++)
        snprintf(hex + 2 * i, 3, "%02x", sum[i]);
    return hex;
}

const char *digest_of_bytes(arena *memory, const void *bytes, size_t size, error *err)
{
    unsigned char sum[EVP_MAX_MD_SIZE];
    unsigned length = 0;
    if (!EVP_Digest(bytes, size, sum, &length, EVP_sha256(), NULL))
        return no_memory(err);
    return in_hex(memory, sum, length, err);
}

static bool add_file(EVP_MD_CTX *digest, const file *source, error *err)
{
    char piece[32 * 1024];
    for (uint64_t at = 0; at < source->size; at += sizeof piece) {
        size_t size = min_size(sizeof piece, source->size - at);
        if (!file_read(source, at, piece, size, err))
            return false;
        if (!EVP_DigestUpdate(digest, piece, size))
            return fail_memory(err);
    }
    return true;
}

const char *digest_of_file(arena *memory, const char *path, error *err)
{
    arena scratch = {0};
    unsigned char sum[EVP_MAX_MD_SIZE];
    unsigned length = 0;
    const file *source = file_open(&scratch, path, err);
    EVP_MD_CTX *digest = EVP_MD_CTX_new();
    bool ok = source && digest && EVP_DigestInit_ex(digest, EVP_sha256(), NULL) &&
              add_file(digest, source, err) && EVP_DigestFinal_ex(digest, sum, &length);
    EVP_MD_CTX_free(digest);
    arena_free(&scratch);
    /* An earlier error, from the file, wins over this one. */
    return ok ? in_hex(memory, sum, length, err) : no_memory(err);
}
