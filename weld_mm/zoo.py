"""Finds the configs and the weights that ship with the package."""

from pathlib import Path

from weld_mm.errors import UserError

_PACKAGE = Path(__file__).parent
_INSTALLED = _PACKAGE / ".mim" / "configs"
CONFIG_DIR = _INSTALLED if _INSTALLED.is_dir() else _PACKAGE.parent / "configs"
STARTER, STARTER_DIR = "starter", _PACKAGE / "starter"


def zoo_configs() -> dict[str, Path]:
    return {path.stem: path for path in sorted(CONFIG_DIR.rglob("*.py")) if path.parent.name != "_base_"}


def find_config(name_or_path: str | Path) -> Path:
    if Path(name_or_path).is_file():
        return Path(name_or_path)
    zoo = zoo_configs()
    if path := zoo.get(str(name_or_path).removesuffix(".py")):
        return path
    raise UserError(f"{name_or_path} is neither a config file nor a name in the zoo ({', '.join(zoo)}).")


def find_weights(name_or_path: str | Path, suffix: str) -> Path:
    """The starter's file of that kind, or else the path as it is."""
    return STARTER_DIR / f"{STARTER}{suffix}" if str(name_or_path) == STARTER else Path(name_or_path)


def summary_of(config: Path) -> str:
    """The comment that a config opens with."""
    return config.read_text(encoding="utf-8").partition("\n")[0].lstrip("# ")
