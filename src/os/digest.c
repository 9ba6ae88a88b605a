#include "os/digest.h"

#include <openssl/evp.h>
#include <stdio.h>

#include "os/file.h"

const char *digest_of_bytes(arena *memory, const void *bytes, size_t size, error *err)
{
    unsigned char sum[EVP_MAX_MD_SIZE];
    unsigned length = 0;
    char *hex = arena_new(memory, char, 2 * sizeof sum + 1);
    if (!hex || !EVP_Digest(bytes, size, sum, &length, EVP_sha256(), NULL))
        return no_memory(err);
    for (size_t i = 0; i < length; i++)
        snprintf(hex + 2 * i, 3, "%02x", sum[i]);
    return hex;
}

const char *digest_of_file(arena *memory, const char *path, error *err)
{
    arena scratch = {0};
    size_t size = 0;
    const char *bytes = file_load(&scratch, path, &size, err);
    const char *hex = bytes ? digest_of_bytes(memory, bytes, size, err) : NULL;
    arena_free(&scratch);
    return hex;
}
