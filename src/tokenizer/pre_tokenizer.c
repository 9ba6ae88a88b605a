#include "tokenizer/pre_tokenizer.h"

#include <string.h>

#include "base/utf8.h"
#include "tokenizer/byte_level.h"
#include "tokenizer/kind.h"
#include "tokenizer/limits.h"

typedef struct word_flow {
    const pre_tokenizer *steps;
    word_taker *take;
    void *context;
    arena *scratch;
    error *err;
    size_t longest; /* the most letters that a step may hand on in all */
    size_t handed_on[MOST_STEPS];
    size_t work; /* that patterns may still do */
} word_flow;

static bool pass_on(word_flow *flow, const pre_tokenizer_step *step, letters word)
{
    size_t *handed_on = &flow->handed_on[step - flow->steps->items];
    *handed_on += word.count;
    if (*handed_on > flow->longest)
        return refuse_growth("pre-tokenizer", flow->err);
    const pre_tokenizer_step *next = step + 1;
    if (next == flow->steps->items + flow->steps->count)
        return flow->take(flow->context, word);
    return next->split(flow, next, word);
}

/* Whether a word ends between two letters or segments, given which of them are delimiters. */
static bool cuts_between(delimiter_rule rule, bool before, bool after)
{
    switch (rule) {
    case DELIMITER_ENDS_WORD:
        return before || !after;
    case DELIMITER_STARTS_WORD:
        return after || !before;
    case DELIMITER_RUNS:
        return before != after;
    default:
        return true;
    }
}

static bool split_at_trait(word_flow *flow, const pre_tokenizer_step *step, letters text)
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

static bool split_at_pattern(word_flow *flow, const pre_tokenizer_step *step, letters text)
{
    segment_list parts = {0};
    if (!pattern_cut(step->pattern, flow->scratch, text, &flow->work, &parts, flow->err))
        return false;
    size_t start = 0;
    for (size_t i = 0; i < parts.count; i++) {
        bool before = parts.items[i].matches != step->inverted;
        if (i + 1 < parts.count &&
            !cuts_between(step->rule, before, parts.items[i + 1].matches != step->inverted))
            continue;
        letters word = letters_slice(text, start, parts.items[i].end);
        bool removed = before && step->rule == DELIMITER_REMOVED;
        if (word.count > 0 && !removed && !pass_on(flow, step, word))
            return false;
        start = parts.items[i].end;
    }
    return true;
}

static bool add_prefix(word_flow *flow, const pre_tokenizer_step *step, letters *text)
{
    letter mark = step->mark;
    bool wanted =
        step->prefix == PREFIX_ALWAYS || (step->prefix == PREFIX_FIRST && text->items[0].from == 0);
    return !wanted || text->items[0].code == mark.code ||
           letters_prepend(flow->scratch, (letters){&mark, 1}, text);
}

static bool split_metaspace(word_flow *flow, const pre_tokenizer_step *step, letters text)
{
    for (size_t i = 0; i < text.count; i++) {
        if (text.items[i].code == ' ')
            text.items[i] = letter_moved(step->mark, text.items[i]);
    }
    if (!add_prefix(flow, step, &text))
        return false;
    for (size_t start = 0, end = 1; start < text.count; start = end++) {
        while (end < text.count && (step->whole || text.items[end].code != step->mark.code))
            end++;
        if (!pass_on(flow, step, letters_slice(text, start, end)))
            return false;
    }
    return true;
}

static bool split_bytes(word_flow *flow, const pre_tokenizer_step *step, letters text)
{
    if (!add_prefix(flow, step, &text))
        return false;
    while (text.count > 0) {
        letters word = {text.items, step->whole ? text.count : byte_level_word_length(text)};
        text = letters_slice(text, word.count, text.count);
        if (!byte_level_spell(flow->scratch, &word) || !pass_on(flow, step, word))
            return false;
    }
    return true;
}

static bool add(arena *memory, pre_tokenizer *steps, pre_tokenizer_step step, error *err)
{
    return !failed(err) && (array_push(memory, steps, step) || fail_memory(err));
}

static bool add_split(arena *memory, pre_tokenizer *steps, trait delimiters, delimiter_rule rule,
                      error *err)
{
    return add(memory, steps, (pre_tokenizer_step){split_at_trait, delimiters, rule}, err);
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

static delimiter_rule read_behavior(json stage)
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
    return found ? found->rule : DELIMITER_ISOLATED;
}

static bool read_punctuation(arena *memory, pre_tokenizer *steps, json stage, error *err)
{
    return add_split(memory, steps, TRAIT_PUNCTUATION, read_behavior(stage), err);
}

