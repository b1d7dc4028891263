// SPDX-License-Identifier: BSD-2-Clause
/* Stands in for a vmlinux, or for a program of another machine: only its symbols matter. */
#define FUNCTION(name, value)                    \
	int name(void);                          \
	__attribute__((noinline)) int name(void) \
	{                                        \
		return value;                    \
	}

FUNCTION(_text, 1)
FUNCTION(known_to_both, 2)
FUNCTION(known_to_the_image, 3)

int main(void)
{
	return 0;
}
