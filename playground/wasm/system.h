/* Comes before each file of Lua, and stands in for what WASI's C library lacks. */
#include <stdio.h>
#include <stdlib.h>

/* There is no longjmp, so page/lua_worker.js throws and catches. Lua has one LUAI_TRY, in which
 * `f` and `ud` are in scope. That function puts the stack pointer back when it returns. */
struct lua_State;
void page_try(void (*f)(struct lua_State *, void *), struct lua_State *L, void *ud);
_Noreturn void page_throw(void);
#define LUAI_TRY(L, jump, body) page_try(f, L, ud);
#define LUAI_THROW(L, jump) page_throw()
#define luai_jmpbuf int

/* A game that is played again must find its tables in the same order. */
#define luai_makeseed(L) 0U

#define l_signalT int
#define system(command) (-1)
#define tmpfile() NULL
#define LUA_TMPNAMBUFSIZE 1
#define lua_tmpnam(name, failed) ((failed) = 1)
