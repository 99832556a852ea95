// A grain that crosses an open face is gone from the output at once, but stays in the lists until they are next made.
// Meanwhile it must not fall, or be pushed, back in.
#include "particles/grains/grain.h"

// An entry holds its face, and this once the grain has been beyond it.
enum { HAS_CROSSED = 8 };

static double depth_inside(const Grains *grains, int32_t row, int face) {
    const real at = ((const Quad *)grains->body->rows)[row][face / 2];
    return face % 2 ? grains->population.store.domain.high.at[face / 2] - at : at;
}

void exits_list(Grains *grains) {
    const Population *population = &grains->population;
    grains->exits.count = 0;
    for (int face = 0; face < 2 * population->store.dim; face++) {
        if (!scene_surface_is_open(population->source.scene, face))
            continue;
        for (int32_t row = 0; row < population->store.rows.count; row++)
            if (depth_inside(grains, row, face) <= grains->skin)
                entries_add(&grains->exits, (Entry){row, face});
    }
}

static void stop_beyond(const Grains *grains, int32_t row, int face) {
    const double length = grains->population.store.domain.high.at[face / 2], hair = 2 * REAL_EPSILON * length;
    ((Quad *)grains->body->rows)[row][face / 2] = (real)(face % 2 ? length + hair : -hair);
    ((Stride *)grains->stride->rows)[row].velocity[face / 2] = 0;
}

void exits_guard(Grains *grains) {
    for (size_t i = 0; i < grains->exits.count; i++) {
        Entry *entry = &grains->exits.items[i];
        const int face = entry->what & ~HAS_CROSSED;
        if (depth_inside(grains, entry->row, face) < 0)
            entry->what |= HAS_CROSSED;
        else if (entry->what & HAS_CROSSED)
            stop_beyond(grains, entry->row, face);
    }
}
