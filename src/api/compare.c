#include <math.h>

#include "api/common.h"
#include "assess/comparison.h"
#include "os/threads.h"
#include "json/write.h"

struct oxp_comparison {
    handle handle;
    oxp_comparison_summary summary;
    ARRAY(oxp_difference) outputs;
    const char *json;
};

static const oxp_compare_options defaults = {
    .size = sizeof defaults, .rtol = -1, .atol = -1, .max_error = -1};

void oxp_compare_options_init(oxp_compare_options *options, size_t size)
{
    options_export(options, size, &defaults, sizeof defaults);
}

static void export_output(oxp_comparison *r, const compared_output *o)
{
    handle *h = &r->handle;
    oxp_difference exported = {
        .name = handle_keep(h, o->name),
        .reference_name = handle_keep(h, o->reference_name),
        .agrees = o->agrees,
        .error = o->error,
        .largest = o->shape_problem ? NAN : o->found.largest,
        .elements = o->found.elements,
        .out_of_tolerance = r->summary.has_tolerance ? o->found.outside : 0,
    };
    if (!array_push(&h->memory, &r->outputs, exported))
        no_memory(&h->err);
}

/* The work has its own arena, so that the result holds no files open. */
static void run_comparison(oxp_comparison *r, const compare_settings *settings)
{
    handle *h = &r->handle;
    arena work = {0};
    comparison c;
    if (compare(&c, &work, settings, &h->err)) {
        const task *job = c.workload.model.task;
        r->summary = (oxp_comparison_summary){
            .agrees = !c.reason,
            .has_tolerance = c.has_tolerance,
            .samples = c.workload.count,
            .sample_origin = handle_keep(h, c.workload.origin),
            .synthetic = c.workload.synthetic,
            .task = job ? job->name : NULL,
            .agreement = c.agreement,
            .agreement_is_cosine = job == &task_feature_extraction,
        };
        for (size_t i = 0; i < c.outputs.count; i++)
            export_output(r, &c.outputs.items[i]);
        r->json = json_print(&h->memory, c.report, JSON_INDENTED);
        comparison_conclude(&c);
    }
    arena_free(&work);
}

oxp_status oxp_compare(const char *path, const char *reference, const oxp_compare_options *options,
                       oxp_comparison **result, oxp_error *failure)
{
    if (result)
        *result = NULL;
    oxp_comparison *r = handle_new(sizeof *r, failure);
    if (!r)
        return OXP_ERROR_MEMORY;
    handle *h = &r->handle;
    oxp_compare_options o = defaults;
    if (handle_require(h, path, "the path") && handle_require(h, reference, "the reference") &&
        options_import(h, &o, sizeof o, options)) {
        compare_settings settings = {path,
                                     reference,
                                     o.data,
                                     o.shapes,
                                     o.rtol,
                                     o.atol,
                                     o.max_error,
                                     thread_count(o.threads),
                                     handle_listener(h, o.progress, o.user),
                                     {o.text_column, o.pair_column, o.label_column}};
        run_comparison(r, &settings);
    }
    oxp_status status = handle_status(h, failure);
    if (result && (status == OXP_OK || status == OXP_ERROR_VERIFICATION))
        *result = r;
    else
        handle_free(r);
    return status;
}

const oxp_comparison_summary *oxp_comparison_about(const oxp_comparison *result)
{
    return &result->summary;
}

const oxp_difference *oxp_comparison_output(const oxp_comparison *result, size_t index)
{
    return index < result->outputs.count ? &result->outputs.items[index] : NULL;
}

const char *oxp_comparison_json(const oxp_comparison *result)
{
    return result->json;
}

void oxp_comparison_free(oxp_comparison *result)
{
    handle_free(result);
}
