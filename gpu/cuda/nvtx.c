#include "gpu/cuda/nvtx.h"

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <stdio.h>
#include <string.h>
#include <zoe/gpu.h>

#include "core/base/allocator.h"
#include "core/base/array.h"
#include "core/base/map.h"
#include "core/format/interner.h"
#include "core/os/library.h"
#include "core/os/process.h"
#include "core/os/text.h"
#include "core/os/thread.h"

static constexpr size_t NAME_SIZE = 1024;
static constexpr size_t MAX_OPEN_RANGES = 65536;
static constexpr int MAX_TRACKED_DEPTH = 256;
static constexpr unsigned STRING_ID_BITS = 16;
static constexpr size_t STRING_BYTES = 8 << 20;

/* A range from nvtxRangeStart. These may overlap and change threads, so they cannot be zones. */
typedef struct async_range {
    int64_t start_ns;
    zoe_site site;
    bool is_frame;
} async_range;

static struct {
    zoe_mutex lock;
    _Atomic bool is_injection_enabled;
    bool is_initialized;
    const char *_Atomic frame_range;
    zoe_interner strings; /* domains and registered strings, whose handles point at their text */
    zoe_map ranges;
    nvtxRangeId_t last_range_id;
} nvtx;

typedef struct pushed_range {
    nvtxDomainHandle_t domain;
    zoe_site site;
    bool is_frame;
} pushed_range;

/* The pushed ranges of all domains. Those deeper than MAX_TRACKED_DEPTH are assumed to be well
 * nested. */
static thread_local struct {
    int depth;
    bool is_in_frame;
    pushed_range ranges[MAX_TRACKED_DEPTH];
} thread_stack;

static const char *intern_string(const char *text) {
    zoe_interner_key key = {.text = zoe_slice_from_text(text, ZOE_STRLEN)};
    zoe_mutex_lock(&nvtx.lock);
    uint32_t id = nvtx.is_initialized ? zoe_interner_insert(&nvtx.strings, &key) : 0;
    zoe_mutex_unlock(&nvtx.lock);
    return id ? zoe_interner_get(&nvtx.strings, id)->text : "(too many names)";
}

static const char *convert_to_utf8(const wchar_t *wide, char text[NAME_SIZE]) {
    zoe_os_convert_wide_to_utf8(wide, text, NAME_SIZE);
    return text;
}

/* The attributes of a range or mark. */
typedef struct nvtx_event {
    const char *name; /* prefixed with its domain */
    uint32_t color;
    bool is_frame;
    char storage[2][NAME_SIZE];
} nvtx_event;

static void parse_event(nvtx_event *event, nvtxDomainHandle_t domain,
                        const nvtxEventAttributes_t *attributes) {
    const char *name = nullptr;
    int type = attributes ? attributes->messageType : NVTX_MESSAGE_UNKNOWN;
    if (type == NVTX_MESSAGE_TYPE_ASCII) {
        name = attributes->message.ascii;
    } else if (type == NVTX_MESSAGE_TYPE_UNICODE) {
        name = convert_to_utf8(attributes->message.unicode, event->storage[0]);
    } else if (type == NVTX_MESSAGE_TYPE_REGISTERED) {
        name = (const char *)attributes->message.registered;
    }
    event->name = name = name && *name ? name : "NVTX range";
    if (domain) {
        snprintf(event->storage[1], NAME_SIZE, "%.200s: %.800s", (const char *)domain, name);
        event->name = event->storage[1];
    }
    event->color =
        attributes && attributes->colorType == NVTX_COLOR_ARGB ? attributes->color & 0xffffff : 0;
    const char *frame_range = nvtx.frame_range;
    event->is_frame =
        frame_range && (strcmp(frame_range, name) == 0 || strcmp(frame_range, event->name) == 0);
}

