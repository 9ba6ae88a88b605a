/* Finding where a written model's tensors lie, so that another can point at them. */
#include "onnx/encode.h"
#include "os/path.h"

static bool list_holes(arena *memory, const wire_writer *wire, placement_list *places)
{
    uint64_t skipped = 0;
    for (size_t i = 0; i < wire->holes.count; i++) {
        const wire_hole *hole = &wire->holes.items[i];
        if (!array_push(memory, places,
                        (placement){.tensor = hole->content, .offset = hole->position + skipped}))
            return false;
        skipped += hole->size;
    }
    return true;
}

/* Encoding reads no weights, and gives the same layout each time. */
bool encode_borrow(encoded_model *out, const onnx_output *lender)
{
    arena *memory = out->wire.memory;
    out->lender_name = arena_printf(memory, "%s%s", path_name(lender->path),
                                    lender->external_data ? ONNX_DATA_SUFFIX : "");
    if (!out->lender_name)
        return false;
    encoded_model written = {.wire.memory = memory,
                             .data_name = lender->external_data ? out->lender_name : NULL};
    encode_model(&written, lender->model);
    out->lent = written.data;
    bool ok = !written.wire.bytes.failed &&
              (lender->external_data || list_holes(memory, &written.wire, &out->lent));
    buffer_free(&written.wire.bytes);
    return ok;
}
