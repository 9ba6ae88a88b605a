#include "tokenizer/kind.h"

#include "base/buffer.h"
#include "base/text.h"

static const char *name_of(const void *row)
{
    return *(const char *const *)row;
}

const void *kind_find(const void *rows, size_t count, size_t row_size, json stage, const char *name)
{
    if (!name)
        return NULL;
    const char *first = rows;
    for (size_t i = 0; i < count; i++) {
        if (text_equal(name, name_of(first + i * row_size)))
            return first + i * row_size;
    }
    buffer known = {0};
    for (size_t i = 0; i < count; i++)
        buffer_list_item(&known, name_of(first + i * row_size));
    json_complain(stage, ERROR_UNSUPPORTED, "is %s, which is not supported\nSupported: %s.", name,
                  buffer_text(&known));
    buffer_free(&known);
    return NULL;
}
