#include "textio/tokens.h"

graph_tokens build_tokens(builder *b, const tokenizer *t, graph_texts texts)
{
    (void)t, (void)texts;
    error_set(b->err, ERROR_UNSUPPORTED, "this kind of tokenizer cannot be put into a graph");
    value *none = &b->poison;
    return (graph_tokens){none, none, none, none, none};
}
