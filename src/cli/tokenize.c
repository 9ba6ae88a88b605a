#include <limits.h>

#include "cli.h"

static const option options[] = {
    {"pair", 0, "A B", "Two texts that make one input"},
    {"data", 0, "FILE", "Inputs: lines of text, CSV, TSV or JSON"},
    {"max-length", 0, "N", "Cut the longer text until N tokens remain"},
    {0},
};

typedef struct tokenizing {
    oxp_tokenizer *tokenizer;
    bool json;
} tokenizing;

static oxp_status print_tokens(void *context, oxp_text text, oxp_text pair, oxp_error *failure)
{
    const tokenizing *t = context;
    oxp_tokens *tokens = NULL;
    if (oxp_tokenize(t->tokenizer, text, pair, &tokens, failure) != OXP_OK)
        return failure->status;
    const char *line = t->json ? oxp_tokens_json(tokens) : "";
    for (size_t i = 0; !t->json && oxp_tokens_at(tokens, i); i++) {
        fputs(i > 0 ? " " : "", stdout);
        print_text(oxp_tokens_at(tokens, i)->piece);
    }
    if (line)
        puts(line);
    else
        *failure = (oxp_error){OXP_ERROR_MEMORY, "out of memory"};
    oxp_tokens_free(tokens);
    return failure->status;
}

static int run(const arguments *args)
{
    int max_length = 0;
    int threads = 0;
    if (!option_int(args, "max-length", 1, INT_MAX, &max_length) ||
        !option_threads(args, &threads) || !texts_check(args))
        return EXIT_USAGE;
    oxp_tokenizer_options o;
    oxp_tokenizer_options_init(&o, sizeof o);
    o.max_length = (size_t)max_length;
    display d = display_start(args);
    o.progress = display_progress;
    o.user = &d;
    tokenizing t = {.json = has_option(args, "json")};
    oxp_error failure;
    oxp_tokenizer_open(args->words[0], &o, &t.tokenizer, &failure);
    display_finish(&d);
    int status = t.tokenizer ? texts_for_each(args, print_tokens, &t) : report_error(&failure);
    oxp_tokenizer_free(t.tokenizer);
    return status;
}

const command command_tokenize = {
    .name = "tokenize",
    .operands = "MODEL [TEXT...]",
    .summary = "Split texts into a model's tokens",
    .options = options,
    .shared_options = {column_options},
    .most_words = SIZE_MAX,
    .run = run,
};
