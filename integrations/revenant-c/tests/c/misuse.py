"""Prints a C program that calls every function of the header with each bad argument in turn.

Usage: misuse.py HEADER. Each call has one null, stale or foreign handle, null pointer or wrong size,
and otherwise the good arguments of misuse.h. A parameter that this script does not know stops it.
"""

import re
import sys

HANDLES = {"rv_type", "rv_game", "rv_world", "rv_step", "rv_transport", "rv_network", "rv_authority", "rv_owner", "rv_save"}
NUMBERS = {"rv_entity": "entity", "rv_owner_id": "0", "rv_delivery": "RV_RELIABLE", "rv_role": "RV_REPLICATED",
           "rv_built_in": "RV_HIDDEN", "uint64_t": "1", "uint32_t": "1", "uint16_t": "1", "double": "1", "float": "1"}


def arguments(function, kind, stars, name, sized):
    """A parameter's good argument, and its bad ones with the error of each."""
    null = ("NULL", "RV_ERROR_NULL")
    if stars == 0 and (kind, name) == ("size_t", "size"):
        size = "RV_SEAT_KEY_SIZE" if function == "rv_owner_seat_key" else "sizeof(uint32_t)"
        return size, [(wrong, "RV_ERROR_SIZE") for wrong in (f"{size} + 1", f"{size} - 1", "0", "SIZE_MAX")]
    if stars == 0 and (kind, name) == ("size_t", "count"):
        return "1", [("SIZE_MAX", "RV_ERROR_SIZE")]
    if stars == 0:
        return ("0" if name == "index" else NUMBERS[kind]), []
    if stars == 1 and kind in HANDLES:
        other = "good_rv_network" if kind != "rv_network" else "good_rv_type"
        wrong = [f"stale_{kind}", f"(void *){other}", "(void *)room"]
        wrong += {"rv_world": ["returned_rv_world", "(void *)good_rv_step"], "rv_step": ["(void *)lent_rv_world"]}.get(kind, [])
        return f"good_{kind}", [null] + [(handle, "RV_ERROR_HANDLE") for handle in wrong]
    if stars == 1 and kind in sized:
        wrong = [f"&({kind}){{.size = {size}}}" for size in ("0", f"sizeof({kind}) - 1", f"sizeof({kind}) + 8")]
        return f"&({kind}){{.size = sizeof({kind})}}", [null] + [(struct, "RV_ERROR_SIZE") for struct in wrong]
    if kind == "rv_value":
        values = [("NULL, room, 4", "RV_ERROR_NULL"), ("stale_rv_type, room, 4", "RV_ERROR_HANDLE"),
                  ("good_rv_type, NULL, 4", "RV_ERROR_NULL"), ("good_rv_type, room, 5", "RV_ERROR_SIZE")]
        return "&(rv_value){good_rv_type, room, 4}", [null] + [(f"&(rv_value){{{value}}}", code) for value, code in values]
    return ('"text"' if (kind, stars) == ("char", 1) else "(void *)room"), [null]


def main():
    header = re.sub(r"//.*", "", open(sys.argv[1], encoding="utf-8").read())
    sized = set(re.findall(r"typedef struct (\w+) \{\s*size_t size;", header))
    functions = re.findall(r"^(?:enum )?rv_result (rv_\w+)\((.*?)\);", header, re.M | re.S)
    assert len(functions) + 1 == len(re.findall(r"\brv_\w+\(", header)), "a function other than rv_last_error was not read"

    print('#include "misuse.h"\n\nstatic void misuse_everything(void) {')
    for function, parameters in functions:
        found = [re.fullmatch(r"(?:const )?(?:struct )?(\w+) (\**)(\w+)", text.strip()).groups() for text in parameters.split(",")]
        choices = [arguments(function, kind, len(stars), name, sized) for kind, stars, name in found]
        assert any(bad for _, bad in choices), function
        for position, (_, bad) in enumerate(choices):
            for argument, code in bad:
                call = [argument if at == position else good for at, (good, _) in enumerate(choices)]
                print(f'    FAILS({code}, "{function}: ", {function}({", ".join(call)}));')
    print(f'    puts("{len(functions)} functions refuse bad arguments");\n}}')


main()
