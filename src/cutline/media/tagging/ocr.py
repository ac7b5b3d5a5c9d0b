"""RapidOCR, which reads the text in one picture."""

from __future__ import annotations

from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from cutline.base.words import words
from cutline.media.tagging.settings import BUNDLED_TEXT_MODEL
from cutline.media.tagging.sources import BadModel, fingerprint
from cutline.media.video.frames import Pixels

FIND_SIDE = 960  # Text is found at this size, and then read from the full frame.
MIN_TEXT_CONFIDENCE = 0.6


@dataclass(frozen=True, kw_only=True)
class Passage:
    """Some text, and its box in shares of the picture's width and height."""

    text: str
    confidence: float
    left: float
    top: float
    right: float
    bottom: float


class Ocr:
    """A loaded pair of models: one finds lines of text, the other reads them."""

    def __init__(self, model: str, threads: int) -> None:
        from rapidocr import RapidOCR

        finder, reader = _model_files(model)
        self.version = f"{Path(model).name}@{fingerprint([finder, reader])}"
        self.alphabet = "".join(sorted(set("".join(words(_alphabet(reader))))))
        # With explicit paths, RapidOCR has nothing to download from its own host.
        self._engine = RapidOCR(
            params={
                "Det.model_path": str(finder),
                "Det.limit_type": "max",
                "Det.limit_side_len": FIND_SIDE,
                "Rec.model_path": str(reader),
                "Rec.rec_batch_num": 1,  # A batch is padded to its longest line.
                "Global.use_cls": False,
                "Global.text_score": MIN_TEXT_CONFIDENCE,
                "Global.log_level": "critical",
                "EngineConfig.onnxruntime.intra_op_num_threads": threads,
                "EngineConfig.onnxruntime.enable_cpu_mem_arena": True,
            }
        )

    def lines(self, pixels: Pixels) -> list[Passage]:
        """The lines of text in an RGB picture, in reading order."""
        height, width, _ = pixels.shape
        read = self._engine(pixels[..., ::-1].copy())
        if read.txts is None:
            return []
        return [
            Passage(
                text=text.strip(),
                confidence=float(score),
                left=float(corners[:, 0].min()) / width,
                top=float(corners[:, 1].min()) / height,
                right=float(corners[:, 0].max()) / width,
                bottom=float(corners[:, 1].max()) / height,
            )
            for text, score, corners in zip(read.txts, read.scores, read.boxes, strict=True)
        ]


def _model_files(model: str) -> tuple[Path, Path]:
    if model == BUNDLED_TEXT_MODEL:
        folder, patterns = Path(str(files("rapidocr") / "models")), ("*_det_*.onnx", "*_rec_*.onnx")
    else:
        folder, patterns = Path(model).expanduser(), ("det.onnx", "rec.onnx")
    finder, reader = (max(folder.glob(pattern), default=None) for pattern in patterns)
    if finder is None or reader is None:
        raise BadModel(f"wanted {BUNDLED_TEXT_MODEL!r} or a folder with det.onnx and rec.onnx, got {model!r}")
    return finder, reader


def _alphabet(reader: Path) -> str:
    """A character a line. RapidOCR would download it for a model that lacks one, maybe the wrong one."""
    import onnxruntime

    try:
        metadata = onnxruntime.InferenceSession(reader).get_modelmeta().custom_metadata_map
    except Exception as error:  # Its errors share no base class.
        raise BadModel(f"wanted an ONNX model in {reader.name}, got a file that cannot be loaded") from error
    if "character" not in metadata:
        raise BadModel(f"wanted {reader.name} to hold its alphabet, as RapidOCR's models do; it has none")
    return str(metadata["character"])
