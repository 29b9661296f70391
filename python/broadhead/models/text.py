"""str and bytes.

Where only the bytes matter, `bytes` borrows the kernels of `str`, through `_raw` and `_like`.
"""

import operator
import sys
from collections.abc import Callable, Iterator
from types import GeneratorType
from typing import Any

from broadhead.models import character_sets, templates
from broadhead.models.intrinsics import (
    as_tuple,
    give_up,
    is_constant,
    is_static,
    kernel,
    new_segment,
    next_use,
    refuse,
    relabel,
    set_segment_item,
    size,
    type_of,
    unrolled,
    unwrap,
    wrap,
)
from broadhead.models.iteration import LONGEST_UNROLLED
from broadhead.models.registry import Unsupported, implements, models, pure, static

Method = Callable[..., Any]

_LEFT, _RIGHT, _BOTH = 1, 2, 3
_ASCII_SPACES = b" \t\n\r\v\f"
_END = sys.maxsize
_MOST_PARTS = 12  # that `split` finds one at a time


def _raw(text: Any) -> Any:
    return text if type_of(text) is str else relabel(text, "str")


def _like(text: Any, raw: Any) -> Any:
    return raw if type_of(text) is str else relabel(raw, "bytes")


def _list_like(text: Any, parts: Any) -> Any:
    return wrap(parts if type_of(text) is str else relabel(parts, "[bytes]"), False)


def _same_kind(text: Any, other: Any) -> Any:
    """The argument of a method of `text`, which has to be of its type."""
    kind, other_kind = type_of(text), type_of(other)
    if other_kind is kind:
        return other
    if isinstance(other, kind) or (
        kind is bytes and other_kind not in (str, int, float, bool, type(None))
    ):
        refuse("passes a ", other_kind, " to a method of ", kind)
    raise TypeError


def as_bytes(data: Any) -> Any:
    """The argument of a function that takes any object of bytes."""
    return data._data if type_of(data) is bytearray else _same_kind(b"", data)


def _argument(text: Any, other: Any) -> Any:
    return _raw(_same_kind(text, other))


def _sought(text: Any, part: Any) -> Any:
    if type_of(text) is bytes and isinstance(part, int):
        return kernel.single_byte(part)
    return _same_kind(text, part)


def _comparison(compare: Method) -> Method:
    return lambda a, b: compare(_raw(a), _raw(b)) if type_of(b) is type_of(a) else NotImplemented


def _slice(text: Any, start: Any, stop: Any) -> Any:
    if start is None and stop is None:
        return text
    return (kernel.str_slice if type_of(text) is str else kernel.bytes_slice)(
        text,
        0 if start is None else operator.index(start),
        _END if stop is None else operator.index(stop),
    )


def _stepped_slice(text: Any, bounds: Any) -> Any:
    step = operator.index(bounds._step)
    if step == 0:
        raise ValueError
    if step > 0 or (bounds._start is None and bounds._stop is None):
        covered = _slice(text, bounds._start, bounds._stop)
    else:
        last, before_first, _ = bounds.indices(len(text))
        covered = _slice(text, before_first + 1, last + 1)
    return (kernel.str_stride if type_of(text) is str else kernel.bytes_stride)(covered, step)


def _window(text: Any, start: Any, end: Any) -> Any:
    """What a search sees and where that starts. None if not even an empty part can be found."""
    if start is None:
        return _slice(text, None, end), 0
    length, first = len(text), operator.index(start)
    if first < 0:
        first = max(first + length, 0)
    last = slice(None, end).indices(length)[1]
    return (_slice(text, first, last) if first <= last else None), first


def _finder(last: bool, raises: bool) -> Method:
    def find(self: Any, part: Any, start: Any = None, end: Any = None, /) -> Any:
        part = _sought(self, part)
        window, offset = _window(self, start, end)
        search = kernel.str_find if type_of(self) is str else kernel.bytes_find
        found = -1 if window is None else search(window, part, last)
        if raises and found < 0:
            raise ValueError
        return found if start is None or found < 0 else found + offset

    return find


def _edge_test(test: Method) -> Method:
    def matches(self: Any, parts: Any, start: Any = None, end: Any = None, /) -> Any:
        window, _ = _window(self, start, end)
        if not isinstance(parts, tuple):
            part = _argument(self, parts)
            return window is not None and test(_raw(window), part)
        return any(matches(self, _same_kind(self, part), start, end) for part in parts)

    return matches


