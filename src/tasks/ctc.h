/* From a letter for each frame to text, as Wav2Vec2CTCTokenizer decodes. */
#pragma once

#include "base/buffer.h"
#include "tasks/predict.h"

typedef struct ctc_letters {
    const char **tokens; /* by id; NULL for one that the vocabulary lacks */
    size_t count;
    const char *blank, *unknown, *delimiter, *space;
    bool lower_case, tidy_spaces;
} ctc_letters;

/* Sets the model's letters, unless the folder has no vocabulary that can be used. */
bool ctc_describe(task_model *m, source *s, json config);

/* Takes each frame's best letter, merges repeats and drops blanks. NULL when memory runs out. */
const char *ctc_decode(const ctc_letters *letters, arena *memory, const output_rows *logits);
