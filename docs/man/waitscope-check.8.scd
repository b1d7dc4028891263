WAITSCOPE-CHECK(8)

# NAME

waitscope-check - what this kernel and this user allow

# SYNOPSIS

*waitscope check* [*-v*]

# DESCRIPTION

Names the kernel and where the cpu controller is mounted. Then it tries each
command's programs, and prints a line for each command.

# FIELDS

*yes*
	It works in full.

*partly*
	It works, but for what the line names.

*no*
	It cannot trace here. The line gives the cause and the remedy.

The exit status is 0 if any command can trace, else 1.

# OVERHEAD

Each program is attached for a few milliseconds.

# EXAMPLES

With the kernel's reasons in full:

	waitscope check -v

# SEE ALSO

*waitscope*(8)
