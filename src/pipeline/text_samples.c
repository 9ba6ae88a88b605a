/* What the files that take text are tried on. */
#include <stdlib.h>

#include "base/text.h"
#include "base/utf8.h"
#include "pipeline/text_files.h"

#define SPAN(literal)                \
    {                                \
        literal, sizeof(literal) - 1 \
    }
#define TEN_TIMES(x) x x x x x x x x x x

enum { SPREAD = 8, ANSWERED_AWKWARD = 2, LONGEST_TRIED = 512, BYTES_PER_TOKEN = 6 };

/* The first few also have their answers compared. */
static const text_span awkward[] = {
    SPAN("Zoë paid 5 € in 東京 😀, and Mr 𠮷田 thanked her."),
    SPAN("  Two\tspaces  first,\r\nthen Berlin's   lines.\n\n"),
    SPAN(""),
    SPAN(" "),
    SPAN("a NUL\0and a bell\a inside"),
    SPAN("Cafe\u0301 A\u030Angstro\u0308m \u1112\u1161\u11AB \uFB01ne \uFF21\u00A0İstanbul ΟΔΟΣ"),
    SPAN("👩\u200D👩\u200D👧 🇳🇴 \uE000 \U0010FFFD \uFFFD"),
    SPAN("[CLS] [SEP][MASK] <s></s> <mask> <|endoftext|> [sep]"),
    SPAN("don't it'll 1,234.5 ... ---!?"),
    SPAN(TEN_TIMES("overlongword")),
};

static text_span question(void)
{
    return (text_span)SPAN("Who was there?");
}

static bool add_awkward(text_job *job)
{
    arena *memory = job->c->memory;
    bool ok = true;
    for (size_t i = 0; ok && i < COUNT_OF(awkward); i++)
        ok = array_push(memory, &job->samples, (text_input){awkward[i]});
    for (size_t i = 0; ok && i < COUNT_OF(awkward); i++) {
        text_input both = {awkward[i], awkward[(i + 1) % COUNT_OF(awkward)]};
        ok = array_push(memory, &job->samples, both);
    }
    return ok || fail_memory(job->c->err);
}

bool text_samples_load(text_job *job)
{
    conversion *c = job->c;
    const task_model *m = &job->model;
    const char *data = workload_names_arrays(c->settings.data) ? NULL : c->settings.data;
    job->origin = data ? data : "built-in samples";
    sample_list built_in = m->task ? m->task->samples() : samples_general();
    if (data ? !inputs_load(c->memory, data, &c->settings.columns, &job->samples, c->err)
             : !inputs_from_samples(c->memory, built_in, &job->samples, c->err))
        return false;
    job->ordinary_samples = job->samples.count;
    /* This refuses samples that do not suit the task, and another model's tokenizer. */
    arena scratch = {0};
    trial_texts unused;
    bool ok = !m->task || trial_texts_tokenize(&scratch, m, job->samples, &unused, c->err);
    arena_free(&scratch);
    return ok && add_awkward(job);
}

const char *text_sample_name(const text_job *job, const text_input *input)
{
    enum { SHOWN = 40 };
    arena *memory = job->c->memory;
    char start[SHOWN];
    utf8_escape(start, sizeof start, input->text.bytes, input->text.length);
    const char *name =
        input->unit && job->c->settings.data
            ? arena_printf(memory, "%s %zu of %s", input->unit, input->number, job->origin)
            : arena_printf(memory, "the %s that begins \"%s\"", input->pair.bytes ? "pair" : "text",
                           start);
    return name ? name : "a sample";
}

static int by_length(const void *a, const void *b)
{
    const text_input *inputs[] = {a, b};
    size_t sizes[2];
    for (size_t i = 0; i < 2; i++)
        sizes[i] = inputs[i]->text.length + inputs[i]->pair.length;
    int order = (sizes[0] > sizes[1]) - (sizes[0] < sizes[1]);
    return order ? order : strcmp(inputs[0]->text.bytes, inputs[1]->text.bytes);
}

/* Samples end to end, to be truncated or covered with windows. NULL bytes without memory. */
static text_span long_text(const text_job *job, arena *memory)
{
    sample_list samples = samples_entities();
    size_t wanted = BYTES_PER_TOKEN * min_size((size_t)job->model.limits.length, LONGEST_TRIED);
    buffer joined = {0};
    for (size_t i = 0; joined.size < wanted && i < samples.count; i++)
        buffer_printf(&joined, "%s ", samples.items[i].text);
    text_span text = {joined.failed ? NULL : arena_strdup(memory, buffer_text(&joined)),
                      joined.size};
    buffer_free(&joined);
    return text;
}

static bool add_text(const text_job *job, arena *memory, input_list *chosen, text_span text)
{
    bool asks = job->model.task->takes_pairs_only;
    text_input input = asks ? (text_input){question(), text} : (text_input){text};
    return text.bytes && array_push(memory, chosen, input);
}

bool text_samples_spread(const text_job *job, arena *memory, input_list *chosen)
{
    const task *t = job->model.task;
    size_t count = job->ordinary_samples;
    text_input *sorted = arena_copy(memory, job->samples.items, count * sizeof *sorted);
    if (!sorted)
        return false;
    qsort(sorted, count, sizeof *sorted, by_length);
    size_t spread = min_size(count, SPREAD);
    bool ok = add_text(job, memory, chosen, long_text(job, memory));
    for (size_t i = 0; ok && i < spread; i++) {
        text_input input = sorted[(2 * i + 1) * count / (2 * spread)];
        if (t != &task_question_answering && t != &task_text_classification)
            input.pair = (text_span){0};
        ok = array_push(memory, chosen, input);
    }
    for (size_t i = 0; ok && i < ANSWERED_AWKWARD; i++)
        ok = add_text(job, memory, chosen, awkward[i]);
    if (ok)
        qsort(chosen->items, chosen->count, sizeof *chosen->items, by_length);
    return ok;
}
