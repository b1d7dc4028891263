// SPDX-License-Identifier: BSD-2-Clause
/* Recordings of made-up events. */
#include "story.h"

#define START_NS (100 * NSEC_PER_SEC)

static struct encoder *encoder;
static FILE *file;

static int append(void *context, struct bytes bytes)
{
	assert_equal(fwrite(bytes.data, 1, bytes.size, file), bytes.size);
	free(bytes.data);
	return 0;
}

void story_begin(struct stream_info info)
{
	struct machine machine = { .realtime_offset_ns =
					   3500 * NSEC_PER_SEC + 990 * NSEC_PER_MSEC };

	file = fopen(STORY, "we");
	assert_non_null(file);
	encoder = encoder_new(append, NULL);
	topology_place(&machine.topology, 0)->present = true;
	topology_place(&machine.topology, 1)->present = true;
	info.start_ns = START_NS;
	info.kernel_release = "6.12.0";
	append(NULL, encode_opening(&info, &machine));
	machine_close(&machine);
}

void story_task(u32 ms, u32 tid, u32 pid, const char *name, enum phase phase, u32 cpu)
{
	struct described task = {
		{ START_NS + ms * NSEC_PER_MSEC, tid, .prio = 120, .kind = NOTE_TASK,
		  .state = phase },
		{ { .born_ns = tid, .process_born_ns = pid, .tid = tid, .pid = pid },
		  TASK_TRACED | (ms ? 0 : TASK_CENSUS),
		  .cpu = cpu },
	};

	task.head.time_ns -= !ms;
	snprintf(task.note.who.comm, COMM_LEN, "%s", name);
	assert_equal(encode_event(encoder, &task.head), 0);
}

void story_event(u32 ms, struct raw_event event)
{
	event.time_ns = START_NS + ms * NSEC_PER_MSEC;
	event.prio = event.prio ?: 120;
	event.other_prio = event.other_prio ?: 120;
	assert_equal(encode_event(encoder, &event), 0);
}

void story_switch(u32 ms, u32 cpu, u32 prev, enum left_state state, u32 next)
{
	story_event(ms, (struct raw_event){ 0, prev, next, .cpu = cpu, .state = state });
}

void story_wake(u32 ms, u32 cpu, u32 waker, u32 task, u32 to_cpu)
{
	story_event(ms,
		    (struct raw_event){ 0, task, waker, to_cpu, .cpu = cpu, .kind = EVENT_WAKING });
	story_event(ms,
		    (struct raw_event){ 0, task, waker, to_cpu, .cpu = cpu, .kind = EVENT_WAKEUP });
}

void story_stack(u32 id, const struct stream_frame *frames, size_t nr_frames)
{
	AUTO_FREE struct stream_stack *stack =
		xcalloc(1, sizeof(*stack) + nr_frames * sizeof(*frames));

	stack->nr_frames = nr_frames;
	memcpy(stack->frames, frames, nr_frames * sizeof(*frames));
	assert_equal(encode_stack(encoder, id, stack), 0);
}

void story_end(u32 ms)
{
	assert_equal(encoder_flush(encoder), 0);
	append(NULL, encode_ending(START_NS + ms * NSEC_PER_MSEC));
	encoder_free(encoder);
	assert_equal(fclose(file), 0);
}

void story_of_hog_and_web(void)
{
	enum {
		IDLE = 0,
		HOG = 10,
		WEB = 21,
		KID = 30
	};

	story_begin((struct stream_info){ 0 });
	story_task(0, HOG, HOG, "hog", PHASE_ASLEEP, 0);
	story_task(0, WEB, 20, "web", PHASE_ASLEEP, 0);
	story_wake(1, 0, IDLE, HOG, 0);
	story_switch(2, 0, IDLE, LEFT_RUNNABLE, HOG);
	story_event(4, (struct raw_event){ 0, WEB, HOG, .kind = EVENT_WAKING });
	story_event(5, (struct raw_event){ 0, WEB, HOG, .kind = EVENT_WAKEUP });
	story_event(8, (struct raw_event){ 0, WEB, HOG, 1, .kind = EVENT_MIGRATE });
	story_event(10, (struct raw_event){ 0, IDLE, WEB, .other_prio = 110, .cpu = 1 });
	story_switch(13, 1, WEB, LEFT_BLOCKED, IDLE);
	story_task(14, KID, KID, "hog", PHASE_ASLEEP, 0);
	story_event(14, (struct raw_event){ 0, KID, HOG, .kind = EVENT_FORK });
	story_event(14, (struct raw_event){ 0, KID, HOG, .kind = EVENT_WAKEUP_NEW });
	story_switch(20, 0, HOG, LEFT_PREEMPTED, KID);
	story_task(21, KID, KID, "kid\033\xff", PHASE_RUNNING, 0);
	story_event(21, (struct raw_event){ 0, KID, .kind = EVENT_RENAME });
	story_event(21, (struct raw_event){ 0, KID, .kind = EVENT_EXIT });
	story_switch(22, 0, KID, LEFT_DEAD, HOG);
	story_wake(23, 0, HOG, WEB, 1);
	story_switch(24, 1, IDLE, LEFT_RUNNABLE, WEB);
	story_switch(25, 1, WEB, LEFT_SLEEPING, IDLE);
	story_switch(30, 0, HOG, LEFT_SLEEPING, IDLE);
	story_end(40);
}

const char *view_of_story(const char *format, ...)
{
	AUTO_FREE char *command = NULL;
	va_list arguments;

	va_start(arguments, format);
	if (vasprintf(&command, format, arguments) < 0)
		out_of_memory();
	va_end(arguments);
	return text(
		"%s\n",
		run_ok("waitscope %s -i " STORY " >view && sed 's/  */ /g; s/^ //' view", command)
			->out);
}
