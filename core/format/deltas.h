/* The encoding of the ticks between two zone events: one head byte, which entropy coding compresses
 * well, and for a long delta up to 8 more bytes in the LONG_DELTAS section. */
#ifndef ZOE_CORE_FORMAT_DELTAS_H
#define ZOE_CORE_FORMAT_DELTAS_H

#include "core/base/bytes.h"

#define ZOE_DELTA_PAGED 240u /* heads below this are the delta itself */
#define ZOE_DELTA_SIZED 248u /* lower heads select a page of 256; the rest, a byte count */
#define ZOE_DELTA_PAGED_END (ZOE_DELTA_PAGED + (ZOE_DELTA_SIZED - ZOE_DELTA_PAGED) * 256)
/* Larger deltas are clamped to this when read, so that a chunk's sum cannot overflow. No run is
 * this long. */
#define ZOE_MAX_DELTA (UINT64_C(1) << 44)

/* Returns the head, and appends up to 8 bytes at `*long_deltas`. */
static inline uint8_t zoe_delta_store(uint64_t delta, uint8_t **long_deltas) {
    if (!ZOE_UNLIKELY(delta >= ZOE_DELTA_PAGED)) {
        return (uint8_t)delta;
    }
    if (delta < ZOE_DELTA_PAGED_END) {
        *(*long_deltas)++ = (uint8_t)(delta - ZOE_DELTA_PAGED);
        return (uint8_t)(ZOE_DELTA_PAGED + ((delta - ZOE_DELTA_PAGED) >> 8));
    }
    unsigned head = ZOE_DELTA_SIZED - 1;
    for (; delta; delta >>= 8, head++) {
        *(*long_deltas)++ = (uint8_t)delta;
    }
    return (uint8_t)head;
}

/* The load functions may read 8 bytes at `*long_deltas`, whatever the delta's size. */
ZOE_ALWAYS_INLINE uint64_t zoe_delta_load(unsigned head, const uint8_t **long_deltas) {
    if (!ZOE_UNLIKELY(head >= ZOE_DELTA_PAGED)) {
        return head;
    }
    if (head < ZOE_DELTA_SIZED) {
        return ZOE_DELTA_PAGED + ((head - ZOE_DELTA_PAGED) << 8) + *(*long_deltas)++;
    }
    static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "one load reads any size");
    uint64_t delta;
    memcpy(&delta, *long_deltas, sizeof delta);
    *long_deltas += head - ZOE_DELTA_SIZED + 1;
    delta &= UINT64_MAX >> 8 * (UINT8_MAX - head);
    return delta < ZOE_MAX_DELTA ? delta : ZOE_MAX_DELTA;
}

/* Branchless for short and paged deltas, for chunks in which both are common. */
ZOE_ALWAYS_INLINE uint64_t zoe_delta_load_mixed(unsigned head, const uint8_t **long_deltas) {
    if (ZOE_UNLIKELY(head >= ZOE_DELTA_SIZED)) {
        return zoe_delta_load(head, long_deltas);
    }
    unsigned paged = head >= ZOE_DELTA_PAGED;
    unsigned extra = (head - ZOE_DELTA_PAGED) * 255 + **long_deltas;
    *long_deltas += paged;
    return head + (extra & -paged);
}

/* Branchless for deltas of up to four bytes, for chunks in which most are long. */
ZOE_ALWAYS_INLINE uint64_t zoe_delta_load_long(unsigned head, const uint8_t **long_deltas) {
    if (ZOE_UNLIKELY(head >= ZOE_DELTA_SIZED + 4)) {
        return zoe_delta_load(head, long_deltas);
    }
    unsigned paged = head >= ZOE_DELTA_PAGED, sized = head >= ZOE_DELTA_SIZED;
    unsigned size = paged + ((head - ZOE_DELTA_SIZED) & -sized);
    unsigned base = (head + ((head - ZOE_DELTA_PAGED) * 255 & -paged)) & (sized - 1);
    uint32_t bytes;
    memcpy(&bytes, *long_deltas, sizeof bytes);
    *long_deltas += size;
    return base + (bytes & ((UINT64_C(1) << 8 * size) - 1));
}

#endif
