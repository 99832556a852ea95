// A constant rate has a closed form. Any other is integrated from call to call by Simpson's rule, with intervals halved
// until their halves agree with them, so a jump or a pulse within a step counts in full.
#include "particles/seeding/supply.h"

enum { LEAST_DEPTH = 1, MOST_DEPTH = 40, MOST_SAMPLES = 20000 };

// In particles, for each interval.
static const double TOLERANCE = 1e-7;

typedef struct {
    Expression *rate;
    int samples;
    Error *error;
} Quadrature;

typedef struct {
    double start, end;
    double rates[3]; // at the start, the middle and the end
} Panel;

static double rate_at(Quadrature *quadrature, double time) {
    const double rate = expression_evaluate(quadrature->rate, (double[3]){0}, time);
    quadrature->samples++;
    if (rate >= -TOLERANCE && isfinite(rate))
        return fmax(rate, 0);
    error_at_key(quadrature->error, expression_key(quadrature->rate),
                 "must be finite and at least 0, but is %g at t = %g", rate, time);
    return 0;
}

static Panel make_panel(Quadrature *quadrature, double start, double end, double first, double last) {
    return (Panel){start, end, {first, rate_at(quadrature, (start + end) / 2), last}};
}

static double simpson(Panel panel) {
    return (panel.end - panel.start) / 6 * (panel.rates[0] + 4 * panel.rates[1] + panel.rates[2]);
}

static double integrate(Quadrature *quadrature, Panel whole, int depth) {
    const double middle = (whole.start + whole.end) / 2;
    const Panel left = make_panel(quadrature, whole.start, middle, whole.rates[0], whole.rates[1]);
    const Panel right = make_panel(quadrature, middle, whole.end, whole.rates[1], whole.rates[2]);
    const double sum = simpson(left) + simpson(right);
    const bool agrees = fabs(sum - simpson(whole)) <= TOLERANCE + 1e-13 * sum;
    if ((agrees && depth >= LEAST_DEPTH) || depth == MOST_DEPTH || quadrature->samples > MOST_SAMPLES)
        return sum;
    const double first = integrate(quadrature, left, depth + 1);
    return first + integrate(quadrature, right, depth + 1);
}

bool supply_advance(Supply *supply, const Emission *emit, double time, Error *error) {
    const double start = fmax(supply->time, emit->start), end = fmin(time, emit->end);
    if (!(end > start))
        return true;
    Error failure = {0};
    Quadrature quadrature = {emit->rate, .error = &failure};
    const double first = rate_at(&quadrature, start);
    const double total =
        expression_variables(emit->rate)
            ? supply->total +
                  integrate(&quadrature, make_panel(&quadrature, start, end, first, rate_at(&quadrature, end)), 0)
            : first * (end - emit->start);
    if (failure.status)
        return error_at_key(error, failure.key, "%s", failure.message);
    *supply = (Supply){end, total};
    return true;
}

// A total that is meant to be whole must not fall short by round-off.
int64_t supply_count(Supply supply) {
    return (int64_t)fmin(supply.total * (1 + 1e-12) + 1e-4, 0x1p53);
}
