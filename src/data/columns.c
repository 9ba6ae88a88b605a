#include "data/columns.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/checked.h"
#include "base/text.h"

#define NAMES(...)        \
    {                     \
        __VA_ARGS__, NULL \
    }

static const struct pair_names {
    const char *text, *pair;
} pairs[] = {
    {"text", "text_pair"},      {"sentence1", "sentence2"}, {"sentence_a", "sentence_b"},
    {"text1", "text2"},         {"text_a", "text_b"},       {"premise", "hypothesis"},
    {"question", "context"},    {"question", "passage"},    {"question", "sentence"},
    {"question1", "question2"}, {"query", "passage"},       {"query", "document"},
    {"anchor", "positive"},     {"#1 String", "#2 String"},
};

/* Where there are two lists, the second counts only if no column has a name of the first. */
static const char *const texts[] =
    NAMES("text", "texts", "sentence", "sentences", "review", "reviews", "review_text",
          "review_body", "content", "comment_text", "tweet", "utterance");
static const char *const lesser_texts[] =
    NAMES("comment", "message", "body", "document", "passage", "input", "inputs", "question",
          "query", "headline", "phrase", "tokens", "words");
static const char *const labels[] = NAMES("label", "labels", "gold_label");
static const char *const lesser_labels[] =
    NAMES("target", "class", "sentiment", "category", "intent", "emotion", "topic", "polarity",
          "is_duplicate", "quality", "score", "similarity", "similarity_score", "relatedness_score",
          "rating", "stars");
static const char *const scores[] =
    NAMES("score", "similarity", "similarity_score", "relatedness_score", "rating", "stars");
static const char *const words[] = NAMES("tokens", "words");
static const char *const tags[] = NAMES("tags", "ner_tags", "ner", "labels", "label");
static const char *const answers[] = NAMES("answers", "answer", "answer_text");
static const char *const files[] =
    NAMES("file", "file_name", "path", "file_path", "audio", "audio_file", "audio_path",
          "audio_filepath", "wav", "wav_path", "wav_filename", "image", "image_file", "image_path",
          "image_name", "img", "img_path");
static const char *const transcripts[] = NAMES("transcript", "transcription", "sentence", "text");
static const char *const indexes[] = NAMES("id", "idx", "index", "Unnamed: 0");

/* The next byte that counts in a name, in lower case; 0 at the end. Not tolower, which follows the
 * locale of the program that loads the library. */
static int next_letter(const char **name, const char *end)
{
    while (*name < end) {
        int c = (unsigned char)*(*name)++;
        if (end - *name >= 1 && c == 0xC2 && (unsigned char)**name == 0xA0)
            (*name)++; /* a no-break space */
        else if (c >= 'A' && c <= 'Z')
            return c - 'A' + 'a';
        else if (c >= 0x80 || (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9'))
            return c;
    }
    return 0;
}

static bool matches(const char *name, text_span wanted)
{
    const char *end = name + strlen(name);
    const char *other = wanted.bytes;
    for (size_t letters = 0;; letters++) {
        int letter = next_letter(&name, end);
        if (letter != next_letter(&other, wanted.bytes + wanted.length))
            return false;
        if (letter == 0)
            return letters > 0;
    }
}

static text_span whole(const char *name)
{
    return (text_span){name, name ? strlen(name) : 0};
}

bool column_names_match(const char *a, const char *b)
{
    return a && b && matches(a, whole(b));
}

static bool among(const char *name, const char *const *list)
{
    while (*list && !column_names_match(name, *list))
        list++;
    return *list != NULL;
}

/* The two names of "A,B"; the second has NULL bytes if there is no comma. */
static void split_request(const char *request, text_span parts[2])
{
    const char *comma = strchr(request, ',');
    parts[0] = (text_span){request, comma ? (size_t)(comma - request) : strlen(request)};
    parts[1] = whole(comma ? comma + 1 : NULL);
}

/* From 1; 0 unless the name is a number. */
static size_t position_in(text_span name)
{
    bool digits =
        name.length > 0 && name.length < 6 && strspn(name.bytes, "0123456789") == name.length;
    return digits ? strtoul(name.bytes, NULL, 10) : 0;
}

bool columns_are_numbered(const text_columns *asked)
{
    text_span parts[2] = {0};
    if (asked->text)
        split_request(asked->text, parts);
    return position_in(parts[0]) > 0;
}

static bool is_usual_text(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        if (column_names_match(name, pairs[i].text))
            return true;
    }
    return among(name, texts) || among(name, lesser_texts);
}

bool column_names_text(const char *name, const text_columns *asked)
{
    if (!asked->text || columns_are_numbered(asked))
        return asked->names_files ? among(name, files) : is_usual_text(name);
    text_span parts[2];
    split_request(asked->text, parts);
    return matches(name, parts[0]) || column_names_match(name, asked->text);
}

bool column_name_is_known(const char *name, const text_columns *asked)
{
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        if (column_names_match(name, pairs[i].pair))
            return true;
    }
    return is_usual_text(name) || column_names_text(name, asked) ||
           column_names_match(name, asked->label) || among(name, labels) ||
           among(name, lesser_labels) || among(name, tags) || among(name, answers) ||
           among(name, indexes) || (asked->names_files && among(name, transcripts));
}

