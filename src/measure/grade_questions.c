/* Exact match and F1 as SQuAD 2.0 defines them: Rajpurkar et al. 2016 and 2018. */
#include <ctype.h>
#include <math.h>
#include <utf8proc.h>

#include "base/text.h"
#include "base/utf8.h"
#include "measure/compare.h"
#include "measure/exam.h"
#include "tasks/windows.h"

static const char no_answer[] = "(no answer)";

typedef enum letter_kind { LETTER_SPACE, LETTER_WORD, LETTER_OTHER } letter_kind;

/* As Python's str.split and its regular expressions' \w see the first letter of a text. */
static letter_kind kind_at(const char *text, size_t *size)
{
    uint32_t code = 0;
    *size = max_size(utf8_decode(text, strnlen(text, 4), &code), 1);
    const char *category = utf8proc_category_string((utf8proc_int32_t)code);
    if (category[0] == 'Z' || (code >= '\t' && code <= '\r') || (code >= 0x1C && code <= 0x1F) ||
        code == 0x85)
        return LETTER_SPACE;
    return category[0] == 'L' || category[0] == 'N' ? LETTER_WORD : LETTER_OTHER;
}

/* The bytes at the start whose letters are all of one kind. */
static size_t run_length(const char *text, letter_kind *kind)
{
    size_t length = 0;
    *kind = kind_at(text, &length);
    for (size_t size = 0; text[length] && kind_at(text + length, &size) == *kind;)
        length += size;
    return length;
}

static bool is_article(const char *word, size_t length)
{
    return (length == 1 && word[0] == 'a') || (length == 2 && text_starts_with(word, "an")) ||
           (length == 3 && text_starts_with(word, "the"));
}

/* Lower case, without ASCII punctuation and English articles, split at white space. */
static bool normal_words(arena *memory, const char *text, string_list *words)
{
    text_span lowered = text_lowered(memory, (text_span){text, strlen(text)});
    char *bare = arena_alloc(memory, lowered.length + 1, 1);
    if (!lowered.bytes || !bare)
        return false;
    for (size_t i = 0, length = 0; i < lowered.length; i++) {
        unsigned char byte = (unsigned char)lowered.bytes[i];
        if (byte >= 0x80 || !ispunct(byte))
            bare[length++] = (char)byte;
    }
    bool in_word = false;
    for (char *at = bare; *at;) {
        letter_kind kind = LETTER_OTHER;
        size_t length = run_length(at, &kind);
        bool parts = kind == LETTER_SPACE || is_article(at, length);
        if (parts)
            *at = '\0';
        else if (!in_word && !array_push(memory, words, at))
            return false;
        in_word = !parts;
        at += length;
    }
    return true;
}

static bool same_words(string_list a, string_list b)
{
    bool same = a.count == b.count;
    for (size_t i = 0; same && i < a.count; i++)
        same = text_equal(a.items[i], b.items[i]);
    return same;
}

/* Uses up the words of `truth`, which has some. */
static double word_f1(string_list guess, string_list truth)
{
    double shared = 0;
    for (size_t i = 0; i < guess.count; i++) {
        size_t k = 0;
        while (k < truth.count && !text_equal(guess.items[i], truth.items[k]))
            k++;
        if (k < truth.count) {
            truth.items[k] = NULL;
            shared++;
        }
    }
    return 2 * shared / (double)(guess.count + truth.count);
}

/* The best over the gold answers. One that is empty once normalised is none. */
static bool score_answer(arena *memory, const char *text, string_list answers, outcome *result)
{
    string_list guess = {0};
    bool answerable = false;
    if (!normal_words(memory, text, &guess))
        return false;
    for (size_t i = 0; i < answers.count; i++) {
        string_list truth = {0};
        if (!normal_words(memory, answers.items[i], &truth))
            return false;
        if (truth.count == 0)
            continue;
        answerable = true;
        result->exact |= same_words(guess, truth);
        result->hits = fmax(result->hits, word_f1(guess, truth));
    }
    if (!answerable) {
        result->exact = guess.count == 0;
        result->hits = result->exact;
    }
    return true;
}

static const char *word_answers(const exam *e, string_list answers)
{
    buffer text = {0};
    for (size_t i = 0; i < answers.count; i++) {
        bool is_new = answers.items[i][0] != '\0';
        for (size_t k = 0; k < i; k++)
            is_new &= !text_equal(answers.items[k], answers.items[i]);
        if (is_new)
            buffer_printf(&text, "%s%s", text.size > 0 ? " | " : "", answers.items[i]);
    }
    return keep_text(e->memory, &text, no_answer, e->err);
}

static bool prepare_questions(exam *e)
{
    size_t unanswerable = 0;
    for (size_t i = 0; i < e->rows.count; i++) {
        const text_input *row = &e->rows.items[i];
        if (!row->pair.bytes)
            return exam_refuse(e, row,
                               "it has one text, but question-answering needs a question and a "
                               "context\nName both columns with --text-column A,B.");
        /* A column that --label-column names may come as labels. */
        if (row->gold->kind == GOLD_TAGS)
            return exam_expect(e, row, GOLD_ANSWERS);
        e->solutions[i].text = word_answers(e, row->gold->texts);
        unanswerable += e->solutions[i].text == no_answer;
    }
    exam_add_metric(e, METRIC_EXACT, "exact_match", "exact match");
    exam_add_metric(e, METRIC_SHARE, "f1", "F1");
    if (unanswerable == 0 || e->no_answer != NO_ANSWER_DEFAULT)
        return true;
    e->no_answer = NO_ANSWER_ALLOW;
    return exam_note(e, "%zu of the questions have no answer, so the model may give none.",
                     unanswerable);
}

static bool encode_question(sitting *s, const text_input *row, window_list *pieces)
{
    return question_windows(s->model, s->scratch, *row, pieces, s->err);
}

static bool mark_question(sitting *s, size_t row, window_list pieces, const prediction *p,
                          outcome *result)
{
    *result = (outcome){.answer = NOT_A_NUMBER, .wanted = 1};
    if (!predictions_finite(p, pieces.count))
        return true;
    request asked = {.input = s->exam->rows.items[row], .no_answer = s->exam->no_answer};
    answer out = {.memory = s->scratch, .err = s->err};
    if (!question_read(s->model, &asked, pieces, p, &out))
        return false;
    const char *text = out.findings.items[0].text;
    result->answer = text[0] ? arena_strdup(s->memory, text) : no_answer;
    return (result->answer && score_answer(s->scratch, text, asked.input.gold->texts, result)) ||
           fail_memory(s->err);
}

const grader grader_questions = {prepare_questions, encode_question, mark_question};