static bool read_split(arena *memory, pre_tokenizer *steps, json stage, error *err)
{
    pre_tokenizer_step step = {split_at_pattern, .rule = read_behavior(stage)};
    step.pattern = pattern_read(memory, json_need(stage, "pattern"), err);
    step.inverted = json_as_bool(json_get(stage, "invert"), false);
    return add(memory, steps, step, err);
}

static bool read_delimiter(arena *memory, pre_tokenizer *steps, json stage, error *err)
{
    pre_tokenizer_step step = {split_at_pattern, .rule = DELIMITER_REMOVED};
    step.pattern = pattern_read_literal(memory, json_need(stage, "delimiter"), err);
    const char *delimiter = json_as_string(json_get(stage, "delimiter"), "");
    uint32_t code = 0;
    if (utf8_decode(delimiter, strlen(delimiter), &code) == strlen(delimiter))
        step.mark.code = code;
    return add(memory, steps, step, err);
}

static bool read_byte_level(arena *memory, pre_tokenizer *steps, json stage, error *err)
{
    pre_tokenizer_step step = {split_bytes, .mark = letter_replace((letter){0}, ' ')};
    if (json_as_bool(json_need(stage, "add_prefix_space"), false))
        step.prefix = PREFIX_ALWAYS;
    step.whole = !json_as_bool(json_get(stage, "use_regex"), true);
    return add(memory, steps, step, err);
}

/* Older files have "add_prefix_space" in place of "prepend_scheme". */
static bool read_metaspace(arena *memory, pre_tokenizer *steps, json stage, error *err)
{
    static const struct scheme {
        const char *name;
        prefix_rule rule;
    } schemes[] = {{"always", PREFIX_ALWAYS}, {"first", PREFIX_FIRST}, {"never", PREFIX_NEVER}};
    json name = json_get(stage, "prepend_scheme");
    const struct scheme *found = kind_named(schemes, name, json_as_string(name, "always"));
    json replacement = json_need(stage, "replacement");
    const char *mark = json_as_string(replacement, "");
    uint32_t code = 0;
    if (!*mark || utf8_decode(mark, strlen(mark), &code) != strlen(mark))
        json_complain(replacement, ERROR_INPUT, "should be one character");
    pre_tokenizer_step step = {split_metaspace, .mark = letter_replace((letter){0}, code)};
    if (found && json_as_bool(json_get(stage, "add_prefix_space"), true))
        step.prefix = found->rule;
    step.whole = !json_as_bool(json_get(stage, "split"), true);
    return add(memory, steps, step, err);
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
    {"BertPreTokenizer", read_bert},
    {"ByteLevel", read_byte_level},
    {"CharDelimiterSplit", read_delimiter},
    {"Digits", read_digits},
    {"Metaspace", read_metaspace},
    {"Punctuation", read_punctuation},
    {"Sequence", read_sequence},
    {"Split", read_split},
    {"Whitespace", read_whitespace},
    {"WhitespaceSplit", read_whitespace_split},
};

bool pre_tokenizer_read(arena *memory, pre_tokenizer *steps, json stage, error *err)
{
    if (!json_present(stage))
        return true;
    const struct pre_tokenizer_kind *kind = kind_of(kinds, stage);
    if (kind && kind->read(memory, steps, stage, err) && steps->count > MOST_STEPS)
        json_complain(stage, ERROR_UNSUPPORTED, "makes more than the limit of %d steps",
                      MOST_STEPS);
    return !failed(err);
}

split_action pre_tokenizer_step_action(const pre_tokenizer_step *step)
{
    if (step->split == split_at_pattern)
        return step->mark.code ? SPLIT_AT_LETTER : SPLIT_AT_PATTERN;
    if (step->split == split_metaspace)
        return SPLIT_METASPACE;
    return step->split == split_bytes ? SPLIT_BYTE_LEVEL : SPLIT_AT_TRAIT;
}

const char *pre_tokenizer_step_name(const pre_tokenizer_step *step)
{
    static const char *const names[] = {[SPLIT_AT_TRAIT] = "Whitespace, Punctuation or Digits",
                                        [SPLIT_AT_LETTER] = "CharDelimiterSplit",
                                        [SPLIT_AT_PATTERN] = "Split",
                                        [SPLIT_METASPACE] = "Metaspace",
                                        [SPLIT_BYTE_LEVEL] = "ByteLevel"};
    return names[pre_tokenizer_step_action(step)];
}

bool pre_tokenizer_apply(const pre_tokenizer *steps, arena *scratch, letters text, word_taker *take,
                         void *context, error *err)
{
    if (text.count == 0)
        return true;
    if (steps->count == 0)
        return take(context, text);
    word_flow flow = {steps,
                      take,
                      context,
                      scratch,
                      err,
                      growth_allowed(text.count),
                      .work = pattern_work_allowed(text.count)};
    return steps->items[0].split(&flow, &steps->items[0], text);
}
