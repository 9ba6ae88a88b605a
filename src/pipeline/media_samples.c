#include "pipeline/media_samples.h"

#include "checkpoint/config.h"
#include "os/path.h"
#include "pipeline/load.h"
#include "pipeline/samples.h"
#include "tasks/media.h"

modality graph_modality(const model *g)
{
    if (media_input(g, MODALITY_AUDIO) && g->graph->inputs.count <= 2)
        return MODALITY_AUDIO;
    return media_input(g, MODALITY_IMAGE) && g->graph->inputs.count == 1 ? MODALITY_IMAGE
                                                                         : MODALITY_TEXT;
}

static source *find_preprocessor(arena *memory, const char *path, error *err)
{
    const char *folder = path_parent(memory, path);
    for (int level = 0; folder && level < 2; level++) {
        source *s = source_open(memory, folder, NULL, err);
        if (!s || json_present(preprocessor_load(s)))
            return s;
        folder = path_join(memory, folder, "..");
    }
    error_set(err, ERROR_NOT_FOUND,
              "there is no preprocessor_config.json beside %s or in the folder above, so it takes "
              "no recordings or pictures\nCopy the model's there, or give the inputs as an .npz.",
              path);
    return NULL;
}

/* What the first output looks like; NULL if answers cannot be judged by it. */
static const task *task_by_shape(const model *g, modality kind, json config)
{
    const value *first = g->graph->outputs.count > 0 ? g->graph->outputs.items[0]->value : NULL;
    for (size_t i = 0; i < g->graph->outputs.count; i++) {
        const value *v = g->graph->outputs.items[i]->value;
        if (v->shape.rank < 2 || !ndarray_is_real(&(ndarray){.type = v->type}))
            return NULL;
    }
    if (!first || task_by_outputs(g))
        return first ? &task_feature_extraction : NULL;
    dim width = shape_from_end(&first->shape, -1);
    if (first->shape.rank == 2 && width.known && width.size == config_label_count(config))
        return kind == MODALITY_AUDIO ? &task_audio_classification : &task_image_classification;
    const task *named = task_of_config(config);
    return first->shape.rank == 3 && named == &task_speech_recognition ? named : NULL;
}

static bool describe(task_model *m, source *s, const model *g)
{
    modality kind = graph_modality(g);
    json config = source_json(s, "config.json");
    const task *job = task_by_shape(g, kind, config);
    const family *f = failed(s->err) ? NULL : load_family_if_usable(config, s);
    if (f && f->modality == kind && job)
        return task_model_describe(m, s, config, f, job, NULL);
    dim channels = media_input(g, kind)->shape.dims[1];
    *m = (task_model){.task = job == &task_speech_recognition ? NULL : job, .modality = kind};
    m->limits.channels = channels.known ? channels.size : 3;
    return task_model_describe_labels(m, s, config) &&
           media_describe(m, s, json_as_string(json_get(config, "model_type"), ""));
}

bool media_samples_open(arena *memory, const char *path, const model *g, const char *data,
                        const text_columns *columns, workload *w, error *err)
{
    task_model m;
    source *s = find_preprocessor(memory, path, err);
    if (!s || !describe(&m, s, g))
        return false;
    task_model_set_graph(&m, g);
    return workload_of_task_model(memory, &m, data, columns, w, err);
}
