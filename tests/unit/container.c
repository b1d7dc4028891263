// SPDX-License-Identifier: BSD-2-Clause
/* Container layouts and state files, on a made-up host in the test's directory. */
#include <sys/stat.h>
#include <unistd.h>

#include "host/container.h"
#include "test.h"

#define ID_END "456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define ID "0123" ID_END
#define ID2 "0199" ID_END
#define ID3 "db00" ID_END
#define POD "/kubepods/burstable/pod5c1a-77"
#define POD_SLICE "/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod5c1a_77.slice"
#define TASKS "run/containerd/io.containerd.runtime.v2.task/"
#define STORAGE "containers/storage/overlay-containers/"

static void make_parents(const char *path)
{
	for (const char *slash = path; (slash = strchr(slash + 1, '/'));)
		mkdir(text("%.*s", (int)(slash - path), path), 0755);
}

/* Single quotes in @content stand for JSON's double ones. */
static void put(const char *path, const char *content)
{
	char *json = text("%s", content);

	for (char *quote = json; (quote = strchr(quote, '\''));)
		*quote = '"';
	make_parents(path);
	write_file(path, json);
}

static void close_runtimes(void *runtimes)
{
	runtimes_close(runtimes);
}

static struct runtimes *runtimes_at(const char *root)
{
	struct runtimes *runtimes;

	mkdir(root, 0755);
	runtimes = runtimes_open(root);
	at_test_end(close_runtimes, runtimes);
	return runtimes;
}

static const char *name_of(struct runtimes *runtimes, const char *path)
{
	struct container container;
	const char *name;

	if (!container_identify(runtimes, path, &container))
		return "none";
	name = text("%s", container.name);
	container_release(&container);
	return name;
}

TEST(every_layout_gives_its_id, UNIT)
{
	static const char *const paths[] = {
		"/docker/" ID,
		"/system.slice/docker-" ID ".scope",
		"/default/" ID,
		"/system.slice/nerdctl-" ID ".scope",
		"/libpod_parent/libpod-" ID,
		"/machine.slice/libpod-" ID ".scope",
		"/system.slice/web.service/libpod-payload-" ID,
		"/user.slice/user-1000.slice/user@1000.service/user.slice/libpod-" ID ".scope",
		POD "/" ID,
		POD "/crio-" ID,
		POD_SLICE "/cri-containerd-" ID ".scope",
		POD_SLICE "/crio-" ID ".scope",
		POD_SLICE "/docker-" ID ".scope",
		"/system.slice/containerd.service/kubepods-pod5c1a.slice:cri-containerd:" ID,
	};
	struct runtimes *runtimes = runtimes_at(".");

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		struct container container;

		assert_string_equal(name_of(runtimes, paths[i]), "0123456789ab");
		assert_true(
			container_identify(runtimes, text("%s/docker/" ID2, paths[i]), &container));
		assert_string_equal(container.id, ID);
		assert_equal(container.path_length, strlen(paths[i]));
		container_release(&container);
	}
	assert_string_equal(name_of(runtimes, "/lxc.payload.web/system.slice/a.service"), "web");
	assert_string_equal(name_of(runtimes, "/lxc.payload/web"), "web");
	assert_string_equal(name_of(runtimes, "/lxc/101/ns"), "101");
	assert_string_equal(name_of(runtimes, "/machine.slice/machine-my\\x2dbox.scope/payload"),
			    "my-box");
	assert_string_equal(
		name_of(runtimes, "/machine.slice/systemd-nspawn@web-1.service/payload"), "web-1");
}

