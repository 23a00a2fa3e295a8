"""A palette image that saves with all that it knows about itself."""

from typing import Any, cast

import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from keenmeans.image._metadata import COLOR_CHUNKS, Info
from keenmeans.image._palette import OPAQUE


class PaletteImage(Image.Image):
    """Pillow writes a resolution or a PNG's colour space only if each `save` asks for it."""

    @classmethod
    def of(
        cls, size: tuple[int, int], indices: np.ndarray, palette: np.ndarray, info: Info
    ) -> PaletteImage:
        image = Image.frombytes("P", size, indices.tobytes())
        image.putpalette(palette[:, :3].tobytes())
        image.info.update(info)
        alphas = palette[:, 3]
        if ((alphas > 0) & (alphas < OPAQUE)).any():
            image.info["transparency"] = alphas.tobytes()
        elif not alphas.all():  # An index is the one form that every format takes.
            image.info["transparency"] = int(alphas.argmin())
        image.__class__ = cls
        return cast(PaletteImage, image)

    def save(self, fp: Any, format: str | None = None, **params: Any) -> None:
        """As Pillow's `save`; the options given win over those that the image brings."""
        if "dpi" in self.info:
            params.setdefault("dpi", self.info["dpi"])
        chunks = PngInfo()
        chunks.chunks += getattr(params.get("pnginfo"), "chunks", [])
        if "icc_profile" not in params:
            for name, data in self.info.get(COLOR_CHUNKS, {}).items():
                chunks.add(name, data)
        is_gif = str(format or getattr(fp, "name", fp)).lower().endswith("gif")
        image = self._without_translucency() if is_gif else self
        Image.Image.save(image, fp, format, **params | {"pnginfo": chunks})

    def _without_translucency(self) -> Image.Image:
        """Each pixel invisible or opaque, whichever is nearer: GIF has nothing between."""
        alphas = self.info.get("transparency")
        if not isinstance(alphas, bytes):
            return self
        faint = [index for index, alpha in enumerate(alphas) if 2 * alpha < OPAQUE]
        image = self.point([faint[0] if index in faint else index for index in range(256)])
        del image.info["transparency"]
        if faint:
            image.info["transparency"] = faint[0]
        return image
