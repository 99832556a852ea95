// Copies of the particles near a rank's territory. They are chosen once, and then renewed along the same routes.
#include "particles/store/packing.h"
#include "particles/store/parts.h"

#include "core/memory.h"

#include <stdlib.h>

// A periodic image is numbered by three digits to base 3: its shift along each axis, in periods, plus one.
enum { UNSHIFTED = 13, UNWANTED = 27 };
static const int DIGITS[] = {1, 3, 9};

// The parcels of all three lie in the same order, as they are written to the same ranks.
struct Ghosts {
    Post rows;    // the ghosts themselves
    Post images;  // a byte for each
    Post sources; // each one's row on its own rank; never sent
    int *ranks;
};

Ghosts *ghosts_create(Team *team) {
    Ghosts *ghosts = ALLOCATE(Ghosts, 1);
    *ghosts = (Ghosts){{team}, {team}, {team}, ALLOCATE(int, team->size)};
    return ghosts;
}

void ghosts_destroy(Ghosts *ghosts) {
    post_destroy(&ghosts->rows);
    post_destroy(&ghosts->images);
    post_destroy(&ghosts->sources);
    free(ghosts->ranks);
    free(ghosts);
}

static void send_image(Store *store, int64_t row, Vector point, int image, double reach) {
    Ghosts *ghosts = store->ghosts;
    const int count = territories_near(&store->territories, point.at, reach, ghosts->ranks);
    for (const int *rank = ghosts->ranks; rank < ghosts->ranks + count; rank++) {
        if (*rank == store->team->rank && image == UNSHIFTED)
            continue;
        packing_write(&store->rows, row, true, &ghosts->rows, *rank);
        *(char *)post_write(&ghosts->images, *rank, 1) = (char)image;
        *(int32_t *)post_write(&ghosts->sources, *rank, sizeof(int32_t)) = (int32_t)row;
    }
}

// Sends this image, and those that are shifted from it along `axis` and the axes after it.
static void send_images(Store *store, int64_t row, Vector point, int image, double reach, int axis) {
    send_image(store, row, point, image, reach);
    for (; axis < LENGTH(DIGITS); axis++) {
        const double period = store->rows.period[axis];
        for (int way = -1; way <= 1 && period > 0; way += 2)
            if (way > 0 ? point.at[axis] <= reach : point.at[axis] >= period - reach)
                send_images(store, row, vector_add(point, vector_along(axis, way * period)), image + way * DIGITS[axis],
                            reach, axis + 1);
    }
}

static void shift_images(const Store *store) {
    const Parcels *images = &store->ghosts->images.in;
    for (int axis = 0; axis < LENGTH(DIGITS); axis++) {
        real shifts[27];
        for (int image = 0; image < LENGTH(shifts); image++)
            shifts[image] = (real)(store->rows.period[axis] * (int)(image / DIGITS[axis] % 3 - 1));
        int64_t row = store->rows.count;
        for (size_t i = 0; i < images->count && store->rows.period[axis] > 0; i++)
            for (size_t ghost = 0; ghost < images->items[i].length; ghost++)
                *(real *)column_at(store->position, axis, row++) += shifts[(int)images->items[i].bytes[ghost]];
    }
}

static double largest_diameter(const Store *store) {
    double largest = 0;
    if (!store->diameter)
        return 0;
    for (int64_t row = 0; row < store->rows.count; row++)
        largest = larger(largest, store_diameter(store, row));
    team_max(store->team, &largest, 1);
    return largest;
}

void store_gather_ghosts(Store *store, double gap) {
    Ghosts *ghosts = store->ghosts;
    post_clear(&ghosts->rows);
    post_clear(&ghosts->images);
    post_clear(&ghosts->sources);
    store->rows.ghost_count = 0;
    const double largest = largest_diameter(store);
    const Bounds interior = store_interior(store, largest + gap);
    for (int64_t row = -1; (row = store_next_outside(store, &interior, row + 1)) < store->rows.count;)
        send_images(store, row, store_position(store, row), UNSHIFTED, (largest + store_diameter(store, row)) / 2 + gap,
                    0);
    post_deliver(&ghosts->rows);
    post_deliver(&ghosts->images);
    for (size_t i = 0; i < ghosts->rows.in.count; i++)
        packing_read(&store->rows, &ghosts->rows.in.items[i], true);
    shift_images(store);
}

