#include "writer/profile/shelved_frames.h"

#include "format/buffer.h"
#include "writer/profile/ledger.h"

#include <string.h>

struct shelved_frames {
    size_t size;
    uint32_t count;
    uint32_t beyond;
    struct frame frames[]; /* then their details, from which `detail_end` counts */
};

static struct shelved_frames *shelve(const struct thread_profile *profile)
{
    const struct frame *first = &profile->frames[profile->first_frame];
    const uint32_t count = profile->frame_count - profile->first_frame;
    const uint32_t details = profile->first_frame > 0 ? first[-1].detail_end : 0;
    const uint32_t detail_size = first[count - 1].detail_end - details;
    const size_t size = sizeof(struct shelved_frames) + count * sizeof *first + detail_size;
    struct shelved_frames *shelved = pages_map(size);
    if (shelved == NULL)
        return NULL;
    *shelved = (struct shelved_frames){size, count, profile->frames_beyond};
    memcpy(&shelved->frames[count], profile->details + details, detail_size);
    struct sample now;
    sample_clocks(&now);
    for (uint32_t i = 0; i < count; i++) {
        struct frame *frame = &shelved->frames[i];
        *frame = first[i];
        frame->detail_end -= details;
        frame->earlier.cpu += now.cpu - frame->start.cpu;
        frame->earlier.user += now.user - frame->start.user;
        frame->earlier.reported += now.reported - frame->start.reported;
    }
    return shelved;
}

struct shelved_frames *frames_leave_fiber(void)
{
    struct thread_profile *profile = own_profile;
    struct shelved_frames *shelved = NULL;
    if (profile == NULL)
        return NULL;
    if (profile->frame_count > profile->first_frame) {
        profile_lock();
        shelved = shelve(profile);
        profile->frame_count = profile->first_frame;
        profile_unlock();
    }
    profile->first_frame = 0;
    profile->frames_beyond = profile->own_frames_beyond;
    profile->own_frames_beyond = 0;
    return shelved;
}

static void unshelve(struct thread_profile *profile, const struct shelved_frames *shelved)
{
    const char *details = (const char *)&shelved->frames[shelved->count];
    struct sample now;
    sample_clocks(&now);
    profile->frames_beyond = shelved->beyond;
    for (uint32_t i = 0; i < shelved->count; i++) {
        if (profile->frame_count == MAX_FRAMES) {
            profile->frames_beyond++;
            continue;
        }
        const uint32_t detail = i > 0 ? shelved->frames[i - 1].detail_end : 0;
        struct frame *frame = &profile->frames[profile->frame_count++];
        *frame = shelved->frames[i];
        ledger_keep_detail(frame, &(struct record){.text = details + detail,
                                                   .text_size = frame->detail_end - detail});
        frame->start.cpu = now.cpu;
        frame->start.user = now.user;
        frame->start.reported = now.reported;
    }
}

void frames_enter_fiber(struct shelved_frames *shelved)
{
    struct thread_profile *profile = shelved != NULL ? thread_profile() : own_profile;
    if (profile != NULL) {
        profile->first_frame = profile->frame_count;
        profile->own_frames_beyond = profile->frames_beyond;
        profile->frames_beyond = 0;
    }
    if (profile != NULL && shelved != NULL) {
        profile_lock();
        unshelve(profile, shelved);
        profile_unlock();
    }
    frames_discard(shelved);
}

void frames_discard(struct shelved_frames *shelved)
{
    if (shelved != NULL)
        pages_unmap(shelved, shelved->size);
}
