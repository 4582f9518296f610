/* One call to the riata program. The protocol is described in internal/bridge. */
#include "child.h"
#include "message.h"

#include <R_ext/Rdynload.h>
#include <R_ext/Utils.h>
#include <stdint.h>
#include <string.h>

#define PROTOCOL 3
enum { RESERVE = 1, CALL, RELEASE, WORKING, READY };

static child *current;

static SEXP stop_child(void) {
  if (current != NULL) child_stop(current);
  current = NULL;
  return R_NilValue;
}

static void order(int64_t signal, int64_t size) {
  int64_t words[] = {signal, size};
  child_write(current, words, sizeof words);
}

/* What a child writes in place of a signal is its last words. */
static void fail(const void *start, size_t size) {
  char words[2000];
  memcpy(words, start, size);
  for (size_t got = size; got > 0; size += got) got = child_read(current, words + size, sizeof words - 1 - size);
  words[size] = '\0';
  /* A child with more to say than fits here cannot end until it is stopped. */
  const char *signal = size < sizeof words - 1 ? child_ending_signal(current) : NULL;
  if (signal != NULL) Rf_errorcall(R_NilValue, "the riata program was ended by %s", signal);
  Rf_errorcall(R_NilValue, "the riata program ended%s%s", size > 0 ? ": " : "", words);
}

/* Returns the place in shared memory that the child's answer points to. */
static char *ask(int64_t signal, int64_t size) {
  int64_t answer[3];
  order(signal, size);
  do {
    R_CheckUserInterrupt();
    size_t got = child_read(current, answer, sizeof answer);
    if (got != sizeof answer || (answer[0] != WORKING && answer[0] != READY)) fail(answer, got);
  } while (answer[0] == WORKING);
  char *memory = child_memory(current, answer[2]);
  if (memory == NULL) Rf_errorcall(R_NilValue, "cannot share memory with the riata program");
  return memory + answer[1];
}

typedef struct {
  const char *method;
  SEXP request;
  size_t size;
} errand;

static SEXP exchange(void *data) {
  errand *e = data;
  message_write(e->method, e->request, ask(RESERVE, e->size));
  const char *at = ask(CALL, 0);
  SEXP reply = message_read(&at);
  order(RELEASE, 0);
  return reply;
}

/* An interrupt or an error ends the child, which is what stops the work. */
static void after_exchange(void *data, Rboolean jumped) {
  (void)data;
  if (jumped) stop_child();
}

static SEXP call(SEXP method, SEXP request) {
  errand e = {CHAR(STRING_ELT(method, 0)), request, message_write("", request, NULL)};
  SEXP resume = PROTECT(R_MakeUnwindCont());
  SEXP reply = R_UnwindProtect(exchange, &e, after_exchange, NULL, resume);
  UNPROTECT(1);
  return reply;
}

static SEXP running(void) { return Rf_ScalarLogical(current != NULL && child_usable(current)); }

static SEXP start(SEXP program) {
  stop_child();
  current = child_start(Rf_translateChar(STRING_ELT(program, 0)), PROTOCOL);
  return running();
}

/* A weak reference keeps its value while its key lives, and is saved empty. */
static SEXP remember(SEXP key, SEXP value) { return R_MakeWeakRef(key, value, R_NilValue, FALSE); }

static SEXP recall(SEXP reference) { return R_WeakRefValue(reference); }

#define ROUTINE(name, arguments) {#name, (DL_FUNC)(void (*)(void))name, arguments}

void R_init_riata(DllInfo *library) {
  static const R_CallMethodDef routines[] = {ROUTINE(call, 2), ROUTINE(running, 0), ROUTINE(start, 1),
    ROUTINE(stop_child, 0), ROUTINE(remember, 2), ROUTINE(recall, 1), {NULL, NULL, 0}};
  R_registerRoutines(library, NULL, routines, NULL, NULL);
  R_useDynamicSymbols(library, FALSE);
}
