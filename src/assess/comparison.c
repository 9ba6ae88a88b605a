#include "assess/comparison.h"

#include <math.h>

#include "base/text.h"
#include "data/npz.h"
#include "measure/feeds.h"
#include "measure/pairing.h"
#include "onnx/onnx.h"
#include "os/path.h"
#include "pipeline/load.h"
#include "pipeline/samples.h"

/* A graph, or else files of saved outputs, one for each sample. */
typedef struct side {
    const char *path;
    const model *graph;
    ndarray_list ports;
    const session *session;
    string_list saved;
} side;

typedef struct comparing {
    comparison *c;
    side actual, reference;
    const side *host, *guest; /* the samples are made for the host */
    pairing inputs;           /* for each of the guest's, the host's port */
    double agreement_sum;
} comparing;

/* A folder that holds a model stands for that. */
static bool open_side(comparison *c, const char *name, side *s)
{
    error problem = {0};
    s->path =
        npz_is_named(name) ? NULL : load_graph_path(c->memory, &(load_settings){name}, &problem);
    if (s->path) {
        s->graph = onnx_read(c->memory, s->path, c->err);
        return s->graph && graph_input_ports(c->memory, s->graph, &s->ports, c->err);
    }
    s->path = name;
    if (workload_names_arrays(name) && npz_list(c->memory, name, &s->saved, &(error){0}))
        return true;
    error_pass_on(c->err, &problem);
    return false;
}

static bool refuse_signatures(const comparing *k, const char *what, ndarray_list ours,
                              ndarray_list theirs, const char *hint)
{
    buffer first = {0};
    buffer second = {0};
    ports_print(ours, &first);
    ports_print(theirs, &second);
    error_set(k->c->err, ERROR_INPUT, "the %s do not match: %s has %s, and %s has %s\n%s", what,
              k->actual.path, buffer_text(&first), k->reference.path, buffer_text(&second), hint);
    buffer_free(&first);
    buffer_free(&second);
    return false;
}

static bool could_share_inputs(const ndarray *a, const ndarray *b)
{
    bool could = a->rank == b->rank || a->rank == 0 || b->rank == 0;
    for (int i = 0; could && a->rank == b->rank && i < a->rank; i++)
        could = a->dims[i] < 0 || b->dims[i] < 0 || a->dims[i] == b->dims[i];
    return could;
}

static size_t fixed_axes(const side *s)
{
    size_t count = 0;
    for (size_t i = 0; i < s->ports.count; i++) {
        for (int axis = 0; axis < s->ports.items[i].rank; axis++)
            count += s->ports.items[i].dims[axis] >= 0;
    }
    return count;
}

/* What suits the file with more fixed axes suits the other too. */
static bool prepare_two_graphs(comparing *k)
{
    comparison *c = k->c;
    bool swapped = fixed_axes(&k->actual) > fixed_axes(&k->reference);
    const side *host = k->host = swapped ? &k->actual : &k->reference;
    const side *guest = k->guest = swapped ? &k->reference : &k->actual;
    if (!arrays_pair(c->memory, (named_arrays){guest->ports, guest->graph},
                     (named_arrays){host->ports, host->graph}, &k->inputs, c->err))
        return false;
    bool same = k->inputs.count == host->ports.count && k->inputs.count == guest->ports.count;
    for (size_t i = 0; same && i < guest->ports.count; i++)
        same = could_share_inputs(&guest->ports.items[i], k->inputs.partners[i]);
    if (!same)
        return refuse_signatures(
            k, "inputs", k->actual.ports, k->reference.ports,
            "Save one file's outputs with `onnxpress run FILE --data IN.npz -o "
            "OUT.npz`, and compare the other with those.");
    const compare_settings *s = &c->settings;
    return workload_open_near(c->memory, host->path, guest->path, host->graph, s->data, &s->columns,
                              s->shapes, &s->listener, &c->workload, c->err);
}

