/* What a loaded tokenizer can tell about itself. */
#include <string.h>

#include "os/file.h"
#include "tokenizer/stages.h"
#include "json/write.h"

size_t tokenizer_size(const tokenizer *t)
{
    return t->size;
}

int32_t tokenizer_pad_id(const tokenizer *t)
{
    return t->pad_id;
}

int32_t tokenizer_mask_id(const tokenizer *t)
{
    return t->mask_id;
}

size_t tokenizer_max_length(const tokenizer *t)
{
    return t->max_length;
}

const char *tokenizer_piece(const tokenizer *t, int32_t id)
{
    /* An added token may have been given an id that the vocabulary uses too, and then wins. */
    size_t place = (size_t)id - t->model.vocabulary.distinct;
    if (id >= 0 && place < t->added.beyond.count)
        return t->added.beyond.items[place];
    return id >= 0 && (size_t)id < t->model.vocabulary.size ? t->model.vocabulary.pieces[id] : NULL;
}

/* Everything but the model, as an indented object. */
static const char *print_head(const tokenizer *t, arena *scratch, error *err)
{
    json root = json_new_object(scratch, err);
    json_put_null(root, "version"); /* holds the first place for the description's */
    json_put_null(root, "truncation");
    json_put_null(root, "padding");
    added_write(&t->added, json_put_array(root, "added_tokens"));
    json stages = json_parse(scratch, "stages", t->description, strlen(t->description), err);
    for (json_member m = json_first(stages); m.key; m = json_next(m))
        json_put(root, m.key, m.value);
    return json_print(scratch, root, JSON_INDENTED);
}

bool tokenizer_save(const tokenizer *t, const char *path, error *err)
{
    arena scratch = {0};
    buffer out = {0};
    const char *head = print_head(t, &scratch, err);
    bool ok = head != NULL;
    if (ok) {
        buffer_append(&out, head, strlen(head) - strlen("\n}"));
        buffer_printf(&out, ",\n  \"model\": ");
        subword_write(&t->model, &out);
        buffer_printf(&out, "\n}\n");
    }
    ok = ok && (!out.failed || fail_memory(err)) && file_save(path, out.data, out.size, err);
    buffer_free(&out);
    arena_free(&scratch);
    return ok;
}
