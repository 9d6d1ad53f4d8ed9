/* exchange_scene NAME PATH writes one of the captures that readers_test.mjs exports. */
#include <stdio.h>
#include <string.h>

#include "tests/support/game.h"
#include "tests/support/script.h"

static const char *write_overlap(void) {
    zoe_script *script = zoe_script_create();
    zoe_script_add_span(script, &(zoe_test_span){"first", .track = "compute", .end_ns = ZOE_MS(5)});
    zoe_script_add_span(script,
                        &(zoe_test_span){"second", .track = "compute", .submit_ns = ZOE_MS(1),
                                         .start_ns = ZOE_MS(3), .end_ns = ZOE_MS(8)});
    zoe_script_add_span(script,
                        &(zoe_test_span){"third", .track = "compute", .submit_ns = ZOE_MS(2),
                                         .start_ns = ZOE_MS(12), .end_ns = ZOE_MS(13)});
    zoe_script_add_frame_mark(script, 1, nullptr, ZOE_MS(14));
    return zoe_script_finish(script);
}

/* Uses each name for every kind of object that has a name. */
static const char *write_names(int count, char **names) {
    zoe_script *script = zoe_script_create();
    for (int i = 0; i < count; i++) {
        const char *name = names[i];
        zoe_process process = {.pid = (uint32_t)i + 1};
        snprintf(process.program, sizeof process.program, "%s", name);
        zoe_script_begin_process(script, &process);
        zoe_script_set_thread_name(script, 1, name);
        zoe_script_add_site_zone(script, 1, (zoe_site_info){name, name, name, 1}, 0, 10);
        zoe_script_add_record(script, 1, 5, ZOE_RECORD_ZONE_TEXT, nullptr, 0, name);
        zoe_script_add_message(script, 1, 5, 1, name);
        zoe_script_add_plot(script, name, name, 5, 1);
        zoe_script_add_span(script,
                            &(zoe_test_span){name, "", name, name, name, name, .end_ns = 9});
        zoe_script_add_frame_mark(script, 1, name, 10);
    }
    zoe_script_add_zone(script, 2, "not UTF-8: \xff", 0, 1);
    return zoe_script_finish(script);
}

int main(int argc, char **argv) {
    if (argc < 3) {
        return 2;
    }
    const char *path = strcmp(argv[1], "overlap") == 0 ? write_overlap()
                       : strcmp(argv[1], "names") == 0 ? write_names(argc - 3, argv + 3)
                                                       : zoe_game_write((zoe_game){.frames = 50});
    return rename(path, argv[2]) != 0;
}
