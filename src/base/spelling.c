#include "base/spelling.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/checked.h"

enum { LONGEST_NAME = 48 };

static int folded(char letter)
{
    if (letter >= 'A' && letter <= 'Z')
        return letter - 'A' + 'a';
    return letter == '_' ? '-' : letter;
}

/* Letters to insert, delete, replace or swap with their neighbour. */
static size_t distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    size_t cost[LONGEST_NAME + 1][LONGEST_NAME + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t k = 0; k <= b_length; k++) {
            if (i == 0 || k == 0) {
                cost[i][k] = i + k;
                continue;
            }
            size_t best = cost[i - 1][k - 1] + (folded(a[i - 1]) != folded(b[k - 1]));
            best = min_size(best, 1 + min_size(cost[i - 1][k], cost[i][k - 1]));
            bool swapped = i > 1 && k > 1 && a[i - 1] == b[k - 2] && a[i - 2] == b[k - 1];
            cost[i][k] = swapped ? min_size(best, cost[i - 2][k - 2] + 1) : best;
        }
    }
    return cost[a_length][b_length];
}

/* SIZE_MAX if it is too far to be meant. A name's beginning counts as near. */
static size_t farness(const char *typed, const char *name)
{
    size_t length = strlen(typed);
    size_t name_length = name ? strlen(name) : 0;
    if (!name || length > LONGEST_NAME || name_length > LONGEST_NAME)
        return SIZE_MAX;
    size_t found = distance(typed, length, name, name_length);
    bool begins = length >= 4 && strncmp(typed, name, length) == 0;
    return begins || found <= (length + 1) / 3 ? found : SIZE_MAX;
}

const char *spelling_nearer(const char *typed, const char *best, const char *candidate)
{
    return farness(typed, candidate) < farness(typed, best) ? candidate : best;
}

void spelling_refuse(const char *kind, const char *typed, const char *near, const char *known,
                     error *err)
{
    error_set(err, ERROR_USAGE, "there is no %s \"%s\"\n%s%s%sChoose from %s.", kind, typed,
              near ? "Did you mean " : "", near ? near : "", near ? "? " : "", known);
}
