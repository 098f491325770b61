"""Makes `_base_ = 'mmdet::…'` and `_base_ = 'weld_mm::…'` work.

mmengine finds a package's configs through `pkg_resources`, which setuptools no longer ships, and knows only
OpenMMLab's own packages.
"""

from importlib.util import find_spec
from pathlib import Path

from mmengine.config import Config
from mmengine.config.utils import MODULE2PACKAGE

from weld_mm.zoo import CONFIG_DIR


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


def install() -> None:
    Config._get_cfg_path = staticmethod(_base_path)
