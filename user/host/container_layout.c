// SPDX-License-Identifier: BSD-2-Clause
/* The names that container runtimes give their cgroups. docs/containers.md lists them. */
#include "host/container.h"

#include <fnmatch.h>

#include "util/alloc.h"

bool is_container_id(const char *text, size_t length)
{
	return length == CONTAINER_ID_LEN && strspn(text, "0123456789abcdef") == length;
}

static bool ends_with(const char *text, size_t length, const char *suffix)
{
	return length >= strlen(suffix) &&
	       !strncmp(text + length - strlen(suffix), suffix, strlen(suffix));
}

/* ID, PREFIX-ID, PREFIX-ID.scope or SLICE:PREFIX:ID. */
static char *id_in_name(const char *name)
{
	/* The monitors, crio-conmon-ID and libpod-conmon-ID, are outside their containers. */
	static const char *const prefixes[] = { "",	    "docker-", "cri-containerd-",
						"crio-",    "libpod-", "libpod-payload-",
						"nerdctl-", "runc-" };
	size_t length = strlen(name), start;

	if (ends_with(name, length, ".scope"))
		length -= strlen(".scope");
	if (length < CONTAINER_ID_LEN)
		return NULL;
	start = length - CONTAINER_ID_LEN;
	if (!is_container_id(name + start, CONTAINER_ID_LEN))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		if ((strlen(prefixes[i]) == start && ends_with(name, start, prefixes[i])) ||
		    ends_with(name, start, ":"))
			return xasprintf("%.*s", CONTAINER_ID_LEN, name + start);
	}
	return NULL;
}

/* lxc.payload.NAME since LXC 4, lxc.payload/NAME in 3.1, lxc/NAME before and on Proxmox. */
static const char *lxc_name(const char *parent, const char *name)
{
	static const char prefix[] = "lxc.payload.";

	if (!strncmp(name, prefix, strlen(prefix)) && name[strlen(prefix)])
		return name + strlen(prefix);
	return !strcmp(parent, "lxc") || !strcmp(parent, "lxc.payload") ? name : NULL;
}

/* systemd writes a byte that a unit's name cannot hold as \xNN. */
static char *unescaped(const char *text, size_t length)
{
	char *name = xasprintf("%.*s", (int)length, text), *to = name;

	for (const char *from = name; *from; from++) {
		if (!fnmatch("\\\\x[2-9a-f][0-9a-f]*", from, 0)) {
			*to++ = (char)strtol((char[]){ from[2], from[3], 0 }, NULL, 16);
			from += 3;
		} else {
			*to++ = *from;
		}
	}
	*to = '\0';
	return name;
}

/* What systemd-machined knows: containers of systemd-nspawn, and libvirt's guests. */
static char *machine_name(const char *parent, const char *name)
{
	static const char *const units[][2] = { { "machine-", ".scope" },
						{ "systemd-nspawn@", ".service" } };

	for (size_t i = 0; i < ARRAY_SIZE(units) && !fnmatch("machine*.slice", parent, 0); i++) {
		size_t start = strlen(units[i][0]), around = start + strlen(units[i][1]);

		if (strlen(name) > around && !strncmp(name, units[i][0], start) &&
		    ends_with(name, strlen(name), units[i][1]))
			return unescaped(name + start, strlen(name) - around);
	}
	return NULL;
}

bool container_in_path(const char *path, struct container *container)
{
	AUTO_FREE char *copy = xstrdup(path);
	const char *parent = "", *name;

	*container = (struct container){ 0 };
	for (char *rest = copy; (name = strsep(&rest, "/")); parent = name) {
		const char *lxc = lxc_name(parent, name);

		container->name = lxc ? xstrdup(lxc) : machine_name(parent, name);
		container->id = container->name ? xstrdup(container->name) : id_in_name(name);
		if (container->id) {
			container->path_length = name - copy + strlen(name);
			return true;
		}
	}
	return false;
}

size_t pod_path_length(const char *path)
{
	const char *end = strrchr(path, '/');
	AUTO_FREE char *parent = xasprintf("%.*s", end ? (int)(end - path) : 0, path);
	const char *name = strrchr(parent, '/');

	if (!name || !strstr(parent, "kubepods") ||
	    (fnmatch("/pod*", name, 0) && fnmatch("/*-pod*.slice", name, 0)))
		return 0;
	return strlen(parent);
}
