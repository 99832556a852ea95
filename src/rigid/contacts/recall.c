#include "rigid/contacts/recall.h"

// The cosine of the widest turn of a normal that leaves it the same contact.
static const real SAME_NORMAL = 0.8F;
// In thicknesses. Round-off must not choose the order of the points of a face that lands flat.
static const real CLEARLY_DEEPER = 0.002F;

Strip *recall_declare(Columns *rows) {
    Columns *table = columns_add_links(rows);
    Strip *strip = columns_add_strip(table, sizeof(Contact), false);
    columns_add_within(table, strip, offsetof(Contact, partner), "partner", 1, COLUMN_INTEGER | COLUMN_SAVED);
    columns_add_within(table, strip, offsetof(Contact, count), "count", 1, COLUMN_SAVED);
    columns_add_within(table, strip, offsetof(Contact, wear), "wear", 1, COLUMN_SAVED);
    columns_add_within(table, strip, offsetof(Contact, normal), "normal", 3, COLUMN_SAVED);
    columns_add_within(table, strip, offsetof(Contact, apart), "apart", 3, COLUMN_SAVED);
    columns_add_within(table, strip, offsetof(Contact, gaps), "gaps", MOST_POINTS, COLUMN_SAVED);
    for (int axis = 0; axis < 3; axis++) {
        columns_add_within(table, strip, offsetof(Contact, arms) + axis * sizeof(Quad),
                           text_format("arms_%s", axis_name(axis)).text, MOST_POINTS, COLUMN_SAVED);
        columns_add_within(table, strip, offsetof(Contact, forces) + axis * sizeof(Quad),
                           text_format("forces_%s", axis_name(axis)).text, MOST_POINTS, COLUMN_SAVED);
    }
    return strip;
}

const Contact *recall_resting(Memory memory, uint64_t partner, Vector apart, double allowance) {
    for (const Contact *old = memory.first; old < memory.end; old++) {
        if (old->partner != partner || old->wear >= allowance)
            continue;
        const Vector moved = vector_subtract(apart, vector_from_reals(old->apart));
        if (vector_dot(moved, moved) < (allowance - old->wear) * (allowance - old->wear))
            return old;
    }
    return NULL;
}

static bool continues(const Contact *present, const Contact *earlier) {
    const real *a = present->normal, *b = earlier->normal;
    return present->partner == earlier->partner && a[0] * b[0] + a[1] * b[1] + a[2] * b[2] > SAME_NORMAL;
}

// For each point of an earlier contact, the nearest so far: four times the present contact's index, plus the point's.
typedef struct {
    Quad squared;
    __typeof__((Quad){0} < (Quad){0}) place;
} Heirs;

static void consider(Heirs *heirs, const Contact *present, int index, const Contact *earlier) {
    for (int point = 0; point < (int)present->count; point++) {
        Quad squared = {0};
        for (int axis = 0; axis < 3; axis++) {
            const Quad apart = earlier->arms[axis] - present->arms[axis][point];
            squared += apart * apart;
        }
        const __typeof__(heirs->place) is_nearer = squared < heirs->squared;
        heirs->place = (is_nearer & (index * MOST_POINTS + point)) | (~is_nearer & heirs->place);
        heirs->squared =
            (Quad)((is_nearer & (__typeof__(is_nearer))squared) | (~is_nearer & (__typeof__(is_nearer))heirs->squared));
    }
}

void recall_forces(Contact present[], int64_t present_count, Memory memory) {
    for (const Contact *old = memory.first; old < memory.end; old++) {
        Heirs heirs = {(real)INFINITY - (Quad){0}, {-1, -1, -1, -1}};
        for (int i = 0; i < present_count; i++)
            if (!present[i].is_kept && continues(&present[i], old))
                consider(&heirs, &present[i], i, old);
        for (int point = 0; point < MOST_POINTS && heirs.place[point] >= 0; point++) {
            Contact *heir = &present[heirs.place[point] / MOST_POINTS];
            for (int axis = 0; axis < 3; axis++)
                heir->forces[axis][heirs.place[point] % MOST_POINTS] += old->forces[axis][point];
        }
    }
}

static void swap_points(Contact *contact, int a, int b) {
    Quad *const parts[] = {&contact->gaps,      &contact->arms[0],   &contact->arms[1],  &contact->arms[2],
                           &contact->forces[0], &contact->forces[1], &contact->forces[2]};
    for (int i = 0; i < LENGTH(parts); i++) {
        const real first = (*parts[i])[a];
        (*parts[i])[a] = (*parts[i])[b];
        (*parts[i])[b] = first;
    }
}

// Those are the loaded ones or, if there are none, the deepest.
void recall_order_points(Contact *contact) {
    unsigned leaders = contact_loaded_points(contact);
    if (!leaders) {
        int deepest = 0;
        for (int point = 1; point < (int)contact->count; point++)
            deepest = contact->gaps[point] < contact->gaps[deepest] ? point : deepest;
        leaders = contact->gaps[deepest] + CLEARLY_DEEPER * contact->thickness < contact->gaps[0] ? 1U << deepest : 1;
    }
    if (!(leaders & (leaders + 1)))
        return;
    for (int place = 0; leaders; leaders &= leaders - 1)
        swap_points(contact, place++, __builtin_ctz(leaders));
}
