/* Loop and If. Between the calls that begin and end one, the builder adds nodes to its body, which
 * sees every value made before. They nest.
 *
 *     loop l = loop_begin(b, rounds, NULL, VALUES(start));
 *     value *doubled = op_add(b, l.values[0], l.values[0]);
 *     loop_end(b, &l, NULL, VALUES(doubled), NO_VALUES);
 *     return l.values[0];
 */
#pragma once

#include "build/builder.h"

enum { MOST_BODY_VALUES = 16 };

#define NO_VALUES ((value_list){0})

/* Where building goes on after a body. */
typedef struct body_exit {
    graph *graph;
    node *before;
} body_exit;

typedef struct loop {
    value *round; /* an int64 scalar that counts from 0 */
    /* In the body, the carried values, which keep their type and rank but may change size. After
     * loop_end, their last states, and then the stacked values, each with a new first axis. */
    value *values[MOST_BODY_VALUES];

    value *inputs[2 + MOST_BODY_VALUES], *running;
    size_t carried;
    body_exit exit;
} loop;

/* `limit` is an int64 scalar and `enter` a bool scalar. Either may be NULL. */
loop loop_begin(builder *b, value *limit, value *enter, value_list initial);

/* `again` is a bool scalar, or NULL to go on to the limit. A stacked value has the same shape in
 * every round; if no round runs, ONNX Runtime gives it no elements along any axis. */
void loop_end(builder *b, loop *l, value *again, value_list next, value_list stacked);

typedef struct choice {
    value *values[MOST_BODY_VALUES]; /* after choice_end */

    value *condition;
    graph *if_true;
    body_exit exit;
} choice;

/* `condition` is a bool with one element. Each branch ends with its results, which may be values
 * from outside it. */
choice choice_begin(builder *b, value *condition);
void choice_else(builder *b, choice *c, value_list if_true);
void choice_end(builder *b, choice *c, value_list if_false);
