#include "models/deberta_positions.h"

#include <math.h>
#include <strings.h>

#include "tensor/recipes.h"

enum { LONGEST_REACH = 1 << 20 };

/* A list of words, or a string of them parted by "|" in any case. */
static bool lists(json setting, const char *word)
{
    if (json_kind_of(setting) != JSON_STRING) {
        bool found = false;
        for (size_t i = 0; i < json_count(setting); i++)
            found |= text_equal(json_as_string(json_at(setting, i), NULL), word);
        return found;
    }
    for (const char *at = json_as_string(setting, ""); *at; at += strcspn(at, "|")) {
        at += strspn(at, "| ");
        if (strcspn(at, "| ") == strlen(word) && strncasecmp(at, word, strlen(word)) == 0)
            return true;
    }
    return false;
}

/* Near distances are exact, far ones logarithmic. Each step is rounded to float32, as Transformers
 * rounds, so that the edges fall on the same distances. */
static int64_t bucket_of(int64_t distance, const deberta_positions *p)
{
    int64_t middle = p->buckets / 2;
    int64_t apart = distance < 0 ? -distance : distance;
    if (p->buckets == 0 || apart <= middle)
        return distance;
    float ratio = (float)apart / (float)middle;
    float last_ratio = (float)((double)(p->farthest - 1) / (double)middle);
    float share = (float)log((double)ratio) / (float)log((double)last_ratio);
    int64_t bucket = middle + (int64_t)ceilf(share * (float)(middle - 1));
    return distance < 0 ? -bucket : bucket;
}

static int64_t row_of(int64_t distance, const void *context)
{
    const deberta_positions *p = context;
    int64_t row = bucket_of(distance, p) + p->span;
    if (row < 0)
        return 0;
    return row < 2 * p->span ? row : 2 * p->span - 1;
}

static void find_reach(json config, deberta_positions *p)
{
    bool possible = p->buckets == 0 || (p->buckets >= 4 && p->farthest - 1 > p->buckets / 2);
    while (possible && p->reach <= LONGEST_REACH && bucket_of(p->reach, p) < p->span)
        p->reach++;
    if (p->reach > LONGEST_REACH)
        json_complain(config, ERROR_UNSUPPORTED,
                      "has relative positions that reach past the limit of %d", LONGEST_REACH);
    if (!possible)
        json_complain(config, ERROR_UNSUPPORTED,
                      "has position_buckets and max_relative_positions that do not fit together");
}

deberta_positions deberta_positions_read(json config, const transformer *t)
{
    deberta_positions p = {.enabled = json_as_bool(json_get(config, "relative_attention"), false)};
    p.to_position = lists(json_get(config, "pos_att_type"), "c2p");
    p.from_position = lists(json_get(config, "pos_att_type"), "p2c");
    p.normed = lists(json_get(config, "norm_rel_ebd"), "layer_norm");
    p.shared_projections = json_as_bool(json_get(config, "share_att_key"), false);
    p.enabled &= p.to_position || p.from_position;
    if (!p.enabled)
        return p;
    p.farthest = config_size_or_none(config, "max_relative_positions");
    p.farthest = p.farthest > 0 ? p.farthest : t->positions;
    p.buckets = config_size_or_none(config, "position_buckets");
    p.span = p.buckets > 0 ? p.buckets : p.farthest;
    find_reach(config, &p);
    return p;
}

void deberta_positions_start(builder *b, const encoder *e, deberta_positions *p, transformer *t)
{
    t->attention.terms = 1 + p->to_position + p->from_position;
    if (!p->enabled)
        return;
    scope module = scope_in(b, e->body, "encoder");
    value *rows = nn_distance_buckets(b, e->ids, p->reach, row_of, p);
    t->attention.distances = nn_relative_index(b, rows, e->ids, t->heads);
    p->table = weight(b, module, "rel_embeddings.weight", EXTENT(2 * p->span, t->hidden));
    if (!p->normed)
        return;
    const value *gain = weight(b, module, "LayerNorm.weight", EXTENT(t->hidden));
    const value *bias = weight(b, module, "LayerNorm.bias", EXTENT(t->hidden));
    p->table =
        build_constant(b, "relative_positions",
                       tensor_layer_norm(b->model->memory, p->table->constant, gain->constant,
                                         bias->constant, t->epsilon, b->err));
}

static value *project(builder *b, scope layer, const deberta_positions *p, const char *name,
                      int64_t width)
{
    scope module =
        scope_in(b, layer, "attention.self.%s%s", p->shared_projections ? "" : "pos_", name);
    const value *weights = weight_transposed(b, module, "weight", width, width);
    const value *bias = weight(b, module, "bias", EXTENT(width));
    return build_constant(b, build_text(b, "%s.positions", module.path),
                          tensor_add_product(b->model->memory, bias->constant, 1,
                                             p->table->constant, weights->constant, b->err));
}

void deberta_positions_project(builder *b, scope layer, const deberta_positions *p, transformer *t)
{
    if (p->enabled && p->to_position)
        t->attention.position_keys = project(b, layer, p, "key_proj", t->hidden);
    if (p->enabled && p->from_position)
        t->attention.position_queries = project(b, layer, p, "query_proj", t->hidden);
}
