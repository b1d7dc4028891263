// SPDX-License-Identifier: BSD-2-Clause
/* Parses perf's event syntax: NAME:MODIFIERS, SYSTEM:TRACEPOINT, and PMU/TERM,../MODIFIERS. */
#include "stat/events.h"

#include <errno.h>
#include <glob.h>

#include "host/tracing.h"
#include "util/alloc.h"

#define MODIFIERS "ukh"

/* One event of the list, cut into its parts. */
struct request {
	const char *text;  /* all of it */
	const char *head;  /* an event, or a PMU */
	const char *terms; /* between the slashes, less the two below */
	const char *modifiers;
	const char *label; /* name=LABEL */
	bool percore;
};

static const struct event_code no_code = { TYPE_NONE, 0, NO_FIGURE };

bool event_is_time(const struct stat_event *event)
{
	return event->code.figure == SCHED_CLOCK || event->code.figure == SCHED_DELAY ||
	       (event->code.type == PERF_TYPE_SOFTWARE &&
		event->code.config == PERF_COUNT_SW_CPU_CLOCK);
}

/* The event of that name, made if need be. @pmu is set if it is shown apart from its like. */
static struct stat_event *event_for(struct event_list *list, const struct request *request,
				    const char *name, struct event_code code, const struct pmu *pmu)
{
	struct stat_event *event;

	for (size_t i = 0; i < list->nr_events; i++) {
		if (!strcmp(list->events[i].name, name))
			return &list->events[i];
	}
	event = array_push(list->events, list->nr_events);
	*event =
		(struct stat_event){ xstrdup(name), code, .scale = 1, .percore = request->percore };
	event->variant = xasprintf("%s%s%s%s%s", pmu ? ":" : "", pmu ? pmu->name : "",
				   *request->modifiers ? ":" : "", request->modifiers,
				   request->percore ? ":percore" : "");
	return event;
}

static char *add_counter(struct event_list *list, const struct request *request,
			 struct stat_event *event, struct perf_event_attr attr,
			 const struct pmu *pmu)
{
	size_t index = event - list->events;

	if (*request->modifiers) {
		attr.exclude_user = !strchr(request->modifiers, 'u');
		attr.exclude_kernel = !strchr(request->modifiers, 'k');
		attr.exclude_hv = !strchr(request->modifiers, 'h');
	}
	for (size_t i = 0; i < list->nr_counters; i++) {
		const struct counter *other = &list->counters[i];

		if (other->event != index || (pmu && other->pmu && other->pmu != pmu))
			continue;
		/* An event that is asked for twice counts once. */
		if (other->attr.type == attr.type && other->attr.config == attr.config &&
		    other->attr.config1 == attr.config1 && other->attr.config2 == attr.config2 &&
		    other->attr.exclude_user == attr.exclude_user &&
		    other->attr.exclude_kernel == attr.exclude_kernel)
			return NULL;
		return xasprintf("two events are named \"%s\": rename one", event->name);
	}
	if (event->code.figure != NO_FIGURE)
		return xasprintf("two events are named \"%s\": rename one", event->name);
	event->hardware = attr.type != PERF_TYPE_SOFTWARE && attr.type != PERF_TYPE_TRACEPOINT;
	event->partial = pmu && pmu->has_cpus;
	*array_push(list->counters, list->nr_counters) = (struct counter){ index, attr, pmu };
	return NULL;
}

/* As in perf, the kinds of core stay apart unless asked, and other PMUs merge unless asked. */
static struct stat_event *event_on_pmu(struct event_list *list, const struct request *request,
				       struct event_code code, const struct pmu *pmu)
{
	bool apart = pmu->core ? list->pmus.nr_core > 1 && !list->hybrid_merge : list->no_merge;
	bool named = !strcmp(request->head, pmu->name);
	const char *body = request->terms && *request->terms ? request->terms : request->head;
	AUTO_FREE char *name = NULL;

	if (!apart || named)
		name = xstrdup(request->label ?: request->text);
	else if (request->label)
		name = xasprintf("%s [%s]", request->label, pmu->name);
	else
		name = xasprintf("%s/%s%s/%s", pmu->name, body, request->percore ? ",percore" : "",
				 request->modifiers);
	return event_for(list, request, name, code,
			 apart || (named && list->pmus.nr_core > 1) ? pmu : NULL);
}

static char *add_on_core(struct event_list *list, const struct request *request,
			 struct event_code code, const struct pmu *pmu)
{
	struct perf_event_attr attr = { .type = code.type, .config = code.config };

	if (list->pmus.nr_core > 1 && code.type == PERF_TYPE_RAW)
		attr.type = pmu->type;
	else if (list->pmus.nr_core > 1)
		attr.config |= (u64)pmu->type << PERF_PMU_TYPE_SHIFT;
	return add_counter(list, request, event_on_pmu(list, request, code, pmu), attr, pmu);
}

