#include "measure/labels.h"

#include <math.h>
#include <strings.h>
#include <utf8proc.h>

#include "base/text.h"
#include "base/utf8.h"

enum { SEVERAL_CLASSES = -2, MOST_LISTED = 24 };

typedef struct file_label {
    const char *text;
    const text_input *row; /* the first that has it */
    bool is_number;
    int64_t by_name, by_id, chosen; /* classes, or NO_CLASS, or SEVERAL_CLASSES */
} file_label;

static const char *read_digits(const char *at, double *number, int *count)
{
    for (*count = 0; *at >= '0' && *at <= '9' && *count < 300; at++, ++*count)
        *number = 10 * *number + (*at - '0');
    return at;
}

bool label_number(const char *text, double *number)
{
    double digits = 0;
    int whole = 0;
    int decimals = 0;
    const char *at = read_digits(text + (*text == '-' || *text == '+'), &digits, &whole);
    if (*at == '.')
        at = read_digits(at + 1, &digits, &decimals);
    double exponent = 0;
    int exponent_digits = 1;
    if (*at == 'e' || *at == 'E') {
        bool negative = at[1] == '-';
        at = read_digits(at + 1 + (negative || at[1] == '+'), &exponent, &exponent_digits);
        exponent = negative ? -exponent : exponent;
    }
    exponent -= decimals;
    double size = exponent < 0 ? digits / pow(10, -exponent) : digits * pow(10, exponent);
    *number = *text == '-' ? -size : size;
    return whole + decimals > 0 && exponent_digits > 0 && *at == '\0' && isfinite(size);
}

static int32_t next_lowered(const char **text)
{
    uint32_t code = 0;
    size_t size = utf8_decode(*text, strnlen(*text, 4), &code);
    int32_t lowered = size > 0 ? utf8proc_tolower((int32_t)code) : -(unsigned char)**text;
    *text += max_size(size, 1);
    return lowered;
}

bool label_equal_but_for_case(const char *a, const char *b)
{
    while (*a && *b) {
        if (next_lowered(&a) != next_lowered(&b))
            return false;
    }
    return *a == *b;
}

static bool same_number(const char *a, const char *b)
{
    double x = 0;
    double y = 0;
    return label_number(a, &x) && label_number(b, &y) && x == y;
}

/* By the strictest likeness that finds any. */
static int64_t find_name(string_list labels, const char *text)
{
    bool (*const likenesses[])(const char *, const char *) = {text_equal, label_equal_but_for_case,
                                                              same_number};
    int64_t found = NO_CLASS;
    for (size_t k = 0; found == NO_CLASS && k < COUNT_OF(likenesses); k++) {
        for (size_t i = 0; i < labels.count; i++) {
            if (likenesses[k](labels.items[i], text))
                found = found == NO_CLASS ? (int64_t)i : SEVERAL_CLASSES;
        }
    }
    return found;
}

static file_label read_label(string_list labels, const text_input *row, const char *text)
{
    file_label l = {.text = text, .row = row, .by_name = find_name(labels, text)};
    double number = 0;
    l.is_number = label_number(text, &number);
    bool is_true = strcasecmp(text, "true") == 0;
    if (labels.count == 2 && l.by_name == NO_CLASS && (is_true || strcasecmp(text, "false") == 0)) {
        l.is_number = true;
        number = is_true;
    }
    bool is_id = l.is_number && number >= 0 && number < (double)labels.count;
    l.by_id = is_id && number == floor(number) ? (int64_t)number : NO_CLASS;
    return l;
}

bool labels_see(label_matcher *m, const text_input *row, const char *text)
{
    if (map_get(&m->by_text, text))
        return true;
    exam *e = m->exam;
    file_label l = read_label(e->model.labels, row, text);
    file_label *kept = arena_copy(e->memory, &l, sizeof l);
    return (kept && map_put(e->memory, &m->by_text, text, kept) &&
            array_push(e->memory, &m->seen, kept)) ||
           fail_memory(e->err);
}

static void list_labels(string_list labels, buffer *out)
{
    for (size_t i = 0; i < min_size(labels.count, MOST_LISTED); i++)
        buffer_printf(out, "%s%zu = %s", i > 0 ? ", " : "", i, labels.items[i]);
    if (labels.count > MOST_LISTED)
        buffer_printf(out, " and %zu more", labels.count - MOST_LISTED);
}

static bool has_no_names(string_list labels)
{
    return text_equal(labels.items[0], "LABEL_0");
}

void labels_describe(string_list labels, buffer *out)
{
    buffer_printf(out, "The model's labels are ");
    list_labels(labels, out);
    buffer_printf(out, ".");
    if (has_no_names(labels))
        buffer_printf(out,
                      " Use those numbers, or name the classes under id2label in config.json.");
}

bool labels_refuse(const exam *e, const text_input *row, const char *text, const char *why)
{
    buffer known = {0};
    labels_describe(e->model.labels, &known);
    exam_refuse(e, row, "the label \"%.200s\" %s\n%s", text, why, buffer_text(&known));
    buffer_free(&known);
    return false;
}

static bool refuse(const exam *e, const file_label *l)
{
    const char *why = "is not one of the model's";
    if (l->chosen == SEVERAL_CLASSES)
        why = "fits several of the model's, so give its id";
    else if (same_number(l->text, "-1"))
        why = "marks a row whose label is withheld, as in GLUE's test sets";
    return labels_refuse(e, l->row, l->text, why);
}

/* All numbers of a file are read one way: the one under which fewer are unknown. */
static bool choose_reading(const label_matcher *m, number_reading *reading)
{
    size_t names = 0;
    size_t ids = 0;
    size_t numbers = 0;
    const file_label *disputed = NULL;
    for (size_t i = 0; i < m->seen.count; i++) {
        const file_label *l = m->seen.items[i];
        numbers += l->is_number;
        names += l->is_number && l->by_name >= 0;
        ids += l->by_id >= 0;
        if (!disputed && l->is_number && l->by_name != l->by_id)
            disputed = l;
    }
    *reading = ids > names ? NUMBERS_AS_IDS : NUMBERS_AS_NAMES;
    return names < numbers || ids < numbers || !disputed ||
           labels_refuse(m->exam, disputed->row, disputed->text,
                         "is the name of one class and the id of another, and no row shows which "
                         "is meant; say it with --label-numbers names or --label-numbers ids");
}

/* A data set may number its classes otherwise than the model does, which only the user can see. */
static bool note_ids(exam *e)
{
    buffer known = {0};
    list_labels(e->model.labels, &known);
    bool ok = exam_note(e, "Numbers were read as the model's ids: %s.", buffer_text(&known));
    buffer_free(&known);
    return ok;
}

bool labels_settle(label_matcher *m)
{
    exam *e = m->exam;
    number_reading reading = e->numbers;
    if (reading == NUMBERS_DEFAULT && !choose_reading(m, &reading))
        return false;
    bool took_ids = false;
    for (size_t i = 0; i < m->seen.count; i++) {
        file_label *l = m->seen.items[i];
        l->chosen = l->is_number && reading == NUMBERS_AS_IDS ? l->by_id : l->by_name;
        if (l->chosen < 0)
            return refuse(e, l);
        took_ids |= l->chosen != l->by_name;
    }
    return !took_ids || has_no_names(e->model.labels) || note_ids(e);
}

size_t labels_class(const label_matcher *m, const char *text)
{
    return (size_t)((const file_label *)map_get(&m->by_text, text))->chosen;
}
