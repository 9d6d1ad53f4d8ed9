/* The process's definitions. They are kept in private memory, which a forked child inherits, and
 * copied to the queue for the drain and the recorder. */
#include <string.h>

#include "core/client/client.h"
#include "core/os/error_state.h"
#include "core/os/memory.h"
#include "core/os/thread.h"

static_assert(ZOE_DETAIL_LAST_PLACEHOLDER + 1 == ZOE_DEFINITION_KINDS,
              "each kind has a placeholder");

static zoe_priority_mutex lock;
static bool is_locked_for_fork;
static zoe_queue *attached_queue;

zoe_interner zoe_names;
_Atomic uint32_t zoe_names_published;

static void publish_definitions(uint32_t last_published_id) {
    uint32_t count = atomic_load(&zoe_names.count);
    for (uint32_t id = last_published_id + 1; attached_queue && id <= count; id++) {
        /* `counter` is not copied, since other threads may be changing it. */
        const zoe_interner_entry *entry = zoe_interner_get(&zoe_names, id);
        size_t first_byte = offsetof(zoe_interner_entry, numbers);
        memcpy(attached_queue->definitions + zoe_names.offsets[id] + first_byte,
               (const uint8_t *)entry + first_byte,
               zoe_interner_get_entry_size(entry->length) - first_byte);
    }
    if (attached_queue) {
        atomic_store(&attached_queue->header->definitions_size, zoe_names.arena_used);
    }
    atomic_store(&zoe_names_published, count);
}

/* The first ids are the placeholders for definitions that do not fit. Each equals its kind. */
static bool initialize_names(void) {
    if (atomic_load(&zoe_names_published)) {
        return true;
    }
    if (!zoe_names.arena &&
        !zoe_interner_init(&zoe_names, ZOE_DEFINITION_ID_BITS, ZOE_DEFINITION_BYTES)) {
        return false;
    }
    for (uint32_t kind = 1; kind < ZOE_DEFINITION_KINDS; kind++) {
        zoe_interner_key key = {{kind}, zoe_slice_from_text(ZOE_OVERFLOW_NAME, ZOE_STRLEN)};
        if (!zoe_interner_insert(&zoe_names, &key)) {
            return false;
        }
    }
    publish_definitions(0);
    return true;
}

static bool commit_shared_copy(const zoe_interner_key *key) {
    size_t size = zoe_names.arena_used + zoe_interner_get_entry_size(key->text.size);
    return !attached_queue || zoe_os_commit(attached_queue->definitions, zoe_names.arena_used,
                                            ZOE_MIN(size, ZOE_DEFINITION_BYTES));
}

static uint32_t insert_definition(const zoe_interner_key *key) {
    /* Blocks events from signal handlers, which may need a definition too. */
    uint32_t mode = zoe_thread_set_mode(ZOE_THREAD_BUSY);
    uint32_t id = 0;
    ZOE_PRESERVE_LAST_ERROR();
    bool is_locked = !zoe_is_raw_child() && zoe_priority_mutex_lock(&lock);
    if (is_locked) {
        if (initialize_names() && commit_shared_copy(key)) {
            id = zoe_interner_insert(&zoe_names, key);
            publish_definitions(atomic_load(&zoe_names_published));
        }
        zoe_priority_mutex_unlock(&lock);
    }
    zoe_thread_set_mode(mode);
    if (!id && is_locked && mode != ZOE_THREAD_BUSY) {
        zoe_emit_diagnostic(ZOE_DIAGNOSTIC_TOO_MANY_NAMES, 0, (zoe_slice){0});
    }
    return id;
}

uint32_t zoe_intern_definition(zoe_definition_kind kind, zoe_slice text, uint32_t first,
                               uint32_t second, uint32_t third) {
    zoe_interner_key key = {{kind, first, second, third},
                            text.size > ZOE_MAX_NAME ? zoe_truncate_utf8(text, ZOE_MAX_NAME)
                                                     : text};
    uint32_t published_count = atomic_load_explicit(&zoe_names_published, memory_order_acquire);
    uint32_t id = published_count ? zoe_interner_find(&zoe_names, &key) : 0;
    if (!id || id > published_count) {
        id = insert_definition(&key);
    }
    return id ? id : kind;
}

zoe_interner_entry *zoe_get_definition(uint32_t id, zoe_definition_kind kind) {
    return zoe_find_definition(id, kind);
}

bool zoe_names_attach_queue(zoe_queue *queue) {
    if (!zoe_priority_mutex_lock(&lock)) {
        return false;
    }
    bool is_ready =
        initialize_names() && zoe_os_commit(queue->definitions, 0, zoe_names.arena_used);
    if (is_ready) {
        attached_queue = queue;
        publish_definitions(0);
    }
    zoe_priority_mutex_unlock(&lock);
    return is_ready;
}

void zoe_names_before_fork(void) {
    is_locked_for_fork = zoe_priority_mutex_lock(&lock);
}

void zoe_names_after_fork(bool in_child) {
    if (in_child) {
        attached_queue = nullptr;
        lock = (zoe_priority_mutex){0};
    } else if (is_locked_for_fork) {
        zoe_priority_mutex_unlock(&lock);
    }
}

static uint32_t define_text(const char *text, size_t length) {
    zoe_slice slice = zoe_slice_from_text(text, length);
    return slice.size ? zoe_intern_definition(ZOE_DEFINITION_TEXT, slice, 0, 0, 0) : 0;
}

/* A zoe_site_desc with its defaults and limits applied. */
typedef struct site_content {
    zoe_slice name, function, file;
    uint32_t line, color, wait;
} site_content;

