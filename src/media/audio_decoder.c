#include "media/audio_decoder.h"

#include <mpg123.h>
#include <sndfile.h>
#include <stdio.h>

#include "base/checked.h"
#include "media/audio_container.h"

/* A file as libsndfile sees it: without ID3 tags, and with a true length for a placeholder. */
typedef struct stream {
    const file *source;
    audio_container container;
    sf_count_t position;
    SNDFILE *handle;
    uint64_t frames; /* read so far */
    error *err;
} stream;

static sf_count_t stream_size(void *user)
{
    const stream *s = user;
    return (sf_count_t)(s->source->size - s->container.start);
}

static sf_count_t stream_tell(void *user)
{
    return ((const stream *)user)->position;
}

static sf_count_t stream_seek(sf_count_t offset, int whence, void *user)
{
    stream *s = user;
    sf_count_t from = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? s->position : stream_size(s);
    sf_count_t to = 0;
    if (!checked_add(from, offset, &to) || to < 0)
        return -1;
    s->position = to;
    return to;
}

static void fill_placeholder(const stream *s, uint64_t offset, uint8_t *bytes, size_t size)
{
    uint64_t at = s->container.placeholder_at;
    uint64_t length = min_size(s->source->size - at - 4, UINT32_MAX);
    for (uint64_t i = 0; at && i < 4; i++) {
        if (at + i >= offset && at + i < offset + size)
            bytes[at + i - offset] = (uint8_t)(length >> (8 * i));
    }
}

static sf_count_t stream_read(void *bytes, sf_count_t count, void *user)
{
    stream *s = user;
    if (count <= 0 || s->position >= stream_size(s))
        return 0;
    size_t size = min_size((size_t)count, (size_t)(stream_size(s) - s->position));
    uint64_t offset = s->container.start + (uint64_t)s->position;
    if (!file_read(s->source, offset, bytes, size, s->err))
        return 0;
    fill_placeholder(s, offset, bytes, size);
    s->position += (sf_count_t)size;
    return (sf_count_t)size;
}

static void close_sndfile(void *handle)
{
    sf_close(handle);
}

static size_t read_sndfile(audio_decoder *self, float *frames, size_t most, error *err)
{
    stream *s = self->state;
    if (self->promised > 0) /* FLAC takes a tag after its last frame for damage */
        most = min_size(most, self->promised - s->frames);
    if (most == 0)
        return 0;
    sf_count_t count = sf_readf_float(s->handle, frames, (sf_count_t)most);
    s->frames += count > 0 ? (uint64_t)count : 0;
    if (sf_error(s->handle) != SF_ERR_NO_ERROR)
        error_set(err, ERROR_INPUT, "%s is cut short or damaged: %s", self->path,
                  sf_strerror(s->handle));
    return failed(err) || count < 0 ? 0 : (size_t)count;
}

static bool open_sndfile(arena *memory, stream *s, audio_decoder *out, error *err)
{
    SF_VIRTUAL_IO access = {
        .get_filelen = stream_size, .seek = stream_seek, .read = stream_read, .tell = stream_tell};
    SF_INFO facts = {0};
    s->handle = sf_open_virtual(&access, SFM_READ, &facts, s);
    if (!s->handle) /* libsndfile keeps the reason in a global, which other threads may write */
        return fail(err, ERROR_INPUT,
                    "%s is a damaged %s file, or its codec cannot be read\n"
                    "If it plays, convert it: ffmpeg -i FILE out.flac",
                    out->path, s->container.name);
    if (!arena_defer(memory, close_sndfile, s->handle))
        return fail_memory(err);
    out->rate = facts.samplerate;
    out->channels = (size_t)facts.channels;
    /* Ogg's count is only the position of its last page, and other containers are checked. */
    if ((facts.format & SF_FORMAT_TYPEMASK) == SF_FORMAT_FLAC && facts.frames != SF_COUNT_MAX)
        out->promised = (uint64_t)facts.frames;
    if ((facts.format & SF_FORMAT_TYPEMASK) != SF_FORMAT_FLAC &&
        (facts.format & SF_FORMAT_TYPEMASK) != SF_FORMAT_OGG)
        out->known = (uint64_t)facts.frames;
    out->read = read_sndfile;
    out->state = s;
    return true;
}

static void close_mpeg(void *handle)
{
    mpg123_delete(handle);
}

static size_t read_mpeg(audio_decoder *self, float *frames, size_t most, error *err)
{
    size_t size = 0;
    int status = mpg123_read(self->state, (unsigned char *)frames, most * sizeof *frames, &size);
    if (status == MPG123_NEW_FORMAT)
        error_set(err, ERROR_UNSUPPORTED,
                  "%s changes its sampling rate midway\nConvert it: ffmpeg -i FILE out.flac",
                  self->path);
    else if (status == MPG123_ERR && mpg123_errcode(self->state) != MPG123_ERR_READER)
        error_set(err, ERROR_INPUT, "%s is damaged: %s", self->path, mpg123_strerror(self->state));
    return failed(err) ? 0 : size / sizeof *frames;
}

/* Not through libsndfile, which lets mpg123 print its complaints, and stops at a guessed length in
 * files that state none. */
static bool open_mpeg(arena *memory, const file *source, audio_decoder *out, error *err)
{
    mpg123_handle *handle = mpg123_new(NULL, NULL);
    if (!handle || !arena_defer(memory, close_mpeg, handle))
        return fail_memory(err);
    long flags =
        MPG123_QUIET | MPG123_GAPLESS | MPG123_FORCE_FLOAT | MPG123_MONO_MIX | MPG123_SKIP_ID3V2;
    long rate = 0;
    int channels = 0;
    int encoding = 0;
    if (mpg123_param(handle, MPG123_FLAGS, flags, 0) != MPG123_OK ||
        mpg123_param(handle, MPG123_RESYNC_LIMIT, -1, 0) != MPG123_OK ||
        mpg123_open_fd(handle, source->descriptor) != MPG123_OK ||
        mpg123_getformat(handle, &rate, &channels, &encoding) != MPG123_OK ||
        encoding != MPG123_ENC_FLOAT_32 || channels != 1) {
        audio_container_refuse(source, err);
        return false;
    }
    /* The length is a guess, unless the header that also states the encoder's delay is there. */
    long delay = -1;
    mpg123_getstate(handle, MPG123_ENC_DELAY, &delay, NULL);
    if (delay >= 0 && mpg123_length(handle) > 0)
        out->promised = (uint64_t)mpg123_length(handle);
    out->rate = rate;
    out->channels = 1;
    out->read = read_mpeg;
    out->state = handle;
    return true;
}

bool audio_decoder_open(arena *memory, const char *path, audio_decoder *out, error *err)
{
    *out = (audio_decoder){.path = path};
    stream *s = arena_new(memory, stream, 1);
    if (!s)
        return fail_memory(err);
    *s = (stream){.source = file_open(memory, path, err), .err = err};
    if (!s->source || !audio_container_read(s->source, &s->container, err))
        return false;
    return s->container.mpeg ? open_mpeg(memory, s->source, out, err)
                             : open_sndfile(memory, s, out, err);
}
