// SPDX-License-Identifier: BSD-2-Clause
/* --container and --per-container: with real runc, and with Docker's layout on cgroup v1 and v2. */
#include <sys/stat.h>
#include <unistd.h>

#include "live.h"

#define ID_END "456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

static void delete_container(void *name)
{
	AUTO_FREE char *command = xasprintf("runc delete -f %s 2>/dev/null", (char *)name);

	/* NOLINTNEXTLINE(cert-env33-c): no job can start once the test has ended */
	if (system(command) < 0)
		perror("runc delete");
}

#define BIND(path) \
	"{\"destination\":\"" path "\",\"source\":\"" path "\",\"options\":[\"rbind\",\"ro\"]}"

/* A bundle, in the directory of the container's name, that runs @command on the host's programs. */
static const char *bundle(const char *role, const char *command, bool privileged)
{
	const char *name = text("%s-%d", role, getpid());
	const char *powers = privileged ? "[\"CAP_SYS_ADMIN\",\"CAP_SYS_PTRACE\",\"CAP_SYS_NICE\","
					  "\"CAP_BPF\",\"CAP_PERFMON\",\"CAP_DAC_READ_SEARCH\"]"
					: "[]";

	run_ok("mkdir -p %1$s/root/bin.d && cp \"$(command -v load)\" \"$(command -v waitscope)\" "
	       "%1$s/root/bin.d && ln -s usr/bin usr/lib usr/lib64 %1$s/root",
	       name);
	write_file(text("%s/config.json", name),
		   text("{\"ociVersion\":\"1.0.2\",\"root\":{\"path\":\"root\"},"
			"\"process\":{\"cwd\":\"/\",\"env\":[\"PATH=/bin.d:/usr/bin\"],"
			"\"args\":[\"sh\",\"-c\",\"%s\"],"
			"\"capabilities\":{\"bounding\":%s,\"effective\":%s,\"permitted\":%s}},"
			"\"mounts\":[{\"destination\":\"/proc\",\"type\":\"proc\"},"
			"{\"destination\":\"/dev\",\"type\":\"tmpfs\"}," BIND("/usr") "," BIND(
				"/sys") "],"
					"\"linux\":{\"cgroupsPath\":\"/waitscope-%d-%c\","
					"\"namespaces\":[{\"type\":\"mount\"}%s]}}",
			command, powers, powers, powers, getpid(), role[0],
			privileged ? "" : ",{\"type\":\"pid\"}"));
	at_test_end(delete_container, (void *)name);
	return name;
}

static struct job *start_container(const char *name)
{
	return job_start("runc run --no-new-keyring -b %1$s %1$s", name);
}

#define SERVICE "echo up; exec load cycle 100000 50 1000"

TEST(runc_containers_keep_their_names_as_they_come_and_go, HOST)
{
	const char *early = bundle("early", SERVICE, false);
	const char *brief = bundle("brief", "exec load cycle 50 50 1000", false);
	struct job *service = job_await(start_container(early), "up");
	struct job *all = tracer_start("latency --per-container -j");
	struct job *one = tracer_start("latency --container %s --per-thread -j", early);
	struct json_object *report;

	expect_status(job_wait(start_container(brief)), 0);
	run_ok("runc kill %s KILL", early);
	job_wait(service);

	report = report_of(job_stop(all, SIGINT));
	assert_string_equal(string(report, "group"), "container");
	assert_string_equal(string(row_named(report, early), "container"), early);
	assert_at_least(
		number(row_named(report, brief), "delay/count") + number(report, "lost/total"), 50);
	assert_false(has(row_named(report, "(host)"), "container"));

	report = report_of(job_stop(one, SIGINT));
	assert_equal(length(report, "rows"), 1);
	assert_string_equal(string(row_named(report, "load"), "container"), early);
	assert_contains(string(report, "notes/0"), text("%s ended", early));
}

