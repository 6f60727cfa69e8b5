// Finds out how long a thread was kept off a core between two calls, which is no work of its own, and whether it only slept.
#include "recorder.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

// Asking the kernel takes a microsecond, so it is done only after a stretch long enough to have held
// such a wait. All in nanoseconds.
enum { LONG_GAP = 250000, LONG_CALL = 150000, STALE_READING = 1000000, NOTABLE_WAIT = 20000, JUST_NOW = 60000 };

static void take_reading(struct core_watch *watch, int64_t time) {
	char text[80] = "", *rest;
	struct rusage usage = {0};
	watch->time = time;
	if (pread(watch->file, text, sizeof text - 1, 0) > 0) watch->ran_until_switch = strtoll(text, &rest, 10), watch->waited = atoll(rest);
	getrusage(RUSAGE_THREAD, &usage);
	watch->blocks = usage.ru_nvcsw;
	watch->ran = read_clock(CLOCK_THREAD_CPUTIME_ID); // last, since it brings the file's figure up to date
}

void watch_core(struct core_watch *watch) {
	watch->file = open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);
	take_reading(watch, now());
}

void skip_call(struct core_watch *watch, int64_t start, int64_t end) {
	watch->asleep = time_asleep();
	if (end - start > LONG_CALL || end - watch->time > STALE_READING) take_reading(watch, end);
}

// The file's running time is as of the last switch or tick.
static bool just_got_core(const struct core_watch *watch) {
	int64_t asking = now() - watch->time;
	return watch->ran - watch->ran_until_switch - (asking < LONG_CALL ? asking : 0) < JUST_NOW;
}

// A virtual machine's host takes a core away without any switch, so only the thread's clock shows that.
static int64_t time_without_core(const struct core_watch *before, const struct core_watch *after) {
	int64_t queued = after->waited - before->waited, not_running = after->time - before->time - (after->ran - before->ran);
	return after->blocks == before->blocks && not_running > queued + LONG_GAP ? not_running : queued;
}

bool describe_gap(struct core_watch *watch, int64_t from, int64_t to, struct op *op) {
	int64_t gap = to - from;
	if (gap <= LONG_GAP) return false;
	struct core_watch before = *watch;
	take_reading(watch, to);
	int64_t waited = time_without_core(&before, watch);
	*op = (struct op){OP_PREEMPTED, NONE, .bytes = waited <= NOTABLE_WAIT ? 0 : waited < gap ? waited : gap};
	if (gap - (time_asleep() - watch->asleep) <= LONG_GAP) op->kind = OP_SLEPT;
	else if (!op->bytes) return false;
	else if (watch->blocks == before.blocks && just_got_core(watch)) op->kind = OP_OVERRUN;
	return true;
}
