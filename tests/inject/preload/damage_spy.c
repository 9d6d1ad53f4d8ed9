/* A fake driver function that prints the number of damage rectangles. */
#include <stdio.h>

unsigned eglSwapBuffersWithDamageKHR(void *display, void *surface, const int *rectangles,
                                     int count);

unsigned eglSwapBuffersWithDamageKHR(void *display, void *surface, const int *rectangles,
                                     int count) {
    (void)display, (void)surface, (void)rectangles;
    return printf("%d rectangles\n", count) > 0;
}