/* By name alone: an array without one is an output. */
static bool saved_outputs_hold_inputs(const comparing *k)
{
    const char *path = k->reference.saved.items[0];
    arena scratch = {0};
    ndarray_list arrays;
    bool ok = npz_load(&scratch, path, &arrays, k->c->err);
    for (size_t i = 0; ok && i < k->actual.ports.count; i++) {
        const char *name = k->actual.ports.items[i].name;
        ok = feeds_find(arrays, k->actual.graph, name) ||
             fail(k->c->err, ERROR_USAGE,
                  "%s does not hold the input %s\nSave the inputs in it too, or give them with "
                  "--data IN.npz.",
                  path, name);
    }
    arena_free(&scratch);
    return ok;
}

static bool prepare_saved_outputs(comparing *k)
{
    comparison *c = k->c;
    const char *data = c->settings.data;
    const side *saved = &k->reference;
    k->host = &k->actual;
    if (!k->actual.graph)
        return fail(c->err, ERROR_USAGE, "one of the two must be an ONNX file");
    if (c->settings.shapes || (data && !workload_names_arrays(data)))
        return fail(c->err, ERROR_USAGE,
                    "the outputs in %s need the very inputs that gave them, as an .npz",
                    saved->path);
    if ((!data && !saved_outputs_hold_inputs(k)) ||
        !workload_of_arrays(c->memory, k->actual.graph, data ? data : saved->path, &c->workload,
                            c->err))
        return false;
    return c->workload.count == saved->saved.count ||
           fail(c->err, ERROR_INPUT, "%s has %zu files of inputs, but %s has %zu of outputs", data,
                c->workload.count, saved->path, saved->saved.count);
}

/* The outputs of both sides for one sample. */
typedef struct outcome {
    arena memory;
    ndarray_list inputs, actual, reference;
    const ndarray *mask;
    pairing pairs;
} outcome;

static bool run_guest(const comparing *k, outcome *o, ndarray_list *outputs)
{
    const side *guest = k->guest;
    error *err = k->c->err;
    ndarray_list given = {arena_new(&o->memory, ndarray, guest->ports.count)};
    if (!given.items)
        return fail_memory(err);
    for (size_t i = 0; i < guest->ports.count; i++) {
        const ndarray *fed = ndarray_find(o->inputs, k->inputs.partners[i]->name);
        if (fed) {
            given.items[given.count] = *fed;
            given.items[given.count++].name = guest->ports.items[i].name;
        }
    }
    ndarray_list inputs;
    return feeds_bind(&o->memory, given, k->c->workload.origin, session_inputs(guest->session),
                      NULL, &inputs, err) &&
           session_run(guest->session, &o->memory, inputs, outputs, err);
}

/* Leaves out the inputs, unless the graph has an output of the same name. */
static bool load_saved(const comparing *k, size_t index, outcome *o)
{
    ndarray_list all;
    if (!npz_load(&o->memory, k->reference.saved.items[index], &all, k->c->err))
        return false;
    o->reference = (ndarray_list){all.items};
    for (size_t i = 0; i < all.count; i++) {
        bool is_input = false;
        for (size_t n = 0; n < o->inputs.count; n++)
            is_input |= feeds_find((ndarray_list){&all.items[i], 1}, k->actual.graph,
                                   o->inputs.items[n].name) != NULL;
        if (!is_input || ndarray_find(o->actual, all.items[i].name))
            o->reference.items[o->reference.count++] = all.items[i];
    }
    return true;
}

static bool run_feeds(const comparing *k, size_t index, outcome *o)
{
    const workload *w = &k->c->workload;
    const session *s = k->host->session;
    bool hosts_actual = k->host == &k->actual;
    if (!workload_feed(w, s, index, &o->memory, &o->inputs, k->c->err) ||
        !session_run(s, &o->memory, o->inputs, hosts_actual ? &o->actual : &o->reference,
                     k->c->err))
        return false;
    o->mask = workload_mask(w, o->inputs);
    return k->guest ? run_guest(k, o, hosts_actual ? &o->reference : &o->actual)
                    : load_saved(k, index, o);
}

