// What test programs use to report to the board.
#ifdef __cplusplus
extern "C" {
#endif
__attribute__((noreturn)) void fail(const char *what);
void say(const char *text);
#ifdef __cplusplus
}
#endif

#define CHECK(condition) ((condition) ? (void)0 : fail(#condition))
// A function that the optimiser must take as unknown.
#define OPAQUE __attribute__((noinline, weak))
// A value that the optimiser must take as unknown.
#define HIDE(value) ({ volatile __typeof__(value) hidden = (value); hidden; })
