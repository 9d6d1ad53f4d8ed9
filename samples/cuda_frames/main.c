/* A flock leaves a trail of heat, computed with CUDA: two streams, copies and a graph.
 * All that CUDA needs from the profiler is zoe_cuda_start. It opens no window.
 *
 *     zoe record -o flock.zoe -- cuda_frames --frames 600 */
#include <string.h>
#include <zoe/cuda.h>

#include "flock.h"
#include "kernels.h"
#include "options.h"

constexpr uint64_t DEFAULT_FRAMES = 600;
constexpr size_t BIRD_BYTES = FLOCK_BIRDS * sizeof(flock_bird);

#define CHECK(call) check_result(call, #call)

typedef struct scene {
    int width;
    int height;
    cudaStream_t trail_stream;
    cudaStream_t survey_stream;
    cudaEvent_t uploaded;
    cudaGraphExec_t diffusion;
    float *birds;
    float *heat[2];
    float *total_speed;
    flock_bird *host_birds; /* pinned, so that copies are asynchronous */
    float *host_total_speed;
} scene;

static void check_result(cudaError_t error, const char *call) {
    if (error != cudaSuccess) {
        sample_fail("%s: %s", call, cudaGetErrorString(error));
    }
}

static void create_scene(scene *world) {
    ZOE_FUNCTION();
    CHECK(cudaStreamCreate(&world->trail_stream));
    CHECK(cudaStreamCreate(&world->survey_stream));
    CHECK(cudaEventCreateWithFlags(&world->uploaded, cudaEventDisableTiming));
    CHECK(cudaMalloc((void **)&world->birds, BIRD_BYTES));
    CHECK(cudaMalloc((void **)&world->total_speed, sizeof(float)));
    CHECK(cudaMallocHost((void **)&world->host_birds, BIRD_BYTES));
    CHECK(cudaMallocHost((void **)&world->host_total_speed, sizeof(float)));
    size_t heat_bytes = (size_t)world->width * (size_t)world->height * sizeof(float);
    for (int i = 0; i < 2; i++) {
        CHECK(cudaMalloc((void **)&world->heat[i], heat_bytes));
        CHECK(cudaMemset(world->heat[i], 0, heat_bytes));
    }

    /* Each node becomes a span in every frame that launches the graph. */
    cudaGraph_t graph;
    CHECK(cudaStreamBeginCapture(world->trail_stream, cudaStreamCaptureModeThreadLocal));
    for (int step = 0; step < 4; step++) {
        launch_diffuse(world->trail_stream, world->heat[step % 2], world->heat[1 - step % 2],
                       world->width, world->height);
    }
    CHECK(cudaStreamEndCapture(world->trail_stream, &graph));
    CHECK(cudaGraphInstantiate(&world->diffusion, graph, 0));
    CHECK(cudaGraphDestroy(graph));
}

static void run_frame(const scene *world) {
    const flock_bird *birds = flock_step();

    ZOE_BEGIN("upload");
    memcpy(world->host_birds, birds, BIRD_BYTES);
    CHECK(cudaMemcpyAsync(world->birds, world->host_birds, BIRD_BYTES, cudaMemcpyHostToDevice,
                          world->trail_stream));
    CHECK(cudaEventRecord(world->uploaded, world->trail_stream));

    ZOE_NEXT("trail");
    launch_deposit(world->trail_stream, world->birds, FLOCK_BIRDS, world->heat[0], world->width,
                   world->height);
    CHECK(cudaGraphLaunch(world->diffusion, world->trail_stream));

    ZOE_NEXT("survey");
    CHECK(cudaStreamWaitEvent(world->survey_stream, world->uploaded, 0));
    CHECK(cudaMemsetAsync(world->total_speed, 0, sizeof(float), world->survey_stream));
    launch_sum_speeds(world->survey_stream, world->birds, FLOCK_BIRDS, world->total_speed);
    CHECK(cudaMemcpyAsync(world->host_total_speed, world->total_speed, sizeof(float),
                          cudaMemcpyDeviceToHost, world->survey_stream));
    ZOE_END();

    /* The collector records this call as a GPU wait, so it needs no zone. */
    CHECK(cudaDeviceSynchronize());
    ZOE_PLOT("mean speed", *world->host_total_speed / FLOCK_BIRDS);
}

int main(int argc, char **argv) {
    sample_options options = sample_parse_options(argc, argv);
    int device_count = 0;
    cudaError_t error = cudaGetDeviceCount(&device_count);
    if (error != cudaSuccess || device_count == 0) {
        sample_fail("no NVIDIA driver or GPU can be used here (%s)", cudaGetErrorString(error));
    }
    /* If this fails it logs the cause, and CPU zones are still recorded. */
    zoe_cuda_start(nullptr);

    scene world = {.width = (int)options.width, .height = (int)options.height};
    create_scene(&world);
    flock_start();
    uint64_t frame_count = options.frames == UINT64_MAX ? DEFAULT_FRAMES : options.frames;
    for (uint64_t frame = 0; frame < frame_count; frame++) {
        run_frame(&world);
        ZOE_FRAME();
    }
    flock_stop();
    CHECK(cudaDeviceReset());
    return 0;
}
