/* The keys that the samples share: O steps through the overlay's forms, S saves the last few
 * seconds as a capture, and Escape quits. */
#ifndef SAMPLE_CONTROLS_H
#define SAMPLE_CONTROLS_H

#include <zoe/overlay.h>

struct GLFWwindow;

/* Installs the key callback, unless `window` is nullptr. Returns the overlay's settings, which the
 * callback updates. */
const zoe_overlay_settings *sample_attach_controls(struct GLFWwindow *window);

#endif
