/* A text file's answers against those that the task decodes from the file inside it. */
#include <math.h>

#include "base/text.h"
#include "pipeline/text_files.h"
#include "tasks/windows.h"
#include "textio/caller.h"

/* How far a score, or relatively a vector, may move. Where a graph rounds its activations, another
 * batch or another fusion flips roundings, and costs as much as the rounding itself. */
static const double float_tolerance = 0.002;
static const double rounding_tolerance = 0.1;

/* Strays are near ties, and the answers that a batch changes in a graph that rounds. They must be
 * rare, since a fault could pass for either. */
enum { ONE_IN = 4, LONGEST_IN_BATCH = 1500 /* bytes */ };

typedef enum likeness { SAME, NEAR_TIE, DIFFERENT } likeness;

typedef struct expectation {
    text_input input;
    answer answer;
    double closest_call; /* for entities: the least lead of a token's best class, as a logit */
} expectation;

typedef struct judge {
    const text_job *job;
    graph_file *file;
    arena memory;
    error *problem;
    ARRAY(expectation) expected;
    bool rounds;
    const text_input *stray; /* one of them, to name; the inexcusable one, if any is */
    bool inexcusable;
} judge;

static bool keeps_floats(graph *g, void *context)
{
    (void)context;
    for (const node *n = g->first; n; n = n->next) {
        dtype type = n->output_count > 0 && n->outputs[0] ? n->outputs[0]->type : DTYPE_UNKNOWN;
        int64_t cast = node_is(n, "Cast") ? node_int(n, "to", 0) : type;
        bool quantizes = strstr(n->op, "Quantize") || strstr(n->op, "Dequantize") ||
                         text_equal(n->op, "MatMulNBits");
        if (quantizes || cast == DTYPE_FLOAT16 || cast == DTYPE_BFLOAT16)
            return false;
    }
    return true;
}

static double lead_of_best(const float *logits, size_t count)
{
    size_t best = argmax(logits, count);
    double lead = INFINITY;
    for (size_t i = 0; i < count; i++)
        lead = i == best ? lead : fmin(lead, (double)logits[best] - logits[i]);
    return lead;
}

/* As the task's `answer`, and notes the closest call. */
static void expect_entities(const task_model *m, expectation *e)
{
    answer *out = &e->answer;
    window_list windows = {0};
    if (!m->task->answer(m, &(request){e->input}, out) ||
        !tagging_windows(m, out->memory, e->input.text, &windows, out->err))
        return;
    const prediction *all = answer_predict_windows(m, windows, out);
    for (size_t w = 0; all && w < windows.count; w++) {
        const output_rows *logits = prediction_output(&all[w], "logits", 0);
        for (size_t i = 0; i < logits->rows; i++) {
            double lead = lead_of_best(logits->items + i * logits->width, logits->width);
            e->closest_call = fmin(e->closest_call, lead);
        }
    }
}

/* An input that the task refuses, such as too long a question, has no answer to compare with. */
static void expect(judge *j, const task_model *m, text_input input, error *refusal)
{
    expectation e = {input, {&j->memory, j->problem}, INFINITY};
    if (m->task == &task_token_classification)
        expect_entities(m, &e);
    else
        m->task->answer(m, &(request){input}, &e.answer);
    if (j->problem->kind == ERROR_INPUT) {
        *refusal = *j->problem;
        error_clear(j->problem);
    } else if (!array_push(&j->memory, &j->expected, e)) {
        no_memory(j->problem);
    }
}

static bool ask_inner_file(judge *j)
{
    const conversion *c = j->job->c;
    const onnx_output *inner = &j->file->inner->output;
    input_list inputs = {0};
    if (!text_samples_spread(j->job, &j->memory, &inputs))
        return fail_memory(j->problem);
    arena session_memory = {0};
    task_model m = j->job->model;
    task_model_set_graph(&m, inner->model);
    m.session =
        session_open(&session_memory, c->engine, inner->path, c->settings.threads, j->problem);
    error refusal = {0};
    for (size_t i = 0; i < inputs.count && !failed(j->problem); i++) {
        if (progress_report(&c->settings.listener, PROGRESS_VERIFY, j->file->name, i,
                            2 * inputs.count, j->problem))
            expect(j, &m, inputs.items[i], &refusal);
    }
    arena_free(&session_memory);
    if (!failed(j->problem) && j->expected.count == 0)
        *j->problem = refusal;
    return !failed(j->problem);
}

/* NaN is never within it. */
static bool is_within(judge *j, double difference)
{
    text_check *check = &j->file->text;
    bool within = difference <= check->tolerance;
    if (within)
        check->largest_difference = fmax(check->largest_difference, difference);
    return within;
}

/* Relative, for the raw scores that are beyond 1. */
static double score_distance(const finding *ours, const finding *theirs)
{
    return fabs(ours->score - theirs->score) / fmax(1, fabs(theirs->score));
}

static bool same_words(const char *a, const char *b)
{
    return a == b || text_equal(a, b);
}

static bool same_finding(const finding *a, const finding *b)
{
    return same_words(a->label, b->label) && same_words(a->text, b->text) && a->start == b->start &&
           a->end == b->end;
}

