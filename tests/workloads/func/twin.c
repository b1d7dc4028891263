// SPDX-License-Identifier: BSD-2-Clause
/* Linked with calls.c, it makes a second static function named twin. */
void other_twin(void);

static __attribute__((noinline)) void twin(void)
{
	__asm__ volatile("nop" ::: "memory");
}

void other_twin(void)
{
	twin();
}
