#include "aten/free_axes.h"

#include <math.h>

#include "aten/emit.h"
#include "aten/guard.h"
#include "base/text.h"

/* Each guard is tried at a dozen sizes of each axis that it mentions. */
enum { MOST_AXES = 256 };

typedef struct free_axis {
    const char *expression;
    const user_input *input; /* where it first stands */
    int position;
    int64_t example, least, most;
    struct free_axis *same;        /* the one that stands for it; itself at first */
    const struct free_axis *bound; /* one that a guard keeps it from exceeding */
    int64_t size;                  /* that guards are being tried at */
    const char *name, *condition;
    bool is_frozen;
} free_axis;

typedef struct survey {
    translation *t;
    map inputs, by_expression;
    ARRAY(free_axis *) axes;
    ARRAY(free_axis *) mentioned; /* by the guard that was last read */
} survey;

static free_axis *axis_of(const survey *s, json size)
{
    const char *expression = size_expression(size);
    free_axis *axis = expression ? map_get(&s->by_expression, expression) : NULL;
    while (axis && axis->same != axis)
        axis = axis->same;
    return axis;
}

/* Export gives every size a least value of 2, though 1 works too. */
static void read_range(const translation *t, free_axis *axis)
{
    const char *name = text_starts_with(axis->expression, "Symbol('") ? axis->expression + 8 : "";
    const char *symbol = arena_strndup(t->scratch, name, strcspn(name, "'"));
    json range = json_get(json_get(t->archive.program, "range_constraints"), symbol ? symbol : "");
    int64_t least = json_as_int(json_get(range, "min_val"), 1);
    axis->least = least > 2 ? least : 1;
    axis->most = json_as_int(json_get(range, "max_val"), INT64_MAX);
}

static void collect_axes(survey *s, const user_input *input)
{
    translation *t = s->t;
    bool ok = map_put(t->scratch, &s->inputs, input->exported_name, (void *)input);
    for (int i = 0; ok && i < input->value->shape.rank; i++) {
        json size = json_at(input->sizes, (size_t)i);
        if (!size_expression(size) || axis_of(s, size))
            continue;
        free_axis found = {size_expression(size), input, i, size_in_example(size)};
        if (found.example < 0 || found.example > INT32_MAX)
            json_complain(size, ERROR_INPUT, "has no size of an example");
        if (s->axes.count == MOST_AXES)
            json_complain(size, ERROR_UNSUPPORTED, "is past the limit of %d free axes", MOST_AXES);
        free_axis *axis = failed(t->err) ? NULL : arena_copy(t->scratch, &found, sizeof found);
        ok = axis && map_put(t->scratch, &s->by_expression, axis->expression, axis) &&
             array_push(t->scratch, &s->axes, axis);
        if (ok) {
            axis->same = axis;
            axis->size = axis->example;
            read_range(t, axis);
        }
    }
    if (!ok)
        no_memory(t->err);
}

static void mention(survey *s, free_axis *axis)
{
    for (size_t i = 0; i < s->mentioned.count; i++) {
        if (s->mentioned.items[i] == axis)
            return;
    }
    if (!array_push(s->t->scratch, &s->mentioned, axis))
        no_memory(s->t->err);
}

static double look_up(void *context, const char *name, size_t position)
{
    survey *s = context;
    const user_input *input = map_get(&s->inputs, name);
    if (!input && text_starts_with(name, "kwargs_"))
        input = map_get(&s->inputs, name + strlen("kwargs_"));
    if (!input || position >= json_count(input->sizes))
        return NAN;
    json size = json_at(input->sizes, position);
    free_axis *axis = axis_of(s, size);
    if (axis)
        mention(s, axis);
    return (double)(axis ? axis->size : size_in_example(size));
}

/* With that axis at that size. The others have their example's, unless the caller has set them. */
static bool holds(survey *s, const char *guard, free_axis *axis, int64_t size)
{
    axis->size = size;
    bool result = guard_evaluate(guard, look_up, s) == 1;
    axis->size = axis->example;
    return result;
}

