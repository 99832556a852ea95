#include "domain/exchange.h"

#include "core/memory.h"

#include <stdlib.h>
#include <string.h>

enum { FROM, TO, MAX_REGIONS = 7 };

// A box of cells that travels, as each side numbers it. The two differ by whole periods.
typedef struct {
    Box box[2];
} Piece;

// All that travels between this rank and one other, in an order on which both agree.
typedef struct {
    int rank;
    Piece *pieces;
    size_t count, capacity;
    int64_t cells;
} Route;

// The routes on which this rank is the FROM side, or the TO side.
typedef struct {
    const Block *block;
    Route *routes;
    size_t count, capacity;
    int64_t cells;
    char *buffer;
    size_t buffer_capacity;
} Side;

struct Exchange {
    Team *team;
    Side sides[2];
    Route local;
    MPI_Request *requests;
};

Reach reach_all_round(int dim, int width, bool corners) {
    const int along_z = dim == 3 ? width : 0;
    return (Reach){{width, width, along_z}, {width, width, along_z}, corners};
}

// Splits what a rank wants into boxes that do not overlap. The first is its own box.
static int wanted_regions(Box own, Reach reach, Box regions[MAX_REGIONS]) {
    int count = 0;
    regions[count++] = own;
    Box covered = own;
    for (int axis = 0; axis < 3 && box_volume(own) > 0; axis++) {
        Box below = covered, above = covered;
        below.low[axis] -= reach.low[axis];
        below.high[axis] = own.low[axis];
        above.low[axis] = own.high[axis];
        above.high[axis] += reach.high[axis];
        regions[count++] = below;
        regions[count++] = above;
        if (reach.corners) {
            covered.low[axis] = below.low[axis];
            covered.high[axis] = above.high[axis];
        }
    }
    return count;
}

// Adds the overlap of `piece.box[TO]` with each periodic image of `piece.box[FROM]`, along `axis` and later axes.
static void add_overlaps(Route *route, const Lattice *lattice, Piece piece, int axis) {
    if (axis == 3) {
        route->pieces = memory_reserve(route->pieces, &route->capacity, route->count + 1, sizeof(Piece));
        route->pieces[route->count++] = piece;
        route->cells += box_volume(piece.box[TO]);
        return;
    }
    const int64_t period = lattice->cells[axis];
    const int64_t images = lattice->periodic[axis] ? 1 + box_extent(piece.box[TO], axis) / period : 0;
    for (int64_t image = -images; image <= images; image++) {
        const Box shifted = box_shifted(piece.box[FROM], axis, image * period);
        const Box overlap = box_intersection(shifted, piece.box[TO]);
        if (box_extent(overlap, axis) == 0)
            continue;
        Piece narrowed = piece;
        narrowed.box[TO].low[axis] = overlap.low[axis];
        narrowed.box[TO].high[axis] = overlap.high[axis];
        narrowed.box[FROM].low[axis] = overlap.low[axis] - image * period;
        narrowed.box[FROM].high[axis] = overlap.high[axis] - image * period;
        add_overlaps(route, lattice, narrowed, axis + 1);
    }
}

static Route plan_route(const Layout *from, int sender, const Layout *to, int receiver, Reach reach) {
    Route route = {0};
    Box regions[MAX_REGIONS];
    const int count = wanted_regions(layout_box(to, receiver), reach, regions);
    const Box owned = layout_box(from, sender);
    for (int region = from == to ? 1 : 0; region < count; region++)
        add_overlaps(&route, &from->lattice, (Piece){{owned, regions[region]}}, 0);
    return route;
}

static void add_route(Side *side, int rank, Route route) {
    if (route.count == 0)
        return;
    route.rank = rank;
    side->routes = memory_reserve(side->routes, &side->capacity, side->count + 1, sizeof(Route));
    side->routes[side->count++] = route;
    side->cells += route.cells;
}

