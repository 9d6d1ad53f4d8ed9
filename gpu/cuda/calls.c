#include "gpu/cuda/calls.h"

#include <string.h>

#include "core/base/array.h"
#include "core/os/clock.h"
#include "core/os/text.h"
#include "gpu/cuda/activity.h"
#include "gpu/cuda/launches.h"

/* Above the callback ids of both domains, with a margin for later CUDA releases. */
static constexpr uint32_t MAX_CALLBACK_IDS = 2048;
/* A runtime call, and the driver call that it makes. */
static constexpr uint32_t MAX_NESTING = 4;

typedef enum effect {
    EFFECT_NONE,
    EFFECT_BEGINS_CAPTURE,
    EFFECT_ENDS_CAPTURE,
    EFFECT_ENDS_CONTEXT,
} effect;

typedef struct rule {
    const char *pattern;
    zoe_cuda_work work;
    zoe_wait wait;
    effect effect;
} rule;

/* Calls are matched by name, so one binary covers the variants that each CUDA release adds. The
 * first rule whose pattern matches the name, without its "cu" or "cuda" prefix, applies. */
static const rule rules[] = {
    {"LaunchCooperativeKernelMultiDevice", ZOE_CUDA_GRAPH},
    {"Launch*Kernel*", ZOE_CUDA_KERNEL},
    {"Launch", ZOE_CUDA_KERNEL},
    {"LaunchGrid*", ZOE_CUDA_KERNEL},
    {"GraphLaunch", ZOE_CUDA_GRAPH},
    {"Memset*", ZOE_CUDA_COPY},
    {"Memcpy*Async", ZOE_CUDA_COPY},
    {"Memcpy*", ZOE_CUDA_COPY, ZOE_WAIT_GPU},
    {"*Synchronize", ZOE_CUDA_NO_WORK, ZOE_WAIT_GPU},
    {"StreamWaitEvent", ZOE_CUDA_NO_WORK},
    {"StreamBeginCapture*", .effect = EFFECT_BEGINS_CAPTURE},
    {"StreamEndCapture", .effect = EFFECT_ENDS_CAPTURE},
    {"DeviceReset", .effect = EFFECT_ENDS_CONTEXT},
    {"DevicePrimaryCtxRe[ls]e*", .effect = EFFECT_ENDS_CONTEXT},
    {"ThreadExit", .effect = EFFECT_ENDS_CONTEXT},
    {"*CtxDestroy", .effect = EFFECT_ENDS_CONTEXT},
};

typedef struct function {
    const rule *rule;
    zoe_site site;
} function;

typedef struct open_api_call {
    const function *function;
    uint32_t correlation;
    bool is_launch;
    uint64_t sequence;
    uint64_t activity_token;
} open_api_call;

typedef struct call_stack {
    uint32_t session;
    uint32_t depth;
    open_api_call calls[MAX_NESTING];
} call_stack;

static const CUpti_CallbackDomain domains[] = {CUPTI_CB_DOMAIN_DRIVER_API,
                                               CUPTI_CB_DOMAIN_RUNTIME_API};

static struct {
    CUpti_SubscriberHandle subscriber;
    bool is_subscribed;
    bool has_function_table;
    function functions[ZOE_COUNT_OF(domains)][MAX_CALLBACK_IDS];
    _Atomic bool is_recording;
    _Atomic uint32_t session;
    _Atomic int active_call_count;   /* outermost calls that have not returned */
    _Atomic int graph_capture_count; /* streams that are being captured into a graph */
} calls;

static thread_local call_stack thread_calls;

/* `active_call_count` is incremented before `is_recording` is read, so that zoe_cuda_calls_finish
 * either waits for this call or makes it return false. */
static bool try_admit_call(call_stack *stack) {
    calls.active_call_count++;
    if (!calls.is_recording) {
        calls.active_call_count--;
        return false;
    }
    stack->session = calls.session;
    return true;
}

static void enter_call(call_stack *stack, const function *callee, uint32_t correlation) {
    bool is_outermost = stack->depth == 0;
    if (is_outermost ? !try_admit_call(stack) : stack->depth == MAX_NESTING) {
        return;
    }
    /* The driver call inside a runtime call is the same launch if it has the same id. */
    if (!is_outermost && stack->calls[stack->depth - 1].correlation == correlation) {
        return;
    }
    open_api_call *call = &stack->calls[stack->depth++];
    *call = (open_api_call){callee, correlation, callee->rule->work != ZOE_CUDA_NO_WORK, 0};
    if (call->is_launch && !is_outermost && stack->calls[0].is_launch) {
        zoe_cuda_launch_add_alias(stack->calls[0].sequence, correlation);
        call->is_launch = false;
    } else if (call->is_launch) {
        call->activity_token = zoe_cuda_activity_begin_launch();
        call->sequence = zoe_cuda_launch_begin(correlation, callee->rule->work);
    }
    if (is_outermost) {
        /* The zone begins after the submit, so that the submit belongs to the program's zone. */
        zoe_inline_enter(callee->site, false);
        if (callee->rule->effect == EFFECT_ENDS_CONTEXT) {
            zoe_cupti.cuptiActivityFlushAll(0);
        }
    }
}

