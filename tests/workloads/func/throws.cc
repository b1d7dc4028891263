// SPDX-License-Identifier: BSD-2-Clause
/* throws TIMES: calls a function TIMES times that returns, and as often one that throws. */
#include <cstdlib>

namespace shop
{

__attribute__((noinline)) void fail(int code)
{
	throw code;
}

__attribute__((noinline)) int order(int item, bool fails)
{
	if (fails)
		fail(item);
	__asm__ volatile("" ::: "memory");
	return item;
}

void (*volatile hook)(int) = fail;

/* It leaves by a jump whose target only shows at run time. */
__attribute__((noinline)) void forward(int item)
{
	hook(item);
}

} // namespace shop

int main(int argc, char **argv)
{
	int times = argc > 1 ? atoi(argv[1]) : 1, caught = 0;

	for (int i = 0; i < 2 * times; i++) {
		try {
			shop::order(i, i % 2 == 0);
		} catch (int) {
			caught++;
		}
	}
	return caught != times;
}
