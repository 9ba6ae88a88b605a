/* Patterns are written for Oniguruma and run by PCRE2, whose 32-bit form counts in letters. */
#include "tokenizer/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 32
#include <pcre2.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/text.h"

/* Real patterns have a few hundred bytes, and take up to about 30 steps for each letter. */
enum { LONGEST_PATTERN = 16384, STEPS_PER_LETTER = 1000, SPARE_LETTERS = 100 };
enum { MOST_COMPILED_MIB = 4, MOST_BACKTRACKING_MIB = 128 };

struct pattern {
    pcre2_code *code;
};

#define WORD "\\p{L}\\p{M}\\p{Nd}\\p{Nl}\\p{Pc}"
#define SPACE "\\x09-\\x0D\\x{85}\\p{Z}"
#define HEX "0-9A-Fa-f"

/* What the escape of `name` holds, if the two libraries disagree on it. */
static const char *members_of(char name)
{
    if (name == 'w' || name == 'W')
        return WORD;
    if (name == 's' || name == 'S')
        return SPACE;
    return name == 'h' || name == 'H' ? HEX : NULL;
}

static void translate_escape(buffer *out, char name, bool in_class)
{
    const char *members = members_of(name);
    bool negated = name < 'a';
    if (!members || (in_class && negated))
        buffer_printf(out, "\\%c", name);
    else if (in_class)
        buffer_printf(out, "%s", members);
    else
        buffer_printf(out, "[%s%s]", negated ? "^" : "", members);
}

/* False for a class within a class, or an intersection, which PCRE2 would misread. */
static bool translate(buffer *out, const char *regex)
{
    bool in_class = false;
    for (const char *at = regex; *at; at++) {
        if (*at == '\\' && at[1]) {
            translate_escape(out, *++at, in_class);
            continue;
        }
        const char *name_end = in_class && text_starts_with(at, "[:") ? strstr(at, ":]") : NULL;
        if (name_end) {
            buffer_append(out, at, (size_t)(name_end + 2 - at));
            at = name_end + 1;
            continue;
        }
        if (in_class && (*at == '[' || text_starts_with(at, "&&")))
            return false;
        in_class = *at == '[' || (in_class && *at != ']');
        buffer_append(out, at, 1);
    }
    return true;
}

static uint32_t *codes_of(arena *scratch, letters text)
{
    uint32_t *codes = arena_new(scratch, uint32_t, text.count);
    for (size_t i = 0; codes && i < text.count; i++)
        codes[i] = text.items[i].code;
    return codes;
}

static void release(void *code)
{
    pcre2_code_free(code);
}

static void complain(json source, int problem)
{
    if (problem == PCRE2_ERROR_HEAP_FAILED || problem == PCRE2_ERROR_PATTERN_TOO_LARGE) {
        json_complain(source, ERROR_UNSUPPORTED,
                      "needs more than the limit of %d MiB for a pattern", MOST_COMPILED_MIB);
        return;
    }
    PCRE2_UCHAR wide[128] = {0};
    char reason[128] = {0};
    pcre2_get_error_message(problem, wide, sizeof reason);
    for (size_t i = 0; i + 1 < sizeof reason; i++)
        reason[i] = (char)wide[i];
    json_complain(source, ERROR_UNSUPPORTED, "is a pattern that cannot be run: %s", reason);
}

/* PCRE2 writes out a group as often as it repeats, so a short pattern can ask for gigabytes. */
static void *allocate_code(size_t size, void *unused)
{
    (void)unused;
    return size <= (size_t)MOST_COMPILED_MIB << 20 ? malloc(size) : NULL;
}

static void free_code(void *code, void *unused)
{
    (void)unused;
    free(code);
}

static pcre2_code *compile_codes(json source, const uint32_t *codes, size_t count, uint32_t options,
                                 error *err)
{
    pcre2_general_context *heap = pcre2_general_context_create(allocate_code, free_code, NULL);
    pcre2_compile_context *context = heap ? pcre2_compile_context_create(heap) : NULL;
    pcre2_general_context_free(heap);
    if (!context)
        return no_memory(err);
    int problem = 0;
    PCRE2_SIZE where = 0;
    pcre2_code *code = pcre2_compile(codes, count, options | PCRE2_UTF, &problem, &where, context);
    pcre2_compile_context_free(context);
    if (!code)
        complain(source, problem);
    return code;
}

