// Random sequential addition, in rounds. Each rank is the home of a share of the particles. For those that still wait
// it sends trial positions into a store of their own, which also holds all that have a place. A trial loses if it meets
// one of those, or a trial with an earlier turn that does not. The winners are reported home, where each particle takes
// its first. Trials and turns follow from ids and rounds, so the outcome does not depend on the ranks.
//
// The largest particles go first, as they would find no room between the small ones. No particle is ever swapped for a
// smaller one, so the sizes keep their distribution.
#include "particles/seeding/crowd.h"

#include "core/memory.h"
#include "core/random.h"
#include "particles/seeding/birth.h"
#include "particles/seeding/figure.h"

#include <stdlib.h>

enum { SETTLED = -1, BLOCKED = -2, LEAST_TRIALS = 64, WINS_PER_ESTIMATE = 32 };

// The trials of a round may fill this much of the region; more would only get in each other's way.
static const double TRIAL_FRACTION = 0.2;

typedef struct {
    double size_class; // particles take part once they are this large, beside the largest that waits
    double eagerness;  // the most trials for each in the first round
    // The search ends when the rest would take more trials than this, at the present rate of success.
    double trials_each, trials_besides;
} Manner;

// A hasty search keeps only those before the first that fails, so none of them may be held back.
static const Manner PATIENT = {0.7, 1, 100, 2e5}, HASTY = {0, 4, 32, 256};

typedef struct {
    Vector centre;
    double diameter;
    int64_t attempts; // before this round
    int64_t trials;   // in this round
    int64_t winner;   // the first of them that won; `trials` if none has
    bool has_place;
} Newcomer;

typedef struct {
    const Source *source;
    Team *team;
    int64_t count;
    Portion home;
    Newcomer *newcomers;
    Store store;               // whose ids are indices among the newcomers
    Column *turn;              // trial * count + index, or SETTLED or BLOCKED
    Column *set, *orientation; // NULL unless the particles have figures
    Post post;
    int64_t round;
} Crowd;

static int64_t add_ball(Crowd *crowd, Vector centre, double diameter, int64_t index, int64_t turn) {
    Store *store = &crowd->store;
    const int64_t row = columns_append(&store->rows, 1);
    for (int axis = 0; axis < store->dim; axis++)
        columns_take(&store->rows, store->position, axis, row, centre.at[axis]);
    column_set(store->diameter, 0, row, diameter);
    column_integers(store->id)[row] = index;
    column_integers(crowd->turn)[row] = turn;
    return row;
}

static void give_figure(const Crowd *crowd, int64_t row, Stance stance) {
    column_integers(crowd->set)[row] = stance.set - crowd->source->population->sets;
    orientation_set(crowd->orientation, row, stance.turn);
}

static void add_newcomer(Crowd *crowd, Vector centre, double diameter, int64_t index, int64_t turn) {
    const int64_t row = add_ball(crowd, centre, diameter, index, turn);
    if (crowd->set)
        give_figure(crowd, row, figure_at(crowd->source->population, crowd->source->set, centre));
}

// Through periodic faces too.
static bool is_near(const Store *store, const Bounds *bounds, Vector point, double reach) {
    for (int axis = 0; axis < store->dim; axis++) {
        const double period = store->rows.period[axis], length = bounds->high.at[axis] - bounds->low.at[axis];
        const double excess = bounds_excess(bounds, point, axis);
        if (excess > reach && !(period > 0 && period - length - excess <= reach))
            return false;
    }
    return true;
}

static void add_residents(Crowd *crowd) {
    const Source *source = crowd->source;
    const Population *population = source->population;
    const Store *store = &population->store;
    const Bounds bounds = source_bounds(source);
    for (int64_t row = 0; row < store->rows.count; row++) {
        const Vector centre = birth_place(population, row);
        const double diameter = population_diameter(population, row);
        if (column_integers(store->id)[row] == DROPPED ||
            !is_near(store, &bounds, centre, (diameter + sizes_largest(source->set->sizes)) / 2))
            continue;
        const int64_t ball = add_ball(crowd, centre, diameter, 0, SETTLED);
        if (crowd->set)
            give_figure(crowd, ball, figure_of_row(population, row));
    }
}

static void create_crowd(Crowd *crowd, const Source *source, int64_t count) {
    const Population *population = source->population;
    Team *team = population->team;
    const Portion home = team_portion(count, team->rank, team->size);
    *crowd = (Crowd){source, team, count, home, ALLOCATE(Newcomer, home.end - home.first), .post = {team}};
    for (int64_t index = home.first; index < home.end; index++)
        crowd->newcomers[index - home.first].diameter =
            birth_diameter(population, source->set, source->set->next_id + index);
    Store *store = &crowd->store;
    store_create(store, team, &population->source.scene->domain, NULL);
    store->position = columns_add(&store->rows, "position", store->dim, POSITION_FLAGS);
    store->diameter = columns_add(&store->rows, "diameter", 1, COLUMN_GHOSTED);
    crowd->turn = columns_add(&store->rows, "turn", 1, COLUMN_INTEGER | COLUMN_GHOSTED);
    if (population->figures) {
        crowd->set = columns_add(&store->rows, "set", 1, COLUMN_INTEGER | COLUMN_GHOSTED);
        crowd->orientation = columns_add(&store->rows, "orientation", 4, COLUMN_GHOSTED);
    }
    add_residents(crowd);
}