static zoe_site define_site(const site_content *content) {
    uint32_t file = define_text((const char *)content->file.data, content->file.size);
    uint32_t location = file || content->function.size || content->line
                            ? zoe_intern_definition(ZOE_DEFINITION_LOCATION, content->function,
                                                    file, content->line, 0)
                            : 0;
    return zoe_intern_definition(ZOE_DEFINITION_SITE, content->name, location, content->color,
                                 content->wait);
}

static inline const zoe_interner_entry *get_entry_if_text_matches(uint32_t id, zoe_slice text) {
    static const zoe_interner_entry empty_entry;
    const zoe_interner_entry *entry = id ? zoe_interner_get(&zoe_names, id) : &empty_entry;
    return entry->length == text.size && memcmp(entry->text, text.data, text.size) == 0 ? entry
                                                                                        : nullptr;
}

static inline bool site_matches(zoe_site id, const site_content *content) {
    const zoe_interner_entry *site = get_entry_if_text_matches(id, content->name);
    if (!site || site->numbers[2] != content->color || site->numbers[3] != content->wait) {
        return false;
    }
    const zoe_interner_entry *location =
        get_entry_if_text_matches(site->numbers[1], content->function);
    return location && location->numbers[2] == content->line &&
           get_entry_if_text_matches(location->numbers[1], content->file);
}

zoe_site zoe_site_create(const zoe_site_desc *desc) {
    /* Scripts request the same sites repeatedly. One cache check is cheaper than three lookups. */
    static _Atomic zoe_site site_cache[1 << 14];
    desc = desc ? desc : &(zoe_site_desc){0};
    site_content content = {zoe_slice_from_text(desc->name, desc->name_length),
                            zoe_slice_from_text(desc->function, desc->function_length),
                            zoe_slice_from_text(desc->file, desc->file_length),
                            desc->line,
                            desc->color & 0xffffff,
                            desc->wait <= ZOE_WAIT_WORK ? desc->wait : 0};
    uint64_t hash = zoe_hash_text(content.line ^ content.file.size << 32, content.name);
    _Atomic zoe_site *cached_site = &site_cache[hash % ZOE_COUNT_OF(site_cache)];
    zoe_site site = atomic_load_explicit(cached_site, memory_order_acquire);
    if (!site || !site_matches(site, &content)) {
        site = define_site(&content);
        if (zoe_get_definition(site, ZOE_DEFINITION_SITE)) {
            atomic_store_explicit(cached_site, site, memory_order_release);
        }
    }
    return site;
}

zoe_site zoe_site_named(zoe_site base, const char *name, size_t length) {
    static const zoe_interner_entry default_site;
    const zoe_interner_entry *site = zoe_find_definition(base, ZOE_DEFINITION_SITE);
    site = site ? site : &default_site;
    return zoe_intern_definition(ZOE_DEFINITION_SITE, zoe_slice_from_text(name, length),
                                 site->numbers[1], site->numbers[2], site->numbers[3]);
}

zoe_site zoe_detail_register(zoe_static_site *site) {
    zoe_site handle = zoe_site_create(&(zoe_site_desc){site->name, ZOE_STRLEN, site->function,
                                                       ZOE_STRLEN, site->file, ZOE_STRLEN,
                                                       site->line, site->color, site->wait});
    /* A signal handler that interrupted a definition can make none, but a later call can. */
    if (handle > ZOE_DETAIL_LAST_PLACEHOLDER || zoe_detail_thread.state.mode != ZOE_THREAD_BUSY) {
        ZOE_DETAIL_STORE(&site->handle, handle);
    }
    return handle;
}

zoe_frame_set zoe_frame_set_create(const char *name, size_t length) {
    return zoe_intern_definition(ZOE_DEFINITION_FRAME_SET, zoe_slice_from_text(name, length), 0, 0,
                                 0);
}

zoe_plot zoe_plot_create(const char *name, size_t name_length, const char *unit,
                         size_t unit_length) {
    return zoe_intern_definition(ZOE_DEFINITION_PLOT, zoe_slice_from_text(name, name_length),
                                 define_text(unit, unit_length), 0, 0);
}

void zoe_thread_name(const char *name, size_t length) {
    zoe_thread *thread = &zoe_detail_thread;
    thread->name = zoe_intern_text(name, length);
    if (zoe_get_own_slot(thread)) {
        ZOE_DETAIL_STORE(&thread->slot->has_system_name, false);
        atomic_store(&thread->slot->name, thread->name);
    }
}

void zoe_fact(const char *key, size_t key_length, const char *value, size_t value_length) {
    uint32_t key_id = zoe_intern_text(key, key_length);
    zoe_interner_entry *key_entry = zoe_get_definition(key_id, ZOE_DEFINITION_TEXT);
    if (!key_entry) {
        return;
    }
    /* The key's `counter` holds the id of its latest value. Each definition includes that id, so a
     * value that returns gets a new definition, and an unchanged one gets none. */
    uint32_t previous = (uint32_t)atomic_load(&key_entry->counter);
    const zoe_interner_entry *fact = zoe_get_definition(previous, ZOE_DEFINITION_FACT);
    zoe_slice text = zoe_truncate_utf8(zoe_slice_from_text(value, value_length), ZOE_MAX_NAME);
    if (!fact || fact->length != text.size || memcmp(fact->text, text.data, text.size) != 0) {
        atomic_store(&key_entry->counter,
                     zoe_intern_definition(ZOE_DEFINITION_FACT, text, key_id, previous, 0));
    }
}
