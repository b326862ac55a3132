// Sections, linkage, aliases, initialisers and constructors.
#include "check.h"

int tentative[3];
const char greeting[] = "quote \" backslash \\ \377";
static short zeros[100];
_Alignas(256) int aligned = 4;
struct Link { char tag; const struct Link *next; const char *text; } last = {2, 0, greeting + 6}, first = {1, &last, 0};
__attribute__((section(".data.placed"), visibility("hidden"))) int placed = 5;
extern int same __attribute__((alias("placed")));
int strange __asm__("a name, with; syntax") = 6;

extern int missing_variable __attribute__((weak));
void missing_function(void) __attribute__((weak));

__attribute__((section(".fast"), noinline)) int in_section(int n) { return n + 1; }
int by_alias(int n) __attribute__((weak, alias("in_section")));
int (*const table[])(int) = {in_section, by_alias};

static int order;
__attribute__((constructor)) static void third(void) { order = order * 10 + HIDE(3); }
__attribute__((constructor(1000))) static void second(void) { order = order * 10 + HIDE(2); }
__attribute__((constructor(200))) static void earliest(void) { order = order * 10 + HIDE(1); }

int main(void) {
    CHECK(order == 123);
    CHECK(HIDE(&tentative[0])[2] == 0 && HIDE(&zeros[0])[99] == 0 && HIDE((unsigned)&aligned) % 256 == 0);
    CHECK(*HIDE(&first)->next->text == '"' && HIDE(&greeting[0])[20] == '\377');
    CHECK(*HIDE(&same) == 5 && HIDE(&same) == &placed && *HIDE(&strange) == 6);
    CHECK(!HIDE(&missing_variable) && !missing_function);
    CHECK(table[HIDE(0)](1) == 2 && table[HIDE(1)](2) == 3 && by_alias(3) == 4);
    return 0;
}
