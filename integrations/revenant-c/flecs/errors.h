/* Error messages. Every result below zero that the module returns has set one. */
#ifndef RVF_ERRORS_H
#define RVF_ERRORS_H

#include <revenant_flecs.h>

enum { RVF_MESSAGE_SIZE = 512 };

/* Returns from the calling function if a result is an error. */
#define RVF_TRY(call)                                                                              \
    do {                                                                                           \
        rv_result tried = (call);                                                                  \
        if (tried < 0) {                                                                           \
            return tried;                                                                          \
        }                                                                                          \
    } while (0)

/* The first of the errors that did not stop an update. */
typedef struct rvf_first_error {
    rv_result code;
    char message[RVF_MESSAGE_SIZE];
} rvf_first_error;

/* Sets the message, and gives `code`. */
rv_result rvf_fail(rv_result code, const char *format, ...);

/* Passes on a result of revenant.h, with its message. */
rv_result rvf_library(rv_result result);

/* Says where an error happened. Other results pass unchanged. */
rv_result rvf_within(rv_result result, const char *what, const char *name);

/* Keeps `result` if it is the first error, and gives it. */
rv_result rvf_note(rvf_first_error *first, rv_result result);

/* Gives the kept error or RV_OK, and forgets it. */
rv_result rvf_take_error(rvf_first_error *first);

#endif
