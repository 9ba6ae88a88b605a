#include "hub/checksum.h"

#include <inttypes.h>
#include <openssl/evp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/checked.h"

enum { SHA1_DIGITS = 40, SHA256_DIGITS = 64, PIECE_SIZE = 256 * 1024 };

bool checksum_in_etag(const char *etag)
{
    size_t digits = strspn(etag, "0123456789abcdefABCDEF");
    return !etag[digits] && (digits == SHA1_DIGITS || digits == SHA256_DIGITS);
}

static bool fail_digest(const file *source, error *err)
{
    return fail(err, ERROR_INTERNAL, "OpenSSL cannot compute the checksum of %s", source->path);
}

static bool begin(EVP_MD_CTX *digest, const file *source, const char *etag)
{
    if (strlen(etag) == SHA256_DIGITS)
        return EVP_DigestInit_ex(digest, EVP_sha256(), NULL);
    char header[32];
    snprintf(header, sizeof header, "blob %" PRIu64, source->size);
    return EVP_DigestInit_ex(digest, EVP_sha1(), NULL) &&
           EVP_DigestUpdate(digest, header, strlen(header) + 1);
}

static bool finish(EVP_MD_CTX *digest, const char *etag, bool *matches)
{
    unsigned char sum[EVP_MAX_MD_SIZE];
    unsigned size = 0;
    if (!EVP_DigestFinal_ex(digest, sum, &size))
        return false;
    char digits[2 * EVP_MAX_MD_SIZE + 1] = "";
    for (size_t i = 0; i < size; i++)
        snprintf(digits + 2 * i, 3, "%02x", sum[i]);
    *matches = strcasecmp(digits, etag) == 0;
    return true;
}

bool checksum_matches(const file *source, const char *etag, const progress *listener,
                      const char *subject, bool *matches, error *err)
{
    EVP_MD_CTX *digest = EVP_MD_CTX_new();
    char *piece = malloc(PIECE_SIZE);
    bool ok = (digest && piece) || fail_memory(err);
    ok = ok && (begin(digest, source, etag) || fail_digest(source, err));
    for (uint64_t at = 0; ok && at < source->size; at += PIECE_SIZE) {
        size_t size = min_size(PIECE_SIZE, source->size - at);
        ok = progress_report(listener, PROGRESS_DOWNLOAD, subject, source->size, source->size,
                             err) &&
             file_read(source, at, piece, size, err) &&
             (EVP_DigestUpdate(digest, piece, size) || fail_digest(source, err));
    }
    ok = ok && (finish(digest, etag, matches) || fail_digest(source, err));
    free(piece);
    EVP_MD_CTX_free(digest);
    return ok;
}
