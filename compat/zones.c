#include <stdatomic.h>
#include <string.h>

#include "sites.h"

/* Tracy's callers pass a source location on every call, and interning its three strings would cost
 * more than the zone. So a direct-mapped cache, indexed by the location's address, stores the site
 * with a fingerprint. The fingerprint includes the name's bytes, since reloaded code may reuse
 * every address. */
constexpr size_t CACHE_SLOT_COUNT = 65536;
constexpr uint64_t SITE_MASK = (UINT64_C(1) << ZOE_TAG_BITS) - 1;

static _Atomic uint64_t site_cache[CACHE_SLOT_COUNT];

static inline uint64_t hash_word(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 29;
}

static inline uint64_t load_bytes(const char *bytes, size_t size) {
    uint64_t word = 0;
    memcpy(&word, bytes, size);
    return word;
}

static inline uint64_t hash_text(uint64_t hash, const char *text) {
    size_t length = strlen(text);
    hash += length;
    if (length < 4) {
        return hash_word(hash,
                         length ? load_bytes(text, 2) | load_bytes(text + length - 1, 1) << 16 : 0);
    }
    if (length < 8) {
        return hash_word(hash, load_bytes(text, 4) | load_bytes(text + length - 4, 4) << 32);
    }
    for (size_t offset = 0; offset + 8 < length; offset += 8) {
        hash = hash_word(hash, load_bytes(text + offset, 8));
    }
    return hash_word(hash, load_bytes(text + length - 8, 8));
}

[[gnu::noinline]] zoe_site zoe_tracy_create_site(const zoe_tracy_location *location,
                                                 zoe_wait wait) {
    const char *name = location->name ? location->name : location->function;
    return zoe_site_create(&(zoe_site_desc){name, ZOE_STRLEN, location->function, ZOE_STRLEN,
                                            location->file, ZOE_STRLEN, location->line,
                                            location->color, wait});
}

ZOE_DETAIL_INLINE zoe_site get_cached_site(const zoe_tracy_location *location) {
    const char *name = location ? location->name ? location->name : location->function : nullptr;
    if (!name) {
        return location ? zoe_tracy_create_site(location, ZOE_WAIT_NONE) : zoe_site_create(nullptr);
    }
    uint64_t hash = hash_word((uintptr_t)location->file, (uint64_t)location->color << 32);
    hash = hash_word(hash + location->line, (uintptr_t)location->function);
    uint64_t fingerprint = hash_text(hash, name) << ZOE_TAG_BITS;

    _Atomic uint64_t *slot = &site_cache[(uintptr_t)location / sizeof *location % CACHE_SLOT_COUNT];
    uint64_t entry = atomic_load_explicit(slot, memory_order_acquire);
    if (!ZOE_DETAIL_LIKELY((entry & ~SITE_MASK) == fingerprint && entry)) {
        entry = fingerprint | zoe_tracy_create_site(location, ZOE_WAIT_NONE);
        atomic_store_explicit(slot, entry, memory_order_release);
    }
    return (zoe_site)(entry & SITE_MASK);
}

zoe_site zoe_tracy_get_site(const zoe_tracy_location *location) {
    return get_cached_site(location);
}

uint64_t ___tracy_alloc_srcloc(uint32_t line, const char *file, size_t file_length,
                               const char *function, size_t function_length, uint32_t color) {
    return zoe_site_create(&(zoe_site_desc){function, function_length, function, function_length,
                                            file, file_length, line, color});
}

uint64_t ___tracy_alloc_srcloc_name(uint32_t line, const char *file, size_t file_length,
                                    const char *function, size_t function_length, const char *name,
                                    size_t name_length, uint32_t color) {
    if (!name || !name_length) {
        return ___tracy_alloc_srcloc(line, file, file_length, function, function_length, color);
    }
    return zoe_site_create(&(zoe_site_desc){name, name_length, function, function_length, file,
                                            file_length, line, color});
}

ZOE_DETAIL_INLINE TracyCZoneCtx begin_zone(const zoe_tracy_location *location, int32_t active) {
    if (active) {
        zoe_inline_enter(get_cached_site(location), false);
    }
    return (TracyCZoneCtx){0, active};
}

TracyCZoneCtx ___tracy_emit_zone_begin(const zoe_tracy_location *location, int32_t active) {
    return begin_zone(location, active);
}

TracyCZoneCtx ___tracy_emit_zone_begin_callstack(const zoe_tracy_location *location, int32_t depth,
                                                 int32_t active) {
    return begin_zone(location, active);
}

TracyCZoneCtx ___tracy_emit_zone_begin_alloc(uint64_t site, int32_t active) {
    if (active) {
        zoe_begin((zoe_site)site);
    }
    return (TracyCZoneCtx){0, active};
}

TracyCZoneCtx ___tracy_emit_zone_begin_alloc_callstack(uint64_t site, int32_t depth,
                                                       int32_t active) {
    return ___tracy_emit_zone_begin_alloc(site, active);
}

void ___tracy_emit_zone_end(TracyCZoneCtx zone) {
    if (zone.active) {
        zoe_inline_end();
    }
}

void ___tracy_emit_zone_text(TracyCZoneCtx zone, const char *text, size_t length) {
    if (zone.active) {
        zoe_zone_text(text, length);
    }
}

/* In Tracy too, such a name labels one call of a zone and does not group its statistics. */
void ___tracy_emit_zone_name(TracyCZoneCtx zone, const char *text, size_t length) {
    ___tracy_emit_zone_text(zone, text, length);
}

void ___tracy_emit_zone_color(TracyCZoneCtx zone, uint32_t color) {
    if (zone.active) {
        zoe_zone_color(color);
    }
}

void ___tracy_emit_zone_value(TracyCZoneCtx zone, uint64_t value) {
    if (zone.active) {
        zoe_zone_value((int64_t)value);
    }
}