Exchange *exchange_create(Team *team, const Block *from, const Block *to, Reach reach) {
    Exchange *exchange = ALLOCATE(Exchange, 1);
    *exchange = (Exchange){.team = team, .sides = {{.block = from}, {.block = to}}};
    exchange->local = plan_route(&from->layout, team->rank, &to->layout, team->rank, reach);
    for (int rank = 0; rank < team->size; rank++) {
        if (rank == team->rank)
            continue;
        add_route(&exchange->sides[FROM], rank, plan_route(&from->layout, team->rank, &to->layout, rank, reach));
        add_route(&exchange->sides[TO], rank, plan_route(&from->layout, rank, &to->layout, team->rank, reach));
    }
    exchange->requests = ALLOCATE(MPI_Request, exchange->sides[FROM].count + exchange->sides[TO].count);
    return exchange;
}

Traffic exchange_traffic(const Layout *from, const Layout *to, Reach reach, int rank, size_t bytes_per_cell) {
    Traffic traffic = {0};
    for (int receiver = 0; receiver < layout_ranks(to); receiver++) {
        const Route route = plan_route(from, rank, to, receiver, reach);
        traffic_add(&traffic, (Traffic){1, (double)route.cells * (double)bytes_per_cell},
                    receiver != rank && route.count > 0);
        free(route.pieces);
    }
    return traffic;
}

void exchange_destroy(Exchange *exchange) {
    if (!exchange)
        return;
    for (Side *side = exchange->sides; side <= &exchange->sides[TO]; side++) {
        for (size_t i = 0; i < side->count; i++)
            free(side->routes[i].pieces);
        free(side->routes);
        free(side->buffer);
    }
    free(exchange->local.pieces);
    free(exchange->requests);
    free(exchange);
}

// A box of elements in an array or in a message. Strides are in bytes.
typedef struct {
    char *first;
    ptrdiff_t row_stride, plane_stride;
} View;

static View view_of_array(const Block *block, void *array, Box box, size_t element_size) {
    const ptrdiff_t size = (ptrdiff_t)element_size;
    return (View){(char *)array + block_index(block, box.low) * size, block->stride[1] * size, block->stride[2] * size};
}

static View view_of_message(char *message, Box box, size_t element_size) {
    const ptrdiff_t row = box_extent(box, 0) * (ptrdiff_t)element_size;
    return (View){message, row, row * box_extent(box, 1)};
}

static size_t value_size(const Cargo *cargo) {
    return cargo->has_records ? sizeof(real) : cargo->element_size;
}

static int64_t values_per_cell(const Cargo *cargo) {
    return cargo->has_records ? (int64_t)(cargo->element_size / sizeof(real)) : 1;
}

static void add_row(void *to, const void *from, int64_t length, size_t element_size) {
    if (element_size == sizeof(double))
        for (int64_t i = 0; i < length; i++)
            ((double *)to)[i] += ((const double *)from)[i];
    else
        for (int64_t i = 0; i < length; i++)
            ((float *)to)[i] += ((const float *)from)[i];
}

KERNEL void move_rows(View to, View from, Box box, int64_t length, size_t element_size, bool add) {
    const int64_t rows = box_extent(box, 1), planes = box_extent(box, 2);
    for (int64_t k = 0; k < planes; k++)
        for (int64_t j = 0; j < rows; j++) {
            char *target = to.first + j * to.row_stride + k * to.plane_stride;
            const char *source = from.first + j * from.row_stride + k * from.plane_stride;
            if (add)
                add_row(target, source, length, element_size);
            else
                memcpy(target, source, (size_t)length * element_size);
        }
}

static void move(View to, View from, Box box, const Cargo *cargo, bool add) {
    const size_t element_size = value_size(cargo);
    // An x halo has one element per row, which must not cost a call each.
    const int64_t length = box_extent(box, 0) * values_per_cell(cargo);
    if (!add && length == 1 && element_size == sizeof(double))
        move_rows(to, from, box, 1, sizeof(double), false);
    else if (!add && length == 1)
        move_rows(to, from, box, 1, sizeof(float), false);
    else
        move_rows(to, from, box, length, element_size, add);
}

