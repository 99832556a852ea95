#include "sim/callbacks.h"

#include "particles/population.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char NOTE[] = "# The calling program adds forces to:";

static bool check_target(const Case *loaded, const char *target, Error *error) {
    const Named *sets = &loaded->settings.particles;
    Text names = text_format("%s", case_has_fluid(loaded) ? " " FLUID_NAME : "");
    for (int i = 0; i < sets->count; i++) {
        text_append(&names, " %s", sets->names[i]);
        if (strcmp(target, sets->names[i]) == 0)
            return ((const SetSettings *)sets->items)[i].kind.variant != &TRACER_KIND.variant ||
                   error_set(error, STATUS_INPUT, "no force can act on %s, since tracers have no mass", target);
    }
    return (case_has_fluid(loaded) && strcmp(target, FLUID_NAME) == 0) ||
           error_set(error, STATUS_INPUT, "a force acts on '%s', but the case has only:%s", target, names.text);
}

bool callbacks_keep(Case *loaded, const slurry_case *source, Error *error) {
    const TimeSettings *time = &loaded->settings.time;
    if (source->force_count <= 0)
        return true;
    slurry_force *forces = arena_allocate(&loaded->arena, (size_t)source->force_count, sizeof *forces);
    for (int i = 0; i < source->force_count; i++) {
        forces[i] = source->forces[i];
        if (!forces[i].target || !forces[i].function)
            return error_set(error, STATUS_INPUT, "force %d needs a target and a function", i);
        if (!check_target(loaded, forces[i].target, error))
            return false;
        forces[i].target = arena_copy_text(&loaded->arena, forces[i].target);
    }
    loaded->settings.scene.pushes = (Pushes){forces, source->force_count};
    return !isnan(time->dt) || !isnan(time->max_dt) ||
           error_at_key(error, "time",
                        "give time.max_dt or time.dt, short enough to resolve the force that the program adds. "
                        "Slurry cannot foresee how fast a callback changes");
}

static void print_targets(const Case *loaded, Buffer *text) {
    const Pushes pushes = loaded->settings.scene.pushes;
    buffer_print(text, "%s", "");
    for (int i = 0; i < pushes.count; i++)
        buffer_print(text, " %s", pushes.items[i].target);
}

void callbacks_note(const Case *loaded, Buffer *filled) {
    if (!loaded->settings.scene.pushes.count)
        return;
    buffer_print(filled, "%s", NOTE);
    print_targets(loaded, filled);
    buffer_print(filled, "\n");
}

bool callbacks_check_same(const Case *present, const char *earlier_filled, Error *error) {
    const char *note = strstr(earlier_filled, NOTE), *earlier = note ? note + strlen(NOTE) : "";
    const size_t length = strcspn(earlier, "\r\n");
    Buffer targets = {0};
    print_targets(present, &targets);
    if (targets.length != length || strncmp(targets.bytes, earlier, length) != 0)
        error_set(error, STATUS_INPUT,
                  "the run began with a program's forces on%.*s, and would go on with them on%s. Resume it from the "
                  "same program, or start a new run with `initial.from`",
                  length ? (int)length : 8, length ? earlier : " nothing", targets.length ? targets.bytes : " nothing");
    free(targets.bytes);
    return error->status == STATUS_OK;
}
