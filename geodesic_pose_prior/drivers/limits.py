"""How much input may hold. Anything larger is refused before it is unpacked."""

MAX_BODIES = 32

_MAX_PIXELS = 1920 * 1200


def check_size(width: int, height: int) -> None:
    if not 0 < width * height <= _MAX_PIXELS:
        raise ValueError(f"depth is {width}x{height}; the limit is 1920x1200")
