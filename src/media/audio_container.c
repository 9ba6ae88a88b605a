#include "media/audio_container.h"

#include <inttypes.h>
#include <string.h>

#include "base/checked.h"
#include "media/extension.h"

#define WAY_OUT "WAV, AIFF, FLAC, Ogg and MP3 are read. Convert it: ffmpeg -i FILE out.flac"

/* Bytes of a file, with zeros past its end. */
typedef struct peek {
    uint8_t bytes[40];
} peek;

static peek peek_at(const file *source, uint64_t offset, error *err)
{
    peek seen = {0};
    if (offset < source->size)
        file_read(source, offset, seen.bytes, min_size(sizeof seen.bytes, source->size - offset),
                  err);
    return seen;
}

static bool has(const peek *seen, size_t offset, const char *mark)
{
    return memcmp(seen->bytes + offset, mark, strlen(mark)) == 0;
}

static uint64_t number_at(const peek *seen, size_t offset, size_t size, bool big_endian)
{
    uint64_t number = 0;
    for (size_t i = 0; i < size; i++)
        number = number << 8 | seen->bytes[offset + (big_endian ? i : size - 1 - i)];
    return number;
}

static uint64_t skip_id3_tags(const file *source, error *err)
{
    enum { HEADER = 10, HAS_FOOTER = 0x10 };
    uint64_t at = 0;
    for (peek tag = peek_at(source, at, err); has(&tag, 0, "ID3"); tag = peek_at(source, at, err)) {
        uint64_t size = 0;
        for (size_t i = 6; i < HEADER; i++)
            size = size << 7 | (tag.bytes[i] & 0x7F);
        at += HEADER + size + (tag.bytes[5] & HAS_FOOTER ? HEADER : 0);
    }
    return at;
}

/* A program that writes to a pipe cannot go back to its header. It leaves about the largest signed
 * or unsigned number there. */
static bool is_placeholder(uint64_t size)
{
    return (size >= 0x7FFF0000 && size <= 0x8000FFFF) || (size >= 0xFFFF0000 && size <= UINT32_MAX);
}

static bool check_promise(const file *source, uint64_t at, uint64_t promised, error *err)
{
    return promised <= source->size - at ||
           fail(err, ERROR_INPUT,
                "%s is cut short: its header promises %" PRIu64 " bytes of sound, and %" PRIu64
                " are there\nCopy or download it again.",
                source->path, promised, source->size - at);
}

/* WAV and AIFF are runs of chunks: a name, a size, and that many bytes, padded to an even number.
 */
static bool check_chunks(const file *source, const peek *head, audio_container *out, error *err)
{
    enum { HEADER = 8, MP3_CODEC = 0x55, MOST_CHUNKS = 10000 };
    bool aiff = has(head, 0, "FORM");
    bool big_endian = aiff || has(head, 0, "RIFX");
    uint64_t whole = number_at(head, 4, 4, big_endian);
    uint64_t at = out->start + 12;
    for (size_t i = 0; i < MOST_CHUNKS && at + HEADER <= source->size; i++) {
        peek chunk = peek_at(source, at, err);
        uint64_t size = number_at(&chunk, 4, 4, big_endian);
        at += HEADER;
        if (has(&chunk, 0, "fmt "))
            out->mpeg = number_at(&chunk, HEADER, 2, big_endian) == MP3_CODEC;
        if (!has(&chunk, 0, aiff ? "SSND" : "data")) {
            at += size + size % 2;
            continue;
        }
        if (has(head, 0, "RF64"))
            return check_promise(source, at, number_at(head, 28, 8, false), err);
        /* A recorder that was stopped leaves the header of a file without samples. */
        bool unfinished = size == 0 && (whole + HEADER <= at || is_placeholder(whole));
        if (!unfinished && !is_placeholder(size))
            return check_promise(source, at, size, err);
        out->placeholder_at = big_endian ? 0 : at - 4;
        return true;
    }
    return fail(err, ERROR_INPUT, "%s is cut short or damaged: it ends before its sound begins",
                source->path);
}

