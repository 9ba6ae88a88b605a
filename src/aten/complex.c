/* Fourier transforms, and the operators that take or give complex numbers. Those that only move
 * elements need no row here. */
#include <math.h>

#include "aten/operators.h"
#include "base/text.h"

enum { LONGEST_TRANSFORM = 1 << 14, MOST_TRANSFORM_LENGTHS = 256 };

typedef struct parts {
    value *real, *imaginary; /* the second is NULL for a real operand */
} parts;

static parts parts_at(builder *b, call *c, size_t position)
{
    operand o = arg_at(c, position);
    dtype type = is_float(c->type) ? c->type : DTYPE_FLOAT32;
    parts z = {arg_as(c, o, type)};
    const slot *s = o.kind == OPERAND_TENSOR ? operand_slot(c->frame, o) : NULL;
    if (s && s->imaginary)
        z.imaginary = emit_cast(b, s->imaginary, type);
    return z;
}

static parts both_parts_at(builder *b, call *c, size_t position)
{
    parts z = parts_at(b, c, position);
    if (!z.imaginary)
        z.imaginary = emit_expand_as(b, emit_number(b, z.real->type, 0), z.real);
    return z;
}

static value *give(call *c, parts z)
{
    c->imaginary = z.imaginary;
    return z.real;
}

static value *part(builder *b, call *c)
{
    parts z = both_parts_at(b, c, 0);
    return c->op->detail ? z.imaginary : z.real;
}

static value *as_pairs(builder *b, call *c)
{
    parts z = both_parts_at(b, c, 0);
    return emit_pairs(b, z.real, z.imaginary);
}

static value *from_pairs(builder *b, call *c)
{
    value *x = arg_self(c);
    c->imaginary = op_gather(b, x, build_int(b, 1), -1);
    return op_gather(b, x, build_int(b, 0), -1);
}

static value *from_parts(builder *b, call *c)
{
    value *real = arg_self(c);
    value *imaginary = arg_as(c, arg_at(c, 1), c->type);
    value *dims = emit_common_shape(b, VALUES(real, imaginary));
    c->imaginary = op_binary(b, "Expand", imaginary, dims);
    return op_binary(b, "Expand", real, dims);
}

static value *from_polar(builder *b, call *c)
{
    value *length = arg_self(c);
    value *turn = arg_as(c, arg_at(c, 1), c->type);
    c->imaginary = op_mul(b, length, op_unary(b, "Sin", turn));
    return op_mul(b, length, op_unary(b, "Cos", turn));
}

static value *magnitude(builder *b, call *c)
{
    parts z = both_parts_at(b, c, 0);
    value *squared = op_mul(b, z.real, z.real);
    return op_unary(b, "Sqrt", op_add(b, squared, op_mul(b, z.imaginary, z.imaginary)));
}

static value *angle(builder *b, call *c)
{
    parts z = both_parts_at(b, c, 0);
    return emit_angle(b, z.imaginary, z.real);
}

static value *sum(builder *b, call *c)
{
    parts x = both_parts_at(b, c, 0);
    parts y = both_parts_at(b, c, 1);
    c->imaginary = op_binary(b, c->op->detail, x.imaginary, y.imaginary);
    return op_binary(b, c->op->detail, x.real, y.real);
}

static value *product(builder *b, call *c)
{
    parts x = both_parts_at(b, c, 0);
    parts y = parts_at(b, c, 1);
    parts z = {op_mul(b, x.real, y.real)};
    z.imaginary = op_mul(b, x.imaginary, y.real);
    if (y.imaginary) {
        z.real = op_sub(b, z.real, op_mul(b, x.imaginary, y.imaginary));
        z.imaginary = op_add(b, z.imaginary, op_mul(b, x.real, y.imaginary));
    }
    return give(c, z);
}

static value *quotient(builder *b, call *c)
{
    parts x = both_parts_at(b, c, 0);
    parts y = parts_at(b, c, 1);
    if (y.imaginary)
        return call_refuse(c, "by a complex number");
    c->imaginary = op_div(b, x.imaginary, y.real);
    return op_div(b, x.real, y.real);
}

static const char *turn_name(builder *b, int64_t length)
{
    return build_text(b, "fourier_%lld", (long long)length);
}

/* The cosines of one turn, and then the negated sines. */
static value *one_turn(builder *b, int64_t length)
{
    const char *name = turn_name(b, length);
    if (build_find_shared(b, name))
        return build_find_shared(b, name);
    arena scratch = {0};
    float *turns = arena_new(&scratch, float, 2 * (size_t)length);
    for (int64_t i = 0; turns && i < length; i++) {
        turns[i] = (float)cos(2 * M_PI * (double)i / (double)length);
        turns[length + i] = (float)-sin(2 * M_PI * (double)i / (double)length);
    }
    value *table = build_vector(b, name, DTYPE_FLOAT32, turns, 2 * (size_t)length);
    arena_free(&scratch);
    return table;
}

/* [2 bins, length]: the cosines of each bin, and then the negated sines. The file holds one turn of
 * each, from which the runtime makes the rest as it loads; so no quantiser takes it for a weight.
 * A product is faster than ONNX Runtime's own DFT, and more exact at lengths such as 400. */
static value *fourier_basis(builder *b, int64_t length, int64_t bins, double scale)
{
    value *table =
        op_reshape(b, with_number(b, "Mul", one_turn(b, length), scale), INTS(2, length));
    value *size = build_int(b, length);
    value *column = op_unsqueeze(b, emit_range(b, build_int(b, bins)), INTS(1));
    value *places = op_binary(b, "Mod", op_mul(b, column, emit_range(b, size)), size);
    return op_reshape(b, op_gather(b, table, places, 1), INTS(2 * bins, length));
}

