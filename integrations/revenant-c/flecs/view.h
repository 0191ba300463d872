/* Puts a player's view into flecs. It runs only between the Owner's updates. */
#ifndef RVF_VIEW_H
#define RVF_VIEW_H

#include "match.h"

/* Brings back the entities that the game has deleted without the right to. */
void rvf_view_repair(rv_flecs *match);

/* Applies the last update. It must follow each one. */
void rvf_view_draw(rv_flecs *match);

#endif
