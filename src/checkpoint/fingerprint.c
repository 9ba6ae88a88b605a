#include "checkpoint/fingerprint.h"

#include <string.h>

#include "base/buffer.h"
#include "base/checked.h"
#include "checkpoint/adapter.h"
#include "os/digest.h"
#include "json/write.h"

enum { SAMPLED_ITEMS = 32 };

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

static void add_adapter(buffer *facts, const source *s)
{
    const char *parts[] = {json_print(s->memory, s->adapter->settings, JSON_ONE_LINE),
                           json_print(s->memory, s->adapter->model_config, JSON_ONE_LINE),
                           s->adapter->base->commit};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        buffer_printf(facts, "%s", parts[i] ? parts[i] : "");
}

static void collect(buffer *facts, const weight_index *index)
{
    source *s = index->source;
    for (size_t i = 0; i < s->side_files.count; i++) {
        const char *path = source_find(s, s->side_files.items[i]);
        const char *digest = path ? digest_of_file(s->memory, path, s->err) : NULL;
        buffer_printf(facts, "%s", digest ? digest : "");
    }
    buffer_printf(facts, "%s", s->commit ? s->commit : "");
    if (s->adapter)
        add_adapter(facts, s);
    bool all_from_hub = s->commit && (!s->adapter || s->adapter->base->commit);
    for (size_t i = 0; !all_from_hub && i < index->files.count; i++) {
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
    const char *digest = facts.failed || failed(s->err)
                             ? no_memory(s->err)
                             : digest_of_bytes(s->memory, facts.data, facts.size, s->err);
    buffer_free(&facts);
    return digest;
}