static parts halves(builder *b, value *x, int64_t axis, int64_t bins)
{
    parts z = {op_slice(b, x, axis, 0, bins)};
    z.imaginary = op_slice(b, x, axis, bins, 2 * bins);
    return z;
}

/* Each new length costs a table, which is far larger than the node that asks for it. */
static bool check_length(builder *b, call *c, int64_t length)
{
    if (length < 1 || length > LONGEST_TRANSFORM)
        call_refuse(c, "of a length that varies, or is over %d", LONGEST_TRANSFORM);
    else if (!build_find_shared(b, turn_name(b, length)) &&
             ++c->frame->t->transform_lengths > MOST_TRANSFORM_LENGTHS)
        call_refuse(c, "past the limit of %d different lengths", MOST_TRANSFORM_LENGTHS);
    return !c->refusal;
}

/* A shorter window lies in the middle of the frame. */
static value *stft_window(builder *b, call *c, int64_t length)
{
    int64_t width = arg_int(c, "win_length", length);
    if (width < 1 || width > length)
        return call_refuse(c, "with such a window");
    value *window = arg_optional(c, "window", DTYPE_FLOAT32);
    window = window ? window : emit_filled(b, 1, INTS(width));
    int64_t before = (length - width) / 2;
    return op_binary(b, "Pad", window, build_ints(b, INTS(before, length - width - before)));
}

/* torch.stft has already padded the signal for `center`. */
static value *stft(builder *b, call *c)
{
    arg(c, "return_complex"); /* the recorded type says it */
    int64_t length = arg_int(c, "n_fft", 0);
    int64_t hop = arg_int(c, "hop_length", length / 4);
    if (record_of(c->frame, arg_at(c, 0)).is_complex ||
        record_of(c->frame, arg(c, "window")).is_complex)
        return call_refuse(c, "of a complex signal");
    if (!check_length(b, c, length))
        return NULL;
    int64_t bins = arg_bool(c, "onesided", true) ? length / 2 + 1 : length;
    double scale = arg_bool(c, "normalized", false) ? 1 / sqrt((double)length) : 1;
    value *x = arg_as(c, arg_at(c, 0), DTYPE_FLOAT32);
    value *filters = fourier_basis(b, length, bins, scale);
    filters = op_unsqueeze(b, op_mul(b, filters, stft_window(b, c, length)), INTS(1));
    value *signal = op_unsqueeze(b, add_batch(b, x, 2), INTS(1));
    value *spectra = build_op(b, "Conv", VALUES(signal, filters),
                              ATTRIBUTES(INTS_ATTRIBUTE("strides", INTS(hop))));
    parts z = halves(b, drop_batch(b, spectra, x, 2), -2, bins);
    return record_of(c->frame, c->outputs.items[0]).is_complex ? give(c, z)
                                                               : emit_pairs(b, z.real, z.imaginary);
}

/* 0 leaves the result as it is, 1 divides it by the root of the length, and 2 by the length. */
static int64_t normalization_of(call *c)
{
    const char *name = arg_string(c, "norm", "backward");
    return arg_int(c, "normalization", text_equal(name, "ortho") + 2 * text_equal(name, "forward"));
}

/* A signal that is shorter than `n` is padded with zeros, and a longer one cut. */
static value *real_fft(builder *b, call *c)
{
    int rank = c->shape.rank;
    extent axes = arg_axes(c, "dim", rank);
    int axis = axes.rank > 0 ? (int)axes.dims[0] : rank - 1;
    value *x = arg_as(c, arg_at(c, 0), DTYPE_FLOAT32);
    dim size = shape_from_end(&x->shape, axis - rank);
    int64_t length = arg_int(c, "n", size.known ? size.size : 0);
    if (axes.rank > 1 || rank == 0)
        return call_refuse(c, "over several axes");
    if (!check_length(b, c, length))
        return NULL;
    int64_t bins = arg_bool(c, "onesided", true) ? length / 2 + 1 : length;
    value *basis =
        fourier_basis(b, length, bins, pow((double)length, -0.5 * (double)normalization_of(c)));
    x = op_slice(b, emit_move_axes(b, x, rank, axis, 1, rank - 1), -1, 0, length);
    basis = emit_slice(b, basis, 1, NULL, op_size(b, x, -1), NULL);
    value *spectra = op_matmul(b, x, op_transpose(b, basis, INTS(1, 0)));
    return give(c, halves(b, emit_move_axes(b, spectra, rank, rank - 1, 1, axis), axis, bins));
}

/* An STFT may give pairs of real numbers. */
const aten_operator aten_transforms[] = {{"stft", stft}, {0}};

const aten_operator aten_complex[] = {
    {"stft", stft},
    {"real", part, NULL, SHARES_IRREVERSIBLY},
    {"imag", part, "imaginary", SHARES_IRREVERSIBLY},
    {"view_as_real", as_pairs, NULL, SHARES_IRREVERSIBLY},
    {"view_as_complex", from_pairs, NULL, SHARES_IRREVERSIBLY},
    {"complex", from_parts},
    {"polar", from_polar},
    {"abs", magnitude},
    {"angle", angle},
    {"add.Tensor", sum, "Add"},
    {"sub.Tensor", sum, "Sub"},
    {"mul.Tensor", product},
    {"div.Tensor", quotient},
    {"fft_rfft _fft_r2c", real_fft},
    {0},
};
