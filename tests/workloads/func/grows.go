// SPDX-License-Identifier: BSD-2-Clause
// grows moves its stack while descend is on it, which a uretprobe makes fatal.
package main

//go:noinline
func descend(depth int) int {
	if depth == 0 {
		return 0
	}
	return descend(depth-1) + 1
}

func main() {
	println("depth", descend(10000))
}