def _stripper(side: int) -> Method:
    def strip(self: Any, characters: Any = None, /) -> Any:
        if type_of(self) is bytes:
            unwanted = _ASCII_SPACES if characters is None else _same_kind(self, characters)
            return kernel.bytes_strip(self, unwanted, side)
        if characters is None:
            return kernel.str_strip_spaces(self, side)
        return kernel.str_strip(self, _same_kind(self, characters), side)

    return strip


def _as_text(text: Any) -> Any:
    """For a method that knows characters. It gives up on bytes that it would treat as str."""
    return text if type_of(text) is str else kernel.as_plain_text(text)


@static
def _split_plan(use: Any, separator: Any, limit: int) -> tuple[int, int, int, bool] | None:
    """The arguments of `_wanted_parts`, if the list would only be unpacked or indexed once."""
    if use is None or not use[2] or type(separator) is not str or len(separator) != 1:
        return None
    name, number = use[0].__name__, use[1]
    if name not in ("unpack", "getitem") or type(number) is not int or not separator.isascii():
        return None
    unpacks = name == "unpack"
    count = number if unpacks else number + 1
    is_last = number == -1 and limit < 0
    if not is_last and not 0 < count <= (_MOST_PARTS if limit < 0 else min(limit + 1, _MOST_PARTS)):
        return None
    return ord(separator), count, limit, unpacks


def _wanted_parts(text: Any, separator: int, count: int, limit: int, unpacks: bool) -> Any:
    """The first parts, or with no count the last. An empty tuple makes the caller raise."""
    if count == 0:
        return (kernel.str_last_part(separator, text),)
    parts: Any = ()
    for _ in unrolled(tuple(range(count - 1))):
        parts = (*parts, kernel.str_first_part(separator, text))
        text = kernel.str_after_part(text, parts[-1])
        if text is None:
            return ()
    if count == limit + 1:
        return (*parts, text)
    if unpacks:
        return () if chr(separator) in text else (*parts, text)
    return (*parts, kernel.str_first_part(separator, text))


def _splitter(from_end: bool) -> Method:
    def split(self: Any, sep: Any = None, maxsplit: Any = -1) -> Any:
        limit = operator.index(maxsplit)
        if sep is None:
            return _list_like(self, kernel.str_split_words(_as_text(self), limit, from_end))
        use = next_use()
        if not from_end and type_of(self) is str and is_constant((use, sep, limit)):
            plan = _split_plan(use, sep, limit)
            if plan is not None:
                return _wanted_parts(self, *plan)
        return _list_like(self, kernel.str_split(_raw(self), _argument(self, sep), limit, from_end))

    return split


def _partitioner(last: bool) -> Method:
    def partition(self: Any, separator: Any, /) -> Any:
        if not _same_kind(self, separator):
            raise ValueError
        data, sought = relabel(self, "bytes"), relabel(separator, "bytes")
        at = kernel.bytes_find(data, sought, last)
        if at < 0:
            empty = type_of(self)()
            return (empty, empty, self) if last else (self, empty, empty)
        before, after = data[:at], data[at + len(sought) :]
        return _like(self, _raw(before)), separator, _like(self, _raw(after))

    return partition


def _padder(share_before: Method) -> Method:
    def pad(self: Any, width: Any, /, *fill: Any) -> Any:
        if len(fill) > 1 or (fill and len(_same_kind(self, fill[0])) != 1):
            raise TypeError
        missing = operator.index(width) - len(self)
        before = share_before(missing, width)
        filler = _raw(fill[0]) if fill else " "
        return _like(self, kernel.str_pad(_raw(self), filler, before, missing - before))

    return pad


def _test(test: Method) -> Method:
    return lambda self: test(_as_text(self))


def _conversion(convert: Method) -> Method:
    return lambda self: _like(self, convert(_as_text(self)))


def _join_static(separator: Any, items: Any) -> Any:
    parts: list[Any] = []
    for k, item in enumerate(unrolled(items)):
        if k and not (is_constant(separator) and not separator):
            parts.append(_raw(separator))
        parts.append(_argument(separator, item))
    if size(parts) > 2:
        return kernel.str_concatenate(*parts)
    return kernel.str_add(*parts) if size(parts) == 2 else parts[0] if parts else ""


def _join_stream(separator: Any, values: Any) -> Any:
    joined = ""
    for value in values:
        # Python would first run the generator to its end, which may raise something else.
        if type_of(value) is not type_of(separator):
            give_up()
        joined = kernel.str_append(joined, _raw(separator), _raw(value))
    return kernel.str_removeprefix(joined, _raw(separator))


