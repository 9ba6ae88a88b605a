/* A byte that picks the file's extension, one that picks the options, and a file of samples. */
#include <string.h>

#include "base/checked.h"
#include "base/utf8.h"
#include "data/media_list.h"
#include "harness.h"

static const char *const names[] = {"input.txt", "input.csv", "input.tsv", "input.json"};

static const text_columns options[] = {
    {0},
    {.wants_gold = true},
    {.text = "1"},
    {.text = "1,2", .label = "3", .wants_gold = true},
    {.text = "a", .pair = "b", .label = "c", .wants_gold = true},
    {.names_files = true},
    {.names_files = true, .wants_gold = true, .wants_transcripts = true},
};

static void check_text(text_span text)
{
    fuzz_require(text.bytes && text.bytes[text.length] == '\0', "a text ends in a NUL");
    fuzz_require(utf8_valid_length(text.bytes, text.length) == text.length, "a text is UTF-8");
}

static void check_gold(const text_input *input)
{
    const gold *right = input->gold;
    fuzz_require(right->kind != GOLD_LABEL || right->texts.count == 1, "a label is there");
    for (size_t i = 0; i < right->texts.count; i++)
        check_text((text_span){right->texts.items[i], strlen(right->texts.items[i])});
    for (size_t i = 0; i < right->words.count; i++) {
        tagged_word word = right->words.items[i];
        fuzz_require(word.tag && word.start <= word.end && word.end <= input->text.length,
                     "a word lies in its text");
    }
}

void fuzz_read(fuzz *f)
{
    if (f->size < 2)
        return;
    const char *path = fuzz_write(f, names[f->data[0] % COUNT_OF(names)], f->data + 2, f->size - 2);
    const text_columns *asked = &options[f->data[1] % COUNT_OF(options)];
    input_list inputs = {0};
    if (asked->names_files) {
        fuzz_write(f, "a.wav", "", 0);
        media_inputs_load(&f->memory, path, MODALITY_AUDIO, asked, &inputs, &f->err);
    } else {
        inputs_load(&f->memory, path, asked, &inputs, &f->err);
    }
    for (size_t i = 0; i < inputs.count && !failed(&f->err); i++) {
        const text_input *input = &inputs.items[i];
        check_text(input->text);
        if (input->pair.bytes)
            check_text(input->pair);
        fuzz_require(asked->wants_gold == (input->gold != NULL), "gold is read if it is wanted");
        if (input->gold)
            check_gold(input);
    }
}
