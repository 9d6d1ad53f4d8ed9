/* A program to watch live. It prints each frame's number and the wall clock at its end, in ms, and
 * runs until its input closes. The argument is how many small zones a frame has. */
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <zoe/zoe.h>

#define FRAME_WAIT_MS 15

int main(int argc, char **argv) {
    long zone_count = argc > 1 ? strtol(argv[1], nullptr, 10) : 10;
    ZOE_THREAD_NAME("game loop");
    for (int frame = 0, input_closed = 0; !input_closed; frame++) {
        ZOE_BEGIN("update");
        for (long i = 0; i < zone_count; i++) {
            ZOE_ZONE("entity");
        }
        ZOE_NEXT_STYLED("vsync", 0, ZOE_WAIT_PACING);
        input_closed = poll(&(struct pollfd){0, POLLIN}, 1, FRAME_WAIT_MS) > 0;
        ZOE_END();
        ZOE_FRAME();
        struct timespec now;
        timespec_get(&now, TIME_UTC);
        printf("%d %.3f\n", frame, (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6);
        fflush(stdout);
    }
    return 0;
}