static char *add_generic(struct event_list *list, const struct request *request,
			 struct event_code code)
{
	struct stat_event *event;
	char *problem = NULL;

	if (event_code_needs_core_pmu(code) && list->pmus.nr_core) {
		for_each_pmu(pmu, &list->pmus)
		{
			if (pmu->core && !problem)
				problem = add_on_core(list, request, code, pmu);
		}
		return problem;
	}
	if (*request->modifiers && (code.type == TYPE_NONE || code.figure == SCHED_CLOCK))
		return xasprintf("%s cannot tell user from kernel mode: drop the \"%s\"",
				 request->head, request->modifiers);
	if (*request->modifiers)
		code.figure = NO_FIGURE;
	event = event_for(list, request, request->label ?: request->text, code, NULL);
	if (code.figure == NO_FIGURE)
		return add_counter(
			list, request, event,
			(struct perf_event_attr){ .type = code.type, .config = code.config }, NULL);
	return event->code.figure == code.figure
		       ? NULL
		       : xasprintf("two events are named \"%s\": rename one", event->name);
}

/* Applies "event=0x3c,edge": each term is a field, and 1 if it has no value. */
static char *set_fields(const struct pmu *pmu, const char *terms, struct perf_event_attr *attr)
{
	AUTO_FREE char *copy = xstrdup(terms);

	for_each_element(term, copy) {
		char *text = term, *field = strsep(&text, "="), *end = "";
		u64 value;
		int error;

		errno = 0;
		value = text ? strtoull(text, &end, 0) : 1;
		if (*end || end == text || errno)
			return xasprintf("\"%s\" is no number for %s", text, field);
		error = pmu_set_field(pmu, field, value, attr);
		if (error == -ERANGE)
			return xasprintf("%s is too large for %s of %s", text, field, pmu->name);
		if (error)
			return xasprintf(
				"%s has no event or field \"%s\": %s lists them under events "
				"and format",
				pmu->name, field, pmu->dir);
	}
	return NULL;
}

/* The first of the @terms may name an event, whose fields the others then change. */
static char *add_on_pmu(struct event_list *list, const struct request *request, const char *terms,
			const struct pmu *pmu)
{
	AUTO_FREE char *first = xstrdup(terms);
	char *rest = first, *name = strsep(&rest, ","), *problem;
	AUTO_FREE char *fields = pmu_event_file(pmu, name, "");
	AUTO_FREE char *scale = pmu_event_file(pmu, name, ".scale");
	struct perf_event_attr attr = { .type = pmu->type };
	struct stat_event *event;
	struct event_code code;

	if (pmu->core && !rest && event_code_named(name, &code) && event_code_needs_core_pmu(code))
		return add_on_core(list, request, code, pmu);
	problem = set_fields(pmu, fields ?: terms, &attr);
	if (!problem && fields && rest)
		problem = set_fields(pmu, rest, &attr);
	if (problem)
		return problem;
	event = event_on_pmu(list, request, no_code, pmu);
	event->scale = scale ? strtod(scale, NULL) : 1;
	if (!event->unit)
		event->unit = pmu_event_file(pmu, name, ".unit");
	return add_counter(list, request, event, attr, pmu);
}

/* The head is a PMU if there are terms, and else an event that any PMU may have. */
static char *add_on_pmus(struct event_list *list, const struct request *request)
{
	bool has_terms = request->terms && *request->terms, found = false;

	for_each_pmu(pmu, &list->pmus)
	{
		AUTO_FREE char *fields = pmu_event_file(pmu, request->head, "");
		char *problem;

		if (has_terms ? !pmu_matches(pmu, request->head) : !fields)
			continue;
		found = true;
		problem =
			add_on_pmu(list, request, has_terms ? request->terms : request->head, pmu);
		if (problem)
			return problem;
	}
	if (found)
		return NULL;
	if (has_terms)
		return xasprintf("no PMU \"%s\": " PMU_DIR " lists them", request->head);
	return xasprintf("no event \"%s\": \"waitscope stat --help\" lists the kinds",
			 request->head);
}

/* @path ends with SYSTEM/NAME/id. */
static char *add_tracepoint(struct event_list *list, const struct request *request, char *path)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT };
	const char *system = strsep(&path, "/"), *name = strsep(&path, "/");
	int id = tracepoint_id(system, name);
	AUTO_FREE char *label =
		xasprintf("%s:%s%s%s%s", system, name, request->percore ? "/percore/" : "",
			  *request->modifiers && !request->percore ? ":" : "", request->modifiers);

	if (id < 0)
		return xasprintf("cannot read the id of %s: %s", label, strerror(-id));
	attr.config = id;
	return add_counter(list, request,
			   event_for(list, request, request->label ?: label, no_code, NULL), attr,
			   NULL);
}

