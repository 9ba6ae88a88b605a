/* Passes rewrite a model in place. The driver walks the nodes, places the cursor, checks the error
 * and removes what died; a pass only says what replaces one node. */
#pragma once

#include "build/builder.h"

typedef struct pass {
    const char *name;
    /* The cursor is just before `n`. `state` starts as `state_size` zero bytes. Nodes that a
     * rewrite adds are not visited. */
    void (*rewrite)(builder *b, node *n, void *state);
    size_t state_size;
    bool backwards;
    bool nested; /* a node's subgraphs are rewritten too, just before the node */
} pass;

bool pass_run(const pass *p, model *m, error *err);

/* With a state that the caller has prepared. */
bool pass_run_with(const pass *p, model *m, void *state, error *err);

/* Makes every reader of `old` read `replacement`, and drops old's producer if that was its last
 * purpose. A graph's output keeps its name and declared shape, through an Identity at the cursor if
 * `replacement` cannot take them. Does nothing after an error. */
void pass_replace(builder *b, value *old, value *replacement);

/* A pass's notes about values, by their ids. Start from {0}. */
typedef struct value_notes {
    void **items;
    size_t capacity;
} value_notes;

/* NULL if there is none. */
void *notes_get(const value_notes *notes, const value *v);

/* Copies `size` bytes of `note` and gives the copy; after an error, gives `note` itself. */
void *notes_put(builder *b, value_notes *notes, const value *v, void *note, size_t size);

/* For notes that are values. One that was made in a graph out of the cursor's sight is none. */
value *notes_value(const builder *b, const value_notes *notes, const value *v);
value *notes_put_value(builder *b, value_notes *notes, const value *v, value *made);

/* The matrix that a Transpose node made `v` from; else NULL. */
value *transposed_matrix(const value *v);

/* Whether `n` is the Transpose between [batch, sequence, heads, size] and heads first. */
bool swaps_heads(const node *n);

/* A MatMul or Gemm of its first input's rows with a constant float32 matrix. */
typedef struct weighted_product {
    value *matrix;   /* NULL if the node is no such product */
    bool transposed; /* the matrix is [outputs, depth] */
    size_t depth;
} weighted_product;

weighted_product product_of(const node *n);

/* The constant float32 matrix that `n` multiplies by, as it is or through a Transpose, which is how
 * a decoder shares the table of embeddings. NULL if `n` is no such product. */
value *product_weights(const node *n);

/* Of float32. Inline, so that the analyser sees it rule out NULL. */
static inline bool is_float_constant(const value *v)
{
    return v && v->constant && v->type == DTYPE_FLOAT32;
}

extern const pass pass_remove_dead;
/* Computes only the first token wherever nothing reads the others. */
extern const pass pass_first_token;
/* Makes one product of those that share an input, such as Q, K and V. Its state is a string_list of
 * globs for modules that must stay apart. */
extern const pass pass_merge_products;
/* Computes real tokens only, wherever tokens do not interact. */
extern const pass pass_skip_padding;
/* After that, takes the heads of Q, K and V straight from the packed rows. */
extern const pass pass_gather_heads;
/* Keeps ONNX Runtime from joining residual sums with their norms. */
extern const pass pass_part_norms;
