"""Where the parts of the page's pictures go."""

from dataclasses import dataclass

from broadhead.profile.recording import Operator

BOX_WIDTH, BOX_HEIGHT = 216, 50
_GAP_ACROSS, _GAP_DOWN = 16, 28


@dataclass(frozen=True)
class Box:
    operator: Operator
    x: int
    y: int
    share: float  # of the query's time


@dataclass(frozen=True)
class PlanPicture:
    boxes: list[Box]
    width: int
    height: int


def plan_picture(operators: list[Operator]) -> PlanPicture:
    """The result is on top, and an operator's first input is right below it."""
    spans = [0] * len(operators)  # in columns
    for number in reversed(range(len(operators))):
        spans[number] = max(spans[number], 1)
        if number > 0:
            spans[operators[number].parent] += spans[number]
    total = sum(operator.seconds for operator in operators) or 1
    free_x: list[int] = []  # below each operator
    boxes: list[Box] = []
    for operator, span in zip(operators, spans, strict=True):
        x = y = 1
        if boxes:
            x, y = free_x[operator.parent], boxes[operator.parent].y + BOX_HEIGHT + _GAP_DOWN
            free_x[operator.parent] += span * (BOX_WIDTH + _GAP_ACROSS)
        free_x.append(x)
        boxes.append(Box(operator, x, y, operator.seconds / total))
    width = max(box.x for box in boxes) + BOX_WIDTH + 1
    return PlanPicture(boxes, width, max(box.y for box in boxes) + BOX_HEIGHT + 1)


@dataclass(frozen=True)
class Bar:
    smallest: int
    largest: int
    groups: int
    length: float  # up to 1


def histogram(counts: list[int]) -> list[Bar]:
    """A bar for each doubling of the size. A single group is still long enough to see."""
    used = [bits for bits, count in enumerate(counts) if count]
    return [
        Bar(1 << bits >> 1, (1 << bits) - 1, count, count and max(count / max(counts), 0.015))
        for bits, count in enumerate(counts)
        if used and used[0] <= bits <= used[-1]
    ]