static char *add_tracepoints(struct event_list *list, const struct request *request)
{
	const char *dir = tracing_dir(), *colon = strchr(request->head, ':');
	AUTO_FREE char *pattern = NULL;
	char *problem = NULL;
	glob_t found;

	if (!dir)
		return xasprintf("cannot look up \"%s\" in tracefs (%m): run waitscope as root",
				 request->head);
	pattern = xasprintf("%s/events/%.*s/%s/id", dir, (int)(colon - request->head),
			    request->head, colon + 1);
	if (glob(pattern, 0, NULL, &found))
		problem = xasprintf("no tracepoint \"%s\": /sys/kernel/tracing/available_events "
				    "lists them for root",
				    request->head);
	for (size_t i = 0; !problem && i < found.gl_pathc; i++)
		problem = add_tracepoint(list, request,
					 found.gl_pathv[i] + strlen(dir) + strlen("/events/"));
	globfree(&found);
	return problem;
}

/* Takes the terms that are ours out of @terms, and copies the PMU's to @others. */
static void take_terms(struct request *request, char *terms, char *others)
{
	request->terms = others;
	for_each_element(term, terms) {
		if (!strcmp(term, "percore") || !strcmp(term, "percore=1"))
			request->percore = true;
		else if (!strncmp(term, "name=", strlen("name=")) && term[strlen("name=")])
			request->label = term + strlen("name=");
		else if (*term && strcmp(term, "percore=0") != 0)
			others +=
				sprintf(others, "%s%s", others == request->terms ? "" : ",", term);
	}
}

/* A colon also stands between a tracepoint's system and its name. */
static void take_modifiers(struct request *request, char *head)
{
	char *colon = strrchr(head, ':');
	struct event_code code;

	if (!colon)
		return;
	*colon = '\0';
	if (strchr(head, ':') || event_code_named(head, &code) ||
	    (colon[1] && !colon[1 + strspn(colon + 1, MODIFIERS)]))
		request->modifiers = colon + 1;
	else
		*colon = ':';
}

static char *add_request(struct event_list *list, const char *text)
{
	AUTO_FREE char *copy = xstrdup(text);
	AUTO_FREE char *others = xcalloc(strlen(text) + 1, 1);
	char *rest = copy, *head = strsep(&rest, "/"), *terms = strsep(&rest, "/");
	struct request request = { text, head, .modifiers = rest ? rest + (*rest == ':') : "" };
	struct event_code code;

	if (strpbrk(text, "{}"))
		return xstrdup("groups in braces are not supported: list the events without them");
	if (!*head)
		return xstrdup("an event has no name: look for a stray comma or slash");
	if (terms && !rest)
		return xasprintf("\"%s\" lacks its closing slash", text);
	if (terms)
		take_terms(&request, terms, others);
	else
		take_modifiers(&request, head);
	if (request.modifiers[strspn(request.modifiers, MODIFIERS)])
		return xasprintf("\"%s\" of %s is no modifier here: use u, k or h",
				 request.modifiers, head);
	if (!event_code_named(head, &code) && !strchr(head, ':'))
		return add_on_pmus(list, &request);
	if (*others)
		return xasprintf("%s takes only the terms percore and name=, not \"%s\"", head,
				 others);
	return strchr(head, ':') ? add_tracepoints(list, &request)
				 : add_generic(list, &request, code);
}

char *event_list_parse(struct event_list *list, const char *text)
{
	AUTO_FREE char *copy = xstrdup(text);
	bool in_terms = false;

	for (char *start = copy, *at = copy;; at++) {
		bool is_last = !*at;
		char *problem;

		in_terms ^= *at == '/';
		if (!is_last && (*at != ',' || in_terms))
			continue;
		*at = '\0';
		problem = add_request(list, start + strspn(start, " "));
		if (problem || is_last)
			return problem;
		start = at + 1;
	}
}

void event_list_add_defaults(struct event_list *list)
{
	free(event_list_parse(list, "task-clock,sched-delay,context-switches,voluntary-switches,"
				    "involuntary-switches,wakeups,cpu-migrations,page-faults"));
	if (list->pmus.nr_core)
		free(event_list_parse(list, "cycles,instructions,branches,branch-misses"));
}

void event_list_free(struct event_list *list)
{
	for (size_t i = 0; i < list->nr_events; i++) {
		free(list->events[i].name);
		free(list->events[i].variant);
		free(list->events[i].unit);
	}
	free(list->events);
	free(list->counters);
	pmus_free(&list->pmus);
}