bool column_names_score(const char *name)
{
    return among(name, scores);
}

typedef struct chooser {
    string_list names;
    const char *where;
    column_choice choice;
    error *err;
} chooser;

static bool is_taken(const chooser *c, size_t column)
{
    return column == c->choice.text || column == c->choice.pair || column == c->choice.gold;
}

static void complain_of_none(const chooser *c, const char *what, text_span name, const char *hint)
{
    char list[400] = "";
    size_t used = 0;
    for (size_t i = 0; i < c->names.count && used < sizeof list - 60; i++)
        used += (size_t)snprintf(list + used, sizeof list - used, "%s\"%.40s\"%s", i ? ", " : "",
                                 c->names.items[i], strlen(c->names.items[i]) > 40 ? "..." : "");
    error_set(c->err, ERROR_INPUT, "%s has no column %s%.*s among %s\n%s", c->where, what,
              (int)name.length, name.bytes, used ? list : "its keys", hint);
}

static void complain_of_two(const chooser *c, size_t a, size_t b, const char *role)
{
    error_set(c->err, ERROR_INPUT,
              "%s: both \"%s\" (column %zu) and \"%s\" (column %zu) could hold the %ss\n"
              "Choose with --%s-column.",
              c->where, c->names.items[a], a + 1, c->names.items[b], b + 1, role, role);
}

/* The one free column that has a name of the list. */
static size_t find_usual(const chooser *c, const char *const *list, const char *role)
{
    size_t found = NO_COLUMN;
    for (size_t i = 0; i < c->names.count; i++) {
        if (is_taken(c, i) || !among(c->names.items[i], list))
            continue;
        if (found != NO_COLUMN)
            complain_of_two(c, found, i, role);
        found = i;
    }
    return found;
}

/* The exact spelling wins, so that "Text" and "text" can be told apart. */
static size_t find_asked(const chooser *c, text_span name, const char *role)
{
    if (position_in(name) > 0 && position_in(name) <= c->names.count)
        return position_in(name) - 1;
    for (int exact = 1; exact >= 0; exact--) {
        size_t found = NO_COLUMN;
        for (size_t i = 0; i < c->names.count; i++) {
            const char *own = c->names.items[i];
            if (exact ? strlen(own) != name.length || memcmp(own, name.bytes, name.length) != 0
                      : !matches(own, name))
                continue;
            if (found != NO_COLUMN)
                complain_of_two(c, found, i, role);
            found = i;
        }
        if (found != NO_COLUMN)
            return found;
    }
    complain_of_none(c, "", name, "Give one of those names, or a column's number from 1.");
    return NO_COLUMN;
}

static void choose_asked_texts(chooser *c, const text_columns *asked)
{
    text_span parts[2];
    split_request(asked->text, parts);
    bool is_one_name = asked->pair != NULL;
    for (size_t i = 0; i < c->names.count; i++)
        is_one_name |= text_equal(c->names.items[i], asked->text);
    c->choice.text = find_asked(c, is_one_name ? whole(asked->text) : parts[0], "text");
    if (!is_one_name && parts[1].bytes)
        c->choice.pair = find_asked(c, parts[1], "text");
}