static zoe_site get_event_site(const nvtx_event *event) {
    if (!event->color) {
        return zoe_site_named(0, event->name, ZOE_STRLEN);
    }
    return zoe_site_create(
        &(zoe_site_desc){.name = event->name, .name_length = ZOE_STRLEN, .color = event->color});
}

static void emit_domain_mark(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *attributes) {
    nvtx_event event;
    parse_event(&event, domain, attributes);
    if (event.is_frame) {
        ZOE_FRAME();
    } else {
        zoe_message(ZOE_LEVEL_INFO, event.name, ZOE_STRLEN);
    }
}

/* The level of the range at `index` within its domain. */
static int get_domain_level(nvtxDomainHandle_t domain, int index) {
    int level = ZOE_MAX(index - MAX_TRACKED_DEPTH, 0);
    for (int i = 0; i < ZOE_MIN(index, MAX_TRACKED_DEPTH); i++) {
        level += thread_stack.ranges[i].domain == domain;
    }
    return level;
}

static int push_domain_range(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *attributes) {
    nvtx_event event;
    parse_event(&event, domain, attributes);
    zoe_site site = get_event_site(&event);
    int index = thread_stack.depth++;
    if (index < MAX_TRACKED_DEPTH) {
        thread_stack.ranges[index] =
            (pushed_range){domain, site, event.is_frame && !thread_stack.is_in_frame};
        thread_stack.is_in_frame |= event.is_frame;
    }
    int level = get_domain_level(domain, index);
    zoe_begin(site);
    return level;
}

/* Each domain has its own stack, but a thread has one stack of zones. So the ranges of other
 * domains that began inside the popped range end with it, and continue as new zones. */
static int pop_domain_range(nvtxDomainHandle_t domain) {
    pushed_range *ranges = thread_stack.ranges;
    int index = thread_stack.depth - 1;
    while (index >= 0 && index < MAX_TRACKED_DEPTH && ranges[index].domain != domain) {
        index--;
    }
    /* An unbalanced pop must not end one of the program's zones. */
    if (index < 0) {
        return -1;
    }
    for (int i = thread_stack.depth--; i > index; i--) {
        zoe_end();
    }
    if (index < MAX_TRACKED_DEPTH && ranges[index].is_frame) {
        thread_stack.is_in_frame = false;
        ZOE_FRAME();
    }
    for (int i = index; i < MAX_TRACKED_DEPTH - 1 && i < thread_stack.depth; i++) {
        ranges[i] = ranges[i + 1];
        zoe_begin(ranges[i].site);
    }
    return get_domain_level(domain, index);
}

static zoe_gpu_track get_range_track(void) {
    return zoe_gpu_track_create(
        &(zoe_gpu_track_desc){"NVTX ranges", ZOE_STRLEN, "NVTX", ZOE_STRLEN, "CPU", ZOE_STRLEN, 0});
}

static nvtxRangeId_t start_domain_range(nvtxDomainHandle_t domain,
                                        const nvtxEventAttributes_t *attributes) {
    nvtx_event event;
    parse_event(&event, domain, attributes);
    async_range *range = zoe_allocate(sizeof *range);
    nvtxRangeId_t id = 0;
    if (range) {
        /* This starts the profiler if necessary, which must precede the range's timestamp. */
        zoe_is_recording();
        *range = (async_range){zoe_now_ns(), get_event_site(&event), event.is_frame};
        zoe_mutex_lock(&nvtx.lock);
        if (nvtx.ranges.count < MAX_OPEN_RANGES &&
            zoe_map_put_pointer(&nvtx.ranges, nvtx.last_range_id + 1, range)) {
            id = ++nvtx.last_range_id;
        }
        zoe_mutex_unlock(&nvtx.lock);
    }
    if (!id) {
        zoe_deallocate(range);
        zoe_gpu_lose(get_range_track(), nullptr, ZOE_GPU_LOST_DROPPED, 1);
    }
    return id;
}

