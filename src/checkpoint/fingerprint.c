#include "checkpoint/fingerprint.h"

#include <openssl/evp.h>
#include <stdio.h>
#include <string.h>

#include "base/buffer.h"
#include "base/checked.h"
#include "os/path.h"

enum { SAMPLED_ITEMS = 32, DIGEST_BYTES = 16 };

static void add_ends(buffer *facts, const tensor *t, workspace *work)
{
    size_t count = min_size(t->columns, SAMPLED_ITEMS);
    if (tensor_count(t) == 0)
        return;
    tile ends[] = {{0, 1, 0, count}, {t->rows - 1, 1, t->columns - count, count}};
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        uint64_t items[SAMPLED_ITEMS];
        if (tensor_read(t, ends[i], items, count, work))
            buffer_append(facts, items, count * dtype_size(t->type));
    }
}

static void add_side_file(buffer *facts, const source *s, const char *name)
{
    arena scratch = {0};
    size_t size = 0;
    const char *path = path_join(&scratch, s->folder, name);
    const char *bytes = path ? file_load(&scratch, path, &size, s->err) : no_memory(s->err);
    if (bytes)
        buffer_append(facts, bytes, size);
    arena_free(&scratch);
}

static void collect(buffer *facts, const weight_index *index)
{
    const source *s = index->source;
    for (size_t i = 0; i < s->side_files.count; i++)
        add_side_file(facts, s, s->side_files.items[i]);
    buffer_printf(facts, "%s", s->commit ? s->commit : "");
    for (size_t i = 0; !s->commit && i < index->files.count; i++) {
        buffer_append(facts, &index->files.items[i]->size, sizeof(uint64_t));
        buffer_append(facts, &index->files.items[i]->modified, sizeof(int64_t));
    }
    workspace work = workspace_start(s->err);
    for (size_t i = 0; i < index->all.count; i++)
        add_ends(facts, index->all.items[i]->tensor, &work);
    workspace_free(&work);
}

const char *checkpoint_fingerprint(const weight_index *index, const char *settings)
{
    const source *s = index->source;
    buffer facts = {0};
    buffer_append(&facts, settings, strlen(settings) + 1);
    collect(&facts, index);
    unsigned char digest[EVP_MAX_MD_SIZE];
    bool hashed =
        !facts.failed && EVP_Digest(facts.data, facts.size, digest, NULL, EVP_sha256(), NULL);
    buffer_free(&facts);
    char *text = arena_new(s->memory, char, 2 * DIGEST_BYTES + 1);
    if (!hashed || !text || failed(s->err))
        return no_memory(s->err);
    for (size_t i = 0; i < DIGEST_BYTES; i++)
        snprintf(text + 2 * i, 3, "%02x", digest[i]);
    return text;
}
