/* LoRA: Hu et al. 2021. A weight W becomes W + scale * B * A. */
#define PCRE2_CODE_UNIT_WIDTH 8
#include <math.h>
#include <pcre2.h>

#include "base/text.h"
#include "checkpoint/adapter.h"
#include "tensor/recipes.h"

#define WRONG_BASE                                                                  \
    "\nThe adapter was trained on another model. Check base_model_name_or_path in " \
    "adapter_config.json."

typedef struct merger {
    weight_index *index; /* the base's weights, which are changed in place */
    const weight_index *trained;
    json settings;
    arena *memory;
    error *err;
    /* One of the two models may have been a bare encoder, whose names lack the "bert." that the
     * other's have. At most one of these is not empty. */
    const char *adapter_prefix, *base_prefix;
} merger;

/* "" when memory runs out. */
static const char *joined(const merger *m, const char *start, const char *end)
{
    const char *text = arena_printf(m->memory, "%s%s", start, end);
    if (!text)
        no_memory(m->err);
    return text ? text : "";
}

/* The module whose matrix A this is; NULL for any other tensor. */
static const char *adapted_module(const merger *m, const char *name)
{
    if (!text_ends_with(name, ".lora_A.weight") && !text_ends_with(name, ".lora_embedding_A"))
        return NULL;
    const char *module = arena_strndup(m->memory, name, (size_t)(strstr(name, ".lora_") - name));
    return module ? module : no_memory(m->err);
}

/* True if this weight, which the base lacks by that name, shows how the names differ. */
static bool learn_prefix(merger *m, const char *name)
{
    const char *dot = strchr(name, '.');
    if (dot && weights_find(m->index, dot + 1)) {
        m->adapter_prefix = arena_strndup(m->memory, name, (size_t)(dot + 1 - name));
        return true;
    }
    for (size_t i = 0; i < m->index->all.count; i++) {
        const char *other = m->index->all.items[i]->name;
        dot = strchr(other, '.');
        if (dot && text_equal(dot + 1, name)) {
            m->base_prefix = arena_strndup(m->memory, other, (size_t)(dot + 1 - other));
            return true;
        }
    }
    return false;
}

/* Only the layers tell: a head's "pooler.dense" is not the encoder's "bert.pooler.dense". */
static bool align_names(merger *m)
{
    for (size_t i = 0; i < m->trained->all.count; i++) {
        const char *module = adapted_module(m, m->trained->all.items[i]->name);
        if (!module || !(strstr(module, "layer") || strstr(module, "embeddings")))
            continue;
        const char *name = joined(m, module, ".weight");
        if (weights_find(m->index, name) || learn_prefix(m, name))
            break;
    }
    return (m->adapter_prefix && m->base_prefix) || fail_memory(m->err);
}

static const char *name_in_base(const merger *m, const char *name)
{
    if (text_starts_with(name, m->adapter_prefix))
        name += strlen(m->adapter_prefix);
    return joined(m, m->base_prefix, name);
}

static bool is_task_head(const stored_weight *w)
{
    return text_starts_with(w->name, "classifier.") || text_starts_with(w->name, "qa_outputs.");
}

/* A base that was fine-tuned before has a head of its own, which a saved one supersedes. */
static void retire_old_heads(const merger *m)
{
    bool saved = false;
    for (size_t i = 0; i < m->trained->all.count; i++)
        saved |= is_task_head(m->trained->all.items[i]);
    for (size_t i = 0; saved && i < m->index->all.count; i++)
        m->index->all.items[i]->used |= is_task_head(m->index->all.items[i]);
}

/* Heads, biases and whatever else was trained in full. */
static void replace_whole(merger *m, const stored_weight *w)
{
    const char *name = name_in_base(m, w->name);
    stored_weight *old = weights_find(m->index, name);
    if (old)
        *old = (stored_weight){.name = old->name, .tensor = w->tensor, .origin = w->origin};
    else
        weights_add(m->index, "", name, w->tensor, w->origin);
}

/* As in PEFT, a key is a regular expression for the last parts of a module's name. */
static bool key_matches(const merger *m, json_member entry, const char *module)
{
    const char *pattern = joined(m, joined(m, "(.*\\.)?(", entry.key), ")$");
    int problem = 0;
    PCRE2_SIZE where = 0;
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, PCRE2_ANCHORED,
                                     &problem, &where, NULL);
    pcre2_match_data *match = code ? pcre2_match_data_create_from_pattern(code, NULL) : NULL;
    int status =
        match ? pcre2_match(code, (PCRE2_SPTR)module, PCRE2_ZERO_TERMINATED, 0, 0, match, NULL)
              : PCRE2_ERROR_NULL;
    if (status < PCRE2_ERROR_NOMATCH)
        json_complain(entry.value, ERROR_INPUT,
                      "has a key that is not a usable regular expression");
    pcre2_match_data_free(match);
    pcre2_code_free(code);
    return status >= 0;
}

static double setting_for(const merger *m, const char *module, const char *key,
                          const char *patterns)
{
    enum { PEFT_DEFAULT = 8 }; /* of both r and lora_alpha */
    for (json_member e = json_first(json_get(m->settings, patterns)); e.key; e = json_next(e)) {
        if (key_matches(m, e, module))
            return json_as_number(e.value, PEFT_DEFAULT);
    }
    return json_as_number(json_get(m->settings, key), PEFT_DEFAULT);
}