static const pattern *compile(arena *memory, json source, const char *bytes, size_t length,
                              uint32_t options, error *err)
{
    letters text = {0};
    pattern *made = arena_new(memory, pattern, 1);
    uint32_t *codes = letters_decode(memory, bytes, length, &text) ? codes_of(memory, text) : NULL;
    if (!made || !codes)
        return no_memory(err);
    made->code = compile_codes(source, codes, text.count, options, err);
    if (made->code && !arena_defer(memory, release, made->code))
        no_memory(err);
    return failed(err) ? NULL : made;
}

static const char *source_of(json text)
{
    if (json_string_length(text) <= LONGEST_PATTERN)
        return json_as_string(text, "");
    json_complain(text, ERROR_UNSUPPORTED, "is longer than the limit of %d bytes", LONGEST_PATTERN);
    return "";
}

const pattern *pattern_read_literal(arena *memory, json text, error *err)
{
    const char *bytes = source_of(text);
    return compile(memory, text, bytes, strlen(bytes), PCRE2_LITERAL, err);
}

const pattern *pattern_read(arena *memory, json either, error *err)
{
    if (!json_has(either, "Regex"))
        return pattern_read_literal(memory, json_need(either, "String"), err);
    json regex = json_need(either, "Regex");
    buffer translated = {0};
    const pattern *made = NULL;
    if (!translate(&translated, source_of(regex)))
        json_complain(regex, ERROR_UNSUPPORTED, "combines classes, which is not supported");
    else if (translated.failed)
        no_memory(err);
    else
        made = compile(memory, regex, buffer_text(&translated), translated.size,
                       PCRE2_UCP | PCRE2_MULTILINE | PCRE2_AUTO_CALLOUT, err);
    buffer_free(&translated);
    return made;
}

size_t pattern_work_allowed(size_t length)
{
    return STEPS_PER_LETTER * (length + SPARE_LETTERS);
}

typedef struct search {
    pcre2_match_context *context;
    pcre2_match_data *found;
    size_t work;     /* that is left */
    size_t position; /* at the last step */
} search;

/* PCRE2 calls this before each item of a pattern. Its own limit starts afresh at each letter, and
 * takes a run of any length for one step. */
static int count_step(pcre2_callout_block *step, void *context)
{
    search *s = context;
    size_t cost =
        1 + (step->current_position > s->position ? step->current_position - s->position : 0);
    s->position = step->current_position;
    if (cost > s->work)
        return PCRE2_ERROR_CALLOUT;
    s->work -= cost;
    return 0;
}

static bool give_up(int status, error *err)
{
    if (status == PCRE2_ERROR_NOMEMORY)
        return fail_memory(err);
    return fail(err, ERROR_INPUT,
                "a regular expression of the tokenizer cannot get through the text "
                "within the limit of %d steps a character and %d MiB",
                STEPS_PER_LETTER, MOST_BACKTRACKING_MIB);
}

static bool find_all(const pattern *p, arena *scratch, const uint32_t *codes, size_t count,
                     search *s, segment_list *segments, error *err)
{
    const PCRE2_SIZE *ends = pcre2_get_ovector_pointer(s->found);
    size_t done = 0;
    for (size_t at = 0; at <= count;) {
        int status =
            pcre2_match(p->code, codes, count, at, PCRE2_NO_UTF_CHECK, s->found, s->context);
        if (status == PCRE2_ERROR_NOMATCH)
            break;
        if (status < 0 || ends[0] < done || ends[0] > ends[1])
            return give_up(status, err);
        at = ends[1] + (ends[0] == ends[1]);
        if (ends[1] == done && segments->count > 0)
            continue; /* an empty match does not count right after another match */
        if ((done < ends[0] && !array_push(scratch, segments, (segment){done, ends[0]})) ||
            !array_push(scratch, segments, (segment){ends[0], ends[1], true}))
            return fail_memory(err);
        done = ends[1];
    }
    return done == count || array_push(scratch, segments, (segment){done, count}) ||
           fail_memory(err);
}

bool pattern_cut(const pattern *p, arena *scratch, letters text, size_t *work,
                 segment_list *segments, error *err)
{
    *segments = (segment_list){0};
    const uint32_t *codes = codes_of(scratch, text);
    search s = {pcre2_match_context_create(NULL), pcre2_match_data_create(1, NULL), *work};
    bool ok = (codes && s.context && s.found) || fail_memory(err);
    if (ok) {
        pcre2_set_callout(s.context, count_step, &s);
        pcre2_set_heap_limit(s.context, MOST_BACKTRACKING_MIB << 10);
        ok = find_all(p, scratch, codes, text.count, &s, segments, err);
    }
    *work = s.work;
    pcre2_match_data_free(s.found);
    pcre2_match_context_free(s.context);
    return ok;
}
