/* The importer of trace-event JSON. */
#include <string.h>

#include "tests/fuzz/fuzz.h"
#include "tests/support/game.h"
#include "tool/formats/common/format.h"

/* Backticks stand for quotes. */
static const char *const traces[] = {
    "[{`ph`:`B`,`name`:`update`,`pid`:1,`tid`:`io`,`ts`:1.5,`args`:{`a`:[1,{`b`:null}],`c`:true}},"
    "{`ph`:`B`,`name`:`b`,`ts`:2e0},{`ph`:`E`,`name`:`update`,`pid`:1,`tid`:`io`,`ts`:9},"
    "{`ph`:`X`,`name`:`\\u00e9`,`ts`:-3,`dur`:40},{`ph`:`E`,`ts`:70},{`ph`:`i`,`name`:`e`,`ts`:4},"
    "{`ph`:`C`,`name`:`heap`,`id`:2,`ts`:5,`args`:{`used`:7,`share`:0.5}},{`ph`:`b`},"
    "{`ph`:`M`,`name`:`thread_name`,`args`:{`name`:`main`}},"
    "{`ph`:`M`,`name`:`process_name`,`args`:{`name`:`game`}},",

    "{`zoeReversibleText`:true,`traceEvents`:[{`ph`:`b`,`name`:`\xf4\x8f\xbf\xa9`,`id`:1,`ts`:1},"
    "{`ph`:`b`,`name`:`update`,`id2`:{`global`:1},`pid`:2,`ts`:2,`args`:{`a`:1}},"
    "{`ph`:`e`,`id`:1,`ts`:3,`args`:{`a`:2}},{`ph`:`S`,`id2`:{`local`:1},`scope`:`s`,`ts`:4},"
    "{`ph`:`s`,`id`:5,`ts`:1},{`ph`:`t`,`id`:5,`ts`:2},{`ph`:`f`,`id`:5,`ts`:3},"
    "{`ph`:`X`,`ts`:4,`bind_id`:6,`flow_in`:true,`flow_out`:true},{`ph`:`f`,`id`:5,`bp`:`e`,`ts`:7}"
    "]}",

    "{`deviceProperties`:[{`id`:0,`name`:`A100`}],`baseTimeNanoseconds`:1700000000000000000,"
    "`samples`:[{}],`traceEvents`:[{`ph`:`X`,`name`:`ProfilerStep#3`,`pid`:5,`ts`:0,`dur`:90},"
    "{`ph`:`X`,`name`:`ProfilerStep#4`,`pid`:5,`ts`:90,`dur`:9},"
    "{`ph`:`X`,`cat`:`cuda_runtime`,`name`:`cudaDeviceSynchronize`,`pid`:5,`ts`:2,`dur`:1,"
    "`args`:{`correlation`:8}},{`ph`:`X`,`cat`:`kernel`,`name`:`k`,`pid`:0,`ts`:5,`dur`:3,"
    "`args`:{`correlation`:8,`device`:0,`stream`:7,`bytes`:64}},{`ph`:`s`,`cat`:`ac2g`}]}",
};

static void add_exported_seed(zoe_game game) {
    char *json;
    size_t size;
    zoe_test_capture *capture = zoe_test_load(zoe_game_write(game));
    FILE *out = open_memstream(&json, &size);
    assert_true(out && zoe_export_chrome(&(zoe_export){capture->reader, "game.zoe", out}));
    fclose(out);
    fuzz_add_seed(&(zoe_buffer){(uint8_t *)json, size, size});
    zoe_test_free(capture);
}

void fuzz_make_seeds(void) {
    for (size_t i = 0; i < ZOE_COUNT_OF(traces); i++) {
        zoe_buffer seed = {0};
        for (const char *character = traces[i]; *character; character++) {
            zoe_put_bytes(&seed, zoe_slice_from_text(*character == '`' ? "\"" : character, 1));
        }
        fuzz_add_seed(&seed);
    }
    add_exported_seed((zoe_game){.frames = 2, .coarse_clock = true, .crashes = true});
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_import((zoe_slice){data, size});
    return 0;
}
