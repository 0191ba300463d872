/* Lists of bytes and of ids. They use flecs' allocator, and double when they are full. */
#include "lists.h"

#include <stdlib.h>
#include <string.h>

void *rvf_bytes_grow(rvf_bytes *bytes, size_t size) {
    if (!bytes->data || bytes->size + size > bytes->capacity) {
        bytes->capacity = 2 * (bytes->size + size) + 64;
        bytes->data = ecs_os_realloc(bytes->data, (ecs_size_t)bytes->capacity);
    }
    bytes->size += size;
    return bytes->data + bytes->size - size;
}

void rvf_bytes_add(rvf_bytes *bytes, const void *data, size_t size) {
    void *place = rvf_bytes_grow(bytes, size);
    if (size > 0) {
        memcpy(place, data, size);
    }
}

bool rvf_bytes_equal(const rvf_bytes *bytes, const void *data, size_t size) {
    return bytes->size == size && (size == 0 || memcmp(bytes->data, data, size) == 0);
}

void rvf_bytes_free(rvf_bytes *bytes) {
    ecs_os_free(bytes->data);
    *bytes = (rvf_bytes){0};
}

void rvf_list_add(rvf_list *list, ecs_entity_t id) {
    if (list->count == list->capacity) {
        list->capacity = 2 * list->capacity + 16;
        list->ids = ecs_os_realloc(list->ids, (ecs_size_t)(list->capacity * sizeof id));
    }
    list->ids[list->count++] = id;
}

bool rvf_list_has(const rvf_list *list, ecs_entity_t id) {
    for (size_t i = 0; i < list->count; i++) {
        if (list->ids[i] == id) {
            return true;
        }
    }
    return false;
}

static int compare_ids(const void *left, const void *right) {
    ecs_entity_t a = *(const ecs_entity_t *)left;
    ecs_entity_t b = *(const ecs_entity_t *)right;
    if ((uint32_t)a != (uint32_t)b) {
        return (uint32_t)a < (uint32_t)b ? -1 : 1;
    }
    return (a > b) - (a < b);
}

rvf_list rvf_list_take(rvf_list *list) {
    rvf_list taken = *list;
    *list = (rvf_list){0};
    if (taken.count > 1) {
        qsort(taken.ids, taken.count, sizeof *taken.ids, compare_ids);
        size_t kept = 1;
        for (size_t i = 1; i < taken.count; i++) {
            if (taken.ids[i] != taken.ids[kept - 1]) {
                taken.ids[kept++] = taken.ids[i];
            }
        }
        taken.count = kept;
    }
    return taken;
}

void rvf_list_free(rvf_list *list) {
    ecs_os_free(list->ids);
    *list = (rvf_list){0};
}

rvf_list rvf_list_owners(const ecs_world_t *world, ecs_id_t id) {
    rvf_list owners = {0};
    ecs_iter_t it = ecs_each_id(world, id);
    while (ecs_each_next(&it)) {
        for (int32_t i = 0; i < it.count; i++) {
            rvf_list_add(&owners, it.entities[i]);
        }
    }
    return owners;
}
