/* The table of operators. Each file of translations has its rows, which end with an empty one. */
#pragma once

#include "aten/call.h"

extern const aten_operator aten_activations[], aten_arithmetic[], aten_complex[],
    aten_convolutions[], aten_creation[], aten_functions[], aten_indexing[], aten_logic[],
    aten_norms[], aten_pools[], aten_products[], aten_rearranging[], aten_recurrent[],
    aten_reductions[], aten_resampling[], aten_slices[], aten_transforms[], aten_views[];

typedef enum name_form {
    FORM_PLAIN,
    FORM_IN_PLACE, /* add_ */
    FORM_COPY,     /* view_copy */
} name_form;

bool operators_index(translation *t);

/* The row for a name or for its plain form; NULL if there is none. The form is set either way. */
const aten_operator *operator_find(translation *t, const char *name, bool for_complex,
                                   name_form *form);

/* Gives the first argument, which is then cast. */
translator aten_same;

/* As ONNX lists them: the beginnings of all axes, and then their ends. */
typedef struct paddings {
    int64_t items[2 * MAX_RANK];
    size_t count;
} paddings;

paddings paddings_of(extent before, extent after);

/* For what needs a batch axis: gives `x` one if its rank is below `rank`, and takes it off again.
 */
value *add_batch(builder *b, value *x, int rank);
value *drop_batch(builder *b, value *result, const value *x, int rank);

/* The number in a name such as "conv2d"; 0 if there is none. */
int spatial_axes_in(const char *name);
