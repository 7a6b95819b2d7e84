/* Included before every C file in the WebAssembly build. It adds what some grammars expect of a C
   library and tree-sitter's own small one lacks. */
#include <stddef.h>

#define static_assert _Static_assert

/* Swift's scanner exits if it cannot allocate. A component has no such import. */
#define exit(status) __builtin_trap()

/* For Bash's scanner. */
#define isdigit(character) ((unsigned)(character) - '0' < 10)
