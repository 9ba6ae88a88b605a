#include "aten/guard.h"

#include <ctype.h>
#include <math.h>

#include "base/checked.h"
#include "base/text.h"

enum { DEEPEST_NESTING = 64, LONGEST_NAME = 255 };

typedef struct parser {
    const char *at;
    guard_lookup *lookup;
    void *context;
    int depth;
    bool broken;
} parser;

/* By falling length where one begins another. */
static const struct {
    const char *spelling;
    int level;
} operators[] = {{"or", 1}, {"and", 2}, {"==", 3}, {"!=", 3}, {"<=", 3},
                 {">=", 3}, {"<", 3},   {">", 3},  {"+", 4},  {"-", 4},
                 {"**", 7}, {"*", 5},   {"//", 5}, {"/", 5},  {"%", 5}};

enum { NOT_LEVEL = 3, NEGATION_LEVEL = 6 };

static bool take(parser *p, const char *word)
{
    p->at += strspn(p->at, " ");
    bool is_next = text_starts_with(p->at, word);
    p->at += is_next ? strlen(word) : 0;
    return is_next;
}

static double read_integer(parser *p)
{
    double number = 0;
    p->broken |= !isdigit((unsigned char)*p->at);
    for (; isdigit((unsigned char)*p->at); p->at++)
        number = 10 * number + (*p->at - '0');
    return number;
}

/* After "L": ['batch']['ids'].size()[1] */
static double read_size(parser *p)
{
    char name[LONGEST_NAME + 1];
    size_t length = 0;
    while (take(p, "[")) {
        if (length > 0 && length < LONGEST_NAME)
            name[length++] = '_';
        for (; *p->at && *p->at != ']'; p->at++) {
            unsigned char letter = (unsigned char)*p->at;
            if (letter != '\'' && length < LONGEST_NAME)
                name[length++] = (char)(isalnum(letter) ? tolower(letter) : '_');
        }
        p->broken |= !take(p, "]");
    }
    name[length] = '\0';
    p->broken |= !take(p, ".size()[");
    double axis = read_integer(p);
    p->broken |= !take(p, "]") || axis > 255;
    double size = p->broken ? NAN : p->lookup(p->context, name, (size_t)axis);
    p->broken |= isnan(size) != 0;
    return size;
}

static double read_expression(parser *p, int level);

static double read_arguments(parser *p, double (*join)(double, double))
{
    double result = read_expression(p, 0);
    while (!p->broken && take(p, ","))
        result = join(result, read_expression(p, 0));
    p->broken |= !take(p, ")");
    return result;
}

static double read_term(parser *p)
{
    if (take(p, "-"))
        return -read_expression(p, NEGATION_LEVEL);
    if (take(p, "not"))
        return read_expression(p, NOT_LEVEL) == 0;
    if (take(p, "min("))
        return read_arguments(p, fmin);
    if (take(p, "(") || take(p, "max(") || take(p, "torch.sym_float("))
        return read_arguments(p, fmax);
    if (take(p, "math.floor("))
        return floor(read_arguments(p, fmax));
    if (take(p, "math.ceil("))
        return ceil(read_arguments(p, fmax));
    if (take(p, "math.trunc("))
        return trunc(read_arguments(p, fmax));
    return take(p, "L") ? read_size(p) : read_integer(p);
}

static double apply(const char *op, double x, double y)
{
    bool or_equal = op[1] == '=' && x == y;
    switch (op[0]) {
    case 'o':
        return x != 0 || y != 0;
    case 'a':
        return x != 0 && y != 0;
    case '=':
        return x == y;
    case '!':
        return x != y;
    case '<':
        return x < y || or_equal;
    case '>':
        return x > y || or_equal;
    case '+':
        return x + y;
    case '-':
        return x - y;
    case '*':
        return op[1] ? pow(x, y) : x * y;
    case '/':
        return op[1] ? floor(x / y) : x / y;
    default:
        return x - y * floor(x / y);
    }
}

/* Takes the operators of that level and above. */
static double read_expression(parser *p, int level)
{
    p->broken |= ++p->depth > DEEPEST_NESTING;
    double left = p->broken ? NAN : read_term(p);
    for (size_t i = 0; !p->broken && i < COUNT_OF(operators);) {
        if (operators[i].level < level || !take(p, operators[i].spelling)) {
            i++;
            continue;
        }
        left = apply(operators[i].spelling, left, read_expression(p, operators[i].level + 1));
        i = 0;
    }
    p->depth--;
    return left;
}

double guard_evaluate(const char *text, guard_lookup *lookup, void *context)
{
    parser p = {text, lookup, context};
    double result = read_expression(&p, 0);
    return p.broken || *p.at || isnan(result) ? NAN : (double)(result != 0);
}
