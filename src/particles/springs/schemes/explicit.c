// Newton's law for the nodes, by the Runge-Kutta and the symplectic schemes. Each rank adds up the forces of its own
// springs, and after one exchange all copies of a node move alike.
#include "particles/springs/outside.h"
#include "particles/springs/schemes/schemes.h"

// Of the stable substep.
static const double SAFETY = 0.9;
// The radians of the slowest vibration in a substep, by the scheme's order.
static const double ANGLES[] = {0, 0.002, 0.02, 0.08, 0.2};

typedef struct {
    Cloth *cloth;
    int32_t count;
    Quad *acceleration, *expected;      // the latter is the velocity at which a leap takes the damping
    Quad *registers[REGISTER_COUNT][2]; // of the shift and the velocity
    Quad *dragged;                      // the velocity at which a leap last took the drag; NULL if there is none
    bool has_acceleration;
    double time; // of the state, between stages
} Explicit;

// Below third order an undamped vibration always grows, unless the springs' damping outweighs that.
static double longest_without_growth(const Integrator *integrator, const Net *net) {
    if (integrator->growth == 0)
        return INFINITY;
    const double outweighed =
        pow(net->relaxation * net->frequency / integrator->growth, 1. / (2 * integrator->order - 1));
    return fmax(outweighed, ANGLES[integrator->order]) / net->frequency;
}

double explicit_longest_substep(const Cloth *cloth, double drag_rate, bool is_accurate) {
    const Integrator *integrator = integrator_at(cloth->scheme->integrator);
    const Net *net = cloth->net;
    // A leap that looks ahead for the velocity overshoots twice as soon.
    const bool looks_ahead = integrator->leap_count && integrator->leaps[integrator->leap_count - 1].ahead > 0;
    const double damping = (net->damping + drag_rate) * (looks_ahead ? 2 : 1);
    const double stable = integrator->leap_count
                              ? 4 / (damping + sqrt(damping * damping + 4 * net->frequency * net->frequency))
                              : 1 / (damping / integrator->real_limit + net->frequency / integrator->imaginary_limit);
    if (!is_accurate)
        return SAFETY * stable;
    const double slowest = net->frequency / net->breadth;
    return fmin(SAFETY * fmin(stable, longest_without_growth(integrator, net)), ANGLES[integrator->order] / slowest);
}

KERNEL void add_forces(const Net *net, const Quad shift[], const Quad velocity[], Quad forces[], int dim) {
    for (const Strand *strand = net->strands; strand < net->strands + net->count; strand++) {
        Lie lie;
        const Wide tension = strand_tension(strand, shift, velocity, &lie, dim);
        strand_pull(strand,
                    (Wide[]){tension * lie.direction[0], tension * lie.direction[1], tension * lie.direction[2]},
                    forces);
    }
}

static void accelerate(Explicit *self, const Quad velocity[], double time) {
    Cloth *cloth = self->cloth;
    const Nodes nodes = cloth->nodes;
    Quad *acceleration = memset(self->acceleration, 0, (self->count + 1U) * sizeof(Quad)), gravity;
    const Quad *damped = cloth->net->is_damped ? velocity : NULL;
    cloth->dim == 3 ? add_forces(cloth->net, nodes.shift, damped, acceleration, 3)
                    : add_forces(cloth->net, nodes.shift, damped, acceleration, 2);
    sharing_add_up(cloth->sharing, (real *)acceleration, 4);
    cloth_gravity(cloth, time, &gravity);
    for (int32_t node = 0; node < nodes.count; node++) {
        Quad pull;
        nodes_pull(&nodes, node, &gravity, &velocity[node], &pull);
        acceleration[node] = nodes.inverse_mass[node] * acceleration[node] + pull;
    }
    if (self->dragged)
        memcpy(self->dragged, velocity, self->count * sizeof(Quad));
    self->has_acceleration = true;
}

// target = source + factor * rate
static void add_scaled(Quad target[], const Quad source[], double factor, const Quad rate[], int32_t count) {
    if (factor == 0 && target == source)
        return;
#pragma omp simd
    for (int64_t i = 0; i < 4 * (int64_t)count; i++)
        ((real *)target)[i] = ((const real *)source)[i] + (real)factor * ((const real *)rate)[i];
}

static bool leap(void *model, const Leap *part, double dt, double time, Error *error) {
    (void)error;
    Explicit *self = model;
    const Nodes *nodes = &self->cloth->nodes;
    const bool looks_ahead = part->ahead > 0 && (self->cloth->net->is_damped || nodes->wind);
    if ((looks_ahead || part->reuses) && !self->has_acceleration)
        accelerate(self, nodes->velocity, time - part->before * dt);
    add_scaled(nodes->shift, nodes->shift, part->before * dt, nodes->velocity, self->count);
    if (looks_ahead)
        add_scaled(self->expected, nodes->velocity, part->ahead * dt, self->acceleration, self->count + 1);
    if (!part->reuses)
        accelerate(self, looks_ahead ? self->expected : nodes->velocity, time);
    add_scaled(nodes->velocity, nodes->velocity, part->kick * dt, self->acceleration, self->count);
    if (self->dragged)
        add_scaled(nodes->path, nodes->path, part->kick * dt, self->dragged, self->count);
    add_scaled(nodes->shift, nodes->shift, part->after * dt, nodes->velocity, self->count);
    return true;
}

static bool stage(void *model, const Stage *part, double dt, Step span, Error *error) {
    (void)error;
    Explicit *self = model;
    accelerate(self, self->cloth->nodes.velocity, self->time);
    const Quad *rates[] = {self->cloth->nodes.velocity, self->acceleration};
    for (int i = 0; i < LENGTH(rates); i++) {
        real *registers[REGISTER_COUNT];
        for (int r = 0; r < REGISTER_COUNT; r++)
            registers[r] = (real *)self->registers[r][i];
        stage_apply(part, dt, registers, (const real *)rates[i], 4 * (int64_t)self->count);
    }
    self->time = span.end;
    return true;
}

bool explicit_advance(Cloth *cloth, Scratch *scratch, Step pass, int64_t substeps, Error *error) {
    static const Dynamics DYNAMICS = {stage, leap};
    const Integrator *integrator = integrator_at(cloth->scheme->integrator);
    const size_t count = cloth->nodes.count + 1U,
                 spare = integrator->register_count ? integrator->register_count - 1 : 0;
    Quad *next = scratch_reserve(scratch, (4 + 2 * spare) * count);
    Explicit self = {cloth,
                     cloth->nodes.count,
                     next,
                     next + count,
                     {{cloth->nodes.shift, cloth->nodes.velocity}},
                     .time = pass.start};
    for (size_t r = 1; r <= spare; r++)
        for (size_t i = 0; i < 2; i++)
            self.registers[r][i] = next + (2 * r + i) * count;
    if (integrator->leap_count && cloth->nodes.wind) {
        self.dragged = next + (2 + 2 * spare) * count;
        cloth->nodes.path = memset(self.dragged + count, 0, count * sizeof(Quad));
    }
    for (int64_t i = 0; i < substeps; i++) {
        const Step substep = step_part(pass, i, substeps);
        if (!integrator_step(integrator, &DYNAMICS, &self, NULL, substep, error))
            return false;
        brushes_resolve(cloth, substep);
    }
    return true;
}
