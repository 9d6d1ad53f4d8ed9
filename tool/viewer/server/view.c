/* zoe view */
#include <inttypes.h>
#include <stdio.h>

#include "core/os/clock.h"
#include "core/os/desktop.h"
#include "core/os/error.h"
#include "tool/cli/command.h"
#include "tool/cli/error.h"
#include "tool/viewer/server/live.h"
#include "tool/viewer/server/server.h"

static constexpr int64_t IDLE_SLEEP_NS = 100 * ZOE_NS_PER_MS;

static struct {
    uint64_t pid;
    const char *address;
    const char *baseline;
    int64_t budget_ns;
    uint64_t keep_mib;
    uint64_t port;
    bool no_browser;
} options = {.keep_mib = 1024};

/* Returns the id of a child process to reap, or 0. */
static uint32_t open_browser(const zoe_http_server *server) {
    char url[96];
    snprintf(url, sizeof url, "http://127.0.0.1:%u/?ticket=%s", server->port, server->ticket);
    return options.no_browser ? 0 : zoe_os_open_browser(url);
}

/* `live` is nullptr for a file. */
static int serve_viewer(zoe_viewer *viewer, zoe_live_source *live) {
    char error[ZOE_CAPTURE_ERROR_SIZE];
    if (options.baseline &&
        !zoe_viewer_set_baseline(viewer, options.baseline, zoe_os_get_base_name(options.baseline),
                                 ZOE_NO_HANDLE, error)) {
        return ZOE_FAIL("%s", error);
    }
    zoe_http_server server;
    if (!zoe_http_server_start(&server, viewer, (uint16_t)options.port)) {
        return ZOE_EXIT_ERROR;
    }
    zoe_os_catch_stop_requests();
    printf("http://127.0.0.1:%u/?token=%s\n", server.port, server.token);
    fflush(stdout);
    zoe_log("open that address in a browser; Ctrl-C stops the viewer");
    uint32_t browser_pid = open_browser(&server);

    for (bool has_unread_records = true; !zoe_os_is_stop_requested();) {
        if (live) {
            zoe_live_source_poll(live, !has_unread_records);
        } else {
            zoe_os_sleep(has_unread_records ? 0 : IDLE_SLEEP_NS);
        }
        has_unread_records = zoe_viewer_update(viewer);
        if (live) {
            zoe_viewer_set_status(viewer, &live->status);
        }
        browser_pid = browser_pid && !zoe_os_try_reap_child(browser_pid) ? browser_pid : 0;
    }
    zoe_http_server_stop(&server);
    return 0;
}

static int view_file(zoe_viewer *viewer, const char *path) {
    char error[ZOE_CAPTURE_ERROR_SIZE];
    return zoe_viewer_open(viewer, path, error) ? serve_viewer(viewer, nullptr)
                                                : ZOE_FAIL("%s", error);
}

static int view_live(zoe_viewer *viewer) {
    zoe_live_source live;
    bool started =
        zoe_live_source_start(&live, viewer, ZOE_MIN(options.keep_mib, UINT32_MAX) << 20) &&
        (!options.pid || zoe_live_source_attach_to_pid(&live, options.pid)) &&
        (!options.address || zoe_live_source_attach_to_address(&live, options.address));
    int status = started ? serve_viewer(viewer, &live) : ZOE_EXIT_ERROR;
    zoe_live_source_free(&live);
    return status;
}

static int run_view(int count, char **arguments) {
    if (count + (options.pid != 0) + (options.address != nullptr) > 1) {
        return ZOE_FAIL("a file, --pid and --connect are mutually exclusive; give one of them");
    }
    if (options.port > UINT16_MAX) {
        return ZOE_FAIL("--port %" PRIu64 " exceeds 65535; choose a lower port, or omit it",
                        options.port);
    }
    zoe_view_model settings = {.title = count ? zoe_os_get_base_name(arguments[0]) : "",
                               .budget_ns = options.budget_ns,
                               .is_live = count == 0};
    zoe_viewer viewer;
    int status =
        !zoe_viewer_init(&viewer, &settings)
            ? ZOE_FAIL("cannot start the analysis threads: %s", zoe_os_describe_last_error())
        : count ? view_file(&viewer, arguments[0])
                : view_live(&viewer);
    zoe_viewer_free(&viewer);
    return status;
}

static const zoe_flag flags[] = {
    {"pid", 'p', "PID", "watch this running program", .count = &options.pid, .positive = true},
    {"connect", 0, "HOST:PORT", "watch a program that has ZOE_LISTEN set",
     .text = &options.address},
    {"compare", 0, "FILE", "compare with this earlier capture", .text = &options.baseline},
    {"budget", 0, "TIME", "frames that take longer are slow, in ms unless a unit is given",
     .duration = &options.budget_ns, .unit_ns = ZOE_NS_PER_MS, .positive = true},
    {"keep", 0, "MIB", "how much of a live program to keep on disk (1024)",
     .count = &options.keep_mib, .positive = true},
    {"port", 0, "PORT", "listen on this port of 127.0.0.1 (any free one)", .count = &options.port},
    {"no-browser", 0, nullptr, "only print the address", .enabled = &options.no_browser},
    {0},
};

const zoe_command zoe_command_view = {
    .name = "view",
    .summary = "show the timeline in a browser, of a file or live",
    .usage = "[OPTIONS] FILE\n[OPTIONS] [--pid PID | --connect HOST:PORT]",
    .description = "Serves the viewer to this machine, prints its address, and opens a browser "
                   "where there is one. The address holds a token that is new for each run.\n"
                   "With no file, the page lists your running programs; if there is just one, it "
                   "is attached at once. --connect sends ZOE_TOKEN.",
    .examples =
        "zoe view game.zoe\nzoe view new.zoe --compare old.zoe\nzoe view --connect deck:8086",
    .flags = flags,
    .max_arguments = 1,
    .run = run_view,
};