static void exit_call(call_stack *stack, const function *callee, const CUpti_CallbackData *data) {
    if (stack->depth == 0 || stack->calls[stack->depth - 1].function != callee) {
        return;
    }
    const open_api_call *call = &stack->calls[--stack->depth];
    /* CUresult and cudaError_t are both ints, with 0 for success. */
    bool has_failed = data->functionReturnValue && *(const int *)data->functionReturnValue != 0;
    if (call->is_launch) {
        zoe_cuda_launch_end(call->sequence, has_failed || calls.graph_capture_count > 0,
                            zoe_cuda_activity_was_suspended(call->activity_token));
    }
    if (stack->depth == 0) {
        if (callee->rule->effect == EFFECT_BEGINS_CAPTURE && !has_failed) {
            calls.graph_capture_count++;
        } else if (callee->rule->effect == EFFECT_ENDS_CAPTURE && calls.graph_capture_count > 0) {
            calls.graph_capture_count--;
        }
        zoe_inline_end();
        calls.active_call_count--;
    }
}

static void CUPTIAPI on_call(void *, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                             const void *callback_data) {
    if ((domain != domains[0] && domain != domains[1]) || id >= MAX_CALLBACK_IDS) {
        return;
    }
    call_stack *stack = &thread_calls;
    uint32_t session = calls.session;
    if (stack->session != session) {
        /* A call that was running at the last stop never got its exit callback. */
        *stack = (call_stack){.session = session};
    }
    const function *callee = &calls.functions[domain == domains[1]][id];
    const CUpti_CallbackData *data = callback_data;
    if (data->callbackSite == CUPTI_API_EXIT) {
        exit_call(stack, callee, data);
    } else if (callee->rule) {
        enter_call(stack, callee, data->correlationId);
    }
}

/* `full_name` has a form such as "cudaMemcpyAsync_ptsz_v7000" or "cuMemcpyHtoD_v2". */
static function classify_function(const char *full_name) {
    char name[128] = "";
    full_name += strspn(full_name, "_");
    strncat(name, full_name, ZOE_MIN(strcspn(full_name, "_"), sizeof name - 1));
    const char *unprefixed_name = name + (strncmp(name, "cuda", 4) == 0 ? 4 : 2);
    for (size_t i = 0; i < ZOE_COUNT_OF(rules); i++) {
        if (zoe_os_match_glob(rules[i].pattern, unprefixed_name)) {
            zoe_site_desc site = {.name = name, .name_length = ZOE_STRLEN, .wait = rules[i].wait};
            return (function){&rules[i], zoe_site_create(&site)};
        }
    }
    return (function){0};
}

CUptiResult zoe_cuda_calls_subscribe(void) {
    CUptiResult result = CUPTI_SUCCESS;
    /* A forked child still has its parent's subscription. */
    if (!calls.is_subscribed) {
        result = zoe_cupti.cuptiSubscribe(&calls.subscriber, on_call, nullptr);
        calls.is_subscribed = result == CUPTI_SUCCESS;
    }
    return result;
}

CUptiResult zoe_cuda_calls_enable_callbacks(void) {
    for (size_t domain = 0; !calls.has_function_table && domain < ZOE_COUNT_OF(domains); domain++) {
        for (uint32_t id = 1; id < MAX_CALLBACK_IDS; id++) {
            const char *name = nullptr;
            if (zoe_cupti.cuptiGetCallbackName(domains[domain], id, &name) == CUPTI_SUCCESS &&
                name) {
                calls.functions[domain][id] = classify_function(name);
            }
        }
    }
    calls.has_function_table = true;
    calls.graph_capture_count = 0;
    calls.session++;

    /* CUPTI may reject the ids of removed functions, so one success is enough. */
    CUptiResult result = CUPTI_ERROR_INVALID_PARAMETER;
    for (size_t domain = 0; domain < ZOE_COUNT_OF(domains); domain++) {
        for (uint32_t id = 1; id < MAX_CALLBACK_IDS; id++) {
            if (calls.functions[domain][id].rule) {
                CUptiResult enable_result =
                    zoe_cupti.cuptiEnableCallback(1, calls.subscriber, domains[domain], id);
                result = result == CUPTI_SUCCESS ? result : enable_result;
            }
        }
    }
    calls.is_recording = true;
    return result;
}

void zoe_cuda_calls_finish(int64_t timeout_ns) {
    calls.is_recording = false;
    int64_t deadline_ns = zoe_os_get_time_ns() + timeout_ns;
    while (calls.active_call_count > 0 && zoe_os_get_time_ns() < deadline_ns) {
        zoe_os_sleep(ZOE_NS_PER_MS);
    }
    /* The calls that are still running will get no exit callback. */
    if (zoe_os_get_time_ns() >= deadline_ns) {
        calls.active_call_count = 0;
    }
}

void zoe_cuda_calls_unsubscribe(void) {
    zoe_cupti.cuptiUnsubscribe(calls.subscriber);
    calls.is_subscribed = false;
}

void zoe_cuda_calls_reset_after_fork(void) {
    calls.active_call_count = 0;
    calls.is_recording = false;
}
