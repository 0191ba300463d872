/* Error messages. Each thread has its own, which is cut off where it does not fit. */
#include "errors.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char last_message[RVF_MESSAGE_SIZE];

const char *rv_flecs_last_error(void) {
    return last_message;
}

rv_result rvf_fail(rv_result code, const char *format, ...) {
    /* An argument may be the last message itself. */
    char message[RVF_MESSAGE_SIZE] = "";
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    memcpy(last_message, message, sizeof message);
    return code;
}

rv_result rvf_library(rv_result result) {
    return result < 0 ? rvf_fail(result, "%s", rv_last_error()) : result;
}

rv_result rvf_within(rv_result result, const char *what, const char *name) {
    if (result >= 0) {
        return result;
    }
    return rvf_fail(result, "%s `%s`: %s", what, name ? name : "(unnamed)", last_message);
}

rv_result rvf_note(rvf_first_error *first, rv_result result) {
    if (result < 0 && first->code == RV_OK) {
        first->code = result;
        memcpy(first->message, last_message, sizeof last_message);
    }
    return result;
}

rv_result rvf_take_error(rvf_first_error *first) {
    rv_result code = first->code;
    first->code = RV_OK;
    return code < 0 ? rvf_fail(code, "%s", first->message) : RV_OK;
}
