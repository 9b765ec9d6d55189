/* A drain owns a recording's files, adds rings on request, and moves events from the rings to the
 * trace. It runs on one thread: in the host, or in record's collector. */
#ifndef WRITER_DRAIN_DRAIN_H
#define WRITER_DRAIN_DRAIN_H

#include "format/notice.h"
#include "writer/drain/heartbeat/probes.h"
#include "writer/drain/job.h"

struct drain;

/* NULL if there is no memory. It serves one job after another. */
struct drain *drain_create(void);
void drain_destroy(struct drain *drain);

/* Creates the files. The job must last until the close. 0, or -errno with nothing left on disk. */
int drain_open(struct drain *drain, const struct drain_job *job);

/* After the open, and before any work. */
void drain_open_probes(struct drain *drain);

/* In a collector, the page before it is the collector's own, to use as it likes. */
struct ring_front *drain_front(struct drain *drain);
struct ring_control *drain_control(struct drain *drain);
uint64_t drain_recording_id(const struct drain *drain);
const struct probes *drain_probes(const struct drain *drain);

/* For a collector: gives up the locked descriptor of the ring file, for the host to map `*size`
 * bytes of. From then on the lock tells whether the host is there. */
int drain_hand_over(struct drain *drain, uint64_t *size);
bool drain_host_is_attached(const struct drain *drain);

bool drain_is_asked_to_stop(struct drain *drain);

/* Does what is due. Returns how long it may then wait for the bell `work`, in nanoseconds. */
int64_t drain_work(struct drain *drain);

/* Answers REQUEST_SNAPSHOT: by filling the file, or at once if `descriptor` is an -errno. */
void drain_begin_snapshot(struct drain *drain, int descriptor);

/* False if they could not be written. */
bool drain_add_notices(struct drain *drain, const struct notice *notices, size_t count);

bool drain_ring_is_damaged(const struct drain *drain);

/* How the host says that it ends; ENDING_UNKNOWN if it left no word. */
enum ending drain_noted_ending(const struct drain *drain);

/* Writes the rest, and answers REQUEST_STOP. The ending given is for a host that left no word. */
void drain_finish(struct drain *drain, struct host_ending ending);

/* After this there is no control. */
void drain_close(struct drain *drain);

/* A collector's drain may then be left with the ring file, for a job that comes soon. */
bool drain_has_spent_ring(const struct drain *drain);
void drain_remove_spent_ring(struct drain *drain);

#endif
