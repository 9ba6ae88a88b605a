#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "cli.h"

static const int stop_signals[] = {SIGINT, SIGTERM, SIGHUP};
static volatile sig_atomic_t caught_signal;

static void stop_waiting(int number)
{
    (void)number;
    raise(caught_signal);
}

/* The library cleans up at its next chance, but has none while ONNX Runtime loads a model or runs a
 * batch. If that takes too long, cleaning up is left to the next run. */
static void catch_signal(int number)
{
    enum { PATIENCE_MICROSECONDS = 600000 };
    caught_signal = number;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = stop_waiting}, NULL);
    ualarm(PATIENCE_MICROSECONDS, 0);
}

/* A signal that was ignored, as under nohup, stays ignored. */
static void handle_signals(void (*handler)(int))
{
    for (size_t i = 0; i < sizeof stop_signals / sizeof *stop_signals; i++) {
        struct sigaction action = {0};
        if (sigaction(stop_signals[i], NULL, &action) != 0 || action.sa_handler == SIG_IGN)
            continue;
        action.sa_handler = handler;
        action.sa_flags = SA_RESETHAND;
        sigaction(stop_signals[i], &action, NULL);
    }
}

static double seconds_now(void)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

display display_start(const arguments *args)
{
    handle_signals(catch_signal);
    return (display){.args = args, .bars = isatty(STDERR_FILENO) && !has_option(args, "quiet")};
}

static void clear_bar(display *d)
{
    if (d->bar_shown)
        fputs("\r\033[K", stderr);
    d->bar_shown = false;
}

static size_t terminal_width(void)
{
    struct winsize size = {0};
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

static void describe_amount(const display *d, const oxp_progress *p, char *out, size_t capacity)
{
    int used = p->step >= OXP_STEP_VERIFY
                   ? snprintf(out, capacity, "%" PRIu64 " of %" PRIu64, p->done, p->total)
                   : snprintf(out, capacity, "%.0f of %.0f MB", (double)p->done / 1e6,
                              (double)p->total / 1e6);
    double spent = d->last_drawn - d->step_began;
    if (spent > 1 && p->done > d->step_began_at && p->total > p->done)
        snprintf(out + used, capacity - (size_t)used, ", %.0f s left",
                 spent * (double)(p->total - p->done) / (double)(p->done - d->step_began_at));
}

static void draw_bar(display *d, const oxp_progress *p)
{
    enum { CELLS = 20 };
    static const char *const verbs[] = {
        "downloading",
        "writing",
        "verifying",
        [OXP_STEP_CALIBRATE] = "calibrating",
        [OXP_STEP_EVALUATE] = "evaluating",
        [OXP_STEP_RESAMPLE] = "resampling",
        [OXP_STEP_LOAD] = "loading",
        [OXP_STEP_TIME] = "timing",
        [OXP_STEP_PROFILE] = "profiling",
    };
    char cells[CELLS + 1] = {0};
    for (uint64_t i = 0; i < CELLS; i++)
        cells[i] = p->total > 0 && (i + 1) * p->total <= p->done * CELLS ? '#' : '-';
    char amount[128];
    describe_amount(d, p, amount, sizeof amount);
    char line[512];
    snprintf(line, sizeof line, "%s %s [%s] %s", verbs[p->step], d->subject, cells, amount);
    /* A line that wraps could not be drawn over. This cuts it between characters. */
    char shown[sizeof line];
    size_t width = terminal_width();
    oxp_printable(shown, width < sizeof shown ? width : sizeof shown, line, strlen(line));
    fprintf(stderr, "\r%s\033[K", shown);
    d->bar_shown = true;
}

static void show_count(display *d, const oxp_progress *p)
{
    double now = seconds_now();
    char subject[sizeof d->subject];
    oxp_printable(subject, sizeof subject, p->subject, strlen(p->subject));
    bool is_new = strcmp(d->subject, subject) != 0;
    if (is_new) {
        snprintf(d->subject, sizeof d->subject, "%s", subject);
        d->step_began = now;
        d->step_began_at = p->done;
    }
    if (is_new || now - d->last_drawn > 0.08) {
        d->last_drawn = now;
        draw_bar(d, p);
    }
}

bool display_progress(void *user, const oxp_progress *progress)
{
    display *d = user;
    if (progress->step == OXP_STEP_WARNING) {
        clear_bar(d);
        warn(d->args, progress->subject);
    } else if (progress->step == OXP_STEP_DETAIL && has_option(d->args, "verbose")) {
        clear_bar(d);
        fprintf(stderr, "%s\n", progress->subject);
    } else if (progress->step != OXP_STEP_DETAIL && progress->step != OXP_STEP_WORK && d->bars) {
        show_count(d, progress);
    }
    return caught_signal == 0;
}

void display_finish(display *d)
{
    clear_bar(d);
    handle_signals(SIG_DFL);
    if (caught_signal)
        raise(caught_signal);
}
