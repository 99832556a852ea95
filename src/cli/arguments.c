#include "cli/arguments.h"

#include "core/memory.h"
#include "core/real.h"
#include "core/text.h"

#include <getopt.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

const char USAGE[] =
    "Usage:\n"
    "  slurry run CASE [-o DIR] [--set KEY=VALUE]... [--resume | --overwrite] [--wall-time H:MM:SS] [-- "
    "PETSC_OPTIONS]\n"
    "      Run a case: alone, under mpirun or under srun. DIR defaults to out/ and the case's name.\n"
    "      --resume goes on from the newest checkpoint, if any. SIGUSR1, SIGTERM, SIGINT and --wall-time stop with "
    "one.\n"
    "  slurry check CASE [--set KEY=VALUE]... [--ranks N] [--json]\n"
    "      Validate a case, and print its sizes, step, solver, layout, and memory and messages per rank.\n"
    "  slurry init [EXAMPLE | STUDY.study | jobs]\n"
    "      List the built-in examples, or write one here: a case, a study with its case, or the Slurm scripts.\n"
    "  slurry keys [SECTION] [--json-schema | --markdown]\n"
    "      Print the case keys with their defaults, units and help.\n"
    "  slurry bench poisson [--cells NX,NY[,NZ]] [--problem box|obstacles|surface] [--solvers A,B] [--tolerance T]\n"
    "                       [--time-limit SECONDS] [--repeats N] [--json] [-- PETSC_OPTIONS]\n"
    "      Time the pressure solvers on one problem.\n"
    "  slurry bench integrators [--json]\n"
    "      Measure the order, energy drift, stability limit and cost of each scheme in time.\n"
    "  slurry bench machine [--json]\n"
    "      Measure memory bandwidth, message latency and bandwidth, and the time of a reduction.\n"
    "  slurry --version\n"
    "      Print the versions of Slurry and its libraries, the vector width and the precision.\n"
    "\n"
    "--set takes a dotted key and a YAML value, as in --set 'domain.cells=[64,64]'; null removes the key.\n"
    "Exit codes: 0 finished, 2 bad input, 3 numerical failure, 4 I/O failure or too little memory,\n"
    "75 stopped with a checkpoint.\n";

enum { MAX_RANKS = 1 << 24 };

static const struct {
    const char *name;
    const char *flags; // the letters of FLAGS that it takes
} COMMANDS[] = {
    [COMMAND_HELP] = {"help", ""},          [COMMAND_VERSION] = {"version", ""}, [COMMAND_RUN] = {"run", "oswuW"},
    [COMMAND_CHECK] = {"check", "srJ"},     [COMMAND_INIT] = {"init", ""},       [COMMAND_KEYS] = {"keys", "jm"},
    [COMMAND_BENCH] = {"bench", "cpStlRJ"},
};

static const struct option FLAGS[] = {
    {"output", required_argument, NULL, 'o'},
    {"set", required_argument, NULL, 's'},
    {"overwrite", no_argument, NULL, 'w'},
    {"resume", no_argument, NULL, 'u'},
    {"wall-time", required_argument, NULL, 'W'},
    {"ranks", required_argument, NULL, 'r'},
    {"json-schema", no_argument, NULL, 'j'},
    {"markdown", no_argument, NULL, 'm'},
    {"cells", required_argument, NULL, 'c'},
    {"problem", required_argument, NULL, 'p'},
    {"solvers", required_argument, NULL, 'S'},
    {"tolerance", required_argument, NULL, 't'},
    {"time-limit", required_argument, NULL, 'l'},
    {"repeats", required_argument, NULL, 'R'},
    {"json", no_argument, NULL, 'J'},
    {"help", no_argument, NULL, 'h'},
    {0},
};

slurry_status refuse(slurry_error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return SLURRY_BAD_INPUT;
}

static slurry_status read_command(const char *word, Command *command, slurry_error *error) {
    Spelling spelling = {.word = strcmp(word, "-h") == 0 ? "help" : word + strspn(word, "-")};
    for (*command = 0; (int)*command < LENGTH(COMMANDS); ++*command) {
        if (strcmp(COMMANDS[*command].name, spelling.word) == 0)
            return SLURRY_OK;
        spelling_consider(&spelling, COMMANDS[*command].name);
    }
    if (strstr(word, ".yaml"))
        return refuse(error, "unknown command '%s'; did you mean `slurry run %s`?", word, word);
    return spelling_is_close(&spelling)
               ? refuse(error, "unknown command '%s'; did you mean '%s'?", word, spelling.nearest)
               : refuse(error, "unknown command '%s'; see slurry --help", word);
}

static slurry_status refuse_flag(const Arguments *arguments, const char *word, slurry_error *error) {
    const char *command = COMMANDS[arguments->command].name;
    Spelling spelling = {.word = word + strspn(word, "-")};
    for (const struct option *flag = FLAGS; flag->name; flag++)
        if (strchr(COMMANDS[arguments->command].flags, flag->val))
            spelling_consider(&spelling, flag->name);
    return spelling_is_close(&spelling)
               ? refuse(error, "%s has no option '%s'; did you mean --%s?", command, word, spelling.nearest)
               : refuse(error, "%s has no option '%s'; see slurry --help", command, word);
}

