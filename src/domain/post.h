// Messages of any length from any rank to any other, where the receivers do not know who will write. The cost follows
// the number of messages, not of ranks.
#pragma once

#include "core/team.h"

typedef struct {
    int rank; // at the other end
    char *bytes;
    size_t length, capacity;
} Parcel;

// By rising rank, so that their order never depends on timing.
typedef struct {
    Parcel *items;
    size_t count, capacity;
} Parcels;

// Its owner sets the team, and zeroes the rest.
typedef struct {
    Team *team;
    Parcels out, in;
    MPI_Request *requests;
    size_t request_capacity;
} Post;

void post_destroy(Post *post);

// Local. Empties every parcel. Only large ones give back their memory.
void post_clear(Post *post);
// Local. Room at the end of the parcel for a rank, which may be this one. It holds until the next call.
void *post_write(Post *post, int rank, size_t bytes);
// Collective. Fills `in` with what was written to this rank. Some parcels, in or out, may be empty.
void post_deliver(Post *post);

// Collective, after post_deliver(), and cheaper. Sends the parcels again with new contents of the same lengths, either
// the same way or back from `in` to `out`.
void post_repeat(Post *post);
void post_return(Post *post);
// Local. Sets the length of a parcel, whose other end does the same.
void parcel_resize(Parcel *parcel, size_t length);