static bool check_ogg_pages(const file *source, uint64_t at, error *err)
{
    enum { HEADER = 27, FIRST_PAGE = 2 };
    bool begun = false;
    for (peek page = peek_at(source, at, err); has(&page, 0, "OggS");
         page = peek_at(source, at, err)) {
        bool first = page.bytes[5] & FIRST_PAGE;
        if (first && begun) /* libsndfile would stop at the end of the first */
            return fail(err, ERROR_UNSUPPORTED,
                        "%s is a chain of several Ogg recordings\n"
                        "Make it one: ffmpeg -i FILE out.flac",
                        source->path);
        begun = !first;
        uint8_t segments[UINT8_MAX] = {0};
        size_t count = page.bytes[HEADER - 1];
        at += HEADER + count;
        if (at <= source->size)
            file_read(source, at - count, segments, count, err);
        for (size_t i = 0; i < count; i++)
            at += segments[i];
    }
    return at <= source->size ||
           fail(err, ERROR_INPUT,
                "%s is cut short: it ends inside an Ogg page\nCopy or download it again.",
                source->path);
}

static const char *foreign_format(const peek *head)
{
    static const struct {
        size_t offset;
        const char *mark, *name;
    } formats[] = {
        {4, "ftyp", "an MP4 or M4A (AAC)"},
        {0, "\x1A\x45\xDF\xA3", "a WebM or Matroska"},
        {0, "\x30\x26\xB2\x75", "a WMA"},
        {0, "#!AMR", "an AMR"},
        {0, "caff", "a CAF"},
        {0, ".snd", "a Sun AU"},
        {0, "NIST_1A", "a NIST SPHERE"},
        {0, "riff", "a Wave64"},
        {0, "wvpk", "a WavPack"},
        {0, "MAC ", "a Monkey's Audio"},
        {8, "AVI ", "an AVI"},
    };
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (has(head, formats[i].offset, formats[i].mark))
            return formats[i].name;
    }
    return head->bytes[0] == 0xFF && (head->bytes[1] & 0xF6) == 0xF0 ? "an AAC" : NULL;
}

/* MP3 has no signature, and may begin with padding or in the middle of a frame. */
static bool may_be_mpeg(const file *source, const peek *head, uint64_t start)
{
    bool frame = head->bytes[0] == 0xFF && (head->bytes[1] & 0xE0) == 0xE0;
    return frame || start > 0 || has_extension(source->path, TEXTS(".mp3"));
}

void audio_container_refuse(const file *source, error *err)
{
    error_set(err, ERROR_INPUT, "%s is not audio in a known format\n" WAY_OUT, source->path);
}

static bool recognize(const file *source, audio_container *out, error *err)
{
    peek head = peek_at(source, out->start, err);
    bool riff = has(&head, 0, "RIFF") || has(&head, 0, "RIFX") || has(&head, 0, "RF64");
    if ((riff && has(&head, 8, "WAVE")) || (has(&head, 0, "FORM") && has(&head, 8, "AIF"))) {
        out->name = riff ? "WAV" : "AIFF";
        return check_chunks(source, &head, out, err);
    }
    if (has(&head, 0, "OggS")) {
        out->name = "Ogg";
        return check_ogg_pages(source, out->start, err);
    }
    if (has(&head, 0, "fLaC")) {
        out->name = "FLAC";
        return true;
    }
    const char *foreign = foreign_format(&head);
    if (foreign)
        return fail(err, ERROR_UNSUPPORTED, "%s is %s file, which cannot be read\n" WAY_OUT,
                    source->path, foreign);
    out->name = "MP3";
    out->mpeg = may_be_mpeg(source, &head, out->start);
    if (!out->mpeg)
        audio_container_refuse(source, err);
    return out->mpeg;
}

bool audio_container_read(const file *source, audio_container *out, error *err)
{
    if (source->size == 0)
        return fail(err, ERROR_INPUT, "%s is empty", source->path);
    *out = (audio_container){.start = skip_id3_tags(source, err)};
    if (out->start >= source->size)
        return fail(err, ERROR_INPUT, "%s is cut short: it ends before its sound begins",
                    source->path);
    return recognize(source, out, err) && !failed(err);
}