// In seconds, from Slurm's forms: M, M:S, H:M:S, D-H, D-H:M and D-H:M:S. NaN if it is none of them.
static double read_duration(const char *text) {
    static const double UNITS[] = {86400, 3600, 60, 1};
    const bool has_days = text[strcspn(text, "-:")] == '-';
    double seconds = 0;
    for (int unit = has_days ? 0 : strchr(text, ':') != strrchr(text, ':') ? 1 : 2; unit < LENGTH(UNITS); unit++) {
        const size_t length = strspn(text, "0123456789.");
        char *end;
        seconds += UNITS[unit] * strtod(text, &end);
        if (length == 0 || end != text + length || (*end && *end != (unit == 0 ? '-' : ':')))
            return NAN;
        if (!*end)
            return seconds;
        text = end + 1;
    }
    return NAN;
}

static slurry_status read_wall_time(const char *value, double *seconds, slurry_error *error) {
    *seconds = read_duration(value);
    if (*seconds > 0)
        return SLURRY_OK;
    return refuse(error,
                  "--wall-time takes a time above zero as Slurm writes it (minutes, M:S, H:M:S or D-H:M:S), not '%s'",
                  value);
}

static slurry_status read_ranks(const char *value, int *ranks, slurry_error *error) {
    char *end;
    const long count = strtol(value, &end, 10);
    if (*end || count < 1 || count > MAX_RANKS)
        return refuse(error, "--ranks takes a whole number from 1 to %d, not '%s'", MAX_RANKS, value);
    *ranks = (int)count;
    return SLURRY_OK;
}

static void keep_bench_option(BenchOptions *bench, int flag, const char *value) {
    static const char letters[] = "cpStlR";
    const char **texts[] = {&bench->cells,     &bench->problem,    &bench->solvers,
                            &bench->tolerance, &bench->time_limit, &bench->repeats};
    *texts[strchr(letters, flag) - letters] = value;
}

static slurry_status read_flag(Arguments *arguments, int flag, const char *value, slurry_error *error) {
    switch (flag) {
    case 'W':
        return read_wall_time(value, &arguments->output.wall_seconds, error);
    case 'r':
        return read_ranks(value, &arguments->ranks, error);
    case 'o':
        arguments->output.folder = value;
        break;
    case 's':
        arguments->overrides[arguments->source.override_count++] = value;
        break;
    case 'w':
        arguments->output.overwrite = true;
        break;
    case 'u':
        arguments->output.resume = true;
        break;
    case 'j':
    case 'm':
        arguments->keys_style = flag == 'j' ? SLURRY_KEYS_JSON_SCHEMA : SLURRY_KEYS_MARKDOWN;
        break;
    case 'J':
        arguments->json = arguments->bench.json = true;
        break;
    default:
        keep_bench_option(&arguments->bench, flag, value);
    }
    return SLURRY_OK;
}

// argv[0] is the command. Stops after `--`.
static slurry_status read_words(int argc, char **argv, Arguments *arguments, slurry_error *error) {
    enum { OPERAND = 1 };
    slurry_status status = SLURRY_OK;
    for (int flag, at = 1; status == SLURRY_OK && (flag = getopt_long(argc, argv, "-:o:h", FLAGS, NULL)) != -1;
         at = optind) {
        if (flag == 'h') {
            arguments->command = COMMAND_HELP;
            optind = argc;
            return SLURRY_OK;
        }
        if (flag == OPERAND && arguments->operand) {
            status = refuse(error, "unexpected argument '%s'; put quotes round a value with spaces", argv[at]);
        } else if (flag == OPERAND) {
            arguments->operand = argv[at];
        } else if (flag == ':') {
            status = refuse(error, "%s needs a value", argv[at]);
        } else {
            const bool is_taken = strchr(COMMANDS[arguments->command].flags, flag);
            status = is_taken ? read_flag(arguments, flag, optarg, error) : refuse_flag(arguments, argv[at], error);
        }
    }
    return status;
}

slurry_status arguments_parse(int argc, char **argv, Arguments *arguments, slurry_error *error) {
    *arguments = (Arguments){.overrides = ALLOCATE(const char *, argc),
                             .output = {.command = (const char *const *)argv, .command_length = argc}};
    if (argc < 2)
        return refuse(error, "give a command.\n\n%s", USAGE);
    if (read_command(argv[1], &arguments->command, error) != SLURRY_OK ||
        read_words(argc - 1, argv + 1, arguments, error) != SLURRY_OK)
        return SLURRY_BAD_INPUT;

    slurry_case *source = &arguments->source;
    source->path = arguments->operand;
    source->overrides = arguments->overrides;
    source->petsc_arguments = (const char *const *)argv + 1 + optind;
    source->petsc_argument_count = argc - 1 - optind;
    arguments->bench.name = arguments->operand;
    arguments->bench.petsc_arguments = source->petsc_arguments;
    arguments->bench.petsc_argument_count = source->petsc_argument_count;
    const bool takes_case = arguments->command == COMMAND_RUN || arguments->command == COMMAND_CHECK;
    if (takes_case && !source->path)
        return refuse(error, "%s needs a case file; `slurry init` lists examples", argv[1]);
    if (!takes_case && arguments->command != COMMAND_BENCH && source->petsc_argument_count)
        return refuse(error, "%s takes no PETSc options", argv[1]);
    return SLURRY_OK;
}

void arguments_destroy(Arguments *arguments) {
    free(arguments->overrides);
}
