#include "tokenizer/score.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/checked.h"

double score_parse(const char *text)
{
    bool negative = *text == '-';
    bool fraction = false;
    bool full = false;
    uint64_t digits = 0;
    double exponent = 0;
    for (text += negative; *text == '.' || (*text >= '0' && *text <= '9'); text++) {
        uint64_t more = 0;
        if (*text == '.') {
            fraction = true;
            continue;
        }
        full = full || !checked_mul(digits, 10, &more) || !checked_add(more, *text - '0', &more);
        digits = full ? digits : more;
        exponent += (int)full - (int)fraction;
    }
    if (*text == 'e' || *text == 'E')
        exponent += (double)strtol(text + 1, NULL, 10);
    double power = pow(10, fabs(exponent));
    double size = exponent < 0 || digits == 0 ? (double)digits / power : (double)digits * power;
    return negative ? -size : size;
}

/* Only integers are printed, since the locale may have a decimal comma. */
void score_write(double score, buffer *out)
{
    const char *sign = signbit(score) ? "-" : "";
    double size = fabs(score);
    uint64_t power = 1;
    for (int places = 1; places <= 19 && size * (double)power < 1.8e18; places++) {
        power *= 10;
        uint64_t digits = (uint64_t)round(size * (double)power);
        if ((double)digits / (double)power == size) {
            buffer_printf(out, "%s%" PRIu64 ".%0*" PRIu64, sign, digits / power, places,
                          digits % power);
            return;
        }
    }
    /* For about one score in a thousand no spelling comes back exactly. This one is close. */
    int exponent = (int)fmax(floor(log10(size)) - 17, -300);
    buffer_printf(out, "%s%" PRIu64 "e%d", sign, (uint64_t)(size / pow(10, exponent)), exponent);
}
