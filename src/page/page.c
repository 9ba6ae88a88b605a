#include "page/page.h"

#include <openssl/evp.h>

#include "base/text.h"
#include "os/file.h"
#include "page/sections.h"

/* The last line holds a digest of all before it, so a page is known as ours without report.json. */
#define SEAL_FORMAT "<!-- onnxpress sha256-%s -->\n"

enum { DIGEST_LENGTH = 44, SEAL_LENGTH = sizeof SEAL_FORMAT - sizeof "%s" + DIGEST_LENGTH };

enum { LARGEST_PAGE = 64 << 20 };

/* SHA-256 in base 64, as a Content-Security-Policy wants it. */
static const char *digest(html *h, const char *bytes, size_t size)
{
    unsigned char sum[EVP_MAX_MD_SIZE];
    unsigned char spelled[DIGEST_LENGTH + 1] = {0};
    unsigned length = 0;
    if (EVP_Digest(bytes, size, sum, &length, EVP_sha256(), NULL))
        EVP_EncodeBlock(spelled, sum, (int)length);
    else
        h->out.failed = true;
    return html_format(h, "%s", (const char *)spelled);
}

static const char *seal(html *h, const char *bytes, size_t size)
{
    return html_format(h, SEAL_FORMAT, digest(h, bytes, size));
}

bool page_seal_and_save(html *h, const char *path, error *err)
{
    const char *last_line = seal(h, buffer_text(&h->out), h->out.size);
    html_put(h, "%s", last_line);
    bool ok = h->out.failed ? fail_memory(err) : file_save(path, h->out.data, h->out.size, err);
    html_free(h);
    return ok;
}

bool page_is_ours(const char *path)
{
    html h = {0};
    error ignored = {0};
    const file *f = file_open(&h.memory, path, &ignored);
    size_t size = f && f->size <= LARGEST_PAGE ? (size_t)f->size : 0;
    char *bytes = size > SEAL_LENGTH ? arena_alloc(&h.memory, size + 1, 1) : NULL;
    bool ours = bytes && file_read(f, 0, bytes, size, &ignored) &&
                text_equal(bytes + size - SEAL_LENGTH, seal(&h, bytes, size - SEAL_LENGTH));
    if (h.out.failed || (size > SEAL_LENGTH && !bytes))
        no_memory(&ignored); /* which fails the whole call; see error_memory_failures */
    html_free(&h);
    return ours;
}

static shown_file read_file(html *h, json entry)
{
    const char *precision = field_text(entry, "precision");
    const char *status = field_text(entry, "status");
    shown_file f = {.entry = entry,
                    .verification = field_object(entry, "verification"),
                    .precision = precision ? precision : "?",
                    .verified = text_equal(status, "verified"),
                    .rejected = text_equal(status, "rejected"),
                    .bytes = field_number(entry, "bytes")};
    bool takes_text = field_text(entry, "text_io") != NULL;
    f.name = html_format(h, "<bdi>%s</bdi>%s%s", html_escaped(h, f.precision),
                         takes_text ? " for text" : "", f.rejected ? " (rejected)" : "");
    f.is_reference = text_equal(precision, "fp32") && !f.rejected && !takes_text;
    f.error = field_number(f.verification, "error_percent");
    f.milliseconds = field_number(f.verification, "milliseconds_per_text");
    return f;
}

static bool goes_before(const shown_file *a, const shown_file *b)
{
    return a->is_reference != b->is_reference ? a->is_reference : a->bytes > b->bytes;
}

shown_report page_read_report(html *h, json report)
{
    json entries = field_list(report, "files");
    shown_file *files = arena_new(&h->memory, shown_file, json_count(entries));
    h->out.failed |= !files;
    size_t count = 0;
    for (; files && count < json_count(entries); count++) {
        shown_file f = read_file(h, json_at(entries, count));
        size_t place = count;
        for (; place > 0 && goes_before(&f, &files[place - 1]); place--)
            files[place] = files[place - 1];
        files[place] = f;
    }
    const char *task = field_text(field(report, "model"), "task");
    return (shown_report){report, files, count, text_equal(task, "feature-extraction")};
}

/* The policy admits this one style sheet and nothing else, not even a style attribute. */
static void put_head(html *h, json report)
{
    buffer style = {0};
    for (const char *const *rule = page_style; *rule; rule++)
        buffer_printf(&style, "%s\n", *rule);
    h->out.failed |= style.failed;
    html_put(h,
             "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
             "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
             "style-src 'sha256-%s'; base-uri 'none'; form-action 'none'\">\n"
             "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
             "<title>onnxpress report: %s</title>\n<style>%s</style>\n</head>\n",
             digest(h, buffer_text(&style), style.size),
             html_escaped(h, field_text(field(report, "source"), "name")), buffer_text(&style));
    buffer_free(&style);
}

static void put_fact(html *h, const char *name, const char *markup)
{
    if (markup[0] != '\0')
        html_put(h, "<div><dt>%s</dt><dd>%s</dd></div>\n", name, markup);
}

static void put_header(html *h, json report)
{
    json source = field(report, "source");
    json model = field(report, "model");
    html_put(h, "<header>\n<p class=\"quiet\">Converted to ONNX by onnxpress %s</p>\n",
             html_text(h, field(field(report, "generator"), "version")));
    html_put(h, "<h1>%s</h1>\n<dl>\n", html_text(h, field(source, "name")));
    put_fact(h, "Model", html_text(h, field(model, "type")));
    put_fact(h, "Task", html_text(h, field(model, "task")));
    double parameters = field_number(model, "parameters");
    bool millions = parameters >= 1e6;
    if (!isnan(parameters))
        put_fact(h, "Parameters",
                 html_format(h, "%s %s", html_fixed(h, parameters / (millions ? 1e6 : 1e3), 1),
                             millions ? "M" : "k"));
    put_fact(h, "Revision", html_text(h, field(source, "revision")));
    put_fact(h, "Commit", html_text(h, field(source, "commit")));
    html_put(h, "</dl>\n</header>\n");
}

static void section_notes(html *h, json report)
{
    json notes = field_list(report, "notes");
    if (json_count(notes) == 0)
        return;
    html_put(h, "<section id=\"notes\">\n<h2>Notes</h2>\n<ul>\n");
    for (size_t i = 0; i < json_count(notes); i++)
        html_put(h, "<li>%s</li>\n", html_text(h, json_at(notes, i)));
    html_put(h, "</ul>\n</section>\n");
}

bool page_save(json report, const char *path, error *err)
{
    html h = {0};
    shown_report r = page_read_report(&h, report);
    put_head(&h, report);
    html_put(&h, "<body>\n");
    put_header(&h, report);
    html_put(&h, "<main>\n");
    section_files(&h, &r);
    section_evidence(&h, &r);
    section_notes(&h, report);
    section_plots(&h, &r);
    section_layers(&h, &r);
    section_raised(&h, &r);
    section_answers(&h, &r);
    section_kept(&h, &r);
    html_put(&h, "</main>\n</body>\n</html>\n");
    return page_seal_and_save(&h, path, err);
}