static View view_of_piece(const Exchange *exchange, const Cargo *cargo, int array, const Piece *piece, int side) {
    void *const *arrays = side == FROM ? cargo->from : cargo->to;
    return view_of_array(exchange->sides[side].block, arrays[array], piece->box[side], cargo->element_size);
}

typedef enum { PACK, UNPACK, UNPACK_ADDING } Handling;

// Moves a route's cells between the arrays of one side and a message. Returns the end of the message.
static char *handle(const Exchange *exchange, const Cargo *cargo, const Route *route, int side, char *message,
                    Handling handling) {
    for (int array = 0; array < cargo->count; array++)
        for (const Piece *piece = route->pieces; piece < route->pieces + route->count; piece++) {
            const Box box = piece->box[side];
            const View stored = view_of_piece(exchange, cargo, array, piece, side);
            const View packed = view_of_message(message, box, cargo->element_size);
            if (handling == PACK)
                move(packed, stored, box, cargo, false);
            else
                move(stored, packed, box, cargo, handling == UNPACK_ADDING);
            message += (size_t)box_volume(box) * cargo->element_size;
        }
    return message;
}

static void move_locally(const Exchange *exchange, const Cargo *cargo, int source, int target, bool add) {
    for (int array = 0; array < cargo->count; array++)
        for (size_t i = 0; i < exchange->local.count; i++) {
            const Piece *piece = &exchange->local.pieces[i];
            move(view_of_piece(exchange, cargo, array, piece, target),
                 view_of_piece(exchange, cargo, array, piece, source), piece->box[target], cargo, add);
        }
}

static char *reserve_buffer(Side *side, const Cargo *cargo) {
    const size_t bytes = (size_t)(side->cells * cargo->count) * cargo->element_size;
    return side->buffer = memory_reserve(side->buffer, &side->buffer_capacity, bytes, 1);
}

void exchange_run(Exchange *exchange, ExchangeMode mode, const Cargo *cargo) {
    Team *team = exchange->team;
    const Phase outer = timer_enter(&team->timer, PHASE_COMMUNICATION);
    const int source = mode == EXCHANGE_COPY ? FROM : TO, target = mode == EXCHANGE_COPY ? TO : FROM;
    const bool add = mode == EXCHANGE_ADD_BACK;
    Side *outgoing = &exchange->sides[source], *incoming = &exchange->sides[target];
    MPI_Datatype type = value_size(cargo) == sizeof(double) ? MPI_DOUBLE : MPI_FLOAT;
    const int64_t per_cell = cargo->count * values_per_cell(cargo);
    int pending = 0;

    char *message = reserve_buffer(incoming, cargo);
    for (size_t i = 0; i < incoming->count; i++) {
        const int count = team_count(incoming->routes[i].cells * per_cell);
        MPI_Irecv(message, count, type, incoming->routes[i].rank, 0, team->comm, &exchange->requests[pending++]);
        message += (size_t)count * value_size(cargo);
    }
    message = reserve_buffer(outgoing, cargo);
    for (size_t i = 0; i < outgoing->count; i++) {
        const Route *route = &outgoing->routes[i];
        char *end = handle(exchange, cargo, route, source, message, PACK);
        MPI_Isend(message, team_count(route->cells * per_cell), type, route->rank, 0, team->comm,
                  &exchange->requests[pending++]);
        team_count_traffic(team, (Traffic){1, (double)(end - message)});
        message = end;
    }
    move_locally(exchange, cargo, source, target, add);
    MPI_Waitall(pending, exchange->requests, MPI_STATUSES_IGNORE);

    // A fixed order of unpacking keeps sums repeatable.
    message = incoming->buffer;
    for (size_t i = 0; i < incoming->count; i++)
        message = handle(exchange, cargo, &incoming->routes[i], target, message, add ? UNPACK_ADDING : UNPACK);
    timer_leave(&team->timer, outer);
}

void exchange_fill(Exchange *exchange, void *array, size_t element_size) {
    exchange_run(exchange, EXCHANGE_COPY, &(Cargo){1, element_size, {array}, {array}});
}