/* False for a guard that is not understood. */
static bool read_guard(survey *s, const char *guard)
{
    s->mentioned.count = 0;
    return guard_evaluate(guard, look_up, s) == 1;
}

static bool pins(survey *s, const char *guard, free_axis *axis)
{
    return strstr(guard, "==") && !holds(s, guard, axis, 2 * axis->example) &&
           !holds(s, guard, axis, 3 * axis->example) && !holds(s, guard, axis, 5 * axis->example);
}

static bool keeps_within(survey *s, const char *guard, free_axis *axis, free_axis *other)
{
    bool keeps = true;
    for (int64_t n = 2 * axis->example; keeps && n < 2 * axis->example + 4; n++) {
        other->size = n;
        keeps = holds(s, guard, axis, n) && !holds(s, guard, axis, n + 1);
    }
    other->size = other->example;
    return keeps;
}

/* Axes that must be equal may have two symbols, and a guard of == or two of <=. */
static void join_equal_axes(survey *s, const char *guard)
{
    if (!read_guard(s, guard) || s->mentioned.count != 2)
        return;
    free_axis *first = s->mentioned.items[0];
    free_axis *second = s->mentioned.items[1];
    if (keeps_within(s, guard, first, second))
        first->bound = second;
    if (keeps_within(s, guard, second, first))
        second->bound = first;
    if (first->bound != second || second->bound != first)
        return;
    bool is_earlier = first->input < second->input ||
                      (first->input == second->input && first->position < second->position);
    free_axis *kept = is_earlier ? first : second;
    kept->least = first->least > second->least ? first->least : second->least;
    kept->most = first->most < second->most ? first->most : second->most;
    first->same = second->same = kept;
}

/* Most guards only rule out tiny sizes, or repeat the range. Larger sizes show the others. */
static bool restricts(survey *s, const char *guard, free_axis *axis)
{
    int64_t n = axis->example;
    const int64_t sizes[] = {n + 1, n + 2, n + 3, n + 5, n + 8, 2 * n, 3 * n + 1, 16 * n, 256 * n};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        if (sizes[i] <= axis->most && !holds(s, guard, axis, sizes[i]))
            return true;
    }
    return false;
}

static void judge_guard(survey *s, const char *guard)
{
    bool is_understood = read_guard(s, guard);
    for (size_t i = 0; is_understood && i < s->mentioned.count; i++) {
        free_axis *axis = s->mentioned.items[i];
        if (s->mentioned.count == 1 && pins(s, guard, axis))
            axis->is_frozen = true;
        else if (!axis->condition && restricts(s, guard, axis))
            axis->condition = guard;
    }
}

const char *free_axis_wanted_name(const translation *t, const char *port, int axis)
{
    const char digit[] = {(char)('0' + axis), '\0'};
    json names = json_get(json_get(t->archive.names, "axes"), port);
    const char *name = json_as_string(json_get(names, digit), "");
    return name[0] ? arena_strdup(t->builder.model->memory, name) : NULL;
}

/* The archive has lost the names that Dim() gave. */
static const char *usual_name(const free_axis *axis)
{
    const value *input = axis->input->value;
    int rank = input->shape.rank;
    if (axis->position == 0 && rank > 1)
        return "batch_size";
    if (rank == 4 && axis->position >= 2 && is_float(input->type))
        return axis->position == 2 ? "height" : "width";
    return rank <= 3 ? "sequence_length" : "size";
}

