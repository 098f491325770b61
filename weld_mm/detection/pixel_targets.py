"""What a head that calls pixels learns from: a tile's defects, painted at the strides of its maps."""

from typing import Any

import cv2
import numpy as np
import torch
from mmcv.transforms import BaseTransform
from mmdet.registry import TRANSFORMS
from mmdet.structures import DetDataSample
from mmengine.structures import InstanceData, PixelData

from weld_mm.detection.films import UNLABELLED
from weld_mm.detection.transforms import Piece
from weld_mm.radiograph.defect_maps import STRIDE
from weld_mm.radiograph.geometry import box_areas, corners, intersect

_FINER = 4  # painted points to a cell's side
_SUBPIXEL_BITS = 3
_SURROUND = 3  # cells around a defect that share its weight, since they decide its outline
_USUAL_AREA = 50  # cells
_WEIGHTS = 0.35, 2


@TRANSFORMS.register_module()
class PackDefectPixels(BaseTransform):
    """Ends a pipeline that began with `RandomTile`.

    `gt_sem_seg` gets, for each cell: `share`, how much of it a defect covers; `weight`, which evens out large and small
    defects; `near`, whether a defect is near; and `label`. A defect without an outline has no weight, and its box goes
    to `ignored_instances` instead.
    """

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        shape = tuple(side // STRIDE for side in results["img_shape"])
        share, weight = np.zeros(shape, np.float32), np.zeros(shape, np.float32)
        label = np.full(shape, UNLABELLED, np.int64)
        bare_boxes = [np.zeros((0, 4))]
        for piece in results["pieces"]:
            parts = intersect(piece.film.boxes, piece.window)
            boxes = piece.boxes_in_tile(parts)
            for index in np.flatnonzero(box_areas(parts) > 0):
                cells, covered = _covered(piece, boxes[index], piece.film.outlines[index])
                label[cells][covered > 0.2] = piece.film.labels[index]
                if not piece.film.outlines[index]:
                    bare_boxes.append(boxes[index][None])
                    continue
                around = cv2.dilate((covered > 0.2).astype(np.uint8), None, iterations=_SURROUND)
                own_weight = np.clip((_USUAL_AREA / max(covered.sum(), 1)) ** 0.5, *_WEIGHTS)
                np.maximum(share[cells], covered, out=share[cells])
                np.maximum(weight[cells], around * own_weight, out=weight[cells], casting="unsafe")
        is_near = weight > 0
        weight[~is_near] = 1
        weight[(label != UNLABELLED) & ~is_near] = 0

        sample = DetDataSample(metainfo={key: results[key] for key in ("img_id", "img_shape", "ori_shape")})
        planes = {"share": share, "weight": weight, "near": is_near, "label": label}
        sample.gt_sem_seg = PixelData(**{name: torch.from_numpy(plane)[None] for name, plane in planes.items()})
        sample.ignored_instances = InstanceData(bboxes=torch.from_numpy(np.concatenate(bare_boxes)).float())
        return {"inputs": torch.from_numpy(results["img"]).permute(2, 0, 1), "data_samples": sample}


def _covered(piece: Piece, box: np.ndarray, outlines: tuple[np.ndarray, ...]) -> tuple[tuple[slice, slice], np.ndarray]:
    """The cells around a defect's box in the tile, and the share of each that it covers."""
    reach = np.concatenate([box[:2] - STRIDE * _SURROUND, box[2:] + STRIDE * _SURROUND])
    reach = intersect(reach, piece.place) / STRIDE
    (x1, y1), (x2, y2) = np.floor(reach[:2]).astype(int), np.ceil(reach[2:]).astype(int)
    canvas = np.zeros(((y2 - y1) * _FINER, (x2 - x1) * _FINER), np.uint8)
    shapes = [piece.to_tile(each) for each in outlines] or [corners(tuple(box))]
    for shape in shapes:
        points = ((shape / STRIDE - (x1, y1)) * _FINER - 0.5) * 2**_SUBPIXEL_BITS
        cv2.fillPoly(canvas, [points.round().astype(np.int32)], 255, shift=_SUBPIXEL_BITS)
    covered = cv2.resize(canvas, (x2 - x1, y2 - y1), interpolation=cv2.INTER_AREA)
    return np.s_[y1:y2, x1:x2], covered.astype(np.float32) / 255
