/* The host's workload, shared with its tests. */
#ifndef ZOE_TESTS_FAULTS_HOST_H
#define ZOE_TESTS_FAULTS_HOST_H

#define HOST_FRAMES 4
/* On each of its two threads, in each frame. */
#define HOST_ZONES 600

#endif