static void name_axes(survey *s, user_inputs inputs)
{
    translation *t = s->t;
    map taken = {0};
    for (const user_input *in = inputs.items; in < inputs.items + inputs.count; in++) {
        for (int i = 0; i < in->value->shape.rank; i++) {
            free_axis *axis = axis_of(s, json_at(in->sizes, (size_t)i));
            if (axis && !axis->name &&
                (axis->name = free_axis_wanted_name(t, in->value->name, i)) &&
                !map_put(t->scratch, &taken, axis->name, axis))
                no_memory(t->err);
        }
    }
    for (size_t i = 0; i < s->axes.count && !failed(t->err); i++) {
        free_axis *axis = s->axes.items[i];
        if (axis->name || axis->same != axis)
            continue;
        axis->name = usual_name(axis);
        for (int n = 2; map_get(&taken, axis->name) && !failed(t->err); n++)
            axis->name = build_text(&t->builder, "%s_%d", usual_name(axis), n);
        if (!map_put(t->scratch, &taken, axis->name, axis))
            no_memory(t->err);
    }
}

/* Outside its range or a guard, the model's Python may have taken a branch that the graph lacks. */
static const char *describe_limits(builder *b, const free_axis *axis)
{
    const char *text = "";
    if (axis->least > 1)
        text = build_text(b, "at least %lld", (long long)axis->least);
    if (axis->most < INT32_MAX)
        text =
            build_text(b, "%s%sat most %lld", text, text[0] ? " and " : "", (long long)axis->most);
    if (axis->condition)
        text = build_text(b, "%s%ssuch that %.200s", text, text[0] ? " and " : "", axis->condition);
    return text;
}

static void tell(translation *t, const free_axis *axis)
{
    builder *b = &t->builder;
    if (axis->is_frozen) {
        translation_note(t,
                         "export froze axis %d of %s at %lld, so the graph takes no other size; "
                         "RNNs and max_pool1d do that, but not under onnxpress.export",
                         axis->position, axis->input->value->name, (long long)axis->example);
        return;
    }
    property limits = {build_text(b, "onnxpress.exported_for.%s", axis->name),
                       describe_limits(b, axis)};
    if (!limits.text[0])
        return;
    translation_note(t, "PyTorch vouches for this export only where %s is %s", axis->name,
                     limits.text);
    for (size_t i = 0; i < b->model->metadata.count; i++) {
        if (text_equal(b->model->metadata.items[i].key, limits.key))
            return;
    }
    if (!array_push(b->model->memory, &b->model->metadata, limits))
        no_memory(t->err);
}

static void set_shape(survey *s, const user_input *input)
{
    translation *t = s->t;
    extent example = {input->value->shape.rank};
    for (int i = 0; i < example.rank; i++) {
        json size = json_at(input->sizes, (size_t)i);
        example.dims[i] = size_in_example(size);
        const free_axis *axis = axis_of(s, size);
        dim *d = &input->value->shape.dims[i];
        if (!axis)
            continue;
        *d = axis->is_frozen ? dim_number(axis->example) : dim_symbol(axis->name);
        if (!map_put(t->scratch, &t->axes, size_expression(size), d))
            no_memory(t->err);
    }
    if (!array_push(t->builder.model->memory, &t->out->examples, example))
        no_memory(t->err);
}

void free_axes_settle(translation *t, user_inputs inputs)
{
    survey s = {t};
    if (inputs.count == 0)
        return;
    for (size_t i = 0; i < inputs.count; i++)
        collect_axes(&s, &inputs.items[i]);
    json guards = json_get(t->archive.program, "guards_code");
    for (size_t i = 0; i < json_count(guards) && !failed(t->err); i++)
        join_equal_axes(&s, json_as_string(json_at(guards, i), ""));
    for (size_t i = 0; i < json_count(guards) && !failed(t->err); i++)
        judge_guard(&s, json_as_string(json_at(guards, i), ""));
    name_axes(&s, inputs);
    for (size_t i = 0; i < s.axes.count && !failed(t->err); i++) {
        free_axis *axis = s.axes.items[i];
        axis->is_frozen |= axis->least == axis->most;
        if (axis->same == axis)
            tell(t, axis);
    }
    for (size_t i = 0; i < inputs.count && !failed(t->err); i++)
        set_shape(&s, &inputs.items[i]);
}
