// Which bodies the joints tie together: a graph that follows from the case alone. Local.
#pragma once

#include "rigid/joints/settings.h"
#include "rigid/rigid.h"

enum { THE_WORLD = 0, NO_TIE = -1 };

// A body that has a joint. The first stands for the world.
typedef struct {
    int set;
    int64_t id;
    uint64_t key;
    int first_end; // of its ties' ends, which are numbered 2 * tie + side
} Member;

// One for each joint.
typedef struct {
    int members[2];
    int next_ends[2];
    int chain; // that drives it; -1 if none does
} Tie;

typedef struct {
    int tip, last_tie; // a member, and one of its ties
    int *ends;         // of the hinges and sliders from the world to the tip, each on the side of the tip
    int count;
} Limb;

typedef struct {
    const RigidSettings *settings;
    Member *members;
    int member_count;
    Tie *ties;
    Limb *limbs; // one for each chain
    struct Entry *entries;
    int shift;
} Linkage;

// Fails by key if a name is wrong. Release it with linkage_destroy() either way.
bool linkage_create(Linkage *linkage, const RigidSettings *settings, Error *error);
void linkage_destroy(Linkage *linkage);

// THE_WORLD if the body has no joint.
int linkage_member(const Linkage *linkage, uint64_t key);
bool linkage_exempts(const Linkage *linkage, uint64_t first, uint64_t second);
// Lists the members that hang together with one, other than by a tie or through the world, and returns their number.
int linkage_list_side(const Linkage *linkage, int member, int barred_tie, int members[]);

static inline const JointSettings *linkage_joint(const Linkage *linkage, int tie) {
    return (const JointSettings *)linkage->settings->joints.items + tie;
}

// As in "rigid.joints.elbow.between".
static inline Text linkage_key(const Linkage *linkage, int tie, const char *key) {
    return text_format(JOINTS_KEY ".%s.%s", linkage->settings->joints.names[tie], key);
}