static void choose_usual_pair(chooser *c)
{
    column_choice found = c->choice;
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        size_t text = find_usual(c, TEXTS(pairs[i].text), "text");
        size_t pair = text == NO_COLUMN ? NO_COLUMN : find_usual(c, TEXTS(pairs[i].pair), "text");
        if (pair == NO_COLUMN)
            continue;
        if (found.text != NO_COLUMN)
            complain_of_two(c, found.pair, pair, "text");
        found.text = text;
        found.pair = pair;
    }
    c->choice = found;
}

static void choose_usual_texts(chooser *c, bool wants_gold)
{
    /* Tags belong to the words, even if the sentence is there too. */
    if (wants_gold && (c->choice.gold != NO_COLUMN ||
                       find_usual(c, TEXTS("tags", "ner_tags", "ner"), "label") != NO_COLUMN))
        c->choice.text = find_usual(c, words, "text");
    if (c->choice.text != NO_COLUMN)
        return;
    if (c->choice.pair == NO_COLUMN)
        choose_usual_pair(c);
    size_t single = find_usual(c, texts, "text");
    if (single != NO_COLUMN && c->choice.text != NO_COLUMN)
        complain_of_two(c, c->choice.text, single, "text");
    if (c->choice.text == NO_COLUMN)
        c->choice.text = single != NO_COLUMN ? single : find_usual(c, lesser_texts, "text");
    if (c->choice.text == NO_COLUMN)
        complain_of_none(c, "with a usual name for texts", whole(""),
                         "Name it with --text-column. If the table has no header, give the "
                         "column's number from 1.");
}

static void choose_usual_files(chooser *c)
{
    c->choice.text = find_usual(c, files, "text");
    if (c->choice.text == NO_COLUMN)
        complain_of_none(c, "with a usual name for files", whole(""),
                         "Name it with --text-column. If the table has no header, give the "
                         "column's number from 1.");
}

static size_t find_gold(const chooser *c, const text_columns *asked)
{
    size_t found = asked->wants_transcripts ? find_usual(c, transcripts, "label") : NO_COLUMN;
    if (found == NO_COLUMN)
        found = find_usual(c, c->choice.words ? tags : labels, "label");
    if (found == NO_COLUMN && c->choice.pair != NO_COLUMN)
        found = find_usual(c, answers, "label");
    if (found == NO_COLUMN)
        found = find_usual(c, lesser_labels, "label");
    if (found == NO_COLUMN)
        complain_of_none(c, "with a usual name for labels", whole(""),
                         "Name it with --label-column.");
    return found;
}

/* Names are compared again for each row. */
static bool check_lengths(string_list names, const char *where, error *err)
{
    enum { LONGEST_NAME = 4096 };
    for (size_t i = 0; i < names.count; i++) {
        if (strlen(names.items[i]) > LONGEST_NAME)
            return fail(err, ERROR_INPUT,
                        "%s: the name of column %zu is longer than the limit of %d bytes\n"
                        "If the table has no header, give the texts' column by its number, as in "
                        "--text-column 1.",
                        where, i + 1, LONGEST_NAME);
    }
    return true;
}

bool columns_choose(string_list names, const text_columns *asked, const char *where,
                    column_choice *choice, error *err)
{
    if (!check_lengths(names, where, err))
        return false;
    chooser c = {names, where, {NO_COLUMN, NO_COLUMN, NO_COLUMN}, err};
    column_choice *made = &c.choice;
    if (asked->label)
        made->gold = find_asked(&c, whole(asked->label), "label");
    if (asked->pair)
        made->pair = find_asked(&c, whole(asked->pair), "text");
    if (asked->text)
        choose_asked_texts(&c, asked);
    else if (asked->names_files)
        choose_usual_files(&c);
    else
        choose_usual_texts(&c, asked->wants_gold);
    if (failed(err))
        return false;
    bool paired = made->pair != NO_COLUMN;
    made->words = among(names.items[made->text], words);
    made->pair_optional = paired && column_names_match(names.items[made->pair], "text_pair");
    if (!asked->wants_gold)
        made->gold = NO_COLUMN;
    else if (!asked->label)
        made->gold = find_gold(&c, asked);
    made->answers = paired && made->gold != NO_COLUMN &&
                    (among(names.items[made->gold], answers) ||
                     column_names_match(names.items[made->pair], "context"));
    made->answers = made->answers && !among(names.items[made->gold], labels);
    *choice = *made;
    return !failed(err);
}