static void end_domain_range(nvtxDomainHandle_t, nvtxRangeId_t id) {
    int64_t now_ns = zoe_now_ns();
    zoe_mutex_lock(&nvtx.lock);
    async_range *range = zoe_map_get_pointer(&nvtx.ranges, id);
    zoe_map_remove(&nvtx.ranges, id);
    zoe_mutex_unlock(&nvtx.lock);
    if (!range) {
        return;
    }
    /* A span without a submit belongs to no frame, so it adds to no frame's GPU time. */
    zoe_gpu_span span = {(uint64_t)range->start_ns, (uint64_t)now_ns, .site = range->site};
    zoe_gpu_spans(get_range_track(), ZOE_GPU_CPU_CLOCK, &span, 1, 0);
    if (range->is_frame) {
        ZOE_FRAME();
    }
    zoe_deallocate(range);
}

#define ASCII(text) \
    (&(nvtxEventAttributes_t){.messageType = NVTX_MESSAGE_TYPE_ASCII, .message.ascii = (text)})
#define WIDE(text) \
    (&(nvtxEventAttributes_t){.messageType = NVTX_MESSAGE_TYPE_UNICODE, .message.unicode = (text)})

static void emit_mark(const nvtxEventAttributes_t *attributes) {
    emit_domain_mark(nullptr, attributes);
}

static void emit_mark_ascii(const char *text) {
    emit_mark(ASCII(text));
}

static void emit_mark_wide(const wchar_t *text) {
    emit_mark(WIDE(text));
}

static int push_range(const nvtxEventAttributes_t *attributes) {
    return push_domain_range(nullptr, attributes);
}

static int push_range_ascii(const char *text) {
    return push_range(ASCII(text));
}

static int push_range_wide(const wchar_t *text) {
    return push_range(WIDE(text));
}

static int pop_range(void) {
    return pop_domain_range(nullptr);
}

static nvtxRangeId_t start_range(const nvtxEventAttributes_t *attributes) {
    return start_domain_range(nullptr, attributes);
}

static nvtxRangeId_t start_range_ascii(const char *text) {
    return start_range(ASCII(text));
}

static nvtxRangeId_t start_range_wide(const wchar_t *text) {
    return start_range(WIDE(text));
}

static void end_range(nvtxRangeId_t id) {
    end_domain_range(nullptr, id);
}

static void set_thread_name(uint32_t thread, const char *name) {
    if (thread == zoe_os_get_thread_id()) {
        zoe_thread_name(name, ZOE_STRLEN);
    }
}

static void set_thread_name_wide(uint32_t thread, const wchar_t *name) {
    char text[NAME_SIZE];
    set_thread_name(thread, convert_to_utf8(name, text));
}

static nvtxDomainHandle_t create_domain(const char *name) {
    return (nvtxDomainHandle_t)intern_string(name);
}

static nvtxDomainHandle_t create_domain_wide(const wchar_t *name) {
    char text[NAME_SIZE];
    return create_domain(convert_to_utf8(name, text));
}

static nvtxStringHandle_t register_string(nvtxDomainHandle_t, const char *string) {
    return (nvtxStringHandle_t)intern_string(string);
}

static nvtxStringHandle_t register_string_wide(nvtxDomainHandle_t domain, const wchar_t *string) {
    char text[NAME_SIZE];
    return register_string(domain, convert_to_utf8(string, text));
}

typedef struct handler {
    NvtxCallbackModule module;
    unsigned id;
    NvtxFunctionPointer function;
} handler;

/* The comparison has the compiler check each function against NVTX's type for it. */
#define HANDLER(module, name, function)                                                   \
    {NVTX_CB_MODULE_##module,                                                             \
     NVTX_CBID_##module##_##name + 0 * sizeof((nvtx##name##_impl_fntype)0 == (function)), \
     (NvtxFunctionPointer)(function)}

