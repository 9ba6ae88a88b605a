/* Token classifiers. A word has the tag of its first token, and tags form entities as in the CoNLL
 * shared tasks: an entity counts only if both its ends and its type are right. */
#include <ctype.h>

#include "base/text.h"
#include "measure/labels.h"
#include "tasks/windows.h"

typedef enum role { OUTSIDE, BEGINS, INSIDE, ENDS, ALONE } role;

typedef struct tag {
    const char *type; /* for equal types, the same pointer into one of the model's labels */
    role role;
} tag;

/* BIO, IOE, BIOES, BILOU and BMES. A label without a prefix is inside an entity of its name. */
static tag parse_tag(const char *label)
{
    static const char prefixes[] = "BIMELSU";
    static const role roles[] = {BEGINS, INSIDE, INSIDE, ENDS, ENDS, ALONE, ALONE};
    if (label_equal_but_for_case(label, "O"))
        return (tag){label, OUTSIDE};
    const char *prefix = label[0] ? strchr(prefixes, toupper((unsigned char)label[0])) : NULL;
    if (prefix && (label[1] == '-' || label[1] == '_' || label[1] == '\0'))
        return (tag){label + (label[1] ? 2 : 1), roles[prefix - prefixes]};
    return (tag){label, INSIDE};
}

/* Respells the type as the first of `count` tags that has it does. False if none has. */
static bool adopt_type(const tag *known, size_t count, tag *t)
{
    for (size_t i = 0; t->role != OUTSIDE && i < count; i++) {
        if (known[i].role != OUTSIDE && label_equal_but_for_case(known[i].type, t->type)) {
            t->type = known[i].type;
            return true;
        }
    }
    return t->role == OUTSIDE;
}

/* Parts of speech, or LABEL_0 and its like, form no entities. Each is then a type by itself. */
static bool read_model_tags(exam *e, bool *has_entities)
{
    string_list labels = e->model.labels;
    tag *tags = arena_new(e->memory, tag, labels.count);
    if (!tags)
        return fail_memory(e->err);
    for (size_t i = 0; i < labels.count; i++) {
        tags[i] = parse_tag(labels.items[i]);
        *has_entities |= tags[i].role == OUTSIDE || (tags[i].role == BEGINS && tags[i].type[0]);
        adopt_type(tags, i, &tags[i]);
    }
    for (size_t i = 0; !*has_entities && i < labels.count; i++)
        tags[i] = (tag){labels.items[i], ALONE};
    e->model_tags = tags;
    return true;
}

/* One past the last word of the entity that starts at `start`. */
static size_t entity_end(const tag *tags, size_t count, size_t start)
{
    size_t end = start + 1;
    while (end < count && (tags[end - 1].role == BEGINS || tags[end - 1].role == INSIDE) &&
           (tags[end].role == INSIDE || tags[end].role == ENDS) &&
           tags[end].type == tags[start].type)
        end++;
    return end;
}

/* "Ada Lovelace (PER), London (LOC)" */
static const char *word_entities(const text_input *row, const tag *tags, arena *memory, error *err)
{
    const tagged_word *words = row->gold->words.items;
    size_t count = row->gold->words.count;
    buffer text = {0};
    for (size_t start = 0, end = 0; start < count; start = end) {
        end = entity_end(tags, count, start);
        if (tags[start].role != OUTSIDE)
            buffer_printf(&text, "%s%.*s (%s)", text.size > 0 ? ", " : "",
                          (int)(words[end - 1].end - words[start].start),
                          row->text.bytes + words[start].start, tags[start].type);
    }
    return keep_text(memory, &text, "(none)", err);
}

/* The file's scheme need not be the model's: S-PER is understood if the model knows PER. */
static bool read_by_type(const exam *e, bool has_entities, const char *text, tag *t)
{
    double number = 0;
    *t = parse_tag(text);
    return has_entities && !label_number(text, &number) &&
           adopt_type(e->model_tags, e->model.labels.count, t);
}

static bool see_tags(label_matcher *matcher, bool has_entities, const text_input *row)
{
    const exam *e = matcher->exam;
    bool ok = exam_expect(e, row, GOLD_TAGS);
    for (size_t i = 0; ok && i < row->gold->words.count; i++) {
        const char *text = row->gold->words.items[i].tag;
        tag t;
        ok = read_by_type(e, has_entities, text, &t) || labels_see(matcher, row, text);
    }
    return ok;
}

