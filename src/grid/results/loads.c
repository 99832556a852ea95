// The force and torque on each wall and obstacle. On an obstacle they are the momentum that its faces took from the
// fluid in the last step, so they balance the flow exactly and need no gradient at the surface.
#include "grid/flow.h"

#include <math.h>

void loads_declare_state(Flow *flow) {
    enum { MONITOR = NUMBER_MONITORED | NUMBER_SAVED };
    const int dim = flow->block.dim;
    for (int surface = 0; surface < fluid_surface_count(flow->source); surface++) {
        if (!fluid_surface_is_solid(flow->source, surface))
            continue;
        const char *name = fluid_surface_name(flow->source, surface);
        Load *load = &flow->loads[surface];
        for (int axis = 0; axis < dim; axis++)
            state_add_number(&flow->state, &load->force[axis], MONITOR, "%s.force_%c", name, "xyz"[axis]);
        for (int axis = dim == 3 ? 0 : 2; axis < 3; axis++)
            state_add_number(&flow->state, &load->torque[axis], MONITOR, "%s.torque_%c", name, "xyz"[axis]);
    }
}

static void add_force(Load *load, int axis, double force, const double arm[3]) {
    load->force[axis] += force;
    load->torque[(axis + 1) % 3] += arm[(axis + 2) % 3] * force;
    load->torque[(axis + 2) % 3] -= arm[(axis + 1) % 3] * force;
}

// The pressure for the component across the wall, and the shear for the others. Torques are about the wall's centre.
static void add_wall_component(const Flow *flow, int face, int component, Load *load) {
    const Block *block = &flow->block;
    const FluidSettings *settings = flow->source.settings;
    const int axis = face / 2, location = component == axis ? CELL_CENTRE : component;
    const ptrdiff_t inwards = ghost_step_inwards(block, face);
    const Box layer = box_intersection(ghost_own_layer(block, face, CELL_CENTRE, 0),
                                       component == axis ? block->box : flow_faces(flow, component));
    for (Row row = row_first(block, layer); row.valid; row_next(&row))
        for (int64_t i = 0; i < row.length; i++) {
            const int64_t cell[3] = {row.cell[0] + i, row.cell[1], row.cell[2]};
            const real *pressure = flow->scratch[0] + row.index + i,
                       *velocity = flow->velocity[component] + row.index + i;
            const double width = metric_of(&flow->metrics, METRIC_WIDTH, axis, cell);
            const double stress = component == axis ? (face % 2 ? 0.5 : -0.5) * (*pressure + pressure[-inwards])
                                                    : settings->density * settings->kinematic_viscosity *
                                                          (*velocity - velocity[-inwards]) / width;
            const bool is_wet = (component == axis ? flow_openness(flow, row.index)
                                                   : flow_apertures(flow, component, row.index))[i] > 0;
            double arm[3] = {0};
            for (int a = 0; a < block->dim; a++)
                arm[a] = a == axis ? 0
                                   : metric_of(&flow->metrics, METRIC_OFFSET, a, cell) -
                                         (a == location) * metric_of(&flow->metrics, METRIC_WIDTH, a, cell) / 2;
            add_force(load, component, is_wet * stress * metrics_volume(&flow->metrics, location, cell) / width, arm);
        }
}

// w . grad(w) of the solid's velocity, by a central difference along it.
static double convected(const Flow *flow, const CutFace *face, int axis, int end) {
    const Solids *solids = &flow->solids;
    const double time = flow->time - (end ? 0 : flow->last_dt), moment = 1e-3 * flow->last_dt;
    double ahead[3] = {0}, behind[3] = {0};
    for (int a = 0; a < flow->block.dim; a++) {
        const double move = moment * solids_wall_velocity(solids, face->obstacle, face->point, a, end, time);
        ahead[a] = face->point[a] + move;
        behind[a] = face->point[a] - move;
    }
    return (solids_wall_velocity(solids, face->obstacle, ahead, axis, end, time) -
            solids_wall_velocity(solids, face->obstacle, behind, axis, end, time)) /
           (2 * moment);
}

