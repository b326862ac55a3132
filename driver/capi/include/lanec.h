/* lanec as a library: LLVM IR, SPIR-V or .lir in, an object out. Link with -llanec_capi. */
#ifndef LANEC_H
#define LANEC_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Options, buffers and the last result. Keep one for many calls; only one thread may use it at a time. */
typedef struct lanec_context lanec_context;

typedef enum lanec_status {
  LANEC_OK = 0,
  LANEC_BAD_INPUT = 1, /* The input is wrong, or uses something that is not supported. */
  LANEC_BAD_USAGE = 2, /* An option or an argument is wrong. */
  LANEC_INTERNAL = 3   /* A bug in lanec. The context stays usable. */
} lanec_status;

lanec_context *lanec_context_new(void);

/* Frees the context with its output and its error text. Null is ignored. */
void lanec_context_free(lanec_context *context);

/* Sets an option for all later calls. Names and values are those of `lanec compile`: "target", "features", "emit",
   "threads", "max-vgprs", "max-sgprs", "entry" and "spec". Each "spec" adds one ID=VALUE; an empty one drops all. */
lanec_status lanec_set_option(lanec_context *context, const char *name, const char *value);

/* Compiles `length` bytes. The output belongs to the context, and lasts until its next compilation. */
lanec_status lanec_compile(lanec_context *context, const uint8_t *input, size_t length, const uint8_t **output,
                           size_t *output_length);

/* Why the last call on the context failed, as "line:column: cause" for text; empty if it did not. It lasts until the
   next call. */
const char *lanec_error(const lanec_context *context);

#ifdef __cplusplus
}
#endif

#endif
