/* Answers a question with a file from `onnxpress convert MODEL --text-io string`. It needs only
 * ONNX Runtime:
 *
 *     cc answer.c -I ORT/include -L ORT/lib -lonnxruntime -o answer
 *     ./answer MODEL_text.onnx QUESTION CONTEXT
 */
#include <onnxruntime_c_api.h>
#include <stdio.h>
#include <stdlib.h>

/* The table of functions only grows, so asking for an old one suits every later library. */
enum { API_VERSION = 17 };

static void check(const OrtApi *ort, OrtStatus *status)
{
    if (!status)
        return;
    fprintf(stderr, "%s\n", ort->GetErrorMessage(status));
    ort->ReleaseStatus(status);
    exit(EXIT_FAILURE);
}

static void print_answer(const OrtApi *ort, const OrtValue *text, OrtValue *score)
{
    size_t length = 0;
    check(ort, ort->GetStringTensorElementLength(text, 0, &length));
    char *answer = calloc(length + 1, 1);
    if (!answer)
        check(ort, ort->CreateStatus(ORT_FAIL, "out of memory"));
    check(ort, ort->GetStringTensorElement(text, length, 0, answer));
    float *scores = NULL;
    check(ort, ort->GetTensorMutableData(score, (void **)&scores));
    printf("%s\t%.4f\n", answer, scores[0]);
    free(answer);
}

static void ask(const OrtApi *ort, OrtSession *session, const char *question, const char *context)
{
    OrtAllocator *allocator = NULL;
    check(ort, ort->GetAllocatorWithDefaultOptions(&allocator));
    const int64_t shape[] = {1, 2};
    const char *texts[] = {question, context};
    OrtValue *input = NULL;
    check(ort, ort->CreateTensorAsOrtValue(allocator, shape, 2,
                                           ONNX_TENSOR_ELEMENT_DATA_TYPE_STRING, &input));
    check(ort, ort->FillStringTensor(input, texts, 2));

    const char *input_names[] = {"input_text"};
    const char *output_names[] = {"text", "score"};
    const OrtValue *inputs[] = {input};
    OrtValue *outputs[2] = {NULL, NULL};
    check(ort, ort->Run(session, NULL, input_names, inputs, 1, output_names, 2, outputs));
    print_answer(ort, outputs[0], outputs[1]);
    ort->ReleaseValue(outputs[0]);
    ort->ReleaseValue(outputs[1]);
    ort->ReleaseValue(input);
}

int main(int count, char **arguments)
{
    if (count != 4) {
        fprintf(stderr, "Usage: answer MODEL_text.onnx QUESTION CONTEXT\n");
        return EXIT_FAILURE;
    }
    const OrtApi *ort = OrtGetApiBase()->GetApi(API_VERSION);
    if (!ort)
        return EXIT_FAILURE;
    OrtEnv *environment = NULL;
    OrtSessionOptions *options = NULL;
    OrtSession *session = NULL;
    check(ort, ort->CreateEnv(ORT_LOGGING_LEVEL_WARNING, "answer", &environment));
    check(ort, ort->CreateSessionOptions(&options));
    check(ort, ort->CreateSession(environment, arguments[1], options, &session));
    ask(ort, session, arguments[2], arguments[3]);
    ort->ReleaseSession(session);
    ort->ReleaseSessionOptions(options);
    ort->ReleaseEnv(environment);
    return EXIT_SUCCESS;
}
