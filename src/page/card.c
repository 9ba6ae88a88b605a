/* The model card. Names come from strangers' files and the card is published, so it holds only
 * plain words, and no paths or samples. */
#include "base/text.h"
#include "os/path.h"
#include "page/page.h"
#include "page/sections.h"

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-+/"

/* NULL unless it is made of those letters, which mean nothing in YAML's quotes or in a table. */
static const char *plain(json object, const char *key, const char *letters)
{
    const char *text = field_text(object, key);
    return text && text[0] && text[strspn(text, letters)] == '\0' ? text : NULL;
}

static const char *hub_id(json source)
{
    return field_text(source, "commit") ? plain(source, "name", NAME_LETTERS) : NULL;
}

static void put_key(html *h, const char *key, const char *text)
{
    if (text)
        html_put(h, "%s: \"%s\"\n", key, text);
}

static void put_metadata(html *h, json report)
{
    json source = field(report, "source");
    html_put(h, "---\n");
    put_key(h, "license", plain(source, "license", NAME_LETTERS));
    put_key(h, "license_name", plain(source, "license_name", NAME_LETTERS));
    put_key(h, "license_link", plain(source, "license_link", NAME_LETTERS ":%#?=&~"));
    put_key(h, "base_model",
            hub_id(source) ? hub_id(source) : plain(source, "base_model", NAME_LETTERS));
    put_key(h, "base_model_relation", hub_id(source) ? "quantized" : NULL);
    put_key(h, "pipeline_tag", plain(field(report, "model"), "task", NAME_LETTERS));
    html_put(h, "tags:\n- onnx\n- onnxpress\n---\n\n");
}

static void put_origin(html *h, json report)
{
    json source = field(report, "source");
    const char *id = hub_id(source);
    const char *commit = plain(source, "commit", NAME_LETTERS);
    const char *base = plain(source, "base_model", NAME_LETTERS);
    if (id)
        html_put(h, "# %s in ONNX\n\nConverted from [%s](https://huggingface.co/%s) at commit `%s`",
                 path_name(id), id, id, commit ? commit : "");
    else
        html_put(h, "# A model in ONNX\n\nConverted from a local checkpoint%s",
                 base ? html_format(h, " that is based on `%s`", base) : "");
    html_put(h, " by onnxpress " OXP_VERSION_TEXT ".\n");
    const char *licence = plain(source, "license_name", NAME_LETTERS);
    licence = licence ? licence : plain(source, "license", NAME_LETTERS);
    if (licence)
        html_put(h, "The original's licence is `%s`.\n\n", licence);
    else
        html_put(h, "No licence was found in the original's model card.\n\n");
}

static const char *samples_of(html *h, json verification)
{
    const char *origin = field_text(verification, "data");
    const char *kind = text_equal(origin, "built-in samples") ? "built-in" : "supplied";
    const char *count = html_fixed(h, field_number(verification, "samples"), 0);
    return count[0] ? html_format(h, "%s %s", count,
                                  field_is_true(verification, "synthetic") ? "synthetic" : kind)
                    : "";
}

static void put_files(html *h, const shown_report *r)
{
    html_put(h, "| File | Size | Status | Samples | %s | Error |\n|---|---:|---|---|---:|---:|\n",
             r->has_cosines ? "Mean cosine" : "Agreement");
    for (const shown_file *f = r->files; f < r->files + r->count; f++) {
        const char *path = plain(f->entry, "path", NAME_LETTERS);
        double agreement = field_number(f->verification, "agreement_percent");
        const char *status = f->rejected ? "rejected" : f->verified ? "verified" : "not verified";
        if (path)
            html_put(h, "| `%s` | %s | %s | %s | %s | %s |\n", path, html_size(h, f->bytes), status,
                     samples_of(h, f->verification),
                     r->has_cosines ? html_fixed(h, agreement / 100, 4)
                                    : html_percent(h, agreement),
                     html_percent(h, f->error));
    }
    html_put(h,
             "\nEach verified file was run in ONNX Runtime and compared with the fp32 graph, not "
             "with the original\nmodel. The error is the relative L2 distance of the outputs.\n\n");
}

bool card_save(json report, const char *path, error *err)
{
    html h = {0};
    shown_report r = page_read_report(&h, report);
    put_metadata(&h, report);
    put_origin(&h, report);
    put_files(&h, &r);
    return page_seal_and_save(&h, path, err);
}
