/* For tests/test_random_graphs.py: run_passes MODEL FOLDER [LAST] takes a model through the passes,
 * in the pipeline's order. It writes FOLDER/STEP.onnx after each, and prints the step's name. */
#include <stdio.h>

#include "base/text.h"
#include "ir/model.h"
#include "onnx/onnx.h"
#include "ops/infer.h"
#include "passes/optimize.h"
#include "passes/pass.h"
#include "passes/plain_form.h"

static bool leave_as_read(model *m, error *err)
{
    (void)m;
    return !failed(err);
}

static bool skip_padding(model *m, error *err)
{
    for (size_t i = 0; i < m->graph->inputs.count; i++) {
        value *v = m->graph->inputs.items[i];
        if (text_equal(v->name, "attention_mask"))
            m->facts = (model_facts){.mask = v, .reads_first_token = true};
    }
    return pass_run(&pass_skip_padding, m, err);
}

static const struct step {
    const char *name;
    bool (*function)(model *m, error *err);
    const pass *pass;
} steps[] = {
    {"read", leave_as_read},
    {"infer", model_infer},
    {"remove-dead", .pass = &pass_remove_dead},
    {"simplify", model_simplify},
    {"fuse", model_optimize},
    {"plain-form", model_make_plain},
    {"first-token", .pass = &pass_first_token},
    {"merge-products", .pass = &pass_merge_products},
    {"skip-padding", skip_padding},
    {"gather-heads", .pass = &pass_gather_heads},
    {"part-norms", .pass = &pass_part_norms},
};

static bool take_step(const struct step *s, model *m, const char *folder, error *err)
{
    if (!(s->pass ? pass_run(s->pass, m, err) : s->function(m, err)))
        return false;
    onnx_output output = {model_clone(m, err),
                          arena_printf(m->memory, "%s/%s.onnx", folder, s->name)};
    return output.model && output.path && onnx_write(&output, 1, 1, &(progress){0}, err);
}

int main(int count, char **arguments)
{
    arena memory = {0};
    error err = {0};
    model *m = count >= 3 ? onnx_read(&memory, arguments[1], &err) : NULL;
    for (size_t i = 0; m && i < sizeof steps / sizeof *steps; i++) {
        if (!take_step(&steps[i], m, arguments[2], &err))
            break;
        puts(steps[i].name);
        if (count > 3 && text_equal(steps[i].name, arguments[3]))
            break;
    }
    arena_free(&memory);
    fputs(err.message, stderr);
    return !m || failed(&err);
}
