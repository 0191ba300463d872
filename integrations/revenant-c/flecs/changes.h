/* Finds what the game may have changed in flecs. It may list too much, since values are compared
 * afterwards. */
#ifndef RVF_CHANGES_H
#define RVF_CHANGES_H

#include "match.h"

void rvf_changes_watch(rv_flecs *match, rvf_kind *kind);

/* Reports each tag and attribute that is added from now on, too late to have an effect. */
void rvf_changes_watch_tags(rv_flecs *match);

/* Makes an observer for each entity that gets an id of its own. Its context is the match. */
void rvf_watch_additions(rv_flecs *match, ecs_id_t id, ecs_iter_action_t callback);

/* Completes `kind->touched` with the changes that no observer hears of. */
void rvf_changes_gather(rv_flecs *match, rvf_kind *kind);

/* Passes over those changes, where the module has made them itself. */
void rvf_changes_forget(rvf_kind *kind);

#endif