/* The shell that unshare starts is process 1 of the host that the tracer's container sees. */
TEST(a_privileged_container_sees_the_names_of_the_others, HOST)
{
	const char *service = bundle("service", SERVICE, false);
	const char *tracer = bundle(
		"tracer",
		text("waitscope latency --container %s --per-container -d 0.3 -j", service), true);
	struct json_object *report;
	struct job *job;

	job = job_await(start_container(service), "up");
	report = report_of(run(
		"unshare -pf --mount-proc sh -c 'runc run --no-new-keyring -b %1$s %1$s; exit $?'",
		tracer));
	assert_equal(length(report, "rows"), 1);
	assert_at_least(number(row_named(report, service), "delay/count"), 1);
	run_ok("runc kill %s KILL", service);
	job_wait(job);
}

/* Docker writes a container's state before it makes the cgroup. */
static struct test_cgroup docker_container(const char *id, const char *name)
{
	if (name) {
		run_ok("mkdir -p var/lib/docker/containers/%s", id);
		write_file(text("var/lib/docker/containers/%s/config.v2.json", id),
			   text("{\"Name\":\"/%s\"}", name));
	}
	return cpu_cgroup(text("slice/docker-%s.scope", id));
}

TEST(docker_names_outlast_their_state_files, EVERYWHERE)
{
	struct test_cgroup web, late, nameless;
	struct json_object *report;
	struct job *all, *one;

	cpu_cgroup("slice");
	web = docker_container("aa11" ID_END, "web");
	nameless = docker_container("aa22" ID_END, NULL);
	all = job_await(
		job_start("env WAITSCOPE_HOST_ROOT=. waitscope latency --per-container -j -I 50"),
		"tracing");
	one = job_await(
		job_start(
			"env WAITSCOPE_HOST_ROOT=. waitscope latency --container aa11456 --per-cgroup -j"),
		"tracing");
	late = docker_container("bb33" ID_END, "late");
	run_ok("%s", inside(late, "load cycle 10"));
	job_await(all, "\"container\":\"late\",\"container_id\":\"bb33" ID_END "\"");
	assert_contains(
		expect_status(run("env WAITSCOPE_HOST_ROOT=. waitscope latency --container aa"), 1)
			->err,
		"aa22456789ab, web");
	run_ok("rm -r var");
	run_ok("%s", inside(web, "load cycle 10"));
	run_ok("%s", inside(nameless, "load cycle 10"));

	assert_contains(job_stop(all, SIGINT)->out, "\"name\":\"web\"");
	assert_contains(all->out, "\"name\":\"aa22456789ab\"");
	report = report_of(job_stop(one, SIGINT));
	assert_equal(length(report, "rows"), 1);
	assert_string_equal(string(report, "rows/0/container"), "web");
	assert_string_equal(string(report, "rows/0/cgroup"), web.path);
}

/* Joins the cgroup at once, as a runtime would, and goes on until the tracer has seen it. */
static void run_until_seen(struct job *tracer, struct test_cgroup cgroup, const char *name)
{
	struct job *load = job_start("%s", inside(cgroup, text("load -n %s cycle 100000", name)));

	job_await(tracer, text("\"name\":\"%s\"", name));
	job_stop(load, SIGKILL);
}

TEST(a_restart_is_followed_by_name_and_by_path, EVERYWHERE)
{
	struct test_cgroup web, service = cpu_cgroup("service");
	struct job *by_name, *by_path, *early;

	cpu_cgroup("slice");
	web = docker_container("aa11" ID_END, "web");
	by_name = job_await(
		job_start("env WAITSCOPE_HOST_ROOT=. waitscope latency --container aa -j -I 50"),
		"tracing");
	by_path = tracer_start("stat -c %s --per-comm -j -I 50", service.dir);
	run_ok("rmdir %s", web.dir);
	job_await(by_name, "web ended");
	run_ok("%s", inside(docker_container("aa22" ID_END, "db"), "load -n stranger cycle 10"));
	run_until_seen(by_name, docker_container("bb33" ID_END, "web"), "second");
	assert_contains(job_stop(by_name, SIGINT)->out, "web restarted 1 time,");
	assert_lacks(by_name->out, "stranger");

	/* A task that gets there before the tracer has heard of the cgroup. */
	kill(by_path->pid, SIGSTOP);
	run_ok("rmdir %1$s && mkdir %1$s", service.dir);
	early = job_await(job_start("%s", inside(service, "sh -c 'echo in; exec sleep 1000'")),
			  "in");
	kill(by_path->pid, SIGCONT);
	job_await(by_path, "\"name\":\"sleep\"");
	job_stop(early, SIGKILL);
	run_ok("rmdir %1$s && mkdir %1$s", service.dir);
	run_until_seen(by_path, service, "third");
}

