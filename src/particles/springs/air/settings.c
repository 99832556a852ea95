// The keys of the air, and their checks.
#include "particles/carried/probes.h"
#include "particles/springs/air/air.h"

// The first is that of a square plate, and of a cylinder, across a stream at Reynolds numbers of 1e4 to 1e5.
#define USUAL_COEFFICIENT 1.2
#define USUAL_FRICTION 0.01
#define SPELT(number) #number
#define AS_YAML(number) SPELT(number)

const Option DRAG_OPTIONS[] = {
    {"density", OPTION_NUMBER, offsetof(DragSettings, density), .range = ABOVE(0), .unit = "mass/length^3",
     .help = "Of the air. Needed without a `fluid`, and refused with one."},
    {"wind", OPTION_FORMULAS, offsetof(DragSettings, wind), .unit = "length/time",
     .help = "The air's velocity, in x, y, z and t; it is still otherwise. Refused with a `fluid`."},
    {"coefficient", OPTION_NUMBER, offsetof(DragSettings, coefficient), AS_YAML(USUAL_COEFFICIENT),
     .range = AT_LEAST(0), .help = "Of the pressure of a flow through a sheet or across a rope, on its frontal area."},
    {"friction", OPTION_NUMBER, offsetof(DragSettings, friction), AS_YAML(USUAL_FRICTION), .range = AT_LEAST(0),
     .help = "The coefficient of the flow along it, on its whole surface."},
    {0},
};

DragSettings air_drag(ParticleCase source, const AirSettings *own) {
    DragSettings drag =
        own->drag ? *own->drag : (DragSettings){.coefficient = USUAL_COEFFICIENT, .friction = USUAL_FRICTION};
    if (source.fluid)
        drag.density = source.fluid->density;
    return drag;
}

bool air_plan(ParticleCase source, const AirSettings *own, const char *key, SetPlan *plan, Error *error) {
    const DragSettings *drag = own->drag;
    if (!coupling_check_push(source, own->coupling, key, error))
        return false;
    if (drag || source.fluid)
        plan->bytes += 6 * sizeof(Quad);
    if (!source.fluid)
        return !drag || !isnan(drag->density) ||
               error_at_key(error, text_format("%s.drag.density", key).text,
                            "this key is missing; without a `fluid` the air needs a density");
    const char *needless = !drag ? NULL : !isnan(drag->density) ? "density" : drag->wind[0] ? "wind" : NULL;
    if (needless)
        return error_at_key(error, text_format("%s.drag.%s", key, needless).text,
                            "the `fluid` gives the density and the velocity; leave this out");
    plan->needs_fluid = true;
    plan->pushes_fluid = own->coupling == COUPLING_TWO_WAY;
    plan->fields = 8;
    plan->bytes += 2 * sizeof(Probe);
    return coupling_check_density(source, key, error);
}
