/* Normalisers as tables. Neighbouring steps share one, up to a decomposition, after which the marks
 * are put in order. */
#include "textio/compose.h"
#include "textio/letters.h"

static bool run_steps(const void *context, arena *scratch, letters *text)
{
    /* These steps fail only for want of memory. Clearing a whole error for each of a million
     * letters would take longer than they do. */
    const normalizer *steps = context;
    for (size_t i = 0; i < steps->count && text->count > 0; i++) {
        if (!steps->items[i].apply(&steps->items[i], scratch, text))
            return false;
    }
    return true;
}

static int32_t combining_class(const void *context, letter l)
{
    (void)context;
    return (int32_t)letter_combining_class(l);
}

value *find_combining_classes(builder *b, value *codes)
{
    return classify_letters(b, "combining_classes", codes, combining_class, NULL, 0);
}

/* As in tokenizer/forms.c, offsets stay in order when marks move: the first part of each character
 * uses up the next character's offsets, and its later parts repeat the last that were used. */
static graph_letters sort_marks(builder *b, graph_letters text, value *classes)
{
    value *runs = vec_sums(b, vec_with(b, "Equal", classes, 0));
    value *keys = op_add(b, vec_with(b, "Mul", runs, 256), classes);
    value *all = op_unary(b, "Shape", keys);
    const node *sorted =
        build_node(b, "TopK", VALUES(keys, all), ATTRIBUTES(INT_ATTRIBUTE("largest", 0)), 2);
    value *order = sorted ? sorted->outputs[1] : &b->poison;

    value *sources = op_add(b, text.from, text.to);
    value *is_later = op_binary(b, "Equal", sources, vec_shift(b, sources, -1, -1));
    value *is_first = op_unary(b, "Not", is_later);
    value *used = vec_with(b, "Sub", vec_sums(b, vec_take(b, is_first, order)), 1);
    value *owners = vec_take(b, vec_find(b, is_first), used);
    text.codes = vec_take(b, text.codes, order);
    text.from = vec_take(b, text.from, owners);
    text.to = vec_take(b, text.to, owners);
    return text;
}

static graph_letters order_marks(builder *b, graph_letters text)
{
    value *classes = find_combining_classes(b, text.codes);
    value *falls = op_binary(b, "Less", classes, vec_shift(b, classes, -1, 0));
    value *misplaced = op_binary(b, "And", falls, vec_with(b, "Greater", classes, 0));
    choice c = choice_begin(b, vec_any(b, misplaced));
    graph_letters sorted = sort_marks(b, text, classes);
    choice_else(b, &c, VALUES(sorted.codes, sorted.from, sorted.to));
    choice_end(b, &c, VALUES(text.codes, text.from, text.to));
    return (graph_letters){c.values[0], c.values[1], c.values[2], text.offsets};
}

static bool to_nfd(const void *context, arena *scratch, letters *text)
{
    (void)context;
    return letters_to_form(scratch, text, FORM_NFD);
}

graph_letters decompose_letters(builder *b, graph_letters text)
{
    return order_marks(b, map_letters(b, "decompositions", text, to_nfd, NULL));
}

static bool decomposes(const normalizer_step *step)
{
    return normalizer_step_action(step) == NORMALIZER_FORM &&
           (step->option == FORM_NFD || step->option == FORM_NFKD);
}

static bool composes(const normalizer_step *step)
{
    return normalizer_step_action(step) == NORMALIZER_FORM && step->option == FORM_NFC;
}

static graph_letters map_steps(builder *b, const tokenizer *t, graph_letters text, size_t first,
                               size_t end)
{
    if (first >= end)
        return text;
    normalizer steps = {t->normalizer.items + first, end - first};
    const char *name = build_text(b, "normalizer_%zu_to_%zu", first, end);
    return map_letters(b, name, text, run_steps, &steps);
}

graph_letters normalize_letters(builder *b, const tokenizer *t, graph_letters text, size_t first,
                                size_t end)
{
    for (size_t i = first; i < end; i++) {
        const normalizer_step *step = &t->normalizer.items[i];
        if (normalizer_step_action(step) == NORMALIZER_BY_LETTER)
            continue;
        if (decomposes(step))
            text = order_marks(b, map_steps(b, t, text, first, i + 1));
        else if (composes(step))
            text = compose_letters(b, map_steps(b, t, text, first, i));
        else
            refuse_setting(b, build_text(b, "the normalizer %s with a %s model",
                                         normalizer_step_name(step), t->model.kind->name));
        first = i + 1;
    }
    return map_steps(b, t, text, first, end);
}
