/* Completion scripts for bash and zsh, from the tables of commands and options. */
#include <string.h>

#include "cli.h"

/* Prints the words that an option takes, parted by spaces. False if it has no such list. */
static bool put_choices(const option *o, bool prints)
{
    const char *(*name_at)(size_t) = NULL;
    if (strcmp(o->name, "precision") == 0 || strcmp(o->name, "task") == 0)
        name_at = o->name[0] == 'p' ? oxp_precision_name : oxp_task_name;
    bool listed = o->values && strchr(o->values, '|');
    for (size_t i = 0; prints && name_at && name_at(i); i++)
        printf("%s%s", i > 0 ? " " : "", name_at(i));
    for (const char *at = o->values; prints && listed && *at; at++)
        putchar(*at == '|' ? ' ' : *at);
    return name_at || listed;
}

static void put_bash_command(const command *c)
{
    const option *o = NULL;
    printf("    %s)\n        case $previous in\n", c->name);
    for (size_t i = 0; (o = option_at(c, i)); i++) {
        if (!put_choices(o, false))
            continue;
        printf("        --%s", o->name);
        if (o->letter)
            printf("|-%c", o->letter);
        fputs(") words='", stdout);
        put_choices(o, true);
        fputs("' ;;\n", stdout);
    }
    fputs("        *) [[ $current == -* ]] && words='", stdout);
    for (size_t i = 0; (o = option_at(c, i)); i++)
        printf("%s--%s", i > 0 ? " " : "", o->name);
    fputs("' ;;\n        esac ;;\n", stdout);
}

/* With no words to offer, bash completes the names of files. */
static void put_bash(void)
{
    fputs(
        "_onnxpress() {\n"
        "    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD-1]} words=\n"
        "    case ${COMP_WORDS[1]} in\n",
        stdout);
    for (const command *const *c = commands; *c; c++)
        put_bash_command(*c);
    fputs("    esac\n    ((COMP_CWORD == 1)) && words='", stdout);
    for (const command *const *c = commands; *c; c++)
        printf("%s%s", (*c)->name, c[1] ? " " : "'\n");
    fputs("    COMPREPLY=($(compgen -W \"$words\" -- \"$current\"))\n}\n"
          "complete -o default -F _onnxpress onnxpress\n",
          stdout);
}

/* Inside single quotes, as part of a specification for _arguments. */
static void put_zsh_text(const char *text)
{
    for (; *text; text++) {
        if (*text == '\'')
            fputs("'\\'", stdout);
        else if (strchr("[]:\\", *text))
            putchar('\\');
        putchar(*text);
    }
}

static void put_zsh_option(const option *o, const char *dashes, const char *name)
{
    printf("        '*%s%s[", dashes, name);
    put_zsh_text(o->help);
    putchar(']');
    if (put_choices(o, false)) {
        fputs(":value:(", stdout);
        put_choices(o, true);
        putchar(')');
    } else if (o->values) {
        fputs(strchr(o->values, ' ') ? ":value: :value: " : ":value:_files", stdout);
    }
    fputs("' \\\n", stdout);
}

static void put_zsh(void)
{
    fputs("#compdef onnxpress\nif ((CURRENT == 2)); then\n    local -a names=(\n", stdout);
    for (const command *const *c = commands; *c; c++) {
        printf("        '%s:", (*c)->name);
        put_zsh_text((*c)->summary);
        fputs("'\n", stdout);
    }
    fputs("    )\n    _describe command names\n    return\nfi\n"
          "shift words\n((CURRENT--))\ncase $words[1] in\n",
          stdout);
    for (const command *const *c = commands; *c; c++) {
        const option *o = NULL;
        printf("%s)\n    _arguments \\\n", (*c)->name);
        for (size_t i = 0; (o = option_at(*c, i)); i++) {
            put_zsh_option(o, "--", o->name);
            if (o->letter)
                put_zsh_option(o, "-", (char[]){o->letter, '\0'});
        }
        fputs("        '*:file:_files' ;;\n", stdout);
    }
    fputs("esac\n", stdout);
}

static int run(const arguments *args)
{
    const char *shell = args->words[0];
    if (strcmp(shell, "bash") != 0 && strcmp(shell, "zsh") != 0) {
        usage_error(args->command, "there are completions for bash and zsh, not for \"%s\"", shell);
        return EXIT_USAGE;
    }
    (shell[0] == 'b' ? put_bash : put_zsh)();
    return EXIT_DONE;
}

const command command_completion = {
    .name = "completion",
    .operands = "bash|zsh",
    .summary = "Print a shell's completion script",
    .most_words = 1,
    .run = run,
};