// The stencil of a closed face lets a wall of the domain rub on it, though no fluid lies between the two.
static double dry_friction(const Flow *flow, const CutFace *face, int axis, const int64_t cell[3]) {
    const Lattice *lattice = &flow->block.layout.lattice;
    const real *velocity = flow->velocity[axis] + face->index;
    double curvature = 0;
    for (int wall = 0; wall < 2 * lattice->dim && face->aperture == 0; wall++)
        if (wall / 2 != axis && !lattice->periodic[wall / 2] &&
            cell[wall / 2] == (wall % 2 ? lattice->cells[wall / 2] - 1 : 0))
            curvature += (velocity[-ghost_step_inwards(&flow->block, wall)] - *velocity) /
                         pow(lattice_end_width(lattice, wall), 2);
    return flow->source.settings->kinematic_viscosity * curvature;
}

// Per unit mass: what the wall took out of the face in the last step. Of that, the share that accelerated the solid
// part or bore the forces on it is not the fluid's doing.
static double acceleration_taken(const Flow *flow, const CutFace *face, int axis, double push) {
    if (flow->last_dt == 0) // there has been no step, so this is the rate of the moment
        return face->aperture *
               (flow->source.settings->kinematic_viscosity * face->sink * (face->start - face->wall[1]) - push);
    Row row = solids_cell_of(&flow->solids, face->place);
    real force = 0;
    forces_add_to_row(flow, axis, &row, &force);
    double solid = 0;
    if (flow->solids.any_moves && face->aperture < 1)
        solid = (face->wall[1] - face->wall[0]) / flow->last_dt +
                (convected(flow, face, axis, 0) + convected(flow, face, axis, 1)) / 2;
    return (face->free - flow->velocity[axis][face->index]) / flow->last_dt + (1 - face->aperture) * (solid - force) -
           dry_friction(flow, face, axis, row.cell);
}

static void add_obstacle_component(Flow *flow, int axis) {
    const Solids *solids = &flow->solids;
    const CutFaces *faces = &solids->faces[axis];
    for (const CutFace *face = faces->items; face < faces->items + faces->count; face++) {
        if (!face->bears_load)
            continue;
        const Row row = solids_cell_of(solids, face->place);
        const real *pressure = flow->scratch[0] + face->index;
        const double push = (pressure[-flow->block.stride[axis]] - *pressure) *
                            metric_of(&flow->metrics, METRIC_INVERSE_GAP, axis, row.cell);
        const double density = flow->source.settings->density;
        const double drag = density * acceleration_taken(flow, face, axis, push / density);
        const Twist *twists = solids->twists[face->obstacle];
        double arm[3];
        for (int a = 0; a < 3; a++)
            arm[a] = face->point[a] - (twists[0].pivot[a] + twists[1].pivot[a]) / 2;
        add_force(&flow->loads[FACE_COUNT + face->obstacle], axis,
                  (push + drag) * metrics_volume(&flow->metrics, axis, row.cell), arm);
    }
}

static bool has_solid_surface(const Flow *flow) {
    for (int surface = 0; surface < fluid_surface_count(flow->source); surface++)
        if (fluid_surface_is_solid(flow->source, surface))
            return true;
    return false;
}

static bool measure_surfaces(Flow *flow, Error *error) {
    const int surfaces = fluid_surface_count(flow->source);
    bool solved = true;
    if (flow->last_dt > 0 && !flow_shows_mean_pressure(flow->traits))
        flow_show_pressure(flow, flow->pressure); // which saves a solve
    else
        solved = flow_derive_pressure(flow, error);
    for (int surface = 0; surface < surfaces; surface++)
        flow->loads[surface] = (Load){0};
    for (int axis = 0; axis < (flow->block.dim == 3 ? 3 : 2); axis++) {
        for (int face = 0; face < FACE_COUNT; face++)
            if (fluid_surface_is_solid(flow->source, face))
                add_wall_component(flow, face, axis, &flow->loads[face]);
        add_obstacle_component(flow, axis);
    }
    team_sum(flow->team, (double *)flow->loads, surfaces * (int)(sizeof(Load) / sizeof(double)));
    return solved;
}

bool loads_measure(void *self, Error *error) {
    Flow *flow = self;
    if (flow->has_loads)
        return true;
    flow->has_loads = true;
    for (int i = 0; i < flow_scalar_count(flow); i++)
        scalar_measure(flow, &flow->scalars[i]);
    return !has_solid_surface(flow) || measure_surfaces(flow, error);
}
