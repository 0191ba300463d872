/* Lists of bytes and of ids that grow. All zeroes is an empty one. */
#ifndef RVF_LISTS_H
#define RVF_LISTS_H

#include <revenant_flecs.h>

typedef struct rvf_bytes {
    uint8_t *data;
    size_t size;
    size_t capacity;
} rvf_bytes;

/* Adds `size` bytes with no value yet, and gives their place, which is never null. */
void *rvf_bytes_grow(rvf_bytes *bytes, size_t size);
void rvf_bytes_add(rvf_bytes *bytes, const void *data, size_t size);
bool rvf_bytes_equal(const rvf_bytes *bytes, const void *data, size_t size);
void rvf_bytes_free(rvf_bytes *bytes);

typedef struct rvf_list {
    ecs_entity_t *ids;
    size_t count;
    size_t capacity;
} rvf_list;

void rvf_list_add(rvf_list *list, ecs_entity_t id);
bool rvf_list_has(const rvf_list *list, ecs_entity_t id);
/* Gives the ids in the order of their indexes, each once, and leaves the list empty. So the list
 * can gain more while the caller goes through them. */
rvf_list rvf_list_take(rvf_list *list);
void rvf_list_free(rvf_list *list);

/* The entities that own a component or a pair, disabled ones too. */
rvf_list rvf_list_owners(const ecs_world_t *world, ecs_id_t id);

#endif
