/* What the sample draws: birds under the northern lights. The context owns its objects. */
#ifndef SAMPLE_SCENE_H
#define SAMPLE_SCENE_H

#include <glad/gl.h>

#include "flock.h"

typedef struct gl_scene {
    GLuint aurora, hills, birds; /* programs */
    GLuint sky_framebuffer;
    GLuint bird_buffer;
    float seconds;
    int width, height;
} gl_scene;

gl_scene create_scene(void);
/* Draws into a texture, which draw_hills uses. */
void draw_sky(const gl_scene *scene);
void draw_hills(const gl_scene *scene);
void draw_birds(const gl_scene *scene, const flock_bird *birds);

#endif
