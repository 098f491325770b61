"""Makes `_base_ = 'mmdet::…'` and `_base_ = 'weld_mm::…'` work.

mmengine finds a package's configs through `pkg_resources`, which setuptools no longer ships, and knows only
OpenMMLab's own packages. It also inherits all of a base or nothing, so `#model` after a base's name is added here
to take its model without COCO's data and schedule.
"""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

from mmengine.config import Config
from mmengine.config.utils import MODULE2PACKAGE

from weld_mm.zoo import CONFIG_DIR

_stock_file2dict = Config._file2dict
_MODEL_ONLY = "#model"


def _base_path(base: str, including_file: str) -> tuple[str, str | None]:
    """The base's file, and the registry scope of the names in it."""
    package, separator, relative = base.partition("::")
    if not separator:
        return str(Path(including_file).parent / base), None
    if package == "weld_mm":
        return str(CONFIG_DIR / relative), None
    spec = find_spec(package) if package in MODULE2PACKAGE else None
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(f"The base {base!r} is in {package}, which is not an installed OpenMMLab package.")
    return str(Path(spec.origin).parent / ".mim" / "configs" / relative), package


def _file2dict(filename: str, *args: Any, **kwargs: Any) -> tuple[dict[str, Any], str, dict[str, Any]]:
    content, text, variables = _stock_file2dict(filename.removesuffix(_MODEL_ONLY), *args, **kwargs)
    return {"model": content["model"]} if filename.endswith(_MODEL_ONLY) else content, text, variables


def install() -> None:
    Config._file2dict = staticmethod(_file2dict)
    Config._get_cfg_path = staticmethod(_base_path)