static Newcomer *end_of_newcomers(const Crowd *crowd) {
    return crowd->newcomers + (crowd->home.end - crowd->home.first);
}

static int64_t index_of(const Crowd *crowd, const Newcomer *newcomer) {
    return crowd->home.first + (newcomer - crowd->newcomers);
}

// Those that take part in a round.
typedef struct {
    double least, largest; // diameters
    double count;
} Heat;

static bool belongs(const Newcomer *newcomer, Heat heat) {
    return !newcomer->has_place && newcomer->diameter >= heat.least;
}

static Heat find_heat(const Crowd *crowd, double size_class) {
    Heat heat = {0};
    for (const Newcomer *newcomer = crowd->newcomers; newcomer < end_of_newcomers(crowd); newcomer++)
        heat.largest = belongs(newcomer, heat) ? larger(heat.largest, newcomer->diameter) : heat.largest;
    team_max(crowd->team, &heat.largest, 1);
    heat.least = size_class * heat.largest;
    for (const Newcomer *newcomer = crowd->newcomers; newcomer < end_of_newcomers(crowd); newcomer++)
        heat.count += belongs(newcomer, heat);
    team_sum(crowd->team, &heat.count, 1);
    return heat;
}

static bool draw(const Crowd *crowd, const Newcomer *newcomer, int64_t trial, Vector *centre) {
    return source_draw(crowd->source, index_of(crowd, newcomer), newcomer->attempts + trial, newcomer->diameter / 2,
                       centre);
}

// Each gets `each` trials on average. Returns how many that makes on this rank.
static double send_trials(Crowd *crowd, Heat heat, double each) {
    const Source *source = crowd->source;
    const uint64_t seed = birth_seed(source->population, source->set, STREAM_TURN, crowd->round);
    double sum = 0;
    for (Newcomer *newcomer = crowd->newcomers; newcomer < end_of_newcomers(crowd); newcomer++) {
        const int64_t index = index_of(crowd, newcomer);
        newcomer->winner = newcomer->trials =
            belongs(newcomer, heat) ? (int64_t)(each + random_uniform(seed, (uint64_t)index)) : 0;
        sum += (double)newcomer->trials;
        Vector centre;
        for (int64_t trial = 0; trial < newcomer->trials; trial++)
            if (draw(crowd, newcomer, trial, &centre))
                add_newcomer(crowd, centre, newcomer->diameter, index, trial * crowd->count + index);
    }
    return sum;
}

static Stance stance_of(const Crowd *crowd, int64_t row) {
    return (Stance){crowd->source->population->sets + column_integers(crowd->set)[row],
                    store_position(&crowd->store, row), orientation_get(crowd->orientation, row)};
}

static bool overlap(const Crowd *crowd, int64_t first, int64_t second) {
    const Store *store = &crowd->store;
    const Vector between = vector_subtract(store_position(store, first), store_position(store, second));
    const double reach = (column_get(store->diameter, 0, first) + column_get(store->diameter, 0, second)) / 2;
    return vector_dot(between, between) < reach * reach &&
           (!crowd->set || crowd->source->population->figures->overlap(stance_of(crowd, first),
                                                                       stance_of(crowd, second)) > FIGURES_TOUCH);
}

static void block_trials(Crowd *crowd, Pairs pairs) {
    int64_t *turns = column_integers(crowd->turn);
    for (int64_t i = 0; i < pairs.count; i++) {
        const int64_t first = pairs.first[i], second = pairs.second[i];
        const int64_t trial = turns[first] == SETTLED ? second : first;
        if (turns[trial] >= 0 && turns[first + second - trial] == SETTLED && overlap(crowd, first, second))
            turns[trial] = BLOCKED;
    }
    store_refresh_ghosts(&crowd->store, (const Column *const[]){crowd->turn, NULL});
}

