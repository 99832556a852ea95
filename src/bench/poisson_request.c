#include "bench/poisson_request.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool read_cells(const char *text, Lattice *lattice, Error *error) {
    int64_t cells[3] = {1, 1, 1};
    int dim = 0;
    bool valid = true;
    char *end = NULL;
    for (const char *next = text; valid && (!end || *end); next = end + 1) {
        const long long count = strtoll(next, &end, 10);
        valid = dim < 3 && count >= 2 && count <= 100000 && (*end == '\0' || *end == ',' || *end == 'x');
        if (valid)
            cells[dim++] = count;
    }
    *lattice = benchmark_lattice(dim, cells);
    return (valid && dim >= 2) ||
           error_set(error, STATUS_INPUT, "--cells takes NX,NY or NX,NY,NZ, each from 2 to 100000, not '%s'", text);
}

static bool read_name(const char *flag, const char *word, const char *(*name)(int), int *index, Error *error) {
    Text valid = {""};
    for (*index = 0; name(*index); ++*index) {
        if (strcmp(name(*index), word) == 0)
            return true;
        text_append(&valid, "%s%s", *index ? ", " : "", name(*index));
    }
    return error_set(error, STATUS_INPUT, "%s has no '%s'; choose from %s", flag, word, valid.text);
}

static bool read_solvers(const char *text, PoissonRequest *request, Error *error) {
    request->solvers_were_named = text != NULL;
    for (int index = 0; !text && poisson_method_name(index); index++)
        request->solvers[request->solver_count++] = index;
    for (const char *next = text; next; next = strchr(next, ',') ? strchr(next, ',') + 1 : NULL) {
        if (request->solver_count == MAX_SOLVERS)
            return error_set(error, STATUS_INPUT, "--solvers takes at most %d names", MAX_SOLVERS);
        next += strspn(next, " ");
        const Text word = text_format("%.*s", (int)strcspn(next, ","), next);
        if (!read_name("--solvers", word.text, poisson_method_name, &request->solvers[request->solver_count++], error))
            return false;
    }
    return true;
}

static bool read_number(const char *flag, const char *text, double low, double high, double *number, Error *error) {
    char *end;
    *number = strtod(text, &end);
    return (end > text && *end == '\0' && *number >= low && *number <= high) ||
           error_set(error, STATUS_INPUT, "%s takes a number from %g to %g, not '%s'", flag, low, high, text);
}

bool poisson_request_read(const BenchOptions *options, PoissonRequest *request, Error *error) {
    double repeats = 0;
    *request = (PoissonRequest){0};
    const bool valid = read_cells(options->cells ? options->cells : "64,64,64", &request->lattice, error) &&
                       read_name("--problem", options->problem ? options->problem : "box", benchmark_problem_name,
                                 &request->problem, error) &&
                       read_solvers(options->solvers, request, error) &&
                       read_number("--tolerance", options->tolerance ? options->tolerance : "1e-8", 1e-16, 0.9,
                                   &request->tolerance, error) &&
                       read_number("--time-limit", options->time_limit ? options->time_limit : "10", 1e-6, 1e6,
                                   &request->time_limit, error) &&
                       read_number("--repeats", options->repeats ? options->repeats : "3", 1, 1000, &repeats, error);
    request->repeats = (int)repeats;
    return valid && (repeats == floor(repeats) || error_set(error, STATUS_INPUT, "--repeats takes a whole number"));
}
