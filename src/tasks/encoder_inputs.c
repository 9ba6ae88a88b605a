#include "tasks/encoder_inputs.h"

#include "base/list.h"
#include "base/text.h"
#include "build/ops.h"
#include "checkpoint/config.h"

/* The input of that name as [rows, sequence]; NULL if the graph has none. */
static value *input_rows(builder *b, const char *name)
{
    for (size_t i = 0; i < b->graph->inputs.count; i++) {
        value *input = b->graph->inputs.items[i];
        if (!text_equal(input->name, name))
            continue;
        if (input->shape.rank == 2)
            return input;
        value *rows = build_op(b, "Flatten", VALUES(input), ATTRIBUTES(INT_ATTRIBUTE("axis", 2)));
        return op_assume(b, rows, 0, dim_symbol("all_choices"));
    }
    return NULL;
}

/* Any family may be given token types, since tokenizers make them whether or not they are used. */
static void add_inputs(builder *b, const exported *out, string_list wanted, bool usually_types)
{
    const char *known[] = {"input_ids", "attention_mask", "token_type_ids"};
    if (wanted.count == 0)
        wanted = (string_list){known, usually_types ? 3 : 2};
    shape tokens = {2, {dim_symbol("batch_size"), dim_symbol("sequence_length")}};
    if (out->task->has_choices)
        tokens = (shape){3, {tokens.dims[0], dim_symbol("num_choices"), tokens.dims[1]}};
    for (size_t i = 0; i < wanted.count; i++) {
        list_require((string_list){known, COUNT_OF(known)}, wanted.items[i], "input", b->err);
        build_input(b, wanted.items[i], DTYPE_INT64, tokens);
    }
    if (!list_has(wanted, "input_ids"))
        error_set(b->err, ERROR_USAGE, "input_ids cannot be left out of the inputs");
}

/* Inputs that are left out get their usual values: a mask of ones, and types of zero. */
static void add_tokens(builder *b, const exported *out, string_list wanted, encoder *e)
{
    bool has_types = out->family->limits(out->config).token_types > 0;
    add_inputs(b, out, wanted, has_types && !out->family->hides_types);
    e->ids = failed(b->err) ? &b->poison : input_rows(b, "input_ids");
    value *zeros = op_mul(b, e->ids, build_int(b, 0));
    e->mask = b->model->facts.mask = input_rows(b, "attention_mask");
    if (!e->mask)
        e->mask = op_add(b, zeros, build_int(b, 1));
    e->types = has_types ? input_rows(b, "token_type_ids") : NULL;
    if (has_types && !e->types)
        e->types = zeros;
}

/* Models that were trained without a mask do worse with one, so the preprocessor decides. */
static void add_sound(builder *b, const exported *out, string_list wanted, encoder *e)
{
    const char *known[] = {"input_values", "attention_mask"};
    json preprocessor = preprocessor_load(out->weights.source);
    bool masks = json_as_bool(json_get(preprocessor, "return_attention_mask"), false);
    if (wanted.count == 0)
        wanted = (string_list){known, masks ? 2 : 1};
    shape samples = {2, {dim_symbol("batch_size"), dim_symbol("sequence_length")}};
    for (size_t i = 0; i < wanted.count; i++) {
        list_require((string_list){known, COUNT_OF(known)}, wanted.items[i], "input", b->err);
        if (text_equal(wanted.items[i], known[0]))
            e->values = build_input(b, known[0], DTYPE_FLOAT32, samples);
        else
            e->mask = build_input(b, known[1], DTYPE_INT64, samples);
    }
    if (!e->values)
        error_set(b->err, ERROR_USAGE, "input_values cannot be left out of the inputs");
    e->trace = arena_new(b->model->memory, encoder_trace, 1);
    if (!e->trace)
        no_memory(b->err);
}

static void add_picture(builder *b, const exported *out, string_list wanted, encoder *e)
{
    const char *known[] = {"pixel_values"};
    for (size_t i = 0; i < wanted.count; i++)
        list_require((string_list){known, 1}, wanted.items[i], "input", b->err);
    input_limits limits = out->family->limits(out->config);
    shape size = {4,
                  {dim_symbol("batch_size"), dim_number(limits.channels),
                   limits.height > 0 ? dim_number(limits.height) : dim_symbol("height"),
                   limits.width > 0 ? dim_number(limits.width) : dim_symbol("width")}};
    e->values = build_input(b, known[0], DTYPE_FLOAT32, size);
}

encoder encoder_start(builder *b, const exported *out, string_list wanted)
{
    encoder e = {.family = out->family, .config = out->config, .body = SCOPE_ROOT};
    if (weights_have_prefix(b->weights, build_text(b, "%s.", out->family->prefix)))
        e.body = (scope){out->family->prefix};
    if (out->family->modality == MODALITY_TEXT)
        add_tokens(b, out, wanted, &e);
    else if (out->family->modality == MODALITY_AUDIO)
        add_sound(b, out, wanted, &e);
    else
        add_picture(b, out, wanted, &e);
    if (failed(b->err))
        e.values = &b->poison;
    return e;
}
