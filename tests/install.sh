#!/bin/sh
# SPDX-License-Identifier: BSD-2-Clause
# Each form in which waitscope travels installs outside the checkout, and does the main job there.
set -eu

version=${1:?usage: tests/install.sh VERSION}
top=$(realpath "$(dirname "$0")/..")
build=$(realpath "${B:-build}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset B MAKEFLAGS MAKELEVEL

traces() {
	(cd / && "$top/tools/as-root" "$1" latency -j -- sleep 0.05) | grep -q '"name":"sleep"'
}

# Builds the sources in that directory, installs them, and removes them before tracing.
installs_from() {
	make -s -C "$1" -j"$(nproc)" CFLAGS=-O0 install PREFIX="$work/prefix" >/dev/null
	mv "$1" "$work/away"
	traces "$work/prefix/sbin/waitscope"
	test -s "$work/prefix/share/man/man8/waitscope-latency.8"
	make -s -C "$work/away" uninstall PREFIX="$work/prefix"
	test -z "$(find "$work/prefix" -type f)"
	rm -rf "$work/away"
}

tarball() {
	tar -C "$work" -xf "$build/waitscope-$version.tar.gz"
	installs_from "$work/waitscope-$version"
}

clone() {
	git clone -q "file://$top" "$work/clone"
	installs_from "$work/clone"
}

# dpkg installs it in a root of its own, which knows this machine's packages for the dependencies.
package() {
	deb=$(echo "$build/waitscope_${version}_"*.deb)
	lintian --fail-on error,warning "$deb"
	mkdir -p "$work/root/var/lib/dpkg/info" "$work/root/var/lib/dpkg/updates"
	cp /var/lib/dpkg/status "$work/root/var/lib/dpkg/"
	cp /var/lib/dpkg/info/format "$work/root/var/lib/dpkg/info/"
	PATH=$PATH:/usr/sbin dpkg --force-not-root --log=/dev/null --root="$work/root" -i "$deb" \
		>"$work/log" 2>&1 || { cat "$work/log" && false; }
	traces "$work/root/usr/sbin/waitscope"
}

static_file() {
	tar -C "$work" -xf "$build/static/waitscope-$version-static-"*.tar.gz --strip-components=1
	grep -q 'apt-get source elfutils' "$work/NOTICE"
	test -s "$work/notices/LGPL-2.1"
	B=$build "$top/tools/guest" -f "$work/waitscope" 6.1 \
		'rm -rf /lib /lib64 /usr && /work/waitscope latency -j --user nobody -- /bin/sleep 0.05' |
		grep -q '"name":"sleep"'
}

passed=0 failed=0
for form in package tarball clone static_file; do
	# In a condition, the shell would ignore failures inside the function.
	set +e
	(
		set -e
		"$form"
	)
	status=$?
	set -e
	if [ "$status" -eq 0 ]; then passed=$((passed + 1)); else failed=$((failed + 1)); fi
	echo "install from $form: status $status"
done
echo "install: $passed passed, $failed failed"
[ "$failed" -eq 0 ]
