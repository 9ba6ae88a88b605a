/* What a model says about one input, and what the tasks share in working that out. */
#pragma once

#include "data/inputs.h"
#include "tasks/predict.h"
#include "tokenizer/ruler.h"
#include "json/write.h"

typedef enum no_answer_choice {
    NO_ANSWER_DEFAULT,
    NO_ANSWER_ALLOW,
    NO_ANSWER_NEVER
} no_answer_choice;

typedef struct request {
    text_input input;
    string_list candidates; /* zero-shot labels, or choices */
    const char *hypothesis; /* with {} for the label; NULL for the usual one */
    bool multi_label;
    no_answer_choice no_answer;
} request;

/* A class, an entity, the answer to a question, or a transcript, which has only its text. */
typedef struct finding {
    const char *label; /* NULL for the answer to a question */
    const char *text;  /* cut from the input; NULL for a class */
    double score;
    size_t start, end; /* in code points */
} finding;

typedef struct answer {
    arena *memory;
    error *err;
    ARRAY(finding) findings;
    output_rows vectors; /* embeddings */
    bool truncated;      /* the model did not see all of the text */
    json json;           /* the same, as the Transformers pipeline gives it */
    text_ruler ruler;    /* for answer_cut */
} answer;

enum { FLOAT_DIGITS = 9 };

bool answer_add(answer *out, finding found);

/* Best first. */
void answer_sort(answer *out);

/* A finding for the bytes `from` to `to` of a text. */
finding answer_cut(answer *out, text_span text, size_t from, size_t to);

/* Tokenizes and truncates one input. */
bool answer_encode(const task_model *m, text_input input, answer *out, token_list *tokens);

/* The same, and runs it. For audio and images the text is a file's path, and there are no tokens.
 */
bool answer_predict(const task_model *m, text_input input, answer *out, token_list *tokens,
                    prediction *p);

/* Runs each window alone, so that a long text needs no large batch. NULL on failure. */
const prediction *answer_predict_windows(const task_model *m, window_list windows, answer *out);

/* The output that a task needs, which must be `width` wide. NULL on failure. */
const output_rows *answer_output(answer *out, const prediction *p, const char *name,
                                 size_t fallback, size_t width);

/* `text` in lower case, in `memory`. NULL bytes when memory runs out. */
text_span text_lowered(arena *memory, text_span text);

size_t argmax(const float *items, size_t count);

/* Whether `theirs` puts the best class of `ours` within `slack` of its own best. */
bool same_class(const float *ours, const float *theirs, size_t count, float slack);

double softmax_at(const float *items, size_t count, size_t index);
