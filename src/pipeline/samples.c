#include "pipeline/samples.h"

#include "base/text.h"
#include "checkpoint/config.h"
#include "ir/signature.h"
#include "measure/axes.h"
#include "measure/feeds.h"
#include "measure/tables.h"
#include "os/path.h"
#include "os/threads.h"
#include "pipeline/load.h"
#include "pipeline/media_samples.h"

enum { USUAL_LENGTH = 512 };

/* A text model and what lies beside it. */
typedef struct neighbourhood {
    arena *memory;
    const model *graph;
    const char *folder;
    const tokenizer *tokenizer;
    int input_rank;
    int64_t vocabulary, token_types; /* the rows of the graph's tables; 0 if they were not found */
} neighbourhood;

/* ERROR_NOT_FOUND if there is none in the file's folder or the one above. */
static bool find_tokenizer(neighbourhood *n, const char *path, error *err)
{
    n->folder = path_parent(n->memory, path);
    for (int level = 0; n->folder && level < 2; level++) {
        error problem = {0};
        n->tokenizer = tokenizer_load(n->memory, n->folder, &problem);
        if (problem.kind != ERROR_NOT_FOUND) {
            error_pass_on(err, &problem);
            return n->tokenizer != NULL;
        }
        n->folder = path_join(n->memory, n->folder, "..");
    }
    return fail(err, ERROR_NOT_FOUND,
                "there is no tokenizer beside %s or in the folder above, so it takes no texts\n"
                "Give its inputs as an .npz.",
                path);
}

static bool read_inputs(neighbourhood *n, error *err)
{
    ndarray_list ports;
    if (!graph_input_ports(n->memory, n->graph, &ports, err))
        return false;
    for (const ndarray *port = ports.items; port < ports.items + ports.count; port++) {
        const char *name = signature_original_name(n->graph, port->name);
        if (!text_input_is_known(name, port) || port->rank != ports.items[0].rank)
            return fail(err, ERROR_UNSUPPORTED,
                        "the graph's input %s is not one that is made from text", port->name);
        int64_t rows = table_rows_for(graph_input_named(n->graph->graph, port->name));
        if (text_equal(name, "token_type_ids"))
            n->token_types = rows;
        if (text_equal(name, "input_ids")) {
            n->vocabulary = rows;
            n->input_rank = port->rank;
        }
    }
    return n->input_rank > 0 || fail(err, ERROR_UNSUPPORTED, "the graph takes no input_ids");
}

/* Whether `predict` and the task's agreement would read the outputs rightly. */
static bool task_fits(const neighbourhood *n, const task_model *m)
{
    const task *t = m->task;
    const graph *g = n->graph->graph;
    bool fits = g->outputs.count > (t == &task_question_answering ? 1 : 0) &&
                n->input_rank == (t->has_choices ? 3 : 2);
    for (size_t i = 0; fits && i < g->outputs.count; i++) {
        const value *v = g->outputs.items[i]->value;
        bool may_be_pooled = !t->token_rank || t == &task_feature_extraction;
        fits = ndarray_is_real(&(ndarray){.type = v->type}) &&
               ((t->token_rank && v->shape.rank == t->token_rank) ||
                (may_be_pooled && v->shape.rank == 2));
    }
    if (!fits)
        return false;
    dim width = shape_from_end(&g->outputs.items[0]->value->shape, -1);
    if (width.known && t == &task_fill_mask)
        return width.size == m->limits.vocabulary;
    if (width.known && (t == &task_text_classification || t == &task_token_classification))
        return (size_t)width.size == m->labels.count;
    return true;
}

const char *task_by_outputs(const model *m)
{
    const graph *g = m->graph;
    const char *name = g->outputs.count > 0 ? g->outputs.items[0]->value->name : "";
    bool headless = text_in(signature_original_name(m, name),
                            TEXTS("last_hidden_state", "token_embeddings", "sentence_embedding"));
    return headless ? task_feature_extraction.name : NULL;
}

/* For a family that is not known. Some position tables start with two unused rows. */
static task_model guess_model(const neighbourhood *n, error *ignored)
{
    json config = json_load_optional(n->memory, n->folder, "config.json", ignored);
    int64_t positions = json_as_int(json_get(config, "max_position_embeddings"),
                                    json_as_int(json_get(config, "n_positions"), 0));
    size_t length = positions > 2 ? min_size((size_t)positions - 2, USUAL_LENGTH) : USUAL_LENGTH;
    if (tokenizer_max_length(n->tokenizer) > 0)
        length = min_size(length, tokenizer_max_length(n->tokenizer));
    input_limits limits = {(int64_t)tokenizer_size(n->tokenizer), 1, (int64_t)length};
    return (task_model){.tokenizer = n->tokenizer, .limits = limits};
}

