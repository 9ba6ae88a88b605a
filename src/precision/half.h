/* For this folder only: float16. half_safety.c finds what must stay in float32, and half.c converts
 * the rest. docs/precisions.md gives the rules. */
#pragma once

#include "build/ops.h"
#include "passes/pass.h"
#include "precision/precision.h"

typedef struct half_note {
    bool is_data;         /* it depends on weights or float inputs, unlike masks and positions */
    bool ends_in_softmax; /* it is only moved about and added to, and then goes into a Softmax */
    bool carries_mask;    /* it holds a fill that was made to fit since its range was recorded */
    bool is_suspect;      /* by its making, it may be too large or too small */
    bool is_inverse;      /* one over a suspect, which a Mul brings back to size */
    bool has_peak;
    float peak;     /* of a constant */
    value *half;    /* the same in float16 */
    value *widened; /* for a constant, that in float32 again */
    value *fitted;  /* for a mask's fill, one that float16 holds */
} half_note;

typedef struct halving {
    const quantize_plan *plan;
    kept_list *kept;
    value_notes notes;
    half_note spare;
} halving;

/* Made when first asked for. After an error it is harmless to write to. */
half_note *half_note_of(builder *b, halving *h, const value *v);

/* Fills in the notes of every value, and makes the fills of attention masks fit. */
bool half_study(model *m, halving *h, error *err);

/* Whether a float32 value may leave the range of float16. */
bool half_unfit(builder *b, halving *h, const value *v);

/* Whether a node can run in float16, if its values fit. */
bool half_suits(builder *b, halving *h, const node *n);

/* A float32 constant with two or more axes that are longer than 1. */
bool is_weight_matrix(const value *v);

bool model_to_half(model *m, const quantize_plan *plan, kept_list *kept, error *err);
