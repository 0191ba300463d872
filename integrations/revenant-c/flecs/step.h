/* Runs a flecs pipeline as one frame. Before it, flecs holds that frame's state, and after it,
 * Revenant's world holds the result. */
#ifndef RVF_STEP_H
#define RVF_STEP_H

#include "match.h"

/* Makes the pipelines that the game has not chosen. */
void rvf_step_init(rv_flecs *match);

/* The callbacks of rv_game_desc. `user` is the match. */
void rvf_step(rv_world *world, rv_step *step, void *user);
void rvf_authority_step(rv_world *world, rv_step *step, void *user);

/* Sets the singleton `Frame`. */
void rvf_set_frame(rv_flecs *match, rv_flecs_frame frame);

#endif
