"""Small damage to valid inputs, which gets further into a parser than random bytes do."""

import re

from hostile_texts import PIECES

EDGES = [0, 1, 2, 9, 13, 24, 32, 38, 39, 60, 99, 127, 128, 255, 256, 309, 9999, 10_000, 65_536]
EDGES += [2**bits + step for bits in (31, 32, 63, 64, 127) for step in (-1, 0)] + [10**38, 10**40]
_TOKEN = re.compile(r"\d+|([a-zA-Z])\1*|.", re.DOTALL)


def tokens(text):
    return [match[0] for match in _TOKEN.finditer(text)]


def mutate(rng, samples, edges=EDGES):
    """One of the samples, with a few tokens changed, dropped, repeated or taken from another."""
    parts = tokens(rng.choice(samples))
    for _ in range(rng.choice([0, 1, 1, 1, 2, 2, 4])):
        start = rng.randint(0, len(parts))
        span = slice(start, start + rng.choice([0, 1, 1, 2, 5]))
        numbers = [k for k, part in enumerate(parts) if part.isdigit()]
        match rng.randrange(8):
            case 0 | 1 if numbers:
                parts[rng.choice(numbers)] = str(rng.choice(edges))
            case 2:
                parts[span] = []
            case 3:
                del parts[start:]
            case 4:
                parts[span] = parts[span] * rng.choice([2, 2, 3, 5, 20, 300])
            case 5:
                parts[span] = [rng.choice(PIECES)]
            case _:
                other = tokens(rng.choice(samples))
                parts[span] = other[rng.randint(0, len(other)) :][: rng.choice([1, 1, 2, 6])]
    return "".join(parts)[:4000]


def mutate_bytes(rng, data):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 4])):
        at = rng.randint(0, len(data))
        match rng.randrange(8):
            case 0:
                del data[at:]
            case 1:
                del data[at : at + rng.randint(1, 4)]
            case 2:
                data[at:at] = rng.choice([b"\xff", b"\xc3", b"\xf0\x9f", b"\xed\xa0\x80", b"\0"])
            case 3:
                data[at : at + 4] = rng.choice([b"\xff\xff\xff\x7f", b"\xff" * 4, bytes(4)])
            case _:
                data[at : at + 1] = rng.randbytes(1)
    return bytes(data)


def mutate_json(rng, value):
    """A document with one part dropped, added, or replaced by one of another kind."""
    if isinstance(value, dict | list) and value and rng.random() < 0.85:
        changed = value.copy()
        key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
        if rng.random() < 0.1:
            del changed[key]
        else:
            changed[key] = mutate_json(rng, value[key])
        return changed
    if isinstance(value, str) and rng.random() < 0.6:
        return mutate(rng, [value, "decimal(10,2)", "interval day to second", "varchar(3)"])
    if isinstance(value, dict) and rng.random() < 0.3:
        return value | {"unknown": 1}
    return rng.choice([None, True, -1, 0.5, 2**70, "", "x", "\ud800", [], [0], {}, {"a": []}])
