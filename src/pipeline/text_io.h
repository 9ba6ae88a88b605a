/* `text-io`: an ONNX file from any source, or a tokenizer alone, as a file that takes text. */
#pragma once

#include "pipeline/conversion.h"

/* As rewrite_file. With no `settings->model`, the file only tokenizes. */
bool text_io_file(conversion *c, arena *memory, const convert_settings *settings, error *err);
