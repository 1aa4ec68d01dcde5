"""Screenshots for a model."""

from base64 import b64encode
from pathlib import Path
from typing import Any, NamedTuple

from bug_hunter.agents.protocol import AgentError
from bug_hunter.core.errors import InputError
from bug_hunter.core.files import read_bytes

MAX_IMAGE_BYTES = 5 << 20
# By content: a file that only has the name of an image must not leave unredacted.
_SIGNATURES = {b"\x89PNG": "png", b"\xff\xd8\xff": "jpeg", b"GIF8": "gif", b"RIFF": "webp"}


class Image(NamedTuple):
    media_type: str
    base64: str

    def anthropic_block(self) -> dict[str, Any]:
        source = {"type": "base64", "media_type": self.media_type, "data": self.base64}
        return {"type": "image", "source": source}


def load_image(path: Path) -> Image:
    try:
        data = read_bytes(path)
    except InputError as error:
        raise AgentError("failed", str(error)) from error
    kind = next((kind for start, kind in _SIGNATURES.items() if data.startswith(start)), None)
    if kind is None or len(data) > MAX_IMAGE_BYTES:
        limit = f"{MAX_IMAGE_BYTES >> 20} MiB"
        raise AgentError("failed", f"{path} is not a PNG, JPEG, GIF or WebP image of up to {limit}")
    return Image(f"image/{kind}", b64encode(data).decode())
