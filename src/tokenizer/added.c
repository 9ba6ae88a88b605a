#include "tokenizer/added.h"

#include <string.h>
#include <utf8proc.h>

#include "base/checked.h"
#include "json/write.h"

added_token added_token_read(json value, bool special)
{
    if (json_kind_of(value) != JSON_OBJECT)
        return (added_token){json_as_string(value, ""), .special = special, .normalized = !special};
    added_token read = {json_as_string(json_need(value, "content"), "")};
    read.special = json_as_bool(json_get(value, "special"), false) || special;
    read.normalized = json_as_bool(json_get(value, "normalized"), !read.special);
    read.single_word = json_as_bool(json_get(value, "single_word"), false);
    read.lstrip = json_as_bool(json_get(value, "lstrip"), false);
    read.rstrip = json_as_bool(json_get(value, "rstrip"), false);
    return read;
}

bool added_put(arena *memory, added_tokens *added, const vocabulary *v, added_token wanted,
               error *err)
{
    if (*wanted.content == '\0')
        return true;
    if (!vocabulary_check_piece(wanted.content, err))
        return false;
    added_token *kept = map_get(&added->by_content, wanted.content);
    if (kept) {
        wanted.content = kept->content;
        wanted.id = kept->id;
        *kept = wanted;
        return true;
    }
    wanted.id = trie_get(&v->ids, wanted.content);
    wanted.content = arena_strdup(memory, wanted.content);
    if (wanted.id < 0) {
        wanted.id = (int32_t)(v->distinct + added->beyond.count);
        if (!array_push(memory, &added->beyond, wanted.content))
            return fail_memory(err);
    }
    kept = arena_copy(memory, &wanted, sizeof wanted);
    return (wanted.content && kept && map_put(memory, &added->by_content, wanted.content, kept) &&
            array_push(memory, &added->list, kept)) ||
           fail_memory(err);
}

const char *added_key(arena *scratch, const added_token *one, const normalizer *steps, error *err)
{
    const char *content = one->content;
    if (!one->normalized)
        return content;
    letters text = {0};
    if (!letters_decode(scratch, content, strlen(content), &text) ||
        !normalizer_apply(steps, scratch, &text, err))
        return NULL;
    uint8_t *bytes = arena_alloc(scratch, text.count + 1, 4);
    uint8_t *end = bytes;
    for (size_t i = 0; bytes && i < text.count; i++)
        end += utf8proc_encode_char((int32_t)text.items[i].code, end);
    return (const char *)bytes;
}

static bool index_token(arena *memory, added_tokens *added, const normalizer *steps, size_t place,
                        error *err)
{
    const added_token *next = added->list.items[place];
    arena scratch = {0};
    const char *key = added_key(&scratch, next, steps, err);
    trie *keys = next->normalized ? &added->normalized : &added->raw;
    bool ok = key && (trie_get(keys, key) >= 0 || trie_put(memory, keys, key, (int32_t)place));
    arena_free(&scratch);
    return ok;
}

/* Where two tokens normalise alike, a special one wins, and then the earlier. */
bool added_finish(arena *memory, added_tokens *added, const normalizer *steps, error *err)
{
    for (int special = 1; special >= 0; special--) {
        for (size_t i = 0; i < added->list.count; i++) {
            if (added->list.items[i]->special == special &&
                !index_token(memory, added, steps, i, err))
                return fail_memory(err);
        }
    }
    return true;
}

void added_write(const added_tokens *added, json list)
{
    for (size_t i = 0; i < added->list.count; i++) {
        const added_token *next = added->list.items[i];
        json item = json_put_object(list, NULL);
        json_put_int(item, "id", next->id);
        json_put_string(item, "content", next->content);
        json_put_bool(item, "single_word", next->single_word);
        json_put_bool(item, "lstrip", next->lstrip);
        json_put_bool(item, "rstrip", next->rstrip);
        json_put_bool(item, "normalized", next->normalized);
        json_put_bool(item, "special", next->special);
    }
}

typedef struct match {
    const added_token *token;
    size_t start, end;
} match;

static bool touches_word(letters text, match m)
{
    return (m.start > 0 && text.items[m.start - 1].traits & TRAIT_WORD) ||
           (m.end < text.count && text.items[m.end].traits & TRAIT_WORD);
}

/* The leftmost, longest match from `at` on. One that its flags rule out still uses up its text. */
static match next_match(const added_tokens *added, const trie *keys, letters text, size_t at)
{
    while (keys->count > 0 && at < text.count) {
        int32_t place = 0;
        size_t length = trie_longest(keys, TRIE_ROOT, letters_slice(text, at, text.count), &place);
        if (length > 0) {
            match m = {added->list.items[place], at, at + length};
            bool ignored = m.token->special && added->ignore_special;
            if (!ignored && !(m.token->single_word && touches_word(text, m)))
                return m;
        }
        at += max_size(length, 1);
    }
    return (match){NULL, text.count, text.count};
}

/* `done` letters already belong to earlier parts. */
static match take_spaces(letters text, match m, size_t done)
{
    if (m.token->lstrip) {
        m.start = max_size(m.start, done);
        while (m.start > done && text.items[m.start - 1].traits & TRAIT_SPACE)
            m.start--;
    }
    if (m.token->rstrip) {
        m.end = max_size(m.end, done);
        while (m.end < text.count && text.items[m.end].traits & TRAIT_SPACE)
            m.end++;
    }
    return m;
}

bool added_split(const added_tokens *added, bool normalized, letters text, part_taker *take,
                 void *context)
{
    const trie *keys = normalized ? &added->normalized : &added->raw;
    for (size_t at = 0, done = 0;;) {
        match m = next_match(added, keys, text, at);
        at = m.end;
        if (m.token)
            m = take_spaces(text, m, done);
        if (done < m.start && !take(context, letters_slice(text, done, m.start), NULL))
            return false;
        if (!m.token)
            return true;
        if (m.start < m.end && !take(context, letters_slice(text, m.start, m.end), m.token))
            return false;
        done = m.end;
    }
}
