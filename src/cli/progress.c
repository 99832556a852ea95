#include "cli/progress.h"

#include "core/text.h"
#include "core/timer.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BAR_WIDTH = 20 };

static const double REDRAW_SECONDS = 0.1;
// Lines in a log start this far apart and thin out, so that a run of days writes a few hundred.
static const double FIRST_LINE_SECONDS = 5, LONGEST_SILENCE_SECONDS = 600;

static bool writes_to(const char *kind, long process) {
    char target[16] = "";
    return readlink(text_format("/proc/%ld/fd/1", process).text, target, sizeof target - 1) > 0 &&
           strncmp(target, kind, strlen(kind)) == 0;
}

static bool writes_to_terminal(long process) {
    return writes_to("/dev/pts/", process) || writes_to("/dev/tty", process);
}

// Or 0 if it is not known.
static long parent_of(long process) {
    FILE *status = fopen(text_format("/proc/%ld/status", process).text, "r");
    if (!status)
        return 0;
    long parent = 0;
    for (char line[256]; !parent && fgets(line, sizeof line, status);)
        parent = strncmp(line, "PPid:", 5) == 0 ? strtol(line + 5, NULL, 10) : 0;
    fclose(status);
    return parent;
}

// Whatever the launcher writes to, Open MPI gives every rank a terminal of its own, and MPICH a pipe to a proxy. So
// there it is the launcher's output that counts.
static bool is_terminal(FILE *stream) {
    if (isatty(fileno(stream)))
        return !getenv("OMPI_COMM_WORLD_SIZE") || writes_to_terminal(getppid());
    return getenv("MPI_LOCALRANKID") && writes_to("pipe:", getpid()) && writes_to_terminal(parent_of(getppid()));
}

ProgressDisplay progress_start(FILE *stream, slurry_progress first) {
    const bool on_terminal = is_terminal(stream);
    const double now = timer_now();
    return (ProgressDisplay){stream,        on_terminal, false, now, now + (on_terminal ? 0 : FIRST_LINE_SECONDS),
                             first.fraction};
}

static Text duration(double seconds) {
    if (!(seconds >= 0 && isfinite(seconds))) // a run that waits for a steady state may have come no nearer
        return text_format("?");
    const long long whole = llround(fmin(seconds, 1e12));
    return text_format("%lld:%02lld:%02lld", whole / 3600, whole / 60 % 60, whole % 60);
}

void progress_update(ProgressDisplay *display, slurry_progress progress) {
    const double now = timer_now(), elapsed = now - display->started;
    if (now < display->next_due && !progress.finished)
        return;
    const double left = elapsed * (1 - progress.fraction) / (progress.fraction - display->first_fraction);
    const Text line =
        text_format("%3.0f%%  step %lld  t %.5g  dt %.3g  %s %s", floor(100 * progress.fraction),
                    (long long)progress.steps, progress.time, progress.dt,
                    duration(progress.finished ? elapsed : left).text, progress.finished ? "in all" : "left");
    if (display->on_terminal) {
        char bar[BAR_WIDTH + 1] = "";
        for (int i = 0; i < BAR_WIDTH; i++)
            bar[i] = i + 1 <= BAR_WIDTH * progress.fraction ? '#' : '.';
        fprintf(display->stream, "\r[%s] %.56s\033[K", bar, line.text);
        display->next_due = now + REDRAW_SECONDS;
    } else {
        fprintf(display->stream, "%s\n", line.text);
        display->next_due = now + fmin(fmax(FIRST_LINE_SECONDS, elapsed / 4), LONGEST_SILENCE_SECONDS);
    }
    display->shown = true;
    fflush(display->stream);
}

void progress_end(const ProgressDisplay *display) {
    if (display->on_terminal && display->shown)
        fputc('\n', display->stream);
    fflush(display->stream);
}
