/* The memory-release monitor. */
