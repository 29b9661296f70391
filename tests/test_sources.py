"""What neither the compiler nor the linker checks in the C++ sources."""

import collections
import re
from pathlib import Path

SOURCES = Path(__file__).parent.parent / "src"
# clang-format starts all of these, and no nested type, in the first column.
DECLARATION = re.compile(
    r"^namespace ?(?P<opened>[\w:]*) ?\{$"
    r"|^(?P<closed>\})  // namespace"
    r"|^(?:struct|class|union|enum(?: class)?) (?P<defined>\w+)(?: final)?(?: :[^;{]*| )\{",
    re.MULTILINE,
)


def linked_types(text):
    namespaces = []
    for match in DECLARATION.finditer(text):
        if match["closed"]:
            namespaces.pop()
        elif match["defined"] is None:
            namespaces.append(match["opened"])
        elif all(namespaces):
            yield "::".join([*namespaces, match["defined"]])


def test_no_two_types_have_one_name():
    """The linker would keep one `std::vector` for both, and one of them would overrun it."""
    places = collections.defaultdict(list)
    for file in [*SOURCES.rglob("*.h"), *SOURCES.rglob("*.cpp")]:
        for name in linked_types(file.read_text(encoding="utf-8")):
            places[name].append(file.name)
    assert places["broadhead::Column"] == ["column.h"]
    assert {name: files for name, files in places.items() if len(files) > 1} == {}
