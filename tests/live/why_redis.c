// SPDX-License-Identifier: BSD-2-Clause
/* `why` on a real redis-server under runc, in the four situations of docs/why.md. */
#include "why_checks.h"

static void delete_container(void *name)
{
	AUTO_FREE char *command = xasprintf("runc delete -f %s 2>/dev/null", (char *)name);

	/* NOLINTNEXTLINE(cert-env33-c): no job can start once the test has ended */
	if (system(command) < 0)
		perror("runc delete");
}

/* runc's default container, which runs the host's programs and shares the test's directory. */
static const char *run_container(const char *role, const char *command, const char *ready)
{
	const char *name = text("%s-%d", role, getpid());

	run_ok("mkdir -p %1$s/rootfs && ln -s usr/bin usr/lib usr/lib64 %1$s/rootfs && "
	       "runc spec -b %1$s && sed -i -e '/\"terminal\"/s/true/false/' "
	       "-e 's|\"sh\"$|\"sh\", \"-c\", \"%2$s\"|' "
	       "-e 's|\"linux\": {|& \"cgroupsPath\": \"/waitscope-%1$s\",|' "
	       "-e 's|\"mounts\": \\[|& {\"destination\": \"/usr\", \"source\": \"/usr\", "
	       "\"options\": [\"rbind\", \"ro\"]}, {\"destination\": \"/test\", "
	       "\"source\": \"..\", \"options\": [\"bind\"]},|' %1$s/config.json",
	       name, command);
	at_test_end(delete_container, (void *)name);
	job_await(job_start("runc run --no-new-keyring -b %1$s %1$s", name), ready);
	return name;
}

static struct json_object *why_of(const char *container)
{
	return why_report(
		run("%s", favoured(text("waitscope why -j -d 1 --container %s", container))));
}

TEST(redis_under_runc_four_ways, HOST)
{
	const char *redis = run_container(
		"redis", "exec redis-server --port 0 --unixsocket /test/socket", "eady to accept");
	long last_cpu = sysconf(_SC_NPROCESSORS_ONLN) - 1;
	struct json_object *report;
	struct idleness idleness;
	struct job *client;
	const char *hog;

	/* Each request keeps redis busy, and leaves the client and its CPU nearly idle. */
	client =
		job_start("%s", favoured(text("taskset -c %ld redis-benchmark -s socket -c 4 -l -q "
					      "eval 'for i=1,100000 do end' 0",
					      last_cpu)));
	job_await(client, "rps");
	run_ok("runc update --cpu-share 262144 --cpuset-cpus 0 %s", redis);
	assert_cause(why_of(redis), "none");

	run_ok("runc update --cpu-period 100000 --cpu-quota 20000 %s", redis);
	report = why_of(redis);
	assert_cause(report, "quota");
	assert_string_equal(string(report, "evidence/limit_cgroup"), text("/waitscope-%s", redis));

	hog = run_container("hog",
			    "for n in $(seq $(($(nproc) * 2))); do sha1sum /dev/zero \\& done; "
			    "echo up; wait",
			    "up");
	run_ok("runc update --cpu-quota -1 --cpu-share 8192 --cpuset-cpus 0-%ld %s", last_cpu,
	       redis);
	run_ok("runc update --cpu-share 32768 %s", hog);
	report = why_of(redis);
	assert_cause(report, "neighbour");
	assert_string_equal(string(report, "evidence/neighbour/container"), hog);
	assert_string_equal(string(report, "holder_cgroups/0/name"), hog);
	assert_at_least(number(report, "evidence/neighbour_weight/weight"),
			2 * number(report, "evidence/own_weight/weight"));

	run_ok("%s", favoured(text("runc update --cpuset-cpus 0 %s", hog)));
	run_ok("runc update --cpuset-cpus 0 %s", redis);
	idleness = idleness_beside(0);
	report = why_of(redis);
	assert_pinned_behind(report, "sha1sum", idleness);
	assert_string_equal(string(report, "evidence/neighbour/container"), hog);
}
