#include "fuzz.h"

#include "sim/case.h"
#include "sim/summary.h"

#include <regex.h>

// A finding must not depend on the files of the machine, so no path may lead out of the working folder.
static bool may_leave_folder(const char *text) {
    static regex_t way_out;
    if (!way_out.re_nsub)
        regcomp(&way_out, "(^|[^[:alnum:])])/+[[:alpha:].]|\\.\\./|\\\\", REG_EXTENDED | REG_NOSUB);
    return regexec(&way_out, text, 0, NULL, 0) == 0;
}

static void start_mpi(void) {
    int is_started;
    MPI_Initialized(&is_started);
    if (!is_started)
        MPI_Init(NULL, NULL);
}

static void summarise(const Case *loaded) {
    FILE *nowhere = fopen("/dev/null", "w");
    summary_print(loaded, nowhere);
    summary_print_json(loaded, nowhere);
    fclose(nowhere);
}

void check_case(const char *text, char *const overrides[], int override_count) {
    bool is_confined = !may_leave_folder(text);
    for (int i = 0; i < override_count; i++)
        is_confined &= !may_leave_folder(overrides[i]);
    if (!is_confined)
        return;
    start_mpi();
    const slurry_case source = {.path = "fuzzed.yaml",
                                .text = text,
                                .overrides = (const char *const *)overrides,
                                .override_count = override_count};

    Team team = team_create(MPI_COMM_SELF);
    Case loaded;
    Error error = {0};
    if (judge(case_load(&loaded, &team, &source, 1 + (int)(strlen(text) % 4), &error) &&
                  particles_check_files(case_particles(&loaded), &error),
              &error))
        summarise(&loaded);
    else
        document_locate(loaded.root, &error);
    case_destroy(&loaded);
    team_destroy(&team);
}
