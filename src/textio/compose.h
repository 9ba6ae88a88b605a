/* Unicode's composed normal form in a graph. */
#pragma once

#include "textio/letters.h"

/* What letters_to_form does for FORM_NFC, offsets included. */
graph_letters compose_letters(builder *b, graph_letters text);