/* Each of their classes must have its score among ours, which are all there. */
static likeness compare_classes(judge *j, const answer *ours, const answer *theirs)
{
    for (size_t i = 0; i < theirs->findings.count; i++) {
        const finding *wanted = &theirs->findings.items[i];
        double nearest = INFINITY;
        for (size_t k = 0; k < ours->findings.count; k++) {
            if (same_finding(&ours->findings.items[k], wanted))
                nearest = fmin(nearest, score_distance(&ours->findings.items[k], wanted));
        }
        if (!is_within(j, nearest))
            return DIFFERENT;
    }
    /* Which of two close scores comes first is then no matter of the decoding. */
    return is_within(j, score_distance(ours->findings.items, theirs->findings.items)) ? SAME
                                                                                      : DIFFERENT;
}

static likeness compare_spans(judge *j, const finding *ours, const finding *theirs)
{
    if (!is_within(j, score_distance(ours, theirs)))
        return DIFFERENT;
    return same_finding(ours, theirs) ? SAME : NEAR_TIE;
}

static likeness compare_entities(judge *j, const answer *ours, const expectation *e)
{
    const answer *theirs = &e->answer;
    bool same = ours->findings.count == theirs->findings.count;
    for (size_t i = 0; same && i < ours->findings.count; i++)
        same = compare_spans(j, &ours->findings.items[i], &theirs->findings.items[i]) == SAME;
    if (same)
        return SAME;
    return e->closest_call <= j->file->text.tolerance ? NEAR_TIE : DIFFERENT;
}

/* A bare encoder gives a vector for each token, and its text file their mean. */
static likeness compare_vectors(judge *j, const output_rows *ours, const output_rows *theirs)
{
    if (ours->width != theirs->width)
        return DIFFERENT;
    double distance = 0;
    double size = 0;
    for (size_t i = 0; i < ours->width; i++) {
        double mean = 0;
        for (size_t row = 0; row < theirs->rows; row++)
            mean += theirs->items[row * theirs->width + i] / (double)theirs->rows;
        distance += (ours->items[i] - mean) * (ours->items[i] - mean);
        size += mean * mean;
    }
    return is_within(j, distance == 0 ? 0 : sqrt(distance / size)) ? SAME : DIFFERENT;
}

static likeness compare(judge *j, const answer *ours, const expectation *e)
{
    const task *t = j->job->model.task;
    if (t == &task_question_answering)
        return compare_spans(j, ours->findings.items, e->answer.findings.items);
    if (t == &task_text_classification)
        return compare_classes(j, ours, &e->answer);
    if (t == &task_token_classification)
        return compare_entities(j, ours, e);
    return compare_vectors(j, &ours->vectors, &e->answer.vectors);
}

static bool try_batch(judge *j, const task_model *m, const expectation *const *some, size_t count)
{
    text_input *inputs = arena_new(&j->memory, text_input, count);
    answer *answers = arena_new(&j->memory, answer, count);
    if (!inputs || !answers)
        return fail_memory(j->problem);
    for (size_t i = 0; i < count; i++) {
        inputs[i] = some[i]->input;
        answers[i] = (answer){&j->memory, j->problem};
    }
    if (!text_file_answer(m, inputs, count, true, answers))
        return false;
    text_check *check = &j->file->text;
    check->largest_batch = max_size(check->largest_batch, count);
    for (size_t i = 0; i < count; i++) {
        likeness found = compare(j, &answers[i], some[i]);
        check->answers++;
        check->near_ties += found == NEAR_TIE;
        check->different += found == DIFFERENT;
        if (found != SAME && !j->inexcusable)
            j->stray = &some[i]->input;
        j->inexcusable |= found == DIFFERENT && !(j->rounds && count > 1);
    }
    return true;
}

/* Long ones stay out, since all would be padded to their length. */
static bool try_together(judge *j, const task_model *m, bool paired)
{
    ARRAY(const expectation *) some = {0};
    for (size_t i = 0; i < j->expected.count; i++) {
        const expectation *e = &j->expected.items[i];
        bool is_short = e->input.text.length + e->input.pair.length <= LONGEST_IN_BATCH;
        if ((e->input.pair.bytes != NULL) == paired && (is_short || some.count < 2) &&
            !array_push(&j->memory, &some, e))
            return fail_memory(j->problem);
    }
    return some.count < 2 || try_batch(j, m, some.items, some.count);
}

static bool ask_text_file(judge *j)
{
    const conversion *c = j->job->c;
    arena session_memory = {0};
    task_model m = j->job->model;
    m.session = session_open(&session_memory, c->engine, j->file->output.path, c->settings.threads,
                             j->problem);
    size_t count = j->expected.count;
    bool ok = m.session && try_together(j, &m, false) && try_together(j, &m, true);
    for (size_t i = 0; ok && i < count; i++) {
        const expectation *one = &j->expected.items[i];
        ok = try_batch(j, &m, &one, 1) &&
             progress_report(&c->settings.listener, PROGRESS_VERIFY, j->file->name, count + i + 1,
                             2 * count, j->problem);
    }
    arena_free(&session_memory);
    return ok;
}

void text_verify_answers(const text_job *job, graph_file *f, error *problem)
{
    judge j = {job, f, .problem = problem};
    text_check *check = &f->text;
    j.rounds = !graph_visit(f->inner->output.model->graph, keeps_floats, NULL);
    check->tolerance = j.rounds ? rounding_tolerance : float_tolerance;
    if (ask_inner_file(&j) && ask_text_file(&j)) {
        size_t strays = check->near_ties + check->different;
        if (strays * ONE_IN > check->answers || j.inexcusable)
            error_set(problem, ERROR_VERIFICATION,
                      "%zu of its %zu answers differ from those decoded from %s, as for %s", strays,
                      check->answers, f->inner->name, text_sample_name(job, j.stray));
    }
    arena_free(&j.memory);
}