/* It has its file of types from the moment that it begins to load. */
TEST(a_restart_during_start_up_is_followed, GUEST_6_12)
{
	struct test_cgroup service = cpu_cgroup("service");
	struct job *tracer = job_start("waitscope latency -c %s -j -I 50", service.dir);

	run_ok("sh -c 'until ls -l /proc/%1$d/fd | grep -q memfd:types; do :; done; kill -STOP %1$d'",
	       tracer->pid);
	run_ok("rmdir %1$s && mkdir %1$s", service.dir);
	kill(tracer->pid, SIGCONT);
	run_until_seen(tracer, service, "second");
	job_await(tracer, "restarted 1 time");
}

static struct test_cgroup pod_container(const char *pod, const char *id)
{
	cpu_cgroup(text("kubepods/%s", pod));
	run_ok("mkdir -p var/lib/docker/containers/%s", id);
	write_file(text("var/lib/docker/containers/%s/config.v2.json", id),
		   "{\"Name\":\"/k8s_app_db-0_shop_5c1a_0\"}");
	return cpu_cgroup(text("kubepods/%s/%s", pod, id));
}

TEST(a_pod_that_is_made_anew_is_followed, HOST)
{
	struct test_cgroup top = cpu_cgroup("kubepods"), old = pod_container("pod1", "aa11" ID_END);
	struct job *tracer = job_await(
		job_start(
			"env WAITSCOPE_HOST_ROOT=. waitscope latency --container shop/db-0 -j -I 50"),
		"tracing");
	struct job *within = job_await(
		job_start(
			"env WAITSCOPE_HOST_ROOT=. waitscope latency --container shop/db-0/app -c %s -j -I 50",
			top.dir),
		"tracing");
	struct test_cgroup new = pod_container("pod2", "bb22" ID_END);

	run_ok("rmdir %s %s/pod1", old.dir, top.dir);
	run_until_seen(within, new, "app");
	run_until_seen(tracer, cpu_cgroup("kubepods/pod2/cc33" ID_END), "sidecar");
	job_await(tracer, "shop/db-0 restarted");
}

static struct job *start_in(struct test_cgroup cgroup, const char *name)
{
	return job_await(job_start("%s", inside(cgroup, text("load -n %s crowd 1 1000000", name))),
			 "crowd is up");
}

/* The id of "web" starts with "db". */
TEST(a_recording_takes_a_name_as_a_live_trace_does, HOST)
{
	struct json_object *report;

	cpu_cgroup("slice");
	start_in(docker_container("db11" ID_END, "web"), "in-web");
	start_in(docker_container("db22" ID_END, "db"), "in-db");
	run_ok("env WAITSCOPE_HOST_ROOT=. waitscope record -d 50ms");
	report = report_of(run("waitscope latency -i waitscope.data --container db -j"));
	assert_non_null(find_row(report, "name", "in-db"));
	assert_null(find_row(report, "name", "in-web"));
	assert_contains(
		expect_status(run("waitscope latency -i waitscope.data --container d"), 1)->err,
		"could be any of");
}

TEST(a_missing_container_is_an_error, HOST)
{
	struct test_cgroup elsewhere = cpu_cgroup("elsewhere"), slice = cpu_cgroup("slice");

	docker_container("cc44" ID_END, NULL);
	assert_contains(expect_status(run("waitscope latency --container no-such"), 1)->err,
			"no container \"no-such\"");
	assert_contains(
		expect_status(run("waitscope latency --container cc44 -c %s", elsewhere.dir), 1)
			->err,
		"not within");
	run_ok("waitscope latency --container cc44 -c %s -- true", slice.dir);
	assert_contains(
		expect_status(run("waitscope latency -c docker-cc44" ID_END ".scope"), 1)->err,
		text("such as %s/docker-cc44", slice.path));
}