def _segment_of(separator: Any, items: Any) -> Any:
    segment = unwrap(items, "[str]", True) if type_of(separator) is str else None
    if segment is None:
        segment = new_segment("[str]", len(items))
        for k, item in enumerate(items):
            set_segment_item(segment, k, 0, _argument(separator, item))
    return segment


class _Text:
    __eq__: Any = _comparison(kernel.str_eq)
    __ne__: Any = _comparison(kernel.str_ne)
    __lt__ = _comparison(kernel.str_lt)
    __le__ = _comparison(kernel.str_le)
    __gt__ = _comparison(lambda a, b: kernel.str_lt(b, a))
    __ge__ = _comparison(lambda a, b: kernel.str_le(b, a))

    find, rfind = _finder(False, False), _finder(True, False)
    index, rindex = _finder(False, True), _finder(True, True)
    startswith, endswith = _edge_test(kernel.str_startswith), _edge_test(kernel.str_endswith)
    lstrip, rstrip, strip = _stripper(_LEFT), _stripper(_RIGHT), _stripper(_BOTH)
    split, rsplit = _splitter(False), _splitter(True)
    partition, rpartition = _partitioner(False), _partitioner(True)
    ljust = _padder(lambda missing, width: 0)
    rjust = _padder(lambda missing, width: missing)
    center = _padder(lambda missing, width: (max(missing, 0) + (width & 1)) // 2)

    lower = _conversion(kernel.str_lower)
    upper = _conversion(kernel.str_upper)
    title = _conversion(kernel.str_title)
    capitalize = _conversion(kernel.str_capitalize)
    swapcase = _conversion(kernel.str_swapcase)
    isalpha = _test(kernel.str_isalpha)
    isalnum = _test(kernel.str_isalnum)
    isdigit = _test(kernel.str_isdigit)
    isspace = _test(kernel.str_isspace)
    islower = _test(kernel.str_islower)
    isupper = _test(kernel.str_isupper)
    istitle = _test(kernel.str_istitle)

    def __bool__(self) -> Any:
        return kernel.str_truth(_raw(self))

    def __add__(self, other: Any) -> Any:
        if type_of(other) is not type_of(self):
            return NotImplemented
        return _like(self, kernel.str_add(_raw(self), _raw(other)))

    def __mul__(self, count: Any) -> Any:
        if type_of(count) is not int and type_of(count) is not bool:
            return NotImplemented
        return _like(self, kernel.str_repeat(_raw(self), count))

    __rmul__ = __mul__

    def __contains__(self, part: Any) -> Any:
        return kernel.str_contains(_raw(self), _raw(_sought(self, part)))

    def __getitem__(self, index: Any) -> Any:
        if type_of(index) is not slice:
            item = kernel.str_item if type_of(self) is str else kernel.bytes_item
            return item(self, operator.index(index))
        if index._step is None:
            return _slice(self, index._start, index._stop)
        return _stepped_slice(self, index)

    def __repr__(self) -> Any:
        return kernel.str_repr(_raw(self), type_of(self) is bytes)

    def _parse_int(self: Any, base: Any) -> Any:
        return kernel.str_to_int(_spelling(self), operator.index(base))

    def _parse_float(self: Any) -> Any:
        return kernel.str_to_float(_spelling(self))

    def isascii(self) -> Any:
        return kernel.str_isascii(_raw(self))

    def count(self, part: Any, start: Any = None, end: Any = None, /) -> Any:
        part = _sought(self, part)
        window, _ = _window(self, start, end)
        if window is None:
            return 0
        return kernel.str_count(_raw(window), _raw(part)) if part else len(window) + 1

    def join(self, values: Any, /) -> Any:
        if type_of(values) is GeneratorType:
            return _like(self, _join_stream(self, values))
        items = values if is_static(values) or type_of(values) is list else list(values)
        if is_static(items):
            return _like(self, _join_static(self, as_tuple(items)))
        return _like(self, kernel.str_join(_raw(self), _segment_of(self, items)))

    def replace(self, old: Any, new: Any, count: Any = -1, /) -> Any:
        old, new = _same_kind(self, old), _argument(self, new)
        text = _as_text(self) if type_of(self) is bytes and not old else _raw(self)
        return _like(self, kernel.str_replace(text, _raw(old), new, operator.index(count)))

    def removeprefix(self, prefix: Any, /) -> Any:
        return _like(self, kernel.str_removeprefix(_raw(self), _argument(self, prefix)))

    def removesuffix(self, suffix: Any, /) -> Any:
        return _like(self, kernel.str_removesuffix(_raw(self), _argument(self, suffix)))

    def splitlines(self, keepends: Any = False) -> Any:
        return _list_like(self, kernel.str_splitlines(_as_text(self), bool(keepends)))

    def zfill(self, width: Any, /) -> Any:
        return _like(self, kernel.str_zfill(_as_text(self), operator.index(width)))

    def expandtabs(self, tabsize: Any = 8) -> Any:
        return _like(self, kernel.str_expandtabs(_as_text(self), operator.index(tabsize)))


def _spelling(number: Any) -> Any:
    if type_of(number) is bytes and not number.isascii():
        raise ValueError
    return _raw(number)


def _characters(text: Any) -> Iterator[Any]:
    while True:
        if not text:
            return
        yield kernel.str_first(text)
        text = kernel.str_rest(text)


@static
def _encode_translation(table: Any) -> str:
    """As the kernel takes it."""
    if type(table) is not dict:
        raise Unsupported("translates with a table that is not a dict")
    entries = []
    for code, result in table.items():
        if isinstance(code, str):
            continue
        try:
            text = "" if result is None else result if isinstance(result, str) else chr(result)
            entries.append(chr(code) + chr(len(text)) + text)
            entries[-1].encode()
        except (TypeError, ValueError, OverflowError):
            raise Unsupported(f"translates {code!r} to {result!r}") from None
    return "".join(entries)


@models(str)
class Str(_Text):
    _sample = "a"

    casefold = _conversion(kernel.str_casefold)
    isdecimal = _test(kernel.str_isdecimal)
    isnumeric = _test(kernel.str_isnumeric)
    isprintable = _test(kernel.str_isprintable)
    isidentifier = _test(kernel.str_isidentifier)
    encode = character_sets.encode
    format = templates.format_arguments
    format_map = templates.format_mapping
    __mod__ = templates.format_percent

    def __len__(self) -> Any:
        return kernel.str_len(self)

    def __iter__(self: Any) -> Any:
        if is_constant(self) and len(self) <= LONGEST_UNROLLED:
            return unrolled(tuple(self))
        return _characters(self)

    def __str__(self: Any) -> Any:
        return self

    def __format__(self, spec: Any) -> Any:
        return self if is_constant(spec) and not spec else kernel.str_format(self, spec)

    def translate(self, table: Any, /) -> Any:
        return kernel.str_translate(_encode_translation(table), self)

    def maketrans(self, *args: Any) -> Any:
        return str.maketrans(*args)


@models(bytes)
class Bytes(_Text):
    _sample = b"a"

    decode = character_sets.decode

    def __len__(self) -> Any:
        return kernel.bytes_len(self)

    def __iter__(self: Any) -> Any:
        return (self[k] for k in range(len(self)))

    def __str__(self) -> str:
        return repr(self)

    def hex(self) -> Any:
        return kernel.to_hex(self, False)


pure(str.maketrans)


@implements(ord)
def _ord(character: Any, /) -> Any:
    if type_of(character) is not bytes:
        return kernel.str_ord(_same_kind("", character))
    if len(character) != 1:
        raise TypeError
    return character[0]


@implements(chr)
def _chr(code: Any, /) -> Any:
    return kernel.str_chr(operator.index(code))


@implements(bytes)
def _bytes(source: Any = b"", *args: Any, **keywords: Any) -> Any:
    if (type_of(source) is str) != bool(args or keywords):
        raise TypeError
    if type_of(source) is str:
        if not args and "encoding" not in keywords:
            raise TypeError
        return source.encode(*args, **keywords)
    if type_of(source) is bytes or type_of(source) is bytearray:
        return as_bytes(source)
    if isinstance(source, int):
        return b"\0" * source if source >= 0 else give_up()
    if hasattr(source, "dtype") or hasattr(source, "__bytes__"):
        refuse("makes bytes of a ", type_of(source))
    return b"".join([kernel.single_byte(operator.index(value)) for value in source])


@implements(int.from_bytes)
def _from_bytes(data: Any, byteorder: Any = "big", *, signed: Any = False) -> Any:
    if byteorder not in ("big", "little"):
        give_up()
    data = as_bytes(data) if byteorder == "big" else as_bytes(data)[::-1]
    value = -1 if signed and data and data[0] >= 0x80 else 0
    for byte in data:
        value = value * 0x100 + byte
    return value


@implements(bytes.fromhex)
def _from_hex(text: Any, /) -> Any:
    data = kernel.from_hex(text, True)
    if data is None:
        raise ValueError
    return data