static bool solve_tags(const label_matcher *matcher, bool has_entities, size_t index)
{
    exam *e = matcher->exam;
    const text_input *row = &e->rows.items[index];
    tag *tags = arena_new(e->memory, tag, row->gold->words.count);
    if (!tags)
        return fail_memory(e->err);
    for (size_t i = 0; i < row->gold->words.count; i++) {
        const char *text = row->gold->words.items[i].tag;
        if (!read_by_type(e, has_entities, text, &tags[i]))
            tags[i] = e->model_tags[labels_class(matcher, text)];
    }
    e->solutions[index].tags = tags;
    e->solutions[index].text = word_entities(row, tags, e->memory, e->err);
    return !failed(e->err);
}

static bool prepare_entities(exam *e)
{
    bool has_entities = false;
    label_matcher matcher = {.exam = e};
    bool ok = read_model_tags(e, &has_entities);
    for (size_t i = 0; ok && i < e->rows.count; i++)
        ok = see_tags(&matcher, has_entities, &e->rows.items[i]);
    ok = ok && labels_settle(&matcher);
    for (size_t i = 0; ok && i < e->rows.count; i++)
        ok = solve_tags(&matcher, has_entities, i);
    if (has_entities) {
        exam_add_metric(e, METRIC_F1, "entity_f1", "entity F1");
        return ok;
    }
    exam_add_metric(e, METRIC_SHARE, "word_accuracy", "word accuracy");
    return ok && exam_note(e, "The model's labels mark no entities, so each word is scored alone.");
}

static bool encode_words(sitting *s, const text_input *row, window_list *pieces)
{
    return tagging_windows(s->model, s->scratch, row->text, pieces, s->err);
}

/* A token that is only the space before a word is that word's first, as it was in training. */
static void tag_words(sitting *s, const gold *right, tagged_list tokens, tag *tags)
{
    size_t next = 0;
    for (size_t i = 0; i < right->words.count; i++) {
        const tagged_word *word = &right->words.items[i];
        size_t before = i > 0 ? word[-1].end : 0;
        while (next < tokens.count && tokens.items[next].from < before &&
               tokens.items[next].to <= word->start)
            next++;
        if (next < tokens.count && tokens.items[next].from < word->end)
            tags[i] = s->exam->model_tags[tokens.items[next].id];
        else
            s->unseen_words++;
    }
}

static void count_entities(const tag *guess, const tag *truth, size_t count, outcome *result)
{
    size_t guess_end = 0;
    size_t truth_end = 0;
    uint32_t places = 0;
    for (size_t i = 0; i < count; i++) {
        bool claimed = i == guess_end && guess[i].role != OUTSIDE;
        bool wanted = i == truth_end && truth[i].role != OUTSIDE;
        guess_end = i == guess_end ? entity_end(guess, count, i) : guess_end;
        truth_end = i == truth_end ? entity_end(truth, count, i) : truth_end;
        result->claimed += claimed;
        result->wanted += wanted;
        result->hits +=
            claimed && wanted && guess_end == truth_end && guess[i].type == truth[i].type;
        places = claimed ? places * 65599 + (uint32_t)i + 1 : places;
    }
    result->guess = places; /* the same words may stand twice in a row */
}

static bool mark_entities(sitting *s, size_t row, window_list pieces, const prediction *p,
                          outcome *result)
{
    const text_input *input = &s->exam->rows.items[row];
    size_t count = input->gold->words.count;
    answer out = {.memory = s->scratch, .err = s->err};
    tagged_list tokens = {0};
    tag *tags = arena_new(s->scratch, tag, count);
    if (!tags || !tagging_read(s->model, pieces, p, &tokens, &out))
        return fail_memory(s->err);
    tag_words(s, input->gold, tokens, tags);
    *result = (outcome){.answer = word_entities(input, tags, s->memory, s->err)};
    count_entities(tags, s->exam->solutions[row].tags, count, result);
    return result->answer != NULL;
}

const grader grader_entities = {prepare_entities, encode_words, mark_entities};
