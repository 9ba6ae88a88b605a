#include "measure/texts.h"

/* Stable, so that every run makes the same batches. A counting sort, as lengths are bounded. */
static bool sort_by_length(arena *memory, input_list inputs, trial_texts *texts, error *err)
{
    size_t longest = 0;
    for (size_t i = 0; i < texts->count; i++)
        longest = max_size(longest, texts->items[i].count);
    size_t *starts = arena_new(memory, size_t, longest + 2);
    token_list *sorted = arena_new(memory, token_list, texts->count);
    texts->inputs = arena_new(memory, const text_input *, texts->count);
    if (!starts || !sorted || !texts->inputs)
        return fail_memory(err);
    for (size_t i = 0; i < texts->count; i++)
        starts[texts->items[i].count + 1]++;
    for (size_t length = 1; length <= longest; length++)
        starts[length] += starts[length - 1];
    for (size_t i = 0; i < texts->count; i++) {
        size_t place = starts[texts->items[i].count]++;
        sorted[place] = texts->items[i];
        texts->inputs[place] = &inputs.items[i];
    }
    texts->items = sorted;
    return true;
}

/* Gives a masked-language model something to fill: the middle token, unless there is a mask. */
static void mask_if_needed(const task_model *m, token_list text)
{
    bool needed = m->task && m->task->reads_masks_only;
    for (size_t i = 0; i < text.count; i++)
        needed &= text.items[i].id != m->mask_id;
    if (needed)
        text.items[text.count / 2].id = m->mask_id;
}

bool trial_texts_tokenize(arena *memory, const task_model *m, input_list inputs, trial_texts *texts,
                          error *err)
{
    *texts = (trial_texts){arena_new(memory, token_list, inputs.count), inputs.count};
    if (!texts->items)
        return fail_memory(err);
    for (size_t i = 0; i < inputs.count; i++) {
        text_input input = inputs.items[i];
        if ((m->task && !task_accepts(m->task, &(request){input}, err)) ||
            !tokenizer_encode(m->tokenizer, memory, input.text, input.pair,
                              (size_t)m->limits.length, &texts->items[i], err) ||
            !text_model_check_ids(m, texts->items[i], err))
            return false;
        mask_if_needed(m, texts->items[i]);
    }
    return sort_by_length(memory, inputs, texts, err);
}

/* Knuth's linear congruential generator; its high bits are good enough for ids. */
static int32_t next_id(uint64_t *state, int64_t vocabulary)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (int32_t)((*state >> 33) % (uint64_t)vocabulary);
}

bool trial_texts_seed(arena *memory, const task_model *m, uint64_t seed, trial_texts *texts,
                      error *err)
{
    enum { COUNT = 64, LONG_ONES = 2, LONG_LENGTH = 160 };
    *texts = (trial_texts){arena_new(memory, token_list, COUNT), COUNT};
    uint64_t state = seed;
    for (size_t i = 0; i < COUNT; i++) {
        size_t length = i + LONG_ONES < COUNT ? 6 + i / 3 : LONG_LENGTH;
        length = min_size(length, (size_t)m->limits.length);
        token *tokens = arena_new(memory, token, length);
        if (!texts->items || !tokens)
            return fail_memory(err);
        bool paired = m->task->takes_pairs_only || i % 4 == 0;
        for (size_t k = 0; k < length; k++) {
            int32_t sequence = paired && k > length / 3;
            tokens[k] =
                (token){next_id(&state, m->limits.vocabulary), sequence, sequence, (int32_t)k};
        }
        texts->items[i] = (token_list){tokens, length};
        mask_if_needed(m, texts->items[i]);
    }
    return true;
}