/* Also shows the prediction's outputs as matrices. */
static bool run_sample(const comparing *k, const side *s, size_t index, arena *memory,
                       prediction *p, ndarray_list *outputs)
{
    const workload *w = &k->c->workload;
    task_model m = w->model;
    m.session = s->session;
    m.graph = s->graph;
    if (!workload_predict(w, &m, index, memory, p, k->c->err))
        return false;
    *outputs = (ndarray_list){arena_new(memory, ndarray, p->count), p->count};
    for (size_t i = 0; outputs->items && i < p->count; i++) {
        const output_rows *rows = &p->outputs[i];
        outputs->items[i] = (ndarray){session_outputs(s->session).items[i].name,
                                      DTYPE_FLOAT32,
                                      2,
                                      {(int64_t)rows->rows, (int64_t)rows->width},
                                      (void *)rows->items};
    }
    return outputs->items || fail_memory(k->c->err);
}

static compared_output *entry_for(comparison *c, const char *name, const char *reference_name)
{
    for (size_t i = 0; i < c->outputs.count; i++) {
        if (text_equal(c->outputs.items[i].name, name))
            return &c->outputs.items[i];
    }
    compared_output entry = {arena_strdup(c->memory, name),
                             arena_strdup(c->memory, reference_name)};
    if (!entry.name || !entry.reference_name || !array_push(c->memory, &c->outputs, entry))
        return no_memory(c->err);
    return &c->outputs.items[c->outputs.count - 1];
}

static bool measure(const comparing *k, outcome *o, ndarray ours, ndarray theirs)
{
    comparison *c = k->c;
    if (theirs.unread)
        return fail(c->err, ERROR_INPUT,
                    "%s: %s %s\nSave each output as an array of numbers, under its name.",
                    k->reference.path, theirs.name, theirs.unread);
    if (!ndarray_is_numeric(&ours) || !ndarray_is_numeric(&theirs)) {
        comparison_note(c, "%s is not compared, as it is not a tensor of plain numbers", ours.name);
        return true;
    }
    compared_output *entry = entry_for(c, ours.name, theirs.name);
    if (!entry)
        return false;
    if (!arrays_same_shape(&ours, &theirs)) {
        if (!entry->shape_problem)
            entry->shape_problem =
                arena_printf(c->memory, "%s has the shape %s, not %s", ours.name,
                             ndarray_print_shape(&ours).text, ndarray_print_shape(&theirs).text);
        return entry->shape_problem || fail_memory(c->err);
    }
    ours.name = theirs.name = k->host == &k->actual ? ours.name : theirs.name;
    if (!workload_unpad(&c->workload, o->mask, &o->memory, &ours, c->err) ||
        !workload_unpad(&c->workload, o->mask, &o->memory, &theirs, c->err))
        return false;
    difference_add(&entry->found, &ours, &theirs, c->allowed);
    return true;
}

static bool measure_all(const comparing *k, outcome *o)
{
    comparison *c = k->c;
    if (!arrays_pair(&o->memory, (named_arrays){o->actual, k->actual.graph},
                     (named_arrays){o->reference, k->reference.graph}, &o->pairs, c->err))
        return false;
    if (o->pairs.count == 0 || o->pairs.ambiguous)
        return refuse_signatures(k, "outputs", o->actual, o->reference,
                                 "Outputs are paired by name, or by a shape that only one has.");
    for (size_t i = 0; i < o->actual.count; i++) {
        if (!o->pairs.partners[i])
            comparison_note(c, "%s is not compared, as %s lacks it", o->actual.items[i].name,
                            k->reference.path);
        else if (!measure(k, o, o->actual.items[i], *o->pairs.partners[i]))
            return false;
    }
    for (size_t i = 0; i < o->reference.count; i++) {
        if (!o->pairs.taken[i])
            comparison_note(c, "%s is not compared, as %s lacks it", o->reference.items[i].name,
                            k->actual.path);
    }
    return !failed(c->err);
}

