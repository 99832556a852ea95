// A delivery is the non-blocking consensus of Hoefler, Siebert and Lumsdaine (2010): each rank takes in whatever comes,
// and joins a barrier once its own parcels have been taken.
#include "domain/post.h"

#include "core/memory.h"

#include <stdlib.h>
#include <string.h>

// A rank may begin the next delivery while another still waits for this one's barrier, so they take turns with two
// tags.
enum { TAG_REPEAT = 10, TAG_DELIVERY };
enum { LARGE_PARCEL = 4 << 20 };

static void destroy_parcels(Parcels *parcels) {
    for (size_t i = 0; i < parcels->count; i++)
        free(parcels->items[i].bytes);
    free(parcels->items);
}

void post_destroy(Post *post) {
    destroy_parcels(&post->out);
    destroy_parcels(&post->in);
    free(post->requests);
}

static void clear_parcels(Parcels *parcels) {
    for (Parcel *parcel = parcels->items; parcel < parcels->items + parcels->count; parcel++) {
        parcel->length = 0;
        if (parcel->capacity > LARGE_PARCEL) {
            free(parcel->bytes);
            *parcel = (Parcel){parcel->rank};
        }
    }
}

void post_clear(Post *post) {
    clear_parcels(&post->out);
    clear_parcels(&post->in);
}

static Parcel *find_or_add(Parcels *parcels, int rank) {
    size_t low = 0;
    for (size_t high = parcels->count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (parcels->items[middle].rank == rank)
            return &parcels->items[middle];
        if (parcels->items[middle].rank < rank)
            low = middle + 1;
        else
            high = middle;
    }
    parcels->items = memory_reserve(parcels->items, &parcels->capacity, parcels->count + 1, sizeof(Parcel));
    memmove(parcels->items + low + 1, parcels->items + low, (parcels->count++ - low) * sizeof(Parcel));
    parcels->items[low] = (Parcel){rank};
    return &parcels->items[low];
}

void parcel_resize(Parcel *parcel, size_t length) {
    parcel->bytes = memory_reserve(parcel->bytes, &parcel->capacity, length, 1);
    parcel->length = length;
}

void *post_write(Post *post, int rank, size_t bytes) {
    Parcel *parcel = find_or_add(&post->out, rank);
    parcel_resize(parcel, parcel->length + bytes);
    return parcel->bytes + parcel->length - bytes;
}

static void reserve_requests(Post *post) {
    post->requests =
        memory_reserve(post->requests, &post->request_capacity, post->out.count + post->in.count, sizeof(MPI_Request));
}

// Returns the number of requests, after those that are `pending` already.
static int send_all(Post *post, const Parcels *from, Parcels *to, int tag, int pending) {
    Team *team = post->team;
    for (const Parcel *parcel = from->items; parcel < from->items + from->count; parcel++) {
        if (parcel->length && parcel->rank == team->rank) {
            Parcel *own = find_or_add(to, team->rank);
            parcel_resize(own, parcel->length);
            memcpy(own->bytes, parcel->bytes, parcel->length);
        } else if (parcel->length) {
            (tag == TAG_REPEAT ? MPI_Isend : MPI_Issend)(parcel->bytes, team_count((int64_t)parcel->length), MPI_BYTE,
                                                         parcel->rank, tag, team->comm, &post->requests[pending++]);
            team_count_traffic(team, (Traffic){1, (double)parcel->length});
        }
    }
    return pending;
}

static void take_in_any(Post *post, int tag) {
    int has_come, length;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, tag, post->team->comm, &has_come, &status);
    if (!has_come)
        return;
    MPI_Get_count(&status, MPI_BYTE, &length);
    Parcel *parcel = find_or_add(&post->in, status.MPI_SOURCE);
    parcel_resize(parcel, (size_t)length);
    MPI_Recv(parcel->bytes, length, MPI_BYTE, status.MPI_SOURCE, tag, post->team->comm, MPI_STATUS_IGNORE);
}

void post_deliver(Post *post) {
    Team *team = post->team;
    const int tag = TAG_DELIVERY + (int)(team->deliveries++ % 2);
    clear_parcels(&post->in);
    reserve_requests(post);
    const int pending = send_all(post, &post->out, &post->in, tag, 0);
    if (team->size == 1)
        return;
    const Phase outer = timer_enter(&team->timer, PHASE_COMMUNICATION);
    for (int are_taken = 0; !are_taken; MPI_Testall(pending, post->requests, &are_taken, MPI_STATUSES_IGNORE))
        take_in_any(post, tag);
    MPI_Request barrier;
    MPI_Ibarrier(team->comm, &barrier);
    for (int is_over = 0; !is_over; MPI_Test(&barrier, &is_over, MPI_STATUS_IGNORE))
        take_in_any(post, tag);
    team_count_traffic(team, (Traffic){.reductions = 1});
    timer_leave(&team->timer, outer);
}

static void swap_known(Post *post, const Parcels *from, Parcels *to) {
    Team *team = post->team;
    const Phase outer = timer_enter(&team->timer, PHASE_COMMUNICATION);
    int pending = 0;
    reserve_requests(post);
    for (Parcel *parcel = to->items; parcel < to->items + to->count; parcel++)
        if (parcel->length && parcel->rank != team->rank)
            MPI_Irecv(parcel->bytes, team_count((int64_t)parcel->length), MPI_BYTE, parcel->rank, TAG_REPEAT,
                      team->comm, &post->requests[pending++]);
    pending = send_all(post, from, to, TAG_REPEAT, pending);
    MPI_Waitall(pending, post->requests, MPI_STATUSES_IGNORE);
    timer_leave(&team->timer, outer);
}

void post_repeat(Post *post) {
    swap_known(post, &post->out, &post->in);
}

void post_return(Post *post) {
    swap_known(post, &post->in, &post->out);
}
