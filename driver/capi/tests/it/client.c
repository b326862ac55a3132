#include <assert.h>
#include <lanec.h>
#include <string.h>

static const uint8_t *object;
static size_t length;

static lanec_status compile(lanec_context *context, const char *text) {
  return lanec_compile(context, (const uint8_t *)text, strlen(text), &object, &length);
}

int main(void) {
  const char *good = "define amdgpu_kernel void @idle() {\n  ret void\n}";
  lanec_context *context = lanec_context_new();

  assert(lanec_set_option(context, "colour", "red") == LANEC_BAD_USAGE);
  assert(lanec_set_option(context, "target", "gfx110") == LANEC_OK);
  assert(compile(context, good) == LANEC_BAD_USAGE && strstr(lanec_error(context), "gfx1100"));
  assert(lanec_set_option(context, "target", "gfx1100") == LANEC_OK);

  assert(compile(context, "define amdgpu_kernel void @idle() {\n  rat void\n}") == LANEC_BAD_INPUT && !object);
  assert(strcmp(lanec_error(context), "2:3: expected an instruction, found `rat`") == 0);
  assert(compile(context, good) == LANEC_OK && length > 4 && memcmp(object, "\177ELF", 4) == 0);
  assert(*lanec_error(context) == 0);

  assert(lanec_set_option(context, "target", "redwood") == LANEC_OK && compile(context, good) == LANEC_OK);
  assert(lanec_set_option(context, "target", "cortex-m55") == LANEC_OK);
  assert(lanec_set_option(context, "threads", "2") == LANEC_OK);
  assert(compile(context, "define void @a() {\n  ret void\n}\ndefine void @b() {\n  ret void\n}") == LANEC_OK);

  assert(lanec_compile(context, NULL, 0, &object, &length) == LANEC_BAD_USAGE);
  assert(compile(NULL, good) == LANEC_BAD_USAGE);
  lanec_context_free(context);
  lanec_context_free(NULL);
}