static float scale_of(const merger *m, const char *module, size_t saved_rank)
{
    double rank = setting_for(m, module, "r", "rank_pattern");
    double alpha = setting_for(m, module, "lora_alpha", "alpha_pattern");
    if (rank != (double)saved_rank || saved_rank == 0 || !(fabs(alpha) < 1e30)) {
        error_set(
            m->err, ERROR_INPUT,
            "%s: %s has the rank %zu, but adapter_config.json gives it r %g and lora_alpha %g\n"
            "The two files come from different runs.",
            m->index->source->label, module, saved_rank, rank, alpha);
        return 0;
    }
    bool stabilized = json_as_bool(json_get(m->settings, "use_rslora"), false);
    return (float)(alpha / (stabilized ? sqrt(rank) : rank));
}

static const tensor *floats(const merger *m, const stored_weight *w)
{
    return tensor_finite_floats(m->memory, w->tensor, w->name, w->origin, m->err);
}

/* NULL, with an error, if the base lacks it. */
static stored_weight *base_weight(const merger *m, const char *module, const char *ending)
{
    const char *name = name_in_base(m, joined(m, module, ending));
    stored_weight *w = weights_find(m->index, name);
    /* A base may lack the pooler, and most tasks never read it. The others report its lack. */
    if (!w && !strstr(name, "pooler."))
        error_set(m->err, ERROR_INPUT,
                  "%s changes the weight %s, which neither it nor its base holds" WRONG_BASE,
                  m->index->source->label, name);
    return w;
}

static void add_product(const merger *m, stored_weight *w, float scale, const tensor *left,
                        const tensor *right)
{
    if (!w || !left || !right)
        return;
    if (w->tensor->size.rank > 2 || left->rows != w->tensor->rows ||
        right->columns != w->tensor->columns || left->columns != right->rows) {
        error_set(m->err, ERROR_INPUT,
                  "%s: the product of %s and %s does not fit the base's %s, which is %s" WRONG_BASE,
                  m->index->source->label, extent_print(left->size).text,
                  extent_print(right->size).text, w->name, extent_print(w->tensor->size).text);
        return;
    }
    const tensor *sum = tensor_add_product(m->memory, floats(m, w), scale, left, right, m->err);
    if (sum)
        w->tensor = sum;
}

static void merge_linear(const merger *m, const char *module, float scale, const tensor *a,
                         const tensor *b)
{
    add_product(m, base_weight(m, module, ".weight"), scale, b, a);
    stored_weight *bias = weights_find(m->trained, joined(m, module, ".lora_B.bias"));
    if (!bias)
        return;
    bias->used = true;
    const tensor *one = tensor_from_bytes(m->memory, DTYPE_FLOAT32, EXTENT(1), &(float){1}, m->err);
    add_product(m, base_weight(m, module, ".bias"), scale, one, floats(m, bias));
}

/* A table is stored the other way round. A decoder that is tied to it stays tied, as it does in
 * PEFT's merge. */
static void merge_embedding(const merger *m, const char *module, float scale, const tensor *a,
                            const tensor *b)
{
    stored_weight *table = base_weight(m, module, ".weight");
    if (!table)
        return;
    const tensor *before = table->tensor;
    add_product(m, table, scale, tensor_transpose(m->memory, a, m->err),
                tensor_transpose(m->memory, b, m->err));
    for (size_t i = 0; i < m->index->all.count; i++) {
        if (m->index->all.items[i]->tensor == before)
            m->index->all.items[i]->tensor = table->tensor;
    }
}

static void merge_module(const merger *m, const char *module, stored_weight *a)
{
    bool is_table = text_ends_with(a->name, "_A");
    stored_weight *b = weights_find(
        m->trained, joined(m, module, is_table ? ".lora_embedding_B" : ".lora_B.weight"));
    if (!b || a->tensor->size.rank != 2 || b->tensor->size.rank != 2)
        return;
    a->used = b->used = true;
    float scale = scale_of(m, module, a->tensor->rows);
    (is_table ? merge_embedding : merge_linear)(m, module, scale, floats(m, a), floats(m, b));
}

static bool is_low_rank(const stored_weight *w)
{
    return strstr(w->name, ".lora_") != NULL;
}

static bool merge_all(merger *m)
{
    stored_weight *const *all = m->trained->all.items;
    size_t count = m->trained->all.count;
    retire_old_heads(m);
    for (size_t i = 0; i < count && !failed(m->err); i++) {
        if (!is_low_rank(all[i]))
            replace_whole(m, all[i]);
    }
    for (size_t i = 0; i < count && !failed(m->err); i++) {
        const char *module = adapted_module(m, all[i]->name);
        if (module)
            merge_module(m, module, all[i]);
    }
    for (size_t i = 0; i < count; i++) {
        if (is_low_rank(all[i]) && !all[i]->used)
            return fail(
                m->err, ERROR_UNSUPPORTED,
                "%s has the tensor %s, which is not one of a pair of LoRA matrices\n"
                "Load it in PEFT, call merge_and_unload() and save_pretrained(), and convert that.",
                m->index->source->label, all[i]->name);
    }
    return !failed(m->err);
}

bool adapter_merge(weight_index *index)
{
    source *s = index->source;
    const weight_index *trained = adapter_weights(s);
    weight_index base = {.source = trained ? adapter_base(s) : NULL};
    if (!base.source || !weights_load(&base))
        return false;
    *index = base;
    index->source = s;
    if (!array_push(s->memory, &index->files, trained->files.items[0]))
        return fail_memory(s->err);
    merger m = {index, trained, s->adapter->settings, s->memory, s->err, "", ""};
    return align_names(&m) && merge_all(&m);
}