// Drops all trials, and sends the winners' turns home.
static void judge_trials(Crowd *crowd, Pairs pairs) {
    Store *store = &crowd->store;
    const int64_t *turns = column_integers(crowd->turn), *indices = column_integers(store->id);
    bool *has_lost = ALLOCATE(bool, store->rows.count + store->rows.ghost_count);
    for (int64_t i = 0; i < pairs.count; i++) {
        const int64_t first = pairs.first[i], second = pairs.second[i];
        const int64_t later = turns[first] > turns[second] ? first : second;
        if (turns[first] >= 0 && turns[second] >= 0 && indices[first] != indices[second] && !has_lost[later])
            has_lost[later] = overlap(crowd, first, second);
    }
    post_clear(&crowd->post);
    for (int64_t row = 0; row < store->rows.count; row++) {
        if (turns[row] >= 0 && !has_lost[row]) {
            const int home = team_portion_of(crowd->count, indices[row], crowd->team->size);
            *(int64_t *)post_write(&crowd->post, home, sizeof(int64_t)) = turns[row];
        }
        if (turns[row] != SETTLED)
            store_drop(store, row);
    }
    post_deliver(&crowd->post);
    free(has_lost);
}

// Returns how many of this rank's have found a place in this round.
static double settle_winners(Crowd *crowd) {
    const Parcels *reports = &crowd->post.in;
    for (size_t from = 0; from < reports->count; from++)
        for (size_t i = 0; i < reports->items[from].length / sizeof(int64_t); i++) {
            const int64_t turn = ((const int64_t *)reports->items[from].bytes)[i], trial = turn / crowd->count;
            Newcomer *newcomer = &crowd->newcomers[turn % crowd->count - crowd->home.first];
            newcomer->winner = trial < newcomer->winner ? trial : newcomer->winner;
        }
    double count = 0;
    for (Newcomer *newcomer = crowd->newcomers; newcomer < end_of_newcomers(crowd); newcomer++) {
        if (newcomer->winner < newcomer->trials) {
            newcomer->has_place = draw(crowd, newcomer, newcomer->winner, &newcomer->centre);
            add_newcomer(crowd, newcomer->centre, newcomer->diameter, index_of(crowd, newcomer), SETTLED);
            count++;
        }
        newcomer->attempts += newcomer->trials;
    }
    return count;
}

typedef struct {
    double trials, wins;
} Record;

static Record play_round(Crowd *crowd, Heat heat, double each) {
    double sums[2] = {send_trials(crowd, heat, each)};
    store_migrate(&crowd->store);
    store_sort(&crowd->store, heat.largest);
    store_gather_ghosts(&crowd->store, 0);
    const Pairs pairs = store_find_pairs(&crowd->store, 0);
    block_trials(crowd, pairs);
    judge_trials(crowd, pairs);
    sums[1] = settle_winners(crowd);
    team_sum(crowd->team, sums, 2);
    crowd->round++;
    return (Record){sums[0], sums[1]};
}

// Returns how many have found a place.
static int64_t play(Crowd *crowd, Manner manner) {
    const double allowance = manner.trials_each * (double)crowd->count + manner.trials_besides;
    double placed = 0, eagerness = manner.eagerness;
    for (Record recent = {0}; placed < (double)crowd->count;) {
        const Heat heat = find_heat(crowd, manner.size_class);
        if (heat.count * recent.trials > (recent.wins + 1) * allowance)
            break;
        // A round costs as much as there are particles in its store, so it may as well have that many trials.
        const double room = TRIAL_FRACTION * crowd->source->volume / particle_volume(crowd->store.dim, heat.largest);
        const double each = fmin(fmax(fmax(room, placed), LEAST_TRIALS) / heat.count, eagerness);
        const Record round = play_round(crowd, heat, each);
        eagerness = round.wins < heat.count ? fmax(1, 4 * each) : 1;
        const bool is_estimated = recent.wins >= WINS_PER_ESTIMATE || round.wins == heat.count;
        recent = is_estimated ? round : (Record){recent.trials + round.trials, recent.wins + round.wins};
        placed += round.wins;
    }
    return (int64_t)placed;
}

Gathering crowd_gather(const Source *source, int64_t count, bool is_patient) {
    Crowd crowd;
    create_crowd(&crowd, source, count);
    Gathering gathering = {count, crowd.home.first, play(&crowd, is_patient ? PATIENT : HASTY)};
    for (const Newcomer *newcomer = crowd.newcomers; newcomer < end_of_newcomers(&crowd); newcomer++)
        if (newcomer->has_place)
            gathering.volume += crowd.set ? source->set->mass / source->set->density
                                          : particle_volume(crowd.store.dim, newcomer->diameter);
        else if (gathering.count == count)
            gathering.count = index_of(&crowd, newcomer);
    team_sum(crowd.team, &gathering.volume, 1);
    gathering.count = team_least(crowd.team, gathering.count);
    for (int64_t index = crowd.home.first; index < crowd.home.end && index < gathering.count; index++)
        birth_append(source->population, crowd.newcomers[index - crowd.home.first].centre);
    store_destroy(&crowd.store);
    post_destroy(&crowd.post);
    free(crowd.newcomers);
    return gathering;
}
