/* Converts a text classifier with libonnxpress, and prints its best label for each text. It is both
 * C and C++:
 *
 *     cc classify.c $(pkg-config --cflags --libs onnxpress) -o classify
 *     ./classify distilbert/distilbert-base-uncased-finetuned-sst-2-english sst2 "a funny film"
 */
#include <onnxpress.h>
#include <stdio.h>
#include <stdlib.h>

static oxp_status convert(const char *checkpoint, const char *folder, oxp_error *error)
{
    oxp_convert_options options;
    oxp_convert_options_init(&options, sizeof options);
    options.output = folder;
    options.precisions = "fp32";
    return oxp_convert(checkpoint, &options, NULL, error);
}

static oxp_status classify(oxp_model *model, const char *text, oxp_error *error)
{
    oxp_answer *answer = NULL;
    oxp_status status = oxp_run(model, oxp_text_of(text), oxp_text_of(NULL), &answer, error);
    const oxp_finding *best = status == OXP_OK ? oxp_answer_finding(answer, 0) : NULL;
    if (best && best->label) {
        /* A label comes from the model's files, and could hold anything. */
        char label[256];
        oxp_printable(label, sizeof label, best->label, oxp_text_of(best->label).length);
        printf("%s\t%.4f\n", label, best->score);
    }
    oxp_answer_free(answer);
    return status;
}

int main(int argc, char **argv)
{
    if (argc < 4) {
        fprintf(stderr, "usage: classify CHECKPOINT FOLDER TEXT...\n");
        return 2;
    }
    oxp_error error;
    oxp_model *model = NULL;
    oxp_status status = convert(argv[1], argv[2], &error);
    if (status == OXP_OK)
        status = oxp_model_open(argv[2], NULL, &model, &error);
    for (int i = 3; i < argc && status == OXP_OK; i++)
        status = classify(model, argv[i], &error);
    oxp_model_free(model);
    if (status == OXP_OK)
        return EXIT_SUCCESS;
    fprintf(stderr, "%s\n  %s\n", error.message, error.hint);
    return EXIT_FAILURE;
}