static bool describe(const neighbourhood *n, task_model *m, error *err)
{
    error *ignored = arena_new(n->memory, error, 2);
    if (!ignored)
        return fail_memory(err);
    source *s = source_open(n->memory, n->folder, NULL, &ignored[0]);
    if (!s || !load_description(m, s, n->tokenizer, task_by_outputs(n->graph)))
        *m = guess_model(n, &ignored[1]);
    else if (!task_fits(n, m))
        m->task = NULL;
    if (n->vocabulary > 0)
        m->limits.vocabulary = n->vocabulary;
    if (n->token_types > 0)
        m->limits.token_types = n->token_types;
    task_model_set_graph(m, n->graph);
    return m->task || n->input_rank == 2 ||
           fail(err, ERROR_UNSUPPORTED, "the graph's input_ids have %d axes", n->input_rank);
}

static bool open_texts(arena *memory, const char *path, const model *g, const char *data,
                       const text_columns *columns, workload *w, error *err)
{
    neighbourhood n = {memory, g};
    task_model m;
    return find_tokenizer(&n, path, err) && read_inputs(&n, err) && describe(&n, &m, err) &&
           workload_of_task_model(memory, &m, data, columns, w, err);
}

static bool open_seeds(arena *memory, const char *path, const model *m, const char *shapes,
                       workload *w, error *err)
{
    /* What is wrong with the shapes shows before a session is paid for. */
    if (!workload_of_seeds(memory, m, shapes, NULL, w, err))
        return false;
    arena session_memory = {0};
    error ignored = {0};
    const runtime *engine = runtime_open(&session_memory, &ignored);
    const session *probe =
        engine ? session_open(&session_memory, engine, path, thread_count(0), &ignored) : NULL;
    bool ok = !probe || workload_of_seeds(memory, m, shapes, probe, w, err);
    arena_free(&session_memory);
    return ok;
}

/* False without an error if only seeded inputs are left. */
static bool open_unless_seeded(arena *memory, const char *path, const char *other, const model *m,
                               const char *data, const text_columns *columns, const char *shapes,
                               const progress *listener, workload *w, error *err)
{
    if (data && shapes)
        return fail(err, ERROR_USAGE, "shapes are for synthetic inputs, but %s gives real ones",
                    data);
    modality kind = graph_modality(m);
    if (workload_takes_as_arrays(kind, data))
        return workload_of_arrays(memory, m, data, w, err);
    if (data && !path_is_file(data) && !path_is_folder(data))
        return fail(err, ERROR_NOT_FOUND, "there is no file or folder %s", data);
    bool (*open)(arena *, const char *, const model *, const char *, const text_columns *,
                 workload *, error *) = kind == MODALITY_TEXT ? open_texts : media_samples_open;
    error problem = {0};
    if (!shapes && open(memory, path, m, data, columns, w, &problem))
        return true;
    if (other && problem.kind == ERROR_NOT_FOUND) {
        error_clear(&problem);
        if (open(memory, other, m, data, columns, w, &problem))
            return true;
    }
    /* The user's own samples are never passed over. */
    if (data)
        return fail(err, problem.kind == ERROR_UNSUPPORTED ? ERROR_INPUT : problem.kind, "%s\n%s",
                    problem.message, problem.hint);
    if (failed(&problem) && problem.kind != ERROR_NOT_FOUND)
        progress_say(listener, PROGRESS_WARNING,
                     "the %s beside the file is not used, so the inputs are synthetic: %s",
                     kind == MODALITY_TEXT ? "tokenizer" : "preprocessor", problem.message);
    return false;
}

bool workload_open_near(arena *memory, const char *path, const char *other, const model *m,
                        const char *data, const text_columns *columns, const char *shapes,
                        const progress *listener, workload *w, error *err)
{
    return open_unless_seeded(memory, path, other, m, data, columns, shapes, listener, w, err) ||
           (!failed(err) && open_seeds(memory, path, m, shapes, w, err));
}

bool workload_open_unwritten(arena *memory, const char *path, const model *m, const char *data,
                             const text_columns *columns, const char *shapes,
                             const char *usual_shapes, const progress *listener, workload *w,
                             error *err)
{
    return open_unless_seeded(memory, path, NULL, m, data, columns, shapes, listener, w, err) ||
           (!failed(err) &&
            workload_of_seeds(memory, m, shapes ? shapes : usual_shapes, NULL, w, err));
}

bool workload_open(arena *memory, const char *path, const model *m, const char *data,
                   const text_columns *columns, const char *shapes, const progress *listener,
                   workload *w, error *err)
{
    return workload_open_near(memory, path, NULL, m, data, columns, shapes, listener, w, err);
}