TEST(monitors_and_parents_are_no_containers, UNIT)
{
	static const char *const paths[] = {
		"/",
		"/docker",
		"/lxc",
		"/machine.slice",
		"/machine.slice/machine-.scope",
		"/lxc.monitor.web",
		"/system.slice/docker.service",
		"/machine.slice/libpod-conmon-" ID ".scope",
		"/machine.slice/machine-libpod_pod_" ID ".slice",
		POD_SLICE "/crio-conmon-" ID ".scope",
		POD,
		"/docker/" ID "0",
		"/docker/" ID_END,
		"/system.slice/var-lib-docker-overlay2-" ID "-merged.mount",
		"(cgroup 12)",
	};
	struct runtimes *runtimes = runtimes_at(".");

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++)
		assert_string_equal(name_of(runtimes, paths[i]), "none");
}

#define CRI_POD \
	"'io.kubernetes.cri.sandbox-namespace':'shop','io.kubernetes.cri.sandbox-name':'cart-7'"
#define CRI_CONTAINER(name) \
	"{'annotations':{" CRI_POD ",'io.kubernetes.cri.container-name':'" name "'}}"

TEST(each_runtime_names_its_containers, UNIT)
{
	static const char *const cases[][3] = {
		{ "var/lib/docker/containers/" ID "/config.v2.json", "{'Name':'/redis'}", "redis" },
		{ "var/lib/docker/100000.100000/containers/" ID "/config.v2.json",
		  "{'Name':'/k8s_app_cart-7_shop_5c1a-77_0'}", "shop/cart-7/app" },
		{ "var/lib/docker/containers/" ID "/config.v2.json", "{'Name':'/k8s_tools'}",
		  "k8s_tools" },
		{ "data/docker/containers/" ID "/config.v2.json", "{'Name':'/moved'}", "moved" },
		{ "home/ann/.local/share/docker/containers/" ID "/config.v2.json",
		  "{'Name':'/own'}", "own" },
		{ TASKS "k8s.io/" ID "/config.json", CRI_CONTAINER("app"), "shop/cart-7/app" },
		{ "run/k3s/containerd/io.containerd.runtime.v2.task/k8s.io/" ID "/config.json",
		  "{'annotations':{" CRI_POD "}}", "shop/cart-7/POD" },
		{ TASKS "default/" ID "/config.json", "{'annotations':{'nerdctl/name':'web'}}",
		  "web" },
		{ "run/" STORAGE ID "/userdata/config.json",
		  "{'annotations':{'io.kubernetes.pod.namespace':'a','io.kubernetes.pod.name':'b',"
		  "'io.kubernetes.container.name':'c'}}",
		  "a/b/c" },
		{ "var/lib/" STORAGE "containers.json",
		  "[{'id':'" ID2 "','names':['x']},{'id':'" ID "','names':['pg']}]", "pg" },
		{ "var/lib/" STORAGE "volatile-containers.json",
		  "[{'id':'" ID "','names':['k8s_POD_cart-7_shop_5c1a-77_0']}]",
		  "shop/cart-7/POD" },
		{ "home/ann/.local/share/" STORAGE "containers.json",
		  "[{'id':'" ID "','names':['pg']}]", "pg" },
		/* Cut short, or of another shape. */
		{ "var/lib/docker/containers/" ID "/config.v2.json", "{'Name':'/red",
		  "0123456789ab" },
		{ "var/lib/docker/containers/" ID "/config.v2.json", "{'Name':7}", "0123456789ab" },
		{ "var/lib/" STORAGE "containers.json", "[null,3,{'id':'" ID "'}]",
		  "0123456789ab" },
		{ "var/lib/" STORAGE "containers.json", "{}", "0123456789ab" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		put(text("%zu/%s", i, cases[i][0]), cases[i][1]);
		put(text("%zu/etc/docker/daemon.json", i), "{'data-root':'/data/docker'}");
		assert_string_equal(name_of(runtimes_at(text("%zu", i)), "/user.slice/" ID),
				    cases[i][2]);
	}
}

TEST(a_pipe_in_place_of_a_state_file_does_not_block, UNIT)
{
	const char *path = "var/lib/" STORAGE "containers.json";

	make_parents(path);
	assert_equal(mkfifo(path, 0600), 0);
	assert_string_equal(name_of(runtimes_at("."), "/libpod-" ID), "0123456789ab");
}

TEST(runc_state_places_a_container_anywhere, UNIT)
{
	struct runtimes *runtimes = runtimes_at(".");

	put("run/runc/old/state.json",
	    "{'cgroup_paths':{'':'/sys/fs/cgroup/unified/b','cpu':'/sys/fs/cgroup/cpu,cpuacct/a/b'}}");
	put("run/containerd/runc/default/new/state.json",
	    "{'cgroup_paths':{'':'/sys/fs/cgroup/c'}}");
	put("run/runc/rootless/state.json", "{'cgroup_paths':{'cpu':'/sys/fs/cgroup/cpu/'}}");
	make_parents("run/runc/starting/");
	assert_string_equal(name_of(runtimes, "/a/b"), "old");
	assert_string_equal(name_of(runtimes, "/a/b/inner"), "old");
	assert_string_equal(name_of(runtimes, "/c"), "new");
	assert_string_equal(name_of(runtimes, "/system.slice/runc-starting.scope"), "starting");
	assert_string_equal(name_of(runtimes, "/a"), "none");
	assert_string_equal(name_of(runtimes, "/a/bb"), "none");
	put("run/runc/starting/state.json", "{'cgroup_paths':{'':'/sys/fs/cgroup/a/bb'}}");
	assert_string_equal(name_of(runtimes, "/a/bb"), "starting");
}

/* The cgroups that @wanted stands for, each after a space. */
static const char *found(struct runtimes *runtimes, const char *wanted)
{
	const char *all = "";
	char **paths = NULL;
	size_t count = 0;

	if (container_find(runtimes, &(struct hierarchy){ .mount = "cg" }, wanted, &paths, &count))
		return "error";
	for (size_t i = 0; i < count; i++) {
		all = text("%s %s", all, paths[i]);
		free(paths[i]);
	}
	free(paths);
	return all;
}

TEST(users_name_containers_in_several_ways, UNIT)
{
	struct runtimes *runtimes = runtimes_at(".");

	make_parents("cg" POD "/" ID "/inner/");
	make_parents("cg" POD "/" ID2 "/");
	make_parents("cg/docker/" ID3 "/");
	make_parents("cg/lxc.payload.db/");
	put(TASKS "k8s.io/" ID "/config.json", CRI_CONTAINER("app"));
	put(TASKS "k8s.io/" ID2 "/config.json", CRI_CONTAINER("proxy"));
	assert_string_equal(found(runtimes, "shop/cart-7/app"), " " POD "/" ID);
	assert_string_equal(found(runtimes, "proxy"), " " POD "/" ID2);
	assert_string_equal(found(runtimes, "shop/cart-7"), " " POD);
	assert_string_equal(found(runtimes, "012"), " " POD "/" ID);
	assert_string_equal(found(runtimes, ID3), " /docker/" ID3);
	assert_string_equal(found(runtimes, "db"), " /lxc.payload.db");
	make_parents("cg/libpod-aa11" ID_END "/");
	make_parents("cg/libpod-bb22" ID_END "/");
	put("var/lib/" STORAGE "containers.json", "[{'id':'aa11" ID_END "','names':['pg']}]");
	assert_string_equal(found(runtimes, "pg"), " /libpod-aa11" ID_END);
	put("var/lib/" STORAGE "containers.json", "[{'id':'bb22" ID_END "','names':['pg']}]");
	assert_string_equal(found(runtimes, "pg"), " /libpod-bb22" ID_END);
	assert_string_equal(found(runtimes, "01"), "error");
	assert_string_equal(found(runtimes, "shop/cart"), "error");
	assert_string_equal(found(runtimes, ""), "error");
	assert_equal(pod_path_length(POD_SLICE "/crio-" ID ".scope"), strlen(POD_SLICE));
	assert_equal(pod_path_length("/pods/" ID), 0);
}
