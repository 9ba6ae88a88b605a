/* Changes one value of JSON text, and leaves the rest whole. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/buffer.h"
#include "mutators.h"

typedef struct span {
    size_t start, end;
} span;

typedef struct text {
    const char *bytes;
    size_t size;
    uint64_t *state;
} text;

static bool is_among(char c, const char *set)
{
    return c && strchr(set, c);
}

static span value_at(text t, size_t start)
{
    size_t at = start;
    bool quoted = false;
    for (int depth = 0; at < t.size && t.bytes[at]; at++) {
        quoted ^= t.bytes[at] == '"';
        if (!quoted && depth == 0 && is_among(t.bytes[at], ",]}"))
            break;
        if (!quoted)
            depth += is_among(t.bytes[at], "[{") - is_among(t.bytes[at], "]}");
    }
    return (span){start, at};
}

/* The value after one of `marks`, each as likely as any other. */
static span draw_after(text t, const char *marks)
{
    span found = {0};
    for (size_t at = 0, seen = 0; at < t.size; at++) {
        if (is_among(t.bytes[at], marks) && draw(t.state, ++seen) == 0)
            found.start = at + 1;
    }
    return value_at(t, found.start);
}

/* Another value of the same key, as far as its last letters tell. */
static span draw_alike(text t, span old)
{
    size_t key = min_size(old.start, 6);
    span found = old;
    for (size_t at = key, seen = 0; at < t.size; at++) {
        if (at != old.start && memcmp(t.bytes + at - key, t.bytes + old.start - key, key) == 0 &&
            draw(t.state, ++seen) == 0)
            found.start = at;
    }
    return value_at(t, found.start);
}

static span draw_digits(text t)
{
    span found = {0};
    for (size_t at = 1, seen = 0; at < t.size; at++) {
        if (is_among(t.bytes[at - 1], ":,[(") && is_among(t.bytes[at], "-0123456789") &&
            draw(t.state, ++seen) == 0)
            found = (span){at, at + 1};
    }
    while (found.end < t.size && is_among(t.bytes[found.end], "0123456789.e-"))
        found.end++;
    return found;
}

static void splice(text t, span old, const char *bytes, size_t size, buffer *out)
{
    buffer_append(out, t.bytes, old.start);
    buffer_append(out, bytes, size);
    buffer_append(out, t.bytes + old.end, t.size - old.end);
}

/* Changed everywhere, a size still agrees with those that repeat it. */
static void change_number(text t, bool everywhere, buffer *out)
{
    char number[24];
    snprintf(number, sizeof number, "%" PRId64, draw_number(t.state));
    span old = draw_digits(t);
    size_t length = old.end - old.start;
    for (size_t at = 0; at < t.size;) {
        bool same = at > 0 && length > 0 && at + length < t.size &&
                    is_among(t.bytes[at - 1], ":,[(") && is_among(t.bytes[at + length], ",]})") &&
                    memcmp(t.bytes + at, t.bytes + old.start, length) == 0;
        same &= everywhere || at == old.start;
        buffer_append(out, same ? number : t.bytes + at, same ? strlen(number) : 1);
        at += same ? length : 1;
    }
}

static void change_value(text t, buffer *out)
{
    static const char *const odd[] = {
        "null", "true", "false", "[]", "{}", "\"\"", "0.5", "1e308", "NaN", "-Infinity", "[0]",
    };
    span old = draw_after(t, ":");
    span other = draw_alike(t, old);
    const char *word = odd[draw(t.state, COUNT_OF(odd))];
    if (draw(t.state, 3) == 0)
        splice(t, old, word, strlen(word), out);
    else
        splice(t, old, t.bytes + other.start, other.end - other.start, out);
}

/* Drops or repeats an item of a list, or a member of an object. */
static void change_count(text t, buffer *out)
{
    span item = draw_after(t, ",");
    item.start -= item.start > 0;
    if (draw(t.state, 2))
        splice(t, item, "", 0, out);
    else
        splice(t, (span){item.end, item.end}, t.bytes + item.start, item.end - item.start, out);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    uint64_t state = seed;
    text t = {(const char *)data, size, &state};
    size_t kind = draw(&state, 10);
    if (size == 0 || data[0] != '{' || kind == 0)
        return LLVMFuzzerMutate(data, size, room);
    buffer out = {0};
    if (kind < 5)
        change_number(t, kind < 3, &out);
    else if (kind < 8)
        change_value(t, &out);
    else
        change_count(t, &out);
    if (!out.failed && out.size > 0 && out.size <= room)
        memcpy(data, out.data, size = out.size);
    buffer_free(&out);
    return size;
}
