#include "cli.h"

static void print_ports(const oxp_report *report, const char *title,
                        const oxp_port *(*port_at)(const oxp_report *, size_t))
{
    const oxp_port *port = NULL;
    for (size_t i = 0; (port = port_at(report, i)); i++) {
        printf("%-8s", title);
        print_text(stdout, port->name);
        printf(": %s ", port->type);
        print_text(stdout, port->shape);
        printf("\n");
    }
}

static void print_plan(const oxp_report *report)
{
    print_model(report);
    print_ports(report, "input", oxp_report_input);
    print_ports(report, "output", oxp_report_output);
    printf("\n");
    print_files(report);
}

static int run(const arguments *args)
{
    oxp_convert_options o;
    return export_read_options(args, &o) ? export_run(args, &o, oxp_inspect, print_plan)
                                         : EXIT_USAGE;
}

const command command_inspect = {
    .name = "inspect",
    .operands = "MODEL",
    .summary = "Show what convert would make of a checkpoint, and write nothing",
    .shared_options = export_options,
    .most_words = 1,
    .run = run,
};
