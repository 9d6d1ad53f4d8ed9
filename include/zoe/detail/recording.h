/* The recording path that is compiled into callers. Not for direct use, but part of the ABI. */
#ifndef ZOE_DETAIL_RECORDING_H
#define ZOE_DETAIL_RECORDING_H

#if defined(__GNUC__)
#define ZOE_DETAIL_ALWAYS_INLINE __attribute__((always_inline, no_instrument_function))
#define ZOE_DETAIL_LOAD(address) __atomic_load_n(address, __ATOMIC_ACQUIRE)
#define ZOE_DETAIL_STORE(address, value) __atomic_store_n(address, value, __ATOMIC_RELEASE)
#define ZOE_DETAIL_LIKELY(condition) __builtin_expect(!!(condition), 1)
#else
#define ZOE_DETAIL_ALWAYS_INLINE
#define ZOE_DETAIL_LOAD(address) (*(volatile uint32_t *)(address))
#define ZOE_DETAIL_STORE(address, value) (*(volatile uint32_t *)(address) = (value))
#define ZOE_DETAIL_LIKELY(condition) (condition)
#endif
#define ZOE_DETAIL_INLINE ZOE_DETAIL_ALWAYS_INLINE static inline

ZOE_DECLARATIONS_BEGIN

typedef struct zoe_static_site {
    zoe_site handle; /* 0 until first used */
    uint32_t line;
    uint32_t color;
    uint32_t wait;
    const char *name;
    const char *function;
    const char *file;
} zoe_static_site;

/* A zone event is one word: the counter's low bits above a tag. A tag is a site handle shifted
 * left by one, with the low bit set when the event also ends the innermost zone. */
#define ZOE_TAG_BITS 20
#define ZOE_TAG_MASK ((1u << ZOE_TAG_BITS) - 1)
#define ZOE_TAG_END 1u
#define ZOE_BLOCK_WORDS 510u
#define ZOE_PREFETCH_WORDS 32u

typedef struct zoe_block {
    uint32_t used;       /* words published */
    uint32_t next;       /* the block after this one, or 0 */
    uint64_t first_word; /* how many words its thread wrote before this block */
    uint64_t words[ZOE_BLOCK_WORDS];
} zoe_block;

enum {
    ZOE_THREAD_SLOW,    /* the next event must call the library */
    ZOE_THREAD_READY,   /* `block` may be written */
    ZOE_THREAD_BUSY,    /* writing an event; signal handlers must not write */
    ZOE_THREAD_IGNORING /* paused or stopped: zones are only counted in `unrecorded` */
};

/* It lies in memory that is zeroed in a child process, also in one that runs no fork handler. */
typedef struct zoe_write_access {
    uint32_t block_limit; /* ZOE_BLOCK_WORDS while callers may write for themselves, else 0 */
    uint32_t is_recording;
    uint32_t owns_queue;
} zoe_write_access;

typedef struct zoe_thread_state {
    zoe_block *block;
    uint32_t mode;
    uint32_t unrecorded;            /* open zones whose begin is not in the queue */
    const zoe_write_access *access; /* set with `block` */
} zoe_thread_state;

typedef struct zoe_gate {
    uint32_t reserved; /* zero */
    uint32_t ignoring; /* nonzero while paused or stopped */
} zoe_gate;

ZOE_API zoe_gate zoe_detail_gate;
ZOE_API zoe_site zoe_detail_register(zoe_static_site *site);
ZOE_API void zoe_detail_record(uint32_t tag);

ZOE_DECLARATIONS_END

ZOE_DETAIL_INLINE zoe_site zoe_get_static_site_handle(zoe_static_site *site) {
    zoe_site handle = ZOE_DETAIL_LOAD(&site->handle);
    return ZOE_DETAIL_LIKELY(handle) ? handle : zoe_detail_register(site);
}

/* Elsewhere, or with ZOE_NO_INLINE, each zone event is a call into the library. */
#if defined(__GNUC__) && defined(__linux__) && defined(__LP64__) && \
    (defined(__x86_64__) || defined(__aarch64__)) && !defined(ZOE_NO_INLINE)
#define ZOE_DETAIL_HAS_COUNTER 1

/* Initial-exec TLS, in assembly so that the compiler cannot keep the address across a call, after
 * which a fiber may be running on another thread. */
