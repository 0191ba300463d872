// Runs the claim that is named, or all of them.
#include "harness.hpp"

int main(int count, char **arguments) {
    int ran = 0;
    for (const auto &[name, claim] : claims()) {
        if (count == 1 || name == arguments[1]) {
            std::printf("%s\n", name.c_str());
            std::fflush(stdout);
            claim();
            ran++;
        }
    }
    return ran > 0 ? 0 : 1;
}
