#include "rigid/joints/linkage.h"

#include "core/random.h"

#include <stdlib.h>

// Of a hash table. A member is listed under its key twice over, and a pair that does not collide under both its keys.
typedef struct Entry {
    uint64_t low, high;
    int member; // THE_WORLD where it is empty
} Entry;

// So sparse that nearly every miss ends at its first entry.
enum { LEAST_ENTRY_BITS = 8, ENTRIES_PER_JOINT = 16 };

static Entry *find_entry(const Linkage *linkage, uint64_t first, uint64_t second) {
    const uint64_t low = first < second ? first : second, high = first < second ? second : first;
    for (uint64_t hash = (low * RANDOM_INCREMENT + high) * RANDOM_INCREMENT;; hash += 1ULL << linkage->shift) {
        Entry *entry = &linkage->entries[hash >> linkage->shift];
        if (entry->member == THE_WORLD || (entry->low == low && entry->high == high))
            return entry;
    }
}

static void add_entry(Linkage *linkage, uint64_t first, uint64_t second, int member) {
    *find_entry(linkage, first, second) =
        (Entry){first < second ? first : second, first < second ? second : first, member};
}

int linkage_member(const Linkage *linkage, uint64_t key) {
    return find_entry(linkage, key, key)->member;
}

bool linkage_exempts(const Linkage *linkage, uint64_t first, uint64_t second) {
    return find_entry(linkage, first, second)->member != THE_WORLD && first != second;
}

static bool find_set(const Named *bodies, const char *name, const char *key, int *set, Error *error) {
    for (*set = 0; *set < bodies->count; ++*set)
        if (strcmp(bodies->names[*set], name) == 0)
            return true;
    Spelling spelling = {.word = name};
    spelling_consider(&spelling, WORLD_NAME);
    for (int i = 0; i < bodies->count; i++)
        spelling_consider(&spelling, bodies->names[i]);
    return error_at_key(error, key, "'%s' is not among " RIGID_BODIES "; %s '%s'%s", name,
                        spelling_is_close(&spelling) ? "did you mean" : "the nearest name is", spelling.nearest,
                        spelling_is_close(&spelling) ? "?" : "");
}

// Adds the member if it is new.
static bool find_member(Linkage *linkage, const char *name, const char *key, int *member, Error *error) {
    *member = THE_WORLD;
    if (strcmp(name, WORLD_NAME) == 0)
        return true;
    const char *dot = strchr(name, '.'), *id = dot ? dot + 1 : "0";
    const Text set = text_format("%.*s", (int)strcspn(name, "."), name);
    if (!id[0] || id[strspn(id, "0123456789")] || strlen(id) > 15)
        return error_at_key(error, key, "expected a set and the id of one of its bodies, as in boxes.2, found '%.100s'",
                            name);
    Member found = {.id = strtoll(id, NULL, 10), .first_end = NO_TIE};
    if (!find_set(&linkage->settings->bodies, set.text, key, &found.set, error))
        return false;
    found.key = random_key(set.text) + (uint64_t)found.id;
    *member = linkage_member(linkage, found.key);
    if (*member == THE_WORLD) {
        *member = linkage->member_count++;
        linkage->members[*member] = found;
        add_entry(linkage, found.key, found.key, *member);
    }
    return true;
}

static bool add_tie(Linkage *linkage, int index, Error *error) {
    const JointSettings *joint = linkage_joint(linkage, index);
    const Text key = linkage_key(linkage, index, "between");
    Tie *tie = &linkage->ties[index];
    tie->chain = -1;
    for (int side = 0; side < 2; side++) {
        if (!find_member(linkage, joint->between.names[side], key.text, &tie->members[side], error))
            return false;
        tie->next_ends[side] = linkage->members[tie->members[side]].first_end;
        linkage->members[tie->members[side]].first_end = 2 * index + side;
    }
    if (tie->members[0] == tie->members[1])
        return error_at_key(error, key.text, "both ends are %s; a joint needs two", joint->between.names[0]);
    if (tie->members[0] != THE_WORLD && tie->members[1] != THE_WORLD && !joint->collide)
        add_entry(linkage, linkage->members[tie->members[0]].key, linkage->members[tie->members[1]].key,
                  tie->members[0]);
    return true;
}

