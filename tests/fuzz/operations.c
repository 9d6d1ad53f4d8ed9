/* Interprets bytes as encoder operations. Any mutation then gives chunks that decode, so extreme
 * values reach the analysis behind the reader. */
#include <zoe/zoe.h>

#include "core/encoder/encoder.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/game.h"

static constexpr uint64_t GAME_STREAM = 40;
static constexpr size_t OPERATIONS_PER_FRAME = 50;
static constexpr size_t SEED_BYTES = 1200;

typedef struct replay_state {
    zoe_cursor bytes;
    zoe_encoder *encoder;
    uint32_t thread;
    uint64_t now_ns;
} replay_state;

static uint8_t read_byte(replay_state *replay) {
    zoe_slice byte = zoe_get_bytes(&replay->bytes, 1);
    return byte.size ? byte.data[0] : 0;
}

uint64_t fuzz_get_boundary_value(unsigned selector) {
    static const unsigned powers[] = {7, 14, 19, 31, 32, 53, 60, 61, 62, 63};
    uint64_t power = selector / 3 % 11 < 10 ? UINT64_C(1) << powers[selector / 3 % 11] : 0;
    return power + selector % 3 - 1;
}

/* Returns mostly small values, like ids and frame numbers; else a time near `now_ns`, or a boundary
 * value. */
static uint64_t read_field(replay_state *replay) {
    uint8_t byte = read_byte(replay);
    return byte < 80    ? byte % 4
           : byte < 150 ? byte % 32
           : byte < 190 ? replay->now_ns - (uint64_t)(byte - 150) * 1000
                        : fuzz_get_boundary_value(byte);
}

static void put_record(replay_state *replay, zoe_encoder_thread *thread) {
    static const uint8_t first_types[] = {1, 9, 16, 33};
    uint8_t selector = read_byte(replay);
    uint32_t type = first_types[selector % 4] + selector / 4u % 8;
    uint64_t fields[ZOE_RECORD_FIELDS];
    size_t count = type == ZOE_RECORD_GPU_SPAN ? ZOE_SPAN_FIELDS : 5;
    for (size_t i = 0; i < count; i++) {
        fields[i] = read_field(replay);
    }
    zoe_encoder_add_record(replay->encoder, thread, replay->now_ns, type, fields, count,
                           zoe_slice_from_text("\xff\"\n", selector / 64));
}

static void replay_operation(replay_state *replay) {
    uint8_t selector = read_byte(replay);
    uint8_t amount = read_byte(replay);
    zoe_encoder_thread *thread = zoe_encoder_get_thread(replay->encoder, replay->thread);
    thread->os_thread = 100 + replay->thread;
    replay->now_ns += amount < 254 ? (uint64_t)amount % 4 * amount * 1000 : UINT64_C(1) << 59;
    replay->now_ns = ZOE_MIN(replay->now_ns, (uint64_t)ZOE_MAX_TIME_NS);
    if (selector < 50) {
        zoe_encoder_add_zone_event(replay->encoder, thread, replay->now_ns,
                                   (1u + selector % 24) << 1);
    } else if (selector < 95) {
        zoe_encoder_add_zone_event(replay->encoder, thread, replay->now_ns, ZOE_TAG_END);
    } else if (selector < 220) {
        put_record(replay, thread);
    } else if (selector < 240) {
        replay->thread = selector % 5;
    } else if (selector < 242) {
        zoe_encoder_end_thread(replay->encoder, thread);
    } else {
        zoe_encoder_end_pass(replay->encoder, (int64_t)replay->now_ns);
    }
}

static void append_chunk(void *chunks, const zoe_encoded_chunk *encoded) {
    zoe_put_bytes(chunks, encoded->chunk.bytes);
}

void fuzz_replay_operations(zoe_slice operations, zoe_buffer *chunks) {
    int64_t start_ns = ZOE_GAME_START_NS + 11000000;
    replay_state replay = {zoe_cursor_from_slice(operations),
                           zoe_encoder_create(GAME_STREAM, start_ns, append_chunk, chunks), 1,
                           (uint64_t)start_ns};
    assert_non_null(replay.encoder);
    zoe_encoder_skip_to_chunk(replay.encoder, 100, 1000);
    /* Long frames, for the report to explain. */
    for (uint64_t operation_count = 0; zoe_cursor_get_remaining(&replay.bytes) > 0;
         operation_count++) {
        if (operation_count % OPERATIONS_PER_FRAME == 0) {
            zoe_encoder_add_record(replay.encoder, zoe_encoder_get_thread(replay.encoder, 1),
                                   replay.now_ns, ZOE_RECORD_FRAME_MARK,
                                   (uint64_t[]){0, 9 + operation_count / OPERATIONS_PER_FRAME}, 2,
                                   zoe_slice_from_text(nullptr, 0));
        }
        replay_operation(&replay);
    }
    zoe_encoder_end_pass(replay.encoder, (int64_t)replay.now_ns);
    zoe_encoder_destroy(replay.encoder);
}

void fuzz_put_game(zoe_buffer *input, uint64_t seed, bool with_operations) {
    zoe_game game = {seed, !with_operations ? 4 : seed % 2 ? 9 : 2, seed % 4 == 3, with_operations};
    fuzz_put_capture(input, zoe_game_write(game));
    uint8_t operations[SEED_BYTES];
    for (size_t i = 0; i < sizeof operations; i++) {
        operations[i] = (uint8_t)zoe_test_generate_random(&seed, 256);
    }
    fuzz_put_fragment(input, with_operations ? 'M' : 'R',
                      (zoe_slice){operations, with_operations ? sizeof operations : 0});
}
