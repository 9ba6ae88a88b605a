/* Pre-tokenizers that need only see two neighbouring letters to know whether to cut between them.
 * Letters that the steps cannot tell apart form a class, and the steps themselves are run on a pair
 * from every two classes. */
#include "textio/letters.h"

/* Class 0 is that of marks. */
enum { MOST_CLASSES = 128 };

typedef struct word_classes {
    pre_tokenizer steps;
    uint32_t traits; /* that any step looks at */
    letter examples[MOST_CLASSES];
    size_t count;
} word_classes;

static bool is_delimiter_letter(const word_classes *classes, letter l)
{
    for (size_t i = 0; i < classes->steps.count; i++) {
        if (classes->steps.items[i].mark.code == l.code && l.code != 0)
            return true;
    }
    return false;
}

/* There are 16 sets of traits at most, and no more steps than fit beside them. */
static int32_t class_of(word_classes *classes, letter l)
{
    bool apart = is_delimiter_letter(classes, l);
    size_t i = 1;
    while (i < classes->count && (apart || classes->examples[i].from ||
                                  (classes->examples[i].traits ^ l.traits) & classes->traits))
        i++;
    if (i == classes->count) {
        /* An example's `from` says that it stands for itself alone. */
        classes->examples[classes->count++] = (letter){l.code, l.traits, apart};
    }
    return (int32_t)i;
}

/* Notes whether a word begins at the second letter, or holds it at all. */
typedef struct pair_outcome {
    bool begins, kept;
} pair_outcome;

static bool note_word(void *context, letters word)
{
    pair_outcome *outcome = context;
    outcome->begins |= word.items[0].from == 1;
    outcome->kept |= word.items[word.count - 1].from == 1;
    return true;
}

enum { REMOVED, CONTINUES, BEGINS };

static int32_t fate_of(const word_classes *classes, size_t before, size_t own, arena *scratch,
                       error *err)
{
    if (own == 0)
        return BEGINS;
    letter pair[] = {letter_moved(classes->examples[before], (letter){.to = 1}),
                     letter_moved(classes->examples[own], (letter){.from = 1, .to = 2})};
    letters text = letters_slice((letters){pair, 2}, before == 0, 2);
    pair_outcome outcome = {0};
    if (!pre_tokenizer_apply(&classes->steps, scratch, text, note_word, &outcome, err))
        no_memory(err);
    if (!outcome.kept)
        return REMOVED;
    return outcome.begins ? BEGINS : CONTINUES;
}

/* int64 [letters]: REMOVED, CONTINUES or BEGINS. */
static value *find_fates(builder *b, const char *name, word_classes *classes, value *codes)
{
    arena scratch = {0};
    int32_t *rows = arena_new(&scratch, int32_t, CODE_END + 1);
    for (letter_scan s = letter_scan_start(); rows && s.at.code < CODE_END; letter_scan_next(&s))
        rows[s.at.code] = class_of(classes, s.at);
    value *own = look_up_letters(b, name, codes, rows);

    size_t count = classes->count;
    int32_t *fates = arena_new(&scratch, int32_t, count * count);
    for (size_t i = 0; fates && i < count * count; i++)
        fates[i] = fate_of(classes, i / count, i % count, &scratch, b->err);
    value *table = vec_table(b, build_text(b, "%s_pairs", name), fates, count * count);
    arena_free(&scratch);

    value *before = vec_with(b, "Mul", vec_shift(b, own, -1, 0), (int64_t)count);
    return vec_look_up(b, table, op_add(b, before, own));
}

graph_words split_words(builder *b, const tokenizer *t, graph_letters text, size_t first,
                        size_t end)
{
    word_classes classes = {.count = 1};
    if (first < end)
        classes.steps = (pre_tokenizer){t->pre_tokenizer.items + first, end - first};
    for (size_t i = first; i < end; i++) {
        const pre_tokenizer_step *step = &t->pre_tokenizer.items[i];
        split_action action = pre_tokenizer_step_action(step);
        if (action != SPLIT_AT_TRAIT && action != SPLIT_AT_LETTER)
            refuse_setting(b, build_text(b, "the pre-tokenizer %s with a %s model",
                                         pre_tokenizer_step_name(step), t->model.kind->name));
        classes.traits |= step->delimiters;
    }
    if (failed(b->err))
        return (graph_words){text, &b->poison};
    if (first >= end) {
        value *marks = find_marks(b, text.codes);
        return (graph_words){text, op_binary(b, "Or", marks, vec_shift(b, marks, -1, 1))};
    }
    value *fates =
        find_fates(b, build_text(b, "words_%zu_to_%zu", first, end), &classes, text.codes);
    value *kept = vec_find(b, vec_with(b, "Greater", fates, REMOVED));
    value *starts = vec_with(b, "Equal", vec_take(b, fates, kept), BEGINS);
    return (graph_words){take_letters(b, text, kept), starts};
}