// Breadth first. `arrivals` starts zeroed, and gets one more than the end by which each member was reached.
static int search(const Linkage *linkage, int from, int barred_tie, bool is_for_a_chain, int members[],
                  int arrivals[]) {
    int count = 0;
    members[count++] = from;
    for (int i = 0; i < count; i++) {
        int end = members[i] == THE_WORLD ? NO_TIE : linkage->members[members[i]].first_end;
        for (; end != NO_TIE; end = linkage->ties[end / 2].next_ends[end % 2]) {
            const int other = linkage->ties[end / 2].members[1 - end % 2], type = linkage_joint(linkage, end / 2)->type;
            if (end / 2 == barred_tie || other == from || arrivals[other] ||
                (is_for_a_chain && (type == JOINT_BALL || type == JOINT_DISTANCE)))
                continue;
            arrivals[other] = end + 1;
            members[count++] = other;
        }
    }
    return count;
}

int linkage_list_side(const Linkage *linkage, int member, int barred_tie, int members[]) {
    int *arrivals = ALLOCATE(int, linkage->member_count);
    const int count = search(linkage, member, barred_tie, false, members, arrivals);
    free(arrivals);
    return count;
}

// By the fewest joints.
static void trace_limb(const Linkage *linkage, Limb *limb) {
    int *members = ALLOCATE(int, linkage->member_count), *arrivals = ALLOCATE(int, linkage->member_count);
    limb->ends = ALLOCATE(int, search(linkage, limb->tip, NO_TIE, true, members, arrivals));
    for (int member = THE_WORLD; arrivals[member];) {
        const int end = arrivals[member] - 1;
        limb->last_tie = end / 2;
        if (linkage_joint(linkage, end / 2)->type != JOINT_FIXED)
            limb->ends[limb->count++] = end;
        member = linkage->ties[end / 2].members[end % 2];
    }
    free(members);
    free(arrivals);
}

static bool add_limb(Linkage *linkage, int index, Error *error) {
    const Named *chains = &linkage->settings->chains;
    const char *body = ((const ChainSettings *)chains->items)[index].body;
    const Text key = text_format(CHAINS_KEY ".%s.body", chains->names[index]);
    Limb *limb = &linkage->limbs[index];
    if (!find_member(linkage, body, key.text, &limb->tip, error))
        return false;
    trace_limb(linkage, limb);
    for (int i = 0; i < limb->count; i++) {
        const int tie = limb->ends[i] / 2, other = linkage->ties[tie].chain;
        if (other >= 0)
            return error_at_key(error, key.text, "the joint %s on its way to the world is driven by the chain %s",
                                linkage->settings->joints.names[tie], chains->names[other]);
        if (motor_has_orders(&linkage_joint(linkage, tie)->motor))
            return error_at_key(error, linkage_key(linkage, tie, "motor").text,
                                "the chain %s drives this joint, so give at most its largest speed and effort",
                                chains->names[index]);
        linkage->ties[tie].chain = index;
    }
    return limb->count || error_at_key(error, key.text,
                                       "nothing can move %s: a chain needs hinges or sliders that lead from it to the "
                                       "world, with only fixed joints between them",
                                       body);
}

bool linkage_create(Linkage *linkage, const RigidSettings *settings, Error *error) {
    const int joints = settings->joints.count, chains = settings->chains.count;
    int bits = LEAST_ENTRY_BITS;
    while (1LL << bits < (int64_t)ENTRIES_PER_JOINT * (joints + chains))
        bits++;
    *linkage = (Linkage){settings,
                         ALLOCATE(Member, 1 + 2 * joints + chains),
                         1,
                         ALLOCATE(Tie, joints),
                         ALLOCATE(Limb, chains),
                         ALLOCATE(Entry, 1LL << bits),
                         64 - bits};
    linkage->members[THE_WORLD].first_end = NO_TIE;
    for (int i = 0; i < joints; i++)
        if (!add_tie(linkage, i, error))
            return false;
    for (int i = 0; i < chains; i++)
        if (!add_limb(linkage, i, error))
            return false;
    return true;
}

void linkage_destroy(Linkage *linkage) {
    for (int i = 0; i < linkage->settings->chains.count; i++)
        free(linkage->limbs[i].ends);
    free(linkage->members);
    free(linkage->ties);
    free(linkage->limbs);
    free(linkage->entries);
}
