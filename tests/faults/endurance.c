/* Converts again and again in one process, through the public header, with successes and failures.
 * After each round it prints the conversions so far, the open descriptors, the threads, the bytes
 * taken from malloc and the resident kilobytes.
 *
 * Usage: endurance ROUNDS CHECKPOINT DAMAGED_CHECKPOINT ARCHIVE.pt2 */
#include <dirent.h>
#include <malloc.h>
#include <onnxpress.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef oxp_status converter(const char *, const oxp_convert_options *, oxp_report **, oxp_error *);

typedef struct job {
    converter *run;
    const char *input, *output, *precisions;
    oxp_status expected;
    bool verifies;
} job;

static long conversions;

/* At another moment in each round. */
static bool cancel_in_time(void *user, const oxp_progress *progress)
{
    long *left = user;
    return --*left > 0 && !(progress->step == OXP_STEP_VERIFY && progress->done == progress->total);
}

static void perform(job j, long round)
{
    oxp_convert_options o;
    oxp_convert_options_init(&o, sizeof o);
    o.output = j.output;
    o.precisions = j.precisions;
    o.verify = o.calibrate = j.verifies;
    o.external_data = round % 2;
    o.threads = 3;
    long left = 1 + round * 7 % 60;
    if (j.expected == OXP_ERROR_CANCELLED) {
        o.progress = cancel_in_time;
        o.user = &left;
    }
    if (j.expected == OXP_ERROR_VERIFICATION)
        o.max_error = 0;
    oxp_report *report = NULL;
    oxp_error failure;
    oxp_status status = j.run(j.input, &o, &report, &failure);
    oxp_report_free(report);
    conversions++;
    if (status != j.expected) {
        fprintf(stderr, "%s into %s gave %d: %s\n", j.input, j.output, status, failure.message);
        exit(1);
    }
}

static long entries_of(const char *path)
{
    DIR *folder = opendir(path);
    long count = 0;
    while (folder && readdir(folder))
        count++;
    if (folder)
        closedir(folder);
    return count - 2;
}

static long resident_kilobytes(void)
{
    char line[128] = "";
    FILE *figures = fopen("/proc/self/statm", "r");
    if (!figures || !fgets(line, sizeof line, figures))
        exit(1);
    fclose(figures);
    char *second = NULL;
    strtol(line, &second, 10);
    return strtol(second, NULL, 10) * (sysconf(_SC_PAGESIZE) / 1024);
}

static size_t allocated_bytes(void)
{
#if __GLIBC__ > 2 || __GLIBC_MINOR__ >= 33
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
#else
    return 0;
#endif
}

int main(int argc, char **argv)
{
    if (argc != 5)
        return 2;
    const char *checkpoint = argv[2];
    const job jobs[] = {
        {oxp_convert, checkpoint, "quick", "all", OXP_OK},
        {oxp_convert, checkpoint, "verified", NULL, OXP_OK, true},
        {oxp_convert, checkpoint, "verified", "fp16", OXP_ERROR_VERIFICATION, true},
        {oxp_convert, checkpoint, "cancelled", NULL, OXP_ERROR_CANCELLED, true},
        {oxp_convert, argv[3], "damaged", NULL, OXP_ERROR_INPUT},
        {oxp_convert, checkpoint, "quick/config.json/below", NULL, OXP_ERROR_IO},
        {oxp_convert, argv[4], "archive", NULL, OXP_OK},
        {oxp_quantize, "quick/onnx/model.onnx", "int4.onnx", "int4", OXP_OK, true},
        {oxp_optimize, "quick/config.json", "optimized.onnx", NULL, OXP_ERROR_INPUT},
        {oxp_text_io, "quick/onnx/model_int8.onnx", "text.onnx", NULL, OXP_OK},
    };
    for (long round = 0; round < strtol(argv[1], NULL, 10); round++) {
        for (size_t i = 0; i < sizeof jobs / sizeof *jobs; i++)
            perform(jobs[i], round);
        printf("%ld %ld %ld %zu %ld\n", conversions, entries_of("/proc/self/fd"),
               entries_of("/proc/self/task"), allocated_bytes(), resident_kilobytes());
    }
    return 0;
}
