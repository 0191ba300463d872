// Checks that end the test at the first that fails.
#ifndef EXPECT_H
#define EXPECT_H

#include <revenant.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static inline void expect_at(bool holds, const char *claim, const char *file, int line) {
    if (!holds) {
        fprintf(stderr, "%s:%d: not so: %s\nthe last error: %s\n", file, line, claim, rv_last_error());
        exit(1);
    }
}

#define EXPECT(...) expect_at((__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)
#define OK(...) EXPECT((__VA_ARGS__) == RV_OK)
// The call fails with this code, and its message has these words.
#define FAILS(code, words, ...) EXPECT((__VA_ARGS__) == (code) && strstr(rv_last_error(), words))

#endif
