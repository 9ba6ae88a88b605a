/* A letter or a blank for each frame of a recording: CTC, Graves et al. 2006. */
#include "base/text.h"
#include "checkpoint/config.h"
#include "tasks/task.h"

static void build_head(builder *b, const encoder *e, value *hidden)
{
    int64_t letters = e->family->limits(e->config).vocabulary;
    build_output(b, "logits", encoder_tag(b, e, "lm_head", hidden, letters));
}

const task task_speech_recognition = {
    .name = "automatic-speech-recognition",
    .aliases = TEXTS("audio-ctc"),
    .modality = MODALITY_AUDIO,
    .class_suffix = "ForCTC",
    .holds = "a speech recogniser",
    .token_rank = 3,
    .build_head = build_head,
};
