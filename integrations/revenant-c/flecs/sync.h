/* Copies what differs between flecs and Revenant's world. */
#ifndef RVF_SYNC_H
#define RVF_SYNC_H

#include "match.h"

/* From Revenant to flecs: what a rollback or a correction has changed in what is simulated. */
void rvf_pull(rv_flecs *match);

/* From flecs to Revenant. A change that this side may not make is marked to be undone. */
void rvf_push(rv_flecs *match);

/* Loads the stale values that can be had now, and tags the entities that have arrived. */
void rvf_load_stale(rv_flecs *match);

/* Marks as stale the entities in a list that a call has filled in with `result`, and frees it. */
void rvf_add_stale(rv_flecs *match, rvf_kind *kind, rv_result result, rv_entities *list);

#endif
