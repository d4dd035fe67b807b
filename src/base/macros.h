/* macros.h - the compiler extensions we rely on, each behind one name. */
#pragma once

#define MUST_USE __attribute__((warn_unused_result))
#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

/* Calls NAME_cleanup(&variable) at the end of the scope. Always initialise the variable. */
#define AUTO(name) __attribute__((cleanup(name##_cleanup)))

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)
