// Ranks tell the owners which particles they use, and hear back who else does. All then list what they have in common
// in the order of its homes, so the copies can go straight from each holder to each other.
#include "particles/store/sharing.h"

#include "core/memory.h"

#include <stdlib.h>

// A ghost. Its home is its owner's rank in the high half, and its row there in the low one.
typedef struct {
    int64_t home;
    int32_t row;
} Copy;

// One more rank that holds one of this rank's rows.
typedef struct {
    int32_t rank, next;
} Holder;

enum { NO_HOLDER = -1 };

struct Sharing {
    Store *store;
    Column *home;
    Copy *copies; // by home
    Holder *others;
    int32_t *holders; // of a ghost, 0 until it is used
    int32_t *links;   // of an own row, its first other holder; of a ghost, the row that stands for it
    size_t copy_capacity, other_capacity, holder_capacity, link_capacity;
    Post requests, replies;
    Post common; // for each rank, this one too, the rows that both hold; never sent
    Post values;
    int width; // of the last exchange; 0 if there has been none under this plan
};

Sharing *sharing_create(Store *store) {
    Sharing *sharing = ALLOCATE(Sharing, 1);
    Team *team = store->team;
    *sharing = (Sharing){store,
                         columns_add(&store->rows, "home", 1, COLUMN_INTEGER | COLUMN_GHOSTED),
                         .requests = {team},
                         .replies = {team},
                         .common = {team},
                         .values = {team}};
    return sharing;
}

void sharing_destroy(Sharing *sharing) {
    if (!sharing)
        return;
    Post *const posts[] = {&sharing->requests, &sharing->replies, &sharing->common, &sharing->values};
    void *const owned[] = {sharing->copies, sharing->others, sharing->holders, sharing->links, sharing};
    for (int i = 0; i < LENGTH(posts); i++)
        post_destroy(posts[i]);
    for (int i = 0; i < LENGTH(owned); i++)
        free(owned[i]);
}

void sharing_label(Sharing *sharing) {
    const int64_t first = (int64_t)sharing->store->team->rank << 32;
    int64_t *homes = column_integers(sharing->home);
    for (int64_t row = 0, count = sharing->store->rows.count; row < count; row++)
        homes[row] = first + row;
}

void sharing_label_ghost(Sharing *sharing, int32_t ghost, int owner, int32_t owners_row) {
    column_integers(sharing->home)[ghost] = ((int64_t)owner << 32) + owners_row;
}

static int owner_of(const Copy *copy) {
    return (int)(copy->home >> 32);
}

static int compare_copies(const void *left, const void *right) {
    const Copy *a = left, *b = right;
    return a->home != b->home ? (a->home > b->home) - (a->home < b->home) : a->row - b->row;
}

void sharing_find_copies(Sharing *sharing) {
    const Columns *rows = &sharing->store->rows;
    const size_t ghosts = (size_t)rows->ghost_count, all = (size_t)rows->count + ghosts;
    Copy *copies = sharing->copies = memory_reserve(sharing->copies, &sharing->copy_capacity, ghosts, sizeof(Copy));
    int32_t *holders = sharing->holders = memory_reserve(sharing->holders, &sharing->holder_capacity, all, 4);
    int32_t *links = sharing->links = memory_reserve(sharing->links, &sharing->link_capacity, all, 4);
    for (int64_t row = 0; row < rows->count; row++)
        holders[row] = 1, links[row] = NO_HOLDER;
    for (int32_t i = 0, row = (int32_t)rows->count; i < rows->ghost_count; i++, row++)
        copies[i] = (Copy){column_integers(sharing->home)[row], row};
    qsort(copies, ghosts, sizeof(Copy), compare_copies);
    for (const Copy *copy = copies; copy < copies + ghosts; copy++) {
        holders[copy->row] = 0;
        links[copy->row] = owner_of(copy) == sharing->store->team->rank   ? (int32_t)copy->home
                           : copy > copies && copy[-1].home == copy->home ? links[copy[-1].row]
                                                                          : copy->row;
    }
}

int32_t sharing_use(Sharing *sharing, int32_t row) {
    if (row < sharing->store->rows.count)
        return row;
    sharing->holders[sharing->links[row]] = 1;
    return sharing->links[row];
}

static void write_integer(Post *post, int rank, int32_t value) {
    *(int32_t *)post_write(post, rank, sizeof value) = value;
}

typedef struct {
    const int32_t *first, *end;
} Integers;

static Integers integers_in(const Parcel *parcel) {
    const int32_t *first = (const int32_t *)parcel->bytes;
    return (Integers){first, parcel->length ? first + parcel->length / sizeof *first : first};
}

static void note_holders(Sharing *sharing) {
    const Parcels *requests = &sharing->requests.in;
    int32_t count = 0;
    for (const Parcel *parcel = requests->items; parcel < requests->items + requests->count; parcel++)
        for (Integers rows = integers_in(parcel); rows.first < rows.end; rows.first++) {
            sharing->others = memory_reserve(sharing->others, &sharing->other_capacity, count + 1U, sizeof(Holder));
            sharing->others[count] = (Holder){parcel->rank, sharing->links[*rows.first]};
            sharing->links[*rows.first] = count++;
            sharing->holders[*rows.first]++;
        }
}

