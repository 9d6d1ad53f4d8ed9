/* Reading and editing the pNext chains of the program's structures. */
#ifndef ZOE_VULKAN_CHAIN_H
#define ZOE_VULKAN_CHAIN_H

#include <vulkan/vulkan_core.h>

#include "core/base/array.h"

/* Copies of chained structures. A zeroed one is empty. */
typedef ZOE_ARRAY(void *) zoe_vk_chain_copies;

/* Returns the first structure of `type` in `chain`, or NULL. */
const void *zoe_vk_chain_find(const void *chain, VkStructureType type);
/* Returns a writable copy of the structure of `type`. The program's structures may be read-only, so
 * it and all before it are copied into `copies` and relinked. If memory runs out, it returns NULL
 * and `*chain` is equivalent to the original. */
void *zoe_vk_chain_edit(const void **chain, VkStructureType type, zoe_vk_chain_copies *copies);
void zoe_vk_chain_copies_free(zoe_vk_chain_copies *copies);

#endif