/* Over the outputs that both have, under the host's names, since the task was fitted to those. */
static double answers_agreement(const comparing *k, outcome *o, size_t index, const prediction *a,
                                const prediction *b)
{
    output_rows *ours = arena_new(&o->memory, output_rows, 2 * a->count);
    if (!ours) {
        no_memory(k->c->err);
        return NAN;
    }
    output_rows *theirs = ours + a->count;
    size_t count = 0;
    for (size_t i = 0; i < a->count; i++) {
        const ndarray *partner = o->pairs.partners[i];
        if (!partner)
            continue;
        if (!arrays_same_shape(&o->actual.items[i], partner))
            return NAN;
        ours[count] = a->outputs[i];
        theirs[count] = b->outputs[partner - o->reference.items];
        ours[count].name = theirs[count].name = (k->host == &k->actual ? ours : theirs)[count].name;
        count++;
    }
    const workload *w = &k->c->workload;
    return w->model.task->agreement(&w->model, workload_tokens(w, index),
                                    &(prediction){ours, count}, &(prediction){theirs, count}, 0);
}

static bool compare_sample(comparing *k, size_t index, outcome *o)
{
    const task *job = k->c->workload.model.task;
    if (!job)
        return run_feeds(k, index, o) && measure_all(k, o);
    prediction a;
    prediction b;
    if (!run_sample(k, &k->actual, index, &o->memory, &a, &o->actual) ||
        !run_sample(k, &k->reference, index, &o->memory, &b, &o->reference) || !measure_all(k, o))
        return false;
    k->agreement_sum += job->agreement ? answers_agreement(k, o, index, &a, &b) : NAN;
    return !failed(k->c->err);
}

/* Both sessions are open at once, so that no sample's outputs need be kept. */
static bool run_samples(comparing *k, arena *session_memory)
{
    comparison *c = k->c;
    load_settings loading = {.threads = c->settings.threads, .listener = c->settings.listener};
    side *const sides[] = {&k->actual, &k->reference};
    for (size_t i = 0; i < 2 && sides[i]->graph; i++) {
        sides[i]->session = load_session(session_memory, sides[i]->path, &loading, c->err);
        if (!sides[i]->session)
            return false;
    }
    size_t count = c->workload.count;
    for (size_t i = 0; i < count; i++) {
        outcome o = {0};
        bool ok = compare_sample(k, i, &o);
        arena_free(&o.memory);
        if (!ok || !progress_report(&loading.listener, PROGRESS_VERIFY, path_name(k->actual.path),
                                    i + 1, count, c->err))
            return false;
    }
    c->agreement = c->workload.model.task ? 100 * k->agreement_sum / (double)count : NAN;
    return true;
}

bool compare(comparison *c, arena *memory, const compare_settings *settings, error *err)
{
    *c = (comparison){.memory = memory, .err = err, .settings = *settings};
    comparing k = {c};
    if (!comparison_set_demands(c) || !open_side(c, settings->actual, &k.actual) ||
        !open_side(c, settings->reference, &k.reference))
        return false;
    if (!k.actual.graph) { /* Saved outputs are the reference, wherever they stand. */
        side saved = k.actual;
        k.actual = k.reference;
        k.reference = saved;
    }
    c->settings.actual = k.actual.path;
    c->settings.reference = k.reference.path;
    if (k.reference.graph ? !prepare_two_graphs(&k) : !prepare_saved_outputs(&k))
        return false;
    arena session_memory = {0};
    bool ok = run_samples(&k, &session_memory);
    arena_free(&session_memory);
    return ok && comparison_judge(c);
}
