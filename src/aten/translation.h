/* For this folder only: the state of a translation, and its parts. */
#pragma once

#include "aten/archive.h"
#include "aten/aten.h"
#include "build/builder.h"

/* What a name of the exported graph stands for. Sizes and other scalars are values of rank 0. A
 * complex tensor is two real ones of its shape. */
typedef struct slot {
    value *real, *imaginary;

    /* For aliases.c. */
    struct slot *base;        /* what this is a view of; NULL if it has memory of its own */
    const struct call *maker; /* which made it from `base`; NULL if that cannot be repeated */
    size_t result;            /* which of the maker's results it is */
    size_t depth;             /* views between this and the owner of the memory */
    size_t writes;            /* to that memory, that `real` reflects */
} slot;

typedef struct named_slot {
    const char *name;
    slot *slot;
} named_slot;

typedef struct translation {
    builder builder;
    arena *scratch;
    error *err;
    pt2_archive archive;
    aten_program *out;
    map operators, complex_operators;
    map axes;                 /* of the inputs: from a size's expression to its `dim` */
    map port_names;           /* to how often each was asked for again */
    ARRAY(named_slot) stored; /* parameters, buffers and constants */
    bool narrows;             /* the model is in float64 as a whole, and so becomes float32 */
    ARRAY(node *) effects;    /* refusals that count even if nothing reads their results */
    size_t transform_lengths; /* different ones, of the Fourier transforms so far */
} translation;

/* One graph of the archive. Subgraphs have names of their own. */
typedef struct frame {
    translation *t;
    json graph;
    map slots;
} frame;

/* NULL when memory runs out. */
frame *frame_new(translation *t, json exported_graph);
slot *slot_new(translation *t, value *real, value *imaginary);

/* Either of `name` and `s` may be NULL, for a result that nothing can read or after an error. */
void frame_bind(frame *f, const char *name, slot *s);

void frame_translate(frame *f);

/* Adds to the program's notes. */
void translation_note(translation *t, const char *format, ...) PRINTF_LIKE(2, 3);

/* inputs.c and outputs.c */
json ports_signature(const translation *t);

/* A name that no other input or output has: `wanted`, if it can be. */
const char *ports_claim_name(translation *t, const char *wanted);

void ports_add_inputs(frame *f);
void ports_add_outputs(frame *f);
