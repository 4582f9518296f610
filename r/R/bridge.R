# Calls to the riata program, which is kept alive as a child of this process.

find_program <- function() {
  name <- if (.Platform$OS.type == "windows") "riata.exe" else "riata"
  found <- Sys.getenv("RIATA_BINARY", system.file("bin", name, package = "riata"))
  if (!nzchar(found)) found <- Sys.which(name)
  if (!nzchar(found)) {
    fail("cannot find the riata program; put it on the PATH, or name it in RIATA_BINARY", "program")
  }
  path.expand(found)
}

bridge <- function(method, request) {
  force(request) # it may itself need the child
  if (!.Call(C_running) && !.Call(C_start, find_program())) fail(paste("cannot start", find_program()), "program")
  reply <- .Call(C_call, method, request)
  if (!is.null(reply$failure)) fail(with_arguments(reply$failure), reply$failure$kind)
  reply$result
}

# A failure's message, and then the arguments that settle the matter.
with_arguments <- function(failure) {
  if (is.null(failure$settings)) return(failure$message)
  spelt <- c(
    outcomes = "y", group = "groups", taus = "tau", ridge = "alpha", factors = "penalty.factor", tolerance = "tol",
    no_intercept = "intercept", no_standardize = "standardize", crossed = "groups", taus_by = "tau", rho_by = "rho",
    limits = "lower.limits =, upper.limits", stats::setNames(names(option_names), option_names)
  )[failure$settings]
  sprintf("%s (%s)", failure$message, paste(ifelse(is.na(spelt), failure$settings, spelt), "=", collapse = ", "))
}

fail <- function(message, kind = "input") {
  stop(errorCondition(message, class = c(paste0("riata_", kind, "_error"), "riata_error")))
}

warn <- function(texts) {
  for (text in texts) warning(warningCondition(text, class = "riata_warning"))
}

riata_shutdown <- function() invisible(.Call(C_stop_child))

.onLoad <- function(libname, pkgname) {
  reg.finalizer(topenv(), function(namespace) riata_shutdown(), onexit = TRUE)
}

.onUnload <- function(libpath) riata_shutdown()

# A fit remembers its request so that it can solve other lambdas exactly. The reference is weak, so
# saveRDS writes no training rows.
remember <- function(value) {
  key <- new.env(parent = emptyenv())
  held <- list2env(list(value = value), parent = emptyenv()) # R would copy any other value, data and all
  list(key = key, reference = .Call(C_remember, key, held))
}

recall <- function(memory) if (!is.null(memory)) .Call(C_recall, memory$reference)$value

`%||%` <- function(given, default) if (is.null(given)) default else given