static const handler handlers[] = {
    HANDLER(CORE, MarkEx, emit_mark),
    HANDLER(CORE, MarkA, emit_mark_ascii),
    HANDLER(CORE, MarkW, emit_mark_wide),
    HANDLER(CORE, RangeStartEx, start_range),
    HANDLER(CORE, RangeStartA, start_range_ascii),
    HANDLER(CORE, RangeStartW, start_range_wide),
    HANDLER(CORE, RangeEnd, end_range),
    HANDLER(CORE, RangePushEx, push_range),
    HANDLER(CORE, RangePushA, push_range_ascii),
    HANDLER(CORE, RangePushW, push_range_wide),
    HANDLER(CORE, RangePop, pop_range),
    HANDLER(CORE, NameOsThreadA, set_thread_name),
    HANDLER(CORE, NameOsThreadW, set_thread_name_wide),
    HANDLER(CORE2, DomainMarkEx, emit_domain_mark),
    HANDLER(CORE2, DomainRangeStartEx, start_domain_range),
    HANDLER(CORE2, DomainRangeEnd, end_domain_range),
    HANDLER(CORE2, DomainRangePushEx, push_domain_range),
    HANDLER(CORE2, DomainRangePop, pop_domain_range),
    HANDLER(CORE2, DomainRegisterStringA, register_string),
    HANDLER(CORE2, DomainRegisterStringW, register_string_wide),
    HANDLER(CORE2, DomainCreateA, create_domain),
    HANDLER(CORE2, DomainCreateW, create_domain_wide),
};

static void lock_state(void) {
    zoe_mutex_lock(&nvtx.lock);
}

static void unlock_state(void) {
    zoe_mutex_unlock(&nvtx.lock);
}

static void initialize_state(const char *frame_range) {
    lock_state();
    bool is_first_call =
        !nvtx.is_initialized && zoe_interner_init(&nvtx.strings, STRING_ID_BITS, STRING_BYTES);
    nvtx.is_initialized |= is_first_call;
    unlock_state();
    if (is_first_call) {
        zoe_os_add_fork_handlers(lock_state, unlock_state, unlock_state);
        frame_range = frame_range ? frame_range : zoe_os_get_variable("ZOE_NVTX_FRAME");
    }
    if (frame_range) {
        nvtx.frame_range = intern_string(frame_range);
    }
}

int zoe_detail_nvtx_attach(zoe_nvtx_export_table_getter *get_export_table) {
    const NvtxExportTableCallbacks *callbacks = get_export_table(NVTX_ETID_CALLBACKS);
    if (!callbacks) {
        return 0;
    }
    initialize_state(nullptr);
    for (size_t i = 0; i < ZOE_COUNT_OF(handlers); i++) {
        NvtxFunctionTable table = nullptr;
        unsigned size = 0;
        if (callbacks->GetModuleFunctionTable(handlers[i].module, &table, &size) &&
            handlers[i].id < size && table[handlers[i].id]) {
            *table[handlers[i].id] = handlers[i].function;
        }
    }
    return 1;
}

/* Child processes inherit NVTX_INJECTION64_PATH, but have not called zoe_cuda_start. */
ZOE_API int InitializeInjectionNvtx2(zoe_nvtx_export_table_getter *get_export_table);
int InitializeInjectionNvtx2(zoe_nvtx_export_table_getter *get_export_table) {
    return nvtx.is_injection_enabled && zoe_detail_nvtx_attach(get_export_table);
}

#if defined(ZOE_BUILDING_STATIC)
/* NVTX's entry point for a tool that is statically linked with the instrumented code. */
NvtxInitializeInjectionNvtxFunc_t InitializeInjectionNvtx2_fnptr = InitializeInjectionNvtx2;
#endif

void zoe_nvtx_enable_injection(const char *frame_range) {
    initialize_state(frame_range);
    nvtx.is_injection_enabled = true;
#if !defined(ZOE_BUILDING_STATIC)
    const char *module_path = zoe_os_get_module_path(&nvtx);
    if (module_path) {
        zoe_os_set_default_variable("NVTX_INJECTION64_PATH", module_path);
    }
#endif
}