// For each row that was asked for: the number of its holders, and their ranks.
static void reply(Sharing *sharing) {
    const Parcels *requests = &sharing->requests.in;
    for (const Parcel *parcel = requests->items; parcel < requests->items + requests->count; parcel++)
        for (Integers rows = integers_in(parcel); rows.first < rows.end; rows.first++) {
            write_integer(&sharing->replies, parcel->rank, sharing->holders[*rows.first]);
            write_integer(&sharing->replies, parcel->rank, sharing->store->team->rank);
            for (int32_t i = sharing->links[*rows.first]; i != NO_HOLDER; i = sharing->others[i].next)
                write_integer(&sharing->replies, parcel->rank, sharing->others[i].rank);
        }
}

static void list_own_rows(Sharing *sharing) {
    for (int32_t row = 0; row < sharing->store->rows.count; row++) {
        if (sharing->holders[row] > 1)
            write_integer(&sharing->common, sharing->store->team->rank, row);
        for (int32_t i = sharing->links[row]; i != NO_HOLDER; i = sharing->others[i].next)
            write_integer(&sharing->common, sharing->others[i].rank, row);
    }
}

// Those of the owners below this rank, or above it. Returns the next copy.
static const Copy *list_copies(Sharing *sharing, const Copy *copy, bool are_above) {
    const Parcels *replies = &sharing->replies.in;
    for (const Parcel *parcel = replies->items; parcel < replies->items + replies->count; parcel++) {
        if ((parcel->rank > sharing->store->team->rank) != are_above)
            continue;
        for (Integers told = integers_in(parcel); told.first < told.end; copy++) {
            if (!sharing->holders[copy->row])
                continue;
            sharing->holders[copy->row] = *told.first++;
            for (int i = 0; i < sharing->holders[copy->row]; i++)
                write_integer(&sharing->common, *told.first++, copy->row);
        }
    }
    return copy;
}

void sharing_agree(Sharing *sharing) {
    if (sharing->store->team->size == 1)
        return;
    post_clear(&sharing->requests);
    post_clear(&sharing->replies);
    post_clear(&sharing->common);
    for (const Copy *copy = sharing->copies; copy < sharing->copies + sharing->store->rows.ghost_count; copy++)
        if (sharing->holders[copy->row])
            write_integer(&sharing->requests, owner_of(copy), (int32_t)copy->home);
    post_deliver(&sharing->requests);
    note_holders(sharing);
    reply(sharing);
    post_deliver(&sharing->replies);

    const Copy *next = list_copies(sharing, sharing->copies, false);
    list_own_rows(sharing);
    list_copies(sharing, next, true);
    sharing->width = 0;
}

const int32_t *sharing_holders(const Sharing *sharing) {
    return sharing->holders;
}

static void send_shares(Sharing *sharing, const real *records, int width) {
    const Parcels *common = &sharing->common.out;
    const bool has_routes = width == sharing->width;
    if (!has_routes)
        post_clear(&sharing->values);
    for (size_t i = 0; i < common->count; i++) {
        if (!has_routes)
            post_write(&sharing->values, common->items[i].rank, common->items[i].length / 4 * width * sizeof(real));
        real *packed = (real *)sharing->values.out.items[i].bytes;
        for (Integers rows = integers_in(&common->items[i]); rows.first < rows.end; rows.first++, packed += width)
            strip_copy(packed, records + (ptrdiff_t)*rows.first * width, width * sizeof(real));
    }
    (has_routes ? post_repeat : post_deliver)(&sharing->values);
    sharing->width = width;
}

// Parcels come by rising rank, so every holder adds the same numbers in the same order.
KERNEL void combine(const Sharing *sharing, real *records, int width, bool takes_mean) {
    const Parcels *common = &sharing->common.out, *values = &sharing->values.in;
    Integers all = {0};
    for (const Parcel *list = common->items; list < common->items + common->count; list++)
        if (list->rank == sharing->store->team->rank)
            all = integers_in(list);
    for (const int32_t *row = all.first; row < all.end; row++)
        memset(records + (ptrdiff_t)*row * width, 0, width * sizeof(real));
    const Parcel *list = common->items;
    for (const Parcel *parcel = values->items; parcel < values->items + values->count; parcel++) {
        while (parcel->length && list->rank != parcel->rank)
            list++;
        const real *packed = (const real *)parcel->bytes;
        for (Integers rows = integers_in(parcel->length ? list : parcel); rows.first < rows.end; rows.first++) {
            real *restrict record = records + (ptrdiff_t)*rows.first * width;
            for (int c = 0; c < width; c++)
                record[c] += *packed++;
        }
    }
    for (const int32_t *row = all.first; row < all.end && takes_mean; row++)
        for (int c = 0; c < width; c++)
            records[(ptrdiff_t)*row * width + c] /= (real)sharing->holders[*row];
}

static void exchange(Sharing *sharing, real *records, int width, bool takes_mean) {
    if (sharing->store->team->size == 1)
        return;
    send_shares(sharing, records, width);
    width == 8   ? combine(sharing, records, 8, takes_mean)
    : width == 4 ? combine(sharing, records, 4, takes_mean)
                 : combine(sharing, records, width, takes_mean);
}

void sharing_average(Sharing *sharing, real *records, int width) {
    exchange(sharing, records, width, true);
}

void sharing_add_up(Sharing *sharing, real *records, int width) {
    exchange(sharing, records, width, false);
}