ZOE_DETAIL_INLINE zoe_thread_state *zoe_inline_get_thread(void) {
    zoe_thread_state *thread;
#if defined(__x86_64__)
    __asm__ volatile("{movq %%fs:0, %0|mov %0, QWORD PTR fs:0}\n\t"
                     "{addq zoe_detail_thread@gottpoff(%%rip), %0|"
                     "add %0, QWORD PTR zoe_detail_thread@gottpoff[rip]}"
                     : "=r"(thread)
                     :
                     : "cc");
#else
    uint64_t offset;
    __asm__ volatile("adrp %1, :gottprel:zoe_detail_thread\n\t"
                     "ldr %1, [%1, #:gottprel_lo12:zoe_detail_thread]\n\t"
                     "mrs %0, tpidr_el0\n\t"
                     "add %0, %0, %1"
                     : "=r"(thread), "=r"(offset));
#endif
    return thread;
}

ZOE_DETAIL_INLINE uint64_t zoe_inline_read_counter(void) {
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#else
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#endif
}

/* Prefetches the cache line of `word` for writing, since the drain's core read it last. The offset
 * wraps within `block`, since the next block may belong to another thread. */
ZOE_DETAIL_INLINE void zoe_inline_prefetch(zoe_block *block, size_t word) {
    const char *line = (const char *)block + word * sizeof(uint64_t) % sizeof *block;
#if defined(__x86_64__)
    __asm__("{prefetchw (%0)|prefetchw [%0]}" : : "r"(line));
#else
    __builtin_prefetch(line, 1);
#endif
}

ZOE_DETAIL_INLINE void zoe_inline_set_mode(zoe_thread_state *thread, uint32_t mode) {
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    __atomic_store_n(&thread->mode, mode, __ATOMIC_RELAXED);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

ZOE_DETAIL_INLINE void zoe_inline_record(uint32_t tag, bool begins, bool ends) {
    zoe_thread_state *thread = zoe_inline_get_thread();
    uint32_t mode = __atomic_load_n(&thread->mode, __ATOMIC_RELAXED);
    /* A taken branch is most of an ignored zone's cost, and negligible beside a recorded zone's
     * clock read. */
    if (ZOE_DETAIL_LIKELY(mode == ZOE_THREAD_IGNORING)) {
        if (ZOE_DETAIL_LIKELY(!ends || thread->unrecorded) &&
            ZOE_DETAIL_LIKELY(__atomic_load_n(&zoe_detail_gate.ignoring, __ATOMIC_RELAXED))) {
            thread->unrecorded += begins;
            thread->unrecorded -= ends;
            return;
        }
    } else if (ZOE_DETAIL_LIKELY(mode == ZOE_THREAD_READY)) {
        zoe_inline_set_mode(thread, ZOE_THREAD_BUSY);
        zoe_block *block = thread->block;
        uint32_t used = __atomic_load_n(&block->used, __ATOMIC_RELAXED);
        if (ZOE_DETAIL_LIKELY(used <
                              __atomic_load_n(&thread->access->block_limit, __ATOMIC_RELAXED))) {
            zoe_inline_prefetch(block, used + ZOE_PREFETCH_WORDS);
            block->words[used] = zoe_inline_read_counter() << ZOE_TAG_BITS | tag;
            __atomic_store_n(&block->used, used + 1, __ATOMIC_RELEASE);
            zoe_inline_set_mode(thread, ZOE_THREAD_READY);
            return;
        }
        zoe_inline_set_mode(thread, ZOE_THREAD_SLOW);
    }
    zoe_detail_record(tag);
}

#else

ZOE_DETAIL_INLINE void zoe_inline_prefetch(zoe_block *block, size_t word) {
    (void)block;
    (void)word;
}

ZOE_DETAIL_INLINE void zoe_inline_record(uint32_t tag, bool begins, bool ends) {
    (void)begins;
    (void)ends;
    zoe_detail_record(tag);
}

#endif

ZOE_DETAIL_INLINE void zoe_inline_enter(zoe_site site, bool next) {
    zoe_inline_record(site << 1 | next, true, next);
}

ZOE_DETAIL_INLINE void zoe_inline_end(void) {
    zoe_inline_record(ZOE_TAG_END, false, true);
}

#endif
