#include "particles/pushes.h"

#include "core/gather.h"

// The rows of one set, on their way to its callbacks.
typedef struct {
    Population *population;
    const Set *set;
    const Column *velocity;
    double ahead;
    int64_t rows[PUSH_BATCH];
    PushBatch batch;
} Queue;

static void describe(Queue *queue, int axis) {
    const Store *store = &queue->population->store;
    const double ahead = queue->ahead - store->rows.lead;
    PushBatch *batch = &queue->batch;
    for (int i = 0; i < batch->count; i++) {
        const double velocity = batch->velocity[axis][i] = column_get(queue->velocity, axis, queue->rows[i]);
        batch->position[axis][i] = columns_show_place(
            &store->rows, axis, column_get(store->position, axis, queue->rows[i]) + ahead * velocity);
    }
}

static void flush(Queue *queue) {
    Population *population = queue->population;
    const int dim = population->store.dim;
    PushBatch *batch = &queue->batch;
    for (int axis = 0; axis < dim; axis++)
        describe(queue, axis);
    pushes_evaluate(population->source.scene->pushes, queue->set->name, batch);
    for (int i = 0; i < batch->count; i++) {
        const Quad push = {(real)batch->acceleration[0][i], (real)batch->acceleration[1][i],
                           dim == 3 ? (real)batch->acceleration[2][i] : 0};
        if (isfinite(push[0] + push[1] + push[2]))
            population->pushes[queue->rows[i]] = push;
        else
            population_fail(population, queue->rows[i], "gets a force from its callback that is not finite");
    }
    batch->count = 0;
}

static void push_set(Queue *queue) {
    const Population *population = queue->population;
    const int64_t *ids = column_integers(population->store.id);
    PushBatch *batch = &queue->batch;
    for (int64_t row = 0; row < population->store.rows.count; row++) {
        if (population_set(population, row) != queue->set || ids[row] == DROPPED)
            continue;
        queue->rows[batch->count] = row;
        batch->id[batch->count] = ids[row];
        batch->mass[batch->count] = population_mass(population, row);
        if (++batch->count == PUSH_BATCH)
            flush(queue);
    }
    if (batch->count)
        flush(queue);
}

Quad *population_find_pushes(Population *population, const Column *velocity, double time, double ahead) {
    if (!population->is_pushed)
        return NULL;
    const Columns *rows = &population->store.rows;
    const size_t count = (size_t)(rows->count + rows->ghost_count) + LANES;
    population->pushes = registers_reserve(population->pushes, &population->push_capacity, count, sizeof(Quad));
    memset(population->pushes, 0, count * sizeof(Quad));
    Queue queue = {population, .velocity = velocity, ahead, .batch = {time, .are_particles = true}};
    for (queue.set = population->sets; queue.set < population->sets + population->set_count; queue.set++)
        if (pushes_act_on(population->source.scene->pushes, queue.set->name))
            push_set(&queue);
    return population->pushes;
}

void population_kick(Population *population, Step step) {
    const Column *velocity = population->velocity;
    const Quad *pushes = population_find_pushes(population, velocity, step.start + step.dt / 2, step.dt / 2);
    for (int axis = 0; pushes && axis < velocity->components; axis++)
        for (int64_t row = 0; row < population->store.rows.count; row++)
            *(real *)column_at(velocity, axis, row) += (real)step.dt * pushes[row][axis];
}
