#include "tokenizer/pre_tokenizer.h"

#include "tokenizer/kind.h"

typedef struct word_flow {
    const pre_tokenizer *steps;
    word_taker *take;
    void *context;
} word_flow;

static bool pass_on(const word_flow *flow, const pre_tokenizer_step *step, letters word)
{
    const pre_tokenizer_step *next = step + 1;
    if (next == flow->steps->items + flow->steps->count)
        return flow->take(flow->context, word);
    return next->split(flow, next, word);
}

/* Whether a word ends between two letters, given which of them are delimiters. */
static bool cuts_between(delimiter_rule rule, bool before, bool after)
{
    switch (rule) {
    case DELIMITER_ENDS_WORD:
        return before;
    case DELIMITER_STARTS_WORD:
        return after;
    case DELIMITER_RUNS:
        return before != after;
    default:
        return before || after;
    }
}

static bool split_at_trait(const word_flow *flow, const pre_tokenizer_step *step, letters text)
{
    size_t start = 0;
    bool before = text.items[0].traits & step->delimiters;
    for (size_t end = 1; end <= text.count; end++) {
        bool after = end < text.count && text.items[end].traits & step->delimiters;
        if (end == text.count || ((before || after) && cuts_between(step->rule, before, after))) {
            bool removed = before && step->rule == DELIMITER_REMOVED;
            if (!removed && !pass_on(flow, step, letters_slice(text, start, end)))
                return false;
            start = end;
        }
        before = after;
    }
    return true;
}

static bool add_split(arena *memory, pre_tokenizer *steps, trait delimiters, delimiter_rule rule,
                      error *err)
{
    pre_tokenizer_step step = {split_at_trait, delimiters, rule};
    return array_push(memory, steps, step) || fail_memory(err);
}

static bool read_whitespace_split(arena *memory, pre_tokenizer *steps, json stage, error *err)
{
    (void)stage;
    return add_split(memory, steps, TRAIT_SPACE, DELIMITER_REMOVED, err);
}

static bool read_bert(arena *memory, pre_tokenizer *steps, json stage, error *err)
{
    return read_whitespace_split(memory, steps, stage, err) &&
           add_split(memory, steps, TRAIT_PUNCTUATION, DELIMITER_ISOLATED, err);
}

/* The matches of \w+|[^\w\s]+ */
static bool read_whitespace(arena *memory, pre_tokenizer *steps, json stage, error *err)
{
    return read_whitespace_split(memory, steps, stage, err) &&
           add_split(memory, steps, TRAIT_WORD, DELIMITER_RUNS, err);
}

static bool read_punctuation(arena *memory, pre_tokenizer *steps, json stage, error *err)
{
    static const struct behavior {
        const char *name;
        delimiter_rule rule;
    } behaviors[] = {
        {"Removed", DELIMITER_REMOVED},
        {"Isolated", DELIMITER_ISOLATED},
        {"MergedWithPrevious", DELIMITER_ENDS_WORD},
        {"MergedWithNext", DELIMITER_STARTS_WORD},
        {"Contiguous", DELIMITER_RUNS},
    };
    json name = json_get(stage, "behavior");
    const struct behavior *found = kind_named(behaviors, name, json_as_string(name, "Isolated"));
    return found && add_split(memory, steps, TRAIT_PUNCTUATION, found->rule, err);
}

static bool read_digits(arena *memory, pre_tokenizer *steps, json stage, error *err)
{
    bool apart = json_as_bool(json_get(stage, "individual_digits"), false);
    return add_split(memory, steps, TRAIT_NUMBER, apart ? DELIMITER_ISOLATED : DELIMITER_RUNS, err);
}

static bool read_sequence(arena *memory, pre_tokenizer *steps, json stage, error *err)
{
    json members = json_need(stage, "pretokenizers");
    for (size_t i = 0; i < json_count(members) && !failed(err); i++)
        pre_tokenizer_read(memory, steps, json_at(members, i), err);
    return !failed(err);
}

static const struct pre_tokenizer_kind {
    const char *name;
    bool (*read)(arena *memory, pre_tokenizer *steps, json stage, error *err);
} kinds[] = {
    {"BertPreTokenizer", read_bert},   {"Digits", read_digits},
    {"Punctuation", read_punctuation}, {"Sequence", read_sequence},
    {"Whitespace", read_whitespace},   {"WhitespaceSplit", read_whitespace_split},
};

/* Steps call one another, so their number is the depth of the stack. */
enum { MOST_STEPS = 64 };

bool pre_tokenizer_read(arena *memory, pre_tokenizer *steps, json stage, error *err)
{
    if (!json_present(stage))
        return true;
    const struct pre_tokenizer_kind *kind = kind_of(kinds, stage);
    if (kind && kind->read(memory, steps, stage, err) && steps->count > MOST_STEPS)
        json_complain(stage, ERROR_UNSUPPORTED, "makes more than %d steps", MOST_STEPS);
    return !failed(err);
}

bool pre_tokenizer_apply(const pre_tokenizer *steps, letters text, word_taker *take, void *context)
{
    if (text.count == 0)
        return true;
    if (steps->count == 0)
        return take(context, text);
    word_flow flow = {steps, take, context};
    return steps->items[0].split(&flow, &steps->items[0], text);
}