// Closes up the ghosts that have a place, in which it leaves their new rows, and marks the images of the others.
static void keep_wanted_rows(Store *store, int32_t places[]) {
    Columns *rows = &store->rows;
    const Parcels *images = &store->ghosts->images.in;
    int64_t ghost = 0, kept = 0;
    for (const Parcel *parcel = images->items; parcel < images->items + images->count; parcel++)
        for (size_t i = 0; i < parcel->length; i++, ghost++) {
            if (!places[ghost]) {
                parcel->bytes[i] = UNWANTED;
                continue;
            }
            places[ghost] = (int32_t)(rows->count + kept++);
            if (kept <= ghost)
                columns_copy_row(rows, rows->count + ghost, places[ghost]);
        }
    rows->ghost_count = kept;
}

// `sources` is NULL at the receiving end.
static void keep_wanted_images(Parcel *images, Parcel *sources) {
    int32_t *rows = sources ? (int32_t *)sources->bytes : NULL;
    size_t kept = 0;
    for (size_t i = 0; i < images->length; i++) {
        if (rows)
            rows[kept] = rows[i];
        images->bytes[kept] = images->bytes[i];
        kept += images->bytes[i] != UNWANTED;
    }
    images->length = kept;
    if (sources)
        sources->length = kept * sizeof *rows;
}

void store_drop_lone_ghosts(Store *store, Pairs pairs) {
    Ghosts *ghosts = store->ghosts;
    const int64_t count = store->rows.count, room = store->rows.ghost_count;
    int32_t *places = store_lend_scratch(store, (size_t)room * sizeof(int32_t));
    for (int64_t i = 0; i < pairs.count && room; i++)
        if (pairs.second[i] >= count)
            places[pairs.second[i] - count] = 1;
    keep_wanted_rows(store, places);
    for (int64_t i = 0; i < pairs.count && room; i++)
        if (pairs.second[i] >= count)
            pairs.second[i] = places[pairs.second[i] - count];
    post_return(&ghosts->images);
    for (size_t i = 0; i < ghosts->images.in.count; i++)
        keep_wanted_images(&ghosts->images.in.items[i], NULL);
    for (size_t i = 0; i < ghosts->images.out.count; i++)
        keep_wanted_images(&ghosts->images.out.items[i], &ghosts->sources.out.items[i]);
}

static bool holds_any(const Strip *strip, const Column *const columns[]) {
    for (; *columns; columns++)
        for (int c = 0; c < (*columns)->components; c++)
            if ((*columns)->strips[c] == strip)
                return true;
    return false;
}

enum { MOST_STRIPS = 64 };

void store_refresh_ghosts(Store *store, const Column *const columns[]) {
    Ghosts *ghosts = store->ghosts;
    Post *post = &ghosts->rows;
    Strip *strips[MOST_STRIPS], **end = strips;
    size_t width = 0;
    for (size_t i = 0; i < store->rows.strip_count; i++)
        if (holds_any(store->rows.strips[i], columns))
            width += (*end++ = store->rows.strips[i])->width;

    for (size_t i = 0; i < post->out.count; i++) {
        const size_t count = ghosts->images.out.items[i].length;
        parcel_resize(&post->out.items[i], count * width);
        char *packed = post->out.items[i].bytes;
        for (Strip **strip = strips; strip < end; packed += count * (*strip++)->width)
            strip_gather(*strip, (const int32_t *)ghosts->sources.out.items[i].bytes, (int64_t)count, packed);
    }
    for (size_t i = 0; i < post->in.count; i++)
        parcel_resize(&post->in.items[i], ghosts->images.in.items[i].length * width);
    post_repeat(post);
    int64_t row = store->rows.count;
    for (size_t i = 0; i < post->in.count; i++) {
        const size_t count = ghosts->images.in.items[i].length;
        const char *packed = post->in.items[i].bytes;
        for (Strip **strip = strips; strip < end; packed += count * (*strip++)->width)
            memcpy(strip_row(*strip, row), packed, count * (*strip)->width);
        row += (int64_t)count;
    }
    if (holds_any(store->position->strips[0], columns))
        shift_images(store);
}
