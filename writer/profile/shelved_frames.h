/* The open passes and tasks of a fiber, which go with it from thread to thread. While it runs they
 * lie above the thread's own. */
#ifndef WRITER_PROFILE_SHELVED_FRAMES_H
#define WRITER_PROFILE_SHELVED_FRAMES_H

struct shelved_frames;

/* NULL if the fiber has none, or there is no memory: only their spans are then left. */
struct shelved_frames *frames_leave_fiber(void);

/* Both take NULL, and free the rest. */
void frames_enter_fiber(struct shelved_frames *shelved);
void frames_discard(struct shelved_frames *shelved);

#endif
